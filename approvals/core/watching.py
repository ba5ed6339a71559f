"""Keeping standing orders true between triggers: they shrink, are suspended, end, and are asked again."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from approvals.core import raising, stops
from approvals.core.cards import RULES_LABEL, WATCHING, Author, Card, Draft, Kind, Status
from approvals.core.conditions import Condition, Phase, Said, Trigger, Watch
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.orders import ACTIVE, Order, State, card_status
from installation.problems import Problem, codes_of
from ledger.book import Entry, EntryKind
from ledger.postings import Posting
from ledger.sizing import By, Intent
from ledger.terms import SELL

_SUSPENDED = (Said.PAUSED.value, Said.SPLIT.value)


def with_watches(desk: Desk) -> list[int]:
    found = []
    for card in desk.cards.values():
        if card.watches and card.status in WATCHING:
            found.append(card.number)
    return found


def noted(watch: Watch, why: str, **changes: object) -> Watch:
    return replace(watch, note=str(why), note_code=next(iter(codes_of(why)), ""), **changes)


def what(desk: Desk, watch: Watch) -> str:
    return watch.words(desk.name(watch.ticker))


def store(
    desk: Desk, number: int, changed: Sequence[Watch], said: Sequence[str] = (), rings: bool = False
) -> None:
    """Put the changed watches on their card. One that is left with nothing to wait for is over."""
    card, by_leg = desk.cards[number], {watch.leg: watch for watch in changed}
    watches = tuple([by_leg.get(watch.leg, watch) for watch in card.watches])
    card = replace(card, watches=watches)
    if card.status is Status.STANDING and not card.standing:
        orders = desk.orders_of(number, card.revision)
        card = replace(card, status=card_status(orders) if orders else Status.ENDED)
    lines = list(dict.fromkeys(said))  # a single one keeps its code
    desk.change_card(
        card, Action.WATCHED, said=lines[0] if len(lines) == 1 else "\n".join(lines), rings=rings
    )


def end(desk: Desk, number: int, watches: Sequence[Watch], why: str, rings: bool = True) -> None:
    ended = [noted(watch, why, phase=Phase.ENDED) for watch in watches]
    named = ", ".join(what(desk, watch) for watch in watches)
    store(desk, number, ended, [Said.ENDED(what=named, cause=why)], rings)


def settle(desk: Desk) -> None:
    """Bring every watch into line with the clock, the book and its orders. It runs around every decision."""
    for number in with_watches(desk):
        for step in (_ask_about_unsent, _follow_book, _end_terms, _suspend):
            if (card := desk.cards.get(number)) and card.status in WATCHING:
                step(desk, card)


def _order_of(desk: Desk, card: Card, leg: int) -> Order | None:
    return desk.orders.get((card.number, card.revision, leg))


def _ask_about_unsent(desk: Desk, card: Card) -> None:
    for watch in card.watches:
        order = _order_of(desk, card, watch.leg) if watch.phase is Phase.FIRED else None
        if order and order.state in (State.DROPPED, State.REFUSED):
            give_up(desk, card, watch, order.note)


def give_up(desk: Desk, card: Card, watch: Watch, why: str) -> None:
    """Its price was reached and nothing was traded, so the owner is asked about the trade as it now stands."""
    end(desk, card.number, [watch], why)
    if watch.trigger.is_stop:
        not_sold, before = stops.not_sold(desk, [watch.ticker], why), stops.stop_card(desk)
        stops.check(desk, not_sold, among=[watch.ticker])
        if (shared := stops.stop_card(desk)) and shared.trades(watch.ticker, SELL):
            if before and before.trades(watch.ticker, SELL):  # it may still say that this order will sell
                desk.change_card(shared, Action.NOTED, note=not_sold)
            return
    intent = Intent(watch.ticker, watch.side, By.SHARES, Decimal(watch.shares), watch.account)
    reason = f"{card.number}번 예약({what(desk, watch)})은 체결되지 않았습니다. {why} 지금 가격으로 {watch.side.label}할까요?"
    guards = tuple(
        each for each in card.draft.conditions if each.guards_buy and each.intent.ticker == watch.ticker
    )
    _ask(desk, card, Kind.TRADE, reason, (intent,), () if watch.side is SELL else guards)


def _ask(
    desk: Desk,
    card: Card,
    kind: Kind,
    reason: str,
    intents: tuple[Intent, ...],
    conditions: tuple[Condition, ...],
) -> None:
    draft = Draft(
        kind,
        Author.SYSTEM,
        reason,
        card.draft.disproof,
        intents,
        model=RULES_LABEL,
        parent=card.number,
        conditions=conditions,
    )
    try:
        raising.submit(desk, draft)
    except Problem as problem:
        desk.tell(card.number, Said.NOT_ASKED(cause=problem.reason))


def _follow_book(desk: Desk, card: Card) -> None:
    """A sale stands for no more than its account holds, and a buy's stop for no more than the buy got."""
    for watch in card.standing:
        account = desk.accounts.get(watch.account)
        if (account and account.closed) or desk.approved_mode(card, watch.account) is not desk.standing_of(
            watch.account
        ).mode:
            end(desk, card.number, [watch], Said.ACCOUNT_CHANGED())
        elif watch.after is not None and watch.phase is Phase.PENDING:
            _follow_buy(desk, desk.cards[card.number], watch, watch.after)
        elif watch.side is SELL:
            _shrink(desk, card.number, watch, _held(desk, watch), Said.SOLD())


def _held(desk: Desk, watch: Watch) -> int:
    return int(desk.book.of(watch.account).position(watch.ticker).quantity)


