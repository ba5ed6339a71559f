from datetime import timedelta

import pytest

from agents.scout import channels
from agents.scout.checks import checks
from agents.scout.models import Channel, Message, Sample, Signal
from agents.scout.steps import polling, sifting
from installation import clock
from installation.problems import Problem
from market.sources import health
from tests.fakes.channel_preview import FakePreview


@pytest.fixture
def tme(scene, monkeypatch):
    with FakePreview() as fake:
        monkeypatch.setenv("TRADING_ROOM_TME_URL", fake.url)
        monkeypatch.setattr(polling, "PAUSE_SECONDS", 0)
        yield fake


def chatter(tme, count, channel="Owls"):
    for _ in range(count):
        tme.publish(channel, "좋은 아침 <b>", clock.now())


def read_everything():
    polling.poll()
    while polling.backfill():
        pass


def numbers():
    return sorted(Message.objects.values_list("number", flat=True))


@pytest.mark.parametrize(
    "address", ["owls", " @Owls ", "t.me/owls", "https://t.me/s/Owls?before=3", "https://t.me/owls/12"]
)
def test_a_channel_is_added_by_any_of_its_addresses_once(scene, address):
    assert channels.add(address).name == "owls"
    with pytest.raises(Problem, match="이미"):
        channels.add("@OWLS")


@pytest.mark.parametrize(
    "address", ["", "t.me/+AbCd123", "t.me/joinchat/AbCd", "../owls", "https://x.example/owls", "부엉이채널"]
)
def test_anything_else_is_refused(scene, address):
    with pytest.raises(Problem):
        channels.add(address)


def test_polling_twice_stores_a_post_once_and_ignores_an_edit(tme, scene):
    chatter(tme, 2)
    channels.add("owls")
    polling.poll()
    scene.wait(minutes=5)
    tme.publish("Owls", "고친 글", clock.now(), number=2)
    tme.publish("Owls", "사진이 바뀜", clock.now(), service=True)
    tme.publish("Owls", "새 글", posted := clock.now() - timedelta(minutes=1))
    polling.poll()
    polling.poll()
    assert list(Message.objects.order_by("number").values_list("number", "text", "backfilled")) == [
        (1, "좋은 아침 <b>", True),
        (2, "좋은 아침 <b>", True),
        (4, "새 글", False),
    ]
    new = Message.objects.get(number=4)
    assert (new.posted_at, new.first_seen_at, str(new.channel)) == (posted, clock.now(), "owls 채널")
    assert 'data-post="Owls/4"' in new.raw_html


@pytest.mark.parametrize("pages", [10, 1], ids=["in one round", "finished by the back-fill"])
def test_downtime_is_caught_up_even_if_it_is_interrupted(tme, scene, monkeypatch, pages):
    monkeypatch.setattr(polling, "CATCH_UP_PAGES", pages)
    chatter(tme, 1)
    channels.add("owls")
    polling.poll()
    chatter(tme, 65)
    tme.fail_after = 1
    read_everything()
    assert numbers() == [1]
    tme.fail_after = None
    scene.wait(minutes=5)
    read_everything()
    assert numbers() == list(range(1, 67))
    assert Channel.objects.get().error == ""


def test_an_unavailable_channel_is_a_fault_and_the_others_are_still_read(tme):
    chatter(tme, 1)
    gone = channels.add("gone")
    channels.add("owls")
    polling.poll()
    gone.refresh_from_db()
    assert ("피드" in gone.error, gone.read_at, numbers()) == (True, None, [1])
    assert tme.requests == ["/s/gone", "/s/owls"]
    assert [check.result for check in checks()] == ["warning"]


def test_an_outage_ends_the_round_and_backs_off(tme, scene):
    channels.add("owls")
    tme.status = 429
    for _ in range(7):
        polling.poll()
        scene.wait(minutes=5)
    assert len(tme.requests) == 3  # at 0, 5 and 15 minutes
    assert "429" in health.failing()["telegram_channels"].error


def test_adding_a_channel_back_fills_sixty_days_by_rule(tme, model, monkeypatch):
    monkeypatch.setattr(polling, "BACKFILL_PAGES", 1)
    for days in range(100, 1, -1):
        tme.publish("Owls", f"삼성전자 {days}00억원 수주, 매출의 {days}%", clock.now() - timedelta(days=days))
    channels.add("owls")
    polling.poll()
    assert sifting.sift() == []  # not until the oldest are in, so that samples are taken in order
    read_everything()
    sifting.sift()
    assert (Message.objects.count(), "/s/owls?before=20" in tme.requests) == (59, False)
    ages = [
        (clock.now() - sample.called_at).days
        for sample in Sample.objects.filter(backfilled=True, seen_price=None)
    ]
    assert sorted(ages) == list(range(4, 61, 7))
    assert (model.prompts, Signal.objects.count()) == ([], 0)


def test_a_post_with_no_readable_text_is_reported_as_such(tme, owner_client):
    channels.add("owls")
    chatter(tme, 1)
    tme.publish("owls", "", clock.now())
    read_everything()
    sifting.sift()
    assert list(Message.objects.order_by("number").values_list("stage", flat=True)) == [
        "no_company",
        "no_text",
    ]
    assert "읽지 못한 글 1건" in owner_client.get("/scout/channels/owls/").text
