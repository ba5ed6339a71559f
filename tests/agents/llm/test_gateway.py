from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine
from django.utils import timezone

from agents.llm import abandoned, allowance, gateway, rehearsal
from agents.llm.checks import checks
from agents.llm.gateway import NoDecision
from agents.llm.models import ModelCall
from agents.llm.outcomes import Outcome
from agents.llm.preferences import ModelLimits
from agents.llm.routing import AGENTS, Link, Routing
from approvals.models import Message
from tests.agents.llm.verdict import BUY, ask, recorded


def later(**length):
    return time_machine.travel(timezone.now() + timedelta(**length))


def answered_before_refusal(**options):
    for count in range(100):
        try:
            ask(**options)
        except NoDecision as refusal:
            assert refusal.capped
            return count
    raise AssertionError("never refused")


def test_an_installed_provider_is_not_used_until_switched_on(provider):
    fake = provider("claude_cli", ("answer", BUY))
    Routing().save()

    assert not any(map(gateway.has_model, AGENTS))
    with pytest.raises(NoDecision):
        ask()
    assert fake.seen == []
    assert [check.result for check in checks()] == ["skipped"]


def test_each_agent_has_its_own_order_and_model(provider):
    fake = provider("openai_compatible", ("answer", BUY))
    routing = Routing.load()
    routing.models["openai_compatible"] = "small"
    routing.chains |= {"manager": [Link(provider="openai_compatible", model="large")], "scout": []}
    routing.save()

    ask(agent="ticker")
    ask(agent="manager")

    assert [request["model"] for request in fake.seen] == ["small", "large"]
    assert not gateway.has_model("scout")
    assert [check.result for check in checks()] == ["ok", "warning"]


def test_a_provider_that_is_not_set_up_is_skipped(model):
    routing = Routing.load()
    routing.switched_on.add("claude_sdk")
    routing.chains["ticker"].insert(0, Link(provider="claude_sdk"))
    routing.save()
    model.answers(BUY)

    ask()

    assert recorded() == [("scripted", "answered")]
    assert checks()[0].result == "failed"


def test_an_invalid_answer_is_repaired_once_with_the_reason(model):
    model.answers({**BUY, "reason": "bad"}, BUY)

    reply = ask(check=lambda answer: answer.reason == "bad" and "Give a better reason.")

    assert "Give a better reason." in model.prompts[1]
    assert recorded() == [("scripted", "invalid"), ("scripted", "answered")]
    assert ModelCall.objects.get(pk=reply.call_id).previous.outcome == "invalid"


def test_when_all_fail_there_is_no_decision_and_one_notice_with_the_cause(provider):
    provider("codex_cli", ("quota", None))
    provider("claude_cli", ("logged out", None))

    for agent in ("ticker", "ticker", "manager"):
        with pytest.raises(NoDecision):
            ask(agent=agent)

    (notice,) = Message.objects.all()
    assert "Claude Code: 로그인 필요 · Codex: 사용량 소진" in notice.text


def test_a_failed_provider_rests_and_is_then_tried_again(model):
    model.answers(Outcome.TIMEOUT, BUY)
    with pytest.raises(NoDecision):
        ask()

    with later(minutes=9), pytest.raises(NoDecision, match="시간 초과"):
        ask(agent="manager")
    with later(minutes=11):
        assert ask().answer.action == "BUY"


def test_a_post_that_makes_the_scout_refuse_does_not_silence_other_agents(model):
    model.answers(Outcome.REFUSED, BUY)
    with pytest.raises(NoDecision):
        ask(agent="scout")

    assert ask(agent="ticker").answer.action == "BUY"


def test_the_days_calls_are_shared_out_with_their_reserves(model):
    model.always(BUY)
    with time_machine.travel("2026-03-04 23:00+09:00"):
        assert answered_before_refusal(agent="scout") == 15
        assert answered_before_refusal(agent="scout", priority="holding") == 5
        assert not Message.objects.exists()
        assert answered_before_refusal(agent="ticker") == 25
        assert not gateway.may_call("manager") and gateway.may_call("manager", "reserved")
        assert answered_before_refusal(agent="ticker", priority="reserved") == 15
        assert (len(model.prompts), Message.objects.count()) == (60, 1)
    with time_machine.travel("2026-03-05 00:00+09:00"):
        assert gateway.may_call("scout")


def test_the_dollar_cap_stops_the_metered_provider_only(model, provider):
    fake = provider("claude_sdk", ("answer", BUY))
    model.always(BUY)
    ask()

    ModelCall.objects.update(cost=Decimal("2.25"))
    assert [ask().provider, ask(priority="reserved").provider] == ["scripted", "claude_sdk"]
    ModelCall.objects.filter(pk=ModelCall.objects.first().pk).update(cost=Decimal("2.99"))
    assert ask(priority="reserved").provider == "scripted"
    assert len(fake.seen) == 2


def test_a_replay_is_marked_limited_cached_and_off_the_web(model):
    model.always(BUY)
    ModelLimits(daily_calls=0).save()

    with rehearsal.rehearsing("first", max_calls=1) as first:
        ask("one", web=True)
        with pytest.raises(NoDecision):
            ask("two")
    with rehearsal.rehearsing("second", max_calls=0) as second:
        assert ask("one").answer.action == "BUY"

    assert (first.calls, first.undecided, second.calls, second.reused) == (1, 1, 0, 1)
    assert [question.web for question in model.questions] == [False]
    assert list(ModelCall.objects.values_list("mode", "session_id")) == [("replay", "first")]
    assert (allowance.spent().calls, Message.objects.count()) == (0, 0)


def test_a_replays_answer_never_serves_a_real_question(model):
    model.answers(BUY, {**BUY, "action": "HOLD"})
    with rehearsal.rehearsing("run", max_calls=1):
        ask()

    assert ask().answer.action == "HOLD"


def test_a_replay_has_a_dollar_cap_of_its_own(provider):
    provider("claude_sdk", ("answer", BUY))
    with rehearsal.rehearsing("run", max_calls=10) as session:
        ask("one")
        ModelCall.objects.update(cost=3)
        with pytest.raises(NoDecision):
            ask("two")

    assert "US$3" in session.cause
    assert ask().answer.action == "BUY"


def test_a_replay_is_estimated_before_it_spends(provider):
    assert rehearsal.estimate("ticker", 100) is None
    provider("claude_sdk", ("answer", BUY))

    assert rehearsal.estimate("ticker", 100).dollars == Decimal("2.4")


def test_a_call_cut_short_by_a_crash_is_closed_once_no_answer_can_come(provider):
    provider("openai_compatible", ("answer", BUY))
    ask()
    ask()
    ModelCall.objects.filter(pk=ModelCall.objects.last().pk).update(outcome=Outcome.RUNNING)

    with later(minutes=4):
        abandoned.close()
    assert [outcome for _, outcome in recorded()] == [Outcome.ANSWERED, Outcome.RUNNING]
    with later(minutes=6):
        abandoned.close()
    assert [outcome for _, outcome in recorded()] == [Outcome.ANSWERED, Outcome.TIMEOUT]
