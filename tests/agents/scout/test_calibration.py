from datetime import timedelta

import pytest

from agents.scout import channels
from agents.scout.models import Message, Sample
from agents.scout.steps import settling
from installation import clock
from market.models import DailyBar
from tests.scene import HYNIX, MONDAY, SAMSUNG

CALL = "삼성전자, 3월에 1,200억원 공급계약 체결. 매출의 15%"


def standing(news, channel="owl"):
    return channels.standings(clock.now())[news.channel(channel).pk]


@pytest.mark.parametrize(
    ("hits", "misses", "pending", "status"),
    [(19, 0, 5, "cold_start"), (12, 8, 30, "verified"), (59, 41, 0, "quarantined"), (60, 40, 0, "verified")],
)
def test_only_matured_samples_of_the_last_sixty_days_count(news, hits, misses, pending, status):
    news.record(hits, misses, pending)
    news.record(hits=40, days_ago=61)
    news.record(hits=40, channel="other")
    found = standing(news)
    assert (found.status, found.matured, found.pending) == (status, hits + misses, pending)


def test_reposts_repeats_bad_news_and_vague_posts_are_no_samples(news, scene):
    first = news.post(CALL)
    assert news.post(f"[펌] {CALL}", "parrot").repost_of == first
    news.post("삼성전자 2분기 영업이익 9조원, 40% 증가")
    news.post("SK하이닉스 3월 900억원 수주 취소, 매출의 5%")
    news.post("SK하이닉스 급등")
    scene.wait(days=7)
    next_week = news.post("삼성전자 4월 700억원 수주, 매출의 2%")
    assert [sample.message for sample in Sample.objects.order_by("pk")] == [first, next_week]


def test_a_sample_matures_from_the_price_first_seen_or_else_the_next_open(news, scene):
    scene.price(SAMSUNG, 70_000)
    news.post(CALL)
    news.post(CALL, "late", ago=timedelta(minutes=30))
    for offset in (-3, 0, 1, 2, 3, 4, 7):
        close = 72_100 if offset == 7 else 71_000
        day = MONDAY + timedelta(days=offset)
        DailyBar.objects.create(
            ticker=SAMSUNG, day=day, open=71_000, high=73_000, low=69_000, close=close, volume=1
        )
        DailyBar.objects.create(
            ticker=HYNIX, day=day, open=70_000, high=73_000, low=69_000, close=close, volume=1
        )
    scene.wait(days=7)
    settling.settle()
    assert not Sample.objects.exclude(hit=None).exists()  # that day's close is stored, but not yet known
    scene.wait(hours=6)
    settling.settle()
    assert list(Sample.objects.order_by("pk").values_list("entry_price", "hit")) == [
        (70_000, True),
        (71_000, False),
    ]
    assert (standing(news).hit_pct, standing(news).market_pct) == (100, 50)


def test_old_posts_are_forgotten_unless_a_signal_rests_on_them(news, scene):
    news.post("좋은 아침")
    cited = news.post("삼성전자 간다")
    scene.wait(days=181)
    settling.forget_old_posts()
    assert list(Message.objects.all()) == [cited]
