"""Book entries that are not our own orders. A posting says what happened; its entry is worked out against the book."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from installation.clock import day_of
from installation.problems import Problem
from ledger.book import Book, Entry, EntryKind, exchange
from ledger.journal import Journal, check_reversal, earliest_moment, standing
from ledger.reasons import Unbookable
from ledger.terms import FIRST_ACCOUNT
from market.money import NO_DOLLARS, USD, Money, Quantity, exact_shares
from market.venues import venue_of

Rates = Callable[[datetime], Decimal | None]  # won to the dollar at a moment
PAID_WITHIN = timedelta(days=130)  # of its record date: a year-end dividend arrives in April
NEW_FOR = timedelta(days=7)
FROM_BALANCE = "잔고 파일"  # the memo of what sets an account to its broker's balance


class Basis(StrEnum):
    """How a posting is known."""

    STATED = "stated"  # by the owner, or by a split's card
    LISTED = "listed"  # in the broker's order list
    INFERRED = "inferred"  # from the broker's balance: a fee difference, or a trade that the cash fits
    UNEXPLAINED = "unexplained"  # the balance moved, and the owner can say why
    IMPORTED = "imported"  # in a broker's file, whose rows were fitted to the book's past as a whole


class Posting(Struct, frozen=True, omit_defaults=True):
    """By kind:

    - deposit, withdrawal, interest, fee, tax: `amount`, positive
    - dividend: `ticker`, `amount` received, `tax` withheld
    - adjustment: `amount`, signed
    - split: `ticker`, `new_shares` for every `old_shares`, `amount` paid for a fraction
    - holding: `ticker`, signed `quantity`, market `price`, and `amount`, the total cost of shares brought in
    - write_off: `ticker`, positive `quantity`, `amount` recovered
    - buy, sell (made elsewhere): `ticker`, positive `quantity`, `amount` before costs, `fee`, `tax`
    - exchange: `usd_amount`, below zero for dollars sold, and `amount`, the won paid or received
    - transfer: `amount`, from `account` to `to_account`

    One in dollars gives the `usd_` figures instead, and its cash moves in dollars. A holding may give both costs.
    Without a `rate`, it takes that of its day.
    """

    kind: EntryKind
    ticker: str = ""
    quantity: Quantity = 0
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
    account: int = FIRST_ACCOUNT
    to_account: int | None = None
    rate: Decimal | None = None
    usd_amount: Money = NO_DOLLARS
    usd_price: Money = NO_DOLLARS
    usd_fee: Money = NO_DOLLARS
    usd_tax: Money = NO_DOLLARS
    missing_at: int | None = None  # the version of the book that was found to lack it

    @property
    def shares(self) -> Quantity:
        """The change in shares. A split's and a reversal's are in their entries."""
        return -self.quantity if self.kind in (EntryKind.SELL, EntryKind.WRITE_OFF) else self.quantity

    @property
    def cash(self) -> int:
        """The change in cash, as far as it is stated in won."""
        if self.kind is EntryKind.EXCHANGE:
            return -self.amount if self.usd_amount.units > 0 else self.amount
        return self._change(self.amount, self.fee + self.tax)

    @property
    def usd_cash(self) -> Money:
        return Money(self._change(self.usd_amount.units, (self.usd_fee + self.usd_tax).units), USD)

    def _change(self, amount: int, costs: int) -> int:
        match self.kind:
            case EntryKind.BUY:
                return -amount - costs
            case EntryKind.SELL:
                return amount - costs
            case EntryKind.WITHDRAWAL | EntryKind.FEE | EntryKind.TAX | EntryKind.TRANSFER:
                return -amount
        return 0 if self.kind is EntryKind.HOLDING else amount


def is_import(postings: Sequence[Posting]) -> bool:
    return bool(postings) and postings[0].basis is Basis.IMPORTED


def brings_new_cash(postings: Sequence[Posting], now: datetime) -> bool:
    """A deposit of the last few days. What comes with a history, a balance file or first holdings is not new."""
    if is_import(postings) or any(each.kind is EntryKind.HOLDING for each in postings):
        return False
    return any(
        each.kind is EntryKind.DEPOSIT and not each.undo and now - (each.at or now) <= NEW_FOR
        for each in postings
    )


def reversal_of(entry: Entry, version: int, memo: str = "") -> Posting:
    """Dated like the mistake, so that past valuations come right too."""
    return Posting(entry.kind, entry.ticker, undo=entry.undoing(version, memo), account=entry.account)


def entries_for(
    postings: Sequence[Posting],
    book: Book,
    now: datetime,
    journal_since: Callable[[datetime], Journal],
    rates: Rates = lambda at: None,
) -> Iterator[tuple[Entry, Book]]:
    """Each entry and the book after it. One that today's book or a past day's cannot take is refused."""
    dates = [at for each in postings if (at := each.undo.at if each.undo else each.at)]
    journal = dict(journal_since(min(dates))) if dates else {}
    _check_still_missing(postings, book, lambda: journal_since(min(dates, default=now) - PAID_WITHIN))
    newest = _standing_in(postings[0].account, journal) if is_import(postings) else []
    for posting in postings:
        if posting.undo:
            entries = _reversals(posting.undo, journal)
        else:
            entry = entry_for(posting, book, now, rates)
            if posting.at and posting.basis is not Basis.IMPORTED:
                book.after(entry)
                at = earliest_moment(entry, book, journal)
                # What the broker shows did happen, so it takes the first date that the book allows.
                if posting.basis is Basis.STATED and day_of(at) != day_of(entry.at):
                    raise Problem(Unbookable.NOT_THERE_THEN(day=day_of(entry.at), until=day_of(at)))
                entry = replace(entry, at=at)
            entries = [entry, _arrival(entry, posting.to_account)] if posting.to_account else [entry]
        for entry in entries:
            if newest and entry.reverses == newest[-1]:
                newest.pop()  # an import taken back from its end leaves the book as it was
            elif entry.reverses:
                newest.clear()
                check_reversal(entry, book, journal)
            else:
                newest.clear()
            book = book.after(entry)
            journal[book.version] = entry
            yield entry, book


def _standing_in(account: int, journal: Journal) -> list[int]:
    return [version for version, entry in standing(journal).items() if entry.account == account]


def _check_still_missing(postings: Sequence[Posting], book: Book, journal: Callable[[], Journal]) -> None:
    """A card can be asked again on a newer book, which may by then have what it brings."""
    wanted = [each for each in postings if each.missing_at is not None and each.missing_at < book.version]
    if not wanted:
        return
    since = min(each.missing_at or 0 for each in wanted)
    booked = {(e.account, e.kind, e.ticker) for version, e in standing(journal()).items() if version > since}
    if any((each.account, each.kind, each.ticker) in booked for each in wanted):
        raise Problem(Unbookable.BOOKED_SINCE())


def _arrival(leaving: Entry, account: int) -> Entry:
    return replace(leaving.undoing(0, leaving.memo), reverses=None, account=account)


def _reversals(undo: Entry, journal: Journal) -> list[Entry]:
    """Of the entry as the book has it. A transfer is undone at both its ends."""
    if undo.reverses is None or undo.reverses not in journal:
        return [undo]
    versions = [undo.reverses]
    if undo.kind is EntryKind.TRANSFER:
        left = undo.reverses - (undo.own_cash.units < 0)
        versions = [left + 1, left]
    return [journal[version].undoing(version, undo.memo) for version in versions]


def entry_for(posting: Posting, book: Book, now: datetime, rates: Rates = lambda at: None) -> Entry:
    """Of a transfer, the entry that leaves."""
    if posting.undo:
        return posting.undo
    _check(posting, now)
    kind, at, account, memo = posting.kind, posting.at or now, posting.account, posting.memo
    if kind is EntryKind.EXCHANGE:
        return exchange(at, posting.usd_amount, posting.amount, posting.rate, memo, account)
    posting = _at_its_rate(posting, at, rates)
    ticker, shares, rate = posting.ticker, exact_shares(posting.shares), posting.rate
    if kind in (EntryKind.BUY, EntryKind.SELL):
        if posting.usd_amount and rate:
            dollars = posting.usd_amount, posting.usd_fee, posting.usd_tax
            return book.dollar_trade(at, ticker, shares, *dollars, rate, memo, account)
        return book.trade(at, ticker, shares, posting.amount, posting.fee, posting.tax, memo, account, rate)
    entry = Entry(kind, at, ticker, cash=posting.cash, price=posting.price, memo=memo, account=account)
    entry = replace(entry, rate=rate, usd_price=posting.usd_price)
    if posting.usd_cash:
        entry = replace(entry, converted=entry.cash, usd_cash=posting.usd_cash)
    match kind:
        case EntryKind.HOLDING | EntryKind.WRITE_OFF:
            return book.costed(
                replace(entry, quantity=shares, cost=posting.amount, usd_cost=posting.usd_amount)
            )
        case EntryKind.SPLIT:
            held = book.of(account).position(ticker).quantity
            after = after_split(held, posting.new_shares, posting.old_shares)
            entry = replace(entry, quantity=exact_shares(after - held))
            return entry if after or not held else book.costed(entry)
        case EntryKind.FEE:
            return replace(entry, fee=posting.amount, usd_fee=posting.usd_amount)
        case EntryKind.TAX:
            return replace(entry, tax=posting.amount, usd_tax=posting.usd_amount)
        case _:
            return replace(entry, tax=posting.tax, usd_tax=posting.usd_tax)


def after_split(held: Quantity, new_shares: int, old_shares: int) -> Quantity:
    """Whole shares stay whole, and the rest is paid in cash. A holding with a fraction keeps one."""
    if isinstance(held, int):
        return held * new_shares // old_shares
    return exact_shares(held * new_shares / old_shares)


def _at_its_rate(posting: Posting, at: datetime, rates: Rates) -> Posting:
    """With its rate, if it has to do with dollars, and the won figures that it leaves out."""
    in_dollars = posting.usd_amount or posting.usd_price
    if not (in_dollars or (posting.quantity and venue_of(posting.ticker).currency is USD)):
        return replace(posting, rate=None)
    rate = posting.rate or rates(at)
    if in_dollars and not rate:
        raise Problem(Unbookable.NO_RATE())
    return replace(
        posting,
        rate=rate,
        amount=posting.amount or posting.usd_amount.in_won(rate),
        price=posting.price or posting.usd_price.in_won(rate),
        tax=posting.tax or posting.usd_tax.in_won(rate),
    )


def _check(posting: Posting, now: datetime) -> None:
    kind, quantity, dollars = posting.kind, posting.quantity, posting.usd_amount.units
    if posting.at and posting.at > now:
        raise Problem(Unbookable.IN_THE_FUTURE())
    never_negative = [posting.fee, posting.tax, posting.price, posting.rate or 0]
    never_negative += [posting.usd_fee.units, posting.usd_tax.units, posting.usd_price.units]
    if kind is not EntryKind.ADJUSTMENT:
        never_negative += [posting.amount, 0 if kind is EntryKind.EXCHANGE else dollars]
    if min(never_negative) < 0:
        raise Problem(Unbookable.NEGATIVE())
    if kind is EntryKind.SPLIT and min(posting.new_shares, posting.old_shares) < 1:
        raise Problem(Unbookable.BAD_RATIO())
    if (kind in (EntryKind.BUY, EntryKind.SELL, EntryKind.WRITE_OFF) and quantity <= 0) or (
        kind is EntryKind.HOLDING and not quantity
    ):
        raise Problem(Unbookable.NO_QUANTITY())
    is_abroad = venue_of(posting.ticker).currency is USD
    if quantity != (exact_shares(quantity) if is_abroad else int(quantity)):
        raise Problem(Unbookable.BAD_FRACTION())
    if posting.ticker and not is_abroad and (dollars or posting.usd_price):
        raise Problem(Unbookable.NOT_IN_DOLLARS())
    if kind is EntryKind.EXCHANGE and not (dollars and posting.amount):
        raise Problem(Unbookable.BAD_EXCHANGE())
    goes_elsewhere = posting.to_account not in (None, posting.account) and bool(dollars or posting.amount)
    if (kind is EntryKind.TRANSFER or posting.to_account) and not (
        kind is EntryKind.TRANSFER and goes_elsewhere
    ):
        raise Problem(Unbookable.BAD_TRANSFER())
