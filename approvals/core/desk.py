"""The working set that every rule reads and changes: the ledger, live cards and their orders."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from approvals.core import cards, orders
from approvals.core.cards import Card
from approvals.core.conditions import Watch
from approvals.core.events import Action, BlockEvent, CardEvent, EntryEvent, Event, OrderEvent
from approvals.core.orders import Order, OrderKey
from approvals.preferences import CardPreferences
from approvals.reasons import Why
from installation.clock import at, day_of
from installation.problems import Reason, codes_of
from ledger import guard
from ledger.book import Book, Entry, EntryKind
from ledger.costs import Costs
from ledger.guard import Block, Standing, Trade
from ledger.journal import Journal
from ledger.portfolio import Portfolio, Reservation
from ledger.postings import Rates
from ledger.preferences import TradingPreferences
from ledger.sizing import Leg
from ledger.terms import BUY, FIRST_ACCOUNT, AccountTerms, Capabilities, Mode, Plan, Principles, Side
from market.calendar import DAY
from market.conditions import Conditions
from market.money import NO_DOLLARS


@dataclass
class Today:
    """What the daily limits remember. A desk tells it as things happen, and loading tells it the day's rows."""

    day: date
    buy_cards: int = 0
    declined: set[tuple[str, Side]] = field(default_factory=set)
    silenced_stops: set[str] = field(default_factory=set)
    sold: set[str] = field(default_factory=set)
    ordered_won: int = 0  # of buys sent to the broker
    account: int = FIRST_ACCOUNT  # the one at that broker

    def remember_order(self, order: Order, before: Order | None = None) -> None:
        """An order sent today, and how it last stood."""
        if order.side is BUY and order.account == self.account:
            self.ordered_won += order.committed - (before.committed if before else 0)

    def remember_entry(self, entry: Entry) -> None:
        if entry.kind is EntryKind.SELL and not entry.reverses:
            self.sold.add(entry.ticker)

    def remember_declined(self, card: Card) -> None:
        self.declined |= {(leg.ticker, leg.side) for leg in card.legs}
        if card.is_stop:
            self.silenced_stops |= {leg.ticker for leg in card.legs}


