"""The arithmetic and the checks that stand between a card and the owner's money."""

from datetime import timedelta
from decimal import Decimal

import pytest

from approvals.core import approving, upkeep
from approvals.core.cards import Author, Status
from approvals.core.orders import State
from approvals.reasons import Why
from ledger.book import EntryKind
from ledger.reasons import Barred
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Mode
from tests.approvals.core.bench import Bench, refusal
from tests.scene import EPIS, HYNIX, SAMSUNG


def test_shares_already_held_count_towards_the_largest_weight():
    bench = Bench(held={HYNIX: 50}, cash=15_000_000)
    assert Why.TOO_MANY in refusal(bench.buy, HYNIX, 11)
    assert bench.buy(HYNIX, 10).legs[0].weight_after == 30


def test_a_signal_never_buys_past_the_anchor():
    bench = Bench(held={EPIS: 150}, cash=18_500_000)
    card = bench.submit(Intent(EPIS, BUY, By.STRENGTH, Decimal(1)), anchors={EPIS: Decimal(10)})
    assert card.legs[0].quantity == 50


@pytest.mark.parametrize(("etf", "tax"), [(False, 1_998), (True, 0)])
def test_a_sale_is_previewed_and_booked_after_its_fee_and_tax(etf, tax):
    bench = Bench(held={EPIS: 100}, cash=0)
    bench.price(EPIS, 9_995 if etf else 10_000, is_etf=etf)
    bench.approve(card := bench.sell(EPIS, 100))
    assert card.preview.cash_after == bench.desk.book.cash == 999_000 - 149 - tax


def test_what_is_on_order_or_missing_at_the_broker_is_not_sellable():
    bench = Bench(Mode.KIS_MOCK, held={SAMSUNG: 21, HYNIX: 10})
    bench.fill(bench.send(bench.sell(SAMSUNG, 8)), 3)
    bench.stand(disputed={HYNIX: 6})
    assert [bench.desk.portfolio().sellable(ticker) for ticker in (SAMSUNG, HYNIX)] == [13, 6]
    assert Barred.NOT_SELLABLE in refusal(bench.sell, HYNIX, 7)


def test_a_ticker_in_dispute_is_not_bought():
    bench = Bench(Mode.KIS_MOCK, held={HYNIX: 10})
    bench.stand(disputed={HYNIX: 6})
    assert Barred.DISPUTED in refusal(bench.buy, HYNIX, 1)


@pytest.mark.parametrize(("cash", "shares"), [(702_106, 10), (702_000, 9)])
def test_the_brokers_cash_must_cover_the_commission_too(cash, shares):
    bench = Bench(Mode.KIS_MOCK)
    bench.stand(buyable_cash=cash)
    assert bench.send(bench.buy(SAMSUNG, 10)).quantity == shares


@pytest.mark.parametrize(("side", "price"), [(BUY, 103_000), (SELL, 97_000)])
def test_a_limit_stays_inside_the_band_that_was_approved(side, price):
    bench = Bench(Mode.KIS_MOCK, held={HYNIX: 5})
    card = bench.submit(Intent(HYNIX, side, By.SHARES, Decimal(5)))
    bench.price(HYNIX, price)
    assert bench.send(card).price == price


@pytest.mark.parametrize(("seconds", "trades"), [(120, True), (121, False)])
def test_a_quote_is_good_for_two_minutes(seconds, trades):
    bench = Bench()
    card = bench.buy()
    bench.price(SAMSUNG, 70_000, fetched_at=bench.now - timedelta(seconds=seconds))
    assert (Barred.STALE_QUOTE not in bench.approve(card).codes) is bool(bench.entries) is trades


def test_a_sale_of_unknown_outcome_bars_a_buy():
    bench = Bench(Mode.KIS_MOCK, held={SAMSUNG: 21})
    bench.fill(bench.send(bench.sell()), 0, State.UNKNOWN)
    assert Barred.OTHER_UNKNOWN in refusal(bench.buy)


def test_no_live_order_leaves_with_the_switch_off():
    bench = Bench(Mode.KIS_LIVE)
    bench.approve(card := bench.buy())
    bench.stand(live_enabled=False)
    assert (bench.send(), bench.card(card).note_codes) == (None, (Barred.LIVE_OFF,))


def test_an_approval_binds_to_the_revision_that_was_seen():
    bench = Bench()
    card = bench.buy(HYNIX)
    bench.price(HYNIX, 110_000)
    bench.approve(card)
    (outcome,) = approving.approve(bench.desk, {card.number: 1}, "web")
    assert (outcome.codes, bench.entries) == ((Why.STALE_REVISION,), [])


def test_a_changed_book_voids_a_card():
    bench = Bench()
    card = bench.buy(author=Author.MANAGER)
    bench.approve(bench.post(EntryKind.DEPOSIT, amount=1))
    upkeep.tidy(bench.desk)
    assert bench.card(card).status is Status.REPLACED and Why.BOOK_CHANGED in bench.card(card).note_codes
    assert (bench.approve(card).codes, bench.held(SAMSUNG)) == ((Why.NOT_OPEN,), 0)


@pytest.mark.parametrize(("minutes", "codes"), [(30, ()), (31, (Why.LAPSED,))])
def test_an_unsent_order_lapses_after_thirty_minutes(minutes, codes):
    bench = Bench(Mode.KIS_MOCK)
    bench.approve(card := bench.buy())
    bench.wait(minutes=minutes)
    assert (bench.send() is None, bench.card(card).note_codes) == (bool(codes), codes)


def test_a_working_buy_keeps_its_cash_from_the_next():
    bench = Bench(Mode.KIS_MOCK)
    bench.approve(bench.buy(SAMSUNG, 85), bench.buy(HYNIX, 60), bench.buy(EPIS, 503))
    bench.price(EPIS, 10_200)
    # The floor leaves 17,000,000 won, of which the first two hold 11,980,796 with their fees.
    assert [bench.send().quantity for _ in range(3)] == [85, 60, 491]


def test_a_partly_filled_buy_holds_cash_only_for_its_remainder():
    bench = Bench(Mode.KIS_MOCK)
    bench.fill(bench.send(bench.buy(SAMSUNG, 10)), 4)
    assert bench.desk.book.cash - bench.desk.portfolio().free_cash == 6 * 70_200 + 105


def test_a_fill_heard_of_the_next_day_belongs_to_the_day_of_its_order():
    bench = Bench(Mode.KIS_MOCK, held={SAMSUNG: 10})
    order = bench.send(bench.sell())
    bench.wait(days=1)
    bench.fill(order, 10)
    assert (bench.entries[0].at, bench.desk.today.sold) == (order.sent_at, set())
