from datetime import date
from unittest.mock import Mock

import pytest

from agents.manager import conversation, errands, reporting, requests
from agents.manager.models import Memo, Review
from approvals.models import Message
from installation import clock, jobs
from ledger import records
from ledger.models import UniverseMember
from market.models import Instrument, Profile
from tests.agents.manager.test_conversation import answer, chat
from tests.scene import HYNIX, SAMSUNG
from trading_room.work.registry import run_pending

KAKAO = "035720"


@pytest.fixture
def kakao(scene):
    Instrument.objects.create(code=KAKAO, name="카카오")


@pytest.mark.parametrize(
    ("words", "name"),
    [
        *((each.example, each.name) for each in errands.ERRANDS),
        ("보유 종목 리뷰 좀 해 주세요.", "review"),
        ("새 종목 발굴해 줘!", "discover"),
        ("메모：리뷰해줘", "memo"),
        ("카카오를 관심종목에 추가해줘", "watch"),
        ("카카오 관심 해제", "unwatch"),
        ("지난달 수익률 어때?", "performance"),
        ("리뷰하지 마", None),
        ("지난 리뷰 어땠어?", None),
        ("발굴은 어떻게 해?", None),
        ("카카오 지켜봐야 할까?", None),
        ("삼성전자 이번 달 수익률", None),
    ],
)
def test_only_a_whole_request_is_understood_by_code(db, words, name):
    Instrument.objects.create(code="NVDA", name="엔비디아", market="US")
    found = errands.understood(words)
    assert (found and found[0].name) == name


def test_a_review_asked_for_on_telegram_is_started_and_reported(scene):
    chat(scene, "리뷰해줘")
    assert not requests.is_open("review")
    scene.hold(SAMSUNG, 10)

    scene.type("리뷰해줘", channel="telegram")
    conversation.converse(Message.objects.filter(role="owner").latest("pk").pk)

    assert requests.is_open("review")
    chat(scene, "성과")
    assert Message.objects.filter(link=f"/reviews/{Review.objects.get().pk}/").exists()


def test_discovery_is_started_with_no_model_call(scene, model):
    scene.type("발굴해줘")
    conversation.converse(Message.objects.get(role="owner").pk)
    assert requests.is_open("discovery")
    assert not model.prompts


def test_a_memo_is_kept_once_in_the_owners_words(scene):
    chat(scene, "메모: 하이닉스는 <HBM> 점유율을\n보자.")
    conversation.converse(Message.objects.get(role="owner").pk)
    assert list(Memo.objects.values_list("ticker", "text")) == [(HYNIX, "하이닉스는 <HBM> 점유율을\n보자.")]
    assert not jobs.is_waiting("converse")


def test_watching_is_undone_by_chat_but_a_holding_stays(scene, kakao):
    scene.hold(SAMSUNG, 10)
    chat(scene, "카카오 지켜봐줘")
    assert records.load_plans()[KAKAO].anchor == 0
    chat(scene, "카카오랑 삼성전자 관심 종목에서 빼줘")
    assert {KAKAO, SAMSUNG} <= records.load_plans().keys()
    chat(scene, "카카오 관심 종목에서 빼줘")
    assert KAKAO not in records.load_plans()
    chat(scene, "없는회사 지켜봐줘")
    assert "찾지 못했습니다" in scene.said[-1]


def test_the_months_result_is_worked_out_by_code(scene):
    scene.hold(SAMSUNG, 50)
    scene.price(SAMSUNG, 77_000)
    profit = scene.book.cash + 50 * 77_000 - 20_000_000
    chat(scene, "이번 달 성과")
    assert f"수익률 {profit / 200_000:+.2f}% · 손익 {profit:+,}원" in scene.said[-1]
    assert f"삼성전자 {profit:+,}원" in scene.said[-1]
    chat(scene, "지난달 성과")
    assert "거래일이 없습니다" in scene.said[-1]


def test_spans_cross_the_turn_of_a_year():
    assert errands._days("지난달", date(2026, 1, 2)) == (date(2025, 12, 1), date(2025, 12, 31))
    assert errands._days("지난주", date(2026, 1, 2)) == (date(2025, 12, 22), date(2025, 12, 28))


def test_a_model_may_choose_an_errand_only_if_the_owner_spoke_of_it(scene, kakao, model):
    model.always(answer("알겠습니다.") | {"errands": ["watch", "memo", "approve"]})
    chat(scene, "카카오 공시에 뭐라고 써 있어?")
    assert KAKAO not in records.load_plans()
    chat(scene, "카카오가 눈에 밟히네, 앞으로 지켜보자")
    assert KAKAO in records.load_plans()
    assert not Memo.objects.exists()


def test_exposure_is_told_on_request_and_by_a_review_on_rules_which_keeps_a_fund(scene):
    fund = {"source": "네이버", "is_fund": True, "tracks": "코스피 200"}
    Profile.objects.create(ticker=HYNIX, seen_at=clock.now(), description=fund)
    scene.hold(SAMSUNG, 40)
    scene.hold(HYNIX, 52)
    UniverseMember.objects.update(theme="메모리")

    chat(scene, "어디에 몰려 있어?")
    assert "반도체 40%(2종목)" in scene.said[-1]
    chat(scene, "리뷰해줘")
    run_pending()
    assert "반도체 2종목이 총자산의 40%" in scene.said[-1] and "유지: SK하이닉스" in scene.said[-1]


def test_a_report_fetches_even_a_stock_that_is_followed(scene, monkeypatch):
    scene.hold(SAMSUNG, 1)
    asked = []
    monkeypatch.setattr(reporting, "clock", Mock(wraps=clock, is_simulated=lambda: False))
    monkeypatch.setattr(reporting.collect, "fetch", lambda ticker, _: asked.append(ticker) or [])
    chat(scene, "삼성전자 분석해줘")
    run_pending()
    assert asked == [SAMSUNG]
