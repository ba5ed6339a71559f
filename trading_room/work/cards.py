from approvals.execution.sweep import sweep
from installation import changes
from ledger.plans import end_temporary_watches


def sweep_cards() -> None:
    sweep()
    end_temporary_watches()


def show_cards() -> None:
    """For a card raised in a process that has no open pages of its own to tell."""
    changes.announce("cards", "chat")
