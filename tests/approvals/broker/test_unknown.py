import pytest

from approvals.core.cards import Status
from approvals.execution.broker import settling
from installation.problems import Problem
from ledger.models import BookEntry
from ledger.terms import Mode
from market.kis.preferences import KisPreferences
from tests.scene import HYNIX, SAMSUNG


def booked():
    return list(BookEntry.objects.exclude(order=None).values_list("quantity", flat=True))


def lose(desk):
    """A sale of 5 shares that vanishes on the way."""
    desk.kis.fail("order-cash", "lost")
    desk.order(card := desk.sell(SAMSUNG, 5))
    assert desk.status(card) is Status.UNKNOWN
    return card


def test_an_accepted_order_whose_reply_and_fill_query_time_out_is_sent_once_and_booked_once(desk):
    def go_silent():
        desk.kis.fail("inquire-daily-ccld", "hang")

    KisPreferences(mock_per_second=200, timeout_seconds=2).save()
    desk.kis.fail("order-cash", "hang")
    desk.kis.after["order-cash"] = go_silent
    desk.order(card := desk.buy(HYNIX, 10))
    assert (desk.status(card), booked()) == (Status.UNKNOWN, [])
    desk.run()
    desk.run()
    assert (desk.status(card), booked(), desk.kis.requests.count("order-cash")) == (Status.FILLED, [10], 1)
    assert desk.agrees() and desk.card(card.number).note == ""


def test_an_identical_order_that_was_there_first_is_not_taken_for_ours(desk):
    desk.price(SAMSUNG, 70_000, depth=0)
    desk.kis.outside(SAMSUNG, "sell", 5, 69_800)
    card = lose(desk)
    desk.run(seconds=5)
    assert desk.status(card) is Status.UNKNOWN


def test_our_own_earlier_order_is_not_adopted_twice(desk):
    desk.order(desk.sell(SAMSUNG, 5))
    lose(desk)
    assert booked() == [-5]


def test_an_order_that_is_not_found_is_never_resent_and_the_owner_is_asked_once(desk):
    card = lose(desk)
    with pytest.raises(Problem, match="1분"):
        settling.as_never_placed(Mode.KIS_MOCK, desk.last_order.order)
    desk.run(minutes=1)
    desk.run(minutes=30)
    assert (desk.status(card), desk.kis.requests.count("order-cash")) == (Status.UNKNOWN, 1)
    assert sum("알려 주세요" in text for text in desk.faults) == 1
    with pytest.raises(Problem, match="결과를 아직 모르는"):
        desk.sell(SAMSUNG, 5)
    settling.as_never_placed(Mode.KIS_MOCK, desk.last_order.order)
    assert desk.status(card) is Status.UNFILLED
    desk.order(desk.sell(SAMSUNG, 21))
    assert desk.agrees() and desk.held == {}


def test_an_order_still_missing_after_the_close_never_existed(desk):
    card = lose(desk)
    desk.run(hours=6)
    assert (desk.status(card), booked()) == (Status.UNFILLED, [])


def test_the_brokers_list_outranks_an_owner_who_says_there_was_no_order(desk):
    card = lose(desk)
    desk.wait(seconds=70)
    desk.kis.place(SAMSUNG, "sell", 5, 69_800)  # it arrives after all
    with pytest.raises(Problem, match="찾았습니다"):
        settling.as_never_placed(Mode.KIS_MOCK, desk.last_order.order)
    desk.run()
    assert (desk.status(card), booked()) == (Status.FILLED, [-5])


def test_between_two_lookalikes_the_owner_chooses_on_the_page(desk, owner_client):
    desk.kis.fail("order-cash", "gateway")
    desk.kis.after["order-cash"] = lambda: desk.kis.outside(SAMSUNG, "sell", 5, 69_800)
    desk.order(card := desk.sell(SAMSUNG, 5))
    desk.run(minutes=1)
    address = f"/settings/broker/orders/{desk.last_order.pk}/"
    assert address in owner_client.get("/settings/broker/").text
    assert "없습니다" in owner_client.post(address, {"outcome": "listed", "number": "9"}, follow=True).text
    assert desk.status(card) is Status.UNKNOWN
    for _ in range(2):
        owner_client.post(address, {"outcome": "listed", "number": "0000004711"})
    assert (desk.status(card), booked()) == (Status.FILLED, [-5])


def test_the_owner_can_enter_the_outcome_but_not_an_impossible_one(desk, owner_client):
    card = lose(desk)
    desk.wait(minutes=2)
    address = f"/settings/broker/orders/{desk.last_order.pk}/"
    for filled, amount in ((6, 420_000), (3, 70_000), (3, 2_100_000), (0, 5), (-1, 0), ("셋", 210_000)):
        owner_client.post(address, {"outcome": "ended", "filled": filled, "amount": amount})
        assert desk.status(card) is Status.UNKNOWN
    owner_client.post(address, {"outcome": "ended", "filled": 3, "amount": 210_000})
    assert (desk.status(card), desk.held) == (Status.PARTIAL, {SAMSUNG: 18})


def test_an_accepted_order_that_the_list_leaves_out_becomes_unknown_not_unfilled(desk):
    desk.price(SAMSUNG, 70_000, depth=2)
    desk.order(card := desk.sell(SAMSUNG, 5))
    rows, desk.kis.rows = desk.kis.rows, []
    desk.run(hours=6)
    assert desk.status(card) is Status.UNKNOWN
    desk.kis.rows = rows
    desk.run()
    assert (desk.status(card), booked()) == (Status.PARTIAL, [-2])


def test_an_order_that_kis_took_and_then_called_an_error_is_booked_not_refused(desk):
    desk.kis.fail("order-cash", "late")
    desk.order(card := desk.buy(HYNIX, 5))
    assert (desk.status(card), booked(), desk.agrees()) == (Status.FILLED, [5], True)


def test_a_lookalike_routed_by_the_brokers_app_is_not_taken_for_ours(live_desk):
    card = lose(live_desk)
    live_desk.kis.outside(SAMSUNG, "sell", 5, 69_800, route="SOR")
    live_desk.run(seconds=5)
    assert (live_desk.status(card), booked()) == (Status.UNKNOWN, [])
