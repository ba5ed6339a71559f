def revise(number: int) -> None:
    from agents.revision import service

    service.answer(number)
