"""Standing orders through the database, the stop loop and the room."""

from datetime import timedelta

import pytest
from django.urls import reverse

from agents.scan import stops
from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.core.conditions import Said, Trigger, Watch
from approvals.models import Decision, Message, OrderRow
from installation import clock
from ledger.terms import SELL
from market.feed import SimulatedFeed
from tests.approvals.core.test_standing import condition
from tests.scene import HYNIX, SAMSUNG
from trading_room.upkeep.verify import verify


def stand(scene, *terms, **more):
    card = intake.submit(Draft(Kind.STANDING, Author.OWNER, "", conditions=(condition(*terms, **more),)))
    assert scene.approve(card)[0].done
    return card.number


def trade(scene, price, ticker=SAMSUNG):
    scene.prices[ticker] = price
    scene.wait(minutes=5)
    stops.check_open_venues()


def test_the_stop_loop_buys_what_is_not_held_and_verify_traces_it(scene, owner_client):
    number = stand(scene, Trigger.BUY_BELOW, 69_000)
    chart = owner_client.get(reverse("stock_candles", args=[SAMSUNG])).json()
    assert 69_000 in [line["value"] for line in chart["levels"]]
    trade(scene, 69_000), trade(scene, 69_000)
    assert (scene.book.position(SAMSUNG).quantity, scene.card(number).status) == (10, Status.FILLED)
    assert verify() == []


@pytest.mark.parametrize("forged", [{"price": 72_000}, {"sent_at": clock.now() + timedelta(days=900)}])
def test_verify_finds_an_order_outside_its_terms(scene, forged):
    stand(scene, Trigger.BUY_BELOW, 69_000)
    trade(scene, 69_000)
    OrderRow.objects.update(**forged)
    assert len(verify()) == 1


def test_verify_finds_an_order_whose_trigger_never_traded(scene, monkeypatch):
    number = stand(scene, Trigger.BUY_BELOW, 69_000)
    with monkeypatch.context() as broken:
        broken.setattr(Watch, "is_reached", lambda *_: True)
        trade(scene, 70_000)
    assert scene.card(number).status is Status.FILLED and len(verify()) == 1


def test_a_trailing_stop_keeps_its_high_in_the_database_without_filling_the_history(scene):
    scene.hold()
    number = stand(scene, Trigger.TRAILING, below_pct=2, side=SELL)
    steps = Decision.objects.count()
    trade(scene, 71_000), trade(scene, 72_000)
    assert (scene.card(number).watches[0].level.units, Decision.objects.count()) == (70_500, steps)
    trade(scene, 70_500)
    assert (scene.book.positions, verify()) == ({}, [])


def test_typing_withdraws_it(scene):
    scene.type(f"{stand(scene, Trigger.BUY_BELOW, 69_000)}번 철회")
    trade(scene, 69_000)
    assert (intake.standing_orders(), scene.book.positions) == ([], {})


def test_a_restored_backup_has_none(scene):
    number = stand(scene, Trigger.BUY_BELOW, 69_000)
    door.end_standing_orders(Said.RESTORED())
    trade(scene, 69_000)
    assert (scene.card(number).status, scene.book.positions) == (Status.ENDED, {})


def test_its_term_ends_while_every_market_is_closed(scene):
    number = stand(scene, Trigger.BUY_BELOW, 69_000, days=5)
    scene.wait(days=5, hours=2)
    stops.check_open_venues()
    assert (scene.card(number).status, scene.card(number + 1).status) == (Status.ENDED, Status.OPEN)


def test_time_in_session_that_went_unwatched_is_reported_once(scene, monkeypatch):
    stand(scene, Trigger.BUY_BELOW, 90_000, ticker=HYNIX)
    monkeypatch.setattr(stops, "current_feed", SimulatedFeed)
    monkeypatch.setattr(stops.clock, "is_simulated", lambda: False)
    monkeypatch.setattr(intake, "check_splits", lambda *_, **__: None)
    reports = Message.objects.filter(key__startswith="unwatched:")
    for minutes, told in ((1, 0), (90, 1), (1, 1), (8 * 60, 2), (60, 2)):
        clock.simulate(clock.now() + timedelta(minutes=minutes))
        stops.check_open_venues()
        assert reports.count() == told
    assert "1시간 30분" in reports.first().text


@pytest.mark.parametrize(
    ("trigger", "price", "rings"), [(Trigger.STOP, 69_000, 1), (Trigger.TAKE_PROFIT, 71_000, 0)]
)
def test_only_a_stop_rings_when_it_fires(scene, trigger, price, rings):
    scene.hold()
    stand(scene, trigger, price)
    since = Message.objects.latest("pk").pk
    trade(scene, price)
    assert OrderRow.objects.latest("pk").side == SELL
    assert sum(each.rings for each in Message.objects.filter(pk__gt=since)) == rings


def test_a_pause_is_told_once_however_many_cards_stand(scene):
    for level in (90_000, 80_000):
        stand(scene, Trigger.BUY_BELOW, level, shares=1, ticker=HYNIX)
    door.pause()
    door.resume()
    assert [
        Message.objects.filter(text__contains=said()).count() for said in (Said.PAUSED, Said.RESUMED)
    ] == [1, 1]
