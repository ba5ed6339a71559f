from decimal import Decimal

import pytest

from installation import clock
from ledger import pricing
from ledger.brokers import placing, reading
from ledger.terms import Side
from market import ticks
from market.kis.client import connect
from market.kis.errors import NoAnswer, NotSent, Rejected
from market.outages import Outage
from market.quotes import Quote
from tests.fakes.kis import BAD_FIELD, GARBLED, TOO_FAST
from tests.fakes.kis_account import Refusal, tick


@pytest.fixture
def client(kis):
    kis.add("005930", "삼성전자", 71_000, held=21, cost=65_432.5)
    return connect("kis_mock")


def test_a_repeated_balance_row_leaves_21_shares_at_21_across_pages(kis, client):
    for number in range(25):
        kis.add(f"1{number:05}", "종목", 1_000, held=1)
    kis.outside("100000", "sell", 1)
    kis.repeat_rows = True
    balance = reading.balance(client)
    assert balance.holdings["005930"] == reading.Holding("005930", "삼성전자", 21, 21, 1_374_082, 71_000)
    assert (len(balance.holdings), balance.cash, kis.requests.count("inquire-balance")) == (25, kis.cash, 3)


def test_shares_on_credit_are_held_but_not_sellable_for_cash(kis, client):
    row = {"pdno": "005930", "hldg_qty": "5", "ord_psbl_qty": "5", "pchs_avg_pric": "70000", "prpr": "71000"}
    kis.margin_rows = [row | {"trad_dvsn_name": "자기융자", "loan_dt": "20261201"}]
    holding = reading.balance(client).holdings["005930"]
    assert (holding.quantity, holding.sellable) == (26, 21)


@pytest.mark.parametrize("fault", [*GARBLED, "drop", BAD_FIELD])
def test_an_error_reply_is_never_an_empty_account(kis, client, fault):
    kis.fail("inquire-balance", fault)
    kis.fail("inquire-daily-ccld", fault)
    kis.fail("inquire-psbl-order", fault)
    with pytest.raises(Outage):
        reading.balance(client)
    with pytest.raises(Outage):
        reading.orders(client, clock.today())
    with pytest.raises(Outage):
        reading.buyable(client, "005930", 71_000)


def test_a_failed_second_page_fails_the_whole_list(kis, client):
    for _ in range(16):
        kis.outside("005930", "buy", 1)
    kis.after["inquire-daily-ccld"] = lambda: kis.fail("inquire-daily-ccld", BAD_FIELD)
    with pytest.raises(Rejected):
        reading.orders(client, clock.today())


def test_totals_without_rows_are_not_an_empty_list(kis, client, monkeypatch):
    assert reading.orders(client, clock.today()) == {}
    kis.outside("005930", "buy", 1)
    monkeypatch.setattr(kis, "page", lambda *_: {"output1": []})
    with pytest.raises(NoAnswer):
        reading.orders(client, clock.today())


def test_fills_are_cumulative_and_a_cancel_ends_the_order(kis, client):
    kis.repeat_rows = True
    kis.trade("005930", depth=4)
    receipt = placing.place(client, "005930", Side.BUY, 10, 71_200)
    kis.trade("005930", 71_100, depth=2)
    assert reading.buyable(client, "005930", 71_200) == kis.cash - 4 * 71_200
    placing.cancel(client, receipt.number, receipt.branch)
    [order] = reading.orders(client, clock.today()).values()
    assert (order.number, order.filled, order.amount, order.remaining) == ("4711", 6, 426_200, 0)


@pytest.mark.parametrize("fault", [*GARBLED, "drop"])
def test_an_unclear_reply_to_an_order_is_unknown_and_it_is_not_sent_again(kis, client, fault):
    kis.fail("order-cash", fault)
    with pytest.raises(NoAnswer):
        placing.place(client, "005930", Side.SELL, 1, 71_000)
    assert (kis.requests.count("order-cash"), len(kis.orders)) == (1, 1)


