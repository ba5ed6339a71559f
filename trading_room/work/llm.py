from contextlib import suppress

from agents.llm import abandoned, gateway
from agents.llm.providers.base import Failure
from trading_room.work.registry import job, routine


@job("test_model", queue="models")
def test_model(provider: str) -> None:
    with suppress(Failure):  # the settings page shows the outcome from the call's record
        gateway.try_out(provider)


@routine("abandoned_calls", minutes=5, queue="data")
def close_abandoned_calls() -> None:
    abandoned.close()
