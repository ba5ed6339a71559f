"""Noticing that a ticker's price scale has changed, as it does after a split."""

from collections.abc import Sequence
from datetime import date, datetime
from fractions import Fraction
from itertools import pairwise

from django.db.models import Max, OuterRef, Subquery

from market import ticks
from market.calendar import Calendar, load_calendar
from market.models import DailyBar, Instrument
from market.quotes import Quote, Quotes
from market.sources.collect.marks import HISTORY
from market.sources.master import DELISTING_SALE
from market.sources.models import Collected, PriceBreak
from market.sources.preferences import DataPreferences
from market.venues import Currency, venue_of

CONVERTED_TOLERANCE = 0.15  # for a foreign price known only in won, which also moves with the exchange rate
SMALL_US_SPLITS = (Fraction(11, 10), Fraction(6, 5), Fraction(5, 4), Fraction(4, 3))
USUAL_RATIOS = [Fraction(each) for each in ("4/3", 1.5, 2, 2.5, 3, 4, 5, 10, 15, 20, 25, 30, 50, 100)]
# After a capital reduction the base price is set by an auction, and so only comes near the true ratio.
EXACT, NEAR = 0.01, 0.12
JUMP = 1.7  # more than any daily limit allows, a leveraged ETF's rise included
DEEPEST_EX_RIGHTS = 1.45  # close over base price; from here on a bonus issue or a split is the likelier cause


def inspect_quotes(quotes: Quotes) -> None:
    """Record a break for each quote whose base price is not the last official close."""
    calendar = load_calendar()
    by_day: dict[date, list[str]] = {}
    for ticker, quote in quotes.items():
        if settled := _base_set_at(quote, calendar):
            by_day.setdefault(settled.date(), []).append(ticker)
    tolerance = DataPreferences.load().split_tolerance_pct / 100
    for day, tickers in by_day.items():
        for bar in _last_traded(tickers, day):
            quote = quotes[bar.ticker]
            base = quote.base_price or bar.close
            if in_dollars := bool(quote.usd_krw and bar.usd_close):
                base = max(1, round(base / float(quote.usd_krw or 1) * bar.rate))  # at the close's own rate
            # Where the official close is not known, it was at least somewhere in the day's range.
            expected = bar.close if bar.official else min(max(base, bar.low), bar.high)
            if _differs(bar.ticker, base, expected, tolerance, in_dollars):
                _record(bar, base)


def _base_set_at(quote: Quote, calendar: Calendar) -> datetime | None:
    """When the close behind this base price became known. None if that cannot be told, as before the open."""
    if not quote.base_price:
        return None
    venue = venue_of(quote.ticker)
    sessions = venue.calendar(calendar)
    if not venue.quotes_after_hours:  # then the price and its base stand still until the next session
        return venue.close_known_at(sessions.latest_session(quote.at).opens, calendar)
    session = sessions.session(sessions.day_of(quote.fetched_at))
    if not session or quote.fetched_at < session.opens:
        return None
    if quote.at >= session.opens or (quote.halted and quote.price == quote.base_price):
        return venue.close_known_at(session.opens, calendar)
    return None


def _last_traded(tickers: list[str], until: date) -> list[DailyBar]:
    """Each ticker's last day with trades, if the history we collected reaches `until`."""
    traded = DailyBar.objects.filter(ticker=OuterRef("ticker"), day__lte=until, volume__gt=0).order_by("-day")
    collected = Collected.objects.filter(kind=HISTORY, ticker__in=tickers).exclude(at=None).values("ticker")
    current = DailyBar.objects.filter(ticker__in=collected, day=until)
    return list(DailyBar.objects.filter(pk__in=current.values(bar=Subquery(traded.values("pk")[:1]))))


def inspect_history(stored: Sequence[DailyBar], fetched: Sequence[DailyBar]) -> None:
    """Record a break if the source has rescaled days we already hold: a split while nobody was watching.

    Opens are compared, because a vendor's close may be an after-market price.
    """
    again = {bar.day: bar for bar in fetched if bar.volume and bar.open}
    both = [bar for bar in stored if bar.volume and bar.open and bar.day in again]
    # A day's rate may have been revised since, so dollars are restated at the rate that was stored.
    opens = {
        bar.day: again[bar.day].own_prices[0] * bar.rate if bar.usd_close else again[bar.day].open
        for bar in both
    }
    tolerance = DataPreferences.load().split_tolerance_pct / 100
    changed = [_differs(bar.ticker, opens[bar.day], bar.open, tolerance, bool(bar.usd_close)) for bar in both]
    if changed and changed[0] and all(changed[: sum(changed)]):  # one odd day is a correction, not a split
        last = both[sum(changed) - 1]
        if last.day > last_day(last.ticker):
            _record(last, max(1, round(last.close * opens[last.day] / last.open)))


def inspect_jumps(bars: Sequence[DailyBar], after: date) -> None:
    """Record a break where a Korean share opened far past its limits, in history not yet adjusted."""
    for before, bar in pairwise(each for each in bars if each.volume and each.open):
        jumped = not 1 / JUMP < bar.open / before.close < JUMP
        if jumped and bar.day > after and venue_of(bar.ticker).has_price_limits:
            _record(before, bar.open)


def _differs(ticker: str, price: float, expected: int, tolerance: float, at_one_rate: bool) -> bool:
    comparable = at_one_rate or venue_of(ticker).currency is Currency.KRW
    return abs(price - expected) > max(1, expected * (tolerance if comparable else CONVERTED_TOLERANCE))


def _record(last: DailyBar, base_price: int) -> None:
    if Instrument.objects.filter(code=last.ticker, warning__contains=DELISTING_SALE).exists():
        return  # it trades without limits, and its collapse is real
    PriceBreak.objects.get_or_create(
        ticker=last.ticker, last_day=last.day, defaults={"last_close": last.close, "base_price": base_price}
    )


def last_day(ticker: str) -> date:
    """The last day before the ticker's newest break."""
    return PriceBreak.objects.filter(ticker=ticker).aggregate(day=Max("last_day"))["day"] or date.min


def changes_share_count(found: PriceBreak, etf: bool) -> bool:
    """False for what looks like a distribution or a rights issue, which lower the base price and nothing else.

    A small bonus issue is told from a rights issue by its ratio: a whole number of tenths, to the tick.
    """
    measured = found.last_close / found.base_price
    if not 1 < measured < DEEPEST_EX_RIGHTS:
        return True
    if venue_of(found.ticker).currency is Currency.USD:  # no rights are priced in, and an ETF splits too
        return any(abs(measured / ratio - 1) < EXACT / 10 for ratio in SMALL_US_SPLITS)
    bonus = round(measured, 1)
    return (
        not etf
        and bonus > 1
        and abs(found.last_close / bonus - found.base_price) < ticks.tick_size(found.base_price)
    )


def likely_ratio(last_close: int, base_price: int) -> Fraction:
    """New shares for each old one."""
    measured = Fraction(last_close, base_price)
    size = max(measured, 1 / measured)
    usual = min(USUAL_RATIOS, key=lambda ratio: abs(size / ratio - 1))
    if round(size) > 1 and abs(size / round(size) - 1) <= EXACT:
        size = Fraction(round(size))
    elif abs(size / usual - 1) <= (NEAR if usual >= 2 else EXACT):
        size = usual
    else:
        size = round(size, 2)
    return size if measured > 1 else 1 / size
