"""The three ways a call fails. For an order they differ in whether it may exist at the broker."""

from market.sources.http import Outage


class KisError(Outage):
    """The message is Korean, and holds no key, token or account number."""


class NotSent(KisError):
    """The request never left, or was turned away at the gate before anything was done."""


class Rejected(KisError):
    """KIS read the request and said no."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{message} ({code})")
        self.code = code


class NoAnswer(KisError):
    """The request left and nothing conclusive came back: it may have been carried out."""
