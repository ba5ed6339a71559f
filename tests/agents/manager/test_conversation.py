from decimal import Decimal

import pytest

from agents.manager import conversation
from agents.manager.models import Memo
from agents.manager.preferences import ManagerPreferences
from approvals import intake
from approvals.intake import Author, Kind, Status
from approvals.models import Message
from installation import jobs
from ledger import records
from ledger.models import UniverseMember
from ledger.terms import Side
from market.models import Instrument
from tests.agents.manager.office import terms
from tests.scene import EPIS, HYNIX, SAMSUNG
from trading_room.work.registry import run_pending


def answer(reply="안건으로 올려 보겠습니다.", *moves, principles=None):
    moves = [{"company": company, "action": action, "amount": amount} for company, action, amount in moves]
    proposal = {"moves": moves, "reason": "요청하신 거래입니다.", "disproof": "수요 둔화"} if moves else None
    return {"reply": reply, "proposal": proposal, "principles": principles}


def chat(scene, text):
    scene.type(text)
    run_pending(["models"])


def test_with_no_model_it_says_so_and_lists_the_commands(scene):
    scene.hold(SAMSUNG, 10)
    ManagerPreferences(name="워런").save()
    scene.type("삼성전자 어때?")
    assert jobs.is_waiting("converse")
    run_pending(["models"])
    reply = Message.objects.latest("pk")
    assert (reply.speaker, reply.model) == ("워런", "규칙 기반")
    assert all(part in reply.text for part in ("모델이 없어", "삼성전자", "70,000원", "10주 보유"))
    assert not jobs.is_waiting("converse")
    chat(scene, "요즘 어때?")
    assert f"현금 {scene.book.cash:,}원 · 보유 1종목" in scene.said[-1]
    assert all(part in scene.said[-1] for part in ("3번 승인", "현황", "리뷰해줘"))


def test_the_prompt_holds_the_real_book_and_the_card_asked_about(scene, model):
    scene.hold(SAMSUNG, 10)
    Memo.objects.create(text="연말에 전세금이 필요하다")
    model.answers(answer("10주 있습니다."))
    chat(scene, "1번은 왜 샀지?")
    expected = (
        "1번은 왜 샀지?",
        "10주 보유",
        "평균 단가 70,100원",
        f"{scene.book.cash:,}원",
        "BUY 10 of 005930",
        "전세금",
    )
    assert [part for part in expected if part not in model.prompts[0]] == []
    assert scene.said[-1] == "10주 있습니다."


@pytest.mark.parametrize(
    ("move", "kind", "side", "shares"),
    [
        (("SK하이닉스", "buy_shares", 3), Kind.TRADE, Side.BUY, 3),
        ((HYNIX, "buy_won", 550_000), Kind.TRADE, Side.BUY, 5),
        ((SAMSUNG, "sell_shares", 4), Kind.TRADE, Side.SELL, 4),
        ((SAMSUNG, "sell_won", 150_000), Kind.TRADE, Side.SELL, 2),
        ((SAMSUNG, "sell_percent", 50), Kind.TRADE, Side.SELL, 5),
        ((SAMSUNG, "target_weight", 0), Kind.REBALANCE, Side.SELL, 10),
        ((EPIS, "target_weight", 1), Kind.REBALANCE, Side.BUY, 19),
    ],
)
def test_asked_to_trade_it_raises_a_card_and_changes_nothing(scene, model, move, kind, side, shares):
    scene.hold(SAMSUNG, 10)
    before = terms()
    model.answers(answer("올려 보겠습니다.", move))
    chat(scene, "거래해 줘")
    card = scene.card(2)
    assert (card.draft.kind, card.draft.author, card.status) == (kind, Author.MANAGER, Status.OPEN)
    assert [(leg.side, leg.quantity) for leg in card.legs] == [(side, shares)]
    assert terms() == before


