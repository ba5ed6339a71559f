"""Meeting standing orders with fresh quotes. The stop loop, the demo and replay all call `check`."""

from collections.abc import Container
from datetime import timedelta

from msgspec.structs import replace

from approvals.core import raising, release, standing, watching
from approvals.core.cards import Card, Status
from approvals.core.conditions import Phase, Said, Seen, Watch, below
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.orders import ANSWER_GRACE, Order
from approvals.reasons import Why
from installation.clock import KST
from installation.problems import codes_of
from ledger.pricing import own_paper_price
from ledger.terms import BUY, SELL
from market.money import NO_DOLLARS, Money
from market.quotes import Quote

LEAP = 1.03  # a larger step from the last price is believed only once a later trade bears it out
NEW_SCALE = 1.35  # more than a day's limit allows upwards: it may be a split that nobody has noticed
DRIFT = 1.005  # a smaller step is not worth storing
# A broker may date a quote by its fetch, so a sooner one may be the same trade.
BORNE_OUT_AFTER = timedelta(seconds=30)
OLD_TRADE = timedelta(minutes=10)


def check(desk: Desk, among: Container[str] | None = None, only: int | None = None) -> bool:
    """Turn each standing order whose trigger has traded into its one order, and say whether any was.

    A paper order fills here. `among` names the tickers to look at, and `only` a card.
    """
    if not watching.with_watches(desk):
        return False
    watching.settle(desk)
    fired = False
    # Sales first, and of those the stops.
    for card, found in sorted(
        standing.watches(desk), key=lambda pair: (pair[1].side is BUY, not pair[1].falls)
    ):
        if only not in (None, card.number) or not (among is None or found.ticker in among):
            continue
        # An earlier fill may have shrunk or ended it.
        current = desk.cards.get(card.number)
        if (
            current
            and (watch := current.watch_of(found.leg))
            and watch.stands
            and _meet(desk, current, watch)
        ):
            fired = True
            release.advance(desk)
    return fired


def _meet(desk: Desk, card: Card, before: Watch) -> bool:
    quote = desk.market.quotes.get(before.ticker)
    if not (quote and desk.market.is_trading(before.ticker) and quote.own.currency is before.level.currency):
        return False
    if before.note_code == Said.SPLIT or quote.price <= 0:
        return False
    price, is_live = quote.own, before.phase is Phase.ARMED and not watching.is_suspended(before)
    is_quiet = _is_near(before.last.price, price, DRIFT) and not (
        before.doubted or before.trail_pct or before.note
    )
    if is_quiet and not before.is_reached(price):
        return False
    if flaw := _flaw(desk, card, before, quote):
        if is_live and before.is_reached(price):
            _hold(desk, card, before, flaw)
        return False
    watch, believed = _believe(before, Seen(price, quote.at))
    if believed and not _is_near(before.last.price, believed, NEW_SCALE):
        why = Said.LEAPT(before=before.last.price, after=price)
        if is_live and before.is_reached(price):
            watching.give_up(desk, card, before, why)
        else:
            watching.end(desk, card.number, [before], why)
        return False
    if believed and watch.trail_pct:
        watch = replace(
            watch, level=max(watch.level, below(watch.ticker, believed, watch.trail_pct, watch.is_etf))
        )
    if is_live and believed and watch.is_reached(believed) and watch.is_reached(price):
        return _reached(desk, card, watch, quote)
    if is_live and watch.note:
        watch = watching.noted(watch, "")
    if replace(watch, last=before.last) != before or not _is_near(before.last.price, watch.last.price, DRIFT):
        watching.store(desk, card.number, [watch])
    return False


def _is_near(one: Money, other: Money, ratio: float) -> bool:
    return one.units <= other.units * ratio and other.units <= one.units * ratio


