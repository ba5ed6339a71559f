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


def earliest_moment(entry: Entry, book: Book, journal: Journal) -> datetime:
    """The entry's own time, or the first after it from which the book always had what the entry takes out.

    Shares are counted as the book counts them now, so they cannot be dated before a split either.
    """
    cash, shares = book.cash + entry.cash, book.position(entry.ticker).quantity + entry.quantity
    later = [each for each in standing(journal).values() if each.at > entry.at]
    for each in sorted(later, key=lambda each: each.at)[::-1]:
        is_same_stock = bool(entry.quantity) and each.ticker == entry.ticker
        cash, shares = cash - each.cash, shares - each.quantity * is_same_stock
        is_short = (entry.cash < 0 and cash < 0) or (entry.quantity < 0 and shares < 0)
        if is_short or (is_same_stock and each.kind is EntryKind.SPLIT):
            return each.at
    return entry.at


def check_reversal(undo: Entry, book: Book, journal: Journal) -> None:
    """Refuse it unless the book would then be just what it would have been without the entry."""
    entries = standing(journal)
    if undo.reverses not in entries:
        return  # `Book.after` refuses a second reversal
    entry = entries.pop(undo.reverses)
    later = {
        version: each
        for version, each in entries.items()
        if version > undo.reverses and entry.quantity and each.quantity and each.ticker == entry.ticker
    }
    held = book.position(entry.ticker).after(undo)
    held = Position(
        held.quantity - sum(each.quantity for each in later.values()),
        held.cost - sum(each.cost for each in later.values()),
    )
    for each in later.values():
        if EntryKind.SPLIT in (entry.kind, each.kind) or not follows_from(held, each):
            last = later[max(later)]
            raise Problem(Unbookable.BUILT_ON(day=day_of(last.at), kind=last.kind.label))
        held = held.after(each)
    cash = book.cash + undo.cash
    for at, version, each in sorted(((e.at, v, e) for v, e in entries.items()), reverse=True):
        if (at, version) < (entry.at, undo.reverses):
            break
        if undo.cash < 0 and cash < 0 <= book.cash + undo.cash:
            raise Problem(Unbookable.SPENT_SINCE(day=day_of(at)))
        cash -= each.cash


def follows_from(held: Position, entry: Entry) -> bool:
    """Shares that leave must be there, and take their part of the cost with them."""
    if entry.quantity >= 0 or entry.kind is EntryKind.SPLIT:
        return True
    return held.quantity >= -entry.quantity and entry.cost == -held.cost_of(-entry.quantity)


def overdrawn_days(journal: Journal) -> Iterator[tuple[int, int]]:
    """Of a whole book: the last entry and the cash of each day on which cash went, and stayed, below zero."""
    in_time = sorted(standing(journal).items(), key=lambda each: each[1].at)
    cash, closes = 0, {}
    for version, entry in in_time:
        cash += entry.cash
        closes[day_of(entry.at)] = (version, cash)
    before = 0
    for version, cash in closes.values():
        if cash < 0 <= before:
            yield version, cash
        before = cash
