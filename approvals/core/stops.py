"""The one card that all stop-losses share."""

from collections.abc import Container
from datetime import timedelta
from decimal import Decimal

from msgspec.structs import replace

from approvals.core import raising, standing
from approvals.core.cards import RULES_LABEL, Author, Card, Draft, Kind, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.orders import State
from approvals.core.preview import preview_of
from approvals.reasons import Why
from installation.problems import codes_of
from installation.wording import percent
from ledger.guard import Trade
from ledger.portfolio import Portfolio
from ledger.reasons import Barred
from ledger.sizing import By, Intent
from ledger.terms import SELL
from market.money import KRW

EVERYTHING = Decimal(1)


def stop_card(desk: Desk) -> Card | None:
    return next((card for card in desk.open_cards() if card.is_stop), None) if desk.cards else None


def check(desk: Desk, why: str = "", among: Container[str] | None = None) -> None:
    """Put every holding at or below its stop on the card, with `why` as its note, and remind the owner of it.

    `among` leaves the other holdings alone, as those of a venue that is closed.
    """
    card, portfolio = stop_card(desk), desk.portfolio()
    if not ((near := portfolio.near_stops()) or card):
        return
    listed = list(dict.fromkeys([leg.ticker for leg in card.legs])) if card else []
    reached = [ticker for ticker in near if _is_reached(desk, ticker, portfolio)]
    if among is not None:
        reached = [ticker for ticker in reached if ticker in among]
    if reached and _end_smaller_todos(desk, reached):
        portfolio = desk.portfolio()
    new = [ticker for ticker in sorted(reached) if ticker not in listed and _may_ask(desk, ticker, portfolio)]
    if new and desk.standing.paused:
        why = Why.STOP_IN_PAUSE()
    elif new:
        why = why or standing.doubts(desk, new)
    if new and card:
        revise(desk, card, listed + new, why or Why.STOP_ALSO(names=desk.listed(new)))
    elif new:
        draft = _draft(desk, new, portfolio)
        raising.add(desk, draft, preview_of(desk, draft, portfolio), note=why)
    elif card:
        recovered = _recovered(desk, listed, portfolio)
        if _reminder_due(desk, card):
            desk.change_card(card, Action.REMINDED, asked_at=desk.now, recovered=recovered)
        elif recovered != card.recovered:
            desk.change_card(card, Action.NOTED, recovered=recovered)


def _end_smaller_todos(desk: Desk, reached: list[str]) -> bool:
    """A to-do may stand for hours, and the stop of the shares that it leaves cannot wait for it."""
    ended = False
    for order in desk.active_orders():
        if (
            order.state is State.TODO
            and order.side is SELL
            and order.ticker in reached
            and order.ticker not in desk.today.silenced_stops
            and desk.portfolio().sellable(order.ticker, order.account)
        ):
            desk.change_order(order, state=State.UNANSWERED, note=Why.TODO_STOPPED())
            ended = True
    return ended


def revise(desk: Desk, card: Card, tickers: list[str], why: str) -> Card:
    """The same number at the present prices, for those of `tickers` that still have shares to stop."""
    portfolio = desk.portfolio()
    tickers = [ticker for ticker in dict.fromkeys(tickers) if _stoppable(desk, ticker, portfolio)]
    if not tickers:
        return desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=Why.STOP_EMPTY())
    draft = _draft(desk, tickers, portfolio)
    changed = replace(
        raising.next_revision(desk, card, preview_of(desk, draft, portfolio)),
        draft=draft,
        recovered=_recovered(desk, tickers, portfolio),
    )
    changed = desk.change_card(changed, Action.REPRICED, status=Status.OPEN, note=why)
    raising.make_way(desk, changed)
    return changed


def stoppable_on(desk: Desk, card: Card) -> list[str]:
    portfolio = desk.portfolio()
    return [leg.ticker for leg in card.legs if _stoppable(desk, leg.ticker, portfolio)]


def not_sold(desk: Desk, tickers: list[str], cause: str = "") -> str:
    """An owner who has approved a stop believes that it sold, so this is said first."""
    return Why.STOP_NOT_SOLD(names=desk.listed(dict.fromkeys(tickers)), cause=cause)


def return_to_card(desk: Desk, card: Card, ticker: str, why: str) -> None:
    """Ask again about an approved stop that could not be sent."""
    why = not_sold(desk, [ticker], why)
    if shared := stop_card(desk):
        revise(desk, shared, list(dict.fromkeys([*(leg.ticker for leg in shared.legs), ticker])), why)
    elif card.status is Status.WAITING:
        revise(desk, card, [ticker], why)
    else:
        check(desk, why)


