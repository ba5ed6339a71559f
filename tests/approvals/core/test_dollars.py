"""US shares are paid for, stopped and rechecked in dollars, and keep New York's hours."""

from datetime import date
from decimal import Decimal

import pytest
from msgspec.structs import replace

from approvals.core import release
from approvals.core.cards import Status
from approvals.core.orders import State
from approvals.reasons import Why
from installation import clock
from ledger.book import Book, EntryKind, Position
from ledger.sizing import By, Intent
from ledger.terms import BUY, AccountTerms, Mode, Plan
from market.money import NO_DOLLARS, Money
from tests.approvals.core.bench import Bench, refusal
from tests.scene import MONDAY, SAMSUNG

usd = Money.dollars


class NewYork(Bench):
    """On Monday at 23:00 in Seoul, with NVDA at $100 and the dollar at 1,300 won."""

    def __init__(self, mode=Mode.PAPER, shares=0, at=None, **preferences):
        super().__init__(mode, **preferences)
        self.now = at or clock.at(MONDAY, 23)
        self.desk.plans["NVDA"] = Plan("NVDA", Decimal(20))
        self.desk.universe.add("NVDA")
        if shares:
            held = Position(shares, round(shares * 130_000), usd(shares * 100))
            self.desk.book = replace(self.desk.book, positions={"NVDA": held})
        self.nvda("100")

    def nvda(self, dollars, rate=1300):
        self.desk.rate = Decimal(rate)
        self.price("NVDA", usd(dollars).in_won(rate), usd_price=Decimal(dollars), usd_krw=Decimal(rate))


def test_a_paper_buy_exchanges_what_it_lacks_and_a_sale_leaves_dollars():
    bench = NewYork()
    card = bench.buy("NVDA", 10)
    assert card.preview.warning_codes == (Why.EXCHANGES,) and "$1,002.60" in card.preview.warnings[0]
    assert bench.approve(card).done
    exchange, buy = bench.entries
    # 10 at $100.01 and $2.50 of commission, at 1,300 and a thousandth more.
    assert (exchange.kind, exchange.usd_cash, exchange.won_cash) == ("exchange", usd("1002.60"), -1_304_684)
    assert (buy.usd_price, buy.usd_fee, buy.won_cash, buy.memo) == (usd("100.01"), usd("2.50"), 0, "")
    assert (bench.desk.book.cash, bench.desk.book.dollars) == (card.preview.cash_after, NO_DOLLARS)
    bench.nvda("110", 1400)
    assert bench.approve(bench.sell("NVDA", 10)).done
    assert (bench.desk.book.cash, bench.desk.book.dollars) == (18_695_316, usd("1097.16"))
    assert bench.desk.portfolio().equity == 18_695_316 + 1_536_024
    again = bench.buy("NVDA", 5)
    assert not again.preview.warnings and bench.approve(again).done
    assert [entry.kind for entry in bench.entries[2:]] == [EntryKind.SELL, EntryKind.BUY]


def test_a_korean_buy_spends_neither_dollars_nor_another_accounts_won():
    bench = NewYork(cash=0)
    accounts = {1: Book(cash=150_000, dollars=usd(10_000)), 2: Book(cash=9_000_000)}
    bench.desk.book = Book(cash=9_150_000, dollars=usd(10_000), accounts=accounts)
    assert Why.TOO_MANY in refusal(bench.submit, Intent(SAMSUNG, BUY, By.SHARES, Decimal(3), account=1))
    assert bench.buy(SAMSUNG, 2).legs[0].quantity == 2


def test_an_account_pays_its_own_commission():
    bench = NewYork()
    bench.desk.accounts = {1: AccountTerms(us_commission_pct=Decimal("0.1"))}
    bench.wait(days=1)
    bench.approve(bench.buy("NVDA", 10))
    assert bench.entries[-1].usd_fee == usd(1)


@pytest.mark.parametrize(("dollars", "rate", "goes"), [("103", 1400, True), ("103.01", 1262, False)])
def test_the_recheck_goes_by_dollars(dollars, rate, goes):
    bench = NewYork()
    card = bench.buy("NVDA", 10)
    bench.nvda(dollars, rate)
    outcome = bench.approve(card)
    assert outcome.done is goes and (goes or "$100.00에서 $103.01" in outcome.text)


