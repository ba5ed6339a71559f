from agents.manager.rebalancing import rebalance
from approvals import intake
from approvals.core.rebalancing import Balancing
from approvals.execution.sweep import sweep
from installation import changes
from installation.problems import Problem, codes_of
from ledger.plans import end_temporary_watches


def sweep_cards() -> None:
    sweep()
    end_temporary_watches()


def invest_deposit() -> None:
    try:
        rebalance(after_deposit=True)
    except Problem as problem:
        if Balancing.NO_TARGETS not in codes_of(problem.reason):
            intake.note(f"입금이 있었지만 리밸런싱 안건은 올리지 않았습니다. {problem}")


def show_cards() -> None:
    """For a card raised in a process that has no open pages of its own to tell."""
    changes.announce("cards", "chat")
