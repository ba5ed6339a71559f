"""Standing orders in words, for the room and Telegram."""

from collections.abc import Mapping

from approvals.core.cards import EXECUTED, WATCHING, Card
from approvals.core.conditions import Phase, Said, Watch
from approvals.core.desk import Desk

NOT_ORDERED = "주문 없이 끝남"


def headings(card: Card, names: Mapping[str, str]) -> list[str]:
    """As they now stand: a sale shrinks, and a trailing stop rises."""
    return [
        _words(card, watch, names) + f" ({NOT_ORDERED})" * _is_left_behind(card, watch)
        for watch in card.watches or card.preview.watches
    ]


def changes(card: Card, names: Mapping[str, str]) -> list[str]:
    """What `as_asked` and the card's status no longer tell truly."""
    lines = []
    for asked, now in zip(card.preview.watches, card.watches, strict=False):  # none before the approval
        if _is_left_behind(card, now):
            lines.append(f"{NOT_ORDERED}: {_words(card, now, names)}")
        elif now.fired and card.standing:
            lines.append(f"가격에 닿음: {_words(card, now, names)}")
        elif now in card.standing and (now.shares, now.level) != (asked.shares, asked.level):
            lines.append(f"지금은 {_words(card, now, names)} · {now.bound}")
    return lines


def _is_left_behind(card: Card, watch: Watch) -> bool:
    """It ended with no order, on a card whose status is about something else, such as its buy's fill."""
    return watch.phase is Phase.ENDED and card.status in WATCHING | EXECUTED


def as_asked(card: Card, names: Mapping[str, str]) -> list[str]:
    """Everything that approving them allows."""
    return [
        f"⏳ {_words(card, watch, names)}\n{watch.terms} · 기준가 {watch.last.price}"
        + f", {watch.distance_from(watch.last.price)}" * (watch.after is None)
        for watch in card.preview.watches
    ]


def listed(desk: Desk) -> str:
    found = [(card, watch) for card in desk.cards.values() for watch in card.standing]
    if not found:
        return (
            "걸어 둔 예약이 없습니다. '현대로템 25만원까지 내려오면 3주 사줘'처럼 말하면 안건으로 올립니다."
        )
    lines: list[str] = [Said.PAUSED()] if desk.standing.paused else []
    for card, watch in found:
        quote, facts = desk.market.quotes.get(watch.ticker), [watch.terms]
        if watch.note and watch.note_code != Said.PAUSED:
            facts.append(watch.note)
        elif (
            quote
            and quote.own.units > 0
            and quote.own.currency is watch.level.currency
            and watch.phase is Phase.ARMED
        ):
            facts.append(f"{quote.own}에서 {watch.distance_from(quote.own)}")
        lines.append(f"{card.number}번 {_words(card, watch, desk.names)}\n  {' · '.join(facts)}")
    return "\n".join([*lines, f"끝내려면 '{found[0][0].number}번 철회'처럼 보내세요."])


def _words(card: Card, watch: Watch, names: Mapping[str, str]) -> str:
    account = card.preview.accounts.get(watch.account)
    return watch.words(names.get(watch.ticker, watch.ticker)) + (f" ({account})" if account else "")
