"""Working a draft out on the present book. A draft that cannot be done raises `Problem`."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from approvals.core import evening, standing
from approvals.core.cards import AnchorChange, Draft, Kind, Preview
from approvals.core.conditions import Watch
from approvals.core.desk import Desk
from approvals.core.orders import State
from approvals.reasons import Why
from installation.clock import KST
from installation.problems import Problem, codes_of
from installation.wording import moment, percent, won
from ledger import themes
from ledger.book import Entry, EntryKind
from ledger.portfolio import Portfolio
from ledger.postings import entries_for
from ledger.pricing import limit_price
from ledger.reasons import Unbookable
from ledger.sizing import By, Intent, Leg, Purse, size
from ledger.terms import BUY, SELL, ZERO, AccountKind, Plan, Principles
from market.venues import venue_of

# The book is never edited, so one figure that overflowed its sums would break it for good.
MOST_WON, MOST_SHARES = 10**15, 10**10
NOT_FOR_AGENTS = (Kind.ENTRY, Kind.STOP)


def preview_of(desk: Desk, draft: Draft, portfolio: Portfolio) -> Preview:
    check_universe(desk, draft)
    anchors = anchor_changes(draft, portfolio)
    after, entries = with_terms(desk, draft, anchors, portfolio)
    purse = Purse(after, desk.costs)
    legs = size(draft.intents, purse, desk.market.quotes, draft.anchors)
    full = _full_themes(desk, draft, purse) if after.principles.theme_caps else ()
    if not (
        legs
        or anchors
        or entries
        or (draft.conditions and not draft.intents)
        or _changes_principles(draft, portfolio.principles)
    ):
        raise Problem(full[0] if full else _why_nothing(desk, draft, portfolio))
    warnings = _standing_breaches(desk, after) if entries or draft.principles else ()
    if warnings and not draft.principles:  # a transfer or a dividend need not repeat what it leaves as it was
        warnings = _without(warnings, _standing_breaches(desk, portfolio))
    if desk.standing.mode.broker.has_api:
        purse = Purse(after, desk.costs)
        intents, cuts = _within_order_cap(desk, legs)
        legs = size(intents, purse, desk.market.quotes)
        if intents and not legs:
            raise Problem(Why.NO_ROOM(limit=desk.buy_caps()[0][0]))
        sent = [leg for leg in legs if leg.account == desk.standing.account]
        warnings += (*cuts, *_past_daily_cap(desk, sent), *_part_sellable(desk, sent, after))
    warnings += full + _notices(desk, legs, purse, draft.rule_timed)
    exposures = themes.shifts(after, purse.traded) if after.themes else ()
    watches: tuple[Watch, ...] = ()
    if draft.conditions:
        watches, said = standing.sized(desk, draft, legs, purse)
        warnings += tuple(said)
    seen = {}
    for ticker in draft.tickers.union([each.ticker for each in anchors]) if anchors else draft.tickers:
        seen[ticker] = portfolio.anchor(ticker)
    return Preview(
        legs=legs,
        anchors=anchors,
        entries=entries,
        cash_before=portfolio.free_cash,
        cash_after=purse.cash,
        equity=portfolio.equity,
        book_version=portfolio.book.version,
        principles_version=portfolio.principles.version,
        anchors_seen=seen,
        exposures=exposures,
        warnings=warnings and tuple(map(str, warnings)),
        warning_codes=warnings and tuple([code for warning in warnings for code in codes_of(warning)]),
        accounts=_account_names(desk, (*legs, *watches), entries) if desk.has_several_accounts else {},
        watches=watches,
    )


def _account_names(desk: Desk, legs: Sequence[Leg | Watch], entries: Sequence[Entry]) -> dict[int, str]:
    touched = {leg.account for leg in legs} | {entry.account for entry in entries}
    return {each.id: each.label for each in desk.accounts.values() if each.id in touched}


def _without(warnings: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    return tuple([each for each in warnings if each not in known])


def _full_themes(desk: Desk, draft: Draft, purse: Purse) -> tuple[str, ...]:
    """The buys that a theme's cap has stopped, or left no room to add to."""
    found = list[str]()
    for intent in draft.intents:
        quote = desk.market.quotes.get(intent.ticker)
        capped = themes.tightest_cap(purse.portfolio, intent.ticker, purse.traded)
        if intent.side is BUY and quote and capped and capped[0] < quote.price:
            found.append(
                Why.THEME_FULL(theme=capped[1], most=percent(capped[2], 2), name=desk.name(intent.ticker))
            )
    return tuple(found)