@pytest.mark.parametrize(("dollars", "rate", "fires"), [("93", 1500, True), ("93.01", 1100, False)])
def test_a_stop_goes_by_dollars_at_two_in_the_morning(dollars, rate, fires):
    bench = NewYork(shares=Decimal("10.5"))
    bench.wait(hours=3)
    bench.nvda(dollars, rate)
    card = bench.fall()
    assert bool(card) is fires
    if card:
        assert (card.raised_at.hour, card.legs[0].quantity) == (2, 10) and "$93.00" in card.draft.reason
        assert bench.approve(card).done and bench.held("NVDA") == Decimal("0.5")
        assert bench.fall() is None and not bench.blocks


def test_a_brokers_order_is_on_the_cent_and_fills_on_credit_across_korean_midnight():
    bench = NewYork(Mode.KIS_MOCK, at=clock.at(MONDAY, 23, 58))
    bench.nvda("100.004")
    order = bench.send(bench.buy("NVDA", 10))
    assert order.own_price == usd("100.02")
    for filled, state in ((4, State.WORKING), (4, State.WORKING), (10, State.FILLED)):
        order = release.report(bench.desk, order, state, filled, usd(100) * filled)
        bench.wait(minutes=2)
    assert [(entry.quantity, entry.at.day - MONDAY.day) for entry in bench.entries] == [(4, 0), (6, 1)]
    assert (bench.desk.book.cash, bench.desk.book.dollars) == (20_000_000, usd("-1002.50"))
    assert (order.amount, bench.desk.portfolio().cash) == (1_300_000, 20_000_000 - 1_303_250)


def test_the_live_cap_counts_won_at_the_rate():
    bench = NewYork(Mode.KIS_LIVE, live_order_cap=1_000_000)
    assert bench.buy("NVDA", 10).legs[0].quantity == 7


@pytest.mark.parametrize(
    ("day", "opens"),
    [
        (date(2026, 3, 6), (23, 30)),
        (date(2026, 3, 9), (22, 30)),
        (date(2026, 10, 30), (22, 30)),
        (date(2026, 11, 2), (23, 30)),
    ],
)
def test_a_daytime_approval_waits_for_the_open_through_summer_time(day, opens):
    bench = NewYork(Mode.KIS_MOCK, at=clock.at(day, 12))
    card = bench.buy("NVDA", 10)
    assert Why.WAITS_FOR_THE_OPEN in card.preview.warning_codes and bench.send(card) is None
    bench.now = clock.at(day, *opens)
    bench.wait(seconds=-1)
    assert bench.send() is None
    bench.wait(seconds=1)
    assert bench.send().state is State.SENDING


@pytest.mark.parametrize(
    ("minutes", "dollars", "status"), [(0, "104", Status.OPEN), (31, "100", Status.UNFILLED)]
)
def test_it_is_rechecked_at_the_open_and_lapses_after_it(minutes, dollars, status):
    bench = NewYork(Mode.KIS_MOCK, at=clock.at(MONDAY, 12))
    bench.send(card := bench.buy("NVDA", 10))
    bench.wait(hours=10, minutes=30 + minutes)
    bench.nvda(dollars)
    assert bench.send() is None and bench.card(card).status is status


@pytest.mark.parametrize(("time", "memo"), [((2, 59), ""), ((3, 0), release.OUT_OF_HOURS)])
def test_a_half_day_ends_at_three_in_seoul(time, memo):
    bench = NewYork(at=clock.at(date(2026, 11, 28), *time))
    bench.approve(bench.buy("NVDA", 1))
    assert bench.entries[-1].memo == memo


def test_the_notice_of_the_open_is_still_true_the_next_day():
    [notice] = NewYork(Mode.KIS_MOCK, shares=5, at=clock.at(MONDAY, 10)).sell("NVDA", 1).preview.warnings
    assert "22:30" in notice and "9일" not in notice


@pytest.mark.parametrize(
    ("name", "gain", "told"),
    [
        ("TIGER 미국S&P500", 500, True),
        ("TIGER 미국S&P500", -500, False),
        ("KODEX 200", 500, False),
        ("KODEX 200TR", 500, True),
        ("KODEX 코스닥150레버리지", 500, True),
    ],
)
def test_the_sale_of_a_korean_etf_tells_of_withholding_where_there_can_be_any(name, gain, told):
    bench = Bench(held={SAMSUNG: 10})
    bench.desk.names[SAMSUNG] = name
    bench.price(SAMSUNG, bench.prices[SAMSUNG] + gain, is_etf=True)
    assert bench.sell().preview.warning_codes == (Why.ETF_WITHHOLDING,) * told
