"""A paper account on a simulated clock, with prices that a test sets."""

from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pytest

from approvals import door, intake, room
from approvals.core.cards import Author, Draft, Kind
from approvals.execution.opening import open_account
from approvals.models import Message, Proposal
from installation import clock
from ledger import records
from ledger.sizing import By, Intent
from ledger.terms import Mode, Plan, Side
from market import bars, store
from market.feed import current_feed
from market.models import Instrument

MONDAY = date(2026, 3, 9)
SAMSUNG, HYNIX, EPIS = "005930", "000660", "0126Z0"
COMPANIES = {
    SAMSUNG: ("삼성전자", 70_000, 30),
    HYNIX: ("SK하이닉스", 100_000, 30),
    EPIS: ("삼성에피스홀딩스", 10_000, 0),
}


class Scene:
    def __init__(self, mode=Mode.PAPER, cash=20_000_000):
        clock.simulate(clock.at(MONDAY, 10))
        self.prices = {ticker: price for ticker, (_, price, _) in COMPANIES.items()}
        Instrument.objects.bulk_create(Instrument(ticker, name) for ticker, (name, _, _) in COMPANIES.items())
        open_account(
            mode, cash, [Plan(ticker, Decimal(anchor)) for ticker, (_, _, anchor) in COMPANIES.items()]
        )
        self.wait()

    def price(self, ticker, price):
        self.prices[ticker] = price
        self.wait()

    def wait(self, **length):
        """Let time pass; every ticker trades at its price up to the new moment."""
        clock.simulate(clock.now() + timedelta(**length))
        now = int(clock.now().timestamp())
        flat = {
            t: np.array([[at, p, p, p, p, 100] for at in (now - 300, now - 1)])
            for t, p in self.prices.items()
        }
        store.save_bars({ticker: bars.from_rows(rows) for ticker, rows in flat.items()})
        return current_feed().quotes(self.prices)

    def propose(self, ticker, side, shares, author=Author.OWNER, **more):
        intent = Intent(ticker, side, By.SHARES, Decimal(shares))
        return intake.submit(
            Draft(Kind.TRADE, author, "수요가 늘고 있습니다.", "수요 둔화", (intent,), **more)
        )

    def buy(self, ticker=SAMSUNG, shares=10, **more):
        return self.propose(ticker, Side.BUY, shares, **more)

    def sell(self, ticker=SAMSUNG, shares=10, **more):
        return self.propose(ticker, Side.SELL, shares, **more)

    def approve(self, *cards):
        """Approve cards at their present revisions."""
        seen = {card.number: self.card(card.number).revision for card in cards}
        with door.deciding(seen) as desk:
            return door.approve(desk, seen, "web")

    def hold(self, ticker=SAMSUNG, shares=10):
        assert self.approve(self.buy(ticker, shares))[0].done

    def type(self, text, **line):
        room.hear(room.Line(text, **line))

    def card(self, number):
        return Proposal.objects.get(number=number).card

    @property
    def book(self):
        return records.load_book()

    @property
    def said(self):
        return list(Message.objects.order_by("pk").values_list("text", flat=True))


@pytest.fixture
def scene(db):
    yield Scene()
    clock.simulate(None)
