from decimal import Decimal

import pytest

from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.execution.broker import driver, reconciling
from approvals.execution.opening import open_account
from approvals.models import Proposal
from installation.problems import Problem
from ledger.book import EntryKind, Position
from ledger.brokers import status
from ledger.models import BookEntry
from ledger.postings import Posting
from ledger.records import load_plans, load_universe
from ledger.terms import Mode, Strategy
from market import listing
from tests.fakes.kis import BAD_FIELD
from tests.scene import EPIS, HYNIX, SAMSUNG


def look_twice(desk):
    desk.run(minutes=5)
    desk.run(seconds=20)
    return desk.newest


def entries(card):
    return [(entry.kind, entry.ticker, entry.quantity, entry.cash) for entry in card.preview.entries]


def test_existing_holdings_come_in_as_one_card_of_thesis_plans(kis, market_hours):
    kis.cash = 1_000_000
    kis.add("005930", "삼성전자", 70_000, held=100, cost=55_000)
    kis.add("069500", "KODEX 200", 40_000, held=50, etf=True)
    kis.repeat_rows = True
    open_account(Mode.KIS_MOCK, kis.cash)
    driver.run()
    market_hours.shift(21)
    driver.run()
    card = Proposal.objects.get().card
    assert len(card.preview.entries) == len(card.preview.warnings) == 2
    with door.deciding([1]) as desk:
        door.approve(desk, {1: 1}, "web")
    driver.run()
    assert (desk.book.cash, desk.book.position("005930")) == (1_000_000, Position(100, 5_500_000))
    plans = {ticker: (p.anchor, p.strategy, p.stop_loss_pct) for ticker, p in load_plans().items()}
    assert plans == {"005930": (70, Strategy.THESIS, None), "069500": (20, Strategy.THESIS, None)}
    assert set(load_universe()) == set(plans) and listing.names(["069500"]) == {"069500": "KODEX 200"}
    assert [check.result for check in status.summary()] == ["ok", "ok"]


def test_an_open_card_that_would_settle_the_difference_is_not_doubled(desk):
    desk.kis.cash += 7_581
    dividend = Posting(EntryKind.DIVIDEND, SAMSUNG, amount=7_581)
    own = intake.submit(Draft(Kind.ENTRY, Author.OWNER, "배당", postings=(dividend,)))
    assert look_twice(desk).number == own.number
    door.reject(own.number, "", "web")
    assert entries(look_twice(desk)) == [("deposit", "", 0, 7_581)]


def test_a_sale_in_the_brokers_app_raises_a_correction_and_the_rest_can_still_be_sold(desk):
    desk.kis.outside(SAMSUNG, "sell", 8)
    desk.run(minutes=5)
    assert desk.newest.number == 1  # seen once
    desk.run(seconds=20)
    assert entries(desk.newest) == [("adjustment", "", 0, 6), ("sell", SAMSUNG, -8, 558_796)]
    assert desk.held == {SAMSUNG: 21}
    with pytest.raises(Problem, match="바로잡을 때까지"):
        desk.buy(SAMSUNG, 1)
    with pytest.raises(Problem, match="13주"):
        desk.sell(SAMSUNG, 14)
    desk.order(sale := desk.sell(SAMSUNG, 13))
    assert (desk.status(sale), desk.kis.held) == (Status.FILLED, {})
    correction = look_twice(desk)
    assert desk.approve(correction)[0].done
    desk.run()
    assert desk.agrees() and desk.held == {}
    assert desk.buy(SAMSUNG, 1).status is Status.OPEN


def test_a_stop_sells_what_the_broker_really_holds(desk):
    desk.kis.outside(SAMSUNG, "sell", 8)
    look_twice(desk)
    desk.price(SAMSUNG, 64_000)
    intake.check_stops(desk.wait())
    desk.order(desk.newest)
    assert [(order.side, order.filled) for order in desk.kis.orders] == [("sell", 13)]


def test_a_second_outside_trade_is_told_from_one_already_booked(desk):
    for side, quantity in (("sell", 8), ("sell", 8), ("buy", 3)):
        desk.kis.outside(SAMSUNG, side, quantity)
        card = look_twice(desk)
        assert [(e.kind, abs(e.quantity)) for e in card.preview.entries if e.ticker] == [(side, quantity)]
        desk.order(card)
        assert desk.agrees()


