"""The briefing at the owner's chosen times. Code writes it; a model, if there is one, says why stocks moved."""

import json
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace
from pydantic import Field

from agents.llm.gateway import Answer, NoDecision, ask, has_model, render
from agents.manager import us_night
from agents.manager.alerts import base_of
from agents.manager.briefing import held_or_targeted
from agents.manager.preferences import AGENT, ManagerPreferences
from approvals import intake
from installation import clock, state
from installation.wording import short_won, signed_percent, signed_won, won
from ledger import dividends, records
from ledger.performance.period import load_period
from ledger.performance.scales import standing_entries
from ledger.performance.valuing import TRADES
from ledger.portfolio import Portfolio
from market import listing
from market.calendar import Session
from market.dossier import loading
from market.feed import current_feed
from market.models import NewsItem
from market.quotes import Quote
from market.venues import KRX, US, VENUES, Venue, venue_of
from market.view import MarketView

LAST, TOLD = "briefing.last", "briefing.moves"
WORTH_RETELLING = 1  # points of change since a move was last told
TOO_LATE = timedelta(hours=3)  # after a restart, the next one serves better
LONGEST_REACH = timedelta(days=4)
NEWS_LEAD = timedelta(hours=18)  # before the open
AHEAD = timedelta(days=7)
MOST_LINES, MOST_STORIES = 6, 4
NOTHING_TO_DECIDE = " · 결정할 일은 없습니다."


Told = dict[str, tuple[str, float]]  # by ticker: the session's day, and the change that was told


class Move(NamedTuple):
    name: str
    quote: Quote
    stories: list[NewsItem]  # newest first


class Explanation(Answer):
    story_id: int = Field(description="The id of the one story that best explains a stock's move.")
    reason: str = Field(
        min_length=1, max_length=120, description="One short Korean clause, from that story alone."
    )


class Explanations(Answer):
    explanations: list[Explanation] = Field(
        description="At most one a stock. Leave out a move that no story explains."
    )


def attend() -> None:
    view = MarketView(clock.now())
    due = intake.BriefingPreferences.load().last_due(view.at)
    last = datetime.fromisoformat(state.get(LAST) or (view.at - timedelta(days=1)).isoformat())
    if not (due and last < due and view.at - due <= TOO_LATE and records.load_account()):
        return
    since = max(last, view.at - LONGEST_REACH)
    _fetch_old_prices(view)
    intake.reprice_moved()
    view = MarketView(clock.now())  # the earlier one cannot see the quotes that have come in since
    told: Told = json.loads(state.get(TOLD) or "{}")
    text, model = write(view, since, told=told)
    if text:
        speaker = ManagerPreferences.load().name
        intake.say(speaker, text, model=model, key=f"{intake.BRIEFING_KEY}{due:%Y-%m-%d %H:%M}", link="/")
    state.put(LAST, view.at.isoformat())
    state.put(TOLD, json.dumps(told))


def _fetch_old_prices(view: MarketView) -> None:
    """After a sleep or a restart, the briefing can be first in line."""
    prices = view.dated_prices(held_or_targeted(records.load_portfolio(view)))
    if old := [ticker for ticker, price in prices.items() if view.is_old(price)]:
        current_feed().quotes(old)


def on_request() -> str:
    """Of the last 24 hours, from stored prices and with no model, so that it comes at once."""
    view = MarketView(clock.now())
    text, _ = write(view, view.at - timedelta(days=1), explains=False)
    return text or _head(records.load_portfolio(view), view) + NOTHING_TO_DECIDE


def write(
    view: MarketView, since: datetime, explains: bool = True, told: Told | None = None
) -> tuple[str, str]:
    """The text, and what wrote its reasons. No text if no market has traded and there is nothing to tell.

    Moves that stand as in `told` are left out, and it is brought up to date.
    """
    portfolio = records.load_portfolio(view)
    quotes = _session_quotes(portfolio, view, since)
    moves = _untold(_moves(quotes, view), {} if told is None else told, view)
    reasons, model = _reasons(moves[:MOST_LINES] if explains else [])
    sections = {
        "크게 움직인 종목": [_move_line(move, reasons) for move in moves],
        "체결": _fills(since, view.at),
        "다가오는 일": _coming(portfolio, view, since),
        "새 소식": intake.routine_reports(since, view.at),
        "직접 주문하고 알려 줄 일": _todos(since),
        intake.TO_DECIDE: _cards(view),
    }
    body = [line for title, lines in sections.items() for line in _section(title, lines)]
    head = _head(portfolio, view, us_night.change_pct(portfolio, quotes, view, since))
    if not body:
        traded = any(
            venue.calendar(view.calendar).trading_time(since, view.at) for venue in _venues(portfolio)
        )
        return (head + NOTHING_TO_DECIDE if traded else ""), model
    return "\n".join([head, *body]), model


def _venues(portfolio: Portfolio) -> list[Venue]:
    return [venue for venue in VENUES if venue is KRX or venue.among(portfolio.book.positions)]


def _section(title: str, lines: list[str]) -> list[str]:
    more = [f"· 외 {len(lines) - MOST_LINES}건"] if len(lines) > MOST_LINES else []
    return [f"\n{title}", *(f"· {line}" for line in lines[:MOST_LINES]), *more] if lines else []


def _head(portfolio: Portfolio, view: MarketView, night_pct: float | None = None) -> str:
    night = "" if night_pct is None else f" · {US.label}장 내 종목 {signed_percent(night_pct)}"
    today = load_period(clock.day_of(view.at), at=view.at)
    gain = f", 오늘 {signed_won(today.profit)}" if today else ""
    equity = won(portfolio.equity) + view.old_price_note(portfolio.book.positions)
    return f"브리핑 · 총자산 {equity}{gain}{night}"


