"""A real process is killed with SIGKILL at each point around the one send."""

import multiprocessing
import os
import signal

import pytest
from django.db import connections

from approvals.core.cards import Status
from approvals.execution.broker import driver
from ledger.brokers import placing
from ledger.models import BookEntry
from tests.scene import HYNIX

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


def doomed_round(moment):
    place = placing.place
    if moment == "committed, not sent":
        placing.place = die
    elif moment == "answered, not recorded":
        placing.place = lambda *arguments, **options: die(place(*arguments, **options))
    driver.run()


@pytest.mark.parametrize(
    ("moment", "left_as", "orders"),
    [
        ("inquire-psbl-order", "waiting", 1),  # before: the restart sends it
        ("committed, not sent", "sending", 0),
        ("order-cash", "sending", 1),  # during: the broker has the request and the sender is gone
        ("answered, not recorded", "sending", 1),
    ],
)
def test_at_most_one_order_reaches_the_broker_and_it_is_booked_once(desk, moment, left_as, orders):
    card = desk.buy(HYNIX, 10)
    desk.approve(card)
    connections.close_all()
    worker = multiprocessing.get_context("fork").Process(target=doomed_round, args=[moment])
    desk.kis.before[moment] = worker.kill
    worker.start()
    worker.join(60)
    desk.kis.before.clear()
    assert (worker.exitcode, desk.last_order.state) == (-signal.SIGKILL, left_as)
    desk.run()
    desk.run(minutes=2)
    assert desk.kis.requests.count("order-cash") == orders
    assert BookEntry.objects.filter(ticker=HYNIX).count() == orders and desk.agrees()
    assert desk.status(card) is (Status.FILLED if orders else Status.UNKNOWN)
    assert orders or "알려 주세요" in desk.faults[-1]
