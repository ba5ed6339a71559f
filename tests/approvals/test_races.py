from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from threading import Barrier

import pytest
from django.db import connection

from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind
from approvals.execution.opening import add_account
from approvals.models import Decision, OrderRow
from ledger.models import Account
from ledger.sizing import By, Intent
from ledger.terms import BUY, Mode
from tests.scene import EPIS, HYNIX, SAMSUNG

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(*actions):
    barrier = Barrier(len(actions))

    def run(action):
        barrier.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def test_32_approvals_of_one_card_fill_once(scene):
    scene.buy(SAMSUNG, 10)
    typed = [lambda: scene.type("1번 승인")] * 16
    at_once(*typed, *(lambda key=key: door.press(1, 1, str(key), "web") for key in range(16)))
    assert (scene.book.position(SAMSUNG).quantity, scene.book.version) == (10, 2)
    assert OrderRow.objects.count() == Decision.objects.filter(action="approved").count() == 1


def test_two_cards_cannot_spend_the_same_cash(scene):
    scene.hold(EPIS, 600)
    cards = scene.buy(SAMSUNG, 85), scene.buy(HYNIX, 59)
    outcomes = at_once(*(lambda card=card: scene.approve(card) for card in cards))
    assert sorted(outcome.done for (outcome,) in outcomes) == [False, True]
    assert len(scene.book.positions) == 2
    assert scene.book.cash >= 3_000_000


def test_both_presses_of_a_double_click_may_arrive_together(scene):
    scene.buy(SAMSUNG, 10)
    presses = at_once(lambda: door.press(1, 1, "a", "web"), lambda: door.press(1, 1, "b", "web"))
    assert sorted(press.approved for press in presses) == [False, True]


def test_racing_buys_keep_to_their_accounts_cash_and_racing_answers_book_once(scene):
    Account.objects.update(mode=Mode.TRACKED)
    isa = add_account("ISA", cash=1_000_000)
    wanted = (Intent(ticker, BUY, By.SHARES, Decimal(9), isa) for ticker in (SAMSUNG, HYNIX))
    cards = [intake.submit(Draft(Kind.TRADE, Author.OWNER, "", intents=(each,))) for each in wanted]
    outcomes = at_once(*(lambda card=card: scene.approve(card) for card in cards))
    (number,) = [outcome.number for (outcome,) in outcomes if outcome.done]
    at_once(*[lambda: scene.type(f"{number}번 체결")] * 4)
    assert [held.quantity for held in scene.book.of(isa).positions.values()] == [9]
    assert scene.book.of(1).cash == 20_000_000
