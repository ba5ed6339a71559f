"""Whether the broker has been answering."""

from datetime import datetime
from typing import NamedTuple

from installation import changes, clock
from ledger.brokers.models import BrokerConnection


class Trouble(NamedTuple):
    since: datetime
    cause: str


def current() -> Trouble | None:
    row = BrokerConnection.objects.first()
    return (
        Trouble(row.failing_since.astimezone(clock.KST), row.failure) if row and row.failing_since else None
    )


def record(cause: str) -> Trouble:
    earlier = current()
    trouble = Trouble(earlier.since if earlier else clock.now(), cause)
    if trouble != earlier:
        BrokerConnection.objects.update_or_create(
            pk=1, defaults={"failing_since": trouble.since, "failure": cause}
        )
        changes.announce("broker", "status")
    return trouble


def clear() -> None:
    if current():
        BrokerConnection.objects.update(failing_since=None, failure="")
        changes.announce("broker", "status")
