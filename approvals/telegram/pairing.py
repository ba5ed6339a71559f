"""The bot's token, and who may talk to it."""

import re
from datetime import timedelta
from secrets import choice, compare_digest

from django.db import transaction
from django.utils import timezone

from approvals.telegram.models import Incoming, Outgoing, Pairing
from installation import changes, secrets, state
from installation.problems import Problem

TOKEN = "TELEGRAM_BOT_TOKEN"
TOKEN_SHAPE = re.compile(r"(\d{5,15}):[\w-]{30,60}", re.ASCII)
CODE_LIFE = timedelta(minutes=10)
CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
CODE_LENGTH = 10


def token() -> str:
    return secrets.get(TOKEN)


def bot_id() -> int:
    return int(match[1]) if (match := TOKEN_SHAPE.fullmatch(token())) else 0


def set_token(text: str) -> None:
    if text and not TOKEN_SHAPE.fullmatch(text):
        raise Problem("봇 토큰이 아닙니다. BotFather가 준 '숫자:문자' 꼴의 한 줄을 그대로 붙여 넣어 주세요.")
    secrets.put(TOKEN, text)
    state.put("telegram", {})
    if owner() is None:
        unpair()


def owner() -> Pairing | None:
    return Pairing.objects.filter(bot_id=bot_id()).first()


def new_code() -> None:
    code = "".join(choice(CODE_LETTERS) for _ in range(CODE_LENGTH))
    state.put("telegram_code", {"code": code, "until": (timezone.now() + CODE_LIFE).timestamp()})


def code() -> str:
    offered = state.get("telegram_code", {})
    return offered["code"] if offered.get("until", 0) > timezone.now().timestamp() else ""


@transaction.atomic
def pair(text: str, user_id: int, name: str) -> Pairing | None:
    """Make the sender the owner, if they sent the code that the dashboard is showing."""
    offered, given = code(), text.removeprefix("/start").strip().upper()
    if not offered or not compare_digest(given.encode(), offered.encode()):
        return None
    unpair()
    return Pairing.objects.create(bot_id=bot_id(), user_id=user_id, name=name[:200])


def unpair() -> None:
    state.put("telegram_code", {})
    for model in (Pairing, Incoming, Outgoing):
        model._default_manager.all().delete()
    changes.announce("telegram")


def note_health(**facts: str) -> None:
    """`username`, and `problem`: what the settings page shows of the connection."""
    known = state.get("telegram", {})
    if known | facts != known:
        state.put("telegram", known | facts)
        changes.announce("telegram")
