"""What the account and its decisions are measured against: an index, or any listed share."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, timedelta

from ledger.performance.preferences import INDICES, PerformancePreferences
from market import listing
from market.view import MarketView

LONGEST_HOLIDAY = timedelta(days=12)


@dataclass(frozen=True)
class Benchmark:
    symbol: str
    name: str
    days: list[date]
    closes: list[float]

    def close(self, day: date) -> float | None:
        """The last close by that day, unless the series has broken off."""
        known = bisect_right(self.days, day)
        return self.closes[known - 1] if known and day - self.days[known - 1] <= LONGEST_HOLIDAY else None

    def reaches(self, day: date) -> bool:
        return bool(self.days) and self.days[-1] >= day

    def change_pct(self, start: date, end: date) -> float | None:
        first, last = self.close(start), self.close(end)
        return (last / first - 1) * 100 if first and last else None


def load_benchmark(view: MarketView, since: date, until: date = date.max) -> Benchmark:
    symbol, since = PerformancePreferences.load().benchmark, since - LONGEST_HOLIDAY
    if symbol in INDICES:
        name, rows = symbol, view.levels(symbol, since, until)
    else:
        bars = view.daily_rows().filter(ticker=symbol, day__range=(since, until)).order_by("day")
        name, rows = listing.names([symbol])[symbol], list(bars.values_list("day", "close"))
    return Benchmark(symbol, name, [day for day, _ in rows], [close for _, close in rows])
