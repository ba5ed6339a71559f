"""What the owner holds, from a list of holdings or from the trades that led to them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from installation.problems import Problem
from market.files.companies import COMPANY_COLUMNS, Company, Directory, require_company_column
from market.files.table import cells, dates
from market.files.table.header import Column, missing_columns
from market.files.table.reader import Row, Source, Table, read_table
from market.venues import Currency, venue_of

UNIT_COST = Column(
    "price",
    "평균단가 매입단가 매입평균가 매입평균가격 평균매입가 평균매수가 매입가 매수가 매수단가 평단가 평단 평균가 averagecost "
    "avgcost averageprice avgprice 체결단가 체결가 체결가격 거래단가 단가 가격 price",
).optional()
COLUMNS = (
    *COMPANY_COLUMNS,
    Column("quantity", "수량 보유수량 잔고수량 체결수량 거래수량 보유량 주식수 quantity qty shares"),
    UNIT_COST,
    Column("amount", "매입금액 매수금액 체결금액 거래금액 투자원금 totalcost costbasis amount").optional(),
    Column(
        "side", "매매구분 매도매수구분 매수매도 매매유형 거래구분 거래유형 주문구분 구분 side action type"
    ).optional(),
    Column(
        "date", "날짜 거래일자 체결일자 매매일자 거래일 체결일 일자 일시 거래일시 date tradedate datetime"
    ).optional(),
    Column("time", "시각 체결시각 체결시간 시간 time").optional(),
    Column("currency", "통화 currency").optional(),
    Column("rate", "환율 매입환율 적용환율 exchangerate fxrate usdkrw").optional(),
)
BUY, SELL = re.compile(r"매수|구매|^(BUY|BOUGHT|B)$"), re.compile(r"매도|판매|^(SELL|SOLD|S)$")
UNDONE = re.compile(r"취소|정정")
CASH_ONLY = re.compile(r"입금|출금|배당금|^배당$|이자|이용료|환전|DEPOSIT|WITHDRAWAL|DIVIDEND|INTEREST")
DOLLARS, WON = re.compile(r"USD|\$|달러"), re.compile(r"KRW|원|₩")
MOST_SHARES, MOST_WON = 10**9, 10**14
COSTS_SLACK = Decimal("0.02")  # an amount may include commission and tax

DollarRate = Callable[[], Decimal | None]


class Holding(NamedTuple):
    ticker: str
    name: str
    quantity: int
    cost: int

    @property
    def average_cost(self) -> float:
        return self.cost / self.quantity


@dataclass(frozen=True)
class Holdings:
    held: list[Holding]
    notes: list[str]


class Lot(NamedTuple):
    row: Row
    company: Company
    shares: int  # negative for a sale
    cost: int


def read_holdings(source: Source, directory: Directory, usd_krw: DollarRate = lambda: None) -> Holdings:
    """Money is involved, so one doubtful row refuses the whole file."""
    table = read_table(source, COLUMNS)
    require_company_column(table)
    if "price" not in table and "amount" not in table:
        raise missing_columns(table.header, [UNIT_COST])
    rows, notes = list(table), list(table.notes)
    trades = any(BUY.search(_side(row)) or SELL.search(_side(row)) for row in rows)
    if trades:
        rows = _in_time_order(table, [row for row in rows if not _moves_only_cash(row)])
        notes.append(
            f"매매 {len(rows):,}건을 합쳐 남은 수량과 평균 단가를 구했습니다. 지난 손익은 가져오지 않습니다."
        )
        if others := len(table) - len(rows):
            notes.append(f"입출금과 배당 {others:,}건은 가져오지 않습니다.")
    lots = [lot for row in rows if (lot := _lot(row, trades, directory, usd_krw, notes))]
    if not trades:
        _refuse_repeats(lots, notes)
    held = _net(lots)
    if not held:
        raise Problem("남아 있는 보유 수량이 없습니다.")
    unlisted = [each.ticker for each in held if directory.is_unlisted(each.ticker)]
    notes += [f"{ticker}: 상장 종목 목록에 없는 코드입니다. 맞는지 확인해 주세요." for ticker in unlisted]
    return Holdings(held, list(dict.fromkeys(notes)))


def _side(row: Row) -> str:
    return cells.folded(row.text("side")).rstrip(".")


def _moves_only_cash(row: Row) -> bool:
    side = _side(row)
    return bool(CASH_ONLY.search(side)) and not (BUY.search(side) or SELL.search(side))


def _in_time_order(table: Table, rows: list[Row]) -> list[Row]:
    """Rows of one moment keep the file's order, read from the bottom if the newest is on top."""
    key = "date" if "date" in table else "time"
    if key not in table:
        return rows
    moment = partial(dates.moment, orders=dates.orders_of(row.cells[key] for row in rows))

    def when(row: Row) -> float:
        clock = row.read("time", dates.clock_seconds) if dates.is_clock(row.text("time")) else 0
        return row.read(key, moment).timestamp() + clock

    return sorted(rows[::-1] if when(rows[0]) > when(rows[-1]) else rows, key=when)


