"""The released address of what lives in `agents.scan.stories`."""

from agents.scan.stories import MOST_ATTEMPTS, TURN_SECONDS, Stage, judge_waiting

__all__ = ["MOST_ATTEMPTS", "TURN_SECONDS", "Stage", "judge_waiting"]
