def scan() -> None:
    from agents.scan import live

    live.scan()


def judge_signals() -> None:
    from agents.scan import judging

    judging.judge_waiting()
