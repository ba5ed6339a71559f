from trading_room.work.registry import job


@job("revise", queue="models")
def revise(number: int) -> None:
    from agents.revision import service

    service.answer(number)
