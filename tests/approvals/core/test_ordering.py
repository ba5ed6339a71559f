"""From an approval to the broker, and from the broker's fills to the book."""

from decimal import Decimal

import pytest

from approvals.chat import describe
from approvals.core.cards import Author, Status
from approvals.core.orders import State
from approvals.reasons import Why
from ledger.pricing import limit_price
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Mode
from market.quotes import Quote
from tests.approvals.core.bench import Bench, refusal
from tests.scene import EPIS, HYNIX, SAMSUNG


@pytest.mark.parametrize("hours", [0, 8])
@pytest.mark.parametrize("together", [True, False])
def test_a_buy_waits_only_for_a_sale_of_its_own_command(together, hours):
    bench = Bench(Mode.KIS_MOCK, held={SAMSUNG: 10})
    bench.wait(hours=hours)
    sale, buy = bench.sell(SAMSUNG), bench.buy(HYNIX)
    for command in [(buy, sale)] if together else [(buy,), (sale,)]:
        assert bench.approve(*command).done
    bench.wait(hours=15 if hours else 0)
    selling = bench.send()
    assert selling.side is SELL
    if together:
        assert bench.send() is None
        bench.fill(selling, 10)
    assert bench.send().ticker == HYNIX


def test_fees_and_tax_are_cut_on_the_orders_total():
    bench = Bench(Mode.KIS_MOCK, held={EPIS: 9})
    order = bench.send(bench.sell(EPIS, 9))
    for shares in range(1, 10):
        bench.fill(order, shares)
    # One share of 9,980 would pay 1 won and 19 won, and nine of those 9 and 171.
    assert order.price == 9_980
    assert (sum(each.fee for each in bench.entries), sum(each.tax for each in bench.entries)) == (13, 179)


def test_the_live_daily_cap_counts_working_buys_until_they_are_cancelled():
    bench = Bench(Mode.KIS_LIVE, live_daily_cap=1_000_000)
    first = bench.send(bench.buy(SAMSUNG, 10))
    bench.fill(first, 2)
    second = bench.send(bench.buy(HYNIX, 9))
    assert (first.price, second.price, second.quantity, second.note_code) == (70_200, 100_200, 2, Why.CUT)
    bench.fill(first, 2, State.CANCELLED)
    assert bench.desk.today.ordered_won == 2 * 70_200 + 2 * 100_200


@pytest.mark.parametrize(
    ("author", "intent"),
    [
        (Author.OWNER, Intent(EPIS, BUY, By.SHARES, Decimal(400))),
        (Author.MANAGER, Intent(EPIS, BUY, By.WEIGHT, Decimal(20))),
    ],
)
def test_a_live_buy_is_sized_to_its_cap_before_approval(author, intent):
    bench = Bench(Mode.KIS_LIVE, live_order_cap=2_000_000)
    card = bench.submit(intent, author=author)
    assert (card.legs[0].quantity, Why.ORDER_CAP in card.preview.warning_codes) == (199, True)
    assert card.preview.cash_after == 20_000_000 - 199 * 10_010 - 298
    order = bench.send(card)
    assert (order.quantity, order.note) == (199, "")


def test_a_cap_under_one_share_is_named_and_no_cap_holds_back_a_sale_or_a_mock_buy():
    caps = {"live_order_cap": 50_000, "live_daily_cap": 50_000}
    live, mock = Bench(Mode.KIS_LIVE, held={SAMSUNG: 10}, **caps), Bench(Mode.KIS_MOCK, **caps)
    assert refusal(live.buy, HYNIX, 1) == (Why.NO_ROOM, Why.ORDER_CAP)
    assert live.send(live.sell(SAMSUNG, 10)).quantity == mock.send(mock.buy(HYNIX, 10)).quantity == 10


def test_a_buy_past_what_is_left_of_the_day_is_warned_of_while_it_would_go_that_day():
    bench = Bench(Mode.KIS_LIVE, live_daily_cap=1_000_000)
    bench.fill(bench.send(first := bench.buy(SAMSUNG, 10)), 10)
    assert first.preview.warnings == ()
    assert Why.PAST_DAILY_CAP in bench.buy(HYNIX, 3).preview.warning_codes
    bench.wait(hours=8)
    bench.approve(overnight := bench.buy(SAMSUNG, 10))
    assert overnight.preview.warnings == ()
    assert Why.PAST_DAILY_CAP in bench.buy(EPIS, 30).preview.warning_codes


@pytest.mark.parametrize(
    ("buyable", "filled", "status", "headline"),
    [
        (None, 400, Status.FILLED, "400주 매수"),
        (2_000_000, 199, Status.FILLED, "400주 중 199주 매수"),
        (None, 30, Status.PARTIAL, "400주 중 30주 매수"),
        (None, 0, Status.UNFILLED, "400주 매수"),
    ],
)
def test_a_finished_card_says_what_filled(buyable, filled, status, headline):
    bench = Bench(Mode.KIS_MOCK)
    bench.stand(buyable_cash=buyable)
    order = bench.send(card := bench.buy(EPIS, 400))
    bench.fill(order, filled, None if filled == order.quantity else State.CANCELLED)
    card = bench.card(card)
    assert (card.status, describe.headline(card, {})) == (status, f"{EPIS} {headline}")


@pytest.mark.parametrize(
    ("known", "price", "limit"),
    [
        ({"lower": 7_000}, 8_000, 7_000),
        ({"base_price": 10_000}, 8_000, 7_000),
        ({"base_price": 10_000}, 7_000, 7_000),
        ({"base_price": 10_000}, 6_500, 6_480),
        ({}, 6_500, 6_480),
    ],
)
def test_a_sale_with_no_band_is_never_priced_above_the_market(known, price, limit):
    now = Bench().now
    assert limit_price(Quote(EPIS, price, now, now, **known), SELL, 9_000, None) == limit
