"""Book entries that are not our own orders. A posting says what happened; its entry is worked out against the book."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from installation.clock import day_of
from installation.problems import Problem
from ledger.book import Book, Entry, EntryKind
from ledger.journal import Journal, check_reversal, earliest_moment
from ledger.reasons import Unbookable


class Basis(StrEnum):
    """How a posting is known."""

    STATED = "stated"  # by the owner, or by a split's card
    LISTED = "listed"  # in the broker's order list
    INFERRED = "inferred"  # from the broker's balance: a fee difference, or a trade that the cash fits
    UNEXPLAINED = "unexplained"  # the balance moved, and the owner can say why


class Posting(Struct, frozen=True):
    """By kind:

    - deposit, withdrawal, interest, fee, tax: `amount`, positive
    - dividend: `ticker`, `amount` received, `tax` withheld
    - adjustment: `amount`, signed
    - split: `ticker`, `new_shares` for every `old_shares`, `amount` paid for a fraction
    - holding: `ticker`, signed `quantity`, market `price`, and `amount`, the total cost of shares brought in
    - write_off: `ticker`, positive `quantity`, `amount` recovered
    - buy, sell (made elsewhere): `ticker`, positive `quantity`, `amount` before costs, `fee`, `tax`
    """

    kind: EntryKind
    ticker: str = ""
    quantity: int = 0
    amount: int = 0
    price: int = 0
    fee: int = 0
    tax: int = 0
    new_shares: int = 1
    old_shares: int = 1
    at: datetime | None = None  # None is the moment of approval
    memo: str = ""
    undo: Entry | None = None
    basis: Basis = Basis.STATED

    @property
    def shares(self) -> int:
        """The change in shares. A split's and a reversal's are in their entries."""
        return -self.quantity if self.kind in (EntryKind.SELL, EntryKind.WRITE_OFF) else self.quantity

    @property
    def cash(self) -> int:
        """The change in cash."""
        match self.kind:
            case EntryKind.BUY:
                return -self.amount - self.fee - self.tax
            case EntryKind.SELL:
                return self.amount - self.fee - self.tax
            case EntryKind.WITHDRAWAL | EntryKind.FEE | EntryKind.TAX:
                return -self.amount
        return 0 if self.kind is EntryKind.HOLDING else self.amount


def reversal_of(entry: Entry, version: int, memo: str = "") -> Posting:
    """Dated like the mistake, so that past valuations come right too."""
    negated = {name: -getattr(entry, name) for name in ("quantity", "cash", "cost", "fee", "tax")}
    return Posting(entry.kind, entry.ticker, undo=replace(entry, **negated, memo=memo, reverses=version))


def entries_for(
    postings: Sequence[Posting], book: Book, now: datetime, journal_since: Callable[[datetime], Journal]
) -> Iterator[tuple[Entry, Book]]:
    """Each posting's entry and the book after it. One that today's book or a past day's cannot take is refused."""
    dates = [at for each in postings if (at := each.undo.at if each.undo else each.at)]
    journal = dict(journal_since(min(dates))) if dates else {}
    for posting in postings:
        entry = entry_for(posting, book, now)
        if posting.undo:
            check_reversal(entry, book, journal)
        after = book.after(entry)
        if posting.at and not posting.undo:
            at = earliest_moment(entry, book, journal)
            # What the broker shows did happen, so it takes the first date that the book allows.
            if posting.basis is Basis.STATED and day_of(at) != day_of(entry.at):
                raise Problem(Unbookable.NOT_THERE_THEN(day=day_of(entry.at), until=day_of(at)))
            entry = replace(entry, at=at)
        book, journal[after.version] = after, entry
        yield entry, book


def entry_for(posting: Posting, book: Book, now: datetime) -> Entry:
    if posting.undo:
        return posting.undo
    _check(posting, now)
    kind, amount, held = posting.kind, posting.amount, book.position(posting.ticker)
    entry = Entry(kind, posting.at or now, posting.ticker, price=posting.price, memo=posting.memo)
    match kind:
        case EntryKind.BUY | EntryKind.SELL:
            return book.trade(
                entry.at, entry.ticker, posting.shares, amount, posting.fee, posting.tax, entry.memo
            )
        case EntryKind.HOLDING:
            cost = amount if posting.quantity > 0 else -held.cost_of(-posting.quantity)
            return replace(entry, quantity=posting.quantity, cost=cost)
        case EntryKind.SPLIT:
            shares = held.quantity * posting.new_shares // posting.old_shares
            return replace(
                entry, quantity=shares - held.quantity, cash=amount, cost=0 if shares else -held.cost
            )
        case EntryKind.WRITE_OFF:
            return replace(entry, quantity=posting.shares, cash=amount, cost=-held.cost_of(posting.quantity))
        case EntryKind.FEE:
            return replace(entry, cash=posting.cash, fee=amount)
        case EntryKind.TAX:
            return replace(entry, cash=posting.cash, tax=amount)
        case _:
            return replace(entry, cash=posting.cash, tax=posting.tax)


def _check(posting: Posting, now: datetime) -> None:
    kind = posting.kind
    if posting.at and posting.at > now:
        raise Problem(Unbookable.IN_THE_FUTURE())
    if min(posting.fee, posting.tax, posting.price) < 0 or (
        posting.amount < 0 and kind is not EntryKind.ADJUSTMENT
    ):
        raise Problem(Unbookable.NEGATIVE())
    if kind is EntryKind.SPLIT and min(posting.new_shares, posting.old_shares) < 1:
        raise Problem(Unbookable.BAD_RATIO())
    if (kind in (EntryKind.BUY, EntryKind.SELL, EntryKind.WRITE_OFF) and posting.quantity < 1) or (
        kind is EntryKind.HOLDING and not posting.quantity
    ):
        raise Problem(Unbookable.NO_QUANTITY())
