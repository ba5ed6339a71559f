"""Loads what the guard needs to know of the account and its broker."""

import os

from ledger.guard import Standing
from ledger.models import Account
from ledger.terms import Mode


def live_enabled() -> bool:
    return os.environ.get("TRADING_ROOM_LIVE") == "1"


def load_standing(account: Account) -> Standing:
    return Standing(Mode(account.mode), Mode.PAPER, live_enabled(), account.paused)
