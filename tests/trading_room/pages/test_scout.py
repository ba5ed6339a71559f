from datetime import timedelta

import pytest

from agents.scout.models import Channel, Message, Signal
from agents.scout.sources.post import Post
from agents.scout.steps import polling
from installation import clock, jobs
from tests.fakes.channel_preview import FakePreview
from tests.scene import scene  # noqa: F401
from trading_room.work.registry import run_pending

pytestmark = pytest.mark.usefixtures("scene")

MARKUP = "<script>alert(1)</script>"


def publish(count):
    channel = Channel.objects.get_or_create(name="owls", title=MARKUP)[0]
    first = Message.objects.count() + 1
    texts = {n: f"삼성전자 3월 {n}00억원 수주, 매출의 {n}% {MARKUP}" for n in range(first, first + count)}
    polling.store(channel, [Post("owls", number, clock.now(), text) for number, text in texts.items()])
    jobs.enqueue("scout_sift")
    run_pending()


def test_the_empty_page_says_what_to_do(owner_client):
    assert "채널 추가" in owner_client.get("/scout/").text


def test_every_page_shows_a_post_as_text_in_a_bounded_number_of_queries(
    owner_client, django_assert_max_num_queries
):
    publish(21)
    signal = Signal.objects.earliest("pk")
    for path in ("?show=all", "?show=all&page=2", f"signals/{signal.pk}/", "channels/", "channels/owls/"):
        with django_assert_max_num_queries(30):
            page = owner_client.get(f"/scout/{path}").text
        assert "&lt;script&gt;" in page
        assert MARKUP not in page


def test_a_channel_added_on_the_page_is_read_and_scored(owner_client, monkeypatch):
    moment = clock.now()
    monkeypatch.setattr(clock, "is_simulated", lambda: False)
    monkeypatch.setattr(polling, "PAUSE_SECONDS", 0)
    assert "비공개" in owner_client.post("/scout/channels/", {"address": "t.me/+abcd"}).text
    with FakePreview() as tme:
        monkeypatch.setenv("TRADING_ROOM_TME_URL", tme.url)
        tme.publish("owls", "삼성전자 3월 900억원 수주, 매출의 3%", moment - timedelta(days=3))
        for _ in range(25):
            tme.publish("owls", "좋은 아침", moment - timedelta(days=2))
        owner_client.post("/scout/channels/", {"address": "@owls"})
        owner_client.post("/scout/channels/", {"address": "@typo"})
        run_pending()
    board = owner_client.get("/scout/channels/").text
    assert all(words in board for words in ("owls 채널", "판정 전 1건", "읽지 못함"))
    assert "· 소급" in owner_client.get("/scout/channels/owls/").text


def test_trusting_and_removing_keep_the_signals(owner_client):
    publish(1)
    assert owner_client.get("/scout/channels/owls/trust/").status_code == 405
    owner_client.post("/scout/channels/owls/trust/", {"trusted": "yes"})
    assert Channel.objects.get().trusted
    owner_client.post("/scout/channels/owls/remove/")
    assert list(Channel.objects.values_list("active", "trusted")) == [(False, False)]
    assert owner_client.get(f"/scout/signals/{Signal.objects.get().pk}/").status_code == 200
