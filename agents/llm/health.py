"""How each provider stands, without calling it."""

from dataclasses import dataclass

from agents.llm import resting
from agents.llm.models import ModelCall, Rest
from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Provider
from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.routing import Routing


@dataclass(frozen=True)
class Health:
    provider: Provider
    switched_on: bool
    missing: str
    last_call: ModelCall | None
    rest: Rest | None

    @property
    def failing(self) -> bool:
        return bool(self.last_call and self.last_call.outcome != Outcome.ANSWERED)


def report() -> list[Health]:
    routing = Routing.load()
    ended = ModelCall.objects.exclude(outcome=Outcome.RUNNING).defer(*ModelCall.LONG_FIELDS)
    return [
        Health(
            provider,
            name in routing.switched_on,
            provider.missing(),
            ended.filter(provider=name).last(),
            resting.current(name),
        )
        for name, provider in PROVIDERS.items()
    ]
