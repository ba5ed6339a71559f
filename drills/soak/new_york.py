"""Two invented US shares, told alike by the broker and by Yahoo."""

import math
import random
from contextlib import ExitStack
from datetime import timedelta
from typing import Any
from unittest.mock import patch

from installation import clock
from market.calendar import NewYorkCalendar
from tests.fakes.kis import FakeKis
from tests.fakes.yahoo import FakeYahoo

SHARES = {"NVDA": ("엔비디아", "NASD", 100.0), "TSM": ("TSMC", "NYSE", 180.0)}
UNMOVED = ("^GSPC", "^IXIC", "^NDX", "^SOX", "^VIX", "AAPL", "SPY")  # indices, and what tests the source
BAR = timedelta(minutes=15)
CALENDAR = NewYorkCalendar()


class Yahoo(FakeYahoo):
    def stand_in(self, stack: ExitStack) -> None:
        from yfinance.data import YfData

        for name, answer in {
            "get": self.get,
            "cache_get": self.get,
            "post": self.post,
            "_make_request": None,
        }.items():
            stack.enter_context(patch.object(YfData, name, answer))
        stack.enter_context(patch.dict("os.environ", TRADING_ROOM_YFINANCE="on"))

    def _chart(self, symbol: str, params: dict[str, Any]) -> dict[str, Any]:
        """Its last day may still be trading."""
        chart: dict[str, Any] = super()._chart(symbol, params)
        meta = chart["meta"]
        meta["regularMarketTime"] = min(meta["regularMarketTime"], int(clock.now().timestamp()))
        return chart


class NewYork:
    def __init__(self, kis: FakeKis, yahoo: Yahoo, chance: random.Random) -> None:
        self.kis, self.yahoo, self.chance = kis, yahoo, chance
        self.until = clock.now()
        today = CALENDAR.latest_session(self.until).day
        past = [session.day for session in CALENDAR.sessions(today - timedelta(days=200), today)]
        for symbol, price in (
            dict.fromkeys(UNMOVED, 50.0) | {s: each[2] for s, each in SHARES.items()}
        ).items():
            yahoo.charts[symbol] = [(day, *[price] * 4, 9_000) for day in past]
            yahoo.profiles[symbol] = {"trailingPE": 20.0}
        for symbol, (name, exchange, price) in SHARES.items():
            kis.us.add(symbol, name, f"{price:.2f}", exchange=exchange)

    def catch_up(self) -> None:
        now = clock.now()
        for session in CALENDAR.sessions(CALENDAR.day_of(self.until), CALENDAR.day_of(now)):
            if self.until < session.opens <= now:
                self.kis.us.settle()  # the won for the last session's buys leaves
                for rows in self.yahoo.charts.values():
                    rows.append((session.day, *[rows[-1][4]] * 4, 9_000))
                for share in self.kis.us.stocks.values():
                    share.base = share.price
            for count in range(1, (session.closes - session.opens) // BAR + 1):
                if self.until < session.opens + BAR * count <= now:
                    self._trade()
        self.until = now

    def _trade(self) -> None:
        for symbol, (*_, usual) in SHARES.items():
            day, opened, high, low, last, volume = self.yahoo.charts[symbol][-1]
            price = round(last * (1 + 0.01 * math.log(usual / last) + self.chance.gauss(0, 0.005)), 2)
            self.yahoo.charts[symbol][-1] = (day, opened, max(high, price), min(low, price), price, volume)
            with self.kis.lock:
                self.kis.us.trade(symbol, f"{price:.2f}", depth=self.chance.choice([None, None, None, 1, 0]))
