from datetime import timedelta
from decimal import Decimal

import pytest

from approvals import door, intake
from approvals.core import joint
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.core.conditions import Condition, Trigger
from approvals.loading import load_desk
from approvals.models import Press
from approvals.reasons import Why
from installation.problems import codes_of
from ledger.sizing import By, Intent
from ledger.terms import BUY
from market.money import Money
from tests.scene import EPIS, HYNIX, SAMSUNG


def standing_buy(ticker, shares, price):
    condition = Condition(Intent(ticker, BUY, By.SHARES, Decimal(shares)), Trigger.BUY_BELOW, Money(price))
    return intake.submit(Draft(Kind.STANDING, Author.OWNER, "내리면 삽니다.", conditions=(condition,)))


@pytest.fixture
def four(scene):
    scene.hold(SAMSUNG, 10)
    return [standing_buy(HYNIX, 3, 90_000), scene.sell(SAMSUNG, 5), scene.buy(HYNIX, 2), scene.buy(EPIS, 30)]


def press(seen, key, **more):
    return door.press_together(seen, key, "web", **more)


def confirmations():
    return Press.objects.filter(confirms=True).count()


def test_four_cards_cost_one_confirmation_and_do_what_the_list_said(scene, four):
    seen, said = joint.versions(four), joint.effect(load_desk(), four)
    assert press(seen, "a").armed and press(seen, "a").armed and len(scene.book.positions) == 1
    assert press(seen, "b").approved and confirmations() == 1
    after = load_desk().portfolio()
    assert [after.held(each) for each in (SAMSUNG, HYNIX, EPIS)] == [5, 2, 30]
    assert after.free_cash == pytest.approx(said.cash_after, abs=3)
    assert after.cash - after.free_cash == said.set_aside > 0
    assert [each.after for each in said.weights] == pytest.approx(
        [after.weight(each) for each in (SAMSUNG, HYNIX, EPIS)], abs=0.01
    )
    version = scene.book.version
    assert not any(press(seen, key).approved for key in "bcd") and scene.book.version == version


def test_four_cards_cost_four_confirmations_one_by_one(scene, four):
    for _ in four:
        card = load_desk().open_cards()[0]
        pressed = [door.press(card.number, card.revision, f"{card.number}{key}", "web") for key in "ab"]
        assert [each.approved for each in pressed] == [False, True]
    assert (confirmations(), load_desk().open_cards(), len(scene.book.positions)) == (4, [], 3)


def test_only_a_timely_second_press_of_the_same_list_confirms(scene):
    both = joint.versions([scene.buy(), scene.buy(HYNIX)])
    assert door.press(1, 1, "a", "web").armed and press({1: 1}, "b").armed and press(both, "c").armed
    assert not press({1: 1}, "c").approved and door.press_together(both, "d", "telegram").armed
    assert press(both, "e", first=True).armed
    Press.objects.update(at=Press.objects.get(key="a").at - timedelta(seconds=11))
    assert press(both, "f").armed and not scene.book.positions


def test_one_changed_card_stops_them_all(scene):
    both = joint.versions([scene.buy(), scene.buy(HYNIX)])
    press(both, "a")
    scene.price(HYNIX, 110_000)
    intake.reprice_moved()
    assert not press(both, "b").approved and not scene.book.positions
    assert [(card.status, card.revision) for card in map(scene.card, both)] == [
        (Status.OPEN, 1),
        (Status.OPEN, 2),
    ]


def test_the_list_says_when_the_cash_does_not_reach(scene):
    cards = [scene.buy(SAMSUNG, 85), scene.buy(HYNIX, 60), scene.buy(EPIS, 600)]
    assert codes_of(joint.effect(load_desk(), cards).clash) == (Why.SHORT_TOGETHER,)
    assert joint.effect(load_desk(), cards[:2]).clash is None


@pytest.mark.parametrize("words", ["전부 승인", "모두 승인해줘", "/approve all"])
def test_approve_all_lists_and_never_trades(scene, four, words):
    for _ in range(2):
        scene.type(words)
    assert all(f"{card.number}번" in scene.said[-1] for card in four) and "92,700원" in scene.said[-1]
    assert len(load_desk().open_cards()) == 4


def test_the_page_approves_what_is_ticked(scene, four, owner_client):
    address = owner_client.post("/cards/together/review/").url
    page = owner_client.get(address)
    assert page.context["seen"] == "2.1-3.1-4.1-5.1" and "92,700원" in page.text
    seen = owner_client.get("/cards/together/?card=&card=3&card=5&card=x").context["seen"]
    replies = [owner_client.post("/cards/together/press/", {"revision": seen, "key": key}) for key in "ab"]
    assert [each.json()["approved"] for each in replies] == [False, True]
    assert (scene.book.position(SAMSUNG).quantity, HYNIX in scene.book.positions) == (5, False)
    scene.buy(SAMSUNG, 1)
    assert (
        owner_client.get(address).context["seen"] == "6.1-7.1"
    )  # successors stay ticked, and no new card is
    assert owner_client.post("/cards/together/press/", {"revision": "6", "key": "c"}).status_code == 422
