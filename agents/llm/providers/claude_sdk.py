import logging
import time
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

from django.utils import timezone

from agents.llm.lookups import MOST_TURNS, look_up_for
from agents.llm.outcomes import Outcome
from agents.llm.prompts import render
from agents.llm.providers.base import Failure, Meter, Provider, Question, outcome_of_status
from installation import network, secrets
from installation.addresses import base_url

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.types import Message, ToolUseBlock

API_KEY = "ANTHROPIC_API_KEY"
MAX_TOKENS = 16_000
MAX_SEARCHES = 3
# Dollars per million input and output tokens, by the first key found in the model's name.
# A family not listed is priced high, so the cap errs early.
PRICES: dict[str, tuple[float, float]] = {
    "haiku-5": (0.1, 0.5),
    "sonnet-5": (2, 10),
    "opus-5-5": (4, 20),
    "opus-5-6": (4, 20),
    "haiku": (1, 5),
    "sonnet": (3, 15),
    "opus": (5, 25),
}
UNLISTED_PRICE = (15, 75)
CACHE_WRITE_FACTOR, CACHE_READ_FACTOR = Decimal("1.25"), Decimal("0.1")
SEARCH_PRICE = Decimal("0.01")
TYPICAL_OUTPUT_TOKENS = 2_000
TYPICAL_SEARCH_TOKENS = 20_000
TYPICAL_LOOKUP_TOKENS = 10_000

log = logging.getLogger(__name__)


class ClaudeSdk(Provider):
    name = "claude_sdk"
    label = "Anthropic API"
    summary = "쓴 만큼 요금이 나갑니다."
    secret_name = API_KEY
    default_model = "claude-sonnet-5-6"
    metered = True

    def missing(self) -> str:
        return "" if secrets.get(API_KEY) else "API 키가 없습니다."

    def estimate(self, question: Question) -> Decimal:
        read = len((question.system + question.prompt).encode()) // 3 + question.web * TYPICAL_SEARCH_TOKENS
        read += bool(question.tools) * TYPICAL_LOOKUP_TOKENS
        return _price(question.model, read, TYPICAL_OUTPUT_TOKENS, question.web * MAX_SEARCHES)

    def complete(self, question: Question, meter: Meter) -> str:
        import anthropic

        # Retries are off: the SDK would sleep through a whole retry-after while the next provider is free.
        client = anthropic.Anthropic(
            api_key=secrets.get(API_KEY),
            base_url=base_url("TRADING_ROOM_ANTHROPIC_URL", "https://api.anthropic.com"),
            max_retries=0,
        )
        try:
            with client:
                return _Conversation(client, question, meter).answer()
        except (anthropic.APITimeoutError, network.Overdue):
            raise Failure.timeout(question) from None
        except anthropic.APIConnectionError:
            raise Failure.unreachable() from None
        except anthropic.APIStatusError as error:
            wait = error.response.headers.get("retry-after", "")
            retry_at = timezone.now() + timedelta(seconds=int(wait)) if wait.isdigit() else None
            raise Failure.reported(
                outcome_of_status(error.status_code), error.response.text, retry_at
            ) from None


class _Conversation:
    def __init__(self, client: "Anthropic", question: Question, meter: Meter) -> None:
        self.client, self.question, self.meter = client, question, meter
        self.deadline = time.monotonic() + question.timeout

    def answer(self) -> str:
        prompt = self.question.prompt
        if self.question.web:  # citations and a JSON format cannot share a request
            search = {"type": "web_search_20250305", "name": "web_search", "max_uses": MAX_SEARCHES}
            notes = self._talk(prompt, system=render("search.txt"), tools=[search])
            prompt = render("after_search.txt", prompt=prompt, notes=notes)
        tools = [
            {"name": t.name, "description": t.description, "input_schema": t.arguments.strict_schema()}
            for t in self.question.tools
        ]
        return self._talk(
            prompt,
            system=self.question.system,
            output_config={"format": {"type": "json_schema", "schema": self.question.schema}},
            **({"tools": tools} if tools else {}),
        )

    def _talk(self, prompt: str, **options: Any) -> str:
        messages: list[Any] = [{"role": "user", "content": prompt}]
        for _ in range(MOST_TURNS):
            if (remaining := self.deadline - time.monotonic()) <= 0:
                raise Failure.timeout(self.question)
            request = partial(
                self.client.messages.create,
                model=self.question.model,
                max_tokens=MAX_TOKENS,
                messages=messages,
                timeout=remaining,
                **options,
            )
            message = network.within(remaining, request, hang_up=self.client.close)
            self._measure(message)
            texts = [block.text for block in message.content if block.type == "text"]
            if message.stop_reason == "end_turn":
                return "".join(texts[-1:] if "output_config" in options else texts)
            if message.stop_reason == "refusal":
                raise _refusal(message, "".join(texts))
            if message.stop_reason not in ("tool_use", "pause_turn"):
                raise Failure(Outcome.INVALID, f"The answer stopped early ({message.stop_reason}).")
            messages.append(message.to_param())
            if results := [self._look_up(block) for block in message.content if block.type == "tool_use"]:
                messages.append({"role": "user", "content": results})
        raise Failure.endless(MOST_TURNS)

    def _look_up(self, use: "ToolUseBlock") -> dict[str, Any]:
        text, failed = look_up_for(self.question, self.meter, use.name, use.input)
        return {"type": "tool_result", "tool_use_id": use.id, "content": text, "is_error": failed}

    def _measure(self, message: "Message") -> None:
        usage, meter = message.usage, self.meter
        written, reread = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
        billed = usage.input_tokens + written * CACHE_WRITE_FACTOR + reread * CACHE_READ_FACTOR
        searches = usage.server_tool_use.web_search_requests if usage.server_tool_use else 0
        meter.input_tokens += usage.input_tokens + written + reread
        meter.output_tokens += usage.output_tokens
        meter.cost += _price(self.question.model, billed, usage.output_tokens, searches)
        for block in message.content:
            if block.type == "web_search_tool_result" and isinstance(block.content, list):
                meter.searches += 1
                meter.urls += [found.url for found in block.content]


def _refusal(message: "Message", text: str) -> Failure:
    details = message.stop_details
    log.warning("Claude refused: %s", details and details.model_dump_json())
    causes = (details.category, details.explanation) if details else ()
    return Failure.reported(Outcome.REFUSED, ": ".join(filter(None, causes)) or text)


def _price(model: str, read: Decimal | int, written: int, searches: int) -> Decimal:
    prices = next((price for family, price in PRICES.items() if family in model), UNLISTED_PRICE)
    reading, writing = (Decimal(str(price)) for price in prices)
    return (read * reading + written * writing) / 1_000_000 + searches * SEARCH_PRICE
