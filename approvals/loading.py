"""Reading the database into a desk."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from django.db.models import Max, Q, QuerySet

from approvals.core import cards, orders
from approvals.core.desk import Desk, Today
from approvals.core.events import Action
from approvals.models import Decision, OrderRow, Proposal
from approvals.preferences import CardPreferences
from installation import clock
from installation.problems import Problem
from installation.queries import prepared
from ledger import records
from ledger.book import EntryKind
from ledger.models import Account, BookEntry
from ledger.preferences import TradingPreferences
from ledger.standing import load_standing
from market import listing
from market.conditions import Conditions
from market.quotes import Quotes
from market.venues import venue_of
from market.view import MarketView

NO_ACCOUNT = "계좌가 아직 없습니다. 처음 설정을 먼저 마쳐 주세요."
# Enough to reach back over the longest market holiday to the newest bar.
BAR_DAYS = 14


def load_desk(
    tickers: Iterable[str] = (), fresh: Quotes | None = None, account: Account | None = None
) -> Desk:
    """The desk as it stands, at stored prices overlaid with `fresh`. Changing it saves nothing.

    It knows the prices of what is held or on a live card, and of `tickers`.
    """
    account = account or records.load_account()
    if account is None:
        raise Problem(NO_ACCOUNT)
    view, tickers = MarketView(clock.now()), set(tickers)
    live = {row.number: row.card for row in _live_cards()}
    book, plans = records.load_book(), records.load_plans()
    in_play = tickers.union(fresh or (), book.positions, *(card.draft.tickers for card in live.values()))
    fresh = fresh or {}
    quotes = view.raw_quotes(in_play) | dict(fresh)
    timed = {leg.ticker for card in live.values() if card.draft.rule_timed for leg in card.legs}
    sold = (timed | tickers) & set(book.positions)
    daily = {ticker for ticker in sold if ticker in plans and plans[ticker].strategy.is_daily}
    bars = view.bars_of(sold - daily, BAR_DAYS)
    bar_ends = {ticker: run.end_of(-1) for ticker, run in bars.items()}
    for ticker, day in _last_days(view, daily):
        bar_ends[ticker] = venue_of(ticker).calendar(view.calendar).close_of(day)
    universe = records.load_universe()
    prices = {ticker: quote.price for ticker, quote in fresh.items() if not quote.is_outside_limits}
    prices |= view.prices(in_play - set(prices))
    prices |= {ticker: price.won for ticker, price in records.before_splits(view, in_play, plans).items()}
    desk = Desk(
        market=Conditions(view.at, view.calendar, quotes, bar_ends.get, daily),
        book=book,
        prices=prices,
        plans=plans,
        principles=records.load_principles(),
        universe=set(universe),
        themes=records.themes_from(universe),
        names=listing.names(in_play | set(plans)),
        standing=load_standing(account, accounts := records.load_accounts()),
        rules=CardPreferences.load(),
        trading=TradingPreferences.load(),
        cards=live,
        orders={order.key: order for order in (row.order for row in orders_of(frozenset(live)))},
        next_number=next((number for (number,) in _last_number()), 0) + 1,
        saved_journal=records.load_journal,
        accounts=accounts,
        rate=next((quote.rate for quote in fresh.values() if quote.rate), None) or records.latest_rate(view),
        saved_rates=records.rate_on,
        saved_lapsed=_lapsed_todos,
    )
    _recall(desk.today, clock.at(desk.today.day))
    _recall_night_stops(desk)
    return desk


def _last_days(view: MarketView, tickers: set[str]) -> Iterable[tuple[str, date]]:
    if not tickers:
        return ()
    return view.daily_rows().filter(ticker__in=tickers).values_list("ticker").annotate(Max("day"))


def _lapsed_todos(since: datetime) -> list[orders.Order]:
    return [row.order for row in OrderRow.objects.filter(state=orders.State.UNANSWERED, send_by__gte=since)]


def _recall_night_stops(desk: Desk) -> None:
    """Korean midnight falls inside a session abroad, so a stop declined there is silent until its venue next opens."""
    market = desk.market
    opens = {
        ticker: market.session_of(ticker).opens
        for ticker in desk.book.positions
        if market.calendar_of(ticker) is not market.calendar
    }
    if not opens:
        return
    desk.today.silenced_stops -= opens.keys()
    for decision in _declined_stops(min(opens.values())):
        declined = {leg.ticker for leg in decision.card.legs} & opens.keys()
        desk.today.silenced_stops |= {ticker for ticker in declined if decision.at >= opens[ticker]}


def _declines() -> QuerySet[Decision]:
    actions = (Action.REJECTED, Action.REVISING, Action.WITHDRAWN)
    return Decision.objects.filter(Decision.STANDING, action__in=actions).exclude(channel="")


def _recall(today: Today, midnight: datetime) -> None:
    day = (midnight, midnight + timedelta(days=1))
    today.buy_cards = len(_counted_cards(*day))
    for decision in _declined(*day):
        today.remember_declined(decision.card)
    for sale in _sales(*day):
        today.remember_entry(sale.entry)
    for sent in _sent(*day):
        today.remember_order(sent.order)


@prepared
def _live_cards() -> QuerySet[Proposal]:
    busy = OrderRow.objects.filter(state__in=orders.ACTIVE).values("number")
    return Proposal.objects.filter(Q(status__in=cards.LIVE) | Q(number__in=busy)).order_by("number")


@prepared
def orders_of(numbers: frozenset[int]) -> QuerySet[OrderRow]:
    return OrderRow.objects.filter(number__in=numbers).order_by("pk")


@prepared
def _last_number() -> QuerySet[Proposal, tuple[int]]:
    return Proposal.objects.order_by("-number").values_list("number")[:1]


@prepared
def _counted_cards(first: datetime, last: datetime) -> QuerySet[Proposal, tuple[int]]:
    return Proposal.objects.filter(raised_at__range=(first, last), counted=True).values_list("number")


@prepared
def _declined(first: datetime, last: datetime) -> QuerySet[Decision]:
    return _declines().filter(at__range=(first, last))


@prepared
def _declined_stops(since: datetime) -> QuerySet[Decision]:
    return _declines().filter(proposal__kind=cards.Kind.STOP, at__gte=since)


@prepared
def _sales(first: datetime, last: datetime) -> QuerySet[BookEntry]:
    return BookEntry.objects.filter(kind=EntryKind.SELL, at__range=(first, last))


@prepared
def _sent(first: datetime, last: datetime) -> QuerySet[OrderRow]:
    return OrderRow.objects.filter(sent_at__range=(first, last))
