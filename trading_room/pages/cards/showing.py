"""Cards made ready for their template, in the same few queries however many there are."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from msgspec.structs import replace

from approvals.chat import describe, todos
from approvals.core.cards import (
    APPROVED,
    EXECUTED,
    LIVE,
    RULES_LABEL,
    UNDECIDED,
    WATCHING,
    AnchorChange,
    Card,
    Kind,
    Status,
)
from approvals.core.conditions import Phase, Watch
from approvals.core.orders import ANSWERABLE, STILL_ASKED, Order, State, filled_short
from approvals.entries import Question, net_changes, questions
from approvals.loading import orders_of
from approvals.models import Proposal
from installation import clock
from installation.queries import prepared
from ledger.models import PrinciplesVersion
from ledger.performance.taxes import Taxes
from ledger.sizing import Leg
from ledger.terms import BUY, SELL
from market import listing
from market.quotes import Price, Quote
from market.view import OWN_CLOSE, MarketView

SPARK_BARS, SPARK_STEP, SPARK_DAYS = 156, 3, 45
MOST_ANCHORS_LISTED = 5
TONES = {
    Status.OPEN: "accent",
    **dict.fromkeys(APPROVED | {Status.VOID}, "warn"),
    **dict.fromkeys((Status.FILLED, Status.APPLIED, Status.STANDING), "ok"),
    Status.ENDED: "",
    **dict.fromkeys((Status.UNKNOWN, Status.REFUSED), "danger"),
}


class ShownLeg(NamedTuple):
    leg: Leg
    name: str
    quote: Quote | None
    closes: Sequence[float]
    closes_since: date | None
    shares: str = ""  # in words
    fill: Order | None = None  # its order, once that has ended with something filled
    is_etf: bool = False
    account: str = ""  # its name, if the owner has several
    fell_short: bool = False

    @property
    def moved_pct(self) -> float:
        """In the share's own currency, as the recheck sees it."""
        if not self.quote:
            return 0
        now, then = (
            (self.quote.own.units, self.leg.own.units)
            if self.leg.usd_price and self.quote.rate
            else (self.quote.price, self.leg.price)
        )
        return (now - then) * 100 / then

    @property
    def trend_pct(self) -> float:
        return (self.closes[-1] - self.closes[0]) * 100 / self.closes[0]


class ShownWatch(NamedTuple):
    watch: Watch
    name: str
    price: Price | None  # the latest

    @property
    def distance(self) -> str:
        own = self.price.own if self.price and self.watch.phase is Phase.ARMED else None
        is_usable = own and own.currency is self.watch.level.currency
        return self.watch.distance_from(own) if own and is_usable else ""


class ShownTodo(NamedTuple):
    order: Order
    name: str
    account: str
    follows_a_sale: bool

    @property
    def id(self) -> str:
        return "-".join(map(str, self.order.key))

    @property
    def what(self) -> str:
        return todos.what_to_enter(self.order, self.name)

    @property
    def when(self) -> str:
        return todos.when(self.order)


