"""The invented market's US side: a few companies and an ETF with daily bars, and an exchange rate that moves."""

from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from approvals.core.cards import Author, Draft, Kind
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.terms import Plan, Strategy
from market.calendar import NewYorkCalendar, Session
from market.models import US_INDICES, USD_KRW, DailyBar, Instrument, Level
from market.money import Money, Quantity
from market.venues import US
from trading_room.demo.world import Abroad

SEED = 7
RATE_START, INDEX_STARTS = 1_385, (6_100, 22_400)
COMMISSION = Decimal("0.0025")
NEW_YORK = NewYorkCalendar()


class Share(NamedTuple):
    name: str
    theme: str
    price: int  # dollars, on the demo's first day
    anchor: int | None = None  # None: in the universe, with no plan
    thesis: str = ""
    disproof: str = ""
    is_etf: bool = False


ORCA, LUMEN, BASKET = "ZORCA", "ZLUME", "ZAIXX"
SHARES = {
    ORCA: Share(
        "범고래칩스", "반도체", 182, 7, "AI 가속기 주문이 2년 치 차 있다.", "큰 고객이 자체 칩으로 옮겨 간다."
    ),
    LUMEN: Share("오로라클라우드", "데이터센터", 64, 4),  # with no thesis, so that the manager drafts one
    BASKET: Share(
        "나무늘보 AI 인프라",
        "ETF",
        95,
        4,
        "고르지 못한 회사는 묶어서 산다.",
        "설비 투자가 꺾인다.",
        is_etf=True,
    ),
    "ZPINE": Share("솔개네트웍스", "광통신", 41),
    "ZVOLT": Share("번개파워", "전력 기기", 128),
}


def invent(first: date, played: list[Session]) -> Abroad:
    """From `first` to the end of the Korean sessions that are played."""
    days = [session.day for session in NEW_YORK.sessions(first, played[-1].day)]
    start = sum(day < played[0].day for day in days) - 1
    random = np.random.default_rng(SEED)

    def walk(level: float, moves: np.ndarray) -> np.ndarray:
        total = np.cumsum(moves)
        return np.round(level * np.exp(total - total[start]), 2)

    market = random.normal(0.0005, 0.008, len(days))
    rates = walk(RATE_START, random.normal(0.0002, 0.004, len(days)))
    daily = []
    for ticker, share in SHARES.items():
        own = random.normal(0, 0.003 if share.is_etf else 0.015, len(days))
        daily += _daily(random, ticker, days, walk(share.price, market * 1.2 + own), rates)
    series = {USD_KRW: rates} | {
        symbol: walk(level, market * (1 + index / 4))
        for index, (symbol, level) in enumerate(zip(US_INDICES, INDEX_STARTS, strict=True))
    }
    return Abroad(
        instruments=[
            Instrument(
                ticker,
                each.name,
                US.market,
                each.theme,
                each.is_etf,
                market_cap=each.price * RATE_START * 10**9,
            )
            for ticker, each in SHARES.items()
        ],
        daily=daily,
        levels=[
            Level(symbol=symbol, day=day, value=value)
            for symbol, values in series.items()
            for day, value in zip(days, values.tolist(), strict=True)
        ],
        history=_history(daily, dict(zip(days, rates.tolist(), strict=True)), played),
    )


def _daily(
    random: np.random.Generator, ticker: str, days: list[date], closes: np.ndarray, rates: np.ndarray
) -> list[DailyBar]:
    opens = np.roll(closes, 1) * (1 + random.normal(0, 0.004, len(days)))
    opens[0] = closes[0]
    highs = np.maximum(opens, closes) * (1 + abs(random.normal(0, 0.006, len(days))))
    lows = np.minimum(opens, closes) * (1 - abs(random.normal(0, 0.006, len(days))))
    dollars = np.round(np.column_stack([opens, highs, lows, closes]), 2)
    volumes = (random.lognormal(0, 0.4, len(days)) * 900_000_000 / closes).astype(np.int64)
    won = np.round(dollars * rates[:, None]).astype(np.int64)
    return [
        DailyBar(None, ticker, day, *in_won, volume, True, *in_dollars)
        for day, in_won, volume, in_dollars in zip(
            days, won.tolist(), volumes.tolist(), dollars.tolist(), strict=True
        )
    ]


def _history(
    daily: list[DailyBar], rates: dict[date, float], played: list[Session]
) -> list[tuple[datetime, Draft]]:
    """What the owner wrote in the book on some mornings, at the last night's closes."""
    closes = {(bar.ticker, bar.day): Money.dollars(str(bar.usd_close)) for bar in daily}

    def rate(morning: int) -> Decimal:
        return Decimal(str(rates[NEW_YORK.previous_day(played[morning].day)]))

    def buy(morning: int, ticker: str, quantity: Quantity) -> Posting:
        amount = (closes[ticker, NEW_YORK.previous_day(played[morning].day)] * quantity).rounded()
        fee = (amount * COMMISSION).rounded()
        return Posting(EntryKind.BUY, ticker, quantity, rate=rate(morning), usd_amount=amount, usd_fee=fee)

    dollars = Money.dollars(2_000)
    plans = tuple(_plan(ticker, share) for ticker, share in SHARES.items() if share.anchor)
    opening = Draft(
        Kind.ENTRY,
        Author.OWNER,
        "달러로 바꿔 간밤에 산 미국 주식을 적습니다.",
        anchors={plan.ticker: plan.anchor for plan in plans},
        plans=plans,
        postings=(
            Posting(EntryKind.EXCHANGE, amount=dollars.in_won(rate(0)), usd_amount=dollars),
            buy(0, ORCA, 3),
            buy(0, BASKET, Decimal("5.25")),
        ),
        title="환전과 미국 주식 매수",
    )
    paid, withheld = Money.dollars("2.38"), Money.dollars("0.42")
    soon, later_on = len(played) // 10, len(played) * 2 // 9
    later = {
        soon: ("간밤에 산 주식을 적습니다.", buy(soon, LUMEN, 6)),
        later_on: (
            "분배금이 들어왔습니다.",
            Posting(EntryKind.DIVIDEND, BASKET, rate=rate(later_on), usd_amount=paid, usd_tax=withheld),
        ),
    }
    return [(played[0].opens, opening)] + [
        (played[morning].opens, Draft(Kind.ENTRY, Author.OWNER, reason, postings=(posting,)))
        for morning, (reason, posting) in later.items()
    ]


def _plan(ticker: str, share: Share) -> Plan:
    target = Money.dollars(share.price * 13 // 10)
    return Plan(
        ticker,
        Decimal(share.anchor or 0),
        Strategy.THESIS,
        None if share.is_etf else Decimal(20),
        share.thesis,
        share.disproof,
        target.in_won(Decimal(RATE_START)),
        usd_target=target,
    )
