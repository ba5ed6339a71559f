"""Five-minute bars of one ticker, as columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from installation.clock import KST

Ints = NDArray[np.int64]

BAR_SECONDS = 300
BAR = timedelta(seconds=BAR_SECONDS)
KST_OFFSET = 9 * 3600
EPOCH_DAY = date(1970, 1, 1)


START, OPEN, HIGH, LOW, CLOSE, VOLUME = range(6)


def _column(index: int) -> property:
    return property(lambda bars: bars.rows[:, index])


@dataclass(frozen=True, slots=True)
class Bars:
    """Rows of (start in epoch seconds, open, high, low, close, volume), oldest first."""

    rows: Ints

    start = _column(START)
    open = _column(OPEN)
    high = _column(HIGH)
    low = _column(LOW)
    close = _column(CLOSE)
    volume = _column(VOLUME)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> "Bars":
        return Bars(self.rows[which])

    @property
    def day_numbers(self) -> Ints:
        """Each bar's Korean date, in days since 1970."""
        return (self.start + KST_OFFSET) // 86_400

    def end_of(self, index: int) -> datetime:
        return moment_of(int(self.rows[index, 0]) + BAR_SECONDS)

    def count_completed(self, moment: datetime) -> int:
        return int(self.rows[:, 0].searchsorted(int(moment.timestamp()) - BAR_SECONDS, "right"))

    def completed_by(self, moment: datetime) -> "Bars":
        return self[: self.count_completed(moment)]

    def by_day(self) -> Iterator[tuple[date, "Bars"]]:
        numbers, firsts = np.unique(self.day_numbers, return_index=True)
        for number, rows in zip(numbers.tolist(), np.split(self.rows, firsts[1:]), strict=False):
            yield EPOCH_DAY + timedelta(days=number), Bars(rows)

    def pack(self) -> bytes:
        return self.rows.astype("<i8").tobytes()


NO_BARS = Bars(np.empty((0, 6), np.int64))


@lru_cache(maxsize=64)
def moment_of(epoch_seconds: float) -> datetime:
    return datetime.fromtimestamp(epoch_seconds, KST)


def unpack(packed: bytes) -> Bars:
    return Bars(np.frombuffer(packed, "<i8").reshape(-1, 6))


def from_rows(rows: Ints) -> Bars:
    """Five-minute bars from rows of one or five minutes, in any order. A row without prices is no bar."""
    rows = np.asarray(rows, np.int64).reshape(-1, 6)
    if rows[:, 1:5].min(initial=1) <= 0:
        rows = rows[rows[:, 1:5].min(axis=1) > 0]
    if not len(rows):
        return NO_BARS
    if (np.diff(rows[:, 0]) > 0).all() and not (rows[:, 0] % BAR_SECONDS).any():
        return Bars(rows)
    given = Bars(rows[np.argsort(rows[:, 0], kind="stable")])
    starts = given.start - given.start % BAR_SECONDS
    firsts = np.flatnonzero(np.diff(starts, prepend=-1))
    lasts = np.append(firsts[1:], len(rows)) - 1
    columns = (
        starts[firsts],
        given.open[firsts],
        np.maximum.reduceat(given.high, firsts),
        np.minimum.reduceat(given.low, firsts),
        given.close[lasts],
        np.add.reduceat(given.volume, firsts),
    )
    return Bars(np.column_stack(columns))
