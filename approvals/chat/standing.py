"""Standing orders in words, for the room and Telegram."""

from collections.abc import Mapping

from approvals.core.cards import Card
from approvals.core.conditions import Watch
from approvals.core.desk import Desk


def headings(card: Card, names: Mapping[str, str]) -> list[str]:
    return [_words(card, watch, names) for watch in card.preview.watches]


def as_asked(card: Card, names: Mapping[str, str]) -> list[str]:
    """Everything that approving them allows."""
    return [
        f"⏳ {_words(card, watch, names)}\n{watch.terms} · 기준가 {watch.last.price}"
        for watch in card.preview.watches
    ]


def listed(desk: Desk) -> str:
    found = [(card, watch) for card in desk.cards.values() for watch in card.standing]
    if not found:
        return (
            "걸어 둔 예약이 없습니다. '현대로템 25만원까지 내려오면 3주 사줘'처럼 말하면 안건으로 올립니다."
        )
    lines = [
        f"{card.number}번 {_words(card, watch, desk.names)}\n  {watch.terms}"
        + f" · {watch.note}" * bool(watch.note)
        for card, watch in found
    ]
    return "\n".join([*lines, f"끝내려면 '{found[0][0].number}번 철회'처럼 보내세요."])


def _words(card: Card, watch: Watch, names: Mapping[str, str]) -> str:
    account = card.preview.accounts.get(watch.account)
    return watch.words(names.get(watch.ticker, watch.ticker)) + (f" ({account})" if account else "")
