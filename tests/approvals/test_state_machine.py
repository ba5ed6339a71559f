"""Whatever the owner, the agents and the market do, in whatever order, the desk's promises hold."""

from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from msgspec.structs import replace

from approvals.core import approving, declining, raising, release, stops, triggers, upkeep
from approvals.core.cards import Author, Draft, Kind
from approvals.core.conditions import Condition, Trigger
from approvals.core.desk import Desk
from approvals.core.events import Action, CardEvent, EntryEvent, OrderEvent
from approvals.core.orders import SENT, State
from approvals.preferences import CardPreferences
from installation import clock
from installation.problems import Problem
from ledger.book import Book, EntryKind, Position
from ledger.guard import Standing
from ledger.postings import Posting
from ledger.sizing import By, Intent
from ledger.terms import Mode, Plan, Side
from market import ticks
from market.calendar import Calendar
from market.conditions import Conditions
from market.money import Money
from market.quotes import Quote

CASH = 5_000_000
PRICES = {"000010": 1_995, "000020": 23_200, "000030": 199_900, "000040": 70_000}
CALENDAR = Calendar()
# The price's moves in percent, a minute apart, and what is wrong with its quotes.
FLAWS = {
    "halted": ((2, 0), {"halted": True}),
    "stale": ((2, 0), {"age": timedelta(minutes=3)}),
    "old trade": ((2, 0), {"traded_ago": timedelta(minutes=11)}),
    "wild": ((10,), {}),
    "split": ((50, 0), {}),
}
tickers = st.sampled_from(list(PRICES))
intents = st.one_of(
    st.builds(
        Intent, tickers, st.just(Side.BUY), st.just(By.WEIGHT), st.sampled_from([10, 30, 60]).map(Decimal)
    ),
    st.builds(
        Intent, tickers, st.just(Side.SELL), st.just(By.RATIO), st.sampled_from(["0.5", "1"]).map(Decimal)
    ),
    st.builds(Intent, tickers, st.sampled_from(Side), st.just(By.SHARES), st.integers(1, 30).map(Decimal)),
)


