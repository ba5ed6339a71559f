"""What every provider is given, and the ways it can fail."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from agents.llm.answers import Answer, Schema
from agents.llm.outcomes import Outcome
from installation import secrets

ADVICE = {
    Outcome.LOGGED_OUT: "로그인이 풀렸거나 키가 맞지 않습니다. 다시 로그인하거나 키를 새로 넣어 주세요.",
    Outcome.QUOTA: "사용량이나 지출 한도를 다 썼습니다. 풀릴 때까지 기다리거나 제공자에서 한도를 올려 주세요.",
    Outcome.REFUSED: "모델이 이 질문에 답하기를 거부했습니다.",
    Outcome.TOO_LONG: "모델이 질문을 다 읽지 못합니다. 서버의 문맥 길이를 32,768토큰 이상으로 늘려 주세요"
    "(Ollama는 OLLAMA_CONTEXT_LENGTH).",
    Outcome.ERROR: "제공자가 요청을 처리하지 못했습니다. 계속되면 모델 이름과 설정을 확인해 주세요.",
}
# These come as a plain 400, which only the words tell from a bad request.
TELLING_WORDS = {
    Outcome.QUOTA: re.compile(
        r"API usage limits|credit balance is too low|spend.limit|billing.hard.limit", re.I
    ),
    Outcome.TOO_LONG: re.compile(r"maximum context length|context_length_exceeded|available context size"),
}
JSON_MESSAGE = re.compile(r'"(?:message|error)":\s*"((?:[^"\\]|\\.)*)"')
LONGEST_QUOTE = 300


class NoArguments(Answer):
    pass


@dataclass(frozen=True)
class Tool:
    """A read-only look-up. `read` takes the fields of `arguments` as keywords and returns text."""

    name: str
    description: str
    read: Callable[..., str]
    arguments: type[Answer] = NoArguments


Foreseen = tuple[str, dict[str, Any]]  # a tool's name and its arguments


@dataclass(frozen=True)
class Question:
    model: str
    system: str
    prompt: str
    schema: Schema
    timeout: float
    web: bool = False
    tools: tuple[Tool, ...] = ()
    foreseen: tuple[Foreseen, ...] = ()  # what code looks up for a model that cannot call tools


@dataclass
class Meter:
    """Filled in as a call goes, so that what a failed call spent is still known."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal = Decimal(0)
    searches: int = 0
    urls: list[str] = field(default_factory=list)
    lookups: list[dict[str, str]] = field(default_factory=list)


class Failure(Exception):
    def __init__(self, outcome: Outcome, detail: str = "", retry_at: datetime | None = None) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail
        self.retry_at = retry_at

    @classmethod
    def timeout(cls, question: Question) -> "Failure":
        return cls(Outcome.TIMEOUT, f"{question.timeout:g}초 동안 답이 없었습니다.")

    @classmethod
    def reported(cls, outcome: Outcome, said: str, retry_at: datetime | None = None) -> "Failure":
        """What to do, in Korean, then the provider's own sentence without the JSON or HTML around it."""
        if outcome == Outcome.ERROR:
            outcome = next((told for told, words in TELLING_WORDS.items() if words.search(said)), outcome)
        found = JSON_MESSAGE.search(said)
        sentence = re.split(r"[{<]", found[1].replace('\\"', '"') if found else said)[0]
        quote = secrets.redact(sentence).strip()[:LONGEST_QUOTE]
        return cls(outcome, ADVICE[outcome] + (f" (원문: {quote})" if quote else ""), retry_at)

    @classmethod
    def endless(cls, turns: int) -> "Failure":
        return cls(Outcome.ERROR, f"{turns}번을 주고받고도 답을 내지 않았습니다.")

    @classmethod
    def used_forbidden(cls, tools: Iterable[str]) -> "Failure":
        return cls(Outcome.ERROR, f"꺼 둔 도구를 써서 답을 버렸습니다: {', '.join(sorted(tools))}")

    @classmethod
    def unreachable(cls) -> "Failure":
        return cls(Outcome.ERROR, "서버에 연결하지 못했습니다.")


class Provider(ABC):
    name: str
    label: str
    summary: str
    default_model: str
    secret_name = ""
    metered = False
    searches_web = True

    @abstractmethod
    def missing(self) -> str:
        """What the owner must still set up, in Korean; empty when nothing."""

    @abstractmethod
    def complete(self, question: Question, meter: Meter) -> str:
        """The text of the final answer, not yet validated. Raises Failure."""

    def estimate(self, question: Question) -> Decimal:
        """Dollars to set aside before the call."""
        return Decimal(0)


def outcome_of_status(status: int | None) -> Outcome:
    if status in (401, 403):
        return Outcome.LOGGED_OUT
    return Outcome.QUOTA if status in (402, 429) else Outcome.ERROR
