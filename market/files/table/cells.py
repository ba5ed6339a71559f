"""What one cell means: a text, a number or a stock code."""

import re
import unicodedata
from decimal import Decimal

from market.venues import is_ticker

BLANKS = frozenset({"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none", "없음"})
MULTIPLIERS = {"천": 10**3, "만": 10**4, "백만": 10**6, "억": 10**8, "조": 10**12}
MULTIPLIERS |= {"K": 10**3, "M": 10**6, "B": 10**9}
LARGEST = 10**18

NUMBER = re.compile(
    r"(?P<sign>[+-]?)(?:[₩\\$]|KRW|USD)? ?(?P<digits>[\d.][\d., ']*?)(?P<exponent>E[+-]?\d{1,2})?"
    r" ?(?P<multiplier>백만|[천만억조KMB])? ?(?:원|주|%|달러|KRW|USD)?",
    re.ASCII,
)
PLAIN_NUMBER = re.compile(r"\d{1,15}|[1-9]\d{0,2}(,\d{3}){1,4}", re.ASCII)
DECIMAL_POINT = re.compile(r"(\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+")
DECIMAL_COMMA = re.compile(r"(\d+|[1-9]\d{0,2}([. ]\d{3})+)(,\d+)?")
ONE_POINT_GROUP = re.compile(r"[1-9]\d{0,2}\.\d{3}")

KRX_CODE = re.compile(r"(?:KRX:|A)?(\d[0-9A-Z]{5})(?:\.K[SQ]| KS)?|KR7(\d[0-9A-Z]{4}0)00\d", re.ASCII)
CODE_AS_NUMBER = re.compile(r"(\d{1,6}|\d{1,3},\d{3})(?:\.0{1,2})?", re.ASCII)
CODE_AS_EXPONENT = re.compile(r"\d(\.\d+)?E[+-]\d+|\d\.\d+E\d+")


class BadCell(ValueError):
    """Why a cell cannot be read and how to mend it. The table adds the line and the value."""


def excerpt(value: str, length: int = 40) -> str:
    line = " ".join(text(value[: length * 4]).split())
    return line if len(line) <= length else line[:length] + "…"


def text(cell: str) -> str:
    """Composed (macOS saves Korean decomposed), with plain spaces and no control characters."""
    composed = unicodedata.normalize("NFC", cell).replace("\xa0", " ")
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff]", "", composed).strip()


def folded(cell: str) -> str:
    """Upper case and half-width, for cells that are not prose."""
    return unicodedata.normalize("NFKC", text(cell)).upper()


def is_blank(cell: str) -> bool:
    return cell.strip().casefold() in BLANKS


def number(cell: str, *, whole: bool = False, semicolons: bool = False) -> Decimal | None:
    """None if blank. `whole` marks won and shares, where 71.000 may well mean 71,000.

    A decimal comma is read only in a semicolon-separated file: elsewhere 71,00 is a typing slip.
    """
    if PLAIN_NUMBER.fullmatch(cell) and not (
        semicolons and "," in cell
    ):  # nearly every cell, and far quicker
        return Decimal(cell.replace(",", ""))
    if is_blank(cell):
        return None
    signed = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", folded(cell[:60]).replace("−", "-"))
    found = NUMBER.fullmatch(signed)
    if not found:
        raise BadCell("숫자가 아닙니다. 숫자로 고쳐 주세요.")
    digits, suffixed = found["digits"].strip(), found["exponent"] or found["multiplier"]
    if (whole or semicolons) and not suffixed and ONE_POINT_GROUP.fullmatch(digits):
        raise BadCell("점이 소수점인지 천 단위 구분인지 알 수 없습니다. 천 단위 구분 없이 적어 주세요.")
    if DECIMAL_POINT.fullmatch(digits):
        digits = re.sub(r"[, ']", "", digits)
    elif semicolons and DECIMAL_COMMA.fullmatch(digits):
        digits = re.sub(r"[. ]", "", digits).replace(",", ".")
    else:
        raise BadCell("쉼표나 점의 자리가 맞지 않습니다. 71,000이나 12.5처럼 적어 주세요.")
    value = Decimal(found["sign"] + digits + (found["exponent"] or ""))
    value *= MULTIPLIERS.get(found["multiplier"], 1)
    if abs(value) >= LARGEST:
        raise BadCell("너무 큰 수입니다. 값을 확인해 주세요.")
    return value


def code(cell: str) -> str:
    """A KRX code with its leading zeros restored, or a US symbol."""
    value = folded(cell).strip("=\"'")
    if is_blank(value):
        raise BadCell("종목코드를 적어 주세요.")
    if found := KRX_CODE.fullmatch(value):
        return found[1] or found[2]
    if found := CODE_AS_NUMBER.fullmatch(value):
        return found[1].replace(",", "").zfill(6)
    if CODE_AS_EXPONENT.fullmatch(value):
        raise BadCell(
            "엑셀이 0126E0 같은 코드를 지수로 바꿨습니다. 열 서식을 '텍스트'로 하고 다시 적어 주세요."
        )
    if is_ticker(value):
        return value
    raise BadCell("종목코드가 아닙니다. 005930처럼 여섯 자리로 적어 주세요.")