@pytest.mark.parametrize(
    ("cash", "shares", "expected"),
    [
        (1_000_000, {}, [("deposit", "", 0, 1_000_000)]),
        (-3, {}, [("withdrawal", "", 0, -3)]),  # no fill of ours could explain it
        (0, {SAMSUNG: 0}, [("holding", SAMSUNG, -21, 0)]),
        (0, {EPIS: 7}, [("holding", EPIS, 7, 0)]),
        (700_000, {SAMSUNG: 11}, [("sell", SAMSUNG, -10, 700_000)]),  # on a venue that the list leaves out
    ],
)
def test_any_other_difference_becomes_a_card_that_makes_them_equal(desk, cash, shares, expected):
    desk.kis.cash += cash
    desk.kis.shares |= shares
    desk.kis.average[EPIS] = 9_000
    card = look_twice(desk)
    assert entries(card) == expected and not desk.agrees()
    desk.order(card)
    assert desk.agrees() and desk.newest.number == card.number


def test_a_difference_seen_once_or_with_an_order_working_raises_nothing(desk):
    desk.kis.cash += 50_000
    desk.run(minutes=5)
    desk.kis.cash -= 50_000
    desk.run(seconds=20)
    desk.price(HYNIX, 100_000, depth=0)
    desk.order(card := desk.buy(HYNIX, 1))
    desk.kis.cash += 50_000
    for _ in range(3):
        reconciling.request()
        desk.run(seconds=30)
    assert desk.newest.number == card.number == 2


def test_an_error_reply_is_not_a_difference(desk):
    desk.kis.fail("inquire-balance", "hollow")
    desk.kis.fail("inquire-balance", BAD_FIELD)
    assert look_twice(desk).number == 1
    assert status.summary()[0].result == "failed"
    assert desk.sell(SAMSUNG, 21).status is Status.OPEN
    desk.run()
    assert status.summary()[0].result == "ok"


def test_a_correction_is_withdrawn_when_the_owner_books_it_another_way(desk):
    desk.kis.cash += 7_581
    correction = look_twice(desk)
    dividend = Posting(EntryKind.DIVIDEND, SAMSUNG, amount=7_581)
    desk.order(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "배당", postings=(dividend,))))
    assert desk.status(correction) is Status.WITHDRAWN and desk.agrees()


def test_a_rejected_correction_is_not_raised_again_that_day(desk):
    desk.kis.cash += 50_000
    first = look_twice(desk)
    door.reject(first.number, "", "web")
    assert look_twice(desk).number == first.number
    desk.run(days=1)
    assert (desk.newest.number, desk.newest.status) == (first.number + 1, Status.OPEN)


def test_a_fee_difference_is_booked_but_never_voids_an_open_card(desk):
    desk.order(desk.buy(HYNIX, 10))
    assert BookEntry.objects.filter(kind="adjustment").get().cash == 150 - 140
    card = desk.buy(EPIS, 1)
    desk.kis.cash -= 25
    assert look_twice(desk).status is Status.OPEN and desk.newest.number == card.number
    door.reject(card.number, "", "web")
    desk.run(minutes=5)
    assert desk.agrees()


def test_a_split_at_the_broker_is_not_booked_as_a_gift_of_shares(desk):
    desk.kis.shares[SAMSUNG], desk.kis.average[SAMSUNG] = 105, Decimal(14_000)
    assert look_twice(desk).number == 1
    look_twice(desk)
    assert ["분할이나 병합" in text for text in desk.faults] == [True]


def test_outside_the_session_the_broker_is_read_once_after_the_close_and_at_start_up(desk):
    desk.run(hours=5, minutes=49)
    before = desk.kis.requests.count("inquire-balance")
    for _ in range(4):
        desk.run(hours=3)
    assert desk.kis.requests.count("inquire-balance") == before + 1
    reconciling.request()
    desk.run()
    assert desk.kis.requests.count("inquire-balance") == before + 2
