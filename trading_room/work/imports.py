from uuid import UUID

from approvals import intake
from installation.problems import Problem
from trading_room.imports import uploads


def import_history(token: str, ticker: str) -> None:
    from market.files.history import read_history
    from trading_room.imports.history import save

    try:
        history = read_history(uploads.read(UUID(token)), ticker)
        save(history)
        outcome = f"지난 시세 {history.count:,}행을 가져왔습니다. ({history.first} ~ {history.last})"
    except Problem as problem:
        why = str(problem) if uploads.exists(UUID(token)) else "올린 파일이 없어졌습니다. 다시 올려 주세요."
        outcome = f"지난 시세를 끝까지 가져오지 못했습니다. {why}"
    intake.note(outcome, key=token)  # said once, so a second run of a finished import adds nothing
    uploads.discard(UUID(token))


def sweep_uploads() -> None:
    uploads.sweep()
