"""Rules that need the broker and the database as well as the core."""

from datetime import timedelta

import pytest

from approvals import intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.execution.broker import reconciling
from approvals.telegram import layout
from installation import clock
from ledger.book import EntryKind
from ledger.brokers import reading, snapshot
from ledger.models import SellBlock
from ledger.postings import Posting
from ledger.preferences import TradingPreferences
from tests.scene import EPIS, HYNIX, SAMSUNG


def after_reading_the_balance(monkeypatch, happen):
    """Once, between the broker's answer and our use of it."""
    balance, due = reading.balance, [happen]

    def read(client):
        answer = balance(client)
        if due:
            due.pop()()
        return answer

    monkeypatch.setattr(reading, "balance", read)


@pytest.mark.parametrize(("seconds", "orders"), [(60, 1), (61, 0)])
def test_an_orders_checks_expire_after_sixty_seconds(desk, monkeypatch, seconds, orders):
    desk.approve(desk.buy(HYNIX, 5))
    after_reading_the_balance(monkeypatch, lambda: desk.wait(seconds=seconds))
    desk.run()
    assert len(desk.kis.orders) == orders
    desk.run()
    assert len(desk.kis.orders) == 1


def test_a_balance_is_not_compared_with_a_book_that_has_moved_since(desk, monkeypatch):
    def deposit():
        desk.kis.cash += 500_000
        posting = Posting(EntryKind.DEPOSIT, amount=500_000)
        assert desk.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "입금", postings=(posting,))))[
            0
        ].done

    compared_at = snapshot.load().compared_at
    after_reading_the_balance(monkeypatch, deposit)
    desk.run(minutes=10)
    assert (snapshot.load().difference, snapshot.load().compared_at) == (None, compared_at)
    assert desk.agrees() and reconciling.is_due()


def test_the_live_daily_cap_counts_a_working_buy_and_the_card_shows_what_filled(live_desk, owner_client):
    desk = live_desk
    TradingPreferences(live_daily_cap=1_000_000).save()
    desk.price(HYNIX, 100_000, depth=0)
    desk.order(desk.buy(HYNIX, 5))
    desk.order(card := desk.buy(EPIS, 80))
    card = desk.card(card.number)
    assert (card.status, desk.held) == (Status.FILLED, {SAMSUNG: 21, EPIS: 49})
    assert "80주 중 49주 매수" in layout.card_foot(card, 1)[0]
    for page in (f"/cards/{card.number}/", "/cards/history/", "/chat/"):
        assert "80주 중 49주 매수" in owner_client.get(page).text


@pytest.mark.parametrize("noticed", [True, False])
def test_a_sale_resting_in_the_app_leaves_a_stop_for_the_other_shares(desk, noticed):
    desk.kis.outside(SAMSUNG, "sell", 1, 80_000)
    if noticed:
        desk.run(minutes=10)
    desk.price(SAMSUNG, 63_000)
    intake.check_stops(desk.wait())
    assert desk.newest.legs[0].quantity == (20 if noticed else 21)
    desk.order(desk.newest)
    assert desk.held == {SAMSUNG: 1}


def test_a_stop_that_stays_blocked_rings_once_and_is_logged_each_half_hour(desk):
    desk.kis.outside(SAMSUNG, "sell", 21, 80_000)
    desk.run(minutes=10)
    desk.price(SAMSUNG, 63_000)
    started = clock.now()
    for minutes in (0, 1, 28, 1):
        intake.check_stops(desk.wait(minutes=minutes))
    assert [row.at - started for row in SellBlock.objects.order_by("pk")] == [
        timedelta(0),
        timedelta(minutes=30),
    ]
    assert len([text for text in desk.faults if "손절가에 닿았지만" in text]) == 1
