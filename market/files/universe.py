"""The companies that may be bought, with their themes, from a list of codes or names."""

from dataclasses import dataclass
from typing import NamedTuple

from installation.problems import Problem
from market.files.companies import COMPANY_COLUMNS, Directory, require_company_column
from market.files.table.header import TICKER, Column
from market.files.table.reader import Row, Source, read_table
from market.venues import US, venue_of

COLUMNS = (
    *COMPANY_COLUMNS,
    Column("theme", "테마 theme themes 분류 분야 카테고리 category 섹터 sector 업종").optional(),
)
LONGEST_THEME = 100


class Member(NamedTuple):
    ticker: str
    name: str
    theme: str


@dataclass(frozen=True)
class Universe:
    members: list[Member]
    skipped: list[str]  # each names a line and why
    notes: list[str]


def read_universe(source: Source, directory: Directory, us_shares: bool = True) -> Universe:
    """A row that names no company is skipped and reported. A company listed twice gets both themes."""
    table = read_table(source, COLUMNS, bare=TICKER)
    require_company_column(table)
    members: dict[str, Member] = {}
    skipped = []
    for row in table:
        try:
            member = _member(row, directory, us_shares)
        except Problem as problem:
            skipped.append(str(problem))
            continue
        earlier = members.get(member.ticker, member)
        themes = dict.fromkeys(filter(None, [*earlier.theme.split(", "), *member.theme.split(", ")]))
        members[member.ticker] = earlier._replace(theme=", ".join(themes)[:LONGEST_THEME])
    if not members:
        raise Problem(f"가져올 종목이 없습니다. {skipped[0]}")
    notes = list(table.notes)
    if count := len(US.among(members)):
        notes.append(f"영문 티커 {count:,}개는 미국 주식으로 읽었습니다.")
    if not directory.complete:
        notes.append("종목 목록을 아직 받지 못해, 코드가 맞는지는 확인하지 못했습니다.")
    return Universe(list(members.values()), skipped, notes)


def _member(row: Row, directory: Directory, us_shares: bool) -> Member:
    ticker, name = directory.identify(row)
    if directory.is_unlisted(ticker):
        raise row.problem("ticker", "상장 종목 목록에 없는 코드입니다.")
    if not (us_shares or venue_of(ticker) is not US):
        raise row.problem("ticker", "국내 종목만 받는 목록입니다.")
    return Member(ticker, name, " ".join(row.text("theme", LONGEST_THEME).split()))
