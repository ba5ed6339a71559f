"""Opening, changing and closing accounts. Opening cash is the one write to the book that has no card before it."""

from collections.abc import Iterable, Mapping
from decimal import Decimal

from django.db import transaction

from approvals.core import release, upkeep
from approvals.core.cards import UNDECIDED, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.orders import SENT, State
from approvals.execution.lock import locked_desk
from installation import changes, clock
from installation.problems import Code, Problem
from ledger import writers
from ledger.book import Entry, EntryKind
from ledger.brokers.models import BrokerConnection, BrokerSnapshot
from ledger.models import Account
from ledger.performance import valuations
from ledger.terms import DEFAULT_CASH, FIRST_ACCOUNT, AccountKind, AccountTerms, Mode, Plan, Principles

MOST_ACCOUNTS = 12  # open at once
LONGEST_NAME = 40
MOST_COMMISSION_PCT = Decimal(2)
OPENING_CASH = "시작 현금"


class Refused(Code):
    NEGATIVE_CASH = "negative_cash", "시작 현금은 0원 이상이어야 합니다."
    BAD_NAME = "bad_name", f"계좌 이름을 {LONGEST_NAME}자 이내로 적어 주세요."
    NAME_TAKEN = "name_taken", "'{name}' 계좌가 이미 있습니다. 다른 이름을 적어 주세요."
    BAD_COMMISSION = "bad_commission", f"수수료율은 0%에서 {MOST_COMMISSION_PCT}% 사이로 적어 주세요."
    TOO_MANY = "too_many_accounts", f"계좌는 {MOST_ACCOUNTS}개까지 둘 수 있습니다."
    PLAY_MONEY = "play_money", "연습용 계좌는 처음 설정에서만 만들 수 있습니다."
    SECOND_CONNECTION = "second_connection", "KIS에 연결하는 계좌는 하나만 둘 수 있습니다."
    STILL_PRACTISING = (
        "still_practising",
        "실제 계좌를 열면 {name} 운용이 끝나고, 되돌릴 수 없습니다. 설정·상태의 증권사 탭에서 확인하고 열어 주세요.",
    )
    ORDERS_OUT = "orders_out", "{name}에 진행 중인 주문이 있습니다. 체결되거나 취소된 뒤에 다시 해 주세요."
    NOT_OPEN = "account_not_open", "없거나 이미 닫힌 계좌입니다."
    LAST_ONE = "last_account", "하나뿐인 계좌는 닫을 수 없습니다."
    NOT_EMPTY = (
        "account_not_empty",
        "현금이나 주식이 남아 있습니다. 장부에 이체, 출금, 출고를 적어 비운 뒤에 닫아 주세요.",
    )
    PRACTICE_OVER = "practice_over", "실제 계좌로 옮기면서 연습 계좌의 안건을 끝냈습니다."
    CLOSED = "account_closed", "계좌를 닫아 이 안건을 끝냈습니다."


@transaction.atomic
def open_account(
    mode: Mode = Mode.PAPER,
    cash: int = DEFAULT_CASH,
    plans: Iterable[Plan] = (),
    principles: Principles | None = None,
    name: str = "",
    kind: AccountKind = AccountKind.GENERAL,
) -> None:
    """The first account. Existing holdings come in afterwards, as a card."""
    plans, principles, now = list(plans), principles or Principles(), clock.now()
    if cash < 0:
        raise Problem(Refused.NEGATIVE_CASH())
    if breaches := principles.breaches({plan.ticker: plan.anchor for plan in plans}):
        raise Problem(breaches[0])
    row = {"mode": mode, "opened_at": now, "name": name and _free_name(name, {}), "kind": kind}
    if not Account.objects.get_or_create(id=FIRST_ACCOUNT, defaults=row)[1]:
        raise Problem("계좌가 이미 있습니다.")
    writers.set_principles(principles, now, None)
    if cash:
        writers.append(Entry(EntryKind.DEPOSIT, now, cash=cash, memo=OPENING_CASH), 1, None)
    for plan in plans:
        writers.start_plan(plan)
    changes.announce("book", "plans")


