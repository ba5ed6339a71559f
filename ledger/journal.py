"""The rules that need the book's past: a back-dated entry must fit its day, and a reversal must be exact."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from installation.clock import day_of
from installation.problems import Problem
from ledger.book import Book, Entry, EntryKind, Position
from ledger.reasons import Unbookable

Journal = Mapping[int, Entry]  # by version; the newest part of the book is enough


def standing(journal: Journal) -> dict[int, Entry]:
    """Without its mistakes, neither a reversed entry nor its reversal, in the order written."""
    undone = {entry.reverses for entry in journal.values()}
    return {
        version: entry
        for version, entry in sorted(journal.items())
        if not entry.reverses and version not in undone
    }


def _in_account(account: int, journal: Journal) -> dict[int, Entry]:
    return {version: entry for version, entry in standing(journal).items() if entry.account == account}


def earliest_moment(entry: Entry, book: Book, journal: Journal) -> datetime:
    """The entry's own time, or the first after it from which the book always had what the entry takes out.

    Shares are counted as the book counts them now, so they cannot be dated before a split either.
    """
    book = book.of(entry.account)
    cash, shares = book.cash + entry.won_cash, book.position(entry.ticker).quantity + entry.quantity
    dollars, takes_dollars = book.dollars + entry.usd_cash, _takes_dollars(entry)
    later = [each for each in _in_account(entry.account, journal).values() if each.at > entry.at]
    for each in sorted(later, key=lambda each: each.at)[::-1]:
        is_same_stock = bool(entry.quantity) and each.ticker == entry.ticker
        cash, shares = cash - each.won_cash, shares - each.quantity * is_same_stock
        is_short = (entry.won_cash < 0 and cash < 0) or (entry.quantity < 0 and shares < 0)
        if takes_dollars:
            dollars -= each.usd_cash
            is_short |= dollars.units < 0
        if is_short or (is_same_stock and each.kind is EntryKind.SPLIT):
            return each.at
    return entry.at


def _takes_dollars(entry: Entry) -> bool:
    return entry.usd_cash.units < 0 and not entry.may_owe_dollars


def check_reversal(undo: Entry, book: Book, journal: Journal) -> None:
    """Refuse it unless the book would then be just what it would have been without the entry."""
    book, entries = book.of(undo.account), _in_account(undo.account, journal)
    if undo.reverses not in entries:
        return  # `Book.after` refuses a second reversal
    entry = entries.pop(undo.reverses)
    later = {
        version: each
        for version, each in entries.items()
        if version > undo.reverses and entry.quantity and each.quantity and each.ticker == entry.ticker
    }
    held = book.position(entry.ticker).after(undo)
    for version, each in later.items():
        held = held.after(each.undoing(version))
    for each in later.values():
        if EntryKind.SPLIT in (entry.kind, each.kind) or not follows_from(held, each):
            last = later[max(later)]
            raise Problem(Unbookable.BUILT_ON(day=day_of(last.at), kind=last.kind.label))
        held = held.after(each)
    cash = book.cash + undo.won_cash
    for at, version, each in sorted(((e.at, v, e) for v, e in entries.items()), reverse=True):
        if (at, version) < (entry.at, undo.reverses):
            break
        if undo.won_cash < 0 and cash < 0 <= book.cash + undo.won_cash:
            raise Problem(Unbookable.SPENT_SINCE(day=day_of(at)))
        cash -= each.won_cash


def follows_from(held: Position, entry: Entry) -> bool:
    """Shares that leave must be there, and take their part of the cost with them."""
    if entry.quantity >= 0 or entry.kind is EntryKind.SPLIT:
        return True
    leaving = -entry.quantity
    costs = (held.cost_of(leaving), held.usd_cost_of(leaving))
    return held.quantity >= leaving and (-entry.cost, -entry.usd_cost) == costs


def overdrawn_days(journal: Journal) -> Iterator[tuple[int, int]]:
    """Of a whole book: the last entry and the won of each day on which an account's went, and stayed, below zero."""
    for account in sorted({entry.account for entry in journal.values()}):
        yield from _overdrawn_days(_in_account(account, journal))


def _overdrawn_days(entries: Journal) -> Iterator[tuple[int, int]]:
    in_time = sorted(entries.items(), key=lambda each: each[1].at)
    cash, closes = 0, {}
    for version, entry in in_time:
        cash += entry.won_cash
        closes[day_of(entry.at)] = (version, cash)
    before = 0
    for version, cash in closes.values():
        if cash < 0 <= before:
            yield version, cash
        before = cash
