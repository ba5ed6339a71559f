"""Yahoo's chart replies, handed to the real yfinance in place of its transport (its address is fixed)."""

import json
from datetime import datetime, time
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest


class FakeYahoo:
    def __init__(self):
        self.charts = {}  # symbol -> rows of (date, open, high, low, close, volume), oldest first
        self.error = None  # raised by every request

    def get(self, url, params=None, timeout=None):
        assert timeout, "a request without a timeout"
        if self.error:
            raise self.error
        path, _, symbol = url.rpartition("/")
        assert path.endswith("/v8/finance/chart") and params["interval"] == "1d"
        if symbol in self.charts:
            chart = {"result": [self._chart(symbol, params)], "error": None}
        else:
            chart = {"result": None, "error": {"code": "Not Found", "description": "No data found"}}
        text = json.dumps({"chart": chart})
        return SimpleNamespace(text=text, json=lambda: json.loads(text))

    def _chart(self, symbol, params):
        korean = symbol.endswith((".KS", ".KQ")) or symbol.startswith("^K")
        zone = ZoneInfo("Asia/Seoul" if korean else "America/New_York")

        def stamp(day, hour):
            return int(datetime.combine(day, time(hour, 30 if hour < 16 else 0), zone).timestamp())

        every = self.charts[symbol]
        rows = [row for row in every if stamp(row[0], 9) >= params.get("period1", 0)]
        days, *columns = zip(*rows, strict=True)
        quote = dict(zip(("open", "high", "low", "close", "volume"), columns, strict=True))
        meta = {
            "symbol": symbol,
            "currency": "KRW" if korean else "USD",
            "instrumentType": "EQUITY",
            "exchangeTimezoneName": zone.key,
            "priceHint": 2,
            "validRanges": ["1d", "5d", "1mo", "max"],
            "regularMarketPrice": every[-1][4],
            "regularMarketTime": stamp(every[-1][0], 16),
        }
        indicators = {"quote": [quote], "adjclose": [{"adjclose": quote["close"]}]}
        return {"meta": meta, "timestamp": [stamp(day, 9) for day in days], "indicators": indicators}


@pytest.fixture
def yahoo(naver, monkeypatch):
    from yfinance.data import YfData

    def refuse(*_, **__):
        pytest.fail("yfinance went past the fake")

    fake = FakeYahoo()
    monkeypatch.setattr(YfData, "_make_request", refuse)
    monkeypatch.setattr(YfData, "get", fake.get)
    monkeypatch.setattr(YfData, "cache_get", fake.get)
    monkeypatch.setenv("TRADING_ROOM_YFINANCE", "on")
    return fake
