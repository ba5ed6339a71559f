from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure, Meter, Provider, Question, outcome_of_status
from agents.llm.routing import Routing
from installation import secrets

API_KEY = "OPENAI_COMPATIBLE_API_KEY"
MAX_TOKENS = 4_096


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
        import requests

        key = secrets.get(API_KEY)
        body = {
            "model": question.model,
            "max_tokens": MAX_TOKENS,
            "temperature": 0,
            "messages": [
                {"role": "system", "content": question.system},
                {"role": "user", "content": question.prompt},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": question.schema},
            },
        }
        try:
            response = requests.post(
                f"{Routing.load().base_url.rstrip('/')}/chat/completions",
                json=body,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=question.timeout,
                allow_redirects=False,
            )
        except requests.Timeout:
            raise Failure.timeout(question) from None
        except requests.RequestException:
            raise Failure(Outcome.ERROR, "서버에 연결하지 못했습니다.") from None
        if response.status_code != 200:
            raise Failure(
                outcome_of_status(response.status_code), f"HTTP {response.status_code} {response.text}"
            )

        reply = response.json()
        usage = reply.get("usage") or {}
        meter.input_tokens = usage.get("prompt_tokens", 0)
        meter.output_tokens = usage.get("completion_tokens", 0)
        choice = reply["choices"][0]
        if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            raise Failure(Outcome.REFUSED, choice["message"].get("refusal") or "")
        return choice["message"].get("content") or ""
