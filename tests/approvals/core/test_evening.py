from datetime import date

import pytest

from approvals.core import release, todos
from approvals.core.cards import Status
from approvals.core.orders import State
from installation import clock
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Mode, Plan, Strategy
from tests.approvals.core.bench import Bench
from tests.scene import HYNIX, SAMSUNG

TUESDAY = date(2026, 12, 22)


def at(hour, minute=0, day=TUESDAY, mode=Mode.KIS_LIVE, on=True, **more):
    bench = Bench(mode, held={SAMSUNG: 20, HYNIX: 5}, evening_market=on, **more)
    bench.now = clock.at(day, hour, minute)
    bench.wait()
    return bench


@pytest.mark.parametrize(
    ("moment", "more", "goes"),
    [
        ((16, 0), {}, True),
        ((19, 58), {}, True),
        ((15, 45), {}, False),
        ((19, 59), {}, False),
        ((18, 0), {"on": False}, False),
        ((18, 0), {"mode": Mode.KIS_MOCK}, False),
        ((18, 0), {"day": date(2026, 12, 26)}, False),  # a Saturday
        ((18, 0), {"day": date(2026, 11, 19)}, False),  # the exam
        ((18, 0), {"day": date(2026, 9, 11)}, False),  # before there was one
    ],
)
def test_only_an_approval_in_its_hours_goes_and_any_other_at_the_open(moment, more, goes):
    bench = at(*moment, **more)
    order = bench.send(bench.buy())
    if not goes:
        bench.wait(minutes=20)
        assert order is None and bench.send() is None
        bench.now = bench.desk.market.next_open(SAMSUNG)
        bench.wait()
        order = bench.send()
    assert (order.evening, order.price, order.out_of_hours) == (goes, 70_200, False)


def test_the_card_says_what_would_happen():
    def said(**more):
        bench = at(12, **more)
        bench.price(HYNIX, 100_000, is_etf=True)
        return [bench.buy(ticker, 1).preview.warning_codes for ticker in (SAMSUNG, HYNIX)]

    assert said() == [("trades_in_the_evening",), ("no_evening_market",)]
    assert said(mode=Mode.KIS_MOCK) == [("no_evening_market",)] * 2
    assert said(mode=Mode.PAPER) == [("trades_in_the_evening",), ("evening_at_last_price",)]
    assert said(on=False) == [(), ()]


@pytest.mark.parametrize("mode", [Mode.KIS_LIVE, Mode.TRACKED])
@pytest.mark.parametrize("one_card", [True, False])
def test_a_buy_keeps_to_the_etf_sale_that_pays_for_it(mode, one_card):
    bench = at(18, mode=mode)
    bench.price(HYNIX, 100_000, is_etf=True)
    legs = Intent(HYNIX, SELL, By.SHARES, 5), Intent(SAMSUNG, BUY, By.SHARES, 5)
    assert bench.send(*([bench.submit(*legs)] if one_card else map(bench.submit, legs))) is None
    assert not any(order.evening and order.sent_at for order in bench.desk.orders.values())
    assert all(order.send_by.day == 23 for order in bench.desk.orders.values())


def test_a_daily_rules_card_keeps_to_the_open():
    bench = at(18)
    bench.desk.plans[SAMSUNG] = Plan(SAMSUNG, 30, Strategy.TREND)
    card = bench.buy(rule_timed=True)
    assert bench.send(card) is None and card.preview.warning_codes == ("no_evening_market",)


@pytest.mark.parametrize(("price", "status"), [(71_000, Status.WAITING), (73_000, Status.OPEN)])
def test_the_days_close_is_no_evening_price_and_the_evenings_is_checked_again(price, status):
    bench = at(18)
    bench.price(SAMSUNG, 70_000, at=clock.at(TUESDAY, 15, 30))
    card = bench.buy()
    assert bench.send(card) is None and bench.card(card).note_codes == ("no_evening_price",)
    bench.price(SAMSUNG, price)
    order = bench.send()
    assert (order and order.price) == (71_200 if status is Status.WAITING else None)
    assert order or bench.card(card).status is status


def test_paper_fills_at_the_evening_price_even_if_it_would_wait_for_an_open():
    bench = at(18, mode=Mode.PAPER, paper_waits_for_open=True)
    bench.approve(bench.buy())
    assert [(entry.price, entry.memo) for entry in bench.entries] == [(70_100, "애프터마켓")]


def test_a_stop_is_not_sent_at_the_lower_limit():
    bench = at(15, stop_holds_to_lower_limit=True)
    card = bench.fall({SAMSUNG: 64_000})
    bench.now = clock.at(TUESDAY, 18)
    bench.price(SAMSUNG, 60_000, lower=49_000)
    assert bench.send(card).price == 59_800


def test_a_todo_is_for_that_evening_and_a_late_answer_is_dated_at_its_end():
    bench = at(18, mode=Mode.TRACKED)
    card = bench.buy()
    bench.approve(card)
    bench.wait(minutes=30), release.advance(bench.desk)
    (todo,) = bench.desk.orders.values()
    assert (todo.evening, todo.note_code) == (True, "todo_waiting")
    bench.wait(hours=3), release.advance(bench.desk)
    assert bench.card(card).status is Status.UNANSWERED
    todos.recall(bench.desk, bench.card(card), [todo])
    todos.answer(bench.desk, bench.desk.change_order(todo, state=State.UNANSWERED), todos.Report())
    assert bench.entries[-1].at == clock.at(TUESDAY, 20)