def _session_quotes(portfolio: Portfolio, view: MarketView, since: datetime) -> dict[str, Quote]:
    """Of each venue's latest session, if any of it is new since the last briefing."""
    suspended = {ticker for ticker, plan in portfolio.plans.items() if plan.suspended}
    quotes = {}
    for ticker, price in view.dated_prices(set(held_or_targeted(portfolio)) - suspended).items():
        session, quote = _latest_session(ticker, view), price.quote
        if quote and quote.at >= session.opens and session.closes > since and not view.is_old(price):
            quotes[ticker] = replace(quote, base_price=base_of(quote, session.day, view))
    return quotes


def _latest_session(ticker: str, view: MarketView) -> Session:
    return venue_of(ticker).calendar(view.calendar).latest_session(view.at)


def _moves(quotes: dict[str, Quote], view: MarketView) -> list[Move]:
    """The largest first."""
    edge = ManagerPreferences.load().intraday_alert_pct
    moved = [ticker for ticker, quote in quotes.items() if abs(quote.change_pct or 0) > edge]
    moves = []
    for ticker, name in listing.names(moved).items():
        earliest = _latest_session(ticker, view).opens - NEWS_LEAD
        stories = [each for each in view.news(ticker, MOST_STORIES) if each.published_at >= earliest]
        moves.append(Move(name, quotes[ticker], stories))
    return sorted(moves, key=lambda move: -abs(move.quote.change_pct or 0))


def _untold(moves: list[Move], told: Told, view: MarketView) -> list[Move]:
    new: list[Move] = []
    for move in moves:
        ticker, change = move.quote.ticker, move.quote.change_pct or 0
        day, (told_day, told_change) = str(_latest_session(ticker, view).day), told.get(ticker, ("", 0))
        if day != told_day or abs(change - told_change) >= WORTH_RETELLING:
            if len(new) < MOST_LINES:  # the rest are only counted
                told[ticker] = (day, change)
            new.append(move)
    return new


def _reasons(moves: list[Move]) -> tuple[dict[int, str], str]:
    """By story. Without a model, or when it fails, the briefing goes out with headlines."""
    stories = {each.pk for move in moves for each in move.stories}
    if not (stories and has_model(AGENT)):
        return {}, intake.RULES_LABEL
    try:
        reply = ask(AGENT, render("manager_moves.txt", moves=moves), Explanations, purpose="브리핑")
    except NoDecision:
        return {}, intake.RULES_LABEL
    found = {each.story_id: each.reason for each in reply.answer.explanations if each.story_id in stories}
    return found, reply.label


def _move_line(move: Move, reasons: dict[int, str]) -> str:
    venue = venue_of(move.quote.ticker)
    market = "" if venue is KRX else f"{venue.label}장 "
    line = f"{move.name} {market}{signed_percent(move.quote.change_pct or 0)} · {move.quote.own}"
    if story := next((each for each in move.stories if each.pk in reasons), None):
        return f"{line}\n  {_one_line(reasons[story.pk])} ({story.source or '뉴스'})"
    if move.stories:
        newest = move.stories[0]
        return f"{line}\n  최근 기사: {_one_line(newest.title)} ({newest.source or '뉴스'})"
    return f"{line}\n  관련 기사를 찾지 못했습니다."


def _one_line(text: str) -> str:
    return " ".join(text.split())[:120]


def _fills(since: datetime, until: datetime) -> list[str]:
    rows = standing_entries().filter(kind__in=TRADES, at__gt=since, at__lte=until)
    entries = [row.entry for row in rows.order_by("at")]
    names = listing.names(each.ticker for each in entries)
    return [
        f"{names[each.ticker]} {abs(each.quantity):,}주 {each.kind.label} · {each.own_price}"
        for each in entries
    ]


def _coming(portfolio: Portfolio, view: MarketView, since: datetime) -> list[str]:
    """Told in the day's first briefing only."""
    today = clock.day_of(view.at)
    if clock.day_of(since) == today:
        return []
    events = []
    for ticker, name in listing.names(portfolio.book.positions).items():
        if results := loading.next_results(ticker, view):
            events.append((results.day, f"{name} 실적 ({results.certainty})"))
    for each in dividends.upcoming(view.at):
        name, is_ahead = listing.names([each.ticker])[each.ticker], each.ex_day >= today
        what = "배당락" if is_ahead else "배당 입금 예상"
        events.append((each.ex_day if is_ahead else each.due, f"{name} {what} (세후 {each.net})"))
    ending = {card.number: (card, watch.until) for card, watch in intake.standing_orders()}
    for card, until in ending.values():
        headline = intake.headline(card, listing.names(card.preview.anchors_seen))
        events.append((clock.day_of(until or view.at), f"{card.number}번 예약 끝남 ({headline})"))
    return [f"{day.month}월 {day.day}일 {what}" for day, what in sorted(events) if day <= today + AHEAD]


def _todos(since: datetime) -> list[str]:
    orders = intake.todos(since)
    names = listing.names(each.ticker for each in orders)
    return [
        f"{each.number}번 {names[each.ticker]} {each.quantity - each.filled:,}주 {each.side.label} · "
        + each.state.label
        for each in orders
    ]


def _cards(view: MarketView) -> list[str]:
    cards = [card for card in intake.cards(statuses=[intake.Status.OPEN]) if card.is_open(view.at)]
    names = listing.names({ticker for card in cards for ticker in card.preview.anchors_seen})
    return [
        f"{card.number}번 {intake.headline(card, names)}"
        + (f" · 약 {short_won(sum(leg.amount for leg in card.legs))}" if card.legs else "")
        for card in sorted(cards, key=lambda each: not each.is_stop)
    ]
