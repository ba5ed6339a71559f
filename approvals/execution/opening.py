"""Opening the account: the one write to the book that has no card before it."""

from collections.abc import Iterable

from django.db import transaction

from installation import changes, clock
from installation.problems import Problem
from ledger import writers
from ledger.book import Entry, EntryKind
from ledger.models import Account
from ledger.terms import DEFAULT_CASH, FIRST_ACCOUNT, Mode, Plan, Principles


@transaction.atomic
def open_account(
    mode: Mode = Mode.PAPER,
    cash: int = DEFAULT_CASH,
    plans: Iterable[Plan] = (),
    principles: Principles | None = None,
) -> None:
    """Existing holdings come in afterwards, as a card."""
    plans, principles, now = list(plans), principles or Principles(), clock.now()
    if cash < 0:
        raise Problem("시작 현금은 0원 이상이어야 합니다.")
    if breaches := principles.breaches({plan.ticker: plan.anchor for plan in plans}):
        raise Problem(breaches[0])
    if not Account.objects.get_or_create(id=FIRST_ACCOUNT, defaults={"mode": mode, "opened_at": now})[1]:
        raise Problem("계좌가 이미 있습니다.")
    writers.set_principles(principles, now, None)
    if cash:
        writers.append(Entry(EntryKind.DEPOSIT, now, cash=cash, memo="시작 현금"), 1, None)
    for plan in plans:
        writers.start_plan(plan)
    changes.announce("book", "plans")
