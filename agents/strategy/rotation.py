"""The released address of what lives in `agents.scan.rotation`."""

from agents.scan.rotation import consult, propose

__all__ = ["consult", "propose"]
