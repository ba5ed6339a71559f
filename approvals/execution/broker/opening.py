"""Opening an account at what the broker really holds."""

from collections.abc import Iterable

from approvals.execution.opening import open_account
from installation import jobs
from installation.problems import Problem
from ledger.brokers import reading
from ledger.terms import Mode, Plan, Principles
from market.kis.client import connect
from market.sources.http import Outage


def open_broker_account(mode: Mode, plans: Iterable[Plan] = (), principles: Principles | None = None) -> None:
    """The cash is the broker's D+2 figure. The first reconciliation then raises one card for the holdings."""
    try:
        balance = reading.balance(connect(mode))
    except Outage as outage:
        raise Problem(f"증권사 잔고를 읽지 못해 계좌를 만들지 않았습니다. {outage}") from None
    if balance.cash < 0:
        raise Problem("증권사의 D+2 예수금이 0원보다 적습니다. 미수금을 먼저 갚아 주세요.")
    open_account(mode, balance.cash, plans, principles)
    jobs.enqueue("orders")
