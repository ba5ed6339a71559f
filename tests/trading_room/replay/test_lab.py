import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.llm.models import ModelCall
from agents.llm.preferences import ModelLimits
from agents.scout.preferences import ScoutPreferences
from approvals.models import Proposal
from installation import clock
from tests.agents.scan.staging import buy
from tests.fakes.model import model  # noqa: F401
from tests.scene import EPIS, MONDAY, SAMSUNG, scene  # noqa: F401
from trading_room.lab.models import Run
from trading_room.work.registry import run_pending

CLOSES = [10_000 - 5 * index + 30 * (index % 2) for index in range(40)] + list(range(9_950, 10_100, 10))
FORM = {
    "plans": "own",
    "cash": 20_000_000,
    "ema_fast": 5,
    "ema_slow": 12,
    "approval_delay_minutes": 0,
    "daily_card_limit": 10,
}

pytestmark = pytest.mark.usefixtures("scene")


def bars_file(*tickers, closes=CLOSES):
    start = clock.at(MONDAY - timedelta(days=7), 9)
    rows = [
        f"{ticker},{(start + timedelta(minutes=5 * index)).isoformat()},{close},{close},{close},{close},{100 + index**2}"
        for ticker in tickers
        for index, close in enumerate(closes)
    ]
    return SimpleUploadedFile(
        "분봉 <b>.csv", "\n".join(["ticker,time,open,high,low,close,volume", *rows]).encode()
    )


def play(client, **fields):
    client.post("/replay/new/", FORM | fields)
    run_pending()
    return Run.objects.latest("pk")


def test_runs_on_one_upload_are_compared_and_leave_the_book_alone(owner_client, home):
    first = play(owner_client, bars_file=bars_file(SAMSUNG))
    second = play(owner_client, source=first.request["bars_file"], approval_delay_minutes=30)
    assert [run.detail["fills"][0]["time"][11:16] for run in (first, second)] == ["12:25", "12:55"]
    page = owner_client.get("/replay/")
    assert [line["name"] for line in page.context["chart"]["lines"]] == [
        f"#{second.pk} EMA 5/12 · 30분 뒤 승인",
        f"#{first.pk} EMA 5/12 · 바로 승인",
        f"#{second.pk} 사서 보유",
    ]
    assert "삼성전자" in owner_client.get(f"/replay/{first.pk}/").text
    assert not Proposal.objects.exists()
    kept = []
    for run in (first, second):
        owner_client.post(f"/replay/{run.pk}/", {"do": "delete"})
        kept.append(len(list((home / "replays").iterdir())))
    assert kept == [1, 0]


def test_stored_bars_stop_at_the_present(owner_client, scene):  # noqa: F811
    scene.wait(days=1)
    clock.simulate(clock.at(MONDAY, 11))
    assert play(owner_client).summary["last"] == "2026-03-09"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"first": "2030-01-01"}, "저장된 분봉이 없습니다"),
        ({"bars_file": SimpleUploadedFile("x.csv", b"a,b\n1,2")}, "열"),
    ],
)
def test_a_run_that_cannot_play_says_why(owner_client, fields, cause):
    assert cause in play(owner_client, **fields).error
    assert cause in owner_client.get("/replay/").text


def test_saved_posts_decide_what_is_watched(owner_client):
    ScoutPreferences(candidate_from=0.6).save()

    def signals(at):
        text = "삼성에피스홀딩스, 3분기 영업이익 1,200억원으로 45% 증가. 3월 2일 3,000억원 공급계약 체결 https://news.example/1"
        posts = SimpleUploadedFile(
            "posts.jsonl", json.dumps({"ch": "a", "id": 1, "ts": at, "text": text}).encode()
        )
        return play(owner_client, bars_file=bars_file(EPIS), posts_file=posts).summary

    assert signals("2026-03-02 12:25")["signals"] == 1
    assert signals("2026-03-02 12:26")["signals"] == 0


def test_models_run_only_after_an_estimate_and_their_answers_are_reused(owner_client, model):  # noqa: F811
    company = {"ticker": SAMSUNG, "name": "삼성전자", "disproof": "되밀림"}
    model.always(
        company | {"action": "BUY", "signal_strength": 0.25, "reasoning": "조금만", "confidence": 0.5}
    )
    by_rule = play(owner_client, bars_file=bars_file(SAMSUNG))
    assert "약 1회 묻습니다" in owner_client.get(f"/replay/{by_rule.pk}/").text
    assert model.prompts == []
    for _ in range(2):
        owner_client.post(f"/replay/{by_rule.pk}/", {"do": "models"})
        run_pending()
    last = Run.objects.latest("pk")
    assert (len(model.prompts), last.summary["calls"]) == (1, {"asked": 0, "reused": 1, "undecided": 0})
    assert last.detail["fills"][0]["quantity"] == 150
    assert set(ModelCall.objects.values_list("mode", flat=True)) == {"replay"}


def test_a_half_judged_run_says_so_and_can_be_finished(owner_client, model):  # noqa: F811
    ModelLimits(rest_minutes=0).save()
    model.fails()
    run = play(owner_client, bars_file=bars_file(SAMSUNG))
    for unfinished in (True, False):
        owner_client.post(f"/replay/{run.pk}/", {"do": "models"})
        run_pending()
        run = Run.objects.latest("pk")
        for address in (f"/replay/{run.pk}/", f"/replay/?compare={run.pk}"):
            assert ("모델의 성적이 아닙니다" in owner_client.get(address).text) == unfinished
        model.always(buy(0.25))


def test_the_next_run_keeps_the_plan_file(owner_client):
    plans = SimpleUploadedFile("계획.csv", f"종목코드,목표비중\n{SAMSUNG},12".encode())
    first = play(owner_client, bars_file=bars_file(SAMSUNG), plans_file=plans)
    offered = owner_client.get("/replay/new/").context["form"].initial
    second = play(owner_client, source=offered["source"], plans=offered["plans"])
    assert second.pk != first.pk
    assert (second.request, second.state) == (first.request, "done")


def test_the_comparison_warns_of_a_split(owner_client):
    play(owner_client, bars_file=bars_file(SAMSUNG, closes=[*CLOSES, 2_000]))
    assert "30% 넘게 달라졌습니다" in owner_client.get("/replay/").text


def test_reversed_dates_are_a_form_error(owner_client):
    page = owner_client.post("/replay/new/", FORM | {"first": "2026-03-09", "last": "2026-03-02"})
    assert (list(page.context["form"].errors), Run.objects.count()) == (["last"], 0)
