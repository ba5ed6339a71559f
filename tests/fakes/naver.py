"""A strict, stateful Naver Finance on loopback, with KIS's master files and OpenDART beside it.

    with FakeNaver(now=clock.now) as naver:       # or the `naver` fixture, which also sets the environment
        os.environ.update(naver.env)
        naver.add("005930", "삼성전자", 71_000)     # listed, quoted, with flat history
        naver.trade("005930", 72_000)
        naver.fail("html", on="minute")

It refuses a wrong host, path, parameter or User-Agent, and serves nothing dated after `now`.
"""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from datetime import time as daytime
from functools import cache
from itertools import groupby
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import holidays
import pytest

from tests.fakes import dart, master_files
from tests.fakes.loopback import QuietHandler, Server

KST = ZoneInfo("Asia/Seoul")
CODE = "([0-9A-Z]{6})"
CLOSED_PORT = "http://127.0.0.1:9"
URL_NAMES = ("NAVER_POLLING", "NAVER_CHART", "NAVER_MOBILE", "MASTER", "DART")
TRADING = {"code": "1", "text": "운영.Trading", "name": "TRADING"}
HALTED = {"code": "2", "text": "정지.Halted", "name": "HALTED"}  # a guess: no recorded reply has a halt
NO_YAHOO = {"TRADING_ROOM_YFINANCE": "off"}
ALL_DOWN = NO_YAHOO | {
    f"TRADING_ROOM_{name}_URL": CLOSED_PORT for name in (*URL_NAMES, "KIS_MOCK", "KIS_LIVE")
}


@dataclass
class Stock:
    code: str
    name: str
    price: int
    base: int
    market: str = "KOSPI"
    group: str = "ST"  # EF is an ETF
    sector: str = "전기·전자"
    halted: bool = False
    warning: str = "00"
    volume: int = 77_000  # today's; a halted share has none
    flat_at: int = 0  # the price of history that a test has not spelled out
    minutes: list | None = None  # (start, open, high, low, close, volume), oldest first
    days: list | None = None  # (date, open, high, low, close, volume), oldest first
    news: list = field(default_factory=list)  # (published, title)
    filings: list = field(default_factory=list)  # (date, title)
    reports: dict = field(default_factory=dict)  # DART's statement replies, by "2024/11011/CFS"
    distributions: list = field(default_factory=list)  # (ex-date, won), newest first
    year_end: str = "12"


@cache
def _closures():
    return holidays.financial_holidays("XKRX")


def trading_days(until, count):
    """The last `count` trading days up to and including `until`, oldest first."""
    days = []
    while len(days) < count:
        if until.weekday() < 5 and until not in _closures():
            days.append(until)
        until -= timedelta(days=1)
    return days[::-1]


def at(day, hour, minute=0):
    return datetime.combine(day, daytime(hour, minute), KST)


@cache
def session_minutes(day):
    return [at(day, 9) + timedelta(minutes=n) for n in range(380)] + [at(day, 15, 30)]


def _candle(close_key, *values):
    *prices, volume = values
    keys = ("openPrice", "highPrice", "lowPrice", close_key)
    return dict(zip(keys, map(float, prices), strict=True)) | {"accumulatedTradingVolume": volume}