class Promises(RuleBasedStateMachine):
    """A desk, a broker, and what must hold after every step. Nothing here asks a watch for its own verdict."""

    def start(self, mode, held=0, **preferences):
        self.prices, self.now = dict(PRICES), clock.at(date(2026, 3, 9), 10)
        self.desk = Desk(
            Conditions(self.now, CALENDAR),
            Book(
                cash=CASH, positions={t: Position(held, held * price) for t, price in PRICES.items() if held}
            ),
            plans={ticker: Plan(ticker, Decimal(20)) for ticker in PRICES},
            universe=set(PRICES),
            standing=Standing(mode, mode),
            rules=CardPreferences(**preferences),
        )
        self.approved, self.cash, self.shares = {}, CASH, dict.fromkeys(PRICES, held)
        self.sent, self.fired, self.standing, self.approved_at, self.withdrawn = {}, {}, {}, {}, set()
        self.refresh()

    def refresh(self, halted=False, age=timedelta(), traded_ago=timedelta()):
        quotes = {
            ticker: Quote(ticker, price, self.now - age - traded_ago, self.now - age, halted=halted)
            for ticker, price in self.prices.items()
        }
        self.desk.move_to(Conditions(self.now, CALENDAR, quotes), dict(self.prices))

    def stand(self, ticker, trigger, shares, days, buys, slack=3):
        """Approved at once, so that many stand. With `buys`, a limit is a buy and a stop comes with its buy."""
        side = Side.BUY if trigger is Trigger.BUY_BELOW or (buys and trigger is Trigger.LIMIT) else Side.SELL
        rises = side is Side.SELL and not trigger.is_stop
        level = Money(self.prices[ticker] * (101 if rises else 99) // 100)
        intent, guards = Intent(ticker, side, By.SHARES, Decimal(shares)), buys and trigger is Trigger.STOP
        condition = Condition(intent, trigger, level, Decimal(1), Decimal(slack), days, guards)
        bought = (replace(intent, side=Side.BUY),) * guards
        with suppress(Problem):
            draft = Draft(Kind.STANDING, Author.OWNER, "", intents=bought, conditions=(condition,))
            number = raising.submit(self.desk, draft).number
            approving.approve(self.desk, {number: 1}, "web")
            return number

    @precondition(lambda self: self.desk.active_orders() and self.desk.standing.mode is not Mode.PAPER)
    @rule(part=st.sampled_from([0, 0.5, 1]), ends=st.booleans())
    def broker_works(self, part, ends):
        if sent := release.advance(self.desk, to_broker=True):
            assert not self.desk.standing.paused
            if sent.side is Side.BUY:
                self.floor_holds(self.desk.book.cash - sent.quantity * sent.price)
        for order in [order for order in self.desk.active_orders() if order.state in SENT][:1]:
            filled = max(order.filled, int(order.quantity * part))
            state = State.FILLED if filled == order.quantity else State.CANCELLED if ends else State.WORKING
            release.report(self.desk, order, state, filled, filled * order.price)

    def floor_holds(self, cash):
        equity = cash + sum(self.desk.book.position(t).quantity * price for t, price in self.prices.items())
        assert cash * 100 >= equity * 15

    @invariant()
    def every_won_is_approved_and_accounted_for(self):
        for event in self.desk.take_events():
            if isinstance(event, CardEvent) and event.action is Action.APPROVED:
                assert event.at < event.card.expires_at
                self.approved[event.card.number, event.card.revision] = event.card
                self.approved_at[event.card.number, event.card.revision] = event.at
            elif isinstance(event, CardEvent) and event.action is Action.WITHDRAWN:
                self.withdrawn.add((event.card.number, event.card.revision))
            elif isinstance(event, CardEvent) and event.action is Action.TRIGGERED:
                self.note_trigger(event)
            elif isinstance(event, OrderEvent):
                self.check_standing_order(event.order)
            elif isinstance(event, EntryEvent):
                self.account_for(event)
        book = self.desk.book
        assert book.cash == self.cash >= 0
        assert {ticker: book.position(ticker).quantity for ticker in PRICES} == self.shares
        assert min(self.shares.values()) >= 0
        assert self.desk.portfolio().free_cash >= 0
        assert sum(card.is_stop for card in self.desk.open_cards()) <= 1
        asked = {(leg.ticker, leg.side) for card in self.desk.open_cards() for leg in card.legs}
        assert len(asked) == len(dict(asked))  # one side of a stock at a time
        buys = [each for card in self.desk.cards.values() for each in card.standing if each.side is Side.BUY]
        assert book.cash - self.desk.portfolio().free_cash >= sum(
            each.shares * each.level.units for each in buys
        )
        for card in self.desk.cards.values():
            for watch in card.standing:
                key = card.number, card.revision, watch.leg
                assert watch.shares <= self.standing.setdefault(key, watch.shares)
                self.standing[key] = watch.shares
                assert (
                    watch.side is Side.BUY
                    or watch.phase == "pending"
                    or watch.shares <= self.shares[watch.ticker]
                )

    def note_trigger(self, event):
        card = event.card
        new = [
            each
            for each in card.watches
            if each.fired and (card.number, card.revision, each.leg) not in self.fired
        ]
        (watch,) = new  # so none fires twice
        approved = self.approved[card.number, card.revision].watch_of(watch.leg)
        assert watch.level == approved.level or (approved.trail_pct and watch.level > approved.level)
        price, level = watch.fired.price.units, watch.level.units
        assert price >= level if watch.side is Side.SELL and not watch.trigger.is_stop else price <= level
        assert not self.desk.standing.paused
        self.within_terms(approved, (card.number, card.revision), event.at, level, price)
        self.fired[card.number, card.revision, watch.leg] = level

    def check_standing_order(self, order):
        approved = self.approved[order.number, order.revision].watch_of(order.leg)
        if approved and order.sent_at:
            assert order.quantity <= approved.shares
            if order.key not in self.sent:
                self.within_terms(approved, order.key[:2], order.sent_at, self.fired[order.key], order.price)
            assert self.sent.setdefault(order.key, order.sent_at) == order.sent_at

    def within_terms(self, approved, card, at, level, price):
        assert card not in self.withdrawn
        assert at <= approved.until
        assert approved.trigger is Trigger.LIMIT or at <= self.approved_at[card] + timedelta(
            days=approved.days
        )
        worse_by = price - level if approved.side is Side.BUY else level - price
        assert worse_by * 100 <= level * approved.slack_pct

    def account_for(self, event):
        entry, order = event.entry, event.order
        if order is None:
            (posting,) = self.approved[event.number, 1].draft.postings
            self.cash += posting.amount if posting.kind is EntryKind.DEPOSIT else -posting.amount
            return
        card = self.approved[order.number, order.revision]
        watch = card.watch_of(order.leg)
        leg = watch or card.legs[order.leg]
        assert (leg.ticker, leg.side is Side.BUY) == (entry.ticker, entry.quantity > 0)
        assert order.filled <= (watch.shares if watch else leg.quantity)
        assert watch or abs(entry.price - leg.price) <= leg.price * 0.03 + ticks.tick_size(entry.price)
        self.cash -= entry.quantity * entry.price + entry.fee + entry.tax
        self.shares[entry.ticker] += entry.quantity
        if entry.quantity > 0 and self.desk.standing.mode is Mode.PAPER:
            self.floor_holds(self.desk.book.cash)


class Room(Promises):
    @initialize(mode=st.sampled_from([Mode.PAPER, Mode.PAPER, Mode.KIS_MOCK]), waits=st.booleans())
    def open(self, mode, waits):
        self.start(mode, paper_waits_for_open=waits)
        self.raise_card([Intent(ticker, Side.BUY, By.WEIGHT, Decimal(20)) for ticker in list(PRICES)[:3]])

    @rule(
        ticker=tickers,
        trigger=st.sampled_from(Trigger),
        shares=st.integers(1, 30),
        days=st.sampled_from([1, 30]),
        buys=st.booleans(),
    )
    def raise_standing_order(self, ticker, trigger, shares, days, buys):
        self.stand(ticker, trigger, shares, days, buys)

    @rule(legs=st.lists(intents, min_size=1, max_size=2))
    def raise_card(self, legs):
        with suppress(Problem):
            raising.submit(self.desk, Draft(Kind.TRADE, Author.MANAGER, "", intents=tuple(legs)))

    @rule(pct=st.sampled_from([-8, -2, -2, 2, 2]), halted=st.sampled_from([False, False, False, True]))
    def move_market(self, pct, halted):
        self.now += timedelta(minutes=1)
        self.prices = {t: ticks.round_down(price * (100 + pct) // 100) for t, price in self.prices.items()}
        self.refresh(halted)
        fired = triggers.check(self.desk)
        assert not (fired and halted)
        self.refresh()

    @rule(kind=st.sampled_from([EntryKind.DEPOSIT, EntryKind.WITHDRAWAL]), amount=st.integers(1, CASH))
    def raise_cash_card(self, kind, amount):
        with suppress(Problem):
            raising.submit(
                self.desk, Draft(Kind.ENTRY, Author.OWNER, "", postings=(Posting(kind, amount=amount),))
            )

    @precondition(lambda self: self.desk.cards)
    @rule(count=st.integers(1, 3), newest_first=st.booleans())
    def approve(self, count, newest_first):
        cards = sorted(self.desk.cards.values(), key=lambda card: card.number, reverse=newest_first)[:count]
        approving.approve(self.desk, {card.number: card.revision for card in cards}, "web")

    @precondition(lambda self: self.desk.cards)
    @rule(action=st.sampled_from([Action.REJECTED, Action.WITHDRAWN]))
    def reject(self, action):
        declining.decline(self.desk, max(self.desk.cards), action, "", "web")

    @rule(ticker=tickers, pct=st.sampled_from([-12, -3, -1, 2, 4]))
    def move_price(self, ticker, pct):
        self.prices[ticker] = ticks.round_down(self.prices[ticker] * (100 + pct) // 100)
        self.refresh()
        upkeep.tidy(self.desk)
        triggers.check(self.desk)
        stops.check(self.desk)

    @rule(minutes=st.sampled_from([1, 31, 7 * 60, 16 * 60 + 5, 72 * 60]))
    def pass_time(self, minutes):
        self.now += timedelta(minutes=minutes)
        self.refresh()
        release.advance(self.desk)

    @rule(paused=st.sampled_from([True, False, False]))
    def pause_or_resume(self, paused):
        if paused:
            declining.pause(self.desk)
        else:
            self.desk.standing = replace(self.desk.standing, paused=False)


class StandingOrders(Promises):
    """Among all else that happens in the room, few orders meet their price. Here each step takes one to it."""

    TICKER = "000020"

    @initialize(mode=st.sampled_from([Mode.PAPER, Mode.KIS_MOCK, Mode.KIS_MOCK]))
    def open(self, mode):
        self.start(mode, held=40)

    def minute(self, pct=0, **flaw):
        """Whether an order fired."""
        self.now += timedelta(minutes=1)
        self.prices[self.TICKER] = ticks.round_down(int(self.prices[self.TICKER] * (100 + pct) / 100))
        self.refresh(**flaw)
        fired = triggers.check(self.desk)
        self.every_won_is_approved_and_accounted_for()
        return fired

    @rule(
        trigger=st.sampled_from(Trigger),
        shares=st.integers(1, 12),
        buys=st.booleans(),
        slack=st.sampled_from([1, 3]),
        then=st.sampled_from(["reached", "gap", "slips", "withdrawn", "term", "last minute", "sold", *FLAWS]),
    )
    def live(self, trigger, shares, buys, slack, then):
        self.minute()
        self.minute()  # so that the true price is believed
        number = self.stand(
            self.TICKER, trigger, shares, 1 if then in ("term", "last minute") else 30, buys, slack
        )
        towards = 1 if trigger is Trigger.TAKE_PROFIT or (trigger is Trigger.LIMIT and not buys) else -1
        self.every_won_is_approved_and_accounted_for()
        if then in FLAWS:
            true, (pct, *later), flaw = dict(self.prices), *FLAWS[then]
            assert not any(self.minute(each, **flaw) for each in (pct * towards, *later))
            self.prices = true
            self.refresh()
            return
        if then == "withdrawn" and number:
            declining.decline(self.desk, number, Action.WITHDRAWN, "", "web")
        elif then in ("term", "last minute"):
            self.now += timedelta(days=1, minutes=-2 * (then == "last minute"))
        elif then == "sold":
            self.sell_all_but(shares - 1)
        self.minute(towards * (8 if then == "gap" else 1.8))
        # The price and the clock move on before the order leaves.
        self.minute(-2.5 if trigger.is_stop or towards > 0 else 2.5) if then == "slips" else self.minute()
        self.minute()
        for _ in range(3):
            self.broker_works(1, True)

    def sell_all_but(self, left):
        with suppress(Problem):
            sale = Intent(self.TICKER, Side.SELL, By.SHARES, Decimal(max(1, self.shares[self.TICKER] - left)))
            card = raising.submit(self.desk, Draft(Kind.TRADE, Author.OWNER, "", intents=(sale,)))
            approving.approve(self.desk, {card.number: 1}, "web")
            self.broker_works(1, True)


TestRoom, TestStandingOrders = Room.TestCase, StandingOrders.TestCase
TestRoom.settings = settings(derandomize=True, max_examples=80, stateful_step_count=40, deadline=None)
TestStandingOrders.settings = settings(
    derandomize=True, max_examples=60, stateful_step_count=8, deadline=None
)
