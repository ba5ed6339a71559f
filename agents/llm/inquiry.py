"""One question put to one provider: allowed, recorded, validated and repaired once."""

import hashlib
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from agents.llm import allowance, rehearsal
from agents.llm.answers import Answer, InvalidAnswer
from agents.llm.lookups import MOST_LOOKUPS, storable, without_tools
from agents.llm.models import ModelCall
from agents.llm.outcomes import Outcome
from agents.llm.preferences import ModelLimits
from agents.llm.prompts import render
from agents.llm.providers.base import Failure, Foreseen, Meter, Provider, Question, Tool
from installation import changes, clock

A = TypeVar("A", bound=Answer)
MAX_ERROR_CHARACTERS = 500

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reply(Generic[A]):
    answer: A
    call_id: int
    provider: str
    model: str
    urls: tuple[str, ...] = ()  # pages the provider itself reported finding, not ones the model cites
    searches: int = 0

    @property
    def label(self) -> str:
        return f"{self.provider}/{self.model}"


@dataclass
class Inquiry(Generic[A]):
    agent: str
    prompt: str
    answer_type: type[A]
    purpose: str
    web: bool = False
    check: Callable[[A], object] | None = None
    tools: tuple[Tool, ...] = ()
    priority: allowance.Priority = "routine"
    limits: ModelLimits = field(default_factory=ModelLimits.load)
    last_call: ModelCall | None = None
    foreseen: tuple[Foreseen, ...] = ()

    def put_to(self, provider: Provider, model: str) -> Reply[A]:
        """Raises Failure."""
        if missing := provider.missing():
            raise Failure(Outcome.NOT_SET_UP, missing)
        web = self.web and provider.searches_web and not rehearsal.current()
        question = Question(
            model=model or provider.default_model,
            system=render(
                "system.txt",
                agent=self.agent,
                fields=self.answer_type.field_list(),
                lookups=MOST_LOOKUPS if self.tools else 0,
            ),
            prompt=storable(self.prompt),
            schema=self.answer_type.strict_schema(),
            timeout=self.limits.timeout(web),
            web=web,
            tools=self.tools,
            foreseen=self.foreseen,
        )
        digest = _digest(provider, question)
        if reply := self._rehearsed(digest):
            return reply
        call = self._open(provider, question, digest)
        try:
            return self._attempt(provider, question, call)
        except Failure as failure:
            if failure.outcome != Outcome.INVALID:
                raise
        question = without_tools(question, call.lookups)
        prompt = render("repair.txt", prompt=question.prompt, answer=call.answer, fault=call.error)
        repair = replace(question, prompt=prompt, web=web and not call.searches)
        reply = self._attempt(provider, repair, self._open(provider, repair, digest))
        return replace(reply, urls=(*call.urls, *reply.urls), searches=call.searches + reply.searches)

    def _rehearsed(self, digest: str) -> Reply[A] | None:
        if not (session := rehearsal.current()):
            return None
        answered = ModelCall.objects.filter(mode=ModelCall.Mode.REPLAY, outcome=Outcome.ANSWERED)
        if not (call := answered.filter(digest=digest).first()):
            return None
        try:
            answer = self._validate(call.answer)
        except InvalidAnswer:
            return None
        session.reused += 1
        return Reply(answer, call.pk, call.provider, call.model)

    def _open(self, provider: Provider, question: Question, digest: str) -> ModelCall:
        """Written first, then judged against earlier rows, so two workers cannot share the last call."""
        session = rehearsal.current()
        call = ModelCall.objects.create(
            at=clock.now(),
            day=allowance.today(),
            mode=ModelCall.Mode.REPLAY if session else ModelCall.Mode.REAL,
            session_id=session.session_id if session else "",
            agent=self.agent,
            purpose=self.purpose[:200],
            provider=provider.name,
            model=question.model,
            previous=self.last_call,
            digest=digest,
            metered=provider.metered,
            cost=provider.estimate(question),
            system=question.system,
            prompt=question.prompt,
        )
        if refusal := self._refusal(call):
            call.delete()
            raise Failure(Outcome.CAPPED, refusal)
        if session:
            session.calls += 1
        self.last_call = call
        return call

    def _refusal(self, call: ModelCall) -> str:
        used, session = allowance.spent(before=call.pk), rehearsal.current()
        if session:
            if call.metered and used.replay_dollars + call.cost > self.limits.daily_dollars:
                return f"오늘 리플레이의 종량제 요금이 한도 US${self.limits.daily_dollars}에 닿았습니다."
            spent = session.calls >= session.max_calls
            return f"이 리플레이의 호출 한도 {session.max_calls}회를 모두 썼습니다." if spent else ""
        if call.metered and (refusal := allowance.cost_refusal(used, self.limits, call.cost, self.priority)):
            return refusal
        return allowance.call_refusal(used, self.limits, self.agent, self.priority)

    def _attempt(self, provider: Provider, question: Question, call: ModelCall) -> Reply[A]:
        meter, started = Meter(), time.monotonic()
        call.outcome = Outcome.ERROR
        try:
            call.answer = storable(_complete(provider, question, meter))
            try:
                answer = self._validate(call.answer)
            except InvalidAnswer as fault:
                raise Failure(Outcome.INVALID, str(fault)) from None
            call.outcome = Outcome.ANSWERED
        except Failure as failure:
            failure.detail = " ".join(storable(failure.detail).split())[:MAX_ERROR_CHARACTERS]
            call.outcome, call.error = failure.outcome, failure.detail
            raise
        finally:
            _close(call, meter, time.monotonic() - started)
        return Reply(answer, call.pk, call.provider, call.model, tuple(call.urls), call.searches)

    def _validate(self, text: str) -> A:
        answer = self.answer_type.parse(text)
        if self.check and (fault := self.check(answer)):
            raise InvalidAnswer(fault)
        return answer


def _complete(provider: Provider, question: Question, meter: Meter) -> str:
    try:
        return provider.complete(question, meter)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        # The tools change their output between versions; that must cost one provider, not the chain.
        log.warning("%s gave a reply that could not be read: %s", provider.name, storable(repr(error))[:200])
        raise Failure(
            Outcome.ERROR,
            "응답의 형식이 예상과 달라 읽지 못했습니다. 서버 주소나 프로그램 버전을 확인해 주세요.",
        ) from None


def _close(call: ModelCall, meter: Meter, seconds: float) -> None:
    call.seconds = seconds
    call.input_tokens, call.output_tokens = meter.input_tokens, meter.output_tokens
    call.searches, call.urls, call.lookups = meter.searches, list(dict.fromkeys(meter.urls)), meter.lookups
    # A request that timed out may still be billed, so its estimate stands.
    call.cost = max(call.cost, meter.cost) if call.outcome == Outcome.TIMEOUT else meter.cost
    call.save()
    changes.announce("calls")


def _digest(provider: Provider, question: Question) -> str:
    parts = (provider.name, question.model, question.system, question.prompt)
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()
