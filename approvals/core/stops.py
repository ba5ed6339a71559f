"""The one card that all stop-losses share."""

from datetime import timedelta
from decimal import Decimal

from msgspec.structs import replace

from approvals.core import raising
from approvals.core.cards import RULES_LABEL, UNDECIDED, Author, Card, Draft, Kind, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.preview import preview_of
from installation.wording import percent, won
from ledger.guard import Trade
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import SELL

EVERYTHING = Decimal(1)


def stop_card(desk: Desk) -> Card | None:
    return next((card for card in desk.open_cards() if card.is_stop), None)


def check(desk: Desk) -> None:
    """Put every holding at or below its stop on the card, and remind the owner of it."""
    card, portfolio = stop_card(desk), desk.portfolio()
    listed = [leg.ticker for leg in card.legs] if card else []
    prices = desk.prices
    reached = [
        ticker
        for ticker, held in desk.book.positions.items()
        if 0 < prices.get(ticker, 0) * held.quantity < held.cost
        and prices[ticker] <= (portfolio.stop_price(ticker) or 0)
    ]
    new = [ticker for ticker in sorted(reached) if ticker not in listed and _may_ask(desk, ticker, portfolio)]
    if new and card:
        revise(desk, card, listed + new, f"{', '.join(map(desk.name, new))}도 손절가에 닿았습니다.")
    elif new:
        draft = _draft(desk, new, portfolio)
        card = raising.add(desk, draft, preview_of(desk, draft, portfolio))
    elif card and _reminder_due(desk, card):
        desk.change_card(card, Action.REMINDED, asked_at=desk.now)
    if new and card:
        _replace_others(desk, card.number, new)


def revise(desk: Desk, card: Card, tickers: list[str], why: str) -> Card:
    """The same number at the present prices, for those of `tickers` that still have shares to stop."""
    portfolio = desk.portfolio()
    draft = _draft(desk, [ticker for ticker in tickers if _stoppable(desk, ticker, portfolio)], portfolio)
    if not draft.intents:
        return desk.change_card(
            card, Action.WITHDRAWN, status=Status.WITHDRAWN, note="손절할 주식이 남아 있지 않습니다."
        )
    preview = preview_of(desk, draft, portfolio)
    changed = replace(card, draft=draft, preview=preview, revision=card.revision + 1, asked_at=desk.now)
    return desk.change_card(changed, Action.REPRICED, status=Status.OPEN, note=why)


def return_to_card(desk: Desk, card: Card, ticker: str, why: str) -> None:
    """Ask again about an approved stop that could not be sent."""
    if shared := stop_card(desk):
        revise(desk, shared, list(dict.fromkeys([*(leg.ticker for leg in shared.legs), ticker])), why)
    elif card.status is Status.WAITING:
        revise(desk, card, [ticker], why)
    else:
        check(desk)


def is_outdated(desk: Desk, card: Card) -> bool:
    portfolio = desk.portfolio()
    gone = any(not _stoppable(desk, leg.ticker, portfolio) for leg in card.legs)
    return gone or card.preview.book_version != desk.book.version


def _stoppable(desk: Desk, ticker: str, portfolio: Portfolio) -> bool:
    plan = desk.plans.get(ticker)
    if not plan or not plan.stop_loss_pct or plan.suspended or portfolio.on_order(ticker, SELL):
        return False
    return portfolio.sellable(ticker) > 0 and ticker in desk.market.quotes


def _may_ask(desk: Desk, ticker: str, portfolio: Portfolio) -> bool:
    if ticker in desk.today.silenced_stops or not _stoppable(desk, ticker, portfolio):
        return False
    if block := desk.blocked(Trade(ticker, SELL, portfolio.sellable(ticker), desk.standing.mode), portfolio):
        desk.record_block(block)
    return block is None


def _draft(desk: Desk, tickers: list[str], portfolio: Portfolio) -> Draft:
    reasons = [
        f"{desk.name(ticker)}: 평균 단가 {won(desk.book.position(ticker).average_cost)}에서 "
        f"{percent(desk.plans[ticker].stop_loss_pct or 0)} 낮은 손절가 {won(portfolio.stop_price(ticker) or 0)}에 닿았습니다."
        for ticker in tickers
    ]
    return Draft(
        Kind.STOP,
        Author.SYSTEM,
        "\n".join(reasons),
        "잠깐의 급락이라면 판 뒤에 가격이 되돌아올 수 있습니다.",
        tuple(Intent(ticker, SELL, By.RATIO, EVERYTHING) for ticker in tickers),
        model=RULES_LABEL,
    )


def _replace_others(desk: Desk, number: int, tickers: list[str]) -> None:
    for other in list(desk.cards.values()):
        if (
            other.number != number
            and other.status in UNDECIDED
            and any(leg.ticker in tickers for leg in other.legs)
        ):
            note = f"{number}번 손절 안건이 대신합니다."
            desk.change_card(other, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note, successor=number)


def _reminder_due(desk: Desk, card: Card) -> bool:
    waited = desk.now - card.asked_at >= timedelta(minutes=desk.rules.stop_reminder_minutes)
    return waited and desk.now < desk.market.session.closes
