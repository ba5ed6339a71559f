from datetime import timedelta
from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from approvals import intake
from approvals.core.cards import Author, Draft, Kind
from approvals.entries import reversal
from approvals.models import Decision, OrderRow
from installation import append_only, clock
from ledger import writers
from ledger.book import EntryKind
from ledger.models import AnchorOverride, BookEntry, PrinciplesVersion
from ledger.postings import Posting, reversal_of
from ledger.terms import Principles
from tests.scene import EPIS, HYNIX, scene  # noqa: F401
from trading_room.upkeep.verify import verify


@pytest.fixture(autouse=True)
def history(scene):  # noqa: F811
    def enact(kind, **content):
        assert scene.approve(intake.submit(Draft(kind, Author.OWNER, "정리", **content)))[0].done

    scene.hold()  # book entry 2
    scene.approve(scene.sell(shares=3), scene.buy(HYNIX))  # 3 and 4
    enact(Kind.ENTRY, postings=(Posting(EntryKind.DEPOSIT, amount=500_000),))  # 5
    enact(Kind.ENTRY, postings=(reversal_of(BookEntry.objects.get(version=4).entry, 4),))  # 6
    enact(Kind.REBALANCE, anchors={HYNIX: Decimal(20)})
    enact(Kind.PRINCIPLES, principles=Principles(Decimal(20)))


def entry(version):
    return BookEntry.objects.filter(version=version)


def test_an_honest_book_passes():
    said = StringIO()
    call_command("verify", stdout=said)
    assert "기록 6건, 승인까지 확인한 체결 3건" in said.getvalue()


def test_a_fee_difference_booked_to_a_card_that_traded_passes():
    BookEntry.objects.create(version=7, kind="adjustment", at=clock.now(), cash=-3, proposal=1)
    assert verify() == []


def test_an_entry_reversed_from_under_its_split_is_named_until_the_split_goes_too(scene):  # noqa: F811
    for posting in (
        Posting(EntryKind.HOLDING, EPIS, 30, 300_000),
        Posting(EntryKind.SPLIT, EPIS, new_shares=5),
    ):
        scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "정리", postings=(posting,))))
    imported = entry(7).get()
    writers.append(reversal_of(imported.entry, 7).undo, 9, imported.proposal)  # as earlier releases allowed
    assert [fault[:5] for fault in verify()] == ["장부 8번"]
    scene.approve(intake.submit(reversal(entry(8).get())))
    assert verify() == []


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda: entry(3).delete(), "3번 기록이 없습니다"),
        (lambda: entry(1).update(cash=1), "현금이 모자라"),
        (lambda: entry(2).update(quantity=11), "체결이 장부와 다릅니다"),
        (lambda: entry(2).update(cash=-1), "체결이 장부와 다릅니다"),
        (lambda: entry(2).update(order=10**6), "주문 없는 체결"),
        (lambda: entry(6).update(cash=5), "그대로 되돌리지 않는"),
        (lambda: entry(3).update(cost=-1), "앞의 기록과 맞지"),
        (lambda: entry(2).update(at=clock.now() - timedelta(days=1)), "그날의 현금"),
        (lambda: entry(2).update(order=None), "승인된 안건에 없는"),
        (lambda: entry(5).update(proposal=None), "승인된 안건에 없는"),
        (lambda: entry(5).update(proposal=1), "승인된 안건에 없는"),
        (
            lambda: Decision.objects.filter(proposal=1, action="approved").update(action="rejected"),
            "승인된 내용과",
        ),
        (lambda: OrderRow.objects.filter(number=1).update(approved=11, quantity=11), "승인된 내용과"),
        (lambda: AnchorOverride.objects.update(proposal=99), "목표 비중이 승인 없이"),
        (lambda: PrinciplesVersion.objects.update(proposal=None), "원칙 1판"),
    ],
)
def test_damage_is_named(damage, fault):
    connection.check_constraints()  # PostgreSQL drops no trigger while checks are pending
    append_only.remove()
    damage()
    said = StringIO()
    with pytest.raises(CommandError):
        call_command("verify", stdout=said)
    assert fault in said.getvalue()
