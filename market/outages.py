"""How an outside source fails."""

from collections.abc import Iterator
from contextlib import contextmanager


class Outage(Exception):
    """A source gave no usable answer. The message is Korean and never holds the URL, which may hold a key."""


class Unreachable(Outage):
    """No connection, or no whole reply in time."""


class Refused(Outage):
    def __init__(self, status: int) -> None:
        cause = "요청이 너무 잦다며 거절했습니다" if status == 429 else "오류로 답했습니다"
        super().__init__(f"서버가 {cause} (HTTP {status})")
        self.status = status


class ChangedReply(Outage):
    """The source answered, but not in the shape we know."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"응답 형식이 바뀌었습니다 ({detail})")


class Oversized(Outage):
    """The reply is larger than is worth reading."""


class BrokerError(Outage):
    """One of the three below. For an order they differ in whether it may exist at the broker.

    The message holds no key, token or account number.
    """


class NotSent(BrokerError):
    """The request never left, or was turned away at the gate before anything was done."""


class CannotTrade(NotSent):
    """The account cannot trade that share, and waiting will not change it."""


class Rejected(BrokerError):
    """The broker read the request and said no."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{message} ({code})")
        self.code = code


class NoAnswer(BrokerError):
    """The request left and nothing conclusive came back: it may have been carried out."""


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Wraps the reading of a reply, so that a missing or mistyped field is a `ChangedReply`."""
    try:
        yield
    except KeyError as error:
        raise ChangedReply(f"{what}에 {error} 항목이 없음") from None
    except (IndexError, TypeError, ValueError, ArithmeticError, AttributeError):
        raise ChangedReply(f"{what} 값을 읽을 수 없음") from None
