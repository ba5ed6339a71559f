from datetime import date, timedelta

import pytest

from agents.scout.companies.matcher import Matcher
from agents.scout.preferences import ScoutPreferences
from agents.scout.scoring.calibration import Day, Outcome, Seen, Yardstick, interval, is_new_sample
from agents.scout.scoring.candidates import candidates
from agents.scout.scoring.judge import Scale
from agents.scout.scoring.reliability import Gate
from agents.scout.scoring.screening import calls_in, screen
from agents.scout.sources.post import Post
from installation import clock

NAMES = {"000001": "가나전자", "000002": "다라화학", "000003": "마바건설", "000004": "사아제약"}
MATCHER = Matcher(NAMES)
MONDAY = date(2026, 3, 9)
NOON = clock.at(MONDAY, 12)
NEWS = "가나전자, 3월에 1,200억원 공급계약 체결. 작년 매출의 15%에 해당한다"


def screened(text):
    return screen(Post("a", 1, NOON, text), MATCHER, Gate())


@pytest.mark.parametrize(
    ("text", "score", "passed"),
    [
        (f"{NEWS} https://n.example/1", 0.8, True),
        (NEWS, 0.56, True),
        (f"{NEWS} https://t.me/mychannel", 0.56, True),
        ("가나전자 1,200억원 수주 https://n.example/1", 0.48, True),
        ("가나전자 1,200억원 수주", 0.336, False),
        ("가나전자 간다 https://n.example/2026/03/09/15%20", 0.16, False),
        ("1. 가나전자(000001) 간다", 0.112, False),
    ],
)
def test_reliability_is_weight_by_specificity_by_link(text, score, passed):
    found = screened(text).reliability
    assert (found.score, found.passed) == (score, passed)
    assert "채널 가중치 0.8" in found.reason


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        (NEWS, {"000001": "bullish"}),
        ("가나전자 공급계약 해지", {"000001": "bearish"}),
        ("가나전자 적자 축소", {"000001": "bullish"}),
        ("가나전자 적자 확대", {"000001": "bearish"}),
        ("가나전자 주주총회 개최", {"000001": "neutral"}),
        ("가나전자 추가 수주는 없다", {"000001": "neutral"}),
        ("가나전자 목표가 하향\n수요 증가, 이익 개선, 성장 회복. 다라화학에 납품", {"000001": "bearish"}),
        ("가나전자는 급등했고 다라화학은 급락했다", {"000001": "bullish", "000002": "bearish"}),
        ("가나전자·다라화학 동반 강세", {"000001": "bullish", "000002": "bullish"}),
        ("오늘의 시황\n가나전자 상승, 다라화학 상승, 마바건설 상승, 사아제약 상승", {}),
        ("엔비디아 실적\n" + "매출이 늘었다. " * 40 + "가나전자도 강세", {}),
    ],
)
def test_whom_a_post_is_about_and_which_way_it_leans(text, subjects):
    assert screened(text).subjects == subjects


@pytest.mark.parametrize(
    ("second", "hours", "repost"),
    [
        (f"🔥 [펌] {NEWS}!!", 1, True),
        ("가나전자 1,200억원 수주했네요 https://www.n.example/1?utm_source=x", 1, True),
        (NEWS.replace("1,200", "3,400"), 1, False),
        (NEWS.replace("가나전자", "다라화학"), 1, False),
        ("가나전자 2분기 영업이익이 15% 늘어 1,200억원을 넘길 전망", 1, False),
        (NEWS, 73, False),
    ],
)
def test_a_repost_repeats_the_words_or_the_link_and_adds_no_claim(second, hours, repost):
    posts = [
        Post("b", 2, NOON + timedelta(hours=hours), second),
        Post("a", 1, NOON, f"{NEWS} https://n.example/1"),
    ]
    assert [call.repost for call in calls_in(posts, MATCHER, Gate())] == [False, repost]


