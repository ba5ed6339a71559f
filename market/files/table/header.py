"""Finds the header row, and which of its cells is which column."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from installation.problems import Problem
from market.files.table.cells import MULTIPLIERS, excerpt
from market.files.table.sheets import Sheet

SEARCHED_ROWS = 30
BRACKETED = re.compile(r"(?<=.)[(\[](.*?)[)\]]")
SCALE = re.compile(r"(?:단위:?)?(백만|천|만|억|조)[원주]?")


@dataclass(frozen=True)
class Column:
    """`names` are the spellings accepted, space-separated, best first. Messages use the first."""

    key: str
    names: str
    required: bool = True

    @property
    def label(self) -> str:
        return self.names.split()[0]

    def optional(self) -> "Column":
        return Column(self.key, self.names, required=False)


TICKER = Column(
    "ticker",
    "종목코드 ticker 단축코드 종목번호 코드 티커 code symbol stockcode tickercode 상품번호 심볼 종목 stock",
)
NAME = Column(
    "name",
    "종목명 name 한글종목약명 한글종목명 회사명 기업명 상품명 이름 회사 기업 company companyname stockname",
).optional()


@dataclass(frozen=True)
class Header:
    line: int
    cells: Sequence[str]
    positions: dict[str, int]

    def unit(self, key: str) -> str:
        """What the column's title says in brackets: 억원 in 시가총액(억원)."""
        return _unit(self.cells[self.positions[key]][:100])[0]

    def scale(self, key: str) -> int:
        return _unit(self.cells[self.positions[key]][:100])[1]


@lru_cache(maxsize=1024)
def _unit(title: str) -> tuple[str, int]:
    unit = found[1] if (found := BRACKETED.search(_plain(title))) else ""
    return unit, MULTIPLIERS[found[1]] if (found := SCALE.fullmatch(unit)) else 1


def _plain(cell: str) -> str:
    return "".join(unicodedata.normalize("NFKC", cell[:100]).casefold().split())


def title_key(title: str) -> str:
    return re.sub(r"[\W_]", "", _plain(title))


def match(cells: Sequence[str], columns: Sequence[Column], line: int = 0) -> Header:
    """A title matches as written, or failing that without its bracketed remark."""
    exact = [title_key(cell) for cell in cells]
    bare = [re.sub(r"[\W_]", "", BRACKETED.sub("", _plain(cell))) for cell in cells]
    positions = {}
    for column in columns:
        found = (titles.index(n) for n in column.names.split() for titles in (exact, bare) if n in titles)
        if (position := next(found, None)) is not None:
            positions[column.key] = position
    return Header(line, cells, positions)


def best_header(sheet: Sheet, columns: Sequence[Column]) -> Header:
    """The row near the top that names most columns; with none, the first that is not empty."""
    top: list[list[str]] = []
    with suppress(csv.Error):  # a wrong separator, or a fault that reading the rows will name
        top.extend(islice(sheet.rows(), SEARCHED_ROWS))
    headers = [match(row[:500], columns, line) for line, row in enumerate(top, 1) if any(row)]
    return max(headers, key=lambda header: len(header.positions), default=Header(0, [], {}))


def scale_caption(sheet: Sheet, header: Header) -> str:
    """A remark like 단위: 천원 above the table, which does not say what columns it is about."""
    above = " ".join(cell for row in islice(sheet.rows(), max(0, header.line - 1)) for cell in row[:500])
    found = re.search(r"단위\s*:?\s*(백만|[천만억])\s*[원주]?", above)
    return found[0] if found else ""


def check(header: Header, columns: Sequence[Column]) -> None:
    missing = [column for column in columns if column.required and column.key not in header.positions]
    if missing:
        raise missing_columns(header, missing)
    titles = [_plain(cell) for cell in header.cells]
    for position in header.positions.values():
        if titles.count(titles[position]) > 1:
            raise Problem(f"'{excerpt(header.cells[position])}' 열이 둘 이상입니다. 하나만 남겨 주세요.")


def missing_columns(header: Header, missing: Sequence[Column]) -> Problem:
    wanted = ", ".join(f"{column.label}({column.key})" for column in missing)
    seen = excerpt(", ".join(cell for cell in header.cells if cell), 80) or "없음"
    return Problem(f"{wanted} 열이 없습니다. 표의 첫 줄에 열 이름을 적어 주세요. (찾은 열: {seen})")
