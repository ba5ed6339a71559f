from datetime import timedelta
from decimal import Decimal

import pytest
from msgspec.structs import replace

from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.execution.broker import driver
from approvals.execution.sweep import sweep
from approvals.models import Message
from approvals.preferences import CardPreferences
from installation import clock
from ledger.book import EntryKind
from ledger.brokers import placing
from ledger.models import BookEntry
from ledger.preferences import TradingPreferences
from ledger.sizing import By, Intent
from ledger.terms import Side
from market import store
from market.feed import SimulatedFeed
from market.kis.preferences import KisPreferences
from tests.fakes.kis import BAD_FIELD, TOO_FAST
from tests.fakes.kis_account import Refusal
from tests.scene import EPIS, HYNIX, MONDAY, SAMSUNG


def sent(desk):
    return [(order.code, order.side, order.quantity, order.price) for order in desk.kis.orders]


def fills():
    return list(BookEntry.objects.exclude(order=None).order_by("pk").values_list("quantity", flat=True))


def test_an_approved_buy_goes_as_one_marketable_limit_with_its_code_intact(desk):
    card = desk.buy(EPIS, 30)
    desk.run()
    assert sent(desk) == []
    desk.order(card)
    desk.run()
    assert sent(desk) == [("0126Z0", "buy", 30, 10_020)]
    assert desk.card(card.number).status.label == "승인 · 체결 완료"
    assert desk.held == {"005930": 21, "0126Z0": 30}
    assert desk.agrees() and desk.faults == [] and desk.kis.refusals == []


def test_a_partial_fill_is_booked_and_the_rest_is_cancelled_and_offered_again(desk):
    desk.kis.repeat_rows = True
    desk.price(HYNIX, 100_000, depth=4)
    desk.order(card := desk.buy(HYNIX, 10))
    assert desk.status(card) is Status.FILLING and driver.needs_watching()
    desk.price(HYNIX, 100_100, depth=2)
    desk.run(seconds=299)
    assert "order-rvsecncl" not in desk.kis.requests
    desk.run(seconds=1)
    desk.run()
    assert (desk.status(card), fills()) == (Status.PARTIAL, [4, 2])
    assert desk.book.position(HYNIX).cost == 600_200
    rest = desk.newest
    assert (rest.number, rest.status, rest.draft.parent) == (card.number + 1, Status.OPEN, card.number)
    assert [(leg.ticker, leg.quantity) for leg in rest.legs] == [(HYNIX, 4)]
    assert desk.agrees() and len(sent(desk)) == 1 and not driver.needs_watching()


def test_a_fill_that_beats_the_cancel_is_a_fill(desk):
    desk.price(SAMSUNG, 70_000, depth=0)
    desk.order(card := desk.sell(SAMSUNG, 21))
    desk.kis.before["order-rvsecncl"] = lambda: desk.kis.trade(SAMSUNG)
    desk.run(minutes=5)
    assert (desk.status(card), desk.newest.number, desk.faults) == (Status.FILLED, card.number, [])
    assert desk.agrees()


def test_a_refused_sale_is_reported_as_refused_and_the_holding_stands(desk):
    desk.kis.fail("order-cash", Refusal("APBK0400", "주문 가능한 수량을 초과했습니다.", rt_cd="7"))
    desk.order(card := desk.sell(SAMSUNG, 21))
    desk.run(minutes=10)
    assert (desk.status(card), desk.held, fills()) == (Status.REFUSED, {SAMSUNG: 21}, [])
    [alert] = desk.faults
    assert "주문 거부" in alert and "APBK0400" in alert
    assert desk.kis.requests.count("order-cash") == 1


def test_an_order_that_the_exchange_rejects_later_is_refused(desk):
    desk.price(SAMSUNG, 70_000, depth=0)
    desk.order(card := desk.sell(SAMSUNG, 5))
    desk.kis.reject_at_exchange(desk.kis.orders[0])
    desk.run()
    assert (desk.status(card), desk.held) == (Status.REFUSED, {SAMSUNG: 21})


def test_an_order_turned_away_at_the_gate_is_reported_as_not_sent(desk):
    desk.kis.fail("order-cash", TOO_FAST, times=3)
    desk.order(card := desk.sell(SAMSUNG, 5))
    desk.run()
    assert (desk.status(card), sent(desk)) == (Status.UNFILLED, [])
    assert "보내지 못했습니다" in desk.faults[0]


