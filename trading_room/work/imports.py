from uuid import UUID

from approvals import intake
from trading_room.imports import uploads


def import_history(token: str, ticker: str) -> None:
    from market.files.history import read_history
    from trading_room.imports.history import save

    if not uploads.exists(UUID(token)):
        return
    history = read_history(uploads.read(UUID(token)), ticker)
    save(history)
    intake.note(
        f"지난 시세 {history.count:,}행을 가져왔습니다. ({history.first} ~ {history.last})", key=token
    )
    uploads.discard(UUID(token))


def sweep_uploads() -> None:
    uploads.sweep()
