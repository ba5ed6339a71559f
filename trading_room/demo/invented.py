"""An invented market: fictional companies whose prices are a seeded random walk."""

from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ledger.terms import Plan, Strategy
from market import ticks
from market.bars import BAR, Bars
from market.calendar import Calendar, Session
from market.models import DailyBar, Instrument
from trading_room.demo import abroad
from trading_room.demo.world import World

SEED = 11
DAYS_BEFORE_BARS, DAYS_OF_HISTORY, DAYS_AHEAD = 260, 30, 60
BAR_VOLATILITY, GAP_VOLATILITY, TREND_VOLATILITY = 0.0017, 0.005, 0.00024
TREND_BARS = 100


class Company(NamedTuple):
    name: str
    theme: str
    price: int
    anchor: int | None = None  # None: in the universe, with no plan
    thesis: str = ""
    disproof: str = ""
    long_term: bool = False


COMPANIES = (
    Company(
        "도토리반도체",
        "반도체",
        71_000,
        16,
        "AI 서버용 메모리 공급이 수요를 따라가지 못한다.",
        "고정 거래 가격이 두 분기 연속 내린다.",
        True,
    ),
    Company(
        "은하수전력",
        "전력 기기",
        184_000,
        10,
        "데이터센터 변압기 수주가 3년 치 쌓여 있다.",
        "수주 잔고가 줄기 시작한다.",
        True,
    ),
    Company(
        "무지개메모리",
        "반도체",
        46_000,
        12,
        "적층 메모리 후공정 물량이 늘어난다.",
        "최대 고객이 공정을 내재화한다.",
    ),
    Company(
        "소나기냉각",
        "냉각",
        23_500,
        10,
        "서버가 공랭에서 액침 냉각으로 옮겨 간다.",
        "시범 공급이 양산으로 이어지지 않는다.",
    ),
    Company(
        "반딧불광학",
        "광통신",
        14_200,
        10,
        "서버 사이 연결이 구리에서 빛으로 바뀐다.",
        "판가가 물량보다 빨리 내린다.",
    ),
    Company(
        "달팽이기판",
        "기판",
        38_000,
        8,
        "고다층 기판 증설이 내년에 실적이 된다.",
        "증설한 라인의 수율이 오르지 않는다.",
    ),
    Company("느티나무로봇", "로봇", 92_000, 0, "공장 자동화에 AI가 들어간다.", "적자 폭이 더 커진다."),
    Company("구름다리소재", "소재", 31_000, 0, "식각 소재 국산화가 진행 중이다.", "고객 인증이 미뤄진다."),
    Company(
        "솔방울전선",
        "전력 기기",
        17_800,
        0,
        "초고압 케이블 수출이 늘어난다.",
        "구리 값을 판가에 넘기지 못한다.",
    ),
    Company("보름달데이터", "데이터센터", 54_000),
    Company("나침반소프트", "소프트웨어", 27_000),
    Company("민들레에너지", "에너지", 12_400),
    Company("조약돌테스트", "장비", 63_000),
    Company("기러기통신", "광통신", 8_900),
    Company("함박눈장비", "장비", 118_000),
    Company("종이배센서", "부품", 21_000),
)


