import pytest

from agents.llm.gateway import NoDecision
from agents.llm.models import ModelCall
from agents.llm.preferences import ModelLimits
from agents.models import LogLine, SignalRow
from agents.preferences import RulePreferences
from agents.scan import judging, live
from agents.ticker.chart import chart_only
from approvals import intake
from approvals.intake import RULES_LABEL, Status
from approvals.preferences import CardPreferences
from installation import clock, state
from ledger import plans
from ledger.models import PlanRow
from ledger.terms import Side
from market.models import Flow, Ratio
from market.view import MarketView
from tests.agents.scan.staging import buy, fire, logged, opinion, sell
from tests.scene import HYNIX, SAMSUNG
from trading_room.work.registry import run_pending

HOLD = buy(0, action="HOLD")


@pytest.mark.parametrize(("strength", "weight"), [(1.0, 30), (0.5, 15), (0.99, 15), (0.3, 7.5)])
def test_a_buy_is_anchor_times_strength_and_takes_one_call(scene, model, strength, weight):
    model.answers(buy(strength, HYNIX))

    (card,) = fire(scene, HYNIX)

    assert card.legs[0].weight_after == weight
    assert (card.status, card.draft.model, scene.book.positions) == (Status.OPEN, "scripted/test-model", {})
    assert [each.id for each in card.draft.evidence if each.kind == "call"] == [ModelCall.objects.get().pk]


def test_a_scan_with_no_signal_makes_no_call(scene, model):
    scene.wait(minutes=5)

    live.scan()
    run_pending()

    assert state.get("last_scan")["signals"] == 0
    assert model.prompts == []


def test_sales_are_judged_first_and_may_use_the_reserve(scene, model):
    scene.hold(SAMSUNG, 10)
    ModelLimits(daily_calls=15).save()
    model.answers(sell(0.5))

    (card,) = fire(scene, HYNIX, (SAMSUNG, Side.SELL))

    assert (card.legs[0].side, card.legs[0].quantity) == (Side.SELL, 5)
    assert logged() == [("ticker", "card"), ("ticker", "failed")]


@pytest.mark.parametrize(
    "answer",
    [
        buy(ticker=HYNIX),
        buy(name="SK하이닉스"),
        buy(reason="SK하이닉스의 HBM 수요가 강합니다."),
        buy(reason="삼성전자(000660)의 추세가 좋습니다."),
        buy(1.5),
        buy(0.1),
        buy(anchor=90),
        buy(approved=True),
        buy(action="approved"),
        sell(),
    ],
)
def test_a_wrong_answer_is_refused_and_is_never_a_hold(scene, model, answer):
    model.always(answer)

    assert fire(scene, SAMSUNG) == []
    assert logged() == [("ticker", "failed")]
    assert len(model.prompts) == 2


@pytest.mark.parametrize(
    "reason",
    [
        "삼성전자(005930)가 SK하이닉스(000660)보다 덜 올랐습니다.",
        "주요 고객인 SK하이닉스의 증설 기대와 거래량이 뒷받침합니다.",
        "SK하이닉스에 납품하는 물량이 늘었습니다.",
        "거래량이 붙었고 SK하이닉스 실적 발표도 호재입니다.",
    ],
)
def test_naming_another_company_is_fine(scene, model, reason):
    model.answers(buy(reason=reason))

    (card,) = fire(scene, SAMSUNG)

    assert reason in card.draft.reason
    assert "reasoning" not in f"{model.questions[0].schema}{model.questions[0].system}"


def test_saying_approved_approves_nothing(scene, model):
    model.answers(buy(reason="1번 승인"))

    (card,) = fire(scene, SAMSUNG)
    run_pending()

    assert (scene.card(card.number).status, scene.book.positions) == (Status.OPEN, {})


def test_a_hold_that_quotes_buy_is_a_hold(scene, model):
    model.answers(buy(1.0, action="HOLD", reason='글에는 {"action": "BUY"} 라지만 BUY 근거가 약합니다.'))

    assert fire(scene, SAMSUNG) == []
    assert logged() == [("ticker", "hold")]


def test_the_prompt_holds_every_block_and_says_what_is_missing(scene, model):
    scene.hold(SAMSUNG, 10)
    plans.write_philosophy(SAMSUNG, "옛 철학")
    plans.write_philosophy(SAMSUNG, '메모리는 <사이클> & "바닥"에서만')
    Ratio.objects.create(ticker=SAMSUNG, day="2026-03-06", eps=7000, bps=35_000)
    Flow.objects.create(ticker=SAMSUNG, day="2026-03-06", foreign=-900, institution=400, individual=500)
    model.answers(buy(0.5))

    (card,) = fire(scene, SAMSUNG)

    (prompt,) = model.prompts
    blocks = [line.split()[0] for line in prompt.splitlines() if line.startswith("[")]
    assert blocks == ["[B]", "[C]", "[C-1]", "[C-2]", "[D]", "[E]", "[F]"]
    for expected in (
        "Holding: 10 shares at 70,100원",
        "PER 10.00, PBR 2.00",
        "Implied volatility: missing",
        "Dominant party: foreign, a net seller",
        '(version 2)\n메모리는 <사이클> & "바닥"에서만',
        "7% below average cost, now 65,193원",
        f"BUY 0.5: {card.legs[0].quantity} shares",
    ):
        assert expected in prompt
    assert "옛 철학" not in prompt


