"""Book entries that are not our own orders. A posting says what happened; its entry is worked out against the book."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from installation.problems import Problem
from ledger.book import Book, Entry, EntryKind


class Posting(Struct, frozen=True):
    """By kind:

    - deposit, withdrawal: `amount`, positive
    - dividend: `ticker`, `amount` received, `tax` withheld
    - adjustment: `amount`, signed
    - split: `ticker`, `new_shares` for every `old_shares`, `amount` paid for a fraction
    - holding: `ticker`, signed `quantity`, market `price`, and `amount`, the total cost of shares brought in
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


def reversal_of(entry: Entry, version: int, memo: str = "") -> Posting:
    """Dated like the mistake, so that past valuations come right too."""
    negated = {name: -getattr(entry, name) for name in ("quantity", "cash", "cost", "fee", "tax")}
    return Posting(entry.kind, entry.ticker, undo=replace(entry, **negated, memo=memo, reverses=version))


def entry_for(posting: Posting, book: Book, now: datetime) -> Entry:
    if posting.undo:
        return posting.undo
    _check(posting, now)
    kind, amount, held = posting.kind, posting.amount, book.position(posting.ticker)
    entry = Entry(kind, posting.at or now, posting.ticker, price=posting.price, memo=posting.memo)
    match kind:
        case EntryKind.BUY | EntryKind.SELL:
            shares = posting.quantity if kind is EntryKind.BUY else -posting.quantity
            return book.trade(entry.at, entry.ticker, shares, amount, posting.fee, posting.tax, entry.memo)
        case EntryKind.HOLDING:
            cost = amount if posting.quantity > 0 else -held.cost_of(-posting.quantity)
            return replace(entry, quantity=posting.quantity, cost=cost)
        case EntryKind.SPLIT:
            shares = held.quantity * posting.new_shares // posting.old_shares
            return replace(
                entry, quantity=shares - held.quantity, cash=amount, cost=0 if shares else -held.cost
            )
        case EntryKind.WITHDRAWAL:
            return replace(entry, cash=-amount)
        case _:
            return replace(entry, cash=amount, tax=posting.tax)


def _check(posting: Posting, now: datetime) -> None:
    kind = posting.kind
    if posting.at and posting.at > now:
        raise Problem("아직 오지 않은 날짜는 장부에 적을 수 없습니다.")
    if min(posting.fee, posting.tax, posting.price) < 0 or (
        posting.amount < 0 and kind is not EntryKind.ADJUSTMENT
    ):
        raise Problem("금액은 0보다 작을 수 없습니다.")
    if kind is EntryKind.SPLIT and min(posting.new_shares, posting.old_shares) < 1:
        raise Problem("분할 비율은 1 이상의 정수 둘로 적어 주세요.")
    if (kind in (EntryKind.BUY, EntryKind.SELL) and posting.quantity < 1) or (
        kind is EntryKind.HOLDING and not posting.quantity
    ):
        raise Problem("수량은 1주 이상이어야 합니다.")
