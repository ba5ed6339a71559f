from decimal import Decimal

import pytest

from agents.llm.outcomes import Outcome
from agents.scan.model_staff import LiveStaff
from agents.scan.urgent import find_capacity
from agents.strategy.situation import Candidate, Situation
from agents.ticker.rules import Judgement
from approvals import intake
from approvals.intake import RULES_LABEL, Evidence, Kind, Status
from installation import clock
from ledger import records
from ledger.models import AnchorOverride, PlanRow
from ledger.terms import Side
from tests.agents.scan.staging import WEAK, buy, fire, logged, rotate, sell
from tests.scene import EPIS, HYNIX, SAMSUNG

CANDIDATE = buy(1.0, EPIS)
ROTATION = rotate({EPIS: 8}, {HYNIX: 22})
NO_CHANGE = rotate({}, rotation_approve=False)


def anchors():
    return {ticker: plan.anchor for ticker, plan in records.load_plans().items()}


def legs(card):
    return [(leg.ticker, leg.side, round(leg.weight_after)) for leg in card.legs]


def test_a_rotation_is_one_card_and_changes_nothing_until_approved(scene, model):
    scene.hold(HYNIX, 59)
    book = scene.book
    model.answers(CANDIDATE, ROTATION)

    (card,) = fire(scene, EPIS)

    assert card.draft.kind is Kind.ROTATION
    assert legs(card) == [(HYNIX, Side.SELL, 22), (EPIS, Side.BUY, 8)]
    assert (scene.book, anchors()) == (book, {SAMSUNG: 30, HYNIX: 30, EPIS: 0})
    assert logged() == [("ticker", "candidate"), ("strategy", "card")]
    assert len(model.prompts) == 2  # the second pass came from the cache

    scene.approve(card)

    assert scene.card(card.number).status is Status.FILLED
    assert anchors() == {SAMSUNG: 30, HYNIX: 22, EPIS: 8}
    history = AnchorOverride.objects.filter(proposal=card.number).values_list("ticker", "before", "after")
    assert set(history) == {(HYNIX, 30, 22), (EPIS, 0, 8)}
    assert PlanRow.objects.get(ticker=HYNIX).owner_anchor == 30


def test_a_weaker_watchlist_signal_is_only_logged(scene, model):
    model.answers(buy(0.5, EPIS))

    assert fire(scene, EPIS) == []
    assert (logged(), len(model.prompts)) == ([("ticker", "skip")], 1)


@pytest.mark.parametrize(("seconds", "result"), [(299, "skip"), (300, "hold")])
def test_the_strategy_agent_is_called_once_in_300_seconds(scene, model, seconds, result):
    model.always(lambda prompt: NO_CHANGE if "[T]" in prompt else CANDIDATE)
    fire(scene, EPIS)
    scene.wait(seconds=seconds)

    fire(scene, EPIS)

    assert logged()[-1] == ("strategy", result)
    assert sum("[T]" in prompt for prompt in model.prompts) == (2 if result == "hold" else 1)


@pytest.mark.parametrize(
    "answer",
    [
        rotate({"035420": 8}),
        rotate({EPIS: 8}, names={EPIS: "삼성전자"}),
        rotate({SAMSUNG: 31}),
        rotate({EPIS: 8}, {EPIS: 0}),
        rotate({EPIS: 8}, {HYNIX: 40}),
        rotate({EPIS: 8}, rationale="SK하이닉스(005930)를 줄입니다."),
        Outcome.TIMEOUT,
    ],
)
def test_a_wrong_or_missing_budget_is_no_decision(scene, model, answer):
    model.answers(CANDIDATE)
    model.always(answer)

    assert fire(scene, EPIS) == []
    assert logged()[-1] == ("strategy", "failed")


def test_a_budget_past_the_principles_is_brought_back_within_them(scene, model):
    model.answers(CANDIDATE, rotate({EPIS: 80}, cash_target=0))

    (card,) = fire(scene, EPIS)

    assert card.draft.anchors == dict.fromkeys((SAMSUNG, HYNIX, EPIS), Decimal("28.33"))


