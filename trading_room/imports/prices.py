"""Prices as far back as the book goes, which an imported history can take further than is usually collected."""

from collections.abc import Iterable
from datetime import date

from django.db.models import Min

from installation import clock
from ledger.performance import valuations
from ledger.performance.preferences import INDICES, PerformancePreferences
from ledger.performance.scales import standing_entries
from market.calendar import LONGEST_CLOSURE
from market.models import DailyBar
from market.sources.collect import daily, levels
from market.venues import US


def reach_back() -> None:
    """The days that were valued without them are valued again."""
    rows = standing_entries().exclude(ticker="").values_list("ticker").annotate(Min("at"))
    if not (wanted := {ticker: clock.day_of(first) - LONGEST_CLOSURE for ticker, first in rows}):
        return
    start, benchmark = min(wanted.values()), PerformancePreferences.load().benchmark
    symbols = [levels.USD_KRW] * bool(US.among(wanted))
    if benchmark in INDICES:
        symbols.append(benchmark)
    else:
        wanted[benchmark] = start
    changed = [start] if levels.reach_back(start, symbols) else []
    # A share sold long ago is followed by nothing else.
    if unpriced := _unpriced(wanted):
        daily.catch_up(sorted(unpriced))
        changed += [wanted[ticker] for ticker in unpriced - _unpriced(unpriced)]
    changed += filter(None, [daily.reach_back(wanted)])
    valuations.forget(since=min(changed, default=date.max))


def _unpriced(tickers: Iterable[str]) -> set[str]:
    priced = DailyBar.objects.filter(ticker__in=tickers).values_list("ticker", flat=True).distinct()
    return set(tickers) - set(priced)
