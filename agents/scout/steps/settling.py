"""Mark matured samples as hits or misses, against stored daily bars."""

from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta

from django.db.models import QuerySet

from agents.scout.models import Message, Sample
from agents.scout.preferences import ScoutPreferences
from agents.scout.scoring.calibration import Day, Seen
from installation import changes, clock
from market.calendar import LONGEST_CLOSURE
from market.models import DailyBar
from market.money import DOLLAR, USD
from market.venues import KRX, VENUES, Venue, venue_of
from market.view import MarketView

KEPT = timedelta(days=180)


def tickers_due() -> list[str]:
    return list(_due().order_by("ticker").values_list("ticker", flat=True).distinct())


def settle() -> None:
    due = list(_due().order_by("called_at"))
    for venue in VENUES:
        if samples := [each for each in due if venue_of(each.ticker) is venue]:
            _settle(samples, venue)


def _settle(samples: list[Sample], venue: Venue) -> None:
    """By the venue's own sessions and currency, and against its own shares."""
    yardstick = replace(ScoutPreferences.load().yardstick, venue=venue)
    since = clock.day_of(samples[0].called_at) - LONGEST_CLOSURE
    histories = histories_in(MarketView(clock.now()).daily_rows().filter(day__gte=since), venue)
    market_rates: dict[tuple[date, date], float | None] = {}
    settled = []
    for sample in samples:
        seen = Seen(sample.seen_price, sample.seen_base) if sample.seen_price else None
        if outcome := yardstick.outcome(sample.called_at, histories.get(sample.ticker, ()), seen):
            if (days := yardstick.first_days(sample.called_at)) not in market_rates:
                market_rates[days] = yardstick.market_rate(sample.called_at, histories.values())
            sample.entry_price, sample.exit_price, sample.hit = outcome
            sample.market_rate = market_rates[days]
            sample.horizon_days, sample.gain_pct = yardstick.horizon_days, yardstick.gain_pct
            settled.append(sample)
    if settled:
        Sample.objects.bulk_update(
            settled,
            ["entry_price", "exit_price", "hit", "market_rate", "horizon_days", "gain_pct"],
            batch_size=50,
        )
        changes.announce("scout")


def forget_old_posts() -> None:
    """Posts behind a signal stay for good, since a card may cite it."""
    Message.objects.filter(posted_at__lt=clock.now() - KEPT, signals=None).delete()


def _due() -> QuerySet[Sample]:
    preferences, now = ScoutPreferences.load(), clock.now()
    first, last = (now - timedelta(days=days) for days in (preferences.window_days, preferences.horizon_days))
    return Sample.objects.filter(hit=None, called_at__range=(first, last))


def histories_in(bars: QuerySet[DailyBar], venue: Venue = KRX) -> dict[str, list[Day]]:
    """The days with trades of each share of the venue, oldest first."""
    in_dollars = venue.currency is USD
    columns = [f"usd_{name}" if in_dollars else name for name in Day._fields[1:]]
    rows = bars.filter(volume__gt=0, open__gt=0, usd_close__isnull=not in_dollars)
    histories = defaultdict(list)
    for ticker, day, *prices in rows.order_by("day").values_list("ticker", "day", *columns):
        if venue_of(ticker) is venue:
            units = [round(price * DOLLAR) for price in prices] if in_dollars else prices
            histories[ticker].append(Day(day, *units))
    return histories