def _flaw(desk: Desk, card: Card, watch: Watch, quote: Quote) -> str | None:
    """Why nothing can be concluded from the quote."""
    block = standing.block_of(desk, card, watch, 0, desk.portfolio())
    if block and block.layer == "L1":
        return block.reason
    if desk.now - quote.at > OLD_TRADE:
        return Said.OLD_TRADE(minutes=OLD_TRADE.seconds // 60)
    return None


def _believe(watch: Watch, seen: Seen) -> tuple[Watch, Money | None]:
    """The watch once it has seen the trade, and the price that can be relied on, if any."""
    last, doubted, price = watch.last.price, watch.doubted, seen.price
    if _is_near(last, price, LEAP):
        return replace(watch, last=seen, doubted=None), price
    if doubted and seen.at < doubted.at + BORNE_OUT_AFTER:
        return watch, None
    if doubted and _is_near(doubted.price, price, LEAP):
        return replace(watch, last=seen, doubted=None), price
    if doubted and (doubted.price < last) == (
        price < last
    ):  # on the run: it has come at least as far as the nearer
        nearer = min(doubted, seen, key=lambda each: abs(each.price - last))
        return replace(watch, last=nearer, doubted=None if nearer is seen else seen), nearer.price
    return replace(watch, doubted=seen), None


def _reached(desk: Desk, card: Card, watch: Watch, quote: Quote) -> bool:
    if watch.is_past_worst(quote.own):
        watching.give_up(desk, card, watch, Said.PAST_WORST(price=quote.own, worst=watch.worst))
        return False
    portfolio, shares = desk.portfolio(), watch.shares
    if watch.side is SELL:
        shares = min(shares, portfolio.sellable(watch.ticker, watch.account)) or shares
    elif raising.open_sale(desk, watch.ticker) or portfolio.on_order(watch.ticker, SELL):
        _hold(desk, card, watch, Said.BEING_SOLD())
        return False
    elif watch.ticker not in desk.universe:
        _hold(desk, card, watch, Why.OUTSIDE_UNIVERSE(name=desk.name(watch.ticker)))
        return False
    if block := standing.block_of(desk, card, watch, shares, portfolio):
        _hold(desk, card, watch, block.reason)
        return False
    _fire(desk, card, watch, quote)
    return True


def _hold(desk: Desk, card: Card, watch: Watch, cause: str) -> None:
    """It keeps standing, and the owner, who believes that it traded, hears of each cause once."""
    if watch.note_code not in codes_of(cause):
        said = Said.HELD(what=watching.what(desk, watch), cause=cause)
        watching.store(desk, card.number, [watching.noted(watch, cause)], [said], rings=True)


def _fire(desk: Desk, card: Card, watch: Watch, quote: Quote) -> None:
    by_hand = desk.broker_of(watch.account).by_hand
    fired = watching.noted(watch, "", phase=Phase.FIRED, fired=Seen(quote.own, quote.at))
    desk.change_card(
        card,
        Action.TRIGGERED,
        said=Said.TRIGGERED(what=watching.what(desk, watch), price=quote.own),
        # A to-do rings by itself.
        rings=watch.trigger.is_stop and not (by_hand or desk.rules.hushes_stops(desk.now)),
        status=Status.WAITING if card.status is Status.STANDING else card.status,
        watches=tuple([fired if each.leg == watch.leg else each for each in card.watches]),
    )
    send_by = min(desk.now + desk.rules.lapse, watch.until or desk.now)
    if by_hand:
        send_by = desk.market.session_of(watch.ticker).closes.astimezone(KST) + ANSWER_GRACE
    price = own_paper_price(quote, watch.side)
    desk.add_order(
        Order(
            card.number,
            card.revision,
            watch.leg,
            watch.ticker,
            watch.side,
            watch.shares,
            watch.shares,
            quote.price,
            price.in_won(quote.rate),
            send_by,
            quote.is_etf,
            account=watch.account,
            rate=quote.rate,
            usd_reference=quote.dollars,
            usd_price=price if quote.rate else NO_DOLLARS,
        )
    )
