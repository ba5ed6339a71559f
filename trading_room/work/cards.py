from approvals.execution.sweep import sweep
from ledger.plans import end_temporary_watches


def sweep_cards() -> None:
    sweep()
    end_temporary_watches()
