"""What a replay comes to, beside buying the same plans once and holding them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from agents.scan.staff import Staff
from approvals.core.events import Action, BlockEvent, CardEvent, EntryEvent, OrderEvent
from approvals.reasons import Why
from ledger.book import Entry
from ledger.pricing import paper_price
from ledger.terms import Side
from market.daily import is_daily
from market.money import Quantity
from market.venues import KRX, venue_of
from trading_room.replay import verdict
from trading_room.replay.daily import DailyReplay
from trading_room.replay.engine import Replay, Room
from trading_room.replay.setup import Setup


@dataclass(frozen=True)
class Result:
    start_cash: int
    cash: int
    positions: dict[str, Quantity]
    curve: list[tuple[date, int, int]]  # each day's closing equity, and buy-and-hold's
    fills: list[dict[str, Any]]
    signals: int
    judgements: int  # what models would have been asked
    cards: int
    bounced: int
    blocks: int
    assumptions: list[str]
    warnings: list[str]
    stocks: list[tuple[int, int]] = field(
        default_factory=list
    )  # the part of each in `curve` that is not cash
    holding_cost: int = 0
    dividends: int = 0
    exchange_costs: int = 0
    confirmations: int = 0  # each of one card, or of several together

    @property
    def equity(self) -> int:
        return self.curve[-1][1]

    @property
    def buy_and_hold(self) -> int:
        return self.curve[-1][2]

    @cached_property
    def costs(self) -> int:
        return sum(fill["fee"] + fill["tax"] for fill in self.fills) + self.exchange_costs

    def gain_pct(self, value: int) -> float:
        return (value - self.start_cash) * 100 / self.start_cash

    def drawdown_pct(self, holding: bool = False) -> float:
        values = [self.start_cash, *(held if holding else own for _, own, held in self.curve)]
        return min(
            (value - peak) * 100 / peak for value, peak in zip(values, accumulate(values, max), strict=True)
        )

    def assess(self, tried: int = 1) -> dict[str, Any]:
        """`tried` is how many settings have been played on these bars, this one included."""
        equity = np.array([day[1:] for day in self.curve]).T / self.start_cash
        stocks = np.array(self.stocks or [(0, 0)] * len(self.curve)).T / self.start_cash
        holding = verdict.Curve(equity[1], stocks[1]).scaled(self.start_cash / (self.holding_cost or 1))
        weeks = max((self.curve[-1][0] - self.curve[0][0]).days / 7, len(self.curve) / 5)
        return verdict.assess(verdict.Curve(equity[0], stocks[0]), holding, tried) | {
            "costs_pct": self.costs * 100 / self.start_cash,
            "cards_a_week": self.cards / weeks,
            "tried": tried,
        }

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "stocks"} | {
            "assessment": self.assess(),
            "equity": self.equity,
            "buy_and_hold": self.buy_and_hold,
            "costs": self.costs,
            "max_drawdown_pct": round(self.drawdown_pct(), 4),
            "buy_and_hold_drawdown_pct": round(self.drawdown_pct(holding=True), 4),
            "curve": [
                {"date": day.isoformat(), "equity": own, "buy_and_hold": held}
                for day, own, held in self.curve
            ],
        }


def replay_of(
    bars: Mapping[str, Any], setup: Setup, staff: Staff | None = None, names: Mapping[str, str] | None = None
) -> Room:
    return (DailyReplay if is_daily(bars) else Replay)(bars, setup, staff, names)


def run(replay: Room, progress: Callable[[int, int], None] = lambda done, total: None) -> Result:
    """Play to the end. `progress` hears of each finished day."""
    desk, holder, days_ending = replay.desk, _BuyAndHold(replay), replay.day_ends()
    fills, curve, stocks = [], [], []
    raised, asked_again = Action.RAISED, Action.REPRICED
    signals = judgements = cards = blocks = exchange_costs = repriced = 0
    for index, step in enumerate(replay.steps()):
        signals += len(step.signals)
        for outcome in step.outcomes:
            judgements += outcome.agent != "rule"
        for event in step.events:
            if type(event) is OrderEvent:
                continue
            if type(event) is CardEvent:
                if event.action is raised:
                    cards += not event.card.predecessor
                elif event.action is asked_again:
                    repriced += Why.PRICE_MOVED in event.card.note_codes
            elif type(event) is EntryEvent and event.entry.quantity:
                fills.append(_fill(event.number, event.entry))
            elif type(event) is EntryEvent:
                exchange_costs += event.entry.fee
            elif type(event) is BlockEvent:
                blocks += 1
        if index in days_ending:
            portfolio, (held, held_stocks) = desk.portfolio(), holder.value(desk.prices, days_ending[index])
            curve.append((days_ending[index], portfolio.equity, held))
            stocks.append((portfolio.equity - portfolio.cash, held_stocks))
            progress(len(curve), len(days_ending))
    positions = {ticker: position.quantity for ticker, position in sorted(desk.book.positions.items())}
    counts = (signals, judgements, cards, repriced if replay.setup.looks_at else replay.owner.bounced, blocks)
    return Result(
        replay.setup.cash,
        desk.book.cash,
        positions,
        curve,
        fills,
        *counts,
        _assumptions(replay),
        _warnings(replay, fills, holder.tickers),
        stocks,
        holder.paid,
        replay.dividends if isinstance(replay, DailyReplay) else 0,
        exchange_costs,
        replay.confirmations,
    )


@lru_cache(maxsize=1)
def _spelled(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _fill(number: int, entry: Entry) -> dict[str, Any]:
    return {
        "proposal": number,
        "time": _spelled(entry.at),
        "ticker": entry.ticker,
        "side": "BUY" if entry.quantity > 0 else "SELL",
        "quantity": abs(entry.quantity),
        "price": entry.price,
        "fee": entry.fee,
        "tax": entry.tax,
    }


class _BuyAndHold:
    """Each anchor's worth bought at its ticker's first open, with the same tick and commission."""

    def __init__(self, replay: Room) -> None:
        setup, costs = replay.setup, replay.desk.costs
        self._replay = replay
        self._bought: dict[str, tuple[int, int]] = {}
        for quote in replay.first_quotes():
            ticker, price = quote.ticker, paper_price(quote, Side.BUY)
            if shares := costs.shares_for(ticker, int(setup.cash * setup.plans[ticker].anchor / 100), price):
                self._bought[ticker] = shares, shares * price + costs.fee(ticker, shares * price)
        self.tickers = set(self._bought)
        self.paid = sum(paid for _, paid in self._bought.values())

    def value(self, prices: Mapping[str, int], day: date) -> tuple[int, int]:
        """The account, and the stocks in it."""
        cash, stocks = self._replay.setup.cash, 0
        for ticker, (shares, paid) in self._bought.items():
            if prices.get(ticker):
                cash += self._replay.income(ticker, shares, day) - paid
                stocks += shares * prices[ticker]
        return cash + stocks, stocks


def _assumptions(replay: Room) -> list[str]:
    setup, daily = replay.setup, isinstance(replay, DailyReplay)
    bar = "날" if daily else "봉"
    delay = (
        f"{setup.approval_delay_minutes}분 뒤 처음 거래된 {bar}"
        if setup.approval_delay_minutes
        else f"다음에 거래된 {bar}"
    )
    actions = (
        "파일에 적힌 분할은 그 전 가격을 고쳐 반영하고, 파일에 적힌 배당은 세금을 떼고 현금에 더합니다. "
        "적혀 있지 않은 배당은 빠집니다. 손절은 종가로만 봅니다."
        if daily
        else "배당과 분할은 반영하지 않습니다."
    )
    times = ", ".join(f"{each:%H:%M}" for each in setup.looks_at)
    owner = (
        f"{times}에만 열린 안건을 함께 승인합니다. 장이 닫힌 동안의 승인은 다음 시가에 주문합니다."
        if times
        else f"모든 안건을 {delay}의 시가에 승인합니다."
    )
    trading = setup.trading
    abroad = (
        f"미국 주식은 수수료 {trading.us_commission_pct}%와 환전 수수료를 내고, 그날의 환율로 계산합니다. "
        "양도소득세는 빼지 않습니다."
    )
    standing = "매수마다 손절을 예약합니다. 예약은 5분봉의 시가와 종가로만 봅니다."
    return [
        f"가상의 주인이 {owner} 가격이 {setup.cards.price_band_pct}% 넘게 움직였으면 다시 묻습니다.",
        *[standing] * setup.standing_stops,
        "시가보다 한 호가 불리하게 전량 체결됩니다. 호가 단위는 2023년 이후 기준이고, 거래량과 가격 제한폭은 따지지 않습니다.",
        f"수수료는 {trading.commission_pct}%, 매도 세금은 그날의 세율입니다. {actions}",
        *[abroad] * any(venue_of(ticker) is not KRX for ticker in setup.plans),
        f"ETF({', '.join(sorted(setup.etfs))})는 ETF 호가 단위로, 매도 세금 없이 계산합니다. 매매 차익의 원천징수는 반영하지 않습니다."
        if setup.etfs
        else "ETF로 알려진 종목이 없어 모두 주식의 호가 단위와 세금으로 계산합니다.",
        "비교 대상은 처음 목표 비중대로 첫 시가에 사서 그대로 둔 계좌입니다. 남은 주식은 둘 다 마지막 가격으로 평가합니다.",
        "지난 가격에서 나온 결과는 앞으로의 수익을 말해 주지 않습니다.",
    ]


def _warnings(replay: Room, fills: list[dict[str, Any]], held: set[str]) -> list[str]:
    """Those about the whole run come first, since only the first few are shown."""
    found = replay.warnings()
    if isinstance(replay, DailyReplay) and (added := {fill["ticker"] for fill in fills} - held):
        found.insert(
            0,
            f"관심 종목에서 들인 {len(added):,}종목은 비교하는 보유에 없습니다. 차이에는 종목이 달라서 생긴 몫도 있습니다.",
        )
    if holding := [
        replay.desk.name(ticker)
        for ticker, plan in replay.setup.plans.items()
        if plan.anchor and plan.strategy == "thesis"
    ]:
        found.insert(0, f"장기 보유 계획은 규칙이 사지 않아 현금으로 남습니다: {', '.join(holding)}")
    return found
