"""A model that gives every agent a valid answer, chosen at random."""

import json
import random
import re
from collections import deque
from typing import Any

from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure, Meter, Provider, Question
from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.routing import AGENTS, Link, Routing
from drills.soak.market import STOCKS

WORDS = "훈련용 의견입니다."
CODE = r"([0-9][0-9A-Z]{5})"


class Model(Provider):
    name = label = default_model = "soak"

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.mishaps: deque[Outcome] = deque()
        PROVIDERS[self.name] = self
        Routing(
            switched_on={self.name}, chains={agent: [Link(provider=self.name)] for agent in AGENTS}
        ).save()

    def missing(self) -> str:
        return ""

    def complete(self, question: Question, meter: Meter) -> str:
        if self.mishaps:
            if (outcome := self.mishaps.popleft()) is Outcome.INVALID:
                return "JSON이 아닌 답"
            raise Failure(outcome)
        fields = question.schema["properties"]
        chosen = self._chosen(question.prompt, fields)
        return json.dumps(
            self._any(question.schema) | {name: chosen[name] for name in chosen.keys() & fields}
        )

    def _any(self, schema: dict[str, Any]) -> Any:
        """The plainest value that fits."""
        if "anyOf" in schema:
            return None
        if "enum" in schema:
            return self.chance.choice(schema["enum"])
        if "properties" in schema:
            return {name: self._any(field) for name, field in schema["properties"].items()}
        return {"string": WORDS, "array": [], "boolean": True}.get(schema["type"], 1)

    def _chosen(self, prompt: str, fields: dict[str, Any]) -> dict[str, Any]:
        """What has to agree with the prompt."""

        def about(pattern: str, field: str, **values: Any) -> list[dict[str, Any]]:
            item = fields[field]["items"]
            return [self._any(item) | {"ticker": code} | values for code in re.findall(pattern, prompt, re.M)]

        if "action" in fields:
            code = re.findall(f"^Code: {CODE}", prompt, re.M)[0]
            acts = fields["action"]["enum"][0] if self.chance.random() < 0.85 else "HOLD"
            size = self.chance.choice([0.5, 1])
            return {"ticker": code, "name": STOCKS[code][0], "action": acts} | dict.fromkeys(
                ("signal_strength", "sell_ratio"), size
            )
        if "promote" in fields:
            candidates = about(f"^- {CODE} [^:]+: strength", "promote", anchor=8)
            return {"cash_target": 15, "promote": [m | {"name": STOCKS[m["ticker"]][0]} for m in candidates]}
        if "companies" in fields:
            return {"companies": about(f"^- {CODE} ", "companies")}
        if "holdings" in fields:
            return {"holdings": about(rf"^### .* \({CODE}\)$", "holdings")}
        if "opinions" in fields:
            sources = re.findall(r"^\[(\w+)\] ", prompt, re.M)[:12]
            return {
                "opinions": about(rf"^### .* \({CODE}\).* in all", "opinions", weight_pct=4, sources=sources)
            }
        if "proposal" in fields and self.chance.random() < 0.6:
            move = {"company": min(STOCKS), "action": "buy_shares", "amount": 1}
            return {"proposal": {"moves": [move], "reason": WORDS, "disproof": WORDS}}
        return {}
