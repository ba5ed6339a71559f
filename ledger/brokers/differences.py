"""How the broker's balance differs from the book, and the entries that would make them equal."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from ledger.book import Book, EntryKind, Position
from ledger.brokers.reading import Balance, BrokerOrder, Holding
from ledger.costs import Costs
from ledger.portfolio import Portfolio
from ledger.postings import Posting
from ledger.terms import Side

ROUNDING_WON = 10
PLAUSIBLE_MOVE = 0.3


@dataclass(frozen=True)
class Difference:
    """The broker's figures less the book's."""

    shares: dict[str, int]
    cash: int

    def __bool__(self) -> bool:
        return bool(self.shares or self.cash)


def between(book: Book, balance: Balance) -> Difference:
    shares = {ticker: holding.quantity for ticker, holding in balance.holdings.items()}
    gaps = {t: shares.get(t, 0) - book.position(t).quantity for t in sorted({*shares, *book.positions})}
    return Difference({ticker: gap for ticker, gap in gaps.items() if gap}, balance.cash - book.cash)


def fee_allowance(turnover: int, tolerance_pct: Decimal) -> int:
    """How much of a cash difference another fee schedule could explain."""
    return int(turnover * tolerance_pct / 100) + ROUNDING_WON if turnover else 0


def looks_like_split(position: Position, holding: Holding | None) -> bool:
    """The count changed a lot, and what the shares cost did not."""
    if not (holding and position.quantity):
        return False
    recounted = abs(holding.quantity - position.quantity) >= position.quantity * 0.05
    return recounted and abs(holding.cost - position.cost) <= position.cost * 0.005


@dataclass(frozen=True)
class Explanation:
    portfolio: Portfolio
    balance: Balance
    outside: Sequence[BrokerOrder]  # fills that were not booked as ours, oldest first
    costs: Costs
    etfs: set[str]

    def postings(self, difference: Difference, tolerance_pct: Decimal, allowance: int) -> list[Posting]:
        """Trades where the broker's order list or the cash shows them; otherwise plain transfers."""
        listed = {ticker: self._listed_trades(ticker, gap) for ticker, gap in difference.shares.items()}
        trades = [trade for found in listed.values() for trade in found]
        cash = difference.cash - sum(map(_cash_of, trades))
        rest = {ticker: gap for ticker, gap in difference.shares.items() if not listed[ticker]}
        if len(rest) == 1 and (implied := self._implied_trade(*next(iter(rest.items())), cash)):
            trades, rest, cash = [*trades, implied], {}, 0
        allowance += fee_allowance(sum(trade.amount for trade in trades), tolerance_pct)
        transfers = [self._transfer(ticker, gap) for ticker, gap in rest.items()]
        money = [_cash_posting(cash, allowance)] if cash else []
        return [*money, *transfers, *trades] if cash > 0 else [*transfers, *trades, *money]

    def _listed_trades(self, ticker: str, gap: int) -> list[Posting]:
        """The newest outside fills that add up to the gap. Older ones were booked before."""
        fills = [order for order in self.outside if order.ticker == ticker]
        for first in reversed(range(len(fills))):
            if sum(each.filled * (1 if each.side is Side.BUY else -1) for each in fills[first:]) == gap:
                return [self._trade(each) for each in fills[first:]]
        return []

    def _trade(self, fill: BrokerOrder) -> Posting:
        ticker, selling = fill.ticker, fill.side is Side.SELL
        return Posting(
            EntryKind.SELL if selling else EntryKind.BUY,
            ticker,
            fill.filled,
            fill.amount,
            fee=self.costs.fee(ticker, fill.amount),
            tax=self.costs.tax(ticker, fill.amount, ticker in self.etfs) if selling else 0,
            at=fill.placed_at,
            memo=f"증권사 주문 {fill.number}",
        )

    def _implied_trade(self, ticker: str, gap: int, cash: int) -> Posting | None:
        worth = -gap * self._price(ticker)
        if not cash or abs(cash - worth) > abs(worth) * PLAUSIBLE_MOVE:
            return None
        kind = EntryKind.BUY if gap > 0 else EntryKind.SELL
        return Posting(kind, ticker, abs(gap), abs(cash), memo="현금 변화로 추정한 금액(비용 포함)")

    def _transfer(self, ticker: str, gap: int) -> Posting:
        if gap < 0:
            return Posting(EntryKind.HOLDING, ticker, gap, price=self._price(ticker), memo="잔고 대조")
        holding = self.balance.holdings[ticker]
        cost = max(0, holding.cost - self.portfolio.book.position(ticker).cost)
        return Posting(EntryKind.HOLDING, ticker, gap, cost, holding.price, memo="잔고 대조")

    def _price(self, ticker: str) -> int:
        if ticker in self.balance.holdings:
            return self.balance.holdings[ticker].price
        return self.portfolio.value(ticker) // self.portfolio.held(ticker)


def _cash_of(trade: Posting) -> int:
    return (trade.amount if trade.kind is EntryKind.SELL else -trade.amount) - trade.fee - trade.tax


def _cash_posting(cash: int, allowance: int) -> Posting:
    if abs(cash) <= allowance:
        return Posting(EntryKind.ADJUSTMENT, amount=cash, memo="증권사 수수료 차이")
    return Posting(
        EntryKind.DEPOSIT if cash > 0 else EntryKind.WITHDRAWAL, amount=abs(cash), memo="잔고 대조"
    )
