"""US shares at KIS. The scene starts on a Monday in US summer time, when New York opens at 22:30."""

from datetime import timedelta
from decimal import Decimal

import pytest

from approvals import door, entries, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.core.orders import State
from approvals.execution.broker import driver, reconciling, settling
from approvals.models import Proposal
from approvals.reasons import Why
from installation import clock
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.brokers import snapshot, status
from ledger.brokers.registry import broker_for
from ledger.models import BookEntry
from ledger.preferences import TradingPreferences
from ledger.terms import Plan
from market.feed import SimulatedFeed
from market.kis import overseas
from market.models import Instrument, Level
from market.money import Money
from market.sources import live, yahoo
from market.venues import KRX, US
from tests.scene import HYNIX, MONDAY
from trading_room.upkeep.verify import verify

NVDA, BRK = "NVDA", "BRK.B"
dollars = Money.dollars


def in_new_york(desk, monkeypatch):
    def quotes(feed, tickers, korean=SimulatedFeed.quotes):
        return korean(feed, KRX.among(tickers)) | live.LiveFeed().quotes(US.among(tickers))

    monkeypatch.setattr(SimulatedFeed, "quotes", quotes)
    monkeypatch.setattr(yahoo, "enabled", lambda: False)
    Level.objects.create(symbol="USDKRW", day=MONDAY, value=1300)
    Instrument.objects.create(code=NVDA, name="엔비디아", market="US", exchange="NAS")
    Instrument.objects.create(code=BRK, name="버크셔 B", market="US", exchange="NYS")
    desk.kis.us.add(NVDA, "엔비디아", "100.00")
    desk.kis.us.add("BRK/B", "버크셔 B", "200.00", exchange="NYSE")
    plans = tuple(Plan(ticker, Decimal(10), stop_loss_pct=None) for ticker in (NVDA, BRK))
    anchors = {plan.ticker: plan.anchor for plan in plans}
    desk.approve(
        intake.submit(Draft(Kind.INCLUSION, Author.OWNER, "미국 주식", anchors=anchors, plans=plans))
    )
    clock.simulate(clock.at(MONDAY, 23, 58))
    desk.run()
    live.LiveFeed().quotes([NVDA, BRK])
    return desk


@pytest.fixture
def night(live_desk, monkeypatch):
    return in_new_york(live_desk, monkeypatch)


@pytest.fixture
def mock_night(desk, monkeypatch):
    return in_new_york(desk, monkeypatch)


@pytest.fixture(params=["night", "mock_night"])
def either(request, db):
    return request.getfixturevalue(request.param)


def morning(desk, days=1):
    clock.simulate(clock.at(MONDAY + timedelta(days=days), 9, 30))
    look_twice(desk)


def look_twice(desk):
    reconciling.request()
    desk.run()
    desk.run(seconds=21)


def corrections():
    return [row.card for row in Proposal.objects.filter(kind=Kind.ENTRY, author=Author.SYSTEM)]


def agrees(desk):
    us = desk.kis.us
    held = desk.kis.held | {code.replace("/", "."): count for code, count in us.held.items()}
    return (desk.book.cash, desk.book.dollars, desk.held) == (desk.kis.cash, dollars(us.dollars), held)


def test_an_order_fills_in_parts_across_korean_midnight(either):
    desk, us = either, either.kis.us
    us.trade(NVDA, depth=4)
    desk.order(card := desk.buy(NVDA, 10))
    assert (desk.status(card), desk.held[NVDA], us.orders[0].price) == (Status.FILLING, 4, Decimal("100.02"))
    desk.wait(minutes=3)
    assert clock.today() > MONDAY and driver.needs_watching()
    us.trade(NVDA, "99.99", depth=6)
    desk.run()
    fills = BookEntry.objects.filter(ticker=NVDA).order_by("version")
    assert [(row.quantity, row.usd_cost) for row in fills] == [(4, dollars(400)), (6, dollars("599.94"))]
    assert (desk.status(card), len(us.orders), desk.faults) == (Status.FILLED, 1, [])
    assert agrees(desk) and desk.book.dollars == dollars("-1002.43")


def test_a_class_share_on_nyse_is_bought_and_sold(either):
    desk = either
    desk.order(desk.buy(BRK, 3))
    desk.order(card := desk.sell(BRK, 2))
    assert desk.status(card) is Status.FILLED and desk.kis.us.held == {"BRK/B": 1}
    assert agrees(desk) and snapshot.load().shares(BRK) == 1 and not desk.kis.refusals


