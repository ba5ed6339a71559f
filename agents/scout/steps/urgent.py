"""The released address of what lives in `agents.scan.urgent`."""

from agents.scan.urgent import BETWEEN_CARDS, STILL_URGENT, Result, run_waiting

__all__ = ["BETWEEN_CARDS", "STILL_URGENT", "Result", "run_waiting"]
