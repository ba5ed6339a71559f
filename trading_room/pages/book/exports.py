"""The book as CSV files that Excel opens correctly and safely."""

import csv
from collections.abc import Iterable, Sequence

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from installation import clock
from ledger.book import Entry, Position
from ledger.models import BookEntry
from ledger.records import load_book
from market import listing
from trading_room.pages.scope import Scope

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
ENTRY_TITLES = (
    "번호 일시 구분 종목코드 종목명 수량 단가 현금증감 매입금액증감 수수료 세금 실현손익 안건 취소한번호 메모"
)
DOLLAR_TITLES = "원화현금증감 환율 달러단가 달러현금증감 달러매입금액증감 달러수수료 달러세금"


def entries(request: HttpRequest) -> HttpResponse:
    scope = Scope(request)
    booked, named = scope.entries(), len(scope.accounts) > 1
    names = listing.names(booked.values_list("ticker", flat=True).distinct())
    dollars = booked.filter(rate__isnull=False).exists()
    rows = (
        (
            *_entry_row(row, names),
            *(_dollar_cells(row.entry) if dollars else ()),
            *([scope.accounts[row.account].label] if named else ()),
        )
        for row in booked.order_by("version").iterator()
    )
    titles = ENTRY_TITLES.split() + DOLLAR_TITLES.split() * dollars + ["계좌"] * named
    return csv_file(scope.titled("장부"), titles, rows)


def holdings(request: HttpRequest) -> HttpResponse:
    """A row for each account that holds the share, since each has its own cost."""
    scope, book = Scope(request), load_book()
    held = [
        (account, ticker, position)
        for account in ([scope.account] if scope.account else scope.counted)
        for ticker, position in sorted(book.of(account.id).positions.items())
    ]
    names, named = listing.names(ticker for _, ticker, _ in held), len(scope.accounts) > 1
    titles = ["종목코드", "종목명", "수량", "평균단가", "매입금액", "통화"]
    if any(position.usd_cost for _, _, position in held):
        titles += ["환율", "원화금액"]
    rows = (
        [ticker, names[ticker], *_cost_cells(position)][: len(titles)] + [account.label] * named
        for account, ticker, position in held
    )
    return csv_file(scope.titled("잔고"), titles + ["계좌"] * named, rows)


def _cost_cells(held: Position) -> Sequence[object]:
    average = held.own_average.amount if held.usd_cost else round(held.average_cost, 2)
    return held.quantity, average, held.own_cost.amount, held.own_cost.currency.value, held.rate, held.cost


def _dollar_cells(entry: Entry) -> Sequence[object]:
    dollars = (entry.usd_price, entry.usd_cash, entry.usd_cost, entry.usd_fee, entry.usd_tax)
    return entry.won_cash, entry.rate, *(each.amount if entry.rate else None for each in dollars)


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
