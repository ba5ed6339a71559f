import pytest
from msgspec.structs import replace

from agents.llm.outcomes import Outcome
from agents.llm.preferences import ModelLimits
from agents.manager import earnings
from agents.manager.models import EarningsNote, ResearchReport
from agents.manager.research.results import Results
from approvals.models import Message
from ledger import plans, records
from market.models import Statement
from tests.agents.manager.office import quarter
from tests.scene import HYNIX, SAMSUNG


@pytest.fixture(autouse=True)
def held(scene):
    scene.hold(SAMSUNG, 10)


@pytest.mark.parametrize(
    ("revenue", "profit", "effect"),
    [(120, 15, "강화"), (101, 9, "유지"), (90, -1, "약화"), (None, None, "판단 불가")],
)
def test_new_results_of_a_holding_get_one_note(revenue, profit, effect):
    for ticker in (SAMSUNG, HYNIX):
        quarter("202412", 100, 10, ticker, days_ago=30)
        quarter("202512", revenue, profit, ticker)
    Statement.objects.update(net_profit=1)  # a quarter with no figure at all is never stored
    earnings.attend()
    earnings.attend()
    assert list(EarningsNote.objects.values_list("ticker", "effect", "model")) == [
        (SAMSUNG, effect, "규칙 기반")
    ]
    sent = Message.objects.get(kind="report")
    assert sent.link == ResearchReport.objects.get(note__effect=effect).link
    assert f"투자 논리 {effect}" in sent.text


def test_the_first_download_of_history_is_not_news():
    quarter("202412", 100, 10)
    quarter("202512", 120, 15)
    earnings.attend()
    assert not EarningsNote.objects.exists()


def test_the_model_is_given_the_thesis_and_a_failure_waits_a_day(scene, model):
    ModelLimits(rest_minutes=0).save()
    plans.edit(replace(records.load_plans()[SAMSUNG], thesis="HBM 점유율 회복"))
    quarter("202412", 100, 10, days_ago=30)
    quarter("202512", 120, 15)
    model.answers(
        Outcome.TIMEOUT,
        {"effect": "유지", "summary": "점유율은 알 수 없습니다.", "check_next": "출하량"},
        Outcome.TIMEOUT,
    )
    earnings.attend()
    earnings.attend()
    assert (len(model.prompts), EarningsNote.objects.count()) == (1, 0)
    scene.wait(days=1)
    earnings.attend()
    assert "HBM 점유율 회복" in model.prompts[1]
    assert "매출 120억원(전년 대비 +20.0%)" in model.prompts[1]
    assert EarningsNote.objects.get().summary == "점유율은 알 수 없습니다."
    assert (
        Message.objects.get(kind="report").link == f"/reviews/stocks/{SAMSUNG}/"
    )  # with no report, the note alone


def test_large_figures_are_written_in_jo():
    quarter("202512", 16_243, -20_000)
    results = Results(list(Statement.objects.all()))
    assert results.headline == "2025년 12월 분기 매출 1조 6,243억원, 영업이익 -2조원"
