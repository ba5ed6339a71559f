"""A set of bars laid out by time, with every signal worked out beforehand."""

from collections.abc import Container, Iterable, Mapping
from datetime import date, datetime

import numpy as np

from agents.preferences import RulePreferences
from agents.scan import rule
from agents.scan.rule import Signal
from installation.problems import Problem
from market import tape
from market.bars import BAR_SECONDS, Bars, Ints, moment_of
from market.calendar import REGULAR, Calendar
from market.indicators import Chart, Floats, Reading, reading_of


def _starts(bars: Mapping[str, Bars]) -> Ints:
    """Every moment at which some ticker's bar starts, in order."""
    longest = max(bars.values(), key=len).start.copy()
    others = [run.start for run in bars.values() if not np.array_equal(run.start, longest)]
    numbers = np.concatenate([longest, *others]) // BAR_SECONDS
    first = numbers.min()
    return (np.flatnonzero(np.bincount(numbers - first)) + first) * BAR_SECONDS


def calendar_for(bars: Mapping[str, Bars]) -> tuple[Calendar, list[date]]:
    """The calendar under which these bars traded, and their days. A day with bars was a trading day."""
    return _calendar_of(_starts(bars))


def _calendar_of(starts: Ints) -> tuple[Calendar, list[date]]:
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
        starts = _starts(bars)
        self.calendar, self.days = _calendar_of(starts)
        self.tickers = list(bars)
        self.starts: list[int] = starts.tolist()
        # The tickers with a bar at every step share two arrays, which saves memory and its slow reads.
        counts = np.arange(1, len(starts) + 1)
        self._begun = {
            ticker: counts if len(run) == len(starts) else _begun_by(run, starts)
            for ticker, run in self.traded.items()
        }
        self._newest_starts = {
            ticker: starts if len(run) == len(starts) else _latest(run, run.start, starts)
            for ticker, run in bars.items()
        }
        closes = [_latest(run, run.close, starts) for run in self.traded.values()]
        self._closes = np.array(closes, np.int32).T.copy()  # a row a step, together in memory
        self._unpriced = dict.fromkeys(bars, 0)
        fired = [np.empty((0, 3 + len(Reading.__struct_fields__)))]
        for ticker in timed:
            own = (own_spans or {}).get(ticker, spans)
            chart = Chart(bars[ticker], own.ema_fast, own.ema_slow)
            fired.append(_fired(chart, self.tickers.index(ticker), starts))
        rows = np.concatenate(fired)
        self._fired = rows[np.argsort(rows[:, 0], kind="stable")]
        self._fired_before: list[int] = self._fired[:, 0].searchsorted(np.arange(len(starts) + 1)).tolist()

    def closes(self, step: int) -> dict[str, int]:
        """The last traded price of each ticker when the step's bar ends; 0 before its first trade."""
        closes = self._unpriced.copy()
        closes.update(zip(self.tickers, self._closes[step].tolist(), strict=True))
        return closes

    def tape(self, step: int, now: datetime) -> tape.Tape:
        """Quotes at a moment after the step's bar starts, and no later than its end."""
        return tape.Tape(self.traded, now, lambda ticker: self._begun[ticker].item(step), self.etfs)

    def trades(self, step: int, ticker: str) -> bool:
        begun = self._begun[ticker].item
        return bool(begun(step) > (begun(step - 1) if step else 0))

    def last_bar_end(self, step: int, ticker: str) -> datetime | None:
        """Of the bars complete when the step's bar ends, traded or not."""
        start = self._newest_starts[ticker].item(step) if step >= 0 else 0
        return moment_of(start + BAR_SECONDS) if start else None

    def signals(self, step: int, first_id: int) -> list[Signal]:
        at = moment_of(self.starts[step] + BAR_SECONDS)
        fired = self._fired[self._fired_before[step] : self._fired_before[step + 1]].tolist()
        return [
            Signal(self.tickers[int(row[1])], rule.SIDES[row[2]], at, reading_of(row[3:]), number)
            for number, row in enumerate(fired, first_id)
        ]


def _fired(chart: Chart, place: int, starts: Ints) -> Floats:
    """A row for each signal: its step, its ticker's place, its side, and then its reading."""
    sides = rule.signals(chart)
    where = np.flatnonzero(sides)
    steps = starts.searchsorted(chart.bars.start[where])
    return np.column_stack((steps, np.full(len(where), place), sides[where], chart.table()[where]))


def _begun_by(bars: Bars, starts: Ints) -> Ints:
    """At each of `starts`, how many bars have begun."""
    return np.searchsorted(bars.start, starts, "right")


def _latest(bars: Bars, values: Ints, starts: Ints) -> Ints:
    """At each of `starts`, the value of the newest bar to have begun, or 0."""
    return values if len(bars) == len(starts) else np.append(0, values)[_begun_by(bars, starts)]
