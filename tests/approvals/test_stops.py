import pytest

from approvals import intake
from approvals.core.cards import Status
from approvals.models import Message
from approvals.preferences import CardPreferences
from ledger.models import PlanRow
from tests.scene import EPIS, HYNIX, SAMSUNG


@pytest.fixture
def held(scene):
    scene.hold(SAMSUNG), scene.hold(HYNIX)
    return scene


def fall(scene, **prices):
    scene.prices |= {{"samsung": SAMSUNG, "hynix": HYNIX}[name]: price for name, price in prices.items()}
    intake.check_stops(scene.wait(minutes=5))
    return next((card for card in intake.cards(statuses=[Status.OPEN]) if card.is_stop), None)


def test_the_stop_fires_at_its_price_and_not_a_won_above(held):
    assert fall(held, samsung=65_194) is None
    assert fall(held, samsung=65_193).legs[0].quantity == 10


def test_stops_share_one_card_and_replace_others(held):
    other = held.buy(HYNIX, 1)
    first = fall(held, samsung=65_000)
    second = fall(held, hynix=90_000)
    assert (second.number, second.revision, len(second.legs)) == (first.number, 2, 2)
    assert (held.card(other.number).status, held.card(other.number).successor) == (
        Status.WITHDRAWN,
        first.number,
    )


def test_a_changed_book_reprices_it_instead_of_voiding(held):
    card = fall(held, samsung=65_000)
    held.hold(EPIS)
    assert (held.card(card.number).status, held.card(card.number).revision) == (Status.OPEN, 2)


def test_legs_execute_independently(held):
    card = fall(held, samsung=65_000, hynix=90_000)
    held.price(HYNIX, 80_000)
    held.approve(card)
    assert list(held.book.positions) == [HYNIX]
    rest = held.card(card.number)
    assert (rest.status, [(leg.ticker, leg.price) for leg in rest.legs]) == (Status.OPEN, [(HYNIX, 80_000)])
    held.approve(rest)
    assert (held.book.positions, held.card(card.number).status) == ({}, Status.FILLED)


def test_the_approval_may_hold_at_any_lower_price(held):
    CardPreferences(stop_holds_to_lower_limit=True).save()
    card = fall(held, hynix=90_000)
    held.price(HYNIX, 75_000)
    held.approve(card)
    assert HYNIX not in held.book.positions


def test_it_reminds_every_thirty_minutes_in_session(held):
    card = fall(held, samsung=65_000)
    for _ in range(12):
        fall(held)
    held.wait(hours=6)
    fall(held)
    assert Message.objects.filter(kind="card", proposal=card.number).count() == 3


def test_rejecting_silences_those_stops_for_the_day(held):
    held.type(f"{fall(held, samsung=65_000).number}번 반려")
    assert [leg.ticker for leg in fall(held, hynix=90_000).legs] == [HYNIX]
    held.wait(days=1)
    assert {leg.ticker for leg in fall(held).legs} == {SAMSUNG, HYNIX}


def test_a_suspended_ticker_leaves_the_card_and_cannot_be_sold_by_it(held):
    card = fall(held, samsung=65_000)
    PlanRow.objects.filter(ticker=SAMSUNG).update(suspended=True)
    held.approve(card)
    assert held.book.position(SAMSUNG).quantity == 10
    assert fall(held, samsung=14_000) is None
