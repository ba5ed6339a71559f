"""The account lock, under which a desk is loaded, changed and saved."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import transaction

from approvals.core.desk import Desk
from approvals.execution.saving import save
from approvals.loading import NO_ACCOUNT, load_desk
from installation import changes
from installation.problems import Problem
from ledger.models import Account
from market.quotes import Quotes


@contextmanager
def locked_desk(tickers: Iterable[str] = (), fresh: Quotes | None = None) -> Iterator[Desk]:
    """Everything done to the desk is saved together, or not at all. Fetch quotes before, never inside."""
    with transaction.atomic():
        account = Account.objects.select_for_update().first()
        if account is None:
            raise Problem(NO_ACCOUNT)
        desk = load_desk(tickers, fresh, account)
        yield desk
        save(desk.take_events(), desk.names)
        if desk.standing.paused != account.paused:
            Account.objects.update(paused=desk.standing.paused)
            changes.announce("status")
