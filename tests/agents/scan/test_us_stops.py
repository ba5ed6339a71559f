from datetime import date, timedelta
from decimal import Decimal

import pytest

from agents.scan import stops
from approvals import intake
from approvals.models import Message
from approvals.preferences import CardPreferences
from approvals.telegram import outbox
from installation import clock
from ledger import plans
from ledger.terms import Plan
from market import store
from market.feed import SimulatedFeed
from market.models import Instrument
from market.quotes import Quote
from tests.scene import MONDAY, SAMSUNG
from trading_room.work import watchdog

TUESDAY = MONDAY + timedelta(days=1)


@pytest.fixture
def tape(scene, monkeypatch):
    """NVDA is held from $100. Its dollar price is `tape["NVDA"]`, and None is no quote."""
    dollars, korean = {"NVDA": 100}, SimulatedFeed.quotes

    def quotes(self, tickers):
        found, now = korean(self, tickers), clock.now()
        if "NVDA" in tickers and (price := dollars["NVDA"]):
            found["NVDA"] = Quote(
                "NVDA", price * 1_400, now, now, usd_price=Decimal(price), usd_krw=Decimal(1_400)
            )
            store.save_quotes([found["NVDA"]])
        return found

    monkeypatch.setattr(SimulatedFeed, "quotes", quotes)
    Instrument.objects.create(code="NVDA", name="엔비디아", market="US")
    plans.watch(Plan("NVDA"))
    scene.hold("NVDA", 10)
    return dollars


def watch(day, *time):
    """The tickers on the stop card after one round of the watch."""
    clock.simulate(clock.at(day, *time))
    stops.check_open_venues()
    cards = intake.cards(statuses=[intake.Status.OPEN])
    return [leg.ticker for card in cards if card.is_stop for leg in card.legs]


def rings():
    asked = Message.objects.filter(kind=Message.Kind.CARD, proposal__kind="stop").order_by("pk")
    return [any(row.rings for row in outbox._rows(message)) for message in asked]


def test_a_stop_at_two_raises_a_quiet_card_that_rings_once_in_the_morning(tape):
    tape["NVDA"] = 80
    assert watch(TUESDAY, 2) == ["NVDA"]
    watch(TUESDAY, 3)
    watch(TUESDAY, 6, 59)
    assert rings() == [False]
    for hour in (7, 8, 10):
        watch(TUESDAY, hour)
    assert rings() == [False, True]


def test_the_owner_may_have_it_ring_at_night(tape):
    CardPreferences(stop_rings_at_night=True).save()
    tape["NVDA"] = 80
    for hour in (2, 3, 7):
        watch(TUESDAY, hour)
    assert rings() == [True, True]


@pytest.mark.parametrize(
    ("day", "closed", "trading"),
    [
        (MONDAY, (22, 29), (22, 30)),  # the first session of summer time
        (date(2026, 10, 30), (22, 29), (22, 30)),
        (date(2026, 11, 2), (23, 29), (23, 30)),  # the first of winter time
    ],
)
def test_the_watch_begins_at_new_yorks_open(tape, day, closed, trading):
    tape["NVDA"] = 80
    assert (watch(day, *closed), watch(day, *trading)) == ([], ["NVDA"])


@pytest.mark.parametrize(
    ("day", "time", "raised"),
    [(27, (2, 0), False), (28, (2, 59), True), (28, (3, 0), False)],
    ids=["Thanksgiving", "the half day", "after its close"],
)
def test_holidays_and_half_days(tape, day, time, raised):
    tape["NVDA"] = 80
    assert bool(watch(date(2026, 11, day), *time)) == raised


def test_a_korean_share_is_left_alone_at_night(tape, scene):
    scene.hold(SAMSUNG)
    scene.price(SAMSUNG, 50_000)
    assert watch(TUESDAY, 2) == []


def test_a_night_without_quotes_is_a_lapse_told_quietly(tape):
    watch(TUESDAY, 2)
    assert not stops.lapse()
    tape["NVDA"] = None
    watch(TUESDAY, 2, 5)
    assert stops.lapse().tickers == ["NVDA"]
    watchdog.sound_alarms()
    assert not Message.objects.get(key__startswith="stops:").rings


def test_no_alarm_sounds_on_waking_before_the_stops_have_had_their_check(tape, scene):
    watch(TUESDAY, 2)
    watchdog.sound_alarms()
    for minutes, alarms in ((60, 0), (1, 1)):
        clock.simulate(clock.now() + timedelta(minutes=minutes))
        watchdog.sound_alarms()
        assert Message.objects.filter(key__startswith="stops:").count() == alarms


def test_a_rejected_stop_rests_over_midnight_until_the_next_open(tape, scene):
    tape["NVDA"] = 80
    watch(MONDAY, 23, 40)
    scene.type(f"{intake.cards()[-1].number}번 반려")
    assert (watch(TUESDAY, 0, 10), watch(TUESDAY, 22, 30)) == ([], ["NVDA"])


def test_a_us_plan_carries_no_rule_that_never_runs(tape):
    assert intake.portfolio().plans["NVDA"].strategy == "thesis"
