from trading_room.work.registry import job, routine


@routine("scan", minutes=5, queue="market", demo=True)
def scan() -> None:
    from agents.scan import live

    live.scan()


@job("judge_signals", queue="models")
def judge_signals() -> None:
    from agents.scan import judging

    judging.judge_waiting()
