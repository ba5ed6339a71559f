import re
import subprocess
import time
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from django.utils import timezone

from agents.llm import resting
from agents.llm.gateway import Answer, NoDecision, Tool
from agents.llm.models import ModelCall
from agents.llm.preferences import ModelLimits
from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.routing import Routing
from installation import secrets
from tests.agents.llm.verdict import BUY, ask, recorded
from tests.fakes.dripping import dripping
from tests.fakes.model_api import API_KEY
from tests.fakes.model_cli import FOUND_URL
from tests.isolation import ROOT

CLIS = ["claude_cli", "codex_cli", "gemini_cli"]
APIS = ["claude_sdk", "openai_compatible"]
FAILURES = [
    *((name, "logged out", ["logged_out"]) for name in CLIS + APIS),
    *((name, "quota", ["quota"]) for name in CLIS + APIS),
    *((name, "overloaded", ["error"]) for name in CLIS + APIS),
    *((name, "garbage", ["error"]) for name in CLIS + APIS),
    *((name, "cut off", ["invalid", "invalid"]) for name in CLIS + APIS),
    *((name, "refusal", ["refused"]) for name in ["claude_cli", *APIS]),
    *((name, "refusal", ["invalid", "invalid"]) for name in ["codex_cli", "gemini_cli"]),
    *((name, "quota as success", ["quota"]) for name in ["claude_cli", "gemini_cli"]),
    *((name, "used a tool", ["error"]) for name in ["codex_cli", "gemini_cli"]),
    ("claude_cli", "api key login", ["logged_out"]),
    ("codex_cli", "stops after progress", ["error"]),
    ("codex_cli", "started an agent", ["error"]),
    ("claude_sdk", "no credit", ["quota"]),
    ("claude_sdk", "spend limit", ["quota"]),
]


@pytest.mark.parametrize("name", CLIS + APIS)
def test_the_final_answer_is_taken_not_the_progress_message_before_it(provider, name):
    provider(name, ("answer", BUY))

    reply = ask("/clear")

    assert (reply.answer.model_dump(), reply.provider) == (BUY, name)
    call = ModelCall.objects.get()
    assert (call.input_tokens, call.output_tokens, call.model) == (900, 40, PROVIDERS[name].default_model)
    assert call.metered == (name == "claude_sdk")


@pytest.mark.parametrize(("name", "scene", "outcomes"), FAILURES)
def test_each_failure_moves_on_to_the_next_provider(model, provider, name, scene, outcomes):
    provider(name, (scene, BUY))
    model.answers(BUY)

    assert ask().provider == "scripted"
    assert recorded() == [*((name, outcome) for outcome in outcomes), ("scripted", "answered")]
    assert not ModelCall.objects.filter(error__contains="fake refuses").exists()
    assert not ModelCall.objects.filter(error__contains=API_KEY).exists()
    for shown in ModelCall.objects.exclude(outcome__in=["invalid", "answered"]):
        assert re.match(r"[가-힣][^{}]*\Z", shown.error)


