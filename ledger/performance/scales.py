"""One price scale across splits. The book keeps the shares as they were; stored prices are mostly rewritten."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import count, pairwise

from django.db.models import QuerySet, Sum

from installation import clock
from installation.queries import prepared
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.records import apart_accounts
from market.models import DailyBar
from market.money import Quantity
from market.sources.models import PriceBreak

NEARBY = timedelta(days=90)  # how far from the market's split its book entry is looked for
PAID_WITHIN = timedelta(days=120)  # of its record date: a year-end dividend arrives in April
NOT_BOOKED = clock.at(date.max - NEARBY)


@dataclass(frozen=True)
class Split:
    ratio: float  # new shares for each old one
    at: datetime  # when the count of shares changes
    seam: date | None = None  # stored prices up to this day are still on the old scale


class Scales:
    """A "steady" price is one on the newest scale, which can be compared across any split."""

    def __init__(self, splits: dict[str, list[Split]]) -> None:
        self.splits = splits

    def steady(self, ticker: str, day: date, stored: float) -> float:
        for split in self.splits.get(ticker, ()):
            if split.seam and day <= split.seam:
                stored /= split.ratio
        return stored

    def shares(self, ticker: str, at: datetime) -> float:
        """How many shares of the newest scale one share of that moment is."""
        return math.prod(split.ratio for split in self.splits.get(ticker, ()) if split.at > at)

    def is_unsettled(self, ticker: str) -> bool:
        return any(split.seam and split.at == NOT_BOOKED for split in self.splits.get(ticker, ()))


def standing_entries(account: int | None = None, apart: frozenset[int] | None = None) -> QuerySet[BookEntry]:
    """The book without its mistakes: neither a reversed entry nor its reversal.

    By default it is that of every account in the totals. A prepared query must be told which are `apart`.
    """
    if account:
        rows = BookEntry.objects.filter(account=account)
    else:
        rows = BookEntry.objects.exclude(account__in=apart_accounts() if apart is None else apart)
    undone = BookEntry.objects.filter(reverses__isnull=False).values("reverses")
    # Asked for `reverses=None`, SQLite would walk that index, which is the whole book, and use no better one.
    return rows.exclude(reverses__isnull=False).exclude(version__in=undone)


def earning_shares(ticker: str, paid_at: datetime, scales: Scales, account: int | None = None) -> float:
    """The most shares, on the newest scale, that a dividend can have been paid on. Its record date is not known."""
    rows = standing_entries(account).filter(ticker=ticker, at__lte=paid_at).exclude(quantity=0)
    held, counts = 0, [0.0]
    for at, quantity in rows.order_by("at", "version").values_list("at", "quantity"):
        held += quantity
        if at < paid_at - PAID_WITHIN:
            counts.clear()
        counts.append(float(held) * scales.shares(ticker, at))
    return max(counts)


def market_scales() -> Scales:
    """For prices as they were quoted, whatever the book did."""
    splits = defaultdict(list)
    for found in _breaks():
        splits[found.ticker].append(_split_of(found))
    return Scales(splits)


def book_scales(since: date, account: int | None = None) -> Scales:
    """For the book's shares from `since` on: they change when the split is booked, not when the market's does."""
    # A split is booked for all the accounts in the totals at once. A closed paper account has its own.
    apart = apart_accounts()
    rows = _booked_splits(account if account in apart else None, apart)
    # Each account has its entry of one split.
    booked = list({(row.ticker, row.at): row for row in rows}.values())
    splits = defaultdict(list)
    for found in _breaks():
        split = _split_of(found)
        near = [row for row in booked if row.ticker == found.ticker and abs(row.at - split.at) <= NEARBY]
        if near:
            booked.remove(entry := min(near, key=lambda row: abs(row.at - split.at)))
            split = replace(split, at=entry.at)
        elif split.seam:
            split = replace(split, at=NOT_BOOKED)
        splits[found.ticker].append(split)
    for entry in sorted(booked, key=lambda row: row.at, reverse=True):
        if entry.quantity and entry.at >= clock.at(since) - NEARBY:
            splits[entry.ticker].append(_booked_by_hand(entry, Scales(splits)))
    return Scales(splits)


@prepared
def _booked_splits(account: int | None, apart: frozenset[int]) -> QuerySet[BookEntry]:
    return standing_entries(account, apart).filter(kind=EntryKind.SPLIT).order_by("-version")


@prepared
def _breaks() -> QuerySet[PriceBreak]:
    return PriceBreak.objects.exclude(state=PriceBreak.State.DISMISSED).order_by("last_day")


def _split_of(found: PriceBreak) -> Split:
    at = clock.at(found.last_day + timedelta(days=1))
    if found.state == PriceBreak.State.RESCALED:
        return Split(float(Fraction(found.ratio)), at)
    return Split(found.last_close / found.base_price, at, found.last_day)


def _booked_by_hand(entry: BookEntry, later: Scales) -> Split:
    """A split that was never seen in the prices. What was paid before it tells which scale they are stored on."""
    before = standing_entries(entry.account).filter(ticker=entry.ticker, version__lt=entry.version)
    held = before.aggregate(shares=Sum("quantity", default=0))["shares"]
    ratio = simplest_ratio(held, held + entry.quantity) if held > 0 else 1
    paid = before.filter(price__gt=0).order_by("at").last()
    if paid is None:
        return Split(ratio, entry.at)
    day, paid_on = clock.day_of(entry.at), clock.day_of(paid.at)
    traded = DailyBar.objects.filter(ticker=entry.ticker, volume__gt=0, day__range=(paid_on, day + NEARBY))
    closes = [
        (on, later.steady(entry.ticker, on, close) * later.shares(entry.ticker, entry.at))
        for on, close in traded.order_by("day").values_list("day", "close")
    ]
    if not closes or _is_nearer(paid.price / closes[0][1], ratio):
        return Split(ratio, entry.at)
    jumps = {on: old / new for (on, old), (_, new) in pairwise(closes) if _is_nearer(old / new, ratio)}
    seam = min(jumps, key=lambda on: abs(math.log(jumps[on] / ratio)), default=min(day, closes[-1][0]))
    return Split(ratio, entry.at, seam)


def _is_nearer(change: float, ratio: float) -> bool:
    """Is a change of price more like this ratio than like no change?"""
    return abs(math.log(change / ratio)) < abs(math.log(change))


def simplest_ratio(old: Quantity, new: Quantity) -> float:
    """The plainest split that turns `old` shares into `new`, a fraction of a share being dropped."""
    if old % 1 or new % 1:  # then none was dropped
        return float((Fraction(new) / Fraction(old)).limit_denominator(1000))
    old, new = int(old), int(new)
    candidates = ((max(1, -(-new * under // old)), under) for under in count(1))
    return next(over / under for over, under in candidates if old * over // under == new)
