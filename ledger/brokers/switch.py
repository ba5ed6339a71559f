"""Real orders need a switch that no page, message or restored backup can turn on."""

import os

VARIABLE = "TRADING_ROOM_LIVE"


def live_trading_enabled() -> bool:
    return os.environ.get(VARIABLE) == "1"