def _lot(row: Row, trades: bool, directory: Directory, usd_krw: DollarRate, notes: list[str]) -> Lot | None:
    side, quantity = _side(row), row.number("quantity", whole=True)
    sale = bool(SELL.search(side))
    if trades and (sale == bool(BUY.search(side)) or UNDONE.search(side)):
        raise row.problem(
            "side", "매수나 매도만 읽을 수 있습니다. 이런 내역이 있다면 잔고 파일을 올려 주세요."
        )
    if quantity == 0:
        return None
    if quantity is None or quantity % 1 or abs(quantity) > MOST_SHARES or (quantity < 0 and not sale):
        raise row.problem("quantity", "1 이상의 정수로 적어 주세요. 소수점 주식은 다루지 않습니다.")
    company, shares = directory.identify(row), abs(int(quantity))
    if sale:
        return Lot(row, company, -shares, 0)
    in_dollars = _is_in_dollars(row, company)
    cost = _paid(row, shares, whole=not in_dollars)
    if in_dollars:
        if not (rate := row.number("rate")):
            rate = usd_krw()
            notes.append("환율이 없는 달러 금액은 오늘 환율로 바꿨습니다.")
        if rate is None or not 100 < rate < 10_000:
            raise row.problem("rate", "달러를 원으로 바꿀 수 없습니다. '환율' 열에 1,400처럼 적어 주세요.")
        cost *= rate
    if cost > MOST_WON:
        raise row.problem("quantity", "매입 금액이 너무 큽니다. 수량과 단가를 확인해 주세요.")
    return Lot(row, company, shares, round(cost))


def _is_in_dollars(row: Row, company: Company) -> bool:
    if venue_of(company.ticker).currency is not Currency.USD:
        return False
    key = "price" if row.text("price") else "amount"
    unit = row.table.header.unit(key) if key in row.table else ""
    for hint in map(cells.folded, (row.text(key), row.text("currency"), unit)):
        if DOLLARS.search(hint) or WON.search(hint):
            return bool(DOLLARS.search(hint))
    raise row.problem(
        "ticker", "미국 주식의 단가가 달러인지 원인지 알 수 없습니다. '통화' 열에 USD나 KRW를 적어 주세요."
    )


def _paid(row: Row, shares: int, whole: bool) -> Decimal:
    """The amount if there is one, since brokers round the average price."""
    price, amount = row.number("price", whole=whole), row.number("amount", whole=whole)
    if price is not None and price > 0 and amount:
        if abs(abs(amount) - price * shares) > price * shares * COSTS_SLACK:
            raise row.problem("amount", "수량 × 단가와 맞지 않습니다. 틀린 쪽을 고치거나 지워 주세요.")
        return abs(amount)
    paid = price * shares if price else amount
    if paid is None or paid <= 0:
        raise row.problem("price" if "price" in row.table else "amount", "산 가격을 0보다 크게 적어 주세요.")
    return paid


def _refuse_repeats(lots: list[Lot], notes: list[str]) -> None:
    seen: dict[tuple[str, int, int, str], Row] = {}
    tickers = set()
    for row, company, shares, cost in lots:
        if (earlier := seen.setdefault((company.ticker, shares, cost, row.text("date")), row)) is not row:
            raise row.problem(
                "quantity", f"{earlier.line}행과 똑같습니다. 중복이면 지우고, 아니면 합쳐 주세요."
            )
        if company.ticker in tickers:
            notes.append(f"{company.name}: 여러 행을 하나로 합쳤습니다.")
        tickers.add(company.ticker)


def _net(lots: list[Lot]) -> list[Holding]:
    """At moving average cost, as the book keeps it."""
    held: dict[str, Holding] = {}
    for row, company, shares, cost in lots:
        before = held.get(company.ticker) or Holding(*company, 0, 0)
        if before.quantity + shares < 0:
            reason = f"그때까지 산 {before.quantity:,}주보다 많이 팔았습니다. 빠진 매수를 넣거나 잔고 파일을 올려 주세요."
            raise row.problem("quantity", reason)
        change = cost if shares > 0 else -(before.cost * -shares // before.quantity)
        held[company.ticker] = before._replace(quantity=before.quantity + shares, cost=before.cost + change)
    return [holding for holding in held.values() if holding.quantity]
