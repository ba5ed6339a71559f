"""The simulated owner, who approves everything after a delay."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Protocol

from approvals.core.cards import UNDECIDED, Card, Status
from market.bars import BAR

_TICKER, _OPEN = attrgetter("ticker"), Status.OPEN


class Inbox(Protocol):
    def cards(self) -> Mapping[int, Card]: ...
    def approve(self, cards: list[Card]) -> None: ...


class SimulatedOwner:
    def __init__(self, delay: timedelta) -> None:
        self.delay = delay
        self.bounced = 0  # approvals that were asked again because prices had moved
        self._not_before: dict[int, datetime] = {}

    def attend(self, inbox: Inbox, now: datetime, trades_now: Callable[[str], bool]) -> None:
        """Approve what is due in one command; if that fails, one by one, taking a void card's successor at once."""
        due = [card for card in inbox.cards().values() if self._is_due(card, now, trades_now)]
        together = [card for card in due if card.status is _OPEN]
        if len(together) > 1:
            self._approve(inbox, together, now)
        for number in [card.number for card in due] if inbox.cards() else ():
            card = inbox.cards().get(number)
            if card and card.status is Status.VOID:
                inbox.approve([card])
            if card is None or card.status is Status.VOID:
                card = next((each for each in inbox.cards().values() if each.predecessor == number), None)
            if card and card.status is Status.OPEN and self._not_before.get(card.number, now) <= now:
                self._approve(inbox, [card], now)

    def _is_due(self, card: Card, now: datetime, trades_now: Callable[[str], bool]) -> bool:
        asked_at = card.asked_at if card.first_asked else card.raised_at
        if card.status not in UNDECIDED or now < (self._not_before.get(card.number) or asked_at + self.delay):
            return False
        return (any if card.is_stop else all)(map(trades_now, map(_TICKER, card.legs)))

    def _approve(self, inbox: Inbox, cards: list[Card], now: datetime) -> None:
        inbox.approve(cards)
        after = inbox.cards()
        for card in cards if after else ():
            again = after.get(card.number)
            if again and again.status is Status.OPEN and again.revision > card.revision:
                self.bounced += 1
                self._not_before[card.number] = now + max(self.delay, BAR)