@dataclass
class Desk:
    market: Conditions
    book: Book
    prices: Mapping[str, int] = field(default_factory=dict)
    plans: dict[str, Plan] = field(default_factory=dict)
    principles: Principles = field(default_factory=Principles)
    universe: set[str] = field(default_factory=set)
    names: Mapping[str, str] = field(default_factory=dict)
    standing: Standing = field(default_factory=Standing)
    rules: CardPreferences = field(default_factory=CardPreferences)
    trading: TradingPreferences = field(default_factory=TradingPreferences)
    cards: dict[int, Card] = field(default_factory=dict)  # live, or with an order under way
    orders: dict[OrderKey, Order] = field(default_factory=dict)  # of approvals that have not ended
    next_number: int = 1
    events: list[Event] = field(default_factory=list)
    saved_journal: Callable[[datetime], Journal] = lambda since: {}
    doubts: dict[int, str] = field(default_factory=dict)  # why a card may not be approved at this moment
    accounts: Mapping[int, AccountTerms] = field(default_factory=dict)
    rate: Decimal | None = None  # the latest USD/KRW
    saved_rates: Rates = lambda moment: None
    themes: Mapping[str, str] = field(default_factory=dict)
    saved_lapsed: Callable[[datetime], Sequence[Order]] = lambda since: ()

    def __post_init__(self) -> None:
        self.now = self.market.now
        self._last = Portfolio(self.book)
        self._start_day()

    def move_to(self, market: Conditions, prices: Mapping[str, int]) -> None:
        """For a desk that outlives one moment."""
        self.market, self.now, self.prices = market, market.now, prices
        if not self.is_today(self.now):
            self._start_day()

    def _start_day(self) -> None:
        self.today = Today(day_of(self.now), account=self.standing.account)
        self._midnight = at(self.today.day)
        self._next_midnight = self._midnight + DAY
        self._costs: Costs | None = None

    @property
    def costs(self) -> Costs:
        """Today's. Most days of a replay have no use for them."""
        if self._costs is None:
            self._costs = Costs.on(self.today.day, self.market.calendar, self.trading, self.accounts.values())
        return self._costs

    @costs.setter
    def costs(self, costs: Costs) -> None:
        self._costs = costs

    def is_today(self, moment: datetime) -> bool:
        return self._midnight <= moment < self._next_midnight

    def rate_on(self, moment: datetime) -> Decimal | None:
        return (self.is_today(moment) and self.rate) or self.saved_rates(moment)

    def name(self, ticker: str) -> str:
        return self.names.get(ticker, ticker)

    def is_timed_daily(self, ticker: str) -> bool:
        return ticker in self.plans and self.plans[ticker].strategy.is_daily

    def paper_waits(self, ticker: str, rule_timed: bool) -> bool:
        """Whether a paper order approved out of hours waits for the open. A daily rule's does, as in its replay."""
        return self.rules.paper_waits_for_open or (rule_timed and self.is_timed_daily(ticker))

    def listed(self, tickers: Iterable[str]) -> str:
        return ", ".join(map(self.name, tickers))

    def active_orders(self) -> list[Order]:
        return [order for order in self.orders.values() if order.state in orders.ACTIVE]

    def lapsed_todos(self) -> list[Order]:
        """The recent ones that nobody has answered. The book may lack their trades."""
        if not (self.accounts and any(each.mode.broker.by_hand for each in self.accounts.values())):
            return []
        known = {order.key: order for order in self.saved_lapsed(self.now - orders.STILL_ASKED)}
        known |= {each.order.key: each.order for each in self.events if isinstance(each, OrderEvent)}
        return [order for order in known.values() if order.state is orders.State.UNANSWERED]

    def orders_of(self, number: int, revision: int) -> list[Order]:
        found = []
        for order in self.orders.values():
            if order.number == number and order.revision == revision:
                found.append(order)
        return found

    def portfolio(self, reserving: list[Order] | None = None) -> Portfolio:
        """With cash and shares set aside for `reserving`: by default, every active order.

        A standing buy's cash is always set aside. A standing sale claims no shares until it is an order.
        """
        if reserving is None and self.orders:
            reserving = self.active_orders()
        reserved = tuple(map(self._reservation, reserving)) if reserving else ()
        for card in self.cards.values():
            if card.watches:
                reserved += tuple([each.reservation for each in card.standing if each.cash])
        current = Portfolio(
            self.book,
            self.plans,
            self.principles,
            self.prices,
            self.universe,
            reserved,
            self.standing.disputed,
            self.standing.sellable,
            self.rate,
            self.accounts,
            self.standing.account,
            self.names,
            self.themes,
        )
        # If nothing has changed, the last one serves again, with its equity already summed.
        if self.prices is not self._last.prices or current != self._last:
            self._last = current
        return self._last

    def _reservation(self, order: Order) -> Reservation:
        costs, ticker = self.costs.of(order.account), order.ticker
        usd_fee = costs.usd_fee(ticker, order.usd_price * order.quantity) if order.rate else NO_DOLLARS
        return order.reservation(costs.fee(ticker, order.quantity * order.price), usd_fee)

    @property
    def has_several_accounts(self) -> bool:
        return len(self.accounts) > 1 and sum(not each.closed for each in self.accounts.values()) > 1

    def standing_of(self, account: int | None) -> Standing:
        """`standing` is one account's. The others have no broker to ask, nor has a trade that awaits its account."""
        standing = self.standing
        if account == standing.account or not self.accounts:
            return standing
        if not (account in self.accounts or self.has_several_accounts):
            return standing
        mode = self.accounts[account].mode if account and account in self.accounts else Mode.TRACKED
        return Standing(mode, mode, standing.live_enabled, standing.paused, account=account or 0)

    def broker_of(self, account: int | None) -> Capabilities:
        return self.standing_of(account).mode.broker

    def mode_for(self, legs: Sequence[Leg | Watch]) -> Mode:
        """A card's mode: the connected broker's, if any of its legs goes there."""
        for leg in legs:
            if leg.account == self.standing.account:
                return self.standing.mode
        return self.standing_of(legs[0].account).mode if legs else self.standing.mode

    def approved_mode(self, card: Card, account: int) -> Mode:
        """What the owner was told that the account's leg would trade in."""
        return card.mode if account == self.standing.account else self.standing_of(account).mode

    def buy_caps(self) -> list[tuple[Reason, int]]:
        """With real money: the won that one buy may spend, then the won left of the day's cap."""
        if not self.standing.mode.broker.orders_real_money:
            return []
        order_cap, daily_cap = self.trading.live_order_cap, self.trading.live_daily_cap
        return [
            (Why.ORDER_CAP(cap=order_cap), order_cap),
            (Why.DAILY_CAP(cap=daily_cap), daily_cap - self.today.ordered_won),
        ]

    def open_cards(self) -> list[Card]:
        return [card for card in self.cards.values() if card.is_open(self.now)]

    def cards_on(self, ticker: str) -> list[Card]:
        """Those that trade it, or only touch its anchor or its book entries."""
        found = []
        for card in self.cards.values():
            if ticker in card.preview.anchors_seen:
                found.append(card)
        return found

    def blocked(self, trade: Trade, portfolio: Portfolio) -> Block | None:
        return guard.check(
            guard.Case(trade, portfolio, self.standing_of(trade.account), self.market, self.trading)
        )

    def record_block(self, block: Block, number: int | None = None, stop: bool = False) -> str:
        """Keep the audit trail, and give the sentence for the owner."""
        self.events.append(BlockEvent(self.now, block, number, stop))
        return Why.ABOUT(name=self.name(block.ticker), cause=block.reason)

    def add_card(self, card: Card) -> Card:
        self.cards[card.number] = card
        self.next_number = card.number + 1
        self.today.buy_cards += card.counts_towards_limit
        self.events.append(CardEvent(self.now, card, Action.RAISED))
        return card

    def change_card(
        self,
        card: Card,
        action: Action,
        words: str = "",
        channel: str = "",
        said: str = "",
        rings: bool = False,
        **changes: Any,
    ) -> Card:
        if (note := changes.get("note")) is not None:
            changes.setdefault("note_codes", codes_of(note) if note else ())
            changes["note"] = str(note)
        changed = replace(card, **changes)
        if changed.status not in cards.TRANSITIONS.get(self.cards[card.number].status, ()):
            raise ValueError(f"card {card.number} cannot go from {card.status} to {changed.status}")
        self.cards[card.number] = changed
        self.events.append(CardEvent(self.now, changed, action, words, channel, said, rings))
        if changed.status not in cards.LIVE:
            self.forget_if_over(card.number)
        return changed

    def tell(self, number: int, said: str) -> None:
        """Ring the owner about a card that has just changed, and may be over."""
        card = next(
            each.card
            for each in reversed(self.events)
            if isinstance(each, CardEvent) and each.card.number == number
        )
        self.events.append(CardEvent(self.now, card, Action.WATCHED, said=said, rings=True))

    def forget_if_over(self, number: int) -> None:
        if self.cards[number].status in cards.LIVE:
            return
        own = []
        for key, order in self.orders.items():
            if order.number == number:
                if order.state in orders.ACTIVE:
                    return
                own.append(key)
        del self.cards[number]
        for key in own:
            del self.orders[key]

    def add_order(self, order: Order) -> None:
        self._keep(order.key, order)

    def _keep(self, key: OrderKey, order: Order) -> None:
        if order.side is BUY and order.sent_at and self.is_today(order.sent_at):
            self.today.remember_order(order, self.orders.get(key))
        self.orders[key] = order
        self.events.append(OrderEvent(order))

    def change_order(self, order: Order, **changes: Any) -> Order:
        # The order's own stored sentence, handed back, keeps its code.
        if (note := changes.get("note")) is not None and note is not order.note:
            changes["note"], changes["note_code"] = (
                str(note),
                note.code.value if isinstance(note, Reason) else "",
            )
        key, changed = order.key, replace(order, **changes)
        if changed.state not in orders.TRANSITIONS.get(self.orders[key].state, ()):
            raise ValueError(f"order {key} cannot go from {order.state} to {changed.state}")
        self._keep(key, changed)
        return changed

    def enter(self, entry: Entry, number: int, order: Order | None = None) -> None:
        self.book = self.book.after(entry)
        if self.is_today(entry.at):
            self.today.remember_entry(entry)
        self.events.append(EntryEvent(entry, self.book.version, number, order))

    def journal(self, since: datetime) -> Journal:
        unsaved = {event.version: event.entry for event in self.events if isinstance(event, EntryEvent)}
        return {**self.saved_journal(since), **unsaved}

    def take_events(self) -> list[Event]:
        events, self.events = self.events, []
        return events
