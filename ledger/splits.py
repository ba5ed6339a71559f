"""What follows a booked split, besides the share count."""

from collections.abc import Collection
from fractions import Fraction

from msgspec.structs import replace

from installation import changes, clock
from ledger.book import Book, Entry, EntryKind
from ledger.models import PlanRow
from ledger.performance.scales import simplest_ratio, standing_entries
from ledger.postings import Posting, after_split
from ledger.records import load_book
from market.money import NO_DOLLARS
from market.sources.models import PriceBreak
from market.sources.splits import rescaling


def in_every_account(split: Posting, book: Book) -> tuple[Posting, ...]:
    """For each account that holds the share. What was paid for a fraction goes to the first that is left with one."""
    held = {each: book.of(each).position(split.ticker).quantity for each in book.accounts.keys() - book.apart}
    holders = sorted(
        (each for each in held if held[each]),
        key=lambda each: (not held[each] * split.new_shares % split.old_shares, each),
    ) or [min(held, default=split.account)]
    unpaid = replace(split, amount=0, usd_amount=NO_DOLLARS)
    return tuple(replace(split if each == holders[0] else unpaid, account=each) for each in holders)


def rescale(posting: Posting) -> None:
    """Move the ticker's stored prices and its target to the new scale; a reversing entry moves them back.

    Call it once the entry is in the book.
    """
    ratio = Fraction(posting.new_shares, posting.old_shares)
    if posting.undo:
        ratio = _undo(posting.undo, ratio)
    else:
        rescaling.apply(posting.ticker, ratio)
    for row in PlanRow.objects.filter(ticker=posting.ticker):
        row.target_price = row.target_price and max(1, round(row.target_price / ratio))
        row.usd_target = row.usd_target.part(ratio.denominator, ratio.numerator)
        row.save(update_fields=["target_price", "usd_target"])
    suspend_only(rescaling.unresolved())


def _undo(undo: Entry, booked: Fraction) -> Fraction:
    """The ratio that takes the split back. Prices move back only if it was this split that moved them."""
    held = load_book().of(undo.account).position(undo.ticker).quantity
    rescaled = PriceBreak.objects.filter(ticker=undo.ticker, state=PriceBreak.State.RESCALED)
    if found := rescaled.order_by("last_day").last():
        since = clock.at(found.last_day)
        others = standing_entries().filter(ticker=undo.ticker, kind=EntryKind.SPLIT, at__gte=since)
        is_its_ratio = after_split(held, *Fraction(found.ratio).as_integer_ratio()) == held - undo.quantity
        if undo.at >= since and is_its_ratio and not others.exists():
            return rescaling.undo(undo.ticker)
    if booked == 1 and held:  # the reversal does not state its ratio
        split = held - undo.quantity
        ratio = (
            simplest_ratio(held, split) if isinstance(held, int) and isinstance(split, int) else split / held
        )
        booked = Fraction(ratio).limit_denominator(1000)
    return 1 / booked


def suspend_only(tickers: Collection[str]) -> None:
    resumed = PlanRow.objects.filter(suspended=True).exclude(ticker__in=tickers)
    stopped = PlanRow.objects.filter(suspended=False, ticker__in=tickers)
    if resumed.update(suspended=False) + stopped.update(suspended=True):
        changes.announce("plans")
