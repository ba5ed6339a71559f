"""Which company a row means, when it gives a code, a name or both."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from installation.problems import Problem
from market.files.table import cells
from market.files.table.header import NAME, TICKER, missing_columns
from market.files.table.reader import Row, Table
from market.names import everyday_codes, key, starter
from market.venues import venue_of

COMPANY_COLUMNS = (TICKER.optional(), NAME)
LONGEST_NAME = 100


class Company(NamedTuple):
    ticker: str
    name: str


class Directory:
    """The listing, for matching. It is not `complete` before the first download, or while that fails."""

    def __init__(self, names: dict[str, str], complete: bool) -> None:
        self.names, self.complete = names, complete
        self.names = {each.code: each.name for each in starter() if not self.is_unlisted(each.code)} | names
        self.codes = defaultdict(list)
        for code, name in self.names.items():
            self.codes[key(name)].append(code)
        for name, code in everyday_codes().items():
            if code in self.names:
                self.codes.setdefault(name, [code])

    def identify(self, row: Row) -> Company:
        written, name = row.text("ticker", LONGEST_NAME), row.text("name", LONGEST_NAME)
        # LG and NAVER look like US symbols, and GS is one: a name wins, unless the row's own name says otherwise.
        if key(written) in self.codes and written not in self.codes.get(key(name), []):
            return self._by_name(row, "ticker", written)
        if not written:
            return self._by_name(row, "name" if "name" in row.table else "ticker", name)
        try:
            code = cells.code(written)
        except cells.BadCell as error:
            with suppress(Problem):
                return self._by_name(row, "name", name)
            if written[0].isdigit():
                raise row.problem("ticker", str(error)) from None
            return self._by_name(row, "ticker", written)
        if (others := self.codes.get(key(name))) and code not in others:
            raise row.problem("ticker", f"{name}의 코드는 {others[0]}입니다. 코드나 이름을 고쳐 주세요.")
        return Company(code, self.names.get(code) or name or code)

    def is_unlisted(self, ticker: str) -> bool:
        return self.complete and ticker not in self.names and venue_of(ticker).has_full_listing

    def _by_name(self, row: Row, column: str, name: str) -> Company:
        codes = self.codes.get(key(name), [])
        if len(codes) == 1:
            return Company(codes[0], self.names[codes[0]])
        if codes:
            why = "같은 이름의 종목이 여럿입니다."
        elif self.complete or not name:
            why = "종목을 찾지 못했습니다."
        else:
            why = "종목 목록을 아직 받지 못해 이름으로는 찾을 수 없습니다."
        raise row.problem(column, f"{why} 여섯 자리 종목코드나 미국 티커로 적어 주세요.")


def require_company_column(table: Table) -> None:
    if "ticker" not in table and "name" not in table:
        raise missing_columns(table.header, [TICKER])
