"""Cards made ready for their template, in the same few queries however many there are."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from approvals.chat import describe
from approvals.core.cards import APPROVED, EXECUTING, LIVE, RULES_LABEL, UNDECIDED, Card, Status
from approvals.core.orders import Order
from approvals.models import OrderRow
from installation import clock
from ledger.models import PrinciplesVersion
from ledger.sizing import Leg
from market import listing
from market.quotes import Quote
from market.view import MarketView

SPARK_BARS, SPARK_STEP, SPARK_DAYS = 156, 3, 45
TONES = {
    Status.OPEN: "accent",
    **dict.fromkeys(APPROVED | {Status.VOID}, "warn"),
    **dict.fromkeys((Status.FILLED, Status.APPLIED), "ok"),
    **dict.fromkeys((Status.UNKNOWN, Status.REFUSED), "danger"),
}


class ShownLeg(NamedTuple):
    leg: Leg
    name: str
    quote: Quote | None
    closes: Sequence[int]

    @property
    def moved_pct(self) -> float:
        return (self.quote.price - self.leg.price) * 100 / self.leg.price if self.quote else 0


@dataclass(frozen=True)
class ShownCard:
    card: Card
    names: Mapping[str, str]
    legs: list[ShownLeg]
    orders: list[Order]
    principles_before: PrinciplesVersion | None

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
    def executing(self) -> bool:
        return self.status in EXECUTING

    @property
    def by_rules(self) -> bool:
        return self.card.draft.model == RULES_LABEL

    @property
    def headline(self) -> str:
        return describe.headline(self.card, self.names)

    @property
    def anchors(self) -> list[tuple[str, object]]:
        return [(self.names[change.ticker], change) for change in self.card.preview.anchors]

    @property
    def entries(self) -> list[tuple[str, object]]:
        return [(describe.entry_line(entry, self.names), entry) for entry in self.card.preview.entries]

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
    for row in OrderRow.objects.filter(number__in=[card.number for card in cards]).order_by("pk"):
        orders[row.number].append(row.order)
    names = listing.names(
        {ticker for card in cards for ticker in (*card.draft.tickers, *card.preview.anchors_seen)}
        | {order.ticker for each in orders.values() for order in each}
    )
    traded = {leg.ticker for card in cards if card.status in LIVE for leg in card.legs}
    quotes, closes = view.quotes(traded), _recent_closes(view, traded)
    principles = PrinciplesVersion.objects.in_bulk(
        [card.preview.principles_version for card in cards if card.draft.principles]
    )
    return [
        ShownCard(
            card,
            names,
            [
                ShownLeg(leg, names[leg.ticker], quotes.get(leg.ticker), closes[leg.ticker])
                for leg in card.legs
            ],
            orders[card.number],
            principles.get(card.preview.principles_version),
        )
        for card in cards
    ]


def _recent_closes(view: MarketView, tickers: Collection[str]) -> dict[str, list[int]]:
    """Two sessions of 5-minute closes; daily closes for a stock that has no bars."""
    closes: dict[str, list[int]] = defaultdict(list)
    for ticker, bars in view.bars_of(tickers, days=7).items():
        closes[ticker] = bars.close[-SPARK_BARS:][::-SPARK_STEP][::-1].tolist()
    if rest := set(tickers) - set(closes):
        rows = view.daily_rows().filter(ticker__in=rest, day__gte=clock.today() - timedelta(days=SPARK_DAYS))
        for ticker, close in rows.order_by("day").values_list("ticker", "close"):
            closes[ticker].append(close)
    return closes


def stops_first(cards: Iterable[Card]) -> list[Card]:
    """Then what can be approved as it is, newest first."""
    return sorted(cards, key=lambda card: (not card.is_stop, card.status is not Status.OPEN, -card.number))
