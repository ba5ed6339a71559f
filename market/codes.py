"""Ticker codes. They are strings: KRX codes keep leading zeros and may hold letters.

Only `market.venues` may import this. Other code asks the venue what it needs to know.
"""

import re
from functools import lru_cache

KRX_CODE = re.compile(r"[0-9][0-9A-Z]{5}")
US_SYMBOL = re.compile(r"[A-Z]{1,5}([.-][A-Z])?")


def is_krx(ticker: str) -> bool:
    return KRX_CODE.fullmatch(ticker) is not None


@lru_cache(maxsize=4096)
def is_us(ticker: str) -> bool:
    return US_SYMBOL.fullmatch(ticker) is not None