@dataclass(frozen=True)
class ShownCard:
    card: Card
    names: Mapping[str, str]
    legs: list[ShownLeg]
    orders: list[Order]
    principles_before: PrinciplesVersion | None
    tax: str = ""  # what its US sales would add to the year's bill
    prices: Mapping[str, Price] = field(default_factory=dict)  # of what its standing orders wait for

    @property
    def status(self) -> Status:
        """A card past its time reads expired even before the sweep has come by."""
        overdue = self.card.status in UNDECIDED and self.card.expires_at <= clock.now()
        return Status.EXPIRED if overdue else self.card.status

    @property
    def tone(self) -> str:
        return TONES.get(self.status, "")

    @property
    def undecided(self) -> bool:
        return self.status in UNDECIDED

    @property
    def questions(self) -> list[Question]:
        return questions(self.card) if self.status is Status.OPEN else []

    @property
    def executing(self) -> bool:
        return self.status in WATCHING

    @property
    def watches(self) -> list[tuple[str, Watch]]:
        card = self.card
        return [
            (
                " · ".join(filter(None, [self.names[each.ticker], card.preview.accounts.get(each.account)])),
                each,
            )
            for each in card.watches or card.preview.watches
        ]

    @property
    def priced_watches(self) -> list[ShownWatch]:
        prices = self.prices if self.status in LIVE else {}
        return [ShownWatch(watch, name, prices.get(watch.ticker)) for name, watch in self.watches]

    @property
    def forecasts_cash(self) -> bool:
        """A standing sale's cash is not known, and what a standing buy set aside is soon out of date."""
        preview = self.card.preview
        sets_aside = self.undecided and preview.cash_after != preview.cash_before
        return bool(preview.legs or sets_aside or not preview.watches)

    @property
    def stocks(self) -> list[ShownLeg]:
        """One for each stock, with its whole change of weight, though it trades in several accounts."""
        first: dict[str, ShownLeg] = {}
        for each in self.legs:
            own = first.get(each.leg.ticker, each)
            first[each.leg.ticker] = own._replace(leg=replace(own.leg, weight_after=each.leg.weight_after))
        return list(first.values())

    @property
    def todos(self) -> list[ShownTodo]:
        selling = any(order.side is SELL and order.state is State.TODO for order in self.orders)
        return [
            ShownTodo(
                order,
                self.names[order.ticker],
                self.card.preview.accounts.get(order.account, ""),
                selling and order.side is BUY,
            )
            for order in self.orders
            if order.state in ANSWERABLE
        ]

    @property
    def revivable(self) -> bool:
        return self.card.is_revivable(clock.now())

    @property
    def by_rules(self) -> bool:
        return self.card.draft.model == RULES_LABEL

    @property
    def headline(self) -> str:
        return describe.headline(self.card, self.names)

    @property
    def note(self) -> str:
        return describe.note(self.card, self.names)

    @property
    def anchors(self) -> list[tuple[str, object]]:
        return [(self.names[change.ticker], change) for change in self.card.preview.anchors]

    @cached_property
    def folded_anchors(self) -> list[AnchorChange]:
        """What a short card sums up in one line: a long import's tail, or anchors that only make room."""
        changes, draft = self.card.preview.anchors, self.card.draft
        if len(changes) <= MOST_ANCHORS_LISTED:
            return []
        if draft.kind is Kind.ENTRY:
            return list(changes[MOST_ANCHORS_LISTED:])
        traded = {leg.ticker for leg in self.card.legs}
        trimmed = [each for each in changes if 0 < each.after < each.before and each.ticker not in traded]
        return trimmed if draft.kind is Kind.INCLUSION else []

    @property
    def folded_total(self) -> dict[str, object]:
        return {
            "before": sum(change.before for change in self.folded_anchors),
            "after": sum(change.after for change in self.folded_anchors),
        }

    @cached_property
    def net_changes(self) -> list[str]:
        return net_changes(self.card, self.names)

    @property
    def entries(self) -> list[tuple[str, object]]:
        return [
            (describe.entry_line(entry, self.names) + describe.where(self.card, entry.account), entry)
            for entry in self.card.preview.entries
        ]

    @property
    def order_lines(self) -> list[tuple[str, Order, float | None]]:
        """Each with its company's name and average fill price."""
        return [
            (
                self.names.get(order.ticker, order.ticker),
                order,
                order.amount / order.filled if order.filled else None,
            )
            for order in self.orders
        ]

    @property
    def cash_after_pct(self) -> float | None:
        """Only for trades: a book entry changes the equity too."""
        preview = self.card.preview
        return preview.cash_after * 100 / preview.equity if preview.equity and not preview.entries else None


