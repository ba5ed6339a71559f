"""All that an agent may do here: hand in drafts, speak in the room, and read what was decided."""

from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from approvals.chat.describe import HELP, headline
from approvals.chat.messages import alert, fault, note, report, say
from approvals.chat.waiting import BRIEFING_KEY, ROUTINE_KEY, TO_DECIDE, BriefingPreferences, routine_reports
from approvals.core import conditions, raising, rebalancing, standing, stops, triggers, upkeep
from approvals.core.cards import (
    APPROVED,
    LIVE,
    RULES_LABEL,
    WATCHING,
    Author,
    Card,
    Draft,
    Evidence,
    Kind,
    Status,
)
from approvals.core.conditions import DAYS, MOST_DAYS, Condition, Trigger, Watch, stop_for
from approvals.core.events import Action
from approvals.core.orders import ASKED, Order
from approvals.door import reviewing, settle_revision
from approvals.execution.lock import locked_desk
from approvals.loading import load_desk
from approvals.models import Decision, Message, OrderRow, Proposal
from approvals.own_trades import OwnTrade
from approvals.own_trades import submit as submit_own_trade
from approvals.splits import check as check_splits
from installation import tasks
from installation.problems import Problem
from installation.queries import prepared
from ledger import records
from ledger.portfolio import Portfolio
from ledger.sizing import Intent, Leg, Purse, as_one, size
from ledger.terms import Side
from market.feed import current_feed
from market.quotes import Quotes

UNWATCHED = conditions.Said.UNWATCHED

__all__ = [
    "APPROVED",
    "BRIEFING_KEY",
    "DAYS",
    "HELP",
    "LIVE",
    "MOST_DAYS",
    "ROUTINE_KEY",
    "RULES_LABEL",
    "TO_DECIDE",
    "Action",
    "Author",
    "BriefingPreferences",
    "Card",
    "Condition",
    "Draft",
    "Evidence",
    "Kind",
    "OwnTrade",
    "Ruling",
    "Said",
    "Status",
    "Trigger",
    "Watch",
    "alert",
    "askings",
    "card",
    "cards",
    "check_splits",
    "check_stops",
    "conversation",
    "dry_run",
    "fault",
    "headline",
    "note",
    "portfolio",
    "protection",
    "rebalance",
    "report",
    "reprice_moved",
    "reserved_cash",
    "routine_reports",
    "rulings",
    "say",
    "screen",
    "settle_revision",
    "standing_fills",
    "standing_orders",
    "stop_for",
    "submit",
    "submit_own_trade",
    "todos",
    "withdraw_opposite",
]


def submit(draft: Draft) -> Card:
    """Raise a card at fresh prices, or `Problem` with the reason why not. Call it outside any transaction."""
    traded = {intent.ticker for intent in draft.all_intents}
    fresh = current_feed().quotes(traded) if traded else {}
    with locked_desk(draft.tickers, fresh) as desk:
        upkeep.tidy(desk)
        try:
            return raising.submit(desk, draft)
        except Problem as problem:
            refusal = problem  # raised after the commit, so that a guard's audit row is kept
    raise refusal


def rebalance(after_deposit: bool = False, told_to_sell: Collection[str] = ()) -> Card:
    """The card that brings the holdings towards their targets, or `Problem` with why there is none."""
    targeted = {ticker for ticker, plan in records.load_plans().items() if plan.anchor}
    tickers = targeted.union(records.load_book().positions) if targeted else targeted
    with locked_desk(tickers, current_feed().quotes(tickers) if tickers else {}) as desk:
        upkeep.tidy(desk)
        return rebalancing.submit(
            desk, after_deposit, _stopped_since(desk.now - rebalancing.AFTER_A_STOP), told_to_sell
        )


def _stopped_since(since: datetime) -> set[str]:
    """What a stop card or a standing stop has sold."""
    fills = [row.order for row in OrderRow.objects.filter(filled__gt=0, sent_at__gte=since)]
    sales = [order for order in fills if order.side is Side.SELL]
    found = {row.number: row.card for row in Proposal.objects.filter(number__in={o.number for o in sales})}
    return {
        sale.ticker
        for sale in sales
        if found[sale.number].is_stop
        or ((watch := found[sale.number].watch_of(sale.leg)) and watch.trigger.is_stop)
    }


def screen(ticker: str, side: Side, rule_timed: bool = True) -> str | None:
    """Why a card for this trade would be refused anyway. Ask before spending a model call."""
    return raising.screen(load_desk(), ticker, side, rule_timed)


def portfolio(tickers: Iterable[str] = ()) -> Portfolio:
    """With open orders set aside, and stored prices for the holdings and `tickers`."""
    return load_desk(tickers).portfolio()


def reserved_cash(account: int | None = None) -> int:
    """What standing buys and active orders have set aside. The desk is loaded only if there may be some."""
    approved = cards(statuses=WATCHING)
    if not any(each.status is not Status.STANDING or any(w.cash for w in each.standing) for each in approved):
        return 0
    return sum(each.cash for each in portfolio().reservations if account in (None, each.account))


