"""Amounts as a Korean writer types them: 20,000,000, 2천만, 1억 5천만원, 백만 원."""

import re
import unicodedata
from decimal import Decimal

from installation.problems import Code, Problem

LONGEST = 40
DIGITS = str.maketrans("일이삼사오육칠팔구", "123456789")
MYRIADS = {"조": 10**12, "억": 10**8, "만": 10**4, "": 1}
PLACES = {"천": 1000, "백": 100, "십": 10, "": 1}
FIGURE = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?")
# Spaces may stand around a unit. Between two figures, or two Hangul digits, nothing says how they join.
UNJOINED = re.compile(
    r"[0-9일이삼사오육칠팔구](?:\s+[0-9]|\s*[일이삼사오육칠팔구])|[일이삼사오육칠팔구][0-9]"
)


class Unreadable(Code):
    NOT_AN_AMOUNT = "not_an_amount", "금액이 아닙니다. 20,000,000이나 2천만처럼 적어 주세요."
    UNIT_LEFT_OUT = "unit_left_out", "두 가지로 읽히는 금액입니다. 1억 5천만처럼 단위를 끝까지 적어 주세요."
    POINT = "point", "점이 소수점인지 천 단위 구분인지 알 수 없습니다. 71,000처럼 적어 주세요."
    FRACTION = "fraction", "1원 단위로 적어 주세요."


def read_won(text: str) -> int:
    """Whole won, or `Problem`. A percentage, a count of shares and another currency are not amounts."""
    written = unicodedata.normalize("NFKC", text).strip()
    bare = re.sub(r"^(?:[₩\\]|KRW)|(?:원|KRW)$", "", written, flags=re.IGNORECASE).strip()
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", bare):
        raise Problem(Unreadable.POINT())
    amount = -read_number(bare[1:]) if bare.startswith("-") else read_number(bare)
    if amount % 1:
        raise Problem(Unreadable.FRACTION())
    return int(amount)


def read_number(text: str) -> Decimal:
    """Figures, Hangul numerals or both, with nothing beside them."""
    if not text.strip() or len(text) > LONGEST or UNJOINED.search(text):
        raise Problem(Unreadable.NOT_AN_AMOUNT())
    compact = "".join(text.split()).translate(DIGITS)
    total = sum(count * unit for count, unit in _terms(compact, MYRIADS))
    # Said aloud, 1억 5천 is 150,000,000. Written down, it is 100,005,000.
    if re.search("[조억][^억만]+$", compact):
        raise Problem(Unreadable.UNIT_LEFT_OUT())
    if total >= 10**18:
        raise Problem(Unreadable.NOT_AN_AMOUNT())
    return Decimal(total)


def _terms(text: str, units: dict[str, int]) -> list[tuple[Decimal, int]]:
    """How many of each unit, largest first. Each part must be smaller than the unit before it."""
    terms: list[tuple[Decimal, int]] = []
    for name, unit in units.items():
        if not text or name not in text:
            continue
        head, text = text.split(name, 1) if name else (text, "")
        count = _count(head, units) if head else Decimal(1)
        if terms and count * unit >= terms[-1][1]:
            raise Problem(Unreadable.NOT_AN_AMOUNT())
        terms.append((count, unit))
    return terms


def _count(text: str, units: dict[str, int]) -> Decimal:
    if FIGURE.fullmatch(text):
        return Decimal(text.replace(",", ""))
    if units is PLACES:
        raise Problem(Unreadable.NOT_AN_AMOUNT())
    return Decimal(sum(count * place for count, place in _terms(text, PLACES)))
