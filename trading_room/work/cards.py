from approvals.execution.sweep import sweep
from ledger.plans import end_temporary_watches
from trading_room.work.registry import routine


@routine("sweep_cards", minutes=1, queue="orders", demo=True)
def sweep_cards() -> None:
    sweep()
    end_temporary_watches()
