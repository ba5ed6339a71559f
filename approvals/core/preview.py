"""Working a draft out on the present book. A draft that cannot be done raises `Problem`."""

from decimal import Decimal

from msgspec.structs import replace

from approvals.core.cards import AnchorChange, Draft, Kind, Preview
from approvals.core.desk import Desk
from installation.problems import Problem
from installation.wording import percent
from ledger.book import Entry
from ledger.portfolio import Portfolio
from ledger.postings import entry_for
from ledger.sizing import Purse, size
from ledger.terms import BUY, SELL, ZERO, Plan, Principles

# The book is never edited, so one figure that overflowed its sums would break it for good.
MOST_WON, MOST_SHARES = 10**15, 10**10
NOT_FOR_AGENTS = (Kind.ENTRY, Kind.STOP)


def preview_of(desk: Desk, draft: Draft, portfolio: Portfolio) -> Preview:
    check_universe(desk, draft)
    anchors = anchor_changes(draft, portfolio)
    after, entries = with_terms(desk, draft, anchors, portfolio)
    purse = Purse(after, desk.costs)
    legs = size(draft.intents, purse, desk.market.quotes, draft.anchors)
    if not (legs or anchors or entries or _changes_principles(draft, portfolio.principles)):
        raise Problem(_why_nothing(draft, portfolio))
    touched = draft.tickers.union([each.ticker for each in anchors])
    return Preview(
        legs=legs,
        anchors=anchors,
        entries=entries,
        cash_before=portfolio.free_cash,
        cash_after=purse.cash,
        equity=portfolio.equity,
        book_version=portfolio.book.version,
        principles_version=portfolio.principles.version,
        anchors_seen={ticker: portfolio.anchor(ticker) for ticker in touched},
        warnings=_standing_breaches(desk, after) if entries or draft.principles else (),
    )


def check_universe(desk: Desk, draft: Draft) -> None:
    """Only the owner, or shares already owned, can widen the list of what may be bought."""
    by_agent = draft.author.is_agent
    wanted = {intent.ticker for intent in draft.intents if intent.side is BUY}
    if draft.anchors or draft.plans:
        wanted |= {ticker for ticker, anchor in draft.anchors.items() if anchor and ticker not in desk.plans}
        planned = {plan.ticker for plan in draft.plans}
        wanted = wanted | planned if by_agent else wanted - planned
    if outside := wanted - desk.universe:
        raise Problem(f"{desk.name(min(outside))}: 유니버스에 없는 종목은 살 수 없습니다.")
    if by_agent and (draft.postings or draft.kind in NOT_FOR_AGENTS):
        raise Problem("에이전트는 장부 기입이나 손절 안건을 올릴 수 없습니다.")


def anchor_changes(draft: Draft, portfolio: Portfolio) -> tuple[AnchorChange, ...]:
    if not (draft.anchors or draft.principles):
        return ()
    wanted = {
        ticker: anchor.quantize(Decimal("0.01"), "ROUND_DOWN") for ticker, anchor in draft.anchors.items()
    }
    new, old = draft.principles, portfolio.principles
    if new and (new.cash_floor_pct > old.cash_floor_pct or new.max_weight_pct < old.max_weight_pct):
        wanted = new.fit(portfolio.anchors | wanted)
    if any(not ZERO <= anchor <= 100 for anchor in wanted.values()):
        raise Problem("목표 비중은 0%에서 100% 사이여야 합니다.")
    changed = ((ticker, portfolio.anchor(ticker), anchor) for ticker, anchor in wanted.items())
    return tuple(AnchorChange(ticker, before, after) for ticker, before, after in changed if before != after)


def with_terms(
    desk: Desk, draft: Draft, anchors: tuple[AnchorChange, ...], portfolio: Portfolio
) -> tuple[Portfolio, tuple[Entry, ...]]:
    """The portfolio once everything but the legs is applied, and the book entries that takes."""
    if not (anchors or draft.plans or draft.principles or draft.postings):
        return portfolio, ()
    book, entries, prices = portfolio.book, [], dict(portfolio.prices)
    for posting in draft.postings:
        if any(each.ticker == posting.ticker for each in portfolio.reservations):
            raise Problem(f"{desk.name(posting.ticker)}: 진행 중인 주문이 끝난 뒤에 적을 수 있습니다.")
        entries.append(entry_for(posting, book, desk.now))
        book = book.after(entries[-1])
        held = book.position(posting.ticker)
        if held.quantity > MOST_SHARES or max(book.cash, held.cost) > MOST_WON:
            raise Problem("금액이나 수량이 너무 큽니다. 숫자를 확인해 주세요.")
        if posting.price:
            prices.setdefault(posting.ticker, posting.price)
    plans = {plan.ticker: replace(plan, anchor=ZERO) for plan in draft.plans} | dict(portfolio.plans)
    for change in anchors:
        if portfolio.anchor(change.ticker) != change.before:  # while its approval waited for the open
            raise Problem(f"승인한 뒤 {desk.name(change.ticker)} 목표 비중이 바뀌었습니다.")
        plans[change.ticker] = replace(plans.get(change.ticker, Plan(change.ticker)), anchor=change.after)
    principles = portfolio.principles
    if draft.principles:
        principles = replace(_checked(draft.principles), version=principles.version + 1)
    after = replace(portfolio, book=book, plans=plans, principles=principles, prices=prices)
    if after.free_cash < min(0, portfolio.free_cash):
        raise Problem("진행 중인 주문에 묶인 현금은 뺄 수 없습니다.")
    # Holdings brought in are a fact: what they break is explained on the card instead.
    if draft.kind is not Kind.ENTRY and (breaches := principles.breaches(after.anchors, portfolio.anchors)):
        raise Problem(breaches[0])
    return after, tuple(entries)


def _checked(principles: Principles) -> Principles:
    if not (0 <= principles.cash_floor_pct <= 100 and 0 < principles.max_weight_pct <= 100):
        raise Problem("현금 하한과 종목 한도는 0%에서 100% 사이여야 합니다.")
    return principles


def _changes_principles(draft: Draft, current: Principles) -> bool:
    return draft.principles is not None and replace(draft.principles, version=current.version) != current


def _why_nothing(draft: Draft, portfolio: Portfolio) -> str:
    if not draft.intents:
        return "지금과 달라지는 것이 없습니다."
    if all(intent.side is SELL for intent in draft.intents):
        return "팔 수량이 1주도 되지 않습니다."
    return (
        f"목표 비중과 현금 하한 {percent(portfolio.principles.cash_floor_pct)} 안에서는 1주도 살 수 없습니다."
    )


def _standing_breaches(desk: Desk, portfolio: Portfolio) -> tuple[str, ...]:
    principles = portfolio.principles
    found = [
        f"{desk.name(ticker)} 비중이 {percent(weight)}로 종목 한도 {percent(principles.max_weight_pct)}를 넘습니다. "
        "그대로 둘 수 있지만 더 사지는 않습니다."
        for ticker in portfolio.book.positions
        if (weight := portfolio.weight(ticker)) > principles.max_weight_pct
    ]
    cash_pct = portfolio.share_of_equity(portfolio.book.cash)
    if portfolio.equity and cash_pct < principles.cash_floor_pct:
        found.append(
            f"현금이 {percent(cash_pct)}로 하한 {percent(principles.cash_floor_pct)}보다 적습니다. "
            "하한을 넘을 때까지 새로 사지 않습니다."
        )
    return tuple(found)
