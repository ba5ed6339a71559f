import pytest

from approvals import intake
from approvals.core.cards import Status
from approvals.models import Message
from approvals.preferences import CardPreferences
from tests.scene import HYNIX, SAMSUNG


@pytest.fixture
def held(scene):
    scene.hold(SAMSUNG), scene.hold(HYNIX)
    return scene


def fall(scene, **prices):
    scene.prices |= {{"samsung": SAMSUNG, "hynix": HYNIX}[name]: price for name, price in prices.items()}
    intake.check_stops(scene.wait(minutes=5))
    return next((card for card in intake.cards(statuses=[Status.OPEN]) if card.is_stop), None)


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
