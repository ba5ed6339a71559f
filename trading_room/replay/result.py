"""What a replay comes to, beside buying the same plans once and holding them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from approvals.core.events import Action, BlockEvent, CardEvent, EntryEvent
from installation.clock import day_of
from ledger.costs import Costs
from ledger.pricing import paper_price
from ledger.terms import Side
from market.bars import moment_of
from market.money import Quantity
from market.quotes import Quote
from market.ticks import BEYOND_LIMIT
from trading_room.replay.engine import Replay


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

    @property
    def equity(self) -> int:
        return self.curve[-1][1]

    @property
    def buy_and_hold(self) -> int:
        return self.curve[-1][2]

    @property
    def costs(self) -> int:
        return sum(fill["fee"] + fill["tax"] for fill in self.fills)

    def gain_pct(self, value: int) -> float:
        return (value - self.start_cash) * 100 / self.start_cash

    def drawdown_pct(self, holding: bool = False) -> float:
        values = [self.start_cash, *(held if holding else own for _, own, held in self.curve)]
        return min(
            (value - peak) * 100 / peak for value, peak in zip(values, accumulate(values, max), strict=True)
        )

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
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


def run(replay: Replay, progress: Callable[[int, int], None] = lambda done, total: None) -> Result:
    """Play to the end. `progress` hears of each finished day."""
    desk, timeline, holder = replay.desk, replay.timeline, _BuyAndHold(replay)
    fills, curve = [], []
    signals = judgements = cards = blocks = 0
    last_steps = {day_of(moment_of(start)): index for index, start in enumerate(timeline.starts)}
    days_ending = {index: day for day, index in last_steps.items()}
    for index, step in enumerate(replay.steps()):
        signals += len(step.signals)
        judgements += sum(outcome.agent != "rule" for outcome in step.outcomes)
        for event in step.events:
            if isinstance(event, EntryEvent):
                fills.append(_fill(event))
            elif isinstance(event, CardEvent):
                cards += event.action is Action.RAISED and not event.card.predecessor
            elif isinstance(event, BlockEvent):
                blocks += 1
        if index in days_ending:
            curve.append((days_ending[index], desk.portfolio().equity, holder.value(desk.prices)))
            progress(len(curve), len(days_ending))
    positions = {ticker: position.quantity for ticker, position in sorted(desk.book.positions.items())}
    counts = (signals, judgements, cards, replay.owner.bounced, blocks)
    return Result(
        replay.setup.cash,
        desk.book.cash,
        positions,
        curve,
        fills,
        *counts,
        _assumptions(replay),
        _warnings(replay),
    )


@lru_cache(maxsize=1)
def _spelled(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _fill(event: EntryEvent) -> dict[str, Any]:
    entry = event.entry
    return {
        "proposal": event.number,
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

    def __init__(self, replay: Replay) -> None:
        setup, timeline = replay.setup, replay.timeline
        costs = Costs.on(timeline.days[0], timeline.calendar, setup.trading)
        self._cash = setup.cash
        self._bought: dict[str, tuple[int, int]] = {}
        for ticker, bars in timeline.traded.items():
            if setup.plans[ticker].anchor and len(bars):
                at = moment_of(bars.start[0])
                price = paper_price(
                    Quote(ticker, int(bars.open[0]), at, at, is_etf=ticker in setup.etfs), Side.BUY
                )
                shares = costs.shares_for(ticker, int(setup.cash * setup.plans[ticker].anchor / 100), price)
                self._bought[ticker] = shares, shares * price + costs.fee(ticker, shares * price)

    def value(self, prices: Mapping[str, int]) -> int:
        gains = (
            shares * prices[ticker] - paid
            for ticker, (shares, paid) in self._bought.items()
            if prices[ticker]
        )
        return self._cash + sum(gains)


def _assumptions(replay: Replay) -> list[str]:
    setup = replay.setup
    delay = (
        f"{setup.approval_delay_minutes}분 뒤 처음 거래된 봉"
        if setup.approval_delay_minutes
        else "다음에 거래된 봉"
    )
    return [
        f"가상의 주인이 모든 안건을 {delay}의 시가에 승인합니다. 가격이 {setup.cards.price_band_pct}% 넘게 움직였으면 다시 묻습니다.",
        "시가보다 한 호가 불리하게 전량 체결됩니다. 호가 단위는 2023년 이후 기준이고, 거래량과 가격 제한폭은 따지지 않습니다.",
        f"수수료는 {setup.trading.commission_pct}%, 매도 세금은 그날의 세율입니다. 배당과 분할은 반영하지 않습니다.",
        f"ETF({', '.join(sorted(setup.etfs))})는 ETF 호가 단위로, 매도 세금 없이 계산합니다. 매매 차익의 원천징수는 반영하지 않습니다."
        if setup.etfs
        else "ETF로 알려진 종목이 없어 모두 주식의 호가 단위와 세금으로 계산합니다.",
        "비교 대상은 처음 목표 비중대로 첫 시가에 사서 그대로 둔 계좌입니다. 남은 주식은 둘 다 마지막 가격으로 평가합니다.",
        "지난 가격에서 나온 결과는 앞으로의 수익을 말해 주지 않습니다.",
    ]


def _warnings(replay: Replay) -> list[str]:
    found = [
        f"{ticker}: {day_of(moment_of(bars.start[jumps[0] + 1]))}에 가격이 30% 넘게 뛰었습니다. "
        "분할이거나 빠진 날이 있으면 결과가 틀립니다."
        for ticker, bars in replay.timeline.traded.items()
        if len(jumps := np.flatnonzero(abs(bars.open[1:] / bars.close[:-1] - 1) > BEYOND_LIMIT))
    ]
    if all(len(bars) <= replay.setup.rule.ema_slow for bars in replay.timeline.bars.values()):
        found.append(f"신호가 나오려면 종목마다 5분봉이 {replay.setup.rule.ema_slow}개보다 많아야 합니다.")
    if holding := [
        replay.desk.name(ticker)
        for ticker, plan in replay.setup.plans.items()
        if plan.anchor and plan.strategy == "thesis"
    ]:
        found.append(f"장기 보유 계획은 규칙이 사지 않아 현금으로 남습니다: {', '.join(holding)}")
    return found
