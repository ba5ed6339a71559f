"""Moving a ticker's stored prices to the scale that follows a split."""

import math
from datetime import date
from fractions import Fraction

import numpy as np
from django.db import transaction

from installation import changes
from market.bars import Bars, unpack
from market.calendar import load_calendar
from market.models import PRICES as PRICES
from market.models import USD_PRICES, BarDay, DailyBar, Ratio, StoredQuote
from market.sources import health
from market.sources.models import Collected, PriceBreak
from market.venues import venue_of

State = PriceBreak.State


def unresolved() -> set[str]:
    return set(PriceBreak.objects.filter(state=State.OPEN).values_list("ticker", flat=True))


@transaction.atomic
def apply(ticker: str, ratio: Fraction) -> None:
    """`ratio` is new shares for each old one. Without an open break, history is on one scale already."""
    found = PriceBreak.objects.filter(ticker=ticker).exclude(state=State.RESCALED).order_by("last_day").last()
    if found and found.state == State.DISMISSED and not _is_near(found, ratio):
        found = None  # only a split like the one turned down corrects that card
    if found:
        _rescale_history(found, ratio)
        found.state, found.ratio = State.RESCALED, str(ratio)
        found.save()
    quote = StoredQuote.objects.filter(ticker=ticker).first()
    if quote and _is_on_old_scale(quote, found):
        quote.price = max(1, round(quote.price / ratio))
        quote.usd_price = quote.usd_price and quote.usd_price * ratio.denominator / ratio.numerator
        quote.base_price = quote.lower = quote.upper = None
        quote.save()
    changes.announce("prices")


@transaction.atomic
def undo(ticker: str) -> Fraction:
    """Take back the last rescaling and reopen its break. Returns the ratio that did so."""
    found = PriceBreak.objects.filter(ticker=ticker, state=State.RESCALED).order_by("last_day").last()
    if not found:
        return Fraction(1)
    back = 1 / Fraction(found.ratio)
    _rescale_history(found, back)
    found.state, found.card_number = State.OPEN, None
    found.save()
    return back


def _is_near(found: PriceBreak, ratio: Fraction) -> bool:
    return (ratio > 1) == (
        found.last_close > found.base_price
    ) and 0.7 < ratio * found.base_price / found.last_close < 1.4


def _is_on_old_scale(quote: StoredQuote, found: PriceBreak | None) -> bool:
    if not found:
        return quote.halted  # booked ahead, during the halt that comes before a split
    if quote.halted:
        return abs(quote.price - found.last_close) < abs(quote.price - found.base_price)
    return venue_of(quote.ticker).calendar(load_calendar()).day_of(quote.at) <= found.last_day


def _rescale_history(found: PriceBreak, ratio: Fraction) -> None:
    days = list(DailyBar.objects.filter(ticker=found.ticker).order_by("day"))
    resumed = next((bar.day for bar in days if bar.day > found.last_day and bar.volume), date.max)
    old = [bar for bar in days if bar.day < resumed]
    for bar in old:
        for name in PRICES:
            setattr(bar, name, (price := getattr(bar, name)) and max(1, round(price / ratio)))
        for name in USD_PRICES:
            setattr(bar, name, (price := getattr(bar, name)) and price / ratio)
        bar.volume = math.ceil(bar.volume * ratio)  # rounded up, because volume 0 means a halt
    DailyBar.objects.bulk_update(old, [*PRICES, *USD_PRICES, "volume"], batch_size=100)

    packs = list(BarDay.objects.filter(ticker=found.ticker, day__lte=found.last_day))
    for pack in packs:
        rows = unpack(bytes(pack.packed)).rows.copy()
        rows[:, 1:5] = np.maximum(1, np.rint(rows[:, 1:5] / float(ratio)))
        rows[:, 5] = np.ceil(rows[:, 5] * float(ratio))
        pack.packed = Bars(rows).pack()
    BarDay.objects.bulk_update(packs, ["packed"], batch_size=100)

    # Per-share figures are fetched afresh: the source may or may not have adjusted those we hold.
    Ratio.objects.filter(ticker=found.ticker).delete()
    Collected.objects.filter(kind=health.RATIOS.key, ticker=found.ticker).delete()
