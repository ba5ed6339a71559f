from datetime import date, timedelta

import pytest

from agents.llm.models import ModelCall
from agents.scout.models import Channel, Message
from installation import clock
from market.models import BarDay
from trading_room.preferences import Retention
from trading_room.upkeep.retention import PRUNED_PROMPT, prune

pytestmark = pytest.mark.django_db


@pytest.fixture
def posts_and_calls():
    channel = Channel.objects.create(name="news")
    for days in (29, 31, 179, 181):
        then = clock.now() - timedelta(days)
        channel.messages.create(number=days, text="글", raw_html="<p>", posted_at=then, first_seen_at=then)
        ModelCall.objects.create(at=then, day=then.date(), prompt="물음", answer="답")
    return (
        Message.objects.order_by("number").values_list("text", "raw_html"),
        ModelCall.objects.order_by("-day").values_list("prompt", "answer"),
    )


def test_old_html_and_prompts_go_but_texts_and_answers_stay(posts_and_calls):
    posts, calls = posts_and_calls
    prune()
    assert list(posts) == [("글", "<p>")] + [("글", "")] * 3
    assert list(calls) == [("물음", "답")] * 3 + [(PRUNED_PROMPT, "답")]


def test_zero_keeps_them_for_ever(posts_and_calls):
    posts, calls = posts_and_calls
    Retention(raw_html_days=0, prompt_days=0).save()
    prune()
    assert {*posts, *calls} == {("글", "<p>"), ("물음", "답")}


def test_each_ticker_keeps_its_newest_sessions_however_old():
    days = [date(2020, 1, 1) + timedelta(n) for n in range(35)]
    BarDay.objects.bulk_create(BarDay(ticker="005930", day=day, packed=b"") for day in days)
    BarDay.objects.create(ticker="000660", day=days[0], packed=b"")
    Retention(bar_sessions=30).save()
    prune()
    kept = BarDay.objects.order_by("ticker", "day").values_list("day", flat=True)
    assert list(kept) == [days[0], *days[5:]]
