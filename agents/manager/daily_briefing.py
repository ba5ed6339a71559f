"""The briefing at the owner's chosen times. Code writes it; a model, if there is one, says why stocks moved."""

from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace
from pydantic import Field

from agents.llm.gateway import Answer, NoDecision, ask, has_model, render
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
from market.dossier import loading
from market.models import NewsItem
from market.quotes import Quote
from market.venues import KRX, VENUES, Venue, venue_of
from market.view import MarketView

LAST = "briefing.last"
TOO_LATE = timedelta(hours=3)  # after a restart, the next one serves better
LONGEST_REACH = timedelta(days=4)
NEWS_LEAD = timedelta(hours=18)  # before the open
AHEAD = timedelta(days=7)
MOST_LINES, MOST_STORIES = 6, 4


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
    intake.reprice_moved()
    view = MarketView(clock.now())  # the earlier one cannot see the quotes that have come in since
    text, model = write(view, since)
    if text:
        speaker = ManagerPreferences.load().name
        intake.say(speaker, text, model=model, key=f"{intake.BRIEFING_KEY}{due:%Y-%m-%d %H:%M}", link="/")
    state.put(LAST, view.at.isoformat())


def write(view: MarketView, since: datetime) -> tuple[str, str]:
    """The text, and what wrote its reasons. No text if no market has traded and there is nothing to tell."""
    portfolio = records.load_portfolio(view)
    moves = _moves(portfolio, view, since)
    reasons, model = _reasons(moves[:MOST_LINES])
    cards = _cards(view)
    sections = {
        "크게 움직인 종목": [_move_line(move, reasons) for move in moves],
        "체결": _fills(since),
        "다가오는 일": _coming(portfolio, view, since),
        "새 소식": intake.routine_reports(since),
        "결정할 안건": cards,
    }
    body = [line for title, lines in sections.items() for line in _section(title, lines)]
    head = f"브리핑 · {_standing(portfolio, view)}"
    if not body:
        traded = any(
            venue.calendar(view.calendar).trading_time(since, view.at) for venue in _venues(portfolio)
        )
        return (f"{head} · 결정할 일은 없습니다." if traded else ""), model
    return "\n".join([head, *body]), model


def _venues(portfolio: Portfolio) -> list[Venue]:
    return [venue for venue in VENUES if venue is KRX or venue.among(portfolio.book.positions)]


def _section(title: str, lines: list[str]) -> list[str]:
    more = [f"· 외 {len(lines) - MOST_LINES}건"] if len(lines) > MOST_LINES else []
    return [f"\n{title}", *(f"· {line}" for line in lines[:MOST_LINES]), *more] if lines else []


def _standing(portfolio: Portfolio, view: MarketView) -> str:
    today = load_period(clock.day_of(view.at))
    gain = f", 오늘 {signed_won(today.profit)}" if today else ""
    return f"총자산 {won(portfolio.equity)}{view.old_price_note(portfolio.book.positions)}{gain}"


def _moves(portfolio: Portfolio, view: MarketView, since: datetime) -> list[Move]:
    """Of each venue's latest session, if any of it is new since the last briefing. The largest first."""
    edge = ManagerPreferences.load().intraday_alert_pct
    suspended = {ticker for ticker, plan in portfolio.plans.items() if plan.suspended}
    moved = {}
    for ticker, price in view.dated_prices(set(held_or_targeted(portfolio)) - suspended).items():
        session, quote = venue_of(ticker).calendar(view.calendar).latest_session(view.at), price.quote
        quote = quote and replace(quote, base_price=base_of(quote, session.day, view))
        current = quote and quote.at >= session.opens and session.closes > since and not view.is_old(price)
        if quote and current and abs(quote.change_pct or 0) > edge:
            stories = view.news(ticker, MOST_STORIES)
            moved[ticker] = (
                quote,
                [each for each in stories if each.published_at >= session.opens - NEWS_LEAD],
            )
    names = listing.names(moved)
    moves = [Move(names[ticker], *found) for ticker, found in moved.items()]
    return sorted(moves, key=lambda move: -abs(move.quote.change_pct or 0))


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


def _fills(since: datetime) -> list[str]:
    entries = [row.entry for row in standing_entries().filter(kind__in=TRADES, at__gt=since).order_by("at")]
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
        if results := loading.load(ticker, view).next_results:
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


def _cards(view: MarketView) -> list[str]:
    cards = [card for card in intake.cards(statuses=[intake.Status.OPEN]) if card.is_open(view.at)]
    names = listing.names({ticker for card in cards for ticker in card.preview.anchors_seen})
    return [
        f"{card.number}번 {intake.headline(card, names)}"
        + (f" · 약 {short_won(sum(leg.amount for leg in card.legs))}" if card.legs else "")
        for card in sorted(cards, key=lambda each: not each.is_stop)
    ]
