"""What the broker last said, stored so that guards and pages need no network."""

from datetime import date, datetime

from pydantic import BaseModel

from installation import changes, state
from ledger.brokers.differences import Difference
from ledger.brokers.reading import Balance
from ledger.terms import Mode

KEY = "broker.snapshot"


class Snapshot(BaseModel):
    mode: Mode
    balance: Balance
    taken_at: datetime
    book_version: int | None = None  # the book it was last compared with
    compared_at: datetime | None = None
    agreed_at: datetime | None = None  # when the two last matched
    difference: Difference | None = None
    first_seen_at: datetime | None = None  # of that difference
    confirmed: bool = False  # it has been seen twice
    disputed: set[str] = set()
    asked_on: date | None = None  # when the owner was last asked about it

    def shares(self, ticker: str) -> int:
        holding = self.balance.holdings.get(ticker)
        return holding.quantity if holding else 0

    def save(self) -> None:
        state.put(KEY, self.model_dump(mode="json"))
        changes.announce("broker")


def load() -> Snapshot | None:
    stored = state.get(KEY)
    return Snapshot.model_validate(stored) if stored else None


def refreshed(mode: Mode, balance: Balance, now: datetime) -> Snapshot:
    """The stored snapshot with a new balance in it, not yet saved."""
    news = {"mode": mode, "balance": balance, "taken_at": now}
    return stored.model_copy(update=news) if (stored := load()) else Snapshot.model_validate(news)
