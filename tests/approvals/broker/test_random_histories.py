"""Random weeks at the fake broker, with an owner who approves late and makes mistakes.

`Truth` works from the broker's own cash and shares, and never looks at the book. To add a kind of event,
write a method of `Story` that does it at the broker and tells `Truth`, and list it in `EVENTS`. BOOK_STORIES=50 runs more.
"""

import os
import random
from collections import defaultdict
from fractions import Fraction
from itertools import pairwise

import pytest

from approvals import door, entries, intake, splits
from approvals.core.cards import UNDECIDED, Author, Draft, Kind, Status
from approvals.execution.broker import corrections, reconciling
from installation import clock
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.performance import valuations
from ledger.performance.period import load_period
from ledger.postings import Posting
from market.sources.models import PriceBreak
from tests.fakes.kis_account import tick
from tests.history import DAYS, save_closes
from tests.scene import HYNIX, SAMSUNG
from trading_room.upkeep.verify import verify

TICKERS = (SAMSUNG, HYNIX)


class Truth:
    def __init__(self, kis):
        self.kis, self.growth = kis, Fraction(1)
        self.paid_in = self.link_start = self.equity
        self.cost = defaultdict(Fraction, {SAMSUNG: Fraction(21 * 70_000)})

    @property
    def equity(self):
        return self.kis.cash + sum(
            count * self.kis.stocks[code].price for code, count in self.kis.held.items()
        )

    def pay_in(self, amount):
        self.growth *= Fraction(self.equity, self.link_start)
        self.kis.cash += amount
        self.paid_in, self.link_start = self.paid_in + amount, self.equity

    def traded(self, order):
        left = self.kis.shares[order.code]
        if order.side == "buy":
            self.cost[order.code] += order.amount
        else:
            self.cost[order.code] *= Fraction(left, left + order.filled)

    @property
    def return_pct(self):
        return float(self.growth * self.equity / self.link_start - 1) * 100


