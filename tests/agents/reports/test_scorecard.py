"""Decisions are made on a Monday at 70,000 won. After 7 days: +10% and KOSPI +2%. After 30: -10% and KOSPI +5%."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from agents.manager.models import Discovery, Pick, Review, Verdict
from agents.models import LogLine, SignalRow
from agents.reports import marking
from agents.reports.models import Score
from agents.reports.scores import Sample, add_up_settled, scorecard, summary
from agents.scan import stops
from approvals import intake
from approvals.intake import Author, Draft, Kind, Status, stop_for
from installation import clock
from ledger.performance.preferences import PerformancePreferences
from ledger.sizing import By, Intent
from ledger.terms import Side
from market.sources.models import PriceBreak
from tests.history import DAYS, save_closes, save_levels
from tests.scene import EPIS, HYNIX, MONDAY, SAMSUNG
from trading_room.work import performance
from trading_room.work.registry import run_pending

WEEK_ON, MONTH_ON = date(2026, 3, 16), date(2026, 4, 8)
AGENT = {"author": Author.TICKER, "model": "fake/one"}


def path(start, week, month):
    return [start if day < WEEK_ON else week if day < MONTH_ON else month for day in DAYS[:30]]


@pytest.fixture(autouse=True)
def market(scene):
    save_closes(SAMSUNG, path(70_000, 77_000, 63_000))
    save_closes(HYNIX, path(100_000, 100_000, 120_000))
    save_levels("KOSPI", path(2_000, 2_040, 2_100))


def after(days):
    clock.simulate(clock.at(MONDAY + timedelta(days=days), 9))
    marking.refresh(clock.now())
    return scorecard(clock.now())


def test_a_decision_is_marked_only_once_its_days_have_ended(scene):
    scene.approve(scene.buy(**AGENT))
    assert not after(7).is_marked and summary(clock.now()) == ""
    tally = after(30).agents[0]
    assert (tally.week.mean, tally.month.count) == (pytest.approx(8), 0)
    tally = after(31).agents[0]
    assert (tally.label, tally.model, tally.month.mean) == ("종목 에이전트", "fake/one", pytest.approx(-15))
    assert "7 days +8.0 (right 1 of 1); 30 days -15.0 (right 0 of 1)" in summary(clock.now())
    assert "30 days -15.0" not in summary(clock.at(MONTH_ON, 12))


def test_kept_sums_change_no_figure_at_any_moment(scene):
    scene.approve(scene.buy(**AGENT))
    scene.wait(hours=48)
    scene.buy(HYNIX, 5, **AGENT)
    after(31)
    moments = [clock.at(MONDAY + timedelta(days=days), 9) for days in (1, 10, 30, 31, 40)]
    asked = [(at, since) for at in moments for since in (None, moments[0])]
    afresh = [scorecard(*each) for each in asked]
    add_up_settled(clock.now())
    assert [scorecard(*each) for each in asked] == afresh
    assert scorecard(clock.now()).agents[0].count == 2
    Score.objects.filter(at__lt=moments[0]).delete()  # behind its back, to show that the old one is not read
    assert scorecard(clock.now()).agents[0].count == 2


def test_kept_sums_do_not_outlive_a_change_of_benchmark(scene):
    scene.approve(scene.buy(**AGENT))
    save_levels("KOSDAQ", path(1_000, 1_000, 1_000))
    assert after(31).agents[0].month.mean == pytest.approx(-15)
    add_up_settled(clock.now())
    PerformancePreferences(benchmark="KOSDAQ").save()
    assert scorecard(clock.now()).benchmark == "KOSPI"  # until it is marked again
    card = after(31)
    assert (card.benchmark, card.agents[0].month.mean) == ("KOSDAQ", pytest.approx(-10))


def test_marks_are_kept_until_a_new_benchmark_has_closes(scene):
    scene.approve(scene.buy(**AGENT))
    marked = after(31)
    PerformancePreferences(benchmark="KOSDAQ").save()
    assert after(31) == marked
    save_levels("KOSDAQ", path(1_000, 1_000, 1_000))
    assert after(31).benchmark == "KOSDAQ"


def test_saving_a_benchmark_marks_again_without_waiting_for_the_hour(scene, owner_client):
    scene.approve(scene.buy(**AGENT))
    save_levels("KOSDAQ", path(1_000, 1_000, 1_000))
    after(31)
    performance.look_back()
    owner_client.post("/settings/", {"group": "performance", "performance-benchmark": "코스닥"})
    assert owner_client.get("/scorecard/").context["is_outdated"]
    run_pending(["data"])
    page = owner_client.get("/scorecard/")
    assert not page.context["is_outdated"] and "KOSDAQ 대비" in page.text


def test_a_rejection_that_dodged_a_fall_gains_and_an_expiry_that_missed_a_rise_costs(scene):
    rejected, _ = scene.buy(**AGENT), scene.buy(HYNIX, 5, author=Author.MANAGER, model="fake/two")
    scene.type(f"{rejected.number}번 반려 비싸")
    marking.refresh(clock.now())
    scene.wait(hours=73)
    intake.check_stops({})
    card = after(31)
    assert [(week, month) for _, week, month in card.vetoes] == [(-70_000, 70_000), (0, -100_000)]
    assert {tally.label: tally.month.mean for tally in card.fates} == pytest.approx({"반려": -15, "만료": 15})


def test_a_void_card_and_its_successor_are_one_decision_and_the_wait_has_a_price(scene):
    first = scene.buy(**AGENT)
    scene.hold(HYNIX, 1)
    marking.refresh(clock.now())
    scene.wait(minutes=40)
    scene.price(SAMSUNG, 71_000)
    scene.approve(first)
    successor = scene.card(scene.card(first.number).successor)
    scene.approve(successor)
    assert scene.card(successor.number).status is Status.FILLED
    card = after(8)
    score = Score.objects.get(agent="ticker")
    assert (score.fate, score.link, score.excess_7) == (
        "approved",
        f"/cards/{successor.number}/",
        pytest.approx(8),
    )
    assert f"{first.number}번" in score.title and f"{successor.number}번" in score.title
    assert card.delays == (1, -10_000, timedelta(minutes=40))


def test_an_approval_on_the_spot_costs_nothing_and_a_repriced_card_keeps_its_first_price(scene):
    scene.approve(scene.buy(HYNIX, 5, **AGENT))
    card = scene.buy(**AGENT)
    scene.price(SAMSUNG, 66_000)
    scene.approve(card)
    scene.approve(card)
    after(8)
    assert list(Score.objects.order_by("key").values_list("delay_gain", "gain_7")) == [
        (0, 0),
        (40_000, 70_000),
    ]


def test_a_smaller_revision_is_the_same_decision(scene):
    first = scene.buy(**AGENT)
    scene.type(f"{first.number}번 수정: 절반만")
    scene.approve(scene.buy(shares=5, parent=first.number, **AGENT))
    assert [(tally.label, tally.count) for tally in after(8).fates] == [("승인", 1)]


def test_a_sale_is_right_when_the_stock_lags_and_legs_weigh_by_their_amounts(scene):
    scene.hold(SAMSUNG, 10)
    intents = (
        Intent(SAMSUNG, Side.SELL, By.RATIO, Decimal(1)),
        Intent(HYNIX, Side.BUY, By.SHARES, Decimal(3)),
    )
    intake.submit(Draft(Kind.ROTATION, Author.STRATEGY, "교체", intents=intents))
    card = after(31)
    score = Score.objects.get(agent="strategy")
    assert (score.excess_7, score.excess_30) == pytest.approx((-8 * 0.7 - 2 * 0.3, 15))
    assert sum(tally.count for tally in card.fates) == 1  # the owner's own purchase is no agent's decision


def test_opinions_count_once_a_week_and_not_beside_their_own_card(scene):
    for hour, card in ((10, None), (16, None), (17, 1)):
        review = Review.objects.create(at=clock.at(MONDAY, hour), automatic=True, model="fake/one")
        for ticker, stance in ((SAMSUNG, "축소" if card else "유지"), (HYNIX, "미확인")):
            Verdict.objects.create(
                review=review, ticker=ticker, stance=stance, weight=1, price=70_000, card=card
            )
    discovery = Discovery.objects.create(at=clock.now(), automatic=True, universe=3)
    Pick.objects.create(discovery=discovery, rank=1, ticker=HYNIX, price=1, score=1, factors=[], backed=False)
    signal = SignalRow.objects.create(ticker=SAMSUNG, side="BUY", at=clock.now(), reading={"close": 70_000})
    LogLine.objects.create(at=clock.now(), agent="ticker", result="hold", ticker=SAMSUNG, signal=signal)
    after(8)
    after(31)
    assert dict(Score.objects.values_list("title", "excess_30")) == pytest.approx(
        {"삼성전자 유지 의견": -15, "SK하이닉스 발굴 탈락": -15, "삼성전자 매수 신호 보류": 15}
    )
    assert Score.objects.count() == 3


def test_a_split_between_the_decision_and_its_mark_changes_nothing(scene):
    scene.buy(**AGENT)
    save_closes(SAMSUNG, path(1_400, 1_540, 1_260))
    found = {"last_day": DAYS[2], "last_close": 70_000, "base_price": 1_400}
    PriceBreak.objects.create(ticker=SAMSUNG, state="rescaled", ratio="50", **found)
    assert after(31).agents[0].month.mean == pytest.approx(-15)


def test_missing_prices_leave_it_unmarked_until_they_come(scene):
    scene.approve(scene.buy(HYNIX, 1))
    intake.submit(Draft(Kind.REBALANCE, Author.MANAGER, "늘립니다", anchors={EPIS: Decimal(5)}))
    save_closes(EPIS, [10_000] * 3)
    after(8)
    assert Score.objects.get(agent="manager").excess_7 is None
    save_closes(EPIS, path(10_000, 9_000, 9_000))
    after(9)
    assert Score.objects.get(agent="manager").excess_7 == pytest.approx(-12)


def test_another_benchmark_marks_everything_again(scene):
    scene.buy(**AGENT)
    after(31)
    PerformancePreferences(benchmark=HYNIX).save()
    assert after(31).agents[0].month.mean == pytest.approx(-30)


def test_the_margin_is_two_standard_errors():
    sample = sum((Sample(1, value > 0, value, value**2) for value in [-3, 3] * 5), Sample())
    assert (sample.mean, sample.hit_pct, sample.margin, sample.is_thin) == (0, 50, pytest.approx(2), True)


def test_a_standing_leg_is_scored_from_its_fill_and_apart_from_the_buy_that_carried_it(scene):
    card = scene.buy(conditions=(stop_for(SAMSUNG, Decimal(2)),), **AGENT)
    scene.approve(card)
    marking.refresh(clock.now())
    assert [(score.fate, score.delay_gain) for score in Score.objects.all()] == [("approved", 0)]
    scene.prices[SAMSUNG] = 68_500
    scene.wait(minutes=5)
    stops.check_open_venues()
    after(31), after(32)
    bought, stopped = Score.objects.order_by("at")
    assert (bought.delay_gain, bought.excess_30) == (0, pytest.approx(-15))
    assert (stopped.calls, stopped.model, stopped.gain_30) == (
        [[SAMSUNG, -1, 68_400, 684_000]],
        "fake/one",
        54_000,
    )
