"""Runs the bot while there is a token, and again whenever the token changes."""

import asyncio
from threading import Event

from approvals.telegram import pairing
from approvals.telegram.outbox import Attachment

TOKEN_CHECK_SECONDS = 1


def run(stop: Event, attachment: Attachment = lambda link: None) -> None:
    while not stop.is_set():
        if token := pairing.token():
            _run_with(token, stop, attachment)
        else:
            stop.wait(TOKEN_CHECK_SECONDS)


def _run_with(token: str, stop: Event, attachment: Attachment) -> None:
    from approvals.telegram import bot

    asyncio.run(bot.run(token, attachment, lambda: stop.is_set() or pairing.token() != token))
