from trading_room.lab import runs
from trading_room.work.registry import job


@job("replay", queue="data")
def replay(run_id: int) -> None:
    runs.play(run_id)
