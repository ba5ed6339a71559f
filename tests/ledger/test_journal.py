import random
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from installation import clock
from installation.problems import Problem
from ledger.book import Book, EntryKind, Position
from ledger.postings import Basis, Posting, entries_for, reversal_of
from ledger.reasons import Unbookable

START, STOCK = clock.at(date(2026, 3, 9), 10), "005930"
SPLIT = Posting(EntryKind.SPLIT, STOCK, new_shares=5)


def day(number, hours=0):
    return START + timedelta(days=number, hours=hours)


class Ledger:
    """Each posting is written a day after the last."""

    def __init__(self, *postings):
        self.book, self.journal = Book(), {}
        for posting in postings:
            self.post(posting)

    def post(self, posting):
        ((entry, self.book),) = entries_for(
            [posting], self.book, day(self.book.version), lambda _: self.journal
        )
        self.journal[self.book.version] = entry
        return entry

    def reverse(self, version):
        self.post(reversal_of(self.journal[version], version))


def refusal(action, *arguments):
    with pytest.raises(Problem) as caught:
        action(*arguments)
    return caught.value.reason.code


def cash(amount, **more):
    return Posting(EntryKind.DEPOSIT if amount > 0 else EntryKind.WITHDRAWAL, amount=abs(amount), **more)


def shares(count, price=0):
    return Posting(EntryKind.HOLDING, STOCK, count, max(0, count * price), price)


def test_an_import_cannot_be_reversed_from_under_its_split():
    ledger = Ledger(shares(30, 10_000), SPLIT)
    assert refusal(ledger.reverse, 1) is Unbookable.BUILT_ON
    ledger.reverse(2)
    ledger.reverse(1)
    assert ledger.book.positions == {}


def test_a_split_cannot_be_reversed_from_under_later_shares():
    ledger = Ledger(shares(5, 182_000), SPLIT, shares(-2))
    assert refusal(ledger.reverse, 2) is Unbookable.BUILT_ON
    ledger.reverse(3)
    ledger.reverse(2)
    assert ledger.book.position(STOCK) == Position(5, 910_000)


def test_later_entries_that_do_not_depend_on_it_leave_a_reversal_free():
    ledger = Ledger(shares(5, 100), shares(5, 200), cash(10), shares(1, 300))
    ledger.reverse(1)
    assert ledger.book.position(STOCK) == Position(6, 1_300)


def test_a_back_dated_withdrawal_needs_the_cash_on_every_day_since():
    ledger = Ledger(cash(100), cash(-80), cash(1_000), cash(1))
    assert refusal(ledger.post, cash(-21, at=day(0, 1))) is Unbookable.NOT_THERE_THEN
    assert ledger.post(cash(-20, at=day(0, 1))).at == day(0, 1)
    assert ledger.post(cash(-500, at=day(2, -10))).at == day(2)  # after that day's deposit


def test_a_deposit_that_was_spent_is_reversed_only_once_the_right_one_is_in():
    ledger = Ledger(cash(100), cash(-80), cash(1_000))
    assert refusal(ledger.reverse, 1) is Unbookable.SPENT_SINCE
    ledger.post(cash(90, at=day(0)))
    ledger.reverse(1)
    assert ledger.book.cash == 1_010


def test_a_brokers_purchase_waits_for_a_deposit_that_was_dated_late():
    ledger = Ledger(cash(1), cash(1), cash(1_000))
    assert ledger.post(Posting(EntryKind.BUY, STOCK, 1, 900, at=day(0), basis=Basis.LISTED)).at == day(2)


@pytest.mark.parametrize("seed", range(40))
def test_a_reversal_leaves_the_book_that_never_had_the_entry_or_is_refused(seed):
    dice, ledger, kept, reversals = random.Random(seed), Ledger(), {}, 0
    for _ in range(60):
        count, price, before = dice.randint(1, 9), dice.randint(90, 110), ledger.book
        trade = Posting(dice.choice([EntryKind.BUY, EntryKind.SELL]), STOCK, count, count * price, fee=1)
        merge, write_off = (
            replace(SPLIT, new_shares=1, old_shares=3),
            Posting(EntryKind.WRITE_OFF, STOCK, count),
        )
        choices = [trade, trade, cash(700), cash(-500), shares(count, price), shares(-count), write_off]
        try:
            if kept and dice.random() < 0.4:
                ledger.reverse(version := dice.choice(list(kept)[-4:]))
                del kept[version]
                reversals += 1
            else:
                ledger.post(posting := dice.choice(choices + [SPLIT, merge] * bool(before.positions)))
                kept[ledger.book.version] = posting
        except Problem:
            assert ledger.book == before
    afresh = Ledger(*kept.values()).book
    assert reversals and replace(ledger.book, version=0, undone=frozenset()) == replace(afresh, version=0)
