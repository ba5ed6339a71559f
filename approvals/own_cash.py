"""Money that the owner paid in or took out: read from a plain sentence, and raised as a book-entry card."""

import re
import unicodedata
from typing import NamedTuple

from approvals.commands import PRICE, read_price
from approvals.core import raising, upkeep
from approvals.core.cards import Author, Card, Draft, Kind
from approvals.core.desk import Desk
from approvals.own_trades import LONGEST, PAST, without_account
from installation.problems import Code, Problem
from ledger.book import EntryKind
from ledger.postings import Posting
from market.money import KRW, USD, Money

KINDS = {"입금": EntryKind.DEPOSIT, "출금": EntryKind.WITHDRAWAL}
_DONE = re.compile(rf"(?P<rest>.+?)(?P<verb>{'|'.join(KINDS)})\s*(?:했{PAST}|함|완료)?[.!~\s]*")
_AMOUNT = re.compile(rf"\s*(?:(?:오늘|방금|아까|계좌에서?)\s+)*(?P<amount>{PRICE})[을를]?\s*")


class Unplaced(Code):
    WHICH_ACCOUNT = (
        "cash_which_account",
        "어느 계좌인가요? 맨 앞에 {names} 가운데 하나를 붙여 다시 보내 주세요.",
    )
    CONNECTED = (
        "cash_connected_account",
        "증권사에 연결한 계좌의 입출금은 잔고 대조가 찾아 안건으로 올립니다.",
    )


class OwnCash(NamedTuple):
    kind: EntryKind
    amount: Money
    account: int | None  # None: the only one


def read(text: str) -> OwnCash | None:
    """The move in "ISA에 500만원 입금했어". None unless every word is understood."""
    line = unicodedata.normalize("NFKC", text).strip()
    if len(line) > LONGEST or not (done := _DONE.fullmatch(line)):
        return None
    rest, account = without_account(done["rest"])
    # Said aloud, a bare 500 is 5,000,000.
    if not (said := _AMOUNT.fullmatch(rest)) or said["amount"].replace(",", "").strip().isdigit():
        return None
    try:
        return OwnCash(KINDS[done["verb"]], read_price(said["amount"], KRW), account)
    except Problem:
        return None


def raise_on(desk: Desk, cash: OwnCash) -> Card:
    upkeep.tidy(desk)
    account = _account(desk, cash)
    if cash.amount.currency is USD:
        posting = Posting(cash.kind, usd_amount=cash.amount, account=account)
    else:
        posting = Posting(cash.kind, amount=cash.amount.units, account=account)
    reason = "대화에서 알려 주신 입출금입니다. 장부에만 적고, 수익이나 손실로 치지 않습니다."
    disproof = "금액이 다르거나 이미 적은 돈이라면 반려하세요."
    return raising.submit(desk, Draft(Kind.ENTRY, Author.OWNER, reason, disproof, postings=(posting,)))


def _account(desk: Desk, cash: OwnCash) -> int:
    fitting = [each for each in desk.accounts.values() if not each.closed and cash.account in (None, each.id)]
    if len(fitting) != 1:
        ending = "에" if cash.kind is EntryKind.DEPOSIT else "에서"
        raise Problem(Unplaced.WHICH_ACCOUNT(names=", ".join(f"'{each.label}{ending}'" for each in fitting)))
    if fitting[0].mode.broker.has_api:
        raise Problem(Unplaced.CONNECTED())
    return fitting[0].id
