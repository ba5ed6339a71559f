"""Writing to the room."""

from datetime import datetime
from typing import Any
from uuid import uuid4

from approvals.models import Message
from installation import changes, clock, secrets


def storable(text: str) -> str:
    """Without what PostgreSQL (NUL) or UTF-8 (half of a surrogate pair) refuses."""
    return text.replace("\0", "").encode(errors="ignore").decode()


def post(
    role: Message.Role, kind: Message.Kind, text: str, key: str | None = None, **rest: Any
) -> Message | None:
    """None if a message with this key was posted before."""
    values = {"role": role, "kind": kind, "text": secrets.redact(storable(text)), "at": clock.now()} | rest
    if key is None:
        message = Message.objects.create(**values)
    else:
        message, created = Message.objects.get_or_create(key=key, defaults=values)
        if not created:
            return None
    changes.announce("chat")
    return message


def note(text: str, *, key: str | None = None, link: str = "", at: datetime | None = None) -> Message | None:
    """A quiet line from code."""
    return post(Message.Role.SYSTEM, Message.Kind.NOTE, text, key, link=link, at=at or clock.now())


def fault(text: str, *, key: str | None = None, link: str = "", at: datetime | None = None) -> Message | None:
    """Something is wrong. It rings the phone, so give it a key that holds the day or the incident."""
    return post(Message.Role.SYSTEM, Message.Kind.FAULT, text, key, link=link, at=at or clock.now())


def alert(text: str, *, link: str = "") -> Message | None:
    """What the owner asked to be told of. It rings the phone, but is no fault."""
    return note(text, key=f"{Message.ALERT}{uuid4()}", link=link)


def report(text: str, *, link: str, key: str | None = None) -> Message | None:
    return post(Message.Role.SYSTEM, Message.Kind.REPORT, text, key, link=link)


def say(
    speaker: str, text: str, *, model: str = "", key: str | None = None, link: str = ""
) -> Message | None:
    """An agent's words. They are never read as a command."""
    return post(Message.Role.AGENT, Message.Kind.TEXT, text, key, speaker=speaker, model=model, link=link)