@pytest.mark.parametrize("name", CLIS + APIS)
def test_a_hang_moves_on(model, provider, name):
    provider(name, ("hang", None))
    ModelLimits(timeout_seconds=0.1).save()
    model.answers(BUY)

    ask()

    assert recorded() == [(name, "timeout"), ("scripted", "answered")]


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_a_hung_cli_and_its_child_are_ended(provider):
    fake = provider("claude_cli", ("hang", None))
    for patience in (0.3, 2, 10):  # on a busy machine it may be ended before it has started its child
        ModelLimits(timeout_seconds=patience, rest_minutes=0).save()
        with pytest.raises(NoDecision, match="시간 초과"):
            ask()
        if fake.hung_pids:
            break

    deadline = time.monotonic() + 10
    while any(map(alive, fake.hung_pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert [alive(pid) for pid in fake.hung_pids] == [False, False]


@pytest.mark.parametrize("name", CLIS)
def test_a_cli_is_given_no_secret_and_reads_no_mentioned_file(provider, monkeypatch, tmp_path, name):
    keys = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY", "KIS_APP_SECRET"]
    for key in [*keys, "TELEGRAM_BOT_TOKEN", "DATABASE_URL", "CLAUDE_CODE_USE_BEDROCK", "ANYTHING_ELSE"]:
        monkeypatch.setenv(key, "must-not-leak")
    (tmp_path / "diary.txt").write_text("private words")
    fake = provider(name, ("answer", BUY))

    ask(f"속보 @{tmp_path}/diary.txt 참고, 키는 must-not-leak")

    (seen,) = fake.seen
    assert "diary.txt" in seen["prompt"]
    assert "private words" not in str(seen)
    assert "must-not-leak" not in str(seen)
    assert not Path(seen["cwd"]).is_relative_to(ROOT)
    assert not seen["web"]


def test_only_claude_is_given_the_subscription_token(provider):
    secrets.put("CLAUDE_CODE_OAUTH_TOKEN", "subscription-token")
    claude, codex = provider("claude_cli", ("answer", BUY)), provider("codex_cli", ("quota", None))

    ask()

    assert claude.seen[0]["environment"]["CLAUDE_CODE_OAUTH_TOKEN"] == "subscription-token"
    assert "subscription-token" not in str(codex.seen[0])


def test_gemini_finds_the_saved_login(provider):
    fake = provider("gemini_cli", ("answer", BUY))
    saved = PROVIDERS["gemini_cli"].config_home() / ".gemini"
    saved.mkdir()
    (saved / "oauth_creds.json").write_text("{}")
    (saved / "settings.json").write_text('{"tools": {"core": ["run_shell_command"]}}')

    ask()

    assert fake.seen[0]["logged_in"]


@pytest.mark.parametrize(
    ("name", "searches", "urls"),
    [
        ("claude_cli", 1, (FOUND_URL,)),
        ("codex_cli", 1, ()),
        ("gemini_cli", 1, ()),
        ("claude_sdk", 1, (FOUND_URL,)),
        ("openai_compatible", 0, ()),
    ],
)
def test_web_search_reports_only_what_really_happened(provider, name, searches, urls):
    provider(name, ("answer", BUY))

    reply = ask(web=True)

    assert (reply.answer.action, reply.searches, reply.urls) == ("BUY", searches, urls)


def test_the_sdk_resumes_a_paused_search_and_prices_every_turn(provider):
    fake = provider("claude_sdk", ("pause", None), ("answer", BUY))

    ask(web=True)

    assert fake.seen[1]["messages"][-1]["role"] == "assistant"
    assert "<untrusted>The contract was confirmed." in fake.seen[2]["messages"][0]["content"]
    assert ModelCall.objects.get().cost == 3 * Decimal("0.00202") + 2 * Decimal("0.01")


def test_a_failed_search_is_not_counted_as_one(provider):
    provider("claude_sdk", ("search unavailable", None), ("answer", BUY))

    assert ask(web=True).searches == 0


class Code(Answer):
    ticker: str


def test_the_sdk_runs_only_the_tools_it_was_given(provider):
    fake = provider(
        "claude_sdk",
        ("tool", {"name": "price", "input": {"ticker": "005930"}}),
        ("tool", {"name": "place_order", "input": {}}),
        ("tool", {"name": "price", "input": {"code": 1}}),
        ("answer", BUY),
    )

    ask(tools=[Tool("price", "A price.", lambda ticker: f"{ticker} is 70,000", Code)])

    results = [message["content"][0] for message in fake.seen[-1]["messages"][2::2]]
    assert [result["is_error"] for result in results] == [False, True, True]
    assert results[0]["content"] == ModelCall.objects.get().lookups[0]["result"] == "005930 is 70,000"


def test_endless_tool_use_is_given_up(provider):
    provider("claude_sdk", ("tool", {"name": "cash", "input": {}}))

    with pytest.raises(NoDecision):
        ask(tools=[Tool("cash", "Cash.", lambda: "0")])


@pytest.mark.parametrize("name", ["claude_cli", "claude_sdk"])
def test_a_spent_quota_rests_until_the_provider_says_and_is_not_retried(provider, name):
    fake = provider(name, ("quota", None))

    with pytest.raises(NoDecision, match="사용량 소진"):
        ask()

    assert len(fake.seen) == 1
    assert timedelta(minutes=110) < resting.current(name).until - timezone.now() <= timedelta(hours=2)


@pytest.mark.parametrize("part", ["headers", "body"])
@pytest.mark.parametrize("name", APIS)
def test_a_dripping_reply_is_cut_off_at_the_deadline(provider, monkeypatch, name, part):
    provider(name, ("answer", BUY))
    ModelLimits(timeout_seconds=0.4).save()
    with dripping(part) as server:
        monkeypatch.setenv("TRADING_ROOM_ANTHROPIC_URL", server.url)
        Routing.load().model_copy(update={"base_url": server.url}).save()

        with pytest.raises(NoDecision, match="시간 초과"):
            ask()

        assert server.hung_up.wait(5)


def test_a_refusal_keeps_its_cause(provider, caplog):
    provider("claude_sdk", ("refusal", BUY))

    with pytest.raises(NoDecision):
        ask()

    assert "reasoning_extraction" in ModelCall.objects.get().error
    assert "reasoning_extraction" in caplog.text


def test_gemini_is_told_its_project(provider, monkeypatch):
    provider("gemini_cli", ("needs a project", BUY))
    monkeypatch.delenv("GOOGLE_CLOUD_PROJECT", raising=False)
    with pytest.raises(NoDecision, match="설정 안 됨"):
        ask(agent="scout")

    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "mine")

    assert ask(agent="scout").answer.action == "BUY"


def test_a_hosted_reasoning_model_is_asked_again_in_its_own_terms(provider):
    fake = provider("openai_compatible", ("reasoning model", BUY))

    assert ask().answer.action == "BUY"
    assert fake.seen[-1]["max_completion_tokens"]


@pytest.mark.parametrize("size", [11_000, 34_000])
def test_an_answer_to_a_silently_cut_prompt_is_no_decision(provider, size):
    provider("openai_compatible", ("answer", BUY), ("small context", BUY))
    prompt = "가" * (size // 3)
    assert ask(prompt, agent="manager").answer.action == "BUY"

    with pytest.raises(NoDecision, match="OLLAMA_CONTEXT_LENGTH"):
        ask(prompt, agent="manager")

    assert ask("Short.", agent="ticker").answer.action == "BUY"
    assert [outcome for _, outcome in recorded()] == ["answered", "too_long", "answered"]