def _follow_buy(desk: Desk, card: Card, watch: Watch, leg: int) -> None:
    buy, waiting = _order_of(desk, card, leg), card.watch_of(leg)
    # A to-do that nobody answered may still turn out to have filled.
    if (waiting and waiting.stands) or (
        buy and (buy.state in ACTIVE or (buy.state is State.UNANSWERED and not buy.filled))
    ):
        return
    bought = min(buy.filled, _held(desk, watch)) if buy else 0
    if bought < watch.shares:
        _shrink(desk, card.number, replace(watch, phase=Phase.ARMED), bought, Said.NOT_BOUGHT())
    else:
        store(desk, card.number, [replace(watch, phase=Phase.ARMED)], [Said.GUARDING(what=what(desk, watch))])


def _shrink(desk: Desk, number: int, watch: Watch, shares: int, why: str) -> None:
    if shares <= 0:
        end(desk, number, [watch], why, rings=False)
    elif shares < watch.shares:
        watch = replace(watch, shares=shares)
        store(desk, number, [watch], [Said.SHRUNK(what=what(desk, watch), cause=why, shares=shares)])


def after_sale(desk: Desk, order: Order, shares: int) -> None:
    """A stop and a take-profit are about the same shares: what one sells comes off the other."""
    if not (watching := with_watches(desk)):
        return
    card = desk.cards.get(order.number)
    sold = card.watch_of(order.leg) if card and card.revision == order.revision else None
    for number in watching:
        for watch in desk.cards[number].standing:
            if (watch.ticker, watch.account, watch.side, watch.phase) != (
                order.ticker,
                order.account,
                SELL,
                Phase.ARMED,
            ):
                continue
            kinds = (sold.trigger, watch.trigger) if sold else ()
            if sold and Trigger.TAKE_PROFIT in kinds and any(kind.is_stop for kind in kinds):
                left = min(watch.shares - shares, _held(desk, watch))
                _shrink(desk, number, watch, left, Said.OFFSET(number=order.number, label=sold.trigger.label))
            else:
                _shrink(desk, number, watch, _held(desk, watch), Said.SOLD())


def _end_terms(desk: Desk, card: Card) -> None:
    if over := [watch for watch in card.standing if watch.until and watch.until <= desk.now]:
        end(desk, card.number, over, Said.TERM(), rings=False)
        _renew(
            desk, card, [watch for watch in over if watch.trigger is not Trigger.LIMIT], "기한이 끝났습니다"
        )


def after_entries(desk: Desk, entries: Sequence[Entry], postings: Sequence[Posting]) -> None:
    """A booked split ends the orders on the old scale, since none may grow. A card offers them on the new one."""
    ratios: dict[str, Fraction | None] = {
        each.ticker: None for each in entries if each.kind is EntryKind.SPLIT
    }
    ratios |= {
        each.ticker: Fraction(each.new_shares, each.old_shares)
        for each in postings
        if each.kind is EntryKind.SPLIT and not each.undo
    }
    for ticker, ratio in ratios.items():
        for card in [desk.cards[number] for number in with_watches(desk)]:
            if old := [watch for watch in card.standing if watch.ticker == ticker]:
                end(desk, card.number, old, Said.SPLIT_BOOKED())
                if ratio:
                    _renew(
                        desk,
                        card,
                        [_rescaled(watch, ratio) for watch in old],
                        "분할·병합 전의 가격과 수량이었습니다",
                    )


def _rescaled(watch: Watch, ratio: Fraction) -> Watch:
    return replace(
        watch, shares=int(watch.shares * ratio), level=watch.level.part(ratio.denominator, ratio.numerator)
    )


def _renew(desk: Desk, card: Card, watches: Sequence[Watch], cause: str) -> None:
    buys = {watch.leg for watch in watches if watch.side is not SELL}
    conditions = tuple(
        Condition(
            Intent(watch.ticker, watch.side, By.SHARES, Decimal(watch.shares), watch.account),
            watch.trigger,
            None if watch.trail_pct else watch.level,
            watch.trail_pct,
            watch.slack_pct,
            watch.days,
            guards_buy=watch.phase is Phase.PENDING,
        )
        for watch in watches
        if watch.phase is Phase.ARMED or watch.after in buys
    )
    if conditions:
        _ask(
            desk,
            card,
            Kind.STANDING,
            f"{card.number}번 예약은 {cause}. 승인하면 다시 겁니다.",
            (),
            conditions,
        )


def _suspend(desk: Desk, card: Card) -> None:
    changed, said = [], []
    for watch in card.standing:
        plan = desk.plans.get(watch.ticker)
        why = (
            Said.SPLIT(name=desk.name(watch.ticker))
            if plan and plan.suspended
            else Said.PAUSED()
            if desk.standing.paused
            else None
        )
        if why and watch.note_code != why.code:
            changed.append(noted(watch, why))
            said.append(why)
        elif not why and is_suspended(watch):
            changed.append(noted(watch, ""))
            said.append(Said.RESUMED())
    if changed:
        store(desk, card.number, changed, said, rings=any(watch.note_code == Said.SPLIT for watch in changed))


def is_suspended(watch: Watch) -> bool:
    return watch.note_code in _SUSPENDED


def withdrawn(card: Card) -> tuple[Watch, ...]:
    return tuple(
        watch
        if watch.phase is Phase.ENDED
        else noted(watch, Said.WITHDRAWN(), phase=Phase.ENDED)
        if watch.stands
        else replace(watch, phase=Phase.ENDED)
        for watch in card.watches
    )


def end_all(desk: Desk, why: str) -> None:
    for card in [desk.cards[number] for number in with_watches(desk)]:
        if card.standing:
            end(desk, card.number, card.standing, why)