def is_outdated(desk: Desk, card: Card) -> bool:
    portfolio = desk.portfolio()
    return card.preview.book_version != desk.book.version or any(
        {each.account: each.quantity for each in card.legs if each.ticker == leg.ticker}
        != _to_stop(leg.ticker, portfolio)
        or not _is_watched(desk, leg.ticker, portfolio)
        for leg in card.legs
    )


def _to_stop(ticker: str, portfolio: Portfolio) -> dict[int, int]:
    """The shares to sell, by account."""
    return {each: shares for each in _idle(ticker, portfolio) if (shares := portfolio.sellable(ticker, each))}


def _idle(ticker: str, portfolio: Portfolio) -> list[int]:
    """The accounts that hold it and are not selling it already."""
    return [
        each
        for each in portfolio.open_accounts
        if portfolio.held(ticker, each) >= 1 and not portfolio.on_order(ticker, SELL, each)
    ]


def _is_reached(desk: Desk, ticker: str, portfolio: Portfolio) -> bool:
    """By the share's own currency, so the exchange rate alone neither fires a stop nor hides one."""
    if (stop := portfolio.own_stop(ticker)) is None:
        return False
    if stop.currency is KRW:
        return 0 < desk.prices.get(ticker, 0) <= stop.units
    if stop and (quote := desk.market.quotes.get(ticker)) and (dollars := quote.dollars):
        return dollars <= stop
    return 0 < desk.prices.get(ticker, 0) <= (portfolio.stop_price(ticker) or 0)


def _recovered(desk: Desk, tickers: list[str], portfolio: Portfolio) -> tuple[str, ...]:
    return tuple(
        [each for each in tickers if desk.prices.get(each) and not _is_reached(desk, each, portfolio)]
    )


def _is_watched(desk: Desk, ticker: str, portfolio: Portfolio) -> bool:
    plan = desk.plans.get(ticker)
    if not plan or not plan.stop_loss_pct or plan.suspended or not _idle(ticker, portfolio):
        return False
    return ticker in desk.market.quotes


def _stoppable(desk: Desk, ticker: str, portfolio: Portfolio) -> bool:
    return _is_watched(desk, ticker, portfolio) and bool(_to_stop(ticker, portfolio))


def _may_ask(desk: Desk, ticker: str, portfolio: Portfolio) -> bool:
    if ticker in desk.today.silenced_stops or not _is_watched(desk, ticker, portfolio):
        return False
    # With nothing sellable one share is asked for, so that the guard's block tells the owner.
    may_ask = False
    for account in _idle(ticker, portfolio):
        shares, mode = portfolio.sellable(ticker, account) or 1, desk.standing_of(account).mode
        block = desk.blocked(Trade(ticker, SELL, shares, mode, account=account), portfolio)
        # A pause holds back orders, not the news. The guard still refuses the card's approval.
        if block is None or Barred.PAUSED in codes_of(block.reason):
            may_ask = True
        else:
            desk.record_block(block, stop=True)
    return may_ask


def _draft(desk: Desk, tickers: list[str], portfolio: Portfolio) -> Draft:
    reasons = [
        f"{desk.name(ticker)}: 평균 단가 {desk.book.position(ticker).own_average}에서 "
        f"{percent(desk.plans[ticker].stop_loss_pct or 0)} 낮은 손절가 {portfolio.own_stop(ticker)}에 닿았습니다."
        for ticker in tickers
    ]
    return Draft(
        Kind.STOP,
        Author.SYSTEM,
        "\n".join(reasons),
        "잠깐의 급락이라면 판 뒤에 가격이 되돌아올 수 있습니다.",
        tuple(
            Intent(ticker, SELL, By.RATIO, EVERYTHING, account)
            for ticker in tickers
            for account in _to_stop(ticker, portfolio)
        ),
        model=RULES_LABEL,
    )


def _reminder_due(desk: Desk, card: Card) -> bool:
    """While a venue of its shares is open, and in the morning if it was last asked without a sound."""
    if desk.rules.hushes_stops(desk.now):
        return False
    if desk.rules.hushes_stops(card.asked_at):
        return True
    waited = desk.now - card.asked_at >= timedelta(minutes=desk.rules.stop_reminder_minutes)
    return waited and any(desk.now < desk.market.session_of(leg.ticker).closes for leg in card.legs)
