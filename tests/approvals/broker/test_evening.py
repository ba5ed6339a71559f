"""The after-market, through the driver and the fake KIS."""

from datetime import date

import pytest

from approvals.core.cards import Status
from approvals.execution.broker import driver
from approvals.preferences import CardPreferences
from installation import clock
from ledger.brokers import placing
from ledger.brokers.registry import broker_for
from ledger.terms import BUY, Mode
from market.outages import Rejected
from tests.scene import SAMSUNG
from trading_room.upkeep.verify import verify


def evening(desk, hour, minute=0, depth=None):
    CardPreferences(evening_market=True).save()
    clock.simulate(clock.at(date(2026, 12, 22), hour, minute))
    desk.price(SAMSUNG, 70_000, depth)
    desk.order(card := desk.buy())
    return card


def test_it_fills_that_evening(live_desk):
    card = evening(live_desk, 18)
    assert [order.evening for order in live_desk.kis.orders] == [True]
    assert live_desk.status(card) is Status.FILLED and live_desk.held == live_desk.kis.held and not verify()


@pytest.mark.parametrize(("minute", "code"), [(0, "cancelled_unfilled"), (57, "unfilled_at_close")])
def test_the_rest_comes_back_as_a_card(live_desk, minute, code):
    card = evening(live_desk, 19, minute, depth=4)
    assert live_desk.status(card) is Status.FILLING and driver.needs_watching()
    live_desk.run(minutes=6)
    assert (live_desk.status(card), live_desk.last_order.note_code) == (Status.PARTIAL, code)
    assert (live_desk.newest.legs[0].quantity, len(live_desk.kis.orders)) == (6, 1)
    assert not live_desk.kis.refusals


def test_a_lost_reply_is_found_and_not_sent_again(live_desk):
    live_desk.kis.fail("order-cash", "drop")
    card = evening(live_desk, 18)
    assert live_desk.status(card) is Status.FILLED and len(live_desk.kis.orders) == 1


@pytest.mark.parametrize(
    ("hour", "etf", "as_evening"), [(18, False, False), (18, True, True), (10, False, True)]
)
def test_the_fake_refuses_the_wrong_kind_of_order(live_desk, hour, etf, as_evening):
    clock.simulate(clock.at(date(2026, 12, 22), hour))
    live_desk.kis.stocks[SAMSUNG].etf = etf
    with pytest.raises(Rejected):
        placing.place(broker_for(Mode.KIS_LIVE).client, SAMSUNG, BUY, 1, 70_000, evening=as_evening)