def _notices(desk: Desk, legs: Sequence[Leg], purse: Purse, rule_timed: bool) -> tuple[str, ...]:
    """What the legs' prices do not show: an unanswered to-do, a wait for a night's open, an exchange, tax withheld."""
    market = desk.market
    found: list[str] = []
    for todo in desk.lapsed_todos() if legs else ():
        if todo.ticker in [leg.ticker for leg in legs]:
            rest, name = todo.quantity - todo.filled, desk.name(todo.ticker)
            found.append(Why.FILL_UNHEARD(number=todo.number, name=name, rest=rest, side=todo.side.label))
    for leg in legs:
        if leg.side is SELL and market.quotes[leg.ticker].is_etf and _may_be_withheld_on(desk, leg):
            found.append(Why.ETF_WITHHOLDING(name=desk.name(leg.ticker)))
    for leg in legs:
        if not leg.rate:
            continue
        broker = desk.broker_of(leg.account)
        if (dollars := purse.exchanged) and broker.by_hand:
            found.append(Why.OWNER_EXCHANGES(dollars=dollars, won=desk.costs.won_for(dollars, leg.rate)))
        elif dollars:
            spread, won = percent(desk.trading.exchange_spread_pct, 3), desk.costs.won_for(dollars, leg.rate)
            found.append(Why.EXCHANGES(dollars=dollars, rate=leg.rate, spread=spread, won=won))
        waits = desk.paper_waits(leg.ticker, rule_timed) if broker.fills_at_once else broker.has_api
        if (waits or broker.fills_at_once) and not market.is_trading(leg.ticker):
            # No date: the card can outlive that opening.
            opens = f"{market.next_open(leg.ticker).astimezone(KST):%H:%M}"
            why = Why.WAITS_FOR_THE_OPEN if waits else Why.FILLS_BEFORE_THE_OPEN
            found.append(why(venue=venue_of(leg.ticker).label, at=opens))
        break
    if desk.rules.evening_market:
        found += evening.notices(desk, legs, rule_timed)
    return tuple(found)


def _may_be_withheld_on(desk: Desk, sale: Leg) -> bool:
    account, held = desk.accounts.get(sale.account), desk.book.of(sale.account).position(sale.ticker)
    return (
        venue_of(sale.ticker).may_withhold_on(desk.name(sale.ticker))
        and (account is None or account.kind is AccountKind.GENERAL)
        and held.value(sale.price) > held.cost
    )


