"""Cards that cross each other, or outlast the moment they were approved in."""

from decimal import Decimal

import pytest

from approvals import intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.execution.sweep import sweep
from approvals.models import Decision, Message, OrderRow
from approvals.preferences import CardPreferences
from ledger import records
from ledger.terms import Principles
from tests.scene import EPIS, HYNIX, SAMSUNG


def cap_weights_at(percent):
    principles = Principles(max_weight_pct=Decimal(percent))
    return intake.submit(Draft(Kind.PRINCIPLES, Author.OWNER, "분산", principles=principles))


def anchor(ticker, percent):
    return intake.submit(Draft(Kind.REBALANCE, Author.STRATEGY, "확대", anchors={ticker: Decimal(percent)}))


@pytest.mark.parametrize("command", ["1번, 2번 승인", "2번, 1번 승인"])
def test_a_batch_cannot_put_an_anchor_over_its_own_new_cap(scene, command):
    cap_weights_at(20), anchor(EPIS, 25)
    scene.type(command)
    assert [scene.card(number).status for number in (1, 2)] == [Status.OPEN] * 2


@pytest.mark.parametrize(("expiry_hours", "opening_price"), [(72, 7_000_000), (12, 110_000)])
def test_an_approval_that_cannot_be_asked_again_at_the_open_says_so(scene, expiry_hours, opening_price):
    """Either not one share fits at the new price, or the card has expired overnight."""
    CardPreferences(paper_waits_for_open=True, expiry_hours=expiry_hours).save()
    scene.wait(hours=8)
    scene.approve(scene.buy(HYNIX, 1))
    scene.prices[HYNIX] = opening_price
    scene.wait(hours=15, minutes=1)
    sweep()
    last = Message.objects.latest("pk")
    assert (scene.card(1).status, last.rings) == (Status.UNFILLED, True)
    assert "움직였습니다" in last.text


def test_a_waiting_approval_does_not_overwrite_a_newer_anchor(scene):
    CardPreferences(paper_waits_for_open=True).save()
    scene.wait(hours=8)
    scene.approve(scene.buy(EPIS, 100, anchors={EPIS: Decimal(20)}))
    scene.approve(anchor(EPIS, 2))
    scene.wait(hours=15, minutes=1)
    sweep()
    assert (records.load_plans()[EPIS].anchor, scene.card(1).status) == (2, Status.UNFILLED)


def test_rejecting_the_rest_of_a_stop_says_that_it_recalls_the_approved_part(scene):
    scene.hold(SAMSUNG), scene.hold(HYNIX)
    CardPreferences(paper_waits_for_open=True).save()
    scene.prices |= {SAMSUNG: 65_000, HYNIX: 90_000}
    intake.check_stops(scene.wait(hours=5, minutes=15))
    scene.prices[HYNIX] = 80_000
    scene.wait(minutes=10)
    scene.type("3번 승인")
    scene.type("3번 반려")
    assert OrderRow.objects.get(number=3).state == "dropped"
    assert "앞서 승인한 주문" in scene.said[-1]


def test_a_reason_loses_only_what_no_database_can_store(scene):
    scene.buy()
    scene.type("1번 반려 너무\0 비쌈\ud83d")
    assert Decision.objects.get(action="rejected").words == scene.card(1).note == "너무 비쌈"
