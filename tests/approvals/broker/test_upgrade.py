"""What the first release kept about the broker in `installation.state` survives an upgrade."""

from datetime import date

import pytest
from django.core.management import call_command

from approvals.core.cards import Status
from approvals.execution.broker import rests
from approvals.models import EarlierOrder
from installation import clock, state
from ledger.brokers import snapshot, trouble
from ledger.brokers.differences import Difference
from ledger.brokers.reading import Balance, Holding
from tests.scene import HYNIX, SAMSUNG

pytestmark = pytest.mark.django_db(transaction=True)

HELD = {
    "ticker": SAMSUNG,
    "name": "삼성전자",
    "quantity": 21,
    "sellable": 20,
    "cost": 1_470_000,
    "price": 71_000,
}
SNAPSHOT = {
    "mode": "kis_mock",
    "balance": {"cash": -5_000, "holdings": {SAMSUNG: HELD}},
    "taken_at": "2026-12-21T10:05:00+09:00",
    "book_version": 2,
    "compared_at": "2026-12-21T10:05:00+09:00",
    "agreed_at": None,
    "difference": {"shares": {SAMSUNG: 1, HYNIX: -4}, "cash": 0},
    "first_seen_at": "2026-12-21T10:04:00+09:00",
    "confirmed": True,
    "disputed": [HYNIX],
    "asked_on": "2026-12-21",
}


def upgrade_from(stored):
    call_command("migrate", "approvals", "0003", verbosity=0)
    call_command("migrate", "brokers", "zero", verbosity=0)
    EarlierOrder.objects.all().delete()
    for name, value in stored.items():
        state.put(f"broker.{name}", value)
    call_command("migrate", verbosity=0)


def test_the_snapshot_the_trouble_and_each_orders_evidence_come_along(desk):
    desk.price(HYNIX, 100_000, depth=4)
    desk.order(partial := desk.buy(HYNIX, 10))
    desk.kis.cancel(desk.kis.orders[0].number)
    desk.price(SAMSUNG, 70_000, depth=0)
    theirs = desk.kis.outside(SAMSUNG, "sell", 5, 69_800)
    desk.kis.fail("order-cash", "lost")
    desk.order(lost := desk.sell(SAMSUNG, 5))
    upgrade_from(
        {
            "snapshot": SNAPSHOT,
            "trouble": ["2026-12-21T09:30:00+09:00", "응답 없음"],
            "reconcile": True,
            "rests": [[partial.number, partial.revision, 0]],
            "earlier": {f"({lost.number}, {lost.revision}, 0)": [str(theirs.number)]},
        }
    )
    seen = snapshot.load()
    assert seen == snapshot.Snapshot.model_validate(SNAPSHOT)
    assert seen.balance == Balance(-5_000, {SAMSUNG: Holding(**HELD)})
    assert seen.difference == Difference({SAMSUNG: 1, HYNIX: -4}, 0)
    assert trouble.current() == (clock.at(date(2026, 12, 21), 9, 30), "응답 없음")
    assert snapshot.reconciliation_wanted()

    seen.save()
    assert snapshot.load() == seen
    seen.disputed = set()
    seen.save()
    rests.offer()
    desk.run()
    assert (desk.newest.draft.parent, [leg.quantity for leg in desk.newest.legs]) == (partial.number, [6])
    assert desk.status(lost) is Status.UNKNOWN  # the owner's own order was not taken for it