def dry_run(intents: Iterable[Intent]) -> list[Leg | None]:
    """What each intent, on its own, would trade at stored prices."""
    intents = list(intents)
    desk = load_desk(intent.ticker for intent in intents)
    sized = (size([intent], Purse(desk.portfolio(), desk.costs), desk.market.quotes) for intent in intents)
    return list(map(as_one, sized))


def check_stops(quotes: Quotes, among: Container[str] | None = None) -> None:
    """Standing orders first: what they sell needs no stop card."""
    with locked_desk(fresh=quotes) as desk:
        upkeep.tidy(desk)
        if (
            triggers.check(desk, [each for each in quotes if among is None or each in among])
            and desk.standing.mode.broker.has_api
        ):
            tasks.ORDERS.enqueue()
        stops.check(desk, among=among)


def standing_orders() -> list[tuple[Card, Watch]]:
    return [(each, watch) for each in cards(statuses=WATCHING) for watch in each.standing]


def standing_fills() -> dict[int, tuple[Card, Watch]]:
    """By the order's row: each standing leg that has traded, with its card."""
    triggered = Decision.objects.filter(action=Action.TRIGGERED).values("proposal")
    found = {row.number: row.card for row in Proposal.objects.filter(number__in=triggered)}
    rows = OrderRow.objects.filter(number__in=triggered, filled__gt=0).values_list("pk", "number", "leg")
    return {pk: (found[number], watch) for pk, number, leg in rows if (watch := found[number].watch_of(leg))}


def todos(since: datetime) -> list[Order]:
    """The orders that the owner has yet to answer for, but for those that had lapsed by `since`."""
    return [row.order for row in OrderRow.objects.filter(state__in=ASKED, send_by__gt=since).order_by("pk")]


def protection(author: Author = Author.OWNER) -> Draft:
    """The draft that gives every holding with a stop price a standing stop, or `Problem` if none needs one."""
    return standing.protection(load_desk(), author)


def withdraw_opposite(fired: Iterable[tuple[str, Side]]) -> None:
    """Take back the rule-timed cards whose signal has turned."""
    with locked_desk() as desk:
        for ticker, side in fired:
            raising.withdraw_opposite(desk, ticker, side)


def card(number: int) -> Card | None:
    row = Proposal.objects.filter(number=number).first()
    return row.card if row else None


def cards(
    since: datetime | None = None, statuses: Iterable[Status] = Status, after_number: int = 0
) -> list[Card]:
    """Oldest first."""
    return [row.card for row in _proposals(since, tuple(statuses), after_number)]


@prepared
def _proposals(since: datetime | None, statuses: tuple[Status, ...], after_number: int) -> QuerySet[Proposal]:
    rows = Proposal.objects.filter(status__in=statuses, number__gt=after_number).order_by("number")
    return rows.filter(raised_at__gte=since) if since else rows


def askings(numbers: Iterable[int]) -> list[Card]:
    """Every revision of these cards as it was put to the owner, oldest first."""
    rows = Decision.objects.filter(proposal__in=list(numbers), action__in=(Action.RAISED, Action.REPRICED))
    return [row.card for row in rows.order_by("pk")]


@dataclass(frozen=True)
class Ruling:
    """What the owner did with a card, and in which words."""

    card: Card
    action: Action
    words: str
    at: datetime


def rulings(
    actions: Iterable[Action] = (Action.REJECTED, Action.REVISING),
    author: Author | None = None,
    ticker: str = "",
    numbers: Iterable[int] | None = None,
    count: int | None = 5,
) -> list[Ruling]:
    """Newest first; by default the rejections and revision requests. A rejection that was undone is none."""
    rows = Decision.objects.filter(action__in=list(actions)).exclude(channel="").order_by("-pk")
    rows = rows.filter(~Q(action=Action.REJECTED) | Decision.STANDING)
    if author:
        rows = rows.filter(proposal__author=author)
    if ticker:
        rows = rows.filter(proposal__tickers__contains=f" {ticker} ")
    if numbers is not None:
        rows = rows.filter(proposal__in=list(numbers))
    return [Ruling(row.card, Action(row.action), row.words, row.at) for row in rows[:count]]


@dataclass(frozen=True)
class Said:
    id: int
    role: str  # owner, agent or system
    text: str
    at: datetime


def conversation(count: int = 8, up_to: int | None = None) -> list[Said]:
    """The room's last lines, oldest first, ending with message `up_to` if given."""
    rows = Message.objects.filter(pk__lte=up_to) if up_to else Message.objects.all()
    return [Said(*row) for row in rows.order_by("-pk").values_list("pk", "role", "text", "at")[:count]][::-1]


def reprice_moved() -> None:
    """Bring the open cards up to the present prices, before the owner is shown them."""
    with reviewing():
        pass
