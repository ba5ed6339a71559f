import json
from argparse import ArgumentParser
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.db import DatabaseError, connection

from installation.wording import won
from market.files.companies import Directory
from market.files.listing import read_listing
from market.files.statement.layouts import Layout
from market.files.statement.model import Position, Statement, shown
from market.files.statement.reader import read_statement

COUNTS = {"buys": "매수", "sells": "매도", "deposits": "입금", "withdrawals": "출금", "dividends": "배당"}


class Command(BaseCommand):
    help = "증권사의 잔고나 거래내역 파일을 읽어, 한 계좌에 들여오는 안건을 올립니다."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="20 MB 이하의 CSV, xlsx, xls 파일이나 토스증권 PDF")
        parser.add_argument(
            "--account", metavar="NAME", default="", help="들여올 계좌. 없는 이름이면 새로 엽니다"
        )
        parser.add_argument("--listing", metavar="FILE", help="이름으로 종목을 찾을 때 쓸 상장 종목 목록")
        parser.add_argument("--dry-run", action="store_true", help="읽어 보기만 합니다. 계좌가 없어도 됩니다")
        parser.add_argument("--json", action="store_true", dest="as_json", help="결과를 JSON으로 출력합니다")

    def handle(
        self, *args: Any, file: str, account: str, listing: str | None, dry_run: bool, as_json: bool, **_: Any
    ) -> None:
        directory = _directory(listing)
        statement = read_statement(file, directory, _remembered(file))
        if dry_run:
            positions, remarks = statement.positions()
            notes, number = [*statement.notes, *remarks], None
        else:
            positions, notes, number = _raise_card(statement, directory, account)
        if as_json:
            summary = _summary(statement, positions) | ({"card": number} if number else {})
            self.stdout.write(json.dumps(summary, default=_as_number))
        else:
            self._describe(statement, positions, number)
        for note in notes:
            (self.stderr if as_json else self.stdout).write(f"· {note}")

    def _describe(self, statement: Statement, positions: list[Position], number: int | None) -> None:
        what = f"{statement.broker} {'거래내역을' if statement.is_history else '잔고를'}".strip()
        counts = ", ".join(f"{COUNTS[name]} {count:,}건" for name, count in statement.counts.items() if count)
        self.stdout.write(f"{what} 읽었습니다{'' if number else '(저장하지 않음)'}. {counts}".strip())
        for each in positions:
            self.stdout.write(
                f"{each.name}({each.ticker}) {shown(each.quantity)}주, 매입 금액 {won(each.cost)}"
            )
        if number:
            self.stdout.write(f"{number}번 안건으로 올렸습니다. 승인해야 장부에 적힙니다.")


def _raise_card(
    statement: Statement, directory: Directory, name: str
) -> tuple[list[Position], list[str], int]:
    """Also gives what the account would then hold, and the notes."""
    from approvals.execution.opening import add_account
    from ledger.records import load_accounts
    from trading_room.imports import statements

    statements.require_none_waiting()
    account = statements.account_named(name)
    found = statements.work_out(statement, directory, account)
    if account is None:
        opened = add_account(name)
        account = load_accounts()[opened]
    positions = [
        Position(ticker, found.names[ticker], Decimal(held.quantity), held.cost, held.usd_cost.amount or None)
        for ticker, held in found.after.positions.items()
    ]
    return positions, found.notes, statements.raise_card(found, account).number


def _has_database() -> bool:
    return (
        connection.vendor != "sqlite"
        or bool(connection.connection)
        or Path(connection.settings_dict["NAME"]).exists()
    )


def _remembered(file: str) -> Layout | None:
    from trading_room.imports.layouts import recall

    with suppress(DatabaseError):
        return recall(file) if _has_database() else None
    return None


def _directory(listing: str | None) -> Directory:
    """The stored listing serves where there is one, but a dry run must work before there is a database."""
    from trading_room.imports.directory import load_directory

    stored = Directory({}, complete=False)
    if _has_database():
        with suppress(DatabaseError):
            stored = load_directory()
    if not listing:
        return stored
    return Directory(stored.names | {row.code: row.name for row in read_listing(listing)}, complete=True)


def _summary(statement: Statement, positions: list[Position]) -> dict[str, Any]:
    summary = {
        "kind": "history" if statement.is_history else "holdings",
        "holdings": {each.ticker: [each.quantity, each.cost] for each in positions},
        "counts": statement.counts,
    }
    dollars = {each.ticker: float(round(each.dollars, 2)) for each in positions if each.dollars}
    return summary | ({"cost_usd": dollars} if dollars else {})


def _as_number(quantity: Decimal) -> int | float:
    return float(quantity) if quantity % 1 else int(quantity)