@pytest.mark.parametrize(
    ("reliability", "web", "chart", "conviction", "grade"),
    [
        (0.8, 1, 1, 1, "BUY_CANDIDATE"),
        (0.7, 0, 0.7, 0.7, "BUY_CANDIDATE"),
        (0.7, 0, 0.69, 0.6955, "WATCH"),
        (0.45, 0, 0.45, 0.45, "WATCH"),
        (0.8, 0, 0, 0.44, "REJECT"),
        (0.4, -1, 0, 0, "REJECT"),
    ],
)
def test_conviction_and_grade(reliability, web, chart, conviction, grade):
    assert Scale().conviction(reliability, web, chart) == conviction
    assert Scale().grade(conviction, web, "bullish") == grade


def test_an_opinion_lowers_a_grade_and_never_raises_it():
    assert Scale().grade(0.5, 0, "bullish", "BUY_CANDIDATE") == "WATCH"
    assert Scale().grade(1, 1, "bullish", "WATCH") == Scale().grade(1, 1, "neutral") == "WATCH"
    assert Scale().grade(1, 1, "bearish") == Scale().grade(1, -1, "bullish") == "REJECT"


@pytest.mark.parametrize(
    ("matured", "hits", "status"),
    [
        (19, 19, "cold_start"),
        (20, 12, "verified"),
        (20, 11, "quarantined"),
        (100, 59, "quarantined"),
        (100, 60, "verified"),
    ],
)
def test_status_edges(matured, hits, status):
    assert Yardstick().status(matured, hits) == status
    assert Yardstick().status(matured, hits, trusted=True) == "trusted"


def history(*closes):
    """Weekdays from the Friday before MONDAY, each opening at the close before it."""
    days = [day for offset in range(-3, 30) if (day := MONDAY + timedelta(days=offset)).weekday() < 5]
    rows = zip(days, (closes[0], *closes), closes, strict=False)
    return [Day(day, opens, min(opens, close), max(opens, close), close) for day, opens, close in rows]


def test_a_hit_is_three_percent_above_the_first_tradable_price():
    days, outcome = history(900, 1000, 1, 1, 1, 1, 1030, 1029), Yardstick().outcome
    days = [day._replace(close=1000, open=1000) if day.close == 1 else day for day in days]
    assert outcome(NOON, days) == Outcome(1000, 1030, True)  # bought at Tuesday's open
    assert outcome(clock.at(MONDAY, 8), days) == Outcome(900, 1030, True)
    assert outcome(NOON, days, Seen(950, 900)) == Outcome(950, 1030, True)
    assert outcome(clock.at(MONDAY, 20), days) == Outcome(1000, 1029, False)  # Monday's close is too soon
    assert outcome(NOON, days[:6]) is None
    assert outcome(NOON, days[3:]) is None


def test_splits_neither_make_nor_break_a_hit():
    adjusted = history(200, 200, 200, 200, 200, 200, 210)
    assert Yardstick().outcome(NOON, adjusted, Seen(1000, 1000)) == Outcome(200, 210, True)
    assert Yardstick().outcome(NOON, history(200, 200, 200, 200, 1000, 1000, 1000)) is None


def test_market_rate_interval_and_spacing():
    rising, flat = history(*[100] * 6, 110), history(*[100] * 7)
    assert Yardstick().market_rate(NOON, [rising, flat, flat, flat, flat[:3]]) == 0.25
    assert interval(12, 20) == pytest.approx((0.3866, 0.7812), abs=1e-4)
    assert not is_new_sample(NOON + timedelta(days=7, seconds=-1), [NOON])
    assert is_new_sample(NOON + timedelta(days=7), [NOON])


def test_replay_candidates_need_good_news_and_a_strong_chart_at_that_moment():
    texts = (
        NEWS,
        NEWS,
        NEWS.replace("가나전자", "다라화학"),
        NEWS.replace("가나전자", "마바건설").replace("체결", "해지"),
    )
    posts = [Post("a", n, NOON + timedelta(hours=n), text) for n, text in enumerate(texts)]
    found = candidates(
        posts, NAMES, lambda ticker, at: None if ticker == "000002" else 1.0, ScoutPreferences()
    )
    assert [(each.ticker, each.at, each.until) for each in found] == [
        ("000001", NOON, NOON + timedelta(days=7))
    ]
