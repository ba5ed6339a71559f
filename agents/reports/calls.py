from typing import NamedTuple

FOR, AGAINST = 1, -1


class Call(NamedTuple):
    """A bet that one stock will do better, or worse, than the benchmark."""

    ticker: str
    direction: int
    price: int | None  # None: that day's close
    amount: int  # won; 0 for an opinion
