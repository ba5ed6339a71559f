"""A set of bars laid out by time, with every signal worked out beforehand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta

import numpy as np

from agents.preferences import RulePreferences
from agents.scan import rule
from agents.scan.rule import Signal
from installation.problems import Problem
from market import tape
from market.bars import BAR_SECONDS, EPOCH_DAY, Bars, moment_of
from market.calendar import REGULAR, Calendar
from market.indicators import Chart, reading_of


def calendar_for(bars: Mapping[str, Bars]) -> tuple[Calendar, list[date]]:
    """The calendar under which these bars traded, and their days. A day with bars was a trading day."""
    numbers = np.unique(np.concatenate([np.unique(run.day_numbers) for run in bars.values()]))
    days = [EPOCH_DAY + timedelta(days=number) for number in numbers.tolist()]
    usual = Calendar()
    return Calendar({day: REGULAR for day in days if not usual.is_trading_day(day)}), days


def in_session(bars: Mapping[str, Bars]) -> dict[str, Bars]:
    """Without pre-market and after-market bars. The closing auction's stays."""
    calendar, days = calendar_for(bars)
    sessions = [session for day in days if (session := calendar.session(day))]
    edges = np.array(
        [(each.opens.timestamp(), each.closes.timestamp() + BAR_SECONDS) for each in sessions]
    ).ravel()
    kept = {}
    for ticker, run in bars.items():
        inside = np.searchsorted(edges, run.start, side="right") % 2 == 1
        if inside.any():
            kept[ticker] = run if inside.all() else run[inside]
    if not kept:
        raise Problem("정규장(09:00~15:30) 안의 분봉이 없습니다.")
    return kept


class Timeline:
    """Step `i` is the bar that starts at `starts[i]`."""

    def __init__(self, bars: Mapping[str, Bars], timed: Iterable[str], spans: RulePreferences) -> None:
        self.bars = bars
        self.traded = tape.traded(bars)
        self.calendar, self.days = calendar_for(bars)
        self.tickers = list(bars)
        self._column = {ticker: column for column, ticker in enumerate(bars)}
        starts = np.unique(np.concatenate([run.start for run in bars.values()]))
        self.starts: list[int] = starts.tolist()
        self._closes = np.zeros((len(starts), len(bars)), np.int64)
        self._trades = np.zeros((len(starts), len(bars)), bool)
        for column, run in enumerate(self.traded.values()):
            self._closes[:, column] = np.append(0, run.close)[
                np.searchsorted(run.start, starts, side="right")
            ]
            self._trades[np.searchsorted(starts, run.start), column] = True
        self._fired = defaultdict(list)
        for ticker in timed:
            chart = Chart(bars[ticker], spans.ema_fast, spans.ema_slow)
            sides = rule.signals(chart)
            where = np.flatnonzero(sides)
            steps = np.searchsorted(starts, chart.bars.start[where])
            for step, side, row in zip(
                steps.tolist(), sides[where].tolist(), chart.table()[where], strict=True
            ):
                self._fired[step].append((ticker, rule.SIDES[side], row))

    def closes(self, step: int) -> dict[str, int]:
        """The last traded price of each ticker when the step's bar ends; 0 before its first trade."""
        return dict(zip(self.tickers, self._closes[step].tolist(), strict=True))

    def trades(self, step: int, ticker: str) -> bool:
        return bool(self._trades[step, self._column[ticker]])

    def signals(self, step: int, first_id: int) -> list[Signal]:
        at = moment_of(self.starts[step] + BAR_SECONDS)
        fired = enumerate(self._fired.get(step, ()), first_id)
        return [Signal(ticker, side, at, reading_of(row), number) for number, (ticker, side, row) in fired]