def invent(today: date) -> World:
    sessions = list(Calendar().sessions(today - timedelta(days=500), today + timedelta(days=120)))
    present = max(index for index, session in enumerate(sessions) if session.day <= today)
    first = present - DAYS_OF_HISTORY
    played, before = sessions[first : present + DAYS_AHEAD], sessions[first - DAYS_BEFORE_BARS : first]
    companies = {f"99{number:03}0": company for number, company in enumerate(COMPANIES, 1)}
    starts = np.array([start for session in played for start in _starts(session)])
    market = _returns(np.random.default_rng(SEED), len(starts)) * 0.5
    generators = {ticker: np.random.default_rng([SEED, int(ticker)]) for ticker in companies}
    return World(
        label="지어낸 회사와 시세입니다",
        invented=True,
        instruments=[
            Instrument(ticker, each.name, sector=each.theme, market_cap=each.price * 40_000_000)
            for ticker, each in companies.items()
        ],
        bars={
            ticker: _bars(generators[ticker], each.price, starts, market)
            for ticker, each in companies.items()
        },
        plans={ticker: _plan(ticker, each) for ticker, each in companies.items() if each.anchor is not None},
        present=sessions[present].day,
        themes={ticker: each.theme for ticker, each in companies.items()},
        holdings={ticker: Decimal(each.anchor or 0) for ticker, each in companies.items() if each.long_term},
        earlier=[
            bar
            for ticker, each in companies.items()
            for bar in _daily(generators[ticker], ticker, each.price, before)
        ],
        abroad=abroad.invent(before[0].day, played),
    )


def _plan(ticker: str, company: Company) -> Plan:
    target = ticks.round_down(company.price * 13 // 10)
    plan = Plan(
        ticker,
        Decimal(company.anchor or 0),
        thesis=company.thesis,
        disproof=company.disproof,
        target_price=target,
    )
    return replace(plan, strategy=Strategy.THESIS, stop_loss_pct=None) if company.long_term else plan


def _starts(session: Session) -> list[int]:
    continuous = [
        session.opens + BAR * step for step in range((session.auction_starts - session.opens) // BAR)
    ]
    return [int(moment.timestamp()) for moment in (*continuous, session.closes)]


def _returns(random: np.random.Generator, count: int) -> np.ndarray:
    """Noise around a drift that changes every day or so."""
    turns = np.arange(0, count + TREND_BARS, TREND_BARS)
    drift = np.interp(np.arange(count), turns, random.normal(0, TREND_VOLATILITY, len(turns)))
    return drift + random.normal(0, BAR_VOLATILITY, count)


def _on_tick(prices: np.ndarray) -> np.ndarray:
    tick = np.array(ticks.TICKS)[np.searchsorted(ticks.BAND_ENDS, prices, side="right")]
    return (np.round(prices / tick) * tick).astype(np.int64)


def _candles(
    random: np.random.Generator, opens: np.ndarray, closes: np.ndarray, wick: float
) -> list[np.ndarray]:
    highs = np.maximum(opens, closes) * (1 + abs(random.normal(0, wick, len(opens))))
    lows = np.minimum(opens, closes) * (1 - abs(random.normal(0, wick, len(opens))))
    return [_on_tick(prices) for prices in (opens, highs, lows, closes)]


def _bars(random: np.random.Generator, price: int, starts: np.ndarray, market: np.ndarray) -> Bars:
    moves = _returns(random, len(starts)) + market
    overnight = np.diff(starts, prepend=starts[0]) > 3600
    closes = price * np.exp(np.cumsum(moves + overnight * random.normal(0, GAP_VOLATILITY, len(starts))))
    busyness = (1 + abs(moves) / BAR_VOLATILITY + 3 * overnight) * random.lognormal(0, 0.4, len(starts))
    volume = (busyness * 200_000_000 / price).astype(np.int64)
    return Bars(
        np.column_stack(
            [starts, *_candles(random, closes / np.exp(moves), closes, BAR_VOLATILITY / 2), volume]
        )
    )


def _daily(
    random: np.random.Generator, ticker: str, last_close: int, sessions: list[Session]
) -> list[DailyBar]:
    moves = random.normal(0, 0.02, len(sessions))
    closes = last_close * np.exp(np.cumsum(moves) - moves.sum())
    volumes = random.lognormal(0, 0.4, len(sessions)) * 30_000_000_000 / last_close
    rows = np.column_stack(
        [*_candles(random, closes / np.exp(moves * 0.8), closes, 0.007), volumes.astype(np.int64)]
    )
    return [
        DailyBar(None, ticker, session.day, *row)
        for session, row in zip(sessions, rows.tolist(), strict=True)
    ]
