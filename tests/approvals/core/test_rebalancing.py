"""Samsung is 70,000 won and Hynix 100,000, each with a target of 30%. The cash floor is 15%."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from approvals.core import rebalancing, upkeep
from approvals.core.cards import Kind, Status
from approvals.core.conditions import Trigger
from ledger.book import EntryKind, exchange
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Mode, Plan, Strategy
from market.money import NO_DOLLARS, Money
from tests.approvals.core.bench import GENERAL, ISA, PENSION, Bench, refusal, with_accounts
from tests.approvals.core.test_standing import condition
from tests.scene import EPIS, HYNIX, SAMSUNG

NVIDIA = "NVDA"


def trades(bench, **more):
    legs = rebalancing.submit(bench.desk, **more).legs
    return {leg.ticker: leg.quantity if leg.side is BUY else -leg.quantity for leg in legs}


def target(bench, ticker, anchor):
    bench.desk.plans[ticker] = Plan(ticker, Decimal(anchor), Strategy.THESIS)


def test_enough_cash_buys_up_to_the_target_and_sells_nothing():
    bench = Bench(held={SAMSUNG: 50, HYNIX: 10}, cash=5_500_000)  # 35% and 10% of 10,000,000
    assert trades(bench) == {HYNIX: 20}
    assert bench.approve(*bench.desk.open_cards()).done
    assert trades(bench) == {SAMSUNG: -8}  # asked again, with nothing left for cash to do


def test_scarce_cash_goes_to_the_furthest_first_and_keeps_the_floor():
    bench = Bench(held={SAMSUNG: 20, HYNIX: 20, EPIS: 410}, cash=2_500_000)  # 14% and 20%; Epis has no target
    assert trades(bench) == {SAMSUNG: 11, HYNIX: 2}
    assert bench.desk.open_cards()[0].preview.cash_after >= 1_500_000


def test_sales_pay_only_for_what_cash_cannot():
    bench = Bench(
        held={SAMSUNG: 80, HYNIX: 20, EPIS: 40}, cash=2_000_000
    )  # 56% and 20%, with 500,000 to spare
    assert trades(bench, after_deposit=True) == {SAMSUNG: -9, HYNIX: 10}
    assert bench.approve(*bench.desk.open_cards()).done and bench.held(HYNIX) in (29, 30)


def test_a_deposit_that_buys_nothing_sells_nothing():
    bench = Bench(held={SAMSUNG: 100, HYNIX: 20}, cash=1_000_000)
    assert "rebalance_no_cash" in refusal(trades, bench, after_deposit=True)
    assert trades(bench)[SAMSUNG] < 0


def test_a_rule_keeps_its_say_on_what_is_not_held_and_a_thesis_is_bought():
    bench = Bench(cash=10_000_000)
    assert refusal(trades, bench) == ("nothing_to_rebalance", "no_change")
    target(bench, HYNIX, 30)
    assert trades(bench) == {HYNIX: 30}


def test_each_account_pays_for_its_own_and_a_pension_buys_no_shares():
    held = {(GENERAL, SAMSUNG): 1, (GENERAL, HYNIX): 1}
    bench = with_accounts({GENERAL: 1_000_000, ISA: 1_000_000, PENSION: 8_000_000}, held)
    legs = rebalancing.submit(bench.desk).legs
    assert {leg.ticker: (leg.account, leg.quantity) for leg in legs} == {
        SAMSUNG: (GENERAL, 14),
        HYNIX: (ISA, 9),
    }


def test_a_sale_whose_money_could_not_reach_the_buy_is_not_made():
    bench = with_accounts({GENERAL: 0, PENSION: 2_000_000}, {(PENSION, SAMSUNG): 100, (GENERAL, HYNIX): 10})
    assert "rebalance_no_cash" in refusal(trades, bench)


def test_dollars_buy_us_shares_and_no_korean_ones():
    bench, rate = Bench(held={HYNIX: 10}, cash=9_000_000), Decimal(1_000)
    desk = bench.desk
    desk.book, desk.rate = desk.book.after(exchange(bench.now, Money.dollars(8_500), 8_500_000, rate)), rate
    bench.price(NVIDIA, 100_000, usd_price=Decimal(100), usd_krw=rate)
    desk.universe.add(NVIDIA)
    target(bench, NVIDIA, 20)
    assert trades(bench) == {HYNIX: 4, NVIDIA: 20}
    assert "exchanges" not in desk.open_cards()[0].preview.warning_codes


def test_a_standing_buy_counts_as_bought_and_keeps_its_cash():
    bench = Bench(held={SAMSUNG: 22, HYNIX: 20, EPIS: 296}, cash=3_500_000)
    standing = bench.submit(kind=Kind.STANDING, conditions=(condition(Trigger.BUY_BELOW, 69_000, 20),))
    assert bench.approve(standing).done
    assert trades(bench) == {HYNIX: 5}


def test_the_caps_on_weight_and_on_one_order_hold():
    bench = Bench(Mode.KIS_LIVE, held={SAMSUNG: 1, HYNIX: 1}, cash=9_830_000, live_order_cap=2_500_000)
    assert trades(bench) == {SAMSUNG: 35, HYNIX: 24}
    bench.desk.principles = replace(bench.desk.principles, max_weight_pct=Decimal(10))
    assert trades(bench) == {SAMSUNG: 13, HYNIX: 9}


@pytest.mark.parametrize("trouble", ["halt", "stop", "card"])
def test_a_stock_that_must_not_be_bought_is_left_out_by_name(trouble):
    bench = Bench(held={SAMSUNG: 10, HYNIX: 10})
    if trouble == "card":
        bench.sell(SAMSUNG, 1)
    else:
        bench.price(SAMSUNG, 60_000 if trouble == "stop" else 70_000, halted=trouble == "halt")
    card = rebalancing.submit(bench.desk)
    assert [leg.ticker for leg in card.legs] == [HYNIX] and "삼성전자" in card.draft.reason


def test_old_prices_a_pause_no_targets_and_no_gap_each_say_why():
    bench = Bench(held={SAMSUNG: 42, HYNIX: 30}, cash=4_060_000)
    assert "on_target" in refusal(trades, bench)
    bench.price(SAMSUNG, 70_000, fetched_at=bench.now.replace(hour=9))
    assert refusal(trades, bench) == ("unpriced",)
    bench.stand(paused=True)
    assert refusal(trades, bench) == ("paused",)
    bench.desk.plans.clear()
    assert refusal(trades, bench) == ("no_targets",)


def test_there_is_one_card_however_often_it_is_asked_for():
    bench = Bench(Mode.KIS_MOCK, held={SAMSUNG: 10, HYNIX: 10})
    first = rebalancing.submit(bench.desk)
    assert rebalancing.submit(bench.desk) == first
    bench.approve(bench.post(EntryKind.DEPOSIT, amount=5_000_000))
    upkeep.tidy(bench.desk)
    second = rebalancing.submit(bench.desk, after_deposit=True)
    assert bench.card(first).status is Status.REPLACED and list(bench.desk.cards) == [second.number]
    bench.approve(second)
    assert refusal(trades, bench) == ("rebalance_under_way",)


def test_a_korean_buy_outlasts_the_us_sale_that_it_waits_for():
    bench, rate = Bench(Mode.KIS_MOCK), Decimal(1_000)
    bench.price(NVIDIA, 100_000, usd_price=Decimal(100), usd_krw=rate)
    desk = bench.desk
    bought = desk.book.dollar_trade(bench.now, NVIDIA, 5, Money.dollars(500), NO_DOLLARS, NO_DOLLARS, rate)
    desk.book, desk.rate = desk.book.after(bought), rate
    legs = Intent(NVIDIA, SELL, By.SHARES, Decimal(5)), Intent(SAMSUNG, BUY, By.SHARES, Decimal(5))
    assert bench.send(bench.submit(*legs)) is None
    bench.wait(hours=12, minutes=35)
    bench.fill(bench.send(), 5)
    bench.wait(hours=10, minutes=30)
    assert bench.send().ticker == SAMSUNG
