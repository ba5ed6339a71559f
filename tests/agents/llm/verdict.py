from typing import Literal

from agents.llm import gateway
from agents.llm.models import ModelCall

BUY = {"action": "BUY", "reason": "추세가 살아 있습니다."}


class Verdict(gateway.Answer):
    action: Literal["BUY", "HOLD"]
    reason: str


def ask(prompt="Judge this.", agent="ticker", **options):
    return gateway.ask(agent, prompt, Verdict, purpose="시험", **options)


def recorded():
    return list(ModelCall.objects.order_by("pk").values_list("provider", "outcome"))
