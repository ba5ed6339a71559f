import pytest

from approvals import own_cash
from approvals.models import Proposal
from installation import clock
from installation.models import Job
from installation.tasks import INVEST_DEPOSIT
from ledger.book import EntryKind
from ledger.models import Account
from ledger.terms import Mode
from market.money import Money


def add_isa():
    Account.objects.create(id=2, mode=Mode.PAPER, opened_at=clock.now(), name="키움 ISA")


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("500만원 입금했어", (EntryKind.DEPOSIT, Money(5_000_000), None)),
        ("오늘 키움 ISA에 1,500,000원을 입금했어요.", (EntryKind.DEPOSIT, Money(1_500_000), 2)),
        ("$1,000 출금함", (EntryKind.WITHDRAWAL, Money.dollars(1_000), None)),
        ("500 입금했어", None),
        ("어제 500만원 입금했어", None),
        ("500만원 입금했어?", None),
        ("500만원 입금하면 뭐 살까", None),
        ("배당 5만원 입금했어", None),
    ],
)
def test_only_a_plain_sentence_is_read(scene, line, read):
    add_isa()
    assert own_cash.read(line) == read


def test_a_deposit_waits_for_approval_and_then_asks_for_rebalancing(scene):
    scene.type("500만원 입금했어")
    assert scene.book.cash == 20_000_000
    scene.type("1번 승인")
    assert scene.book.cash == 25_000_000 and Job.objects.filter(kind=INVEST_DEPOSIT.kind).exists()


def test_no_card_takes_out_more_than_there_is_or_guesses_the_account(scene):
    scene.type("3천만원 출금했어")
    add_isa()
    scene.type("500만원 입금했어")
    assert not Proposal.objects.exists() and "키움 ISA" in scene.said[-1]
