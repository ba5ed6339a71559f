import json
import re
import time
from contextlib import suppress
from typing import Any

from agents.llm.answers import FENCED
from agents.llm.lookups import MOST_TURNS, look_up_for, unaided, without_tools
from agents.llm.outcomes import Outcome
from agents.llm.providers.base import ADVICE, Failure, Meter, Provider, Question, outcome_of_status
from agents.llm.routing import Routing
from installation import network, secrets

API_KEY = "OPENAI_COMPATIBLE_API_KEY"
MAX_TOKENS = 4_096
MAX_REASONING_TOKENS = 16_000  # thinking counts against it
REFUSED_OPTION = re.compile(rb"max_completion_tokens|temperature")
CONTEXT_SIZES = (2_048, 4_096, 8_192, 16_384)
USUAL_BYTES_A_TOKEN, MOST_BYTES_A_TOKEN = 3, 7


class OpenAiCompatible(Provider):
    name = "openai_compatible"
    label = "로컬 모델 서버"
    summary = "Ollama, llama.cpp 같은 OpenAI 호환 서버. 구독이 없어도 됩니다."
    secret_name = API_KEY
    default_model = "default"
    searches_web = False

    def missing(self) -> str:
        return "" if Routing.load().base_url else "서버 주소가 없습니다."

    def complete(self, question: Question, meter: Meter) -> str:
        return _Conversation(question, meter).answer()


class _NoTools(Exception):
    """The server, or the model loaded in it, takes none."""


class _Conversation:
    def __init__(self, question: Question, meter: Meter) -> None:
        self.question, self.meter = question, meter
        self.deadline = time.monotonic() + question.timeout
        self.sampling = {"max_tokens": MAX_TOKENS, "temperature": 0}

    def answer(self) -> str:
        """Local servers hold a model to a schema by a grammar that rules out tool calls, so the two go apart."""
        question = self.question
        if question.tools:
            with suppress(_NoTools):
                said = self._look_things_up()
                if self.meter.lookups and FENCED.sub(r"\1", said.strip()).startswith("{"):
                    return said
            made = self.meter.lookups
            question = without_tools(question, made) if made else unaided(question, self.meter)
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        message = self._send(
            _opening(question), response_format={"type": "json_schema", "json_schema": schema}
        )
        return message.get("content") or ""

    def _look_things_up(self) -> str:
        tools = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.arguments.strict_schema(),
                },
            }
            for tool in self.question.tools
        ]
        messages = _opening(self.question)
        for _ in range(MOST_TURNS):
            message = self._send(messages, tools=tools)
            said = message.get("content") or ""
            if not (calls := message.get("tool_calls")):
                return said
            messages.append({"role": "assistant", "content": said, "tool_calls": calls})
            for call in calls:
                wanted = call["function"]
                result = look_up_for(self.question, self.meter, wanted["name"], wanted.get("arguments"))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})
        return ""

    def _send(self, messages: list[dict[str, Any]], **options: Any) -> dict[str, Any]:
        body = {"model": self.question.model, "messages": messages, **options}
        response = _post(self.question, body | self.sampling, self.deadline)
        # Hosted reasoning models refuse both, while Ollama ignores the newer name.
        if response.status == 400 and REFUSED_OPTION.search(response.body):
            self.sampling = {"max_completion_tokens": MAX_REASONING_TOKENS}
            response = _post(self.question, body | self.sampling, self.deadline)
        if response.status != 200:
            said = response.body.decode(errors="replace") or f"HTTP {response.status}"
            if "tools" in options and response.status in (400, 422, 500) and "tool" in said.lower():
                raise _NoTools
            raise Failure.reported(outcome_of_status(response.status), said)

        reply = json.loads(response.body)
        usage = reply.get("usage") or {}
        tokens = usage.get("prompt_tokens", 0)
        self.meter.input_tokens += tokens
        self.meter.output_tokens += usage.get("completion_tokens", 0)
        sent = sum(len(message["content"].encode()) for message in messages)
        if _was_cut(sent, tokens):
            read = f"{sent / 1000:,.0f} KB를 보냈는데 {tokens:,}토큰만 읽었습니다."
            raise Failure(Outcome.TOO_LONG, f"{read} {ADVICE[Outcome.TOO_LONG]}")
        choice = reply["choices"][0]
        if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            raise Failure.reported(Outcome.REFUSED, choice["message"].get("refusal") or "")
        return choice["message"]


def _opening(question: Question) -> list[dict[str, Any]]:
    return [{"role": "system", "content": question.system}, {"role": "user", "content": question.prompt}]


def _post(question: Question, body: dict[str, Any], deadline: float) -> network.Reply:
    key = secrets.get(API_KEY)
    if (remaining := deadline - time.monotonic()) <= 0:
        raise Failure.timeout(question)
    try:
        return network.request(
            "POST",
            f"{Routing.load().base_url.rstrip('/')}/chat/completions",
            seconds=remaining,
            json=body,
            headers={"Authorization": f"Bearer {key}"} if key else {},
        )
    except network.Overdue:
        raise Failure.timeout(question) from None
    except network.TooLarge:
        raise Failure(Outcome.ERROR, "응답이 너무 큽니다.") from None
    except network.NetworkError:
        raise Failure.unreachable() from None


def _was_cut(sent_bytes: int, tokens: int) -> bool:
    """Ollama silently keeps what fits its context, or half of that. Only the count of tokens shows it."""
    if not tokens:
        return False
    at_a_limit = any(abs(tokens - size) <= 4 for size in CONTEXT_SIZES)
    return sent_bytes / tokens > (USUAL_BYTES_A_TOKEN if at_a_limit else MOST_BYTES_A_TOKEN)
