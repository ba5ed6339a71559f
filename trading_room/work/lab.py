from trading_room.lab import runs


def replay(run_id: int) -> None:
    runs.play(run_id)


def fail_abandoned() -> None:
    runs.fail_abandoned()


def sweep(sweep_id: int, hand: int) -> None:
    """`hand` only tells the jobs of one sweep apart, so that several workers can each take one."""
    from trading_room.lab import sweeps

    sweeps.work(sweep_id)
