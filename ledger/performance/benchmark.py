"""What the account and its decisions are measured against: an index, or any listed share."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from installation.clock import day_of
from ledger.performance.preferences import INDICES, PerformancePreferences
from market import listing
from market.calendar import DAY
from market.models import US_INDICES, USD_KRW
from market.money import USD
from market.venues import US, venue_of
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
    """The owner's choice, in won and by Korean days."""
    symbol = PerformancePreferences.load().benchmark
    series = load_series(view, symbol, since, until)
    return _in_won(series, view, since, until) if is_in_dollars(symbol) else series


def starting_at(benchmark: Benchmark, view: MarketView, base_day: date, began: datetime) -> Benchmark:
    """New York can close once more between Korea's last close and an account's first money. That is its base."""
    if not is_in_dollars(benchmark.symbol) or base_day not in benchmark.days:
        return benchmark
    day = US.calendar(view.calendar).last_closed_day(began)
    close = load_series(view, benchmark.symbol, day, day).close(day)
    if not (close and (rate := load_series(view, USD_KRW, base_day, base_day).close(base_day))):
        return benchmark
    closes = list(benchmark.closes)
    closes[benchmark.days.index(base_day)] = close * rate
    return replace(benchmark, closes=closes)


def name_in_won(symbol: str) -> str:
    name = US_INDICES.get(symbol, symbol) if symbol in INDICES else listing.names([symbol])[symbol]
    return f"{name}(원화)" if is_in_dollars(symbol) else name


def is_in_dollars(symbol: str) -> bool:
    return symbol in US_INDICES if symbol in INDICES else venue_of(symbol).currency is USD


def load_series(view: MarketView, symbol: str, since: date, until: date = date.max) -> Benchmark:
    """An index, a share or USD/KRW, in its own currency and by its own days."""
    since -= LONGEST_HOLIDAY
    if symbol in (*INDICES, USD_KRW):
        name, rows = US_INDICES.get(symbol, symbol), view.levels(symbol, since, until)
    else:
        bars = view.daily_rows().filter(ticker=symbol, day__range=(since, until)).order_by("day")
        column = "usd_close" if is_in_dollars(symbol) else "close"
        name, rows = (
            listing.names([symbol])[symbol],
            list(bars.exclude(**{column: None}).values_list("day", column)),
        )
    return Benchmark(symbol, name, [day for day, _ in rows], [close for _, close in rows])


def _in_won(series: Benchmark, view: MarketView, since: date, until: date) -> Benchmark:
    """A Korean day has the close that came that morning, at that day's rate, as a US holding does."""
    closes = {}
    if series.days:
        rates = load_series(view, USD_KRW, since, until)
        last = min(until, day_of(view.at), US.calendar(view.calendar).next_day(series.days[-1]))
        for offset in range(1, (last - series.days[0]).days + 1):
            day = series.days[0] + offset * DAY
            if (close := series.close(day - DAY)) and (rate := rates.close(day)):
                closes[day] = close * rate
    return Benchmark(series.symbol, name_in_won(series.symbol), list(closes), list(closes.values()))
