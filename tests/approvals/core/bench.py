"""A desk in memory, with prices and a broker that the test plays by hand."""

from datetime import timedelta
from decimal import Decimal

import pytest
from msgspec.structs import replace

from approvals.core import approving, raising, release, stops, upkeep
from approvals.core.cards import Author, Draft, Kind
from approvals.core.desk import Desk
from approvals.core.events import BlockEvent, CardEvent, EntryEvent
from approvals.core.orders import State
from approvals.preferences import CardPreferences
from installation import clock
from installation.problems import Problem, codes_of
from ledger.book import Book, Entry, EntryKind, Position
from ledger.guard import Standing
from ledger.postings import Posting
from ledger.preferences import TradingPreferences
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, AccountKind, AccountTerms, Mode, Plan
from market.calendar import Calendar
from market.conditions import Conditions
from market.quotes import Quote
from tests.scene import COMPANIES, MONDAY, SAMSUNG

CALENDAR = Calendar()


class Bench:
    """`held` shares cost today's price. Other keywords are preferences, of cards or of trading."""

    def __init__(self, mode=Mode.PAPER, held=None, cash=20_000_000, **preferences):
        self.prices = {ticker: price for ticker, (_, price, _) in COMPANIES.items()}
        self.now, self.quoted = clock.at(MONDAY, 10), {}
        positions = {
            ticker: Position(shares, shares * self.prices[ticker]) for ticker, shares in (held or {}).items()
        }
        trading = {
            name: preferences.pop(name) for name in set(preferences) & set(TradingPreferences.model_fields)
        }
        self.desk = Desk(
            Conditions(self.now, CALENDAR),
            Book(cash=cash, positions=positions),
            plans={ticker: Plan(ticker, Decimal(anchor)) for ticker, (_, _, anchor) in COMPANIES.items()},
            universe=set(COMPANIES),
            names={ticker: name for ticker, (name, _, _) in COMPANIES.items()},
            standing=Standing(mode, mode, live_enabled=True),
            rules=CardPreferences(**preferences),
            trading=TradingPreferences(**trading),
        )
        self.wait()

    def wait(self, **length):
        self.now += timedelta(**length)
        quotes = {
            ticker: replace(Quote(ticker, price, self.now, self.now), **self.quoted.get(ticker, {}))
            for ticker, price in self.prices.items()
        }
        self.desk.move_to(Conditions(self.now, CALENDAR, quotes, lambda _: self.now), dict(self.prices))

    def price(self, ticker, price, **quoted):
        self.prices[ticker], self.quoted[ticker] = price, quoted
        self.wait()

    def stand(self, **changes):
        self.desk.standing = replace(self.desk.standing, **changes)

    def submit(self, *intents, kind=Kind.TRADE, author=Author.OWNER, **more):
        return raising.submit(self.desk, Draft(kind, author, "", intents=intents, **more))

    def buy(self, ticker=SAMSUNG, shares=10, **more):
        return self.submit(Intent(ticker, BUY, By.SHARES, Decimal(shares)), **more)

    def sell(self, ticker=SAMSUNG, shares=10, **more):
        return self.submit(Intent(ticker, SELL, By.SHARES, Decimal(shares)), **more)

    def post(self, kind, *fields, **more):
        return self.submit(kind=Kind.ENTRY, postings=(Posting(kind, *fields, **more),))

    def approve(self, *cards):
        """The first card's outcome."""
        return approving.approve(self.desk, {each.number: self.card(each).revision for each in cards}, "web")[
            0
        ]

    def fall(self, prices=()):
        """The stop card, after a check at these prices."""
        self.prices.update(prices)
        self.wait(minutes=1)
        upkeep.tidy(self.desk)
        stops.check(self.desk)
        return stops.stop_card(self.desk)

    def send(self, *cards):
        """Approve the cards, and give the next order that leaves for the broker."""
        assert not cards or self.approve(*cards).done
        return release.advance(self.desk, to_broker=True)

    def fill(self, order, shares, state=None):
        state = state or (State.FILLED if shares == order.quantity else State.WORKING)
        return release.report(self.desk, self.desk.orders[order.key], state, shares, shares * order.price)

    def card(self, card):
        """As it last stood, even if the desk has forgotten it."""
        return [each.card for each in self.events(CardEvent) if each.card.number == card.number][-1]

    def events(self, kind):
        return [event for event in self.desk.events if isinstance(event, kind)]

    @property
    def entries(self):
        return [event.entry for event in self.events(EntryEvent)]

    @property
    def blocks(self):
        return [event.block.reason.code for event in self.events(BlockEvent)]

    def held(self, ticker):
        return self.desk.book.position(ticker).quantity


def refusal(attempt, *arguments, **more):
    """The codes of the reason why it was refused."""
    with pytest.raises(Problem) as raised:
        attempt(*arguments, **more)
    return codes_of(raised.value.reason)


GENERAL, ISA, PENSION = 1, 2, 3


def with_accounts(cash, held=None, kis=None, **preferences):
    """Tracked accounts with this cash, but for the one at KIS. `held` is by account and ticker."""
    bench = Bench(Mode.KIS_LIVE if kis else Mode.TRACKED, cash=0, **preferences)
    desk, kinds = bench.desk, dict(enumerate(AccountKind, 1))
    desk.accounts = {
        each: AccountTerms(
            each, kinds[each].label, kinds[each], Mode.KIS_LIVE if each == kis else Mode.TRACKED
        )
        for each in cash
    }
    bench.stand(account=kis or min(cash))
    desk.today.account = desk.standing.account
    for account, won in cash.items():
        desk.book = desk.book.after(Entry(EntryKind.DEPOSIT, bench.now, cash=won, account=account))
    for (account, ticker), shares in (held or {}).items():
        cost = shares * bench.prices[ticker]
        desk.book = desk.book.after(
            Entry(EntryKind.HOLDING, bench.now, ticker, shares, 0, cost, account=account)
        )
    return bench
