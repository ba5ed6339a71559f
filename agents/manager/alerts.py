"""One quiet message when held or targeted stocks move far."""

from datetime import date, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from agents.manager.briefing import held_or_targeted
from agents.manager.models import MoveAlert
from agents.manager.preferences import ManagerPreferences
from approvals import intake
from installation import clock
from installation.queries import prepared
from installation.wording import percent, signed_percent
from ledger import records
from ledger.portfolio import Portfolio
from market import listing
from market.models import DailyBar
from market.money import NO_DOLLARS, Money
from market.quotes import Quote
from market.sources.models import Dividend
from market.venues import venue_of
from market.view import MarketView

FRESH = timedelta(minutes=20)
AUCTION_SETTLES = timedelta(minutes=2)
LAST_MINUTE = timedelta(minutes=1)
CLOSE_IS_NEWS_FOR = timedelta(hours=12)


class Reading(NamedTuple):
    day: date  # of the session, in its own country
    at_close: bool
    price: int  # won; a US quote and its base are at one rate, so their change is the dollar price's
    dollars: Money = NO_DOLLARS


def attend() -> None:
    if intake.BriefingPreferences.load().holds_back:  # the briefing tells of them, with their reasons
        return
    preferences, view = ManagerPreferences.load(), MarketView(clock.now())
    portfolio = Portfolio(records.load_book(), records.load_plans())
    suspended = {ticker for ticker, plan in portfolio.plans.items() if plan.suspended}
    moves = []
    for ticker, quote in view.quotes(set(held_or_targeted(portfolio)) - suspended).items():
        reading = _reading(quote, view)
        if reading and (base := base_of(quote, reading.day, view)):
            limit = preferences.close_alert_pct if reading.at_close else preferences.intraday_alert_pct
            if abs(reading.price - base) * 100 > limit * base:
                change = (reading.price - base) * 100 / base
                moves.append((ticker, reading._replace(dollars=quote.dollars), change))
    if moves:
        _speak(preferences.name, sorted(moves, key=lambda move: -abs(move[2])), portfolio)


@transaction.atomic
def _speak(speaker: str, moves: list[tuple[str, Reading, float]], portfolio: Portfolio) -> None:
    names, lines = listing.names(ticker for ticker, _, _ in moves), []
    for ticker, (day, at_close, price, dollars), change in moves:
        if MoveAlert.objects.get_or_create(day=day, ticker=ticker, at_close=at_close, rising=change > 0)[1]:
            stake = (
                f"{portfolio.held(ticker):,}주 보유"
                if portfolio.held(ticker)
                else f"목표 비중 {percent(portfolio.anchor(ticker))}"
            )
            lines.append(
                f"{names[ticker]} {'종가' if at_close else '장중'} {signed_percent(change)} · {dollars or Money(price)} · {stake}"
            )
    if lines:
        intake.say(speaker, "\n".join(["크게 움직인 종목이 있습니다.", *lines]))


def _reading(quote: Quote, view: MarketView) -> Reading | None:
    """The price of the venue's latest session, if the quote is from it and still current."""
    venue = venue_of(quote.ticker)
    session = venue.calendar(view.calendar).latest_session(view.at)
    if quote.at < session.opens or view.at - session.closes > CLOSE_IS_NEWS_FOR:
        return None
    if view.at < session.closes:
        return Reading(session.day, False, quote.price) if view.at - quote.fetched_at <= FRESH else None
    if not venue.quotes_after_hours:
        return Reading(session.day, True, quote.price) if quote.at >= session.closes - LAST_MINUTE else None
    for (close,) in _official_close(quote.ticker, session.day):
        return Reading(session.day, True, close)
    # An earlier quote may predate the closing auction, and a later one may be an after-market trade.
    settled = quote.at >= session.closes or quote.fetched_at >= session.closes + AUCTION_SETTLES
    return (
        Reading(session.day, True, quote.price)
        if settled and quote.fetched_at <= session.closes + FRESH
        else None
    )


def base_of(quote: Quote, day: date, view: MarketView) -> int | None:
    """What the move is measured from. A distribution that left the price that day is no fall."""
    paid = next(iter(_going_ex(quote.ticker, day)), None)
    last = paid and view.daily_rows().filter(ticker=quote.ticker, day__lt=day).order_by("day").last()
    if not (paid and last and quote.base_price):
        return quote.base_price
    without = (last.own_prices[-1] - float(paid.per_share)) * float(quote.rate or 1)
    return min(quote.base_price, round(without))  # KRX has taken it off an ETF's base price already


@prepared
def _going_ex(ticker: str, day: date) -> QuerySet[Dividend]:
    return Dividend.objects.filter(ticker=ticker, ex_day=day).order_by("pk")


@prepared
def _official_close(ticker: str, day: date) -> QuerySet[DailyBar, tuple[int]]:
    return DailyBar.objects.filter(ticker=ticker, day=day, official=True).values_list("close")