def test_refused_and_not_sent_are_told_apart(kis, client, monkeypatch):
    with pytest.raises(Rejected, match="40240000"):
        placing.place(client, "005930", Side.SELL, 22, 71_000)
    kis.fail("order-cash", TOO_FAST, times=3)
    with pytest.raises(NotSent):
        placing.place(client, "005930", Side.SELL, 1, 71_000)
    for ticker, quantity, price in (("005930", 1, 23_205), ("005930", 0, 71_000), ("NVDA", 1, 71_000)):
        with pytest.raises(NotSent):
            placing.place(client, ticker, Side.SELL, quantity, price)
    assert kis.orders == []


def test_a_refused_connection_is_not_sent(kis, client):
    reading.balance(client)
    kis.__exit__()
    with pytest.raises(NotSent, match="연결할 수 없습니다"):
        placing.place(client, "005930", Side.SELL, 1, 71_000)


@pytest.mark.parametrize("switch", ["", "0", "false"])
def test_real_orders_need_the_switch_but_cancels_do_not(live_kis, monkeypatch, switch):
    live_kis.add("0126Z0", "삼성에피스홀딩스", 500_000, held=3, depth=0)
    client = connect("kis_live")
    monkeypatch.setenv("TRADING_ROOM_LIVE", "1")
    receipt = placing.place(client, "0126Z0", Side.SELL, 2, 500_000)
    monkeypatch.setenv("TRADING_ROOM_LIVE", switch)
    with pytest.raises(NotSent, match="TRADING_ROOM_LIVE"):
        placing.place(client, "0126Z0", Side.SELL, 1, 500_000)
    placing.cancel(client, receipt.number, receipt.branch)
    assert [(order.code, order.remaining) for order in live_kis.orders] == [("0126Z0", 0)]


def test_23205_becomes_23200_or_23250():
    assert (ticks.round_down(23_205), ticks.round_up(23_205)) == (23_200, 23_250)
    quote = Quote("005930", 23_205, clock.now(), clock.now())
    # A band that ends between two ticks holds the limit on the tick inside it.
    assert pricing.limit_price(quote, Side.BUY, 22_530, Decimal(3)) == 23_200  # up to 23,205
    assert pricing.limit_price(quote, Side.SELL, 23_922, Decimal(3)) == 23_250  # down to 23,205


@pytest.mark.parametrize("etf", [False, True])
@pytest.mark.parametrize("edge", [2_000, 5_000, 20_000, 50_000, 200_000, 500_000])
def test_limits_around_every_tick_band_edge_are_on_the_grid_marketable_and_in_the_band(edge, etf):
    now = clock.now()
    for price in range(edge - 4 * tick(edge - 1, etf), edge + 4 * tick(edge, etf)):
        quote = Quote("005930", price, now, now, is_etf=etf)
        buy, sell = (pricing.limit_price(quote, side, price, Decimal(3)) for side in (Side.BUY, Side.SELL))
        assert buy % tick(buy, etf) == sell % tick(sell, etf) == 0
        assert price * 0.97 <= sell < price < buy <= price * 1.03


@pytest.mark.parametrize("number", range(2, 14))
def test_a_failure_after_kis_took_the_order_is_unknown_not_refused(kis, client, number):
    kis.fail("order-cash", Refusal(f"OPSQ{number:04}", "오류입니다."))
    with pytest.raises(NoAnswer if 4 <= number <= 11 else Rejected):
        placing.place(client, "005930", Side.SELL, 1, 71_000)


def test_the_live_order_list_has_every_route(live_kis):
    live_kis.add("005930", "삼성전자", 71_000)
    for route in ("KRX", "SOR", "NXT"):
        live_kis.outside("005930", "buy", 1, route=route)
    listed = reading.orders(connect("kis_live"), clock.today()).values()
    assert [order.routed_elsewhere for order in listed] == [False, True, True]
