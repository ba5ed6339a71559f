"""What the owner holds, from a list of holdings or from the trades that led to them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from installation.problems import Problem
from market.files.companies import Company, Directory
from market.files.statement.amounts import MOST_WON
from market.files.statement.model import TRADES, DollarRate, Statement, shown
from market.files.statement.reader import MOST_SHARES, read_statement
from market.files.table.reader import Row, Source
from market.money import USD, Money, Quantity, exact_shares
from market.venues import venue_of

__all__ = ["MOST_SHARES", "MOST_WON", "Holding", "Holdings", "Lot", "holdings_of", "read_holdings"]


class Holding(NamedTuple):
    ticker: str
    name: str
    quantity: Quantity
    cost: int

    @property
    def average_cost(self) -> float:
        return self.cost / float(self.quantity)


@dataclass(frozen=True)
class Holdings:
    held: list[Holding]
    notes: list[str]
    usd_costs: dict[str, Money] = field(default_factory=dict)  # where the file gives them


class Lot(NamedTuple):
    """Offered to other programs. The readers here give a statement's `Event`, which says more."""

    row: Row
    company: Company
    shares: int  # negative for a sale
    cost: int


def read_holdings(source: Source, directory: Directory, usd_krw: DollarRate = lambda: None) -> Holdings:
    return holdings_of(read_statement(source, directory), directory, usd_krw)


def holdings_of(statement: Statement, directory: Directory, usd_krw: DollarRate = lambda: None) -> Holdings:
    positions, remarks = statement.positions(usd_krw)
    if not positions:
        raise Problem("남아 있는 보유 수량이 없습니다.")
    notes = [*statement.notes, *remarks]
    if statement.is_history:
        trades = sum(event.kind in TRADES for event in statement.events)
        notes.append(
            f"매매 {trades:,}건을 합쳐 남은 수량과 평균 단가를 구했습니다. 지난 손익은 가져오지 않습니다."
        )
        if others := sum(not event.quantity for event in statement.events):
            notes.append(f"입출금, 배당, 환전 {others:,}건은 가져오지 않습니다.")
    for each in positions:
        if each.quantity != (
            exact_shares(each.quantity) if venue_of(each.ticker).currency is USD else int(each.quantity)
        ):
            raise Problem(
                f"{each.name} {shown(each.quantity)}주: 소수점 주식은 미국 주식만, 여섯째 자리까지 적을 수 있습니다. "
                "고친 잔고를 올려 주세요."
            )
        if each.cost > MOST_WON:
            raise Problem(f"{each.name}: 매입 금액이 너무 큽니다. 수량과 단가를 확인해 주세요.")
        if directory.is_unlisted(each.ticker):
            notes.append(f"{each.ticker}: 상장 종목 목록에 없는 코드입니다. 맞는지 확인해 주세요.")
    return Holdings(
        [Holding(each.ticker, each.name, exact_shares(each.quantity), each.cost) for each in positions],
        notes,
        {each.ticker: Money.dollars(each.dollars) for each in positions if each.dollars},
    )
