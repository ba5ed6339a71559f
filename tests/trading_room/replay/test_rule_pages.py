from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from installation import jobs, tasks
from installation.models import Job
from ledger import records
from ledger.models import PlanRow
from ledger.preferences import TradingPreferences
from market.models import DailyBar
from tests.agents.rules.test_rules import PEEKING, write_rule
from tests.scene import HYNIX, SAMSUNG, scene  # noqa: F401
from trading_room.lab import runs, sweeps
from trading_room.lab.models import Run, Sweep, SweepPart
from trading_room.lab.request import Request
from trading_room.replay import sweep, walks
from trading_room.work.registry import run_pending

FORM = {"stocks": "own", "p_fast": "5,10", "p_slow": "20:60:10"}


@pytest.fixture(autouse=True)
def days(scene):  # noqa: F811
    DailyBar.objects.bulk_create(
        DailyBar(
            ticker=ticker,
            day=run.date_of(i) + timedelta(weeks=208),
            volume=1,
            **{k: getattr(run, k)[i] for k in ("open", "high", "low", "close")},
        )
        for ticker, run in zip((SAMSUNG, HYNIX), walks.daily(2, 300).values(), strict=True)
        for i in range(300)
    )


def test_a_sweep_outlives_its_worker_and_its_choice_goes_to_a_plan(owner_client, monkeypatch):
    address = owner_client.post("/replay/sweeps/", FORM).url
    score = sweep.Sweep.score

    def dying(self, part):
        if part:
            raise SystemExit
        return score(self, part)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(sweep.Sweep, "score", dying)
        sweeps.work(Sweep.objects.get().pk)
    assert '<progress value="5" max="10">' in owner_client.get(address).text
    run_pending()
    assert list(SweepPart.objects.order_by("number").values_list("takers", flat=True)) == [1, 2]
    page = owner_client.get(address)
    assert [len(cells) for _, cells in page.context["heat"]["rows"]] == [2] * 5
    assert "지금 상장된 회사" in page.text and "알 수 없습니다" in owner_client.get("/replay/sweeps/").text
    values = Sweep.objects.get().result["latest"]["values"]
    sent = {"ticker": SAMSUNG, "rule": "trend"} | {f"p_{key}": value for key, value in values.items()}
    shown = owner_client.post("/replay/adopt/", sent, follow=True)
    plan = records.load_plans()[SAMSUNG]
    assert (plan.rule, plan.parameters, plan.anchor) == ("trend", values, 30)
    assert shown.context["trial"]["cards"] > 0


def test_a_setting_counts_once_however_often_it_was_swept_or_seen(owner_client):
    for fast in ("5,10", "5:10:5", "10,15"):
        owner_client.post("/replay/sweeps/", FORM | {"p_fast": fast})
        run_pending()

    def tried(ticker, fast):
        page = owner_client.get(f"/replay/plan/{ticker}/", {"rule": "trend", "p_fast": fast, "p_slow": 20})
        return page.context["trial"]["assessment"]["tried"]

    assert [tried(SAMSUNG, 5), tried(SAMSUNG, 6), tried(SAMSUNG, 15)] == [15, 16, 16]
    other_rule = owner_client.get(f"/replay/plan/{SAMSUNG}/", {"rule": "breakout"})
    assert other_rule.context["trial"]["assessment"]["tried"] == 17


def test_trying_again_after_an_unreadable_file_asks_for_the_file(owner_client, home):
    sent = FORM | {"bars_file": SimpleUploadedFile("bars.csv", b"nothing\n1")}
    address = owner_client.post("/replay/sweeps/", sent).url
    run_pending()
    again = owner_client.get(f"/replay/sweeps/?{owner_client.get(address).context['again']}")
    assert again.context["lacks_file"]


def test_a_sweep_keeps_the_costs_that_it_started_with(owner_client):
    for commission in (None, 1):
        owner_client.post("/replay/sweeps/", FORM)
        if commission:
            TradingPreferences(commission_pct=commission).save()
        run_pending()
    first, second = Sweep.objects.order_by("pk").values_list("result", flat=True)
    assert first["out_of_sample"]["costs_pct"] > 0 and first == second


def restart_during_the_job(monkeypatch, parts_done):
    score, left = sweep.Sweep.score, iter(range(parts_done))

    def dying(self, part):
        if next(left, None) is None:
            raise SystemExit
        return score(self, part)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(sweep.Sweep, "score", dying)
        run_pending(["data"])
    jobs.sweep(timedelta(0))
    runs.fail_abandoned()


@pytest.mark.parametrize(
    ("progress", "ends"),
    [((1, 1, 1), Run.State.DONE), ((1, 0, 0), Run.State.DONE), ((1, 0, 0, 0), Run.State.FAILED)],
)
def test_restarts_end_a_sweep_only_if_it_gets_nowhere(owner_client, monkeypatch, progress, ends):
    owner_client.post("/replay/sweeps/", FORM | {"p_fast": "5:9:1"})
    for parts_done in progress:
        assert Sweep.objects.get().state in runs.UNFINISHED
        restart_during_the_job(monkeypatch, parts_done)
    run_pending()
    assert Sweep.objects.get().state == ends
    assert owner_client.post("/replay/sweeps/", FORM).status_code == 302