@pytest.mark.parametrize("read", ["inquire-balance", "inquire-daily-ccld", "inquire-psbl-order"])
def test_nothing_is_sent_until_the_broker_can_be_read(desk, read):
    desk.kis.fail(read, BAD_FIELD, times=99)
    desk.order(card := desk.buy(HYNIX, 5))
    desk.run(minutes=2)
    desk.run(minutes=2)
    assert (desk.status(card), sent(desk), desk.held) == (Status.WAITING, [], {SAMSUNG: 21})
    assert ["통신이 되지 않습니다" in text for text in desk.faults] == [True]
    desk.kis.recover()
    desk.run()
    assert desk.status(card) is Status.FILLED


def test_checks_made_before_the_machine_slept_send_nothing(desk, monkeypatch):
    place = placing.place
    monkeypatch.setattr(placing, "place", lambda *a, **k: (desk.wait(seconds=61), place(*a, **k))[1])
    desk.order(card := desk.sell(SAMSUNG, 5))
    assert (desk.status(card), sent(desk)) == (Status.UNFILLED, [])


def test_sales_go_first_and_buys_wait_for_them_then_fit_the_brokers_cash(desk, monkeypatch):
    intents = (
        Intent(HYNIX, Side.BUY, By.SHARES, Decimal(10)),
        Intent(SAMSUNG, Side.SELL, By.RATIO, Decimal(1)),
    )
    desk.price(SAMSUNG, 70_000, depth=0)
    desk.order(card := intake.submit(Draft(Kind.REBALANCE, Author.OWNER, "교체", intents=intents)))
    desk.run()
    assert sent(desk) == [(SAMSUNG, "sell", 21, 69_800)]
    monkeypatch.setattr(desk.kis, "buyable", lambda: 750_000)
    desk.price(SAMSUNG, 70_000)
    desk.run()
    assert sent(desk)[1:] == [(HYNIX, "buy", 7, 100_200)]
    assert "10주에서 7주로" in desk.card(card.number).note


@pytest.mark.parametrize("fault", ["drop", "drip"])
def test_a_pause_cancels_working_orders_even_while_the_order_list_is_down(desk, fault):
    desk.price(HYNIX, 100_000, depth=3)
    desk.order(card := desk.buy(HYNIX, 10))
    desk.kis.fail("inquire-daily-ccld", fault)
    KisPreferences(mock_per_second=200, timeout_seconds=1).save()
    desk.type("거래 중지")
    desk.kis.requests.clear()
    desk.run()
    assert (desk.kis.requests[:2], desk.kis.orders[0].remaining) == (
        ["order-rvsecncl", "inquire-daily-ccld"],
        0,
    )
    assert desk.status(card) is Status.FILLING
    desk.run()
    assert (desk.status(card), desk.newest.number, desk.held[HYNIX]) == (Status.PARTIAL, card.number, 3)


def test_a_cancel_that_keeps_failing_rings_once_and_is_tried_again(desk):
    desk.price(HYNIX, 100_000, depth=0)
    desk.order(card := desk.buy(HYNIX, 10))
    desk.kis.fail("order-rvsecncl", "lost", times=2)
    door.withdraw(card.number, "web")
    desk.run()
    desk.run()
    assert desk.status(card) is Status.WORKING
    assert ["취소하지 못했습니다" in text for text in desk.faults] == [True]
    desk.run()
    assert desk.status(card) is Status.UNFILLED


def test_an_order_cancelled_in_the_brokers_app_is_not_offered_again(desk):
    desk.price(HYNIX, 100_000, depth=0)
    desk.order(card := desk.buy(HYNIX, 10))
    desk.kis.cancel(desk.kis.orders[0].number)
    desk.run()
    assert (desk.status(card), desk.newest.number) == (Status.UNFILLED, card.number)


