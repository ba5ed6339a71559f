from trading_room.lab import runs


def replay(run_id: int) -> None:
    runs.play(run_id)