def test_the_rest_is_cancelled_after_midnight_even_if_more_fills_meanwhile(night):
    us = night.kis.us
    us.trade(NVDA, depth=4)
    night.order(card := night.buy(NVDA, 10))
    night.kis.before["us/order-rvsecncl"] = lambda: night.kis.before.clear() or us.trade(NVDA, depth=1)
    night.run(minutes=6)
    assert (night.status(card), night.last_order.note_code) == (Status.PARTIAL, Why.CANCELLED_UNFILLED)
    assert [(leg.ticker, leg.quantity) for leg in night.newest.legs] == [(NVDA, 5)]
    assert agrees(night) and not us.orders[0].remaining and len(night.faults) == 1  # the partial fill


def test_a_timeout_becomes_unknown_and_is_found_after_midnight(night):
    night.kis.fail("us/order", "drop")
    night.kis.after["us/order"] = lambda: night.kis.fail("us/inquire-ccnl", "drop", times=9)
    night.order(card := night.buy(NVDA, 10))
    assert night.status(card) is Status.UNKNOWN and NVDA not in night.held
    with pytest.raises(Problem):
        night.buy(NVDA, 1)
    night.kis.recover()
    night.run(minutes=3)
    assert night.status(card) is Status.FILLED and agrees(night)
    assert night.kis.requests.count("us/order") == 1


def test_an_order_that_never_arrived_stays_unknown_through_the_after_market(night):
    night.kis.fail("us/order", "lost")
    night.order(night.buy(NVDA, 10))
    night.run(hours=6)
    assert night.last_order.state == State.UNKNOWN
    night.run(hours=2)
    assert (night.last_order.state, night.last_order.note_code) == (State.DROPPED, Why.NEVER_LISTED)


def test_the_owner_settles_an_unknown_order_in_dollars(night):
    night.kis.fail("us/order", "lost")
    night.order(night.buy(NVDA, 10))
    night.wait(minutes=2)
    for wrong in (1_300_000, dollars(10_000)):
        with pytest.raises(Problem):
            settling.as_ended(night.last_order.order, 10, wrong)
    settling.as_ended(night.last_order.order, 10, dollars("999.50"))
    assert night.book.position(NVDA).usd_cost == dollars("999.50")


def test_won_that_leaves_to_pay_for_a_buy_is_an_exchange(either):
    desk = either
    desk.order(desk.buy(NVDA, 10))
    look_twice(desk)  # while the night's trade is missing from the cash
    morning(desk)
    desk.kis.us.settle(rate=Decimal(1310))
    morning(desk, days=2)
    entry = BookEntry.objects.latest("version").entry
    assert (entry.kind, entry.won_cash, entry.usd_cash) == (
        EntryKind.EXCHANGE,
        -1_313_275,
        dollars("1002.50"),
    )
    assert agrees(desk) and not desk.book.dollars and not corrections() and not desk.faults


@pytest.mark.parametrize("days", [2, 9])
def test_an_exchange_is_traced_to_its_buy_after_a_sale_or_a_week_off(night, days):
    night.order(buy := night.buy(NVDA, 10))
    night.order(night.sell(NVDA, 1))
    night.kis.us.settle()
    morning(night, days=days)
    exchange = BookEntry.objects.latest("version")
    assert (exchange.kind, exchange.proposal) == (EntryKind.EXCHANGE, buy.number) and verify() == []


def test_an_exchange_needs_no_card_after_a_sale_that_settles_too_late_to_pay(night):
    night.order(night.buy(NVDA, 10))
    night.order(night.sell(NVDA, 10))
    night.kis.us.exchange(Decimal("1002.50"))
    morning(night)
    assert agrees(night) and not corrections() and verify() == []

    night.kis.us.exchange(Decimal("1002.50"))  # the owner's own, with nothing left to pay for
    look_twice(night)
    assert corrections()


def test_won_that_leaves_before_the_dollars_arrive_is_no_withdrawal(night):
    night.order(night.buy(NVDA, 10))
    night.kis.cash -= 1_303_250
    morning(night)
    assert not corrections()
    night.kis.us.deposit += Decimal("1002.50")
    look_twice(night)
    assert agrees(night) and not corrections()


def test_a_deposit_beside_the_exchange_is_told_apart(night):
    night.order(night.buy(NVDA, 10))
    night.kis.us.settle(rate=Decimal(1310))
    night.kis.cash += 1_000_000
    morning(night)
    found = [(each.kind, each.cash) for each in night.newest.draft.postings]
    assert found == [(EntryKind.DEPOSIT, 1_000_000), (EntryKind.EXCHANGE, -1_313_275)]
    night.approve(night.newest)
    assert agrees(night)


def test_a_cheaper_commission_is_a_fee_difference(night):
    night.kis.us.commission = Decimal("0.0007")
    night.order(night.buy(NVDA, 10))
    morning(night)
    entry = BookEntry.objects.latest("version").entry
    assert (entry.kind, entry.usd_cash) == (EntryKind.ADJUSTMENT, dollars("1.80")) and agrees(night)