def test_the_buy_is_forced_when_a_late_second_pass_holds(scene, model):
    def slowly(prompt):
        scene.wait(minutes=6)
        return ROTATION

    model.answers(CANDIDATE, slowly, buy(0, EPIS, action="HOLD"))

    (card,) = fire(scene, EPIS)

    assert "Anchor (target weight): 8% of equity" in model.prompts[2]
    assert legs(card) == [(EPIS, Side.BUY, 2)]


def test_a_rotation_does_not_swallow_a_waiting_sell_signal(scene, model):
    scene.hold(HYNIX, 59)
    model.answers(CANDIDATE, ROTATION, sell(1, HYNIX))

    rotation, sale = fire(scene, EPIS, (HYNIX, Side.SELL))

    assert (legs(rotation), legs(sale)) == ([(EPIS, Side.BUY, 8)], [(HYNIX, Side.SELL, 0)])


def test_nothing_is_sold_to_fund_less_than_one_share(scene, model):
    scene.hold(HYNIX, 59)
    model.answers(CANDIDATE, rotate({EPIS: 0.01}, {HYNIX: 22}))

    assert fire(scene, EPIS) == []
    assert logged()[-1] == ("strategy", "skip")


def test_changing_nothing_raises_nothing_and_the_prompt_shows_the_cash_target(scene, model):
    model.answers(CANDIDATE, rotate({}, rotation_approve=False, cash_target=60))

    assert fire(scene, EPIS) == []
    assert "Cash target: 15%" in model.prompts[-1]
    assert "leaves 25% for new anchors" in model.prompts[-1]


def test_a_risk_off_cash_target_is_a_card_too(scene, model):
    model.answers(CANDIDATE, rotate({}, cash_target=60, market_sentiment="risk_off"))

    (card,) = fire(scene, EPIS)

    assert (card.draft.kind, card.draft.anchors) == (Kind.REBALANCE, {SAMSUNG: 20, HYNIX: 20})


def test_the_prompt_holds_ticker_strengths_and_the_sdk_gets_read_only_tools(scene, provider):
    scene.hold(HYNIX, 10)
    fire(scene, SAMSUNG, reading=WEAK)
    fake = provider(
        "claude_sdk", ("tool", {"name": "portfolio", "input": {}}), ("answer", ROTATION.model_dump())
    )
    staff, now = LiveStaff(), clock.now()

    staff.advise(
        Situation(now, intake.portfolio(), [Candidate(EPIS, Judgement(Decimal(1), ""))], staff.recall(now))
    )

    asked, _, looked_up = fake.seen[-1]["messages"]
    assert "005930 삼성전자: vwap_ema, anchor 30%, held 0.0%, strength 0.25" in asked["content"]
    assert "10주 보유" in looked_up["content"][0]["content"]


def test_the_urgent_chain_raises_a_rotation_and_then_waits_for_the_owner(scene, model):
    model.answers(ROTATION)
    post = Evidence("scout_signal", "스카우트 신호", 7)

    capacity = find_capacity(EPIS, 1.0, "수주 공시", [post])

    assert post in scene.card(capacity.card).draft.evidence
    scene.wait(minutes=10)
    assert find_capacity(SAMSUNG, 1.0, "수주 공시", []).card is None
    assert len(model.prompts) == 1


@pytest.fixture
def full(scene):
    """The anchors leave no room."""
    PlanRow.objects.filter(ticker=SAMSUNG).update(anchor=55, strategy="thesis")
    return scene


def test_rules_use_spare_room_first_and_say_what_they_are(scene):
    (card,) = fire(scene, EPIS)

    assert (card.draft.anchors, card.draft.model) == ({EPIS: 8}, RULES_LABEL)


def test_rules_keep_a_full_portfolio_until_a_plan_has_gone_idle(full):
    assert fire(full, EPIS) == []
    full.wait(days=7)

    (card,) = fire(full, EPIS)

    assert card.draft.anchors == {HYNIX: 22, EPIS: 8}


def test_rules_reduce_a_weak_plan_and_rotate_at_most_every_three_days(full):
    fire(full, HYNIX, reading=WEAK)
    (card,) = fire(full, EPIS)
    full.wait(seconds=10)
    full.type(f"{card.number}번 반려")

    full.wait(days=2)
    assert fire(full, EPIS) == []
    full.wait(days=1)
    assert fire(full, EPIS)[0].draft.anchors == card.draft.anchors == {HYNIX: 22, EPIS: 8}
