"""A list of listed companies from a file, such as a download from the exchange."""

from dataclasses import dataclass, replace

from market.files.table import cells
from market.files.table.header import NAME, TICKER, Column
from market.files.table.reader import Source, read_table

COLUMNS = (
    TICKER,
    replace(NAME, required=True),
    Column("market", "시장 market 시장구분 거래소 exchange").optional(),
    Column("sector", "업종 sector 업종명 섹터 산업 industry").optional(),
    Column("market_cap", "시가총액 marketcap marcap 시총").optional(),
)


@dataclass(frozen=True)
class ListingRow:
    code: str
    name: str
    market: str = ""
    sector: str = ""
    market_cap: int | None = None


def read_listing(source: Source) -> list[ListingRow]:
    companies: dict[str, ListingRow] = {}
    for row in read_table(source, COLUMNS):
        code, name, cap = (
            row.read("ticker", cells.code),
            row.text("name"),
            row.number("market_cap", whole=True),
        )
        if not name:
            raise row.problem("name", "종목명을 적어 주세요.")
        company = ListingRow(
            code, name, row.text("market").upper(), row.text("sector"), round(cap) if cap else None
        )
        if (earlier := companies.setdefault(code, company)).name != name:
            raise row.problem(
                "ticker", f"앞에서는 '{cells.excerpt(earlier.name)}'의 코드였습니다. 하나만 남겨 주세요."
            )
    return list(companies.values())
