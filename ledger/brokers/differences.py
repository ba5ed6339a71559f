"""How the broker's balance differs from the book, and the entries that would make them equal."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from installation import clock
from ledger.book import Book, EntryKind, Position
from ledger.brokers.reading import Balance, BrokerOrder, Holding
from ledger.costs import Costs
from ledger.portfolio import Portfolio
from ledger.postings import Basis, Posting
from ledger.terms import Side

ROUNDING_WON = 10
PLAUSIBLE_MOVE = 0.3
ETF_WITHHOLDING = Fraction(154, 1000)  # of the gain on a sale, at most
ROUND_SUMS = (1_000_000, 100_000, 10_000, 1_000)
FEES_MEMO = "증권사 수수료 차이"


@dataclass(frozen=True)
class Difference:
    """The broker's figures less the book's."""

    shares: dict[str, int]
    cash: int

    def __bool__(self) -> bool:
        return bool(self.shares or self.cash)


def between(book: Book, balance: Balance, written_off: Mapping[str, int] | None = None) -> Difference:
    """A broker may go on listing shares that were written off. They are no difference."""
    shares = {ticker: holding.quantity for ticker, holding in balance.holdings.items()}
    gaps = {t: shares.get(t, 0) - book.position(t).quantity for t in sorted({*shares, *book.positions})}
    gaps = {ticker: gap for ticker, gap in gaps.items() if gap not in (0, (written_off or {}).get(ticker))}
    return Difference(gaps, balance.cash - book.cash)


def settled_by(postings: Sequence[Posting]) -> Difference:
    shares: dict[str, int] = {}
    for posting in postings:
        shares[posting.ticker] = shares.get(posting.ticker, 0) + posting.shares
    return Difference({t: gap for t, gap in shares.items() if gap}, sum(each.cash for each in postings))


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
    seen_at: datetime = field(default_factory=clock.now)  # when the difference appeared
    agreed_at: datetime | None = None  # when there last was none
    earlier: Sequence[Posting] = ()  # of the last card about it, if still unbooked
    splits: Mapping[str, tuple[datetime, Fraction]] = field(default_factory=dict)  # booked since
    etf_gains: Mapping[str, int] = field(default_factory=dict)  # on our own recent sales
    unsettled_turnover: int = 0  # of our own fills whose fee difference is not booked yet

    def postings(self, difference: Difference, tolerance_pct: Decimal, allowance: int) -> list[Posting]:
        """Trades where the broker's order list or the cash shows them; otherwise plain transfers.

        Each is dated when it happened, or else when it was first seen, however late it is approved.
        """
        trades = self.trades(difference)
        listed = settled_by(trades).shares
        rest = {t: left for t, gap in difference.shares.items() if (left := gap - listed.get(t, 0))}
        kept = [
            each
            for each in self.earlier
            if each.basis is not Basis.LISTED and each.shares in (0, rest.get(each.ticker))
        ]
        cash = difference.cash - settled_by(trades).cash
        if not cash:  # whatever came has gone again, or was the balance lagging
            kept = [each for each in kept if not each.cash]
        cash -= settled_by(kept).cash
        rest = {ticker: gap for ticker, gap in rest.items() if ticker not in settled_by(kept).shares}
        if len(rest) == 1 and (implied := self._implied_trade(*next(iter(rest.items())), cash)):
            trades, rest, cash = [*trades, implied], {}, 0
        transfers = [self._transfer(ticker, gap, listed.get(ticker, 0)) for ticker, gap in rest.items()]
        money = self._money(
            cash, [each for each in trades if each not in self.earlier], tolerance_pct, allowance
        )
        before, after = (money, []) if cash > 0 else ([], money)
        return self._in_order([*kept, *before, *transfers, *trades, *after])

    def trades(self, difference: Difference) -> list[Posting]:
        """The outside fills that add up to each stock's gap. Bought and sold again, they add up to none."""
        fewest, most = [], []
        for ticker in dict.fromkeys(fill.ticker for fill in self.outside):
            fills = [self._trade(fill) for fill in self.outside if fill.ticker == ticker]
            tails = [fills[first:] for first in range(len(fills) + 1)]
            gap = difference.shares.get(ticker, 0)
            new = [each for each in fills if self._is_new(each)]
            if fitting := [tail for tail in tails if sum(each.shares for each in tail) == gap]:
                most += fitting[0]
                fewest += next((tail for tail in reversed(fitting) if len(tail) >= len(new)), fitting[0])
            elif gap:  # these did happen, and something else besides
                most, fewest = most + new, fewest + new
        # An older order may have filled since, or have been booked in some other way. The cash tells which.
        return min(fewest, most, key=lambda trades: abs(difference.cash - settled_by(trades).cash))

    def _is_new(self, trade: Posting) -> bool:
        return bool(trade.at and self.agreed_at and trade.at > self.agreed_at)

    def _trade(self, fill: BrokerOrder) -> Posting:
        ticker, selling = fill.ticker, fill.side is Side.SELL
        return Posting(
            EntryKind.SELL if selling else EntryKind.BUY,
            ticker,
            self._as_the_book_counts(fill),
            fill.amount,
            fee=self.costs.fee(ticker, fill.amount),
            tax=self.costs.tax(ticker, fill.amount, ticker in self.etfs) if selling else 0,
            at=fill.placed_at,
            memo=f"증권사 주문 {fill.number}",
            basis=Basis.LISTED,
        )

    def _as_the_book_counts(self, fill: BrokerOrder) -> int:
        """A fill from before a split that is booked already. Its price tells which scale it was on."""
        booked_at, ratio = self.splits.get(fill.ticker, (fill.placed_at, Fraction(1)))
        if fill.placed_at > booked_at or ratio == 1 or not (price := self._price(fill.ticker)):
            return fill.filled
        change = fill.amount / fill.filled / price
        is_old_scale = abs(math.log(change / ratio)) < abs(math.log(change))
        return max(1, int(fill.filled * ratio)) if is_old_scale else fill.filled

    def _implied_trade(self, ticker: str, gap: int, cash: int) -> Posting | None:
        worth = -gap * self._price(ticker)
        if not cash or abs(cash - worth) > abs(worth) * PLAUSIBLE_MOVE:
            return None
        kind, memo = EntryKind.BUY if gap > 0 else EntryKind.SELL, "현금 변화로 추정한 금액(비용 포함)"
        return Posting(kind, ticker, abs(gap), abs(cash), at=self.seen_at, memo=memo, basis=Basis.INFERRED)

    def _transfer(self, ticker: str, gap: int, traded: int) -> Posting:
        cost, holding = 0, self.balance.holdings.get(ticker)
        if gap > 0 and holding and traded:
            cost = holding.cost * gap // holding.quantity
        elif gap > 0 and holding:
            cost = max(0, holding.cost - self.portfolio.book.position(ticker).cost)
        transfer = Posting(EntryKind.HOLDING, ticker, gap, cost, self._price(ticker), memo="잔고 대조")
        return replace(transfer, at=self.seen_at, basis=Basis.UNEXPLAINED)

    def _price(self, ticker: str) -> int:
        if ticker in self.balance.holdings:
            return self.balance.holdings[ticker].price
        held = self.portfolio.held(ticker)
        return self.portfolio.value(ticker) // held if held else 0

    def _money(
        self, cash: int, trades: list[Posting], tolerance_pct: Decimal, allowance: int
    ) -> list[Posting]:
        """The cash that `trades`, which are new on this card, leave unexplained."""
        if not cash:
            return []
        turnover = sum(trade.amount for trade in trades)
        allowance += fee_allowance(turnover, tolerance_pct)
        # Money that is found together with a purchase came before it; a fee difference goes with any trade.
        dates = [each.at for each in trades if each.at and (each.shares > 0 or cash <= allowance)]
        at = min(self.seen_at, *dates) if cash > 0 and dates else self.seen_at
        fees = Posting(EntryKind.ADJUSTMENT, amount=cash, at=at, memo=FEES_MEMO, basis=Basis.INFERRED)
        if abs(cash) <= allowance:
            return [fees]
        money = Posting(EntryKind.DEPOSIT, amount=abs(cash), at=at, memo="잔고 대조", basis=Basis.UNEXPLAINED)
        gains = self._etf_gains(trades)
        if gains and 0 < -cash <= sum(gains.values()) * ETF_WITHHOLDING + allowance:
            ticker = next(iter(gains)) if len(gains) == 1 else ""
            return [replace(money, kind=EntryKind.TAX, ticker=ticker, memo="ETF 매도 원천징수로 추정")]
        odd = _odd_won(cash, min(allowance, fee_allowance(turnover + self.unsettled_turnover, tolerance_pct)))
        money = replace(money, kind=money.kind if cash > 0 else EntryKind.WITHDRAWAL, amount=abs(cash - odd))
        return [money, replace(fees, amount=odd)] if odd else [money]

    def _etf_gains(self, trades: list[Posting]) -> dict[str, int]:
        gains, held = dict(self.etf_gains), dict(self.portfolio.book.positions)
        for trade in trades:
            position = held.get(trade.ticker, Position())
            cost = trade.amount if trade.shares > 0 else -position.cost_of(trade.quantity)
            held[trade.ticker] = Position(position.quantity + trade.shares, position.cost + cost)
            if trade.shares < 0 and trade.ticker in self.etfs:
                gains[trade.ticker] = gains.get(trade.ticker, 0) + max(0, trade.amount + cost)
        return {ticker: gain for ticker, gain in gains.items() if gain > 0}

    def _in_order(self, postings: list[Posting]) -> list[Posting]:
        """By date, except that one waits for the cash or shares that our own later orders have used."""
        book = self.portfolio.book
        ordered: list[Posting] = []
        waiting = sorted(postings, key=lambda each: each.at or self.seen_at)
        while waiting:
            done = settled_by(ordered)
            possible = (
                each
                for each in waiting
                if book.cash + done.cash + each.cash >= 0
                and book.position(each.ticker).quantity + done.shares.get(each.ticker, 0) + each.shares >= 0
            )
            ordered.append(next(possible, waiting[0]))
            waiting.remove(ordered[-1])
        return ordered


def _odd_won(cash: int, allowance: int) -> int:
    """People move round sums. What is just beside one, and within what fees can differ by, is fees."""
    for unit in ROUND_SUMS:
        whole = round(cash / unit) * unit
        if whole and abs(cash - whole) <= min(allowance, unit // 20):
            return cash - whole
    return 0