class Story:
    EVENTS = ("deposit", "withdraw", "dividend", "trade", "funded_buy", "round_trip", "own_order", "mistake")

    def __init__(self, desk, seed):
        self.desk, self.kis, self.random = desk, desk.kis, random.Random(seed)
        self.truth = Truth(desk.kis)
        self.dividends = {}  # amount: ticker
        self.mistakes = []  # versions that the owner has yet to reverse
        self.unbooked = set()  # stocks traded at the broker since the book last agreed
        self.splitting = set()  # not traded meanwhile: such a trade is dated at the split's entry

    def live(self, days):
        for today, tomorrow in pairwise(DAYS[: days + 1]):
            for _ in range(2):
                self.desk.wait(minutes=20)
                getattr(self, self.random.choice(self.EVENTS))()
                self.look()
            if self.random.random() < 0.4:
                self.decide()
            splits_tonight = self.random.random() < 0.2 and self.catch_up()
            for ticker, price in self.desk.prices.items():
                save_closes(ticker, [price], [today])
            clock.simulate(clock.at(tomorrow, 9, 30))
            valuations.refresh(clock.now())
            self.open_market(today, self.random.choice(list(self.kis.held)) if splits_tonight else None)

    def open_market(self, yesterday, splitting):
        for ticker in TICKERS:
            stock = self.kis.stocks[ticker]
            if ticker == splitting:
                ratio = self.random.choice([2, 5])
                base = stock.price // ratio
                PriceBreak.objects.create(
                    ticker=ticker, last_day=yesterday, last_close=stock.price, base_price=base
                )
                self.kis.shares[ticker] *= ratio
                self.kis.average[ticker] /= ratio
                stock.price = base
                self.splitting.add(ticker)
            price = round(stock.price * self.random.uniform(0.94, 1.09))
            stock.base = self.desk.prices[ticker] = price - price % tick(price, etf=False)
            self.kis.trade(ticker, stock.base)
        self.desk.wait()
        splits.attend()

    def look(self):
        reconciling.request()
        self.desk.run(seconds=1)
        self.desk.run(seconds=20)

    # At the broker

    def deposit(self):
        self.truth.pay_in(self.random.randint(1, 200) * 100_000)

    def withdraw(self):
        self.truth.pay_in(-int(self.kis.cash * self.random.uniform(0, 0.6) // 100_000) * 100_000)

    def dividend(self):
        amount = 20_300 + 1_000 * len(self.dividends)
        self.dividends[amount] = self.random.choice(sorted(self.kis.held))
        self.kis.cash += amount

    def outside(self, ticker, shares):
        if shares and ticker not in self.splitting:
            self.truth.traded(self.kis.outside(ticker, "buy" if shares > 0 else "sell", abs(shares)))
            self.unbooked.add(ticker)
            self.desk.wait(seconds=5)

    def affordable(self, ticker, part):
        return int(self.kis.cash * part / self.kis.stocks[ticker].price)

    def trade(self):
        ticker = self.random.choice(TICKERS)
        self.outside(
            ticker, self.random.choice([self.affordable(ticker, 0.3), -(self.kis.held.get(ticker, 0) // 2)])
        )

    def funded_buy(self):
        self.deposit()
        ticker = self.random.choice(TICKERS)
        self.outside(ticker, self.affordable(ticker, 0.9))

    def round_trip(self):
        ticker = self.random.choice(TICKERS)
        shares = self.affordable(ticker, 0.8)
        self.outside(ticker, shares)
        self.outside(ticker, -shares)

    # The owner

    def own_order(self):
        ticker, before = self.random.choice(TICKERS), len(self.kis.orders)
        if ticker in self.unbooked or self.mistakes or not self.affordable(ticker, 0.1):
            return
        try:
            card = self.random.choice([self.desk.buy, self.desk.sell])(ticker, 2)
        except Problem:
            return
        self.desk.approve(card)
        self.desk.run()
        for order in self.kis.orders[before:]:
            self.truth.traded(order)

    def mistake(self):
        ticker, earlier = self.random.choice(TICKERS), clock.at(self.random.choice(DAYS[1:4]))
        posting = self.random.choice(
            [
                Posting(EntryKind.DEPOSIT, amount=7_770_000, at=earlier),
                Posting(EntryKind.WITHDRAWAL, amount=5_550_000, at=earlier),
                Posting(EntryKind.DIVIDEND, ticker, amount=333_000),
                Posting(EntryKind.HOLDING, ticker, 30, 900_000, 30_000),
                Posting(EntryKind.SPLIT, ticker, new_shares=3),
            ]
        )
        is_split = posting.kind is EntryKind.SPLIT
        if posting.ticker in self.splitting or (is_split and ticker in self.unbooked):
            return
        if self.book(Draft(Kind.ENTRY, Author.OWNER, "", postings=(posting,))):
            self.mistakes.append(self.desk.book.version)
            self.splitting |= {ticker} if is_split else set()

    def book(self, draft):
        before = self.desk.book
        try:
            card = intake.submit(draft)
        except Problem:
            assert self.desk.book == before
            return False
        assert self.desk.approve(card)[0].done
        return True

    def decide(self):
        """Reverse the mistakes and answer the waiting cards, each in any order."""
        for version in self.random.sample(self.mistakes, len(self.mistakes)) + self.mistakes[::-1]:
            if version in self.mistakes and self.book(
                entries.reversal(BookEntry.objects.get(version=version))
            ):
                self.mistakes.remove(version)
        assert not self.mistakes
        self.look()
        waiting = [card for card in intake.cards(statuses=UNDECIDED) if card.draft.kind is Kind.ENTRY]
        for card in self.random.sample(waiting, len(waiting)):
            if corrections.is_correction(card) and self.random.random() < 0.15:
                door.reject(card.number, "", "web")
                reconciling.ask_again()
            else:
                self.approve(self.desk.card(card.number))
        splits.attend()
        self.splitting = {row.ticker for row in PriceBreak.objects.filter(state="open")}
        self.look()

    def approve(self, card):
        for question in entries.questions(card) if card.status is Status.OPEN else ():
            cash = question.present.cash
            for ticker in (ticker for amount, ticker in self.dividends.items() if abs(cash - amount) < 400):
                assert door.request_revision(card.number, f"#{question.place + 1} 배당 {ticker}", "web").done
        self.desk.approve(card)

    def catch_up(self):
        for _ in range(8):
            self.decide()
            if self.desk.agrees():
                self.unbooked.clear()
                return True
            for card in intake.cards(statuses=UNDECIDED):
                if card.is_stop:  # an open card holds a fee difference back
                    door.reject(card.number, "", "web")
        raise AssertionError(f"the book never came to agree with the broker: {self.desk.faults}")


@pytest.mark.parametrize("seed", range(int(os.environ.get("BOOK_STORIES", "2"))))
def test_book_profit_and_return_equal_an_independent_calculation(desk, seed):
    story = Story(desk, seed)
    story.live(days=6)
    story.catch_up()
    truth, book, period = story.truth, desk.book, load_period()
    assert (book.cash, desk.held) == (desk.kis.cash, desk.kis.held)
    costs = {ticker: book.position(ticker).cost for ticker in TICKERS}
    assert costs == pytest.approx({ticker: float(truth.cost[ticker]) for ticker in TICKERS}, abs=10)
    assert (period.equity, period.profit) == (truth.equity, truth.equity - truth.paid_in)
    assert book.realised + truth.equity - book.cash - sum(costs.values()) == period.profit
    # A few won of fee differences are booked a moment after the trades that caused them.
    assert period.return_pct == pytest.approx(truth.return_pct, abs=0.002)
    assert verify() == []