@pytest.mark.parametrize(
    "change",
    [
        lambda: DailyBar.objects.filter(ticker=HYNIX).delete(),
        lambda: DailyBar.objects.filter(pk=DailyBar.objects.first().pk).update(close=1),
    ],
    ids=["stocks", "price"],
)
def test_a_sweep_never_mixes_scores_from_different_bars(owner_client, monkeypatch, change):
    address = owner_client.post("/replay/sweeps/", FORM | {"stocks": "all"}).url
    restart_during_the_job(monkeypatch, 1)
    change()
    run_pending()
    assert Sweep.objects.values_list("state", "error").get() == (Run.State.FAILED, sweeps.BARS_CHANGED)
    form = owner_client.get(f"/replay/sweeps/?{owner_client.get(address).context['again']}").context["form"]
    assert {name: form[name].value() for name in FORM} == FORM | {"stocks": "all"}


def test_a_replay_whose_job_is_gone_fails(owner_client):
    run = runs.start(Request(values={}))
    runs.fail_abandoned()
    assert Run.objects.get(pk=run.pk).state == Run.State.WAITING
    Job.objects.update(state=Job.State.FAILED)
    runs.fail_abandoned()
    assert Run.objects.get(pk=run.pk).state == Run.State.FAILED
    status = owner_client.get("/status/").text
    assert "실패한 작업" in status and 'name="retry"' not in status


def test_in_server_mode_a_sweep_under_way_offers_work_to_late_workers(owner_client, settings):
    owner_client.post("/replay/sweeps/", FORM)
    Job.objects.all().delete()
    settings.REDIS_URL = "redis://127.0.0.1:1"
    sweeps.work(Sweep.objects.get().pk)
    assert tasks.SWEEP.is_waiting()


def test_a_cancelled_sweep_leaves_nothing_and_bad_input_is_explained(owner_client, home):
    assert "처음:끝:간격으로" in owner_client.post("/replay/sweeps/", FORM | {"p_fast": "9:1"}).text
    address = owner_client.post(
        "/replay/sweeps/", FORM | {"bars_file": SimpleUploadedFile("a.csv", b"a,b")}
    ).url
    assert "한 번에 하나만" in owner_client.post("/replay/sweeps/", FORM).text
    owner_client.post(address)
    run_pending()
    assert (
        not Sweep.objects.exists()
        and not SweepPart.objects.exists()
        and not any((home / "replays").iterdir())
    )
    page = owner_client.get(f"/replay/plan/{SAMSUNG}/?rule=trend&p_fast=90")
    assert "작아야" in page.text and "adoption" not in page.context


def test_stored_days_are_replayed_and_each_try_is_counted(owner_client):
    form = {
        "source": "daily",
        "plans": "own",
        "cash": 10**7,
        "approval_delay_minutes": 0,
        "daily_card_limit": 10,
    }
    for fast in (5, 10):
        owner_client.post("/replay/new/?rule=trend", form | {"p_fast": fast, "p_slow": 30})
        run_pending()
    run = Run.objects.latest("pk")
    assert run.summary["fill_count"] and run.summary["assessment"]["tried"] == 2
    page = owner_client.get(f"/replay/{run.pk}/")
    assert "추세 추종 10/30 계획에 적용" in page.text
    matched = page.context["chart"]["lines"][1]["points"][-1][1]
    assert matched == pytest.approx(run.summary["assessment"]["matched_pct"], abs=0.011)


def test_the_preview_counts_the_settings_looked_at(owner_client):
    pages = [owner_client.get(f"/replay/plan/{SAMSUNG}/?rule=trend&p_fast={fast}") for fast in (5, 10, 5)]
    first, _, again = (page.context["trial"]["assessment"] for page in pages)
    assert (first["tried"], again["tried"]) == (1, 2)
    assert again["interval_pct"][1] > first["interval_pct"][1]


def test_a_peeking_rule_goes_on_no_plan_and_an_edit_fails_its_sweep(owner_client, home):
    write_rule(home, "mine", PEEKING)
    before = records.load_plans()
    for rule in ("mine", "vwap_ema"):
        owner_client.post("/replay/adopt/", {"ticker": SAMSUNG, "rule": rule})
    assert records.load_plans() == before
    owner_client.post("/replay/sweeps/?rule=mine", {"stocks": "own"})
    write_rule(home, "mine", "def signals(bars): return [0] * len(bars)")
    run_pending()
    assert Sweep.objects.get().state == Run.State.FAILED


def test_the_preview_warns_that_the_band_buys_back_what_a_stop_sold(owner_client):
    def warns(rule):
        return 'id="stop-undone"' in owner_client.get(f"/replay/plan/{SAMSUNG}/?rule={rule}").text

    PlanRow.objects.update(stop_loss_pct=7)
    assert (warns("band"), warns("trend")) == (True, False)
    PlanRow.objects.update(stop_loss_pct=None)
    assert not warns("band")
