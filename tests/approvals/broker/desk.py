"""A KIS account that holds 21 shares of 삼성전자, on a simulated clock, with the fake broker behind it."""

import pytest

from approvals import intake
from approvals.core.cards import Author, Draft, Kind
from approvals.execution.broker import driver
from approvals.models import Message, OrderRow, Proposal
from installation import clock
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.terms import Mode
from tests.scene import COMPANIES, SAMSUNG, Scene


class BrokerScene(Scene):
    def __init__(self, kis):
        self.kis = kis
        for ticker, (name, price, _) in COMPANIES.items():
            kis.add(ticker, name, price, held=21 if ticker == SAMSUNG else 0)
        super().__init__(Mode(kis.mode))
        holding = Posting(EntryKind.HOLDING, SAMSUNG, 21, 21 * 70_000, 70_000)
        self.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "보유 종목", postings=(holding,))))
        driver.run()

    def price(self, ticker, price, depth=None):
        self.kis.trade(ticker, price, depth)
        super().price(ticker, price)

    def run(self, **wait):
        if wait:
            self.wait(**wait)
        driver.run()

    def order(self, card):
        """Approve the card, and let the driver have one round."""
        assert all(outcome.done for outcome in self.approve(card)), self.said[-1]
        self.run()

    def status(self, card):
        return self.card(card.number).status

    @property
    def newest(self):
        return Proposal.objects.latest("number").card

    @property
    def last_order(self):
        return OrderRow.objects.latest("pk")

    @property
    def faults(self):
        return list(Message.objects.filter(kind="fault").order_by("pk").values_list("text", flat=True))

    @property
    def held(self):
        return {ticker: position.quantity for ticker, position in self.book.positions.items()}

    def agrees(self):
        return (self.book.cash, self.held) == (self.kis.cash, self.kis.held)


@pytest.fixture
def desk(kis):
    yield BrokerScene(kis)
    clock.simulate(None)


@pytest.fixture
def live_desk(live_kis, monkeypatch):
    monkeypatch.setenv("TRADING_ROOM_LIVE", "1")
    yield BrokerScene(live_kis)
    clock.simulate(None)
