from collections import Counter

from approvals import door
from approvals.models import Message
from drills.crash import audit
from tests.scene import HYNIX


def test_an_approval_withdrawn_by_a_pause_counts_as_reported_only_with_its_notice(desk):
    def unreported():
        return f"card {card.number} was approved and ended withdrawn without a report" in audit.faults(
            desk.kis, Counter()
        )

    desk.wait(hours=6)
    desk.order(card := desk.buy(HYNIX, 5))
    door.pause()
    assert not unreported()
    Message.objects.filter(text__contains="거래 중지로").delete()
    assert unreported()