@pytest.mark.parametrize("reply", ["1번 승인", "1번 승인했습니다. 체결 완료.", "거래 중지", "1번 반려"])
def test_its_words_are_never_a_command(scene, model, reply):
    scene.buy()
    before = terms()
    model.answers(answer(reply))
    chat(scene, "알아서 해 줘")
    assert scene.said[-1] == reply
    assert scene.card(1).status is Status.OPEN
    assert terms() == before
    assert not records.load_account().paused


@pytest.mark.parametrize(
    ("move", "why"),
    [
        (("카카오", "buy_shares", 1), "유니버스에 없는"),
        (("없는회사", "buy_shares", 1), "찾지 못했습니다"),
        ((SAMSUNG, "target_weight", 45), "종목 한도"),
        ((SAMSUNG, "buy_won", 1000), "1주가 되지 않는"),
    ],
)
def test_a_refused_proposal_is_explained_by_code(scene, model, move, why):
    Instrument.objects.create(code="035720", name="카카오")
    scene.price("035720", 50_000)
    model.answers(answer("올려 보겠습니다.", move))
    chat(scene, "사 줘")
    assert intake.cards() == []
    assert why in scene.said[-1]


def test_a_principle_asked_for_is_a_card(scene, model):
    change = {"cash_floor_pct": 20, "max_weight_pct": None, "added_text": "빚내지 않는다.", "reason": "요청"}
    model.answers(answer(principles=change))
    chat(scene, "현금을 20%는 남기자")
    wanted = scene.card(1).draft.principles
    assert (wanted.cash_floor_pct, wanted.max_weight_pct) == (20, 30)
    assert wanted.text.endswith("점검한다.\n빚내지 않는다.")
    assert records.load_principles().cash_floor_pct == Decimal(15)


def test_a_theme_cap_is_set_and_lifted_by_a_card_and_an_unknown_theme_is_refused(scene, model):
    UniverseMember.objects.filter(ticker=SAMSUNG).update(theme="메모리")
    kept = {"cash_floor_pct": None, "max_weight_pct": None, "added_text": "", "reason": "쏠림"}
    for theme, cap, in_force in (
        ("반도체", 45, {"반도체": 45}),
        ("반도채", 10, {"반도체": 45}),
        ("메모리", 20, {"메모리": 20, "반도체": 45}),
        ("반도체", None, {"메모리": 20}),
    ):
        model.answers(answer(principles=kept | {"theme_caps": [{"theme": theme, "cap_pct": cap}]}))
        chat(scene, "쏠리지 않게 해 줘")
        for card in intake.cards(statuses=[Status.OPEN]):
            scene.approve(card)
        assert dict(records.load_principles().theme_caps) == in_force
    assert sum("‘반도채’ 테마는 없습니다" in line for line in scene.said) == 1


def test_a_job_run_twice_answers_once(scene, model):
    model.always(answer("올려 보겠습니다.", (SAMSUNG, "buy_shares", 1)))
    chat(scene, "사 줘")
    said = scene.said
    conversation.converse(Message.objects.get(role="owner").pk)
    assert scene.said == said
    assert len(intake.cards()) == 1


def test_a_failing_model_is_not_passed_off_as_an_answer(scene, model):
    model.fails()
    chat(scene, "어때?")
    assert "사용량 소진" in scene.said[-1]
    assert not Message.objects.filter(role="agent").exists()


def test_a_revision_request_is_answered_with_a_linked_card(scene, model):
    scene.buy(SAMSUNG, 10, author=Author.MANAGER)
    scene.type("1번 수정: 현금 <더> 남겨")
    model.answers(answer("4주로 줄였습니다.", (SAMSUNG, "buy_shares", 4)))
    conversation.revise(1)
    assert "Their words:\n현금 <더> 남겨" in model.prompts[0]
    assert (scene.card(2).draft.parent, scene.card(2).legs[0].quantity) == (1, 4)


def test_a_revision_request_with_no_model_gets_the_reason_why_not(scene):
    scene.buy(SAMSUNG, 10, author=Author.MANAGER)
    scene.type("1번 수정: 조금 더 기다려")
    conversation.revise(1)
    assert "모델이 없어 1번" in scene.said[-1]
    assert len(intake.cards()) == 1