class FakeNaver:
    def __init__(self, now=lambda: datetime.now(KST), port=0):
        self.now = now
        self.stocks = {}
        self.documents = {}  # DART's, by receipt number
        self.levels = {"KOSPI": 4100.25, "KOSDAQ": 920.5, "USDKRW": 1400.5}
        self.requests = []  # path and query of each, in order
        self.latency = 0.0
        self.released = threading.Event()  # set it to end a "hang"
        self._faults = {}
        self._server = Server(_Handler, self, port)
        self.url = self._server.url
        self.env = NO_YAHOO | {f"TRADING_ROOM_{name}_URL": f"{self.url}/{name}" for name in URL_NAMES}

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.stop()

    # What a test drives

    def add(self, code, name, price, **details):
        self.stocks[code] = Stock(code, name, price, **{"base": price, "flat_at": price} | details)
        return self.stocks[code]

    def trade(self, code, price):
        self.stocks[code].price = price

    def draw(self, code, closes, volume=1_000):
        """Makes `closes` the 5-minute closes of the newest completed bars, and the last one the quote."""
        now = self.now()
        slots = [m for d in trading_days(now.date(), 8) for m in session_minutes(d)[:380:5]]
        slots = [slot for slot in slots if slot + timedelta(minutes=5) <= now]
        path = ([closes[0]] * len(slots) + list(closes))[-len(slots) :]
        self.stocks[code].minutes = [(s, c, c, c, c, volume) for s, c in zip(slots, path, strict=True)]
        self.trade(code, closes[-1])
        before = [close for slot, close in zip(slots, path, strict=True) if slot.date() < now.date()]
        self.stocks[code].base = before[-1]

    def fail(self, how, on=""):
        """Paths containing `on` get an HTTP status, "html", "empty", "renamed", "drop" or "hang"."""
        self._faults[on] = how

    def recover(self):
        self._faults.clear()
        self.released.set()

    def count(self, fragment):
        return sum(fragment in request for request in self.requests)

    # What the client sees

    def answer(self, path, query):
        for pattern, required, reply in (
            (r"/NAVER_POLLING/api/realtime/domestic/stock/([0-9A-Z,]+)", "", self._quotes),
            (f"/NAVER_CHART/chart/domestic/item/{CODE}/minute", "startDateTime endDateTime", self._minutes),
            (f"/NAVER_CHART/chart/domestic/item/{CODE}/day", "startDateTime endDateTime", self._days),
            (
                "/NAVER_CHART/chart/domestic/index/(KOSPI|KOSDAQ)/day",
                "startDateTime endDateTime",
                self._index_days,
            ),
            ("/NAVER_MOBILE/api/index/(KOSPI|KOSDAQ)/basic", "", self._index),
            (f"/NAVER_MOBILE/api/stock/{CODE}/trend", "pageSize", self._flows),
            (f"/NAVER_MOBILE/api/stock/{CODE}/integration", "", self._ratios),
            (f"/NAVER_MOBILE/api/stock/{CODE}/finance/quarter", "", self._statements),
            (f"/NAVER_MOBILE/api/news/stock/{CODE}", "page pageSize", self._news),
            (
                "/NAVER_MOBILE/front-api/marketIndex/prices",
                "category reutersCode page pageSize",
                self._usd_krw,
            ),
            (r"/MASTER/(\w+)\.mst\.zip", "", lambda name: master_files.archive(name, self.stocks.values())),
            (r"/MASTER/(nas|nys|ams)mst\.cod\.zip", "", master_files.us_archive),
            (r"/DART/corpCode\.xml", "crtfc_key", lambda **q: dart.companies(self.stocks, **q)),
            (f"/NAVER_MOBILE/api/stock/{CODE}/etfAnalysis", "", self._fund),
            (f"/NAVER_MOBILE/api/etf/{CODE}/dividend/history", "page pageSize firstPageSize", self._paid),
            (r"/DART/company\.json", "crtfc_key corp_code", lambda **q: dart.company(self.stocks, **q)),
            (
                r"/DART/fnlttSinglAcntAll\.json",
                dart.REPORT_PARAMETERS,
                lambda **q: dart.report(self.stocks, **q),
            ),
            (r"/DART/document\.xml", "crtfc_key rcept_no", lambda **q: dart.document(self.documents, **q)),
            (r"/DART/list\.json", dart.LIST_PARAMETERS, lambda **q: dart.filings(self.stocks, **q)),
        ):
            if match := re.fullmatch(pattern, path):
                if set(query) != set(required.split()):
                    return 400, b"wrong parameters"
                try:
                    return 200, reply(*match.groups(), **query)
                except KeyError:
                    return 404, b"unknown"
                except ValueError:
                    return 400, b"bad value"
        return 404, b"no such path"

    def _paid(self, code, **_):
        """As public clients read it; no reply was recorded."""
        rows = self.stocks[code].distributions
        result = [{"exDividendAt": f"{day:%Y.%m.%d}", "dividendAmount": won} for day, won in rows]
        return {"totalCount": len(rows), "result": result}

    def _last_trade(self):
        now = self.now()
        day = next(d for d in reversed(trading_days(now.date(), 2)) if at(d, 9) <= now)
        return min(now, at(day, 20)).replace(microsecond=0)

    def _quotes(self, codes):
        if codes.count(",") >= 100:
            raise ValueError
        last = self._last_trade()
        rows = [
            {
                "itemCode": stock.code,
                "stockName": stock.name,
                "closePrice": f"{stock.price:,}",
                "compareToPreviousClosePrice": f"{stock.price - stock.base:,}",
                "fluctuationsRatio": f"{(stock.price / stock.base - 1) * 100:.2f}",
                "closePriceRaw": str(stock.price),
                "compareToPreviousClosePriceRaw": str(stock.price - stock.base),
                "fluctuationsRatioRaw": f"{(stock.price / stock.base - 1) * 100:.2f}",
                "accumulatedTradingVolumeRaw": str(0 if stock.halted else stock.volume),
                "marketStatus": "OPEN" if self.now() - last < timedelta(seconds=5) else "CLOSE",
                "marketSessionType": "afterMarket" if last.hour >= 16 else "regularMarket",
                "localTradedAt": self.now().astimezone(KST).isoformat(),  # its clock, not a trade's
                "tradeStopType": HALTED if stock.halted else TRADING,
            }
            for stock in map(self.stocks.get, codes.split(","))
            if stock
        ]
        return {"pollingInterval": 7000, "time": f"{self.now():%Y%m%d%H%M%S}", "datas": rows}

    def _window(self, start, end):
        if len(start) != 12 or len(end) != 12:
            raise ValueError
        first, last = (datetime.strptime(text, "%Y%m%d%H%M").replace(tzinfo=KST) for text in (start, end))
        return first, min(last, self.now())

    def _minutes(self, code, startDateTime, endDateTime):
        stock = self.stocks[code]
        first, last = self._window(startDateTime, endDateTime)
        rows = stock.minutes
        if rows is None:
            days = [] if stock.halted else trading_days(self.now().date(), 7)
            starts = [m for day in days for m in session_minutes(day)[::5]]
            rows = [(start, *[stock.flat_at] * 4, 1_000) for start in starts]
        return [
            {"localDateTime": f"{start:%Y%m%d%H%M%S}", **_candle("currentPrice", *values)}
            for start, *values in rows
            if first <= start <= last  # like the real one, this includes the minute still running
        ]

    def _daily(self, rows, flat_at, start, end):
        first, last = self._window(start, end)
        if rows is None:
            rows = [(day, *[flat_at] * 4, 77_000) for day in trading_days(self.now().date(), 130)]
        return [
            {"localDate": f"{day:%Y%m%d}", **_candle("closePrice", *values)}
            for day, *values in rows
            if first.date() <= day and at(day, 9) <= last
        ]

    def _days(self, code, startDateTime, endDateTime):
        stock = self.stocks[code]
        rows = stock.days
        if rows is None and stock.minutes:
            rows = []
            for day, group in groupby(stock.minutes, lambda row: row[0].date()):
                _, opens, highs, lows, closes, volumes = zip(*group, strict=True)
                rows.append((day, opens[0], max(highs), min(lows), closes[-1], sum(volumes)))
        return self._daily(rows, stock.flat_at, startDateTime, endDateTime)

    def _index_days(self, symbol, startDateTime, endDateTime):
        return self._daily(None, self.levels[symbol], startDateTime, endDateTime)

    def _index(self, symbol):
        return {"closePrice": f"{self.levels[symbol]:,.2f}", "localTradedAt": self._last_trade().isoformat()}

    def _usd_krw(self, category, reutersCode, page, pageSize):
        if (category, reutersCode) != ("exchange", "FX_USDKRW") or not 10 <= int(pageSize) <= 60:
            raise ValueError
        days = trading_days(self.now().date(), int(page) * int(pageSize))[: int(pageSize)]
        price = f"{self.levels['USDKRW']:,.2f}"
        return {"result": [{"localTradedAt": day.isoformat(), "closePrice": price} for day in days[::-1]]}

    def _flows(self, code, pageSize):
        self.stocks[code]
        if int(pageSize) > 60:
            raise ValueError
        net = {
            "foreignerPureBuyQuant": "+1,200",
            "organPureBuyQuant": "-300",
            "individualPureBuyQuant": "-900",
        }
        days = trading_days(self.now().date() - timedelta(days=1), int(pageSize))
        return [{"bizdate": f"{day:%Y%m%d}", **net, "foreignerHoldRatio": "50.10%"} for day in days[::-1]]

    def _ratios(self, code):
        values = {"per": "14.20배", "eps": "5,000원", "pbr": "1.42배", "bps": "50,000원", "cnsPer": "N/A"}
        values |= {"dividend": "1,446원", "marketValue": "423조 8,546억"}
        if self.stocks[code].group == "EF":
            return {"totalInfos": [{"code": "nav", "key": "NAV", "value": "10,000"}], "consensusInfo": None}
        infos = [{"code": name, "key": name.upper(), "value": value} for name, value in values.items()]
        return {"totalInfos": infos, "consensusInfo": {"priceTargetMean": "85,000"}}

    def _fund(self, code):
        if self.stocks[code].group != "EF":
            raise KeyError(code)
        return {
            "etfBaseIndex": "코스피 200",
            "issuerName": "가상운용(ETF)",
            "totalFee": 0.15,
            "etfTop10MajorConstituentAssets": [
                {"itemName": "삼성전자", "etfWeight": "32.73%"},
                {"itemName": "NVIDIA CORP", "etfWeight": "-"},
            ],
            "etfSummary": "지수를<br>따릅니다",
        }

    def _statements(self, code):
        if self.stocks[code].group == "EF":
            return {"financeInfo": None}
        year = self.now().year - 1
        keys = [f"{year}{month:02}" for month in (6, 9, 12)] + [f"{year + 1}12"]
        rows = {
            "매출액": ("1,234", "1,300", "1,410", "9,999"),
            "영업이익": ("-20", "150", "180", "999"),
            "당기순이익": ("-", "110", "140", "888"),
            "ROE": ("-1.50", "8.20", "10.00", "-"),
            "부채비율": ("31.00", "30.50", "30.00", "-"),
        }
        titles = [{"key": key, "isConsensus": "Y" if key == keys[-1] else "N"} for key in keys]
        table = [
            {"title": title, "columns": {key: {"value": v} for key, v in zip(keys, values, strict=True)}}
            for title, values in rows.items()
        ]
        return {"financeInfo": {"trTitleList": titles, "rowList": table}}

    def _news(self, code, page, pageSize):
        items = [
            {
                "id": f"{code}{number:04}",
                "title": title,
                "body": "",
                "officeName": "가상경제",
                "datetime": f"{published:%Y%m%d%H%M}",
                "mobileNewsUrl": f"{self.url}/article/{code}/{number}" if number % 2 == 0 else None,
            }
            for number, (published, title) in enumerate(self.stocks[code].news)
            if published <= self.now()
        ]
        return [{"total": 1, "items": [item]} for item in items[::-1][: int(pageSize)]]


class _Handler(QuietHandler):
    wbufsize = -1

    def do_GET(self):
        fake = self.server.fake
        url = urlsplit(self.path)
        fake.requests.append(self.path)
        time.sleep(fake.latency)
        fault = next((how for on, how in list(fake._faults.items()) if on in url.path), None)
        if fault == "drop":
            return
        if fault == "hang":
            fake.released.wait(60)
        status, body = fake.answer(url.path, dict(parse_qsl(url.query)))
        if not isinstance(body, bytes):
            body = json.dumps(body, ensure_ascii=False).encode()
        if not self.headers.get("User-Agent", "").startswith("Mozilla/"):
            status, body = 403, b"browsers only"
        elif isinstance(fault, int):
            status, body = fault, b"error"
        elif fault == "renamed":
            body = re.sub(rb'"(\w+)":', rb'"\1V2":', body)
        elif fault in ("html", "empty"):
            body = "<html>서비스 점검 중입니다</html>".encode() if fault == "html" else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def naver(monkeypatch):
    """A running fake that the product is pointed at. Set `.now` for a clock other than the wall's."""
    with FakeNaver() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake
