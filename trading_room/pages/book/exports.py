"""The book as CSV files that Excel opens correctly and safely."""

import csv
from collections.abc import Iterable, Sequence

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from installation import clock
from ledger.models import BookEntry
from ledger.records import load_book
from market import listing

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
ENTRY_TITLES = (
    "번호 일시 구분 종목코드 종목명 수량 단가 현금증감 매입금액증감 수수료 세금 실현손익 안건 취소한번호 메모"
)


def entries(request: HttpRequest) -> HttpResponse:
    names = listing.names(BookEntry.objects.values_list("ticker", flat=True).distinct())
    rows = (_entry_row(row, names) for row in BookEntry.objects.order_by("version").iterator())
    return csv_file("장부", ENTRY_TITLES.split(), rows)


def holdings(request: HttpRequest) -> HttpResponse:
    positions = load_book().positions
    names = listing.names(positions)
    rows = (
        (ticker, names[ticker], held.quantity, round(held.average_cost, 2), held.cost, "KRW")
        for ticker, held in sorted(positions.items())
    )
    return csv_file("잔고", ("종목코드", "종목명", "수량", "평균단가", "매입금액", "통화"), rows)


def _entry_row(row: BookEntry, names: dict[str, str]) -> Sequence[object]:
    entry = row.entry
    kind = f"{entry.kind.label} 취소" if row.reverses else entry.kind.label
    what = (f"{row.at.astimezone(clock.KST):%Y-%m-%d %H:%M:%S}", kind, row.ticker, names.get(row.ticker, ""))
    amounts = (row.quantity, row.price, row.cash, row.cost, row.fee, row.tax, entry.realised)
    return (row.version, *what, *amounts, row.proposal, row.reverses, row.memo)


def csv_file(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    disposition = content_disposition_header(True, f"{title} {clock.today()}.csv")
    response = HttpResponse(
        content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
    response.write("\ufeff")  # without the mark, Excel reads Korean as CP949
    writer = csv.writer(response, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows(map(_inert, row) for row in rows)
    return response


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value
