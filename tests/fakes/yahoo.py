"""Yahoo's replies, handed to the real yfinance in place of its transport (its address is fixed)."""

import json
from datetime import datetime, time
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit
from zoneinfo import ZoneInfo

import pytest


def _reply(body):
    text = json.dumps(body)
    return SimpleNamespace(text=text, json=lambda: json.loads(text), raise_for_status=lambda: None)


class FakeYahoo:
    def __init__(self):
        self.charts = {}  # symbol -> rows of (date, open, high, low, close, volume), oldest first
        self.dividends = {}  # symbol -> {ex-date: amount}
        self.profiles = {}  # symbol -> the fields of its quote summary
        self.holdings = {}  # a fund's symbol -> {name: fraction}
        self.stories = {}  # symbol -> (published, title)
        self.quarters = {}  # symbol -> {"TotalRevenue": {"2026-09-30": 1.0}}
        self.asked = []  # the address of each request
        self.error = None  # raised by every request

    def get(self, url, params=None, timeout=None):
        self.asked.append(url)
        if self.error:
            raise self.error
        if "/chart/" not in url:
            return _reply(self._about(urlsplit(url), params))
        assert timeout, "a request without a timeout"
        path, _, symbol = url.rpartition("/")
        assert path.endswith("/v8/finance/chart") and params["interval"] == "1d"
        if symbol in self.charts:
            chart = {"result": [self._chart(symbol, params)], "error": None}
        else:
            chart = {"result": None, "error": {"code": "Not Found", "description": "No data found"}}
        return _reply({"chart": chart})

    def post(self, url, body, headers):
        if self.error:
            raise self.error
        (symbol,) = body["variables"]["listInput"]["queryVariables"]["tickerSymbol"]
        assets = [
            {
                "__typename": "Story",
                "title": title,
                "contentAttributes": {"publishTime": published, "canonicalUrl": "https://news.example/1"},
            }
            for published, title in self.stories.get(symbol, ())
        ]
        return _reply(
            {"data": {"lightyearList": {"main": {"edges": [{"node": {"asset": each}} for each in assets]}}}}
        )

    def _about(self, url, params):
        symbol = url.path.rpartition("/")[2]
        if "topHoldings" in (params or {}).get("modules", ""):
            rows = [
                {"symbol": name, "holdingName": name, "holdingPercent": part}
                for name, part in self.holdings.get(symbol, {}).items()
            ]
            fund = {"quoteType": {"quoteType": "ETF"}, "summaryProfile": {}, "fundProfile": {}}
            return {
                "quoteSummary": {"result": [fund | ({"topHoldings": {"holdings": rows}} if rows else {})]}
            }
        if "/quoteSummary/" in url.path:
            return {"quoteSummary": {"result": [{"summaryDetail": self.profiles[symbol]}], "error": None}}
        if url.path.endswith("/v7/finance/quote"):
            return {"quoteResponse": {"result": [{"symbol": params["symbols"]}], "error": None}}
        assert "/timeseries/" in url.path
        asked = parse_qs(url.query)["type"][0].split(",")
        series = [
            {
                "meta": {"type": [f"quarterly{name}"]},
                "timestamp": [int(datetime.fromisoformat(f"{day}T00:00Z").timestamp()) for day in values],
                f"quarterly{name}": [
                    {"asOfDate": day, "reportedValue": {"raw": raw}} for day, raw in values.items()
                ],
            }
            for name, values in self.quarters.get(symbol, {}).items()
            if f"quarterly{name}" in asked
        ]
        return {"timeseries": {"result": series, "error": None}}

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
        chart = {"meta": meta, "timestamp": [stamp(day, 9) for day in days], "indicators": indicators}
        paid = {stamp(day, 9): amount for day, amount in self.dividends.get(symbol, {}).items()}
        events = {"dividends": {str(at): {"amount": amount, "date": at} for at, amount in paid.items()}}
        return chart | ({"events": events} if paid and "div" in params.get("events", "") else {})


@pytest.fixture
def yahoo(naver, monkeypatch):
    from yfinance.data import YfData

    def refuse(*_, **__):
        pytest.fail("yfinance went past the fake")

    fake = FakeYahoo()
    monkeypatch.setattr(YfData, "_make_request", refuse)
    monkeypatch.setattr(YfData, "get", fake.get)
    monkeypatch.setattr(YfData, "cache_get", fake.get)
    monkeypatch.setattr(YfData, "post", fake.post)
    monkeypatch.setenv("TRADING_ROOM_YFINANCE", "on")
    return fake
