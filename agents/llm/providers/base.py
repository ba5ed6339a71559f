"""What every provider is given, and the ways it can fail."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from agents.llm.answers import Answer, Schema
from agents.llm.outcomes import Outcome


class NoArguments(Answer):
    pass


@dataclass(frozen=True)
class Tool:
    """A read-only look-up. `read` takes the fields of `arguments` as keywords and returns text."""

    name: str
    description: str
    read: Callable[..., str]
    arguments: type[Answer] = NoArguments


@dataclass(frozen=True)
class Question:
    model: str
    system: str
    prompt: str
    schema: Schema
    timeout: float
    web: bool = False
    tools: tuple[Tool, ...] = ()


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