def test_a_limit_down_sale_rests_until_the_close(desk, monkeypatch):
    quotes = SimulatedFeed.quotes

    def with_limits(feed, tickers):
        found = {ticker: replace(quote, lower=49_000) for ticker, quote in quotes(feed, tickers).items()}
        store.save_quotes(found.values())
        return found

    monkeypatch.setattr(SimulatedFeed, "quotes", with_limits)
    CardPreferences(stop_holds_to_lower_limit=True).save()
    desk.price(SAMSUNG, 49_000, depth=0)
    intake.check_stops(desk.wait())
    desk.order(stop := desk.newest)
    desk.run(hours=5, minutes=40)
    assert (desk.status(stop), sent(desk)) == (Status.WORKING, [(SAMSUNG, "sell", 21, 49_000)])
    desk.run(minutes=6)
    assert desk.status(stop) is Status.UNFILLED and "order-rvsecncl" not in desk.kis.requests
    assert desk.newest.is_stop and desk.newest.status is Status.OPEN


def test_after_a_night_off_yesterdays_fill_keeps_its_date_and_its_number_cancels_nothing(desk):
    desk.price(HYNIX, 100_000, depth=0)
    desk.order(card := desk.buy(HYNIX, 10))
    desk.price(HYNIX, 100_000, depth=6)
    desk.wait(days=1)
    theirs = desk.kis.outside(HYNIX, "buy", 10, 99_000)
    assert theirs.number == desk.kis.orders[0].number
    desk.kis.fail("inquire-daily-ccld", "drop")
    desk.run()
    desk.run()
    assert (desk.status(card), fills(), theirs.remaining) == (Status.PARTIAL, [6], 10)
    assert clock.day_of(BookEntry.objects.exclude(order=None).get().at) == MONDAY


@pytest.mark.parametrize(
    ("at_open", "late", "status"),
    [(101_000, 0, Status.FILLED), (104_000, 0, Status.OPEN), (100_000, 31, Status.UNFILLED)],
)
def test_an_approval_after_hours_waits_and_is_checked_again_at_the_open(desk, at_open, late, status):
    desk.wait(hours=5, minutes=25)
    desk.order(card := desk.buy(HYNIX, 5))
    assert (desk.status(card), sent(desk)) == (Status.WAITING, [])
    assert Message.objects.filter(text__contains="장이 열리면").exists()
    clock.simulate(clock.at(MONDAY + timedelta(days=1), 9, 1 + late))
    desk.price(HYNIX, at_open)
    desk.run()
    sweep()
    assert (desk.status(card), len(sent(desk))) == (status, int(status is Status.FILLED))


def test_live_buys_stay_inside_both_caps_and_sales_have_none(live_desk):
    desk = live_desk
    TradingPreferences(live_order_cap=500_000, live_daily_cap=700_000).save()
    for _ in range(3):
        desk.order(card := desk.buy(HYNIX, 10))
    assert "하루 한도" in desk.card(card.number).note
    desk.order(desk.sell(SAMSUNG, 21))
    assert [quantity for _, _, quantity, _ in sent(desk)] == [4, 2, 21]
    assert desk.agrees()


@pytest.mark.parametrize("minutes_after_close", [11, 600])
def test_what_the_close_left_unfilled_is_not_a_refusal_and_is_offered_again(live_desk, minutes_after_close):
    desk = live_desk
    desk.price(HYNIX, 100_000, depth=4)
    desk.order(card := desk.buy(HYNIX, 10))
    clock.simulate(clock.at(MONDAY, 15, 30) + timedelta(minutes=minutes_after_close))
    desk.run()
    assert (desk.kis.orders[0].rejected, desk.last_order.state) == (6, "cancelled")
    assert (desk.newest.draft.parent, [leg.quantity for leg in desk.newest.legs]) == (card.number, [6])


def test_an_unread_best_execution_notice_is_explained(live_desk):
    live_desk.kis.knows_best_execution = False
    live_desk.order(card := live_desk.sell(SAMSUNG, 5))
    assert live_desk.status(card) is Status.REFUSED and "최선집행기준" in live_desk.faults[0]


@pytest.mark.parametrize("route", ["SOR", "NXT"])
def test_trades_routed_by_the_brokers_app_come_back_as_trades(live_desk, route):
    desk = live_desk
    desk.kis.outside(HYNIX, "buy", 3, route=route)
    desk.kis.outside(SAMSUNG, "sell", 2, route=route)
    desk.run(minutes=5)
    desk.run(seconds=20)
    trades = [(each.kind, each.ticker, each.amount) for each in desk.newest.draft.postings if each.ticker]
    assert trades == [(EntryKind.BUY, HYNIX, 300_000), (EntryKind.SELL, SAMSUNG, 140_000)]
