"""A set of bars laid out by time, with every signal worked out beforehand."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from datetime import date, datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray

from agents.preferences import RulePreferences
from agents.scan import rule
from agents.scan.rule import Signal
from installation.problems import Problem
from market import tape
from market.bars import BAR_SECONDS, Bars, Ints, moment_of
from market.calendar import REGULAR, Calendar
from market.indicators import Chart, reading_of


def _starts(bars: Mapping[str, Bars]) -> Ints:
    """Every moment at which some ticker's bar starts, in order."""
    longest = max(bars.values(), key=len).start.copy()
    others = [run.start for run in bars.values() if not np.array_equal(run.start, longest)]
    numbers = np.concatenate([longest, *others]) // BAR_SECONDS
    first = numbers.min()
    return (np.flatnonzero(np.bincount(numbers - first)) + first) * BAR_SECONDS


def calendar_for(bars: Mapping[str, Bars]) -> tuple[Calendar, list[date]]:
    """The calendar under which these bars traded, and their days. A day with bars was a trading day."""
    starts = _starts(bars)
    _, each_hour = np.unique(starts // 3600, return_index=True)
    days = sorted({moment_of(start).date() for start in starts[each_hour].tolist()})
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
        count = np.diff(run.start.searchsorted(edges))[::2].sum()
        if count and count == len(run):
            kept[ticker] = run
        elif count:
            kept[ticker] = run[edges.searchsorted(run.start, "right") % 2 == 1]
    if not kept:
        raise Problem("정규장(09:00~15:30) 안의 분봉이 없습니다.")
    return kept


class Timeline:
    """Step `i` is the bar that starts at `starts[i]`."""

    def __init__(
        self,
        bars: Mapping[str, Bars],
        timed: Iterable[str],
        spans: RulePreferences,
        etfs: Container[str] = (),
        own_spans: Mapping[str, RulePreferences] | None = None,
    ) -> None:
        self.bars, self.etfs = bars, etfs
        self.traded = tape.traded(bars)
        self.calendar, self.days = calendar_for(bars)
        self.tickers = list(bars)
        self._column = {ticker: column for column, ticker in enumerate(bars)}
        starts = _starts(bars)
        self.starts: list[int] = starts.tolist()
        # A row a step, so that what one step reads lies together in memory.
        self._begun = _table(_begun_by(run, starts) for run in self.traded.values())
        self._closes = _table(_latest(run, run.close, starts) for run in self.traded.values())
        self._bar_numbers = _table(_latest(run, run.start // BAR_SECONDS, starts) for run in bars.values())
        self._unpriced = dict.fromkeys(bars, 0)
        self._fired = defaultdict(list)
        for ticker in timed:
            own = (own_spans or {}).get(ticker, spans)
            chart = Chart(bars[ticker], own.ema_fast, own.ema_slow)
            sides = rule.signals(chart)
            where = np.flatnonzero(sides)
            steps = np.searchsorted(starts, chart.bars.start[where])
            readings = map(reading_of, chart.table()[where].tolist())
            for step, side, reading in zip(steps.tolist(), sides[where].tolist(), readings, strict=True):
                self._fired[step].append((ticker, rule.SIDES[side], reading))

    def closes(self, step: int) -> dict[str, int]:
        """The last traded price of each ticker when the step's bar ends; 0 before its first trade."""
        closes = self._unpriced.copy()
        closes.update(zip(self.tickers, self._closes[step].tolist(), strict=True))
        return closes

    def tape(self, step: int, now: datetime) -> tape.Tape:
        """Quotes at a moment after the step's bar starts, and no later than its end."""
        return tape.Tape(self.traded, now, partial(self._count_begun, step), self.etfs)

    def trades(self, step: int, ticker: str) -> bool:
        begun, column = self._begun.item, self._column[ticker]
        return bool(begun(step, column) > (begun(step - 1, column) if step else 0))

    def last_bar_end(self, step: int, ticker: str) -> datetime | None:
        """Of the bars complete when the step's bar ends, traded or not."""
        number = self._bar_numbers.item(step, self._column[ticker]) if step >= 0 else 0
        return moment_of((number + 1) * BAR_SECONDS) if number else None

    def signals(self, step: int, first_id: int) -> list[Signal]:
        at = moment_of(self.starts[step] + BAR_SECONDS)
        fired = enumerate(self._fired.get(step, ()), first_id)
        return [Signal(ticker, side, at, reading, number) for number, (ticker, side, reading) in fired]

    def _count_begun(self, step: int, ticker: str) -> int:
        return self._begun.item(step, self._column[ticker])


def _begun_by(bars: Bars, starts: Ints) -> Ints:
    """At each of `starts`, how many bars have begun. With a bar at every one, nothing needs searching."""
    return (
        np.arange(1, len(bars) + 1)
        if len(bars) == len(starts)
        else np.searchsorted(bars.start, starts, "right")
    )


def _latest(bars: Bars, values: Ints, starts: Ints) -> Ints:
    """At each of `starts`, the value of the newest bar to have begun, or 0."""
    return values if len(bars) == len(starts) else np.append(0, values)[_begun_by(bars, starts)]


def _table(columns: Iterable[Ints]) -> NDArray[np.int32]:
    return np.array([column.astype(np.int32) for column in columns]).T.copy()
