"""Seeded histories of three accounts, two currencies and fractions, against plain arithmetic kept beside them."""

import random
from collections import Counter, defaultdict
from decimal import Decimal
from fractions import Fraction

import pytest

from approvals.execution.opening import add_account
from installation import clock
from installation.problems import Problem
from ledger import records, writers
from ledger.book import EntryKind
from ledger.performance import valuations
from ledger.performance.period import load_period
from ledger.performance.profits import profits_of
from ledger.postings import Posting, entries_for
from market.money import Money
from tests.history import DAYS, STOCK, save_closes
from tests.ledger.performance.test_dollars import save_market

LENGTH, WHOLE = 20, None


class Model:
    """Units of won, dollars and each share, by account; and a return that is linked at every flow."""

    def __init__(self, accounts):
        self.units = {each: defaultdict(Fraction) for each in accounts}
        self.base = dict.fromkeys([WHOLE, *accounts], 0)
        self.growth = dict.fromkeys(self.base, 1)
        self.paid_in = Counter()

    def worth(self, account):
        held = [self.units[account]] if account else self.units.values()
        return sum(count * self.marks[what] for units in held for what, count in units.items())

    def link(self, account):
        worth = self.worth(account)
        if self.base[account]:
            self.growth[account] *= worth / self.base[account]
        self.base[account] = worth

    def apply(self, changes, flows_for):
        for account in flows_for:
            self.link(account)
        for account, what, count in changes:
            self.units[account][what] += Fraction(count)
        for account in flows_for:
            self.paid_in[account] += self.worth(account) - self.base[account]
            self.base[account] = self.worth(account)


def events(dice, one, other, close, price, rate):
    """Each as its posting, what it changes, and whose flow it is."""
    won, dollars, count = (
        dice.randrange(1, 30) * 100_000,
        Decimal(dice.randrange(100, 90_000)) / 100,
        dice.randint(1, 9),
    )
    part, usd = Decimal(dice.randrange(1, 3_000)) / 1_000, Money.dollars(dollars)
    paid = part * price  # whole cents

    def posting(kind, *more, **details):
        return Posting(EntryKind(kind), *more, account=one, rate=rate, **details)

    yield posting("deposit", amount=won), [(one, "won", won)], [one, WHOLE]
    yield posting("withdrawal", amount=won), [(one, "won", -won)], [one, WHOLE]
    yield posting("deposit", usd_amount=usd), [(one, "usd", dollars)], [one, WHOLE]
    for what, units, amount in (("won", won, {"amount": won}), ("usd", dollars, {"usd_amount": usd})):
        moved = [(one, what, -units), (other, what, units)]
        yield posting("transfer", to_account=other, **amount), moved, [one, other]
    cost = round(dollars * rate * Decimal("1.01"))
    yield posting("exchange", amount=cost, usd_amount=usd), [(one, "won", -cost), (one, "usd", dollars)], []
    for kind, sign in (("buy", 1), ("sell", -1)):
        home = [(one, STOCK, sign * count), (one, "won", -sign * count * close - 50)]
        yield posting(kind, STOCK, count, count * close, fee=50), home, []
        abroad = [(one, "NVDA", sign * part), (one, "usd", -sign * paid)]
        yield posting(kind, "NVDA", part, usd_amount=Money.dollars(paid)), abroad, []


@pytest.mark.parametrize("seed", range(5))
def test_the_book_and_each_return_agree_with_plain_arithmetic(history, seed):
    dice, booked = random.Random(seed), Counter()
    history.post("deposit", amount=77_000_000)  # play money, which must leave no trace
    accounts = [add_account(name, ends_practice=True) for name in ("가", "나", "다")]
    closes = [dice.randrange(60_000, 70_000, 100) for _ in range(LENGTH)]
    prices = [dice.randrange(90, 120, 10) for _ in range(LENGTH)]
    # A day has one stored rate, so it moves only on the days between those with entries.
    rates = [rate for _ in range(0, LENGTH, 2) for rate in [dice.randrange(1_200, 1_600, 100)] * 2]
    save_closes(STOCK, closes)
    save_market(dict(zip(DAYS, prices, strict=False)), dict(zip(DAYS, rates, strict=False)))
    model, book = Model(accounts), records.load_book()
    for day in range(1, LENGTH, 2):
        history.go(day)
        close, price, rate = closes[day], prices[day - 1], rates[day]  # New York closed this morning
        model.marks = {"won": 1, "usd": rate, STOCK: close, "NVDA": price * rate}
        opening = [
            next(events(dice, each, each, close, price, Decimal(rate))) for each in accounts if day == 1
        ]
        drawn = [
            dice.choice(list(events(dice, *dice.sample(accounts, 2), close, price, Decimal(rate))))
            for _ in range(14)
        ]
        for posting, changes, flows_for in opening + drawn:
            try:
                made = list(entries_for([posting], book, clock.now(), records.load_journal))
            except Problem:
                assert any(model.units[each][what] + Fraction(count) < 0 for each, what, count in changes)
                continue
            for entry, book in made:
                writers.append(entry, book.version, None)
            model.apply(changes, flows_for)
            booked[posting.kind, posting.ticker] += 1
        if day % 7 == 0:
            valuations.refresh(clock.now())

    assert len(booked) == 8 and records.load_book() == book
    for account, units in model.units.items():
        own = book.of(account)
        shares = [own.position(ticker).quantity for ticker in (STOCK, "NVDA")]
        assert [own.cash, own.dollars.amount, *shares] == [
            units[what] for what in ("won", "usd", STOCK, "NVDA")
        ]
    assert book.position("NVDA").cost == sum(book.of(each).position("NVDA").cost for each in accounts)
    for account in model.base:
        model.link(account)
        period = load_period(account=account)
        assert period.equity == pytest.approx(float(model.worth(account)), abs=3)
        assert period.paid_in == pytest.approx(float(model.paid_in[account]), abs=20)
        assert period.return_pct == pytest.approx(float(model.growth[account] - 1) * 100, abs=0.01)
        assert sum(line.profit for line in profits_of(period).lines) == pytest.approx(period.profit, abs=20)

    kept = {account: load_period(account=account) for account in accounts}
    assert all(valuations.stored(account).exists() for account in accounts)
    valuations.forget()
    for account, period in kept.items():
        afresh = load_period(account=account)
        assert [each.equity for each in period.days] == [each.equity for each in afresh.days]
        assert period.return_pct == pytest.approx(afresh.return_pct)
