"""The Bot API calls, and what their failures mean."""

import asyncio
import logging
import os
from datetime import timedelta
from typing import Any

from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions
from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, RetryAfter, TelegramError, TimedOut
from telegram.request import HTTPXRequest

from approvals.telegram import layout
from approvals.telegram.outbox import Letter
from installation.addresses import base_url

TIMEOUT = 15
POLL_SECONDS = 25
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
PROBLEMS = {
    InvalidToken: "텔레그램이 토큰을 거절했습니다. BotFather에서 토큰을 다시 받아 넣어 주세요.",
    Conflict: "같은 봇을 다른 곳에서도 읽고 있습니다. 다른 프로그램을 끄거나 새 봇을 만들어 주세요.",
    Forbidden: "봇이 차단되어 보내지 못했습니다. 텔레그램에서 차단을 풀면 기다리는 안건을 보냅니다.",
    RetryAfter: "텔레그램이 잠시 기다리라고 해서 메시지가 늦어집니다.",
    BadRequest: "텔레그램이 메시지 하나를 받지 않았습니다. 대시보드에는 그대로 있습니다.",
}

# The token is part of every address, and these log addresses.
for noisy in ("httpx", "httpcore", "telegram"):
    logging.getLogger(noisy).setLevel(logging.WARNING)
os.environ.setdefault("PTB_TIMEDELTA", "1")


class _Request(HTTPXRequest):
    """httpx's timeouts start again with every byte, so the whole call has one too."""

    def __init__(self, seconds: float) -> None:
        super().__init__(4, TIMEOUT, TIMEOUT, TIMEOUT, TIMEOUT)
        self._seconds = seconds

    async def do_request(self, *args: Any, **kwargs: Any) -> tuple[int, bytes]:
        try:
            async with asyncio.timeout(self._seconds):
                return await super().do_request(*args, **kwargs)
        except TimeoutError:
            raise TimedOut from None


def connect(token: str) -> Bot:
    address = base_url("TRADING_ROOM_TELEGRAM_BOT_URL", "https://api.telegram.org")
    calls, polls = _Request(TIMEOUT), _Request(POLL_SECONDS + TIMEOUT)
    return Bot(token, base_url=f"{address}/bot", request=calls, get_updates_request=polls)


def explain(error: TelegramError) -> str:
    """Our own words only: the library's can hold the token."""
    return PROBLEMS.get(
        type(error), "텔레그램에 연결하지 못했습니다. 메시지는 모아 두었다가 연결되면 보냅니다."
    )


def pause_asked(error: TelegramError) -> float:
    wait = error.retry_after if isinstance(error, RetryAfter) else 0
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


async def post(bot: Bot, chat_id: int, letter: Letter) -> int | None:
    """Send the letter, or edit the message that it already is. Returns that message's id."""
    row = letter.row
    try:
        return await _post(
            bot,
            chat_id,
            letter,
            layout.as_html(row.title, row.text, row.quoted, letter.foot, letter.listing),
            "HTML",
        )
    except BadRequest as error:
        if "not modified" in error.message:
            return row.telegram_id
        if "parse entities" not in error.message:
            raise
    plain = "\n".join(filter(None, [row.title, row.text, letter.listing]))
    return await _post(bot, chat_id, letter, f"{plain}\n\n{letter.foot}".strip(), None)


async def _post(bot: Bot, chat_id: int, letter: Letter, text: str, parse_mode: str | None) -> int:
    keys = [InlineKeyboardButton(label, callback_data=data) for label, data in letter.buttons]
    lines = [[key] for key in keys] if letter.listed or not keys else [keys]
    markup, row = InlineKeyboardMarkup(lines), letter.row
    if row.telegram_id:
        await bot.edit_message_text(
            text,
            chat_id,
            row.telegram_id,
            parse_mode=parse_mode,
            reply_markup=markup,
            link_preview_options=NO_PREVIEW,
        )
        return row.telegram_id
    message = await bot.send_message(
        chat_id,
        text,
        parse_mode,
        reply_markup=markup if keys else None,
        link_preview_options=NO_PREVIEW,
        disable_notification=not row.rings,
    )
    return message.message_id