def show(cards: Iterable[Card]) -> list[ShownCard]:
    cards, view = list(cards), MarketView(clock.now())
    orders = defaultdict(list)
    for row in orders_of(frozenset(card.number for card in cards)):
        orders[row.number].append(row.order)
    # From the orders, since a stored card may not say.
    cards = [
        replace(card, filled_short=filled_short(card, orders[card.number]))
        if card.status in EXECUTED
        else card
        for card in cards
    ]
    names = listing.names(
        {ticker for card in cards for ticker in (*card.draft.tickers, *card.preview.anchors_seen)}
        | {order.ticker for each in orders.values() for order in each}
    )
    traded = {leg.ticker for card in cards if card.status in LIVE for leg in card.legs}
    quotes, (closes, since) = view.quotes(traded), _recent_closes(view, traded)
    principles = PrinciplesVersion.objects.in_bulk(
        [card.preview.principles_version for card in cards if card.draft.principles]
    )
    watched = {each.ticker for card in cards if card.status in LIVE for each in card.preview.watches}
    taxes, prices = Taxes(view), view.dated_prices(watched) if watched else {}
    return [
        ShownCard(
            card,
            names,
            [
                ShownLeg(
                    leg,
                    names[leg.ticker],
                    quotes.get(leg.ticker),
                    closes[leg.ticker],
                    since.get(leg.ticker),
                    describe.shares_of(card, leg),
                    _fill_of(card, leg, orders[card.number]),
                    leg.ticker in quotes and quotes[leg.ticker].is_etf,
                    card.preview.accounts.get(leg.account, ""),
                    card.key_of(leg) in card.filled_short,
                )
                for leg in card.legs
            ],
            orders[card.number],
            principles.get(card.preview.principles_version),
            taxes.added_by(card.legs) if card.status in UNDECIDED else "",
            prices,
        )
        for card in cards
    ]


def _fill_of(card: Card, leg: Leg, orders: Iterable[Order]) -> Order | None:
    own = (
        order
        for order in orders
        if (order.revision, order.ticker, order.account) == (card.revision, leg.ticker, leg.account)
    )
    return next((order for order in own if order.filled), None) if card.status in EXECUTED else None


def _recent_closes(
    view: MarketView, tickers: Collection[str]
) -> tuple[dict[str, list[float]], dict[str, date]]:
    """Two sessions of 5-minute closes, or daily closes for a stock that has no bars; and their first day."""
    since, until = {}, {}
    closes: dict[str, list[float]] = defaultdict(list)
    for ticker, bars in view.bars_of(tickers, days=7).items():
        if drawn := range(len(bars))[-SPARK_BARS:][::-SPARK_STEP][::-1]:
            closes[ticker], since[ticker] = bars.close[drawn].tolist(), bars.end_of(drawn[0]).date()
    if rest := set(tickers) - set(closes):
        rows = view.daily_rows().filter(ticker__in=rest, day__gte=clock.today() - timedelta(days=SPARK_DAYS))
        for ticker, day, close in rows.order_by("day").values_list("ticker", "day", OWN_CLOSE):
            closes[ticker].append(close)
            since.setdefault(ticker, day)
            until[ticker] = day
        for ticker, price in view.quoted_after(until).items():
            closes[ticker].append(price)
    return closes, since


def awaiting_the_owner() -> list[Card]:
    """The live cards, then lately lapsed to-dos: until one is answered, the book may lack its trade.

    A card that only waits for its price asks nothing of the owner, and has its own page.
    """
    live = stops_first(row.card for row in _asking())
    return [*live, *(row.card for row in _lapsed(timezone.now() - STILL_ASKED))]


@prepared
def _asking() -> QuerySet[Proposal]:
    return Proposal.objects.filter(status__in=LIVE - {Status.STANDING})


@prepared
def _lapsed(since: datetime) -> QuerySet[Proposal]:
    return Proposal.objects.filter(status=Status.UNANSWERED, updated_at__gte=since).order_by("-number")


def stops_first(cards: Iterable[Card]) -> list[Card]:
    """Then what can be approved as it is, newest first."""
    return sorted(
        cards,
        key=lambda card: (
            not card.is_stop,
            card.status is not Status.OPEN,
            card.status is Status.STANDING,
            -card.number,
        ),
    )