def add_account(
    name: str,
    kind: AccountKind = AccountKind.GENERAL,
    mode: Mode = Mode.TRACKED,
    cash: int = 0,
    commission_pct: Decimal | None = None,
    us_commission_pct: Decimal | None = None,
    ends_practice: bool = False,
) -> int:
    """One more account of real money; gives its id.

    Play money is never held beside real money, so a paper or mock account is closed for good.
    That needs the owner's word: `ends_practice`.
    """
    if cash < 0:
        raise Problem(Refused.NEGATIVE_CASH())
    if not mode.broker.holds_real_money:
        raise Problem(Refused.PLAY_MONEY())
    rates = _commissions(commission_pct, us_commission_pct)
    with locked_desk() as desk:
        name = _free_name(name, desk.accounts)
        in_use = [each for each in desk.accounts.values() if not each.closed]
        if len(in_use) >= MOST_ACCOUNTS:
            raise Problem(Refused.TOO_MANY())
        for other in in_use:
            if not other.mode.broker.holds_real_money:
                if not ends_practice:
                    raise Problem(Refused.STILL_PRACTISING(name=other.label))
                _end_practice(desk, other)
            elif other.mode.broker.has_api and mode.broker.has_api:
                raise Problem(Refused.SECOND_CONNECTION())
        account = max(desk.accounts) + 1
        Account.objects.create(
            id=account,
            mode=mode,
            opened_at=desk.now,
            paused=desk.standing.paused,
            name=name,
            kind=kind,
            **rates,
        )
        if cash:
            entry = Entry(EntryKind.DEPOSIT, desk.now, cash=cash, memo=OPENING_CASH, account=account)
            desk.book = desk.book.after(entry)
            writers.append(entry, desk.book.version, None)
            upkeep.tidy(desk)
        changes.announce("book", "status", "performance")
    return account


def change_account(
    account: int,
    name: str,
    kind: AccountKind,
    commission_pct: Decimal | None = None,
    us_commission_pct: Decimal | None = None,
) -> None:
    """A commission of None is the one in the settings."""
    rates = _commissions(commission_pct, us_commission_pct)
    with locked_desk() as desk:
        _in_use(desk, account)
        name = _free_name(name, {key: each for key, each in desk.accounts.items() if key != account})
        Account.objects.filter(id=account).update(name=name, kind=kind, **rates)
        changes.announce("book", "status")


def close_account(account: int) -> None:
    """An emptied account. Its past stays in the book and in the return."""
    with locked_desk() as desk:
        terms, own = _in_use(desk, account), desk.book.of(account)
        if sum(not each.closed for each in desk.accounts.values()) == 1:
            raise Problem(Refused.LAST_ONE())
        if own.cash or own.dollars or own.positions:
            raise Problem(Refused.NOT_EMPTY())
        if any(order.account == account for order in desk.active_orders()):
            raise Problem(Refused.ORDERS_OUT(name=terms.label))
        for card in list(desk.cards.values()):
            touched = {leg.account for leg in card.legs} | {entry.account for entry in card.preview.entries}
            if card.status in UNDECIDED and account in touched:
                desk.change_card(card, Action.EXPIRED, status=Status.EXPIRED, note=Refused.CLOSED())
        _close(desk, terms)
        changes.announce("book", "status")


def _end_practice(desk: Desk, practice: AccountTerms) -> None:
    if any(order.state in SENT for order in desk.active_orders()):
        raise Problem(Refused.ORDERS_OUT(name=practice.label))
    note = Refused.PRACTICE_OVER()
    for order in desk.active_orders():
        desk.change_order(order, state=State.DROPPED, note=note)
    for card in list(desk.cards.values()):
        if card.status in UNDECIDED:
            desk.change_card(card, Action.EXPIRED, status=Status.EXPIRED, note=note)
        elif card.status is Status.WAITING:
            desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note)
    release.advance(desk)
    _close(desk, practice)
    valuations.forget()  # they are of the whole, which was the play money


def _close(desk: Desk, account: AccountTerms) -> None:
    Account.objects.filter(id=account.id).update(closed_at=desk.now)
    if account.mode.broker.has_api:
        BrokerSnapshot.objects.all().delete()
        BrokerConnection.objects.all().delete()


def _in_use(desk: Desk, account: int) -> AccountTerms:
    if account not in desk.accounts or desk.accounts[account].closed:
        raise Problem(Refused.NOT_OPEN())
    return desk.accounts[account]


def _free_name(name: str, others: Mapping[int, AccountTerms]) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Problem(Refused.BAD_NAME())
    if _said(name) in [_said(each.label) for each in others.values()]:
        raise Problem(Refused.NAME_TAKEN(name=name))
    return name


def _said(name: str) -> str:
    """Names that differ only in spaces or case could not be told apart in chat."""
    return name.replace(" ", "").casefold()


def _commissions(home: Decimal | None, abroad: Decimal | None) -> dict[str, Decimal | None]:
    if not all(0 <= rate <= MOST_COMMISSION_PCT for rate in (home, abroad) if rate is not None):
        raise Problem(Refused.BAD_COMMISSION())
    return {"commission_pct": home, "us_commission_pct": abroad}
