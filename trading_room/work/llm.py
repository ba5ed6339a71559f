from contextlib import suppress

from agents.llm import abandoned, gateway
from agents.llm.providers.base import Failure


def test_model(provider: str) -> None:
    with suppress(Failure):  # the settings page shows the outcome from the call's record
        gateway.try_out(provider)


def close_abandoned_calls() -> None:
    abandoned.close()