def shares_within_order_cap(desk: Desk, ticker: str, wanted: int) -> int:
    """A buy's shares, once real money's cap on one order has had its say."""
    caps = desk.buy_caps()
    return min(wanted, caps[0][1] // _buying_price(desk, ticker)) if caps else wanted


def _buying_price(desk: Desk, ticker: str) -> int:
    quote = desk.market.quotes[ticker]
    return limit_price(quote, BUY, quote.price, desk.rules.price_band_pct)


def _within_order_cap(desk: Desk, legs: Sequence[Leg]) -> tuple[list[Intent], list[str]]:
    intents, cuts = [], list[str]()
    for leg in legs:
        is_capped = leg.side is BUY and leg.account == desk.standing.account
        shares = shares_within_order_cap(desk, leg.ticker, leg.quantity) if is_capped else leg.quantity
        intents.append(Intent(leg.ticker, leg.side, By.SHARES, Decimal(shares), leg.account))
        if shares < leg.quantity:
            cut = Why.CUT(limit=desk.buy_caps()[0][0], wanted=leg.quantity, shares=shares)
            cuts.append(Why.ABOUT(name=desk.name(leg.ticker), cause=cut))
    return intents, cuts


def _past_daily_cap(desk: Desk, legs: Sequence[Leg]) -> list[str]:
    """Only a warning: the card may be approved on a day with more room."""
    buys, caps = [leg for leg in legs if leg.side is BUY], desk.buy_caps()
    if not (buys and caps):
        return []
    cap, left = caps[1]
    ticker = buys[0].ticker
    tonight = evening.allowed(desk, buys, False) and evening.is_open(ticker, desk.now, desk.market.calendar)
    if not (tonight or desk.market.is_trading(ticker)):  # it would be ordered on a new day
        left = desk.trading.live_daily_cap
    waiting = [order for order in desk.active_orders() if order.side is BUY and not order.sent_at]
    left -= sum(order.quantity * order.price for order in waiting if order.account == desk.standing.account)
    if sum(leg.quantity * _buying_price(desk, leg.ticker) for leg in buys) <= left:
        return []
    return [Why.PAST_DAILY_CAP(cap=cap, left=won(max(0, left)), at=moment(desk.now))]


def _part_sellable(desk: Desk, legs: Sequence[Leg], portfolio: Portfolio) -> list[str]:
    return [
        Why.PART_SELLABLE(name=desk.name(leg.ticker), held=held, shares=leg.quantity)
        for leg in legs
        if leg.side is SELL
        and leg.quantity
        == portfolio.sellable(leg.ticker, leg.account)
        < (held := int(portfolio.held(leg.ticker, leg.account)))
    ]


def check_universe(desk: Desk, draft: Draft) -> None:
    """Only the owner, or shares already owned, can widen the list of what may be bought."""
    by_agent, wanted = draft.author.is_agent, set()
    for intent in draft.all_intents:
        if intent.side is BUY:
            wanted.add(intent.ticker)
    if draft.anchors or draft.plans:
        wanted |= {ticker for ticker, anchor in draft.anchors.items() if anchor} - desk.plans.keys()
        planned = {plan.ticker for plan in draft.plans}
        wanted = wanted | planned if by_agent else wanted - planned
    if not wanted <= desk.universe:
        raise Problem(Why.OUTSIDE_UNIVERSE(name=desk.name(min(wanted - desk.universe))))
    if by_agent and (draft.postings or draft.kind in NOT_FOR_AGENTS):
        raise Problem(Why.NOT_FOR_AGENTS())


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
        raise Problem(Why.ANCHOR_RANGE())
    changed = ((ticker, portfolio.anchor(ticker), anchor) for ticker, anchor in wanted.items())
    return tuple(AnchorChange(ticker, before, after) for ticker, before, after in changed if before != after)


def with_terms(
    desk: Desk, draft: Draft, anchors: tuple[AnchorChange, ...], portfolio: Portfolio
) -> tuple[Portfolio, tuple[Entry, ...]]:
    """The portfolio once everything but the legs is applied, and the book entries that takes."""
    if not (anchors or draft.plans or draft.principles or draft.postings):
        return portfolio, ()
    return _applied(desk, draft, anchors, portfolio)


def _applied(
    desk: Desk, draft: Draft, anchors: tuple[AnchorChange, ...], portfolio: Portfolio
) -> tuple[Portfolio, tuple[Entry, ...]]:
    book, entries, prices = portfolio.book, [], dict(portfolio.prices)
    for posting in draft.postings:
        for account in filter(None, (posting.account, posting.to_account)) if desk.accounts else ():
            if account not in desk.accounts or desk.accounts[account].closed:
                raise Problem(Unbookable.NO_ACCOUNT())
        if posting.ticker and any(
            (each.ticker, each.account) == (posting.ticker, posting.account)
            for each in portfolio.reservations
        ):
            raise Problem(_under_way(desk, posting.ticker))
        if posting.price:
            prices.setdefault(posting.ticker, posting.price)
        plan, price = portfolio.plans.get(posting.ticker), portfolio.prices.get(posting.ticker)
        if posting.kind is EntryKind.SPLIT and plan and plan.suspended and price and posting.new_shares:
            prices[posting.ticker] = (
                price * posting.old_shares // posting.new_shares
            )  # it was the old scale's
    for entry, book in entries_for(draft.postings, portfolio.book, desk.now, desk.journal, desk.rate_on):
        entries.append(entry)
        held = book.position(entry.ticker)
        if (
            held.quantity > MOST_SHARES
            or max(book.cash, held.cost, book.dollars.units, held.usd_cost.units) > MOST_WON
        ):
            raise Problem(Why.TOO_LARGE())
    plans = {plan.ticker: replace(plan, anchor=ZERO) for plan in draft.plans} | dict(portfolio.plans)
    for change in anchors:
        if portfolio.anchor(change.ticker) != change.before:  # while its approval waited for the open
            raise Problem(Why.ANCHOR_OVERTAKEN(name=desk.name(change.ticker)))
        plans[change.ticker] = replace(plans.get(change.ticker, Plan(change.ticker)), anchor=change.after)
    principles = portfolio.principles
    if draft.principles:
        principles = replace(_checked(draft.principles), version=principles.version + 1)
    after = replace(portfolio, book=book, plans=plans, principles=principles, prices=prices)
    if after.free_cash < min(0, portfolio.free_cash):
        raise Problem(Why.CASH_RESERVED())
    for account in {each.account for each in portfolio.reservations} if entries else ():
        before, then = (Purse(each, desk.costs).free(account)[0] for each in (portfolio, after))
        if then < min(0, before):
            raise Problem(Why.CASH_RESERVED())
    # Holdings brought in are a fact: what they break is explained on the card instead.
    if draft.kind is not Kind.ENTRY and (breaches := principles.breaches(after.anchors, portfolio.anchors)):
        raise Problem(Why.BREACH(cause=breaches[0]))
    return after, tuple(entries)


def _under_way(desk: Desk, ticker: str) -> str:
    for order in desk.active_orders():
        if order.ticker == ticker and order.state is State.TODO:
            return Why.ANSWER_FIRST(name=desk.name(ticker), number=order.number)
    return Why.ORDER_UNDER_WAY(name=desk.name(ticker))


def _checked(principles: Principles) -> Principles:
    if not (0 <= principles.cash_floor_pct <= 100 and 0 < principles.max_weight_pct <= 100):
        raise Problem(Why.PRINCIPLES_RANGE())
    return principles


def _changes_principles(draft: Draft, current: Principles) -> bool:
    return draft.principles is not None and replace(draft.principles, version=current.version) != current


def _why_nothing(desk: Desk, draft: Draft, portfolio: Portfolio) -> str:
    if not draft.intents:
        return Why.NO_CHANGE()
    if all(intent.side is SELL for intent in draft.intents):
        return Why.NOTHING_TO_SELL()
    return (Why.NO_ACCOUNT_PAYS if desk.has_several_accounts else Why.NOTHING_TO_BUY)(
        floor=percent(portfolio.principles.cash_floor_pct)
    )


def _standing_breaches(desk: Desk, portfolio: Portfolio) -> tuple[str, ...]:
    principles = portfolio.principles
    found = [
        Why.OVERWEIGHT(
            name=desk.name(ticker), weight=percent(weight), most=percent(principles.max_weight_pct)
        )
        for ticker in portfolio.book.positions
        if (weight := portfolio.weight(ticker)) > principles.max_weight_pct
    ]
    found += [
        Why.THEME_OVER(theme=theme, weight=percent(weight), most=percent(cap, 2))
        for theme, cap in principles.theme_caps
        if (weight := portfolio.share_of_equity(themes.exposure(portfolio, theme, {}))) > cap
    ]
    cash_pct = portfolio.share_of_equity(portfolio.cash)
    if portfolio.equity and cash_pct < principles.cash_floor_pct:
        found.append(Why.UNDER_FLOOR(cash=percent(cash_pct), floor=percent(principles.cash_floor_pct)))
    return tuple(found)
