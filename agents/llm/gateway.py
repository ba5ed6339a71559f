"""The one way an agent asks a model."""

from collections.abc import Callable, Iterable

from pydantic import Field

from agents.llm import allowance, rehearsal, resting
from agents.llm.answers import Answer
from agents.llm.inquiry import A, Inquiry, Reply
from agents.llm.outcomes import NoDecision, Outcome
from agents.llm.preferences import ModelLimits
from agents.llm.prompts import render
from agents.llm.providers.base import ADVICE, Failure, Foreseen, Tool
from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.routing import AGENTS, Routing
from approvals import intake
from installation import state

__all__ = [
    *("Answer", "NoDecision", "Reply", "Tool"),
    *("ask", "can_search", "has_model", "may_call", "render", "try_out"),
]


def has_model(agent: str) -> bool:
    """False means that the agent's `rules` policy decides. A failing model never falls back to it."""
    return bool(Routing.load().chain(agent))


def can_search(agent: str) -> bool:
    return any(PROVIDERS[link.provider].searches_web for link in Routing.load().chain(agent))


def may_call(agent: str, priority: allowance.Priority = "routine") -> bool:
    """Whether today's caps leave a call, for callers with costly work to do before asking."""
    return not allowance.call_refusal(allowance.spent(), ModelLimits.load(), agent, priority)


def ask(
    agent: str,
    prompt: str,
    answer_type: type[A],
    *,
    purpose: str,
    web: bool = False,
    check: Callable[[A], object] | None = None,
    tools: Iterable[Tool] = (),
    priority: allowance.Priority = "routine",
    foreseen: Iterable[Foreseen] = (),
) -> Reply[A]:
    """Tries the agent's chain in order and returns the first valid answer, or raises NoDecision.

    `check` returns what is wrong with a well-formed answer, or nothing. `purpose` titles the record.
    `foreseen` are the calls of `tools` that code makes for a model that cannot call any.
    """
    inquiry = Inquiry(agent, prompt, answer_type, purpose, web, check, tuple(tools), priority)
    inquiry.foreseen = tuple(foreseen)
    failures: dict[str, Failure] = {}
    for link in Routing.load().chain(agent):
        if rest := resting.current(link.provider, agent):
            failures[link.provider] = Failure(Outcome(rest.outcome), "쉬는 중")
            continue
        try:
            return inquiry.put_to(PROVIDERS[link.provider], link.model)
        except Failure as failure:
            failures[link.provider] = failure
            if _deserves_rest(failure):
                resting.begin(link.provider, agent, failure, inquiry.limits.rest_minutes)

    cause = " · ".join(dict.fromkeys(_describe(*failed) for failed in failures.items()))
    capped = {failure.outcome for failure in failures.values()} == {Outcome.CAPPED}
    if session := rehearsal.current():
        session.undecided += 1
        session.cause = session.cause or cause
    elif not (capped and agent == "scout"):  # the scout runs out on most days
        _tell_once(agent, failures, cause, capped)
    call_id = inquiry.last_call.pk if inquiry.last_call else None
    raise NoDecision(cause or "켜 둔 모델이 없습니다.", call_id, capped)


class Greeting(Answer):
    greeting: str = Field(description="One short sentence.")


def try_out(provider: str) -> Reply[Greeting]:
    """The test button: one real call, even to a provider that is off or resting. Raises Failure."""
    inquiry = Inquiry("test", render("connection_test.txt"), Greeting, "연결 테스트", priority="reserved")
    reply = inquiry.put_to(PROVIDERS[provider], Routing.load().models.get(provider, ""))
    resting.end(provider)
    return reply


def _deserves_rest(failure: Failure) -> bool:
    if failure.outcome in resting.PROMPT_FAULTS:
        return not rehearsal.current()
    return failure.outcome not in (Outcome.CAPPED, Outcome.NOT_SET_UP)


def _describe(provider: str, failure: Failure) -> str:
    if failure.outcome == Outcome.CAPPED:
        return failure.detail
    advice = f". {ADVICE[Outcome.TOO_LONG]}" if failure.outcome == Outcome.TOO_LONG else ""
    return f"{PROVIDERS[provider].label}: {failure.outcome.label}{advice}"


def _tell_once(agent: str, failures: dict[str, Failure], cause: str, capped: bool) -> None:
    """Each cause is told once a day, whichever agents it stops."""
    causes = {"cap" if capped else f"{name}.{failure.outcome}" for name, failure in failures.items()}
    news = [state.once(f"llm.told.{key}", str(allowance.today())) for key in causes]
    if any(news):
        tell = intake.note if capped else intake.fault
        tell(
            f"{AGENTS[agent]} 판단을 내리지 못했습니다. {cause}\n손절 감시와 결재는 그대로 동작합니다.",
            link="/calls/" if capped else "/settings/models/",
        )
