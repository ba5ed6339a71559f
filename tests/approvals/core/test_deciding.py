"""Raising and approving cards."""

from decimal import Decimal

import pytest

from approvals.core import declining, raising, release, upkeep
from approvals.core.cards import Author, Kind, Status
from approvals.core.events import Action
from approvals.reasons import Why
from ledger.book import EntryKind
from ledger.reasons import Barred
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Mode, Principles
from tests.approvals.core.bench import Bench, refusal
from tests.scene import EPIS, HYNIX, SAMSUNG

TIMED = {"author": Author.TICKER, "rule_timed": True}


@pytest.mark.parametrize(
    ("price", "fills"), [(103_000, True), (97_000, True), (103_010, False), (96_990, False)]
)
def test_three_percent_passes_and_more_asks_again(price, fills):
    bench = Bench()
    card = bench.buy(HYNIX, 5)
    bench.price(HYNIX, price)
    outcome, card = bench.approve(card), bench.card(card)
    assert (card.status, card.revision) == ((Status.FILLED, 1) if fills else (Status.OPEN, 2))
    assert card.legs[0].price == (100_000 if fills else price)
    assert (bench.held(HYNIX), Why.PRICE_MOVED in outcome.codes) == (5 * fills, not fills)


def test_a_batch_cannot_spend_the_same_cash_twice():
    bench = Bench()
    outcome = bench.approve(bench.buy(SAMSUNG, 85), bench.buy(HYNIX, 60), bench.buy(EPIS, 600))
    assert (Why.SHORT_TOGETHER in outcome.codes, bench.entries) == (True, [])


def test_a_batch_cannot_book_one_split_twice():
    bench = Bench(held={SAMSUNG: 10})
    outcome = bench.approve(*[bench.post(EntryKind.SPLIT, SAMSUNG, new_shares=5) for _ in range(2)])
    assert (Why.SAME_ENTRIES in outcome.codes, bench.held(SAMSUNG)) == (True, 10)


def test_an_entry_too_large_to_store_is_refused():
    bench = Bench(held={SAMSUNG: 10})
    assert Why.TOO_LARGE in refusal(bench.post, EntryKind.SPLIT, SAMSUNG, new_shares=10**18)
    assert Why.TOO_LARGE in refusal(bench.post, EntryKind.DEPOSIT, amount=2**63 - 1)


@pytest.mark.parametrize(
    ("ticker", "shares", "code"), [(HYNIX, 61, Why.TOO_MANY), ("999990", 1, Barred.NO_QUOTE)]
)
def test_the_owners_own_trade_is_refused_with_the_cause(ticker, shares, code):
    assert code in refusal(Bench().buy, ticker, shares)


def test_the_opposite_signal_withdraws_only_a_rule_timed_card():
    bench = Bench()
    timed, own = bench.buy(SAMSUNG, **TIMED), bench.buy(HYNIX)
    for ticker in (SAMSUNG, HYNIX):
        raising.withdraw_opposite(bench.desk, ticker, SELL)
    assert (bench.card(timed).note_codes, bench.card(own).status) == ((Why.OPPOSITE_SIGNAL,), Status.OPEN)


def test_a_sale_withdraws_the_buy_of_its_stock_and_bars_another():
    bench = Bench(held={SAMSUNG: 20})
    buy, other = bench.buy(SAMSUNG, **TIMED), bench.buy(HYNIX)
    sale = bench.submit(Intent(SAMSUNG, SELL, By.RATIO, Decimal("0.5")), author=Author.STRATEGY)
    buy = bench.card(buy)
    assert (buy.status, buy.note_codes, buy.successor) == (
        Status.WITHDRAWN,
        (Why.SALE_REPLACES,),
        sale.number,
    )
    assert bench.card(other).status is Status.OPEN
    assert Why.SALE_OPEN in refusal(bench.buy, SAMSUNG)
    declining.decline(bench.desk, sale.number, Action.REJECTED, "", "web")
    assert bench.buy(SAMSUNG, **TIMED).status is Status.OPEN


def test_an_overnight_buy_is_not_asked_again_beside_a_sale():
    bench = Bench(held={SAMSUNG: 20}, paper_waits_for_open=True)
    bench.wait(hours=8)
    bench.approve(buy := bench.buy(SAMSUNG))
    sale = bench.sell(SAMSUNG)
    bench.prices[SAMSUNG] = 75_000
    bench.wait(hours=15, minutes=1)
    release.advance(bench.desk)
    assert (bench.card(buy).status, bench.desk.open_cards()) == (Status.UNFILLED, [sale])
    assert Why.SALE_OPEN in bench.card(buy).note_codes


def test_a_card_held_by_a_pause_stops_saying_so_when_trading_resumes():
    bench = Bench()
    card = bench.buy()
    declining.pause(bench.desk)
    assert Barred.PAUSED in bench.approve(card).codes
    upkeep.tidy(bench.desk)
    assert Barred.PAUSED in bench.card(card).note_codes
    bench.stand(paused=False)
    upkeep.tidy(bench.desk)
    assert (bench.card(card).note_codes, bench.entries) == ((Why.RESUMED,), [])


@pytest.mark.parametrize("mode", [Mode.PAPER, Mode.KIS_MOCK])
def test_reserved_cash_cannot_be_withdrawn(mode):
    bench = Bench(mode, paper_waits_for_open=True)
    bench.wait(hours=8)
    bench.approve(bench.buy(SAMSUNG, 10))
    free = 20_000_000 - 701_000 - 105
    assert Why.CASH_RESERVED in refusal(bench.post, EntryKind.WITHDRAWAL, amount=free + 1)
    assert bench.approve(bench.post(EntryKind.WITHDRAWAL, amount=free)).done


def test_a_withdrawal_raised_before_the_cash_was_reserved_is_held():
    bench = Bench(Mode.KIS_MOCK)
    everything = bench.post(EntryKind.WITHDRAWAL, amount=20_000_000)
    bench.approve(bench.buy())
    assert (Why.CASH_RESERVED in bench.approve(everything).codes, bench.entries) == (True, [])


def test_tighter_principles_also_fit_an_anchor_raised_while_they_waited():
    bench = Bench()
    tighter = bench.submit(kind=Kind.PRINCIPLES, principles=Principles(max_weight_pct=Decimal(20)))
    bench.approve(bench.submit(kind=Kind.REBALANCE, anchors={EPIS: Decimal(25)}))
    assert Why.ANCHORS_TO_FIT in bench.approve(tighter).codes
    assert bench.approve(tighter).done
    assert max(plan.anchor for plan in bench.desk.plans.values()) == 20


def test_the_days_limits_are_counted_as_things_happen_and_end_at_midnight():
    bench = Bench(held={HYNIX: 10}, daily_card_limit=1)
    card = bench.buy(SAMSUNG, **TIMED)
    assert Why.ALREADY_OPEN in refusal(bench.buy, SAMSUNG, **TIMED)
    declining.decline(bench.desk, card.number, Action.REJECTED, "", "web")
    bench.approve(bench.sell(HYNIX))
    tickers = (SAMSUNG, HYNIX, EPIS)
    codes = [raising.screen(bench.desk, ticker, BUY).code for ticker in tickers]
    assert codes == [Why.DECLINED_TODAY, Why.SOLD_TODAY, Why.CARD_LIMIT]
    bench.wait(hours=14)
    assert [raising.screen(bench.desk, ticker, BUY) for ticker in tickers] == [None] * 3
