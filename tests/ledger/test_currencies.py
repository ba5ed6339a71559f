"""Dollars, accounts and fractions in the book."""

from datetime import timedelta
from decimal import Decimal

import pytest

from installation import clock
from installation.problems import Problem, codes_of
from ledger import records, writers
from ledger.book import Book, EntryKind, Position
from ledger.models import Account, BookEntry
from ledger.postings import Posting, entries_for, reversal_of
from ledger.reasons import Unbookable
from market.money import NO_DOLLARS, Money
from tests.scene import MONDAY, SAMSUNG
from trading_room.upkeep import verify

usd, NOW = Money.dollars, clock.at(MONDAY, 10)
FUNDS = Posting(EntryKind.DEPOSIT, amount=5_000_000)
EXCHANGE = Posting(EntryKind.EXCHANGE, amount=1_310_000, usd_amount=usd(1000))
TRANSFER = Posting(EntryKind.TRANSFER, amount=1_000_000, to_account=2)
FRACTION = Posting(EntryKind.BUY, "NVDA", Decimal("2.123456"), usd_amount=usd("212.35"), usd_fee=usd("0.53"))


class Ledger:
    def __init__(self, *postings):
        self.book, self.journal = Book(), {}
        self.post(*postings)

    def post(self, *postings):
        booked = entries_for(postings, self.book, NOW, lambda _: self.journal, lambda _: Decimal(1300))
        for entry, self.book in list(booked):
            self.journal[self.book.version] = entry
        return self.book

    def undo(self, version):
        return self.post(reversal_of(self.journal[version], version))

    def save(self):
        for version, entry in self.journal.items():
            writers.append(entry, version, None)


def test_profit_splits_into_the_prices_part_and_the_rates():
    held = Ledger(FUNDS, Posting(EntryKind.BUY, "NVDA", 10, usd_amount=usd(1000))).book.position("NVDA")
    gain = held.gain(usd(110), Decimal(1400))
    assert (gain.value, gain.profit, gain.from_price, gain.from_rate) == (
        1_540_000,
        240_000,
        130_000,
        110_000,
    )
    assert Position(10, 700_000).gain(Money(72_000)).from_rate == 0


def test_money_is_worded_in_its_currency_and_never_mixed():
    amounts = (usd("1110.25"), usd("-3"), usd("0.4312"), Money(154_350))
    assert list(map(str, amounts)) == ["$1,110.25", "-$3.00", "$0.4312", "154,350원"]
    with pytest.raises(ValueError, match="mix"):
        usd(1) + Money(1)


def test_an_exchange_and_a_transfer_are_neither_profit_nor_capital():
    book = Ledger(FUNDS, EXCHANGE, TRANSFER).book
    assert (book.cash, book.dollars, book.realised) == (3_690_000, usd(1000), 0)
    assert (book.of(1).cash, book.of(2).cash, book.of(2).dollars) == (2_690_000, 1_000_000, NO_DOLLARS)


@pytest.mark.parametrize("end", [2, 3])
def test_a_transfer_is_undone_at_both_ends(end):
    book = Ledger(FUNDS, TRANSFER).undo(end)
    assert (book.of(1).cash, book.of(2).cash, book.undone) == (5_000_000, 0, {2, 3})


def test_each_account_keeps_its_own_cost():
    book = Ledger(
        FUNDS,
        TRANSFER,
        Posting(EntryKind.BUY, SAMSUNG, 10, 500_000),
        Posting(EntryKind.BUY, SAMSUNG, 10, 900_000, account=2),
        Posting(EntryKind.SELL, SAMSUNG, 5, 400_000, account=2),
    ).book
    assert (book.of(2).position(SAMSUNG), book.of(2).realised) == (Position(5, 450_000), -50_000)
    assert book.position(SAMSUNG) == Position(15, 950_000)


@pytest.mark.parametrize(
    ("posting", "why"),
    [
        (Posting(EntryKind.WITHDRAWAL, usd_amount=usd("1000.01")), Unbookable.NO_DOLLARS),
        (Posting(EntryKind.BUY, "NVDA", 40, usd_amount=usd(4000)), Unbookable.NO_CASH),
        (Posting(EntryKind.BUY, SAMSUNG, 1, 70_000, account=2), Unbookable.NO_CASH),
        (Posting(EntryKind.BUY, SAMSUNG, Decimal("0.5"), 35_000), Unbookable.BAD_FRACTION),
        (Posting(EntryKind.BUY, SAMSUNG, 1, usd_amount=usd(50)), Unbookable.NOT_IN_DOLLARS),
        (Posting(EntryKind.EXCHANGE, amount=1000), Unbookable.BAD_EXCHANGE),
        (Posting(EntryKind.TRANSFER, amount=1000, to_account=1), Unbookable.BAD_TRANSFER),
        (
            Posting(EntryKind.WITHDRAWAL, usd_amount=usd(1), at=NOW - timedelta(days=1)),
            Unbookable.NOT_THERE_THEN,
        ),
    ],
)
def test_what_cannot_have_happened_is_refused(posting, why):
    with pytest.raises(Problem) as raised:
        Ledger(FUNDS, EXCHANGE, posting)
    assert why in codes_of(raised.value.reason)


def test_the_stored_book_is_the_same_to_the_last_place(db):
    sale = Posting(EntryKind.SELL, "NVDA", Decimal("0.123456"), usd_amount=usd("13.58"), rate=Decimal(1400))
    dividend = Posting(EntryKind.DIVIDEND, "NVDA", usd_amount=usd("0.85"), usd_tax=usd("0.15"))
    ledger = Ledger(FUNDS, EXCHANGE, FRACTION, TRANSFER, sale, dividend)
    assert (ledger.book.position("NVDA").quantity, ledger.book.dollars) == (2, usd("801.55"))
    ledger.undo(6)
    ledger.save()
    assert records.load_book() == ledger.book and records.load_journal(NOW) == ledger.journal
    rows = list(BookEntry.objects.order_by("version"))
    assert not list(verify._currency_faults(rows))
    rows[1].converted += 10
    assert len(list(verify._currency_faults(rows[:4]))) == 2  # the exchange, and half a transfer


def test_a_closed_paper_account_is_in_no_total(db):
    Ledger(FUNDS, Posting(EntryKind.DEPOSIT, amount=700, account=2)).save()
    Account.objects.create(mode="paper", opened_at=NOW, closed_at=NOW)
    book = records.load_book()
    assert (book.cash, book.of(1).cash, book.version) == (700, 5_000_000, 2)