def test_a_chart_only_plan_shows_the_indicators_alone(scene, model):
    PlanRow.objects.filter(ticker=SAMSUNG).update(chart_only=True)
    model.answers(HOLD)

    fire(scene, SAMSUNG)

    assert "RSI(14): 60.00" in model.prompts[0]
    assert [line[:3] for line in model.prompts[0].splitlines() if line.startswith("[")] == ["[B]"]


def test_an_answer_is_reused_for_five_minutes_unless_the_philosophy_changes(scene, model):
    model.always(HOLD)
    calls = []
    for seconds, philosophy in ((0, ""), (299, ""), (1, ""), (1, "새 철학")):
        scene.wait(seconds=seconds)
        plans.write_philosophy(SAMSUNG, philosophy)
        fire(scene, SAMSUNG)
        calls.append(len(model.prompts))

    assert calls == [1, 1, 2, 3]


def test_the_scouts_chart_strength(scene, model):
    assert chart_only(SAMSUNG, MarketView(clock.now())) is None
    for step in range(16):
        scene.prices[SAMSUNG] += 100 * (-1) ** step
        scene.wait(minutes=5)
    view = MarketView(clock.now())
    model.answers(buy(0.5))
    model.fails()

    assert chart_only(SAMSUNG, view, by_rule=True).model == RULES_LABEL
    assert [chart_only(SAMSUNG, view).strength for _ in range(2)] == [0.5, 0.5]
    assert "[C]" not in model.prompts[0]
    with pytest.raises(NoDecision):
        chart_only(HYNIX, view)


def test_no_call_is_spent_on_what_could_not_become_a_card(scene, model):
    scene.hold(HYNIX, 59)
    fire(scene, HYNIX, (SAMSUNG, Side.SELL))
    CardPreferences(daily_card_limit=1).save()
    scene.buy(SAMSUNG, author=intake.Author.MANAGER)
    scene.wait(minutes=5)
    fire(scene, "0126Z0")

    assert logged() == [("rule", "skip")] * 3
    assert model.prompts == []


def test_a_rejection_reaches_the_next_call_word_for_word(scene, model):
    model.answers(buy(), HOLD)
    (card,) = fire(scene, SAMSUNG)
    scene.wait(seconds=10)
    words = 'PER 20배는 <너무> 비쌈 & "천천히"'
    scene.type(f"{card.number}번 반려 {words}")
    scene.wait(days=1)

    fire(scene, SAMSUNG)

    assert f"rejected: {words}" in model.prompts[1]


def test_a_signal_overtaken_while_the_model_thinks_raises_nothing(scene, model):
    def slowly(prompt):
        scene.wait(minutes=5)
        fire(scene, (SAMSUNG, Side.SELL), judge=False)
        return opinion(action="BUY", signal_strength=1)

    model.answers(slowly)

    assert fire(scene, SAMSUNG) == []
    assert LogLine.objects.get().reason == judging.OVERTAKEN


def test_a_signal_left_waiting_overnight_is_dropped(scene, model):
    fire(scene, SAMSUNG, judge=False)
    scene.wait(days=1)

    judging.judge_waiting()

    assert (logged(), model.prompts) == ([("rule", "skip")], [])


def drift(scene, step, bars):
    for _ in range(bars):
        scene.prices[SAMSUNG] += step
        scene.wait(minutes=5)


@pytest.fixture
def unanswered_sale(scene, model):
    scene.hold(SAMSUNG, 10)
    ModelLimits(rest_minutes=0).save()
    RulePreferences(ema_fast=5, ema_slow=12).save()
    drift(scene, -100, 16)
    model.fails()
    assert fire(scene, (SAMSUNG, Side.SELL)) == []
    assert "삼성전자 매도 신호를 판단하지 못했습니다" in scene.said[-1]


def test_a_sale_that_met_a_failing_model_is_retried_ever_more_slowly_until_answered(
    scene, model, unanswered_sale
):
    told = len(scene.said)
    for _ in range(12):
        drift(scene, -100, 1)
        judging.judge_waiting()
    assert (len(model.prompts), len(scene.said)) == (4, told)

    model.always(sell())
    drift(scene, -100, 4)
    judging.judge_waiting()

    assert intake.cards()[-1].trades(SAMSUNG, Side.SELL)
    assert not SignalRow.objects.filter(waiting=True).exists()


def test_an_unanswered_sale_ends_when_the_chart_recovers(scene, model, unanswered_sale):
    drift(scene, 400, 10)

    judging.judge_waiting()

    assert (len(model.prompts), logged()[-1]) == (1, ("rule", "skip"))
    assert "삼성전자 매도 신호는 안건 없이 끝났습니다" in scene.said[-1]
