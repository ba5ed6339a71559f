import json
import re
import time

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
        deadline = time.monotonic() + question.timeout
        response = _post(question, {"max_tokens": MAX_TOKENS, "temperature": 0}, deadline)
        # Hosted reasoning models refuse both, while Ollama ignores the newer name.
        if response.status == 400 and REFUSED_OPTION.search(response.body):
            response = _post(question, {"max_completion_tokens": MAX_REASONING_TOKENS}, deadline)
        if response.status != 200:
            said = response.body.decode(errors="replace") or f"HTTP {response.status}"
            raise Failure.reported(outcome_of_status(response.status), said)

        reply = json.loads(response.body)
        usage = reply.get("usage") or {}
        meter.input_tokens = usage.get("prompt_tokens", 0)
        meter.output_tokens = usage.get("completion_tokens", 0)
        sent = len((question.system + question.prompt).encode())
        if _was_cut(sent, meter.input_tokens):
            read = f"{sent / 1000:,.0f} KB를 보냈는데 {meter.input_tokens:,}토큰만 읽었습니다."
            raise Failure(Outcome.TOO_LONG, f"{read} {ADVICE[Outcome.TOO_LONG]}")
        choice = reply["choices"][0]
        if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            raise Failure.reported(Outcome.REFUSED, choice["message"].get("refusal") or "")
        return choice["message"].get("content") or ""


def _post(question: Question, options: dict[str, int], deadline: float) -> network.Reply:
    key = secrets.get(API_KEY)
    body = {
        "model": question.model,
        "messages": [
            {"role": "system", "content": question.system},
            {"role": "user", "content": question.prompt},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": question.schema},
        },
    }
    if (remaining := deadline - time.monotonic()) <= 0:
        raise Failure.timeout(question)
    try:
        return network.request(
            "POST",
            f"{Routing.load().base_url.rstrip('/')}/chat/completions",
            seconds=remaining,
            json=body | options,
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
