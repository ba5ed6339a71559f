"""What must keep working, or say that it does not, when something around it breaks."""

import threading
from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.conf import settings

from agents.scan import stops
from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind
from approvals.execution.opening import open_account
from approvals.models import Message
from installation import jobs, secrets
from installation.models import Job
from ledger.records import load_account
from ledger.sizing import By, Intent
from ledger.terms import Plan, Side
from market.feed import current_feed
from tests.fakes.naver import at, naver  # noqa: F401
from tests.scene import SAMSUNG
from trading_room.celery import Beat, beat_schedule, new_app
from trading_room.running.courier import Courier
from trading_room.work import heartbeat, scan, watchdog
from trading_room.work.registry import services

TUESDAY = date(2026, 12, 22)


@pytest.fixture
def go(db, time_machine):
    def go(hour, minute=0, day=TUESDAY):
        time_machine.move_to(at(day, hour, minute), tick=False)
        for queue in heartbeat.WATCHED:
            heartbeat.record_heartbeat(queue)

    return go


@pytest.fixture
def holding(naver, go):  # noqa: F811
    go(10)
    open_account(plans=[Plan(SAMSUNG, Decimal(20))])
    stock = naver.add(SAMSUNG, "삼성전자", 70_000)
    current_feed().quotes([SAMSUNG])
    intent = Intent(SAMSUNG, Side.BUY, By.SHARES, Decimal(10))
    seen = {intake.submit(Draft(Kind.TRADE, Author.OWNER, "이유", intents=(intent,))).number: 1}
    with door.deciding(seen) as desk:
        assert door.approve(desk, seen, "web")[0].done
    stops.check_open_venues()
    return stock


def alarms():
    watchdog.sound_alarms()
    return list(Message.objects.filter(kind=Message.Kind.FAULT).values_list("text", flat=True))


def test_the_watch_raises_a_stop_with_no_scan_or_worker(holding, go, monkeypatch):
    go(10, 1)
    holding.price = 63_000
    stop = threading.Event()
    monkeypatch.setattr(stop, "wait", lambda seconds: stop.set())
    monkeypatch.setattr(scan.connection, "close", lambda: None)
    services()["stop_watch"](stop)
    assert [card.is_stop for card in intake.cards(statuses=[intake.Status.OPEN])] == [True]


@pytest.mark.parametrize("cause", ["the watch hangs", "no quote comes"])
def test_five_unchecked_minutes_ring_once_and_fail_health(holding, naver, go, owner_client, cause):  # noqa: F811
    naver.fail(503, on="realtime")
    for minute, status, rings in ((4, 200, 0), (5, 503, 1), (9, 503, 1)):
        go(10, minute)
        if cause == "no quote comes":
            stops.check_open_venues()
        assert (owner_client.get("/health/").status_code, len(alarms())) == (status, rings)
    assert "의 손절가를 9분째" in owner_client.get("/status/").text
    naver.recover()
    stops.check_open_venues()
    assert owner_client.get("/health/").status_code == 200


def test_the_night_is_no_lapse(holding, go):
    for moment, lapsed in (
        ((20, 0), False),
        ((9, 4, date(2026, 12, 23)), False),
        ((9, 5, date(2026, 12, 23)), True),
    ):
        go(*moment)
        assert bool(stops.lapse()) == lapsed


@pytest.mark.parametrize("content", [b'{"DART_API_KEY": "0123', b"", b"[]", b"\xff\xfe"])
def test_a_damaged_key_file_is_one_line_and_stops_nothing(holding, go, owner_client, content):
    (settings.HOME / "secrets.json").write_bytes(content)
    holding.price = 63_000
    go(10, 1)
    stops.check_open_venues()
    (card,) = intake.cards(statuses=[intake.Status.OPEN])
    owner_client.post("/chat/send/", {"text": f"{card.number}번 승인", "key": "once"})
    assert intake.card(card.number).status is intake.Status.FILLED
    owner_client.post("/pause/")
    assert load_account().paused
    assert "secrets.json" in owner_client.get("/status/").text
    assert owner_client.get("/health/").json() == {"status": "secrets unreadable"}
    assert ["secrets.json" in text for text in alarms()] == [True]

    secrets.put("DART_API_KEY", "a new key")
    assert (secrets.get("DART_API_KEY"), secrets.damage().result) == ("a new key", "warning")
    assert (settings.HOME / "secrets.damaged").read_bytes() == content


def test_a_running_process_keeps_the_keys_it_had_read():
    secrets.put("DART_API_KEY", "0123-very-secret")
    assert secrets.get("DART_API_KEY")
    (settings.HOME / "secrets.json").write_text("{")
    assert secrets.redact("key 0123-very-secret") == "key [secret]"


def test_beat_goes_on_when_the_clock_is_set_back(go, monkeypatch):
    def fired_at(*moment):
        go(*moment)
        fired.clear()
        while beat.tick() <= 0:
            pass
        return set(fired)

    go(11)
    app, fired = new_app(), []
    app.conf.beat_schedule = beat_schedule()
    beat = Beat(app)
    monkeypatch.setattr(Beat, "producer", None)
    monkeypatch.setattr(beat, "apply_entry", lambda entry, producer: fired.append(entry.name))
    assert "orders" in fired_at(11, 1)
    assert {"scan", "orders"} <= fired_at(10, 1)
    assert "orders" in fired_at(10, 2) and "scan" not in fired


def test_a_clock_set_back_rings_and_shows_until_it_has_caught_up(holding, go, owner_client):
    go(11)
    jobs.enqueue("scan")
    jobs.claim(Job.objects.get(kind="scan").pk)
    go(10), go(10, 1)
    assert ["1시간쯤 뒤로" in text for text in alarms()] == [True]
    assert "뒤로 돌아갔습니다" in owner_client.get("/status/").text
    jobs.sweep(timedelta(0))
    assert Job.objects.get(kind="scan").state == Job.State.PENDING
    go(11, 1)
    assert heartbeat.set_back() is None


def test_a_press_made_before_the_clock_was_set_back_arms_nothing(holding, go):
    go(11)
    intent = Intent(SAMSUNG, Side.BUY, By.SHARES, Decimal(1))
    card = intake.submit(Draft(Kind.TRADE, Author.OWNER, "이유", intents=(intent,)))
    assert door.press(card.number, 1, "first", "web")[0]
    go(10, 30)
    assert door.press(card.number, 1, "second", "web")[0]
    assert intake.card(card.number).status is intake.Status.OPEN


def test_nobody_waits_for_a_frozen_redis_and_hints_follow_the_thaw():
    thawed, done, delivered = threading.Event(), threading.Event(), []

    def deliver(hint):
        thawed.wait(30)
        delivered.append(hint)
        if hint == "last":
            done.set()

    courier = Courier(deliver)
    for hint in ("first", "again", "again", "last"):
        courier.send(hint)
    assert not delivered
    thawed.set()
    assert done.wait(30) and delivered == ["first", "again", "last"]
