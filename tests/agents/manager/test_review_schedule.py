from collections import Counter
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise
from random import Random

import pytest
from msgspec.structs import replace

from agents.llm.preferences import ModelLimits
from agents.manager.models import Document, Feed, Memo, Review
from agents.manager.preferences import ManagerPreferences
from agents.manager.review import run, schedule
from approvals import intake
from approvals.intake import Author, Draft, Kind
from installation import clock
from ledger import records
from market.models import Level
from tests.agents.manager.office import news, review_answer, review_now
from tests.scene import HYNIX, MONDAY, SAMSUNG

TUESDAY = MONDAY + timedelta(days=1)


@pytest.fixture
def reviewed(scene, model):
    """Reviewed on Monday at 10:00. It is now 16:00, when the next one may be."""
    scene.hold(SAMSUNG, 10)
    Level.objects.create(symbol="USDKRW", day=MONDAY - timedelta(days=3), value=1300)
    model.always(review_answer())
    assert run.attend().triggers == ["첫 리뷰"]
    scene.wait(hours=6)
    return scene


def triggers():
    review = run.attend()
    return review.triggers if review else []


def test_a_month_keeps_to_the_limits_and_is_silent_when_nothing_changed(scene, model):
    ModelLimits(daily_calls=500).save()
    scene.hold(SAMSUNG, 10)
    model.always(review_answer())
    random, changed, changed_before_each = Random(6), True, []
    quiet_days = range(12, 19)
    for hour in range(30 * 24):
        clock.simulate(clock.at(MONDAY, 10) + timedelta(hours=hour))
        if hour % 24 == 0:
            scene.wait()  # the market goes on trading, at the same prices
        if hour // 24 not in quiet_days and random.random() < 0.3:
            changed = True
            random.choice([news, lambda: Memo.objects.create(text=f"메모 {random.random()}")])()
        if run.attend():
            changed_before_each.append(changed)
            changed = False
    times = [at.astimezone(clock.KST) for at in Review.objects.order_by("pk").values_list("at", flat=True)]
    assert len(times) == len(model.prompts) > 40
    assert max(Counter(at.date() for at in times).values()) == 2
    assert min(later - earlier for earlier, later in pairwise(times)) == timedelta(hours=6)
    assert all(8 <= at.hour < 23 for at in times)
    assert all(changed_before_each)
    assert not [at for at in times if 14 <= (at.date() - MONDAY).days < 19]


@pytest.mark.parametrize(
    ("now", "earlier", "allowed"),
    [
        ((7, 59), [], False),
        ((8, 0), [], True),
        ((22, 59), [], True),
        ((23, 0), [], False),
        ((14, 59), [(9, True)], False),
        ((15, 0), [(9, True)], True),
        ((14, 59), [(9, False)], False),
        ((21, 0), [(8, True), (14, True)], False),
        ((21, 0), [(8, True), (14, False)], True),
    ],
)
def test_hours_gap_and_count_at_their_edges(now, earlier, allowed):
    earlier = [(clock.at(MONDAY, hour), automatic) for hour, automatic in earlier]
    assert schedule.may_review(clock.at(MONDAY, *now), earlier, ManagerPreferences()) is allowed


@pytest.mark.parametrize(
    ("price", "expected"),
    [(73_500, []), (73_501, ["삼성전자 +5.0%"]), (66_500, []), (66_499, ["삼성전자 -5.0%"])],
)
def test_a_price_move_must_be_over_five_percent(reviewed, price, expected):
    reviewed.price(SAMSUNG, price)
    assert triggers() == expected


@pytest.mark.parametrize(
    ("rate", "expected"), [(1339, []), (1339.1, ["원/달러 +3.0%"]), (1261, []), (1260.9, ["원/달러 -3.0%"])]
)
def test_the_dollar_must_move_over_three_percent(reviewed, rate, expected):
    Level.objects.create(symbol="USDKRW", day=MONDAY, value=rate)
    assert triggers() == expected


def test_the_daily_review_waits_for_nine_and_for_some_change(reviewed):
    clock.simulate(clock.at(TUESDAY, 9))
    assert triggers() == []
    clock.simulate(clock.at(TUESDAY, 8, 59))
    reviewed.price(SAMSUNG, 70_100)
    assert triggers() == []
    reviewed.wait(minutes=1)
    assert triggers() == ["정기 리뷰"]
    reviewed.wait(hours=6)
    reviewed.price(SAMSUNG, 70_200)
    assert triggers() == []


def document(tickers):
    feed, _ = Feed.objects.get_or_create(url="https://research.invalid/rss")
    now = clock.now()
    Document.objects.create(
        feed=feed, key=tickers, title="업황", tickers=tickers, published_at=now, seen_at=now
    )


def change_principles(scene):
    wanted = replace(records.load_principles(), cash_floor_pct=Decimal(10))
    scene.approve(intake.submit(Draft(Kind.PRINCIPLES, Author.OWNER, "변경", principles=wanted)))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda scene: news(SAMSUNG), ["새 뉴스·자료"]),
        (lambda scene: news(HYNIX), []),
        (lambda scene: news(SAMSUNG, seen_at=clock.now() + timedelta(seconds=1)), []),
        (lambda scene: document(f" {SAMSUNG} "), ["새 뉴스·자료"]),
        (lambda scene: document(""), ["새 뉴스·자료"]),
        (lambda scene: document(f" {HYNIX} "), []),
        (lambda scene: scene.hold(SAMSUNG, 1), ["장부 변동"]),
        (lambda scene: Memo.objects.create(text="현금을 늘리자"), ["메모 변경"]),
        (change_principles, ["원칙 변경"]),
    ],
)
def test_each_other_trigger(reviewed, change, expected):
    change(reviewed)
    assert triggers() == expected


def test_the_owner_can_ask_at_any_hour(reviewed):
    clock.simulate(clock.at(TUESDAY, 2))
    assert [review_now().automatic for _ in range(3)] == [False] * 3
    assert reviewed.said[-1].startswith("요청하신 리뷰를 마쳤습니다: 보류 1")
    assert "삼성전자 보류: 수요를 확인했습니다." in reviewed.said[-1]
    assert run.attend() is None


def test_a_failed_review_is_no_decision_and_leaves_its_trigger_standing(reviewed, model):
    ModelLimits(rest_minutes=0).save()
    news()
    model.answers("not json", "still not json")
    failed = run.attend()
    assert "잘못된 답변" in failed.failure
    assert not failed.verdicts.exists()
    reviewed.wait(hours=1)
    assert triggers() == []
    clock.simulate(clock.at(TUESDAY, 8))
    assert triggers() == ["새 뉴스·자료"]


def test_nothing_held_is_nothing_to_review(scene, model):
    assert review_now() is None
    assert model.prompts == []