def test_an_exchange_and_a_trade_made_in_the_app_come_as_one_card_in_the_morning(night):
    night.kis.us.exchange(1000)
    night.wait(minutes=5)
    night.kis.us.outside("BRK/B", "buy", 3)
    look_twice(night)
    assert not corrections() and snapshot.load().disputed == {BRK}
    morning(night)
    trade, exchange = night.newest.draft.postings
    assert (trade.ticker, trade.usd_amount, trade.at) == (BRK, dollars(600), night.kis.us.rows[0].at)
    assert (exchange.kind, exchange.amount) == (EntryKind.EXCHANGE, 1_300_000)
    night.approve(night.newest)
    look_twice(night)
    assert agrees(night) and len(corrections()) == 1


def test_a_trade_made_in_the_mock_app_is_booked_without_a_dollar_balance(mock_night):
    mock_night.wait(minutes=5)
    mock_night.kis.us.outside("BRK/B", "buy", 3)
    look_twice(mock_night)
    mock_night.approve(mock_night.newest)
    assert agrees(mock_night) and mock_night.held[BRK] == 3


def test_shares_moved_in_keep_their_dollar_cost(night):
    night.kis.us.add(NVDA, "엔비디아", "100.00", held=7, cost="80.25")
    morning(night)
    night.approve(night.newest)
    assert agrees(night) and night.book.position(NVDA).usd_cost == dollars("561.75")


def test_dollars_that_arrive_can_be_called_a_us_dividend(night):
    night.order(night.buy(NVDA, 10))
    night.kis.us.settle()
    morning(night)
    night.kis.us.deposit += Decimal("8.50")
    look_twice(night)
    (question,) = entries.questions(card := night.newest)
    assert question.subject == "+$8.50"
    assert {choice.posting.ticker for choice in question.choices} == {"", NVDA}
    night.type(f"{card.number}번 수정: 배당 엔비디아")
    night.approve(card)
    entry = BookEntry.objects.latest("version").entry
    assert (entry.kind, entry.ticker, entry.usd_cash) == (EntryKind.DIVIDEND, NVDA, dollars("8.50"))


def test_an_account_not_signed_up_for_overseas_trading_goes_on_in_korea(night):
    night.kis.us.signed_up = False
    night.order(night.buy(NVDA, 1))
    assert (night.last_order.state, night.last_order.note_code) == (State.DROPPED, Why.NOT_SENT)
    morning(night)
    night.order(card := night.buy(HYNIX, 5))
    night.kis.cash += 1_000_000
    look_twice(night)
    assert night.status(card) is Status.FILLED and night.approve(night.newest)[0].done and night.agrees()
    night.run()
    assert {check.result for check in status.summary()} == {"ok"}


def test_an_unreadable_us_side_is_not_an_empty_one(night):
    night.order(night.buy(NVDA, 10))
    night.kis.us.settle()
    night.kis.fail("us/inquire-balance", "html", times=9)
    morning(night)
    assert not corrections() and snapshot.load().shares(NVDA) == 10
    assert status.summary()[1].result == "warning"


def test_an_exchange_is_never_guessed(night):
    card = night.buy(NVDA, 1)
    night.approve(card)
    Instrument.objects.filter(code=NVDA).update(exchange="")
    night.run()
    assert night.last_order.note_code == Why.NOT_SENT and "us/order" not in night.kis.requests


def test_the_live_cap_and_the_broker_s_buyable_dollars_trim_a_buy(night):
    TradingPreferences(live_order_cap=700_000).save()
    night.order(night.buy(NVDA, 10))
    assert night.held[NVDA] == 5
    night.kis.us.settle()
    night.kis.us.won_pays = False
    night.kis.us.deposit += 450
    night.order(night.buy(BRK, 3))
    assert night.held[BRK] == 2 and not night.kis.refusals


def test_a_pause_cancels_a_us_order(night):
    night.kis.us.trade(NVDA, depth=0)
    night.order(night.buy(NVDA, 10))
    door.pause()
    night.run(minutes=3)
    assert night.last_order.note_code == Why.CANCELLED_AS_ASKED and not night.kis.us.orders[0].remaining


def test_a_long_list_is_read_whole_without_other_countries(either):
    us = either.kis.us
    for _ in range(25):
        us.outside(NVDA, "buy", 1)
    us.other_rows = [us.rows[0].row() | {"pdno": "00700", "odno": "99"}]
    assert len(broker_for(either.kis.mode).orders(MONDAY, US)) == 25


def test_quotes_are_of_the_regular_session_only(night):
    quote = overseas.quotes([BRK, "TSM"], Decimal(1300))
    assert {ticker: (each.own, each.price) for ticker, each in quote.items()} == {
        BRK: (dollars(200), 260_000)
    }
    night.wait(hours=6)
    assert overseas.quotes([BRK], Decimal(1300)) == {}
