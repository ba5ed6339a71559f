"""How the broker's balance differs from the book, and the entries that would make them equal."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from installation import clock
from installation.wording import moment
from ledger.book import Book, EntryKind, Position
from ledger.brokers.reading import Balance, BrokerOrder, Holding
from ledger.brokers.receipts import dividends_in
from ledger.costs import Costs
from ledger.portfolio import Portfolio
from ledger.postings import Basis, Posting
from ledger.terms import Side
from market.money import CENT, DOLLAR, NO_DOLLARS, USD, Money, unsigned
from market.venues import US

ROUNDING_WON = 10
PLAUSIBLE_MOVE = 0.3
ETF_WITHHOLDING = Fraction(154, 1000)  # of the gain on a sale, at most
ROUND_SUMS = (1_000_000, 100_000, 10_000, 1_000)
PLAUSIBLE_SPREAD = Decimal("0.03")  # between an exchange's rate and today's
US_FEE_TOLERANCE_PCT = Decimal("0.25")  # a promotion can waive all of the usual commission
EXCHANGE_MEMO = "증권사 환전"
FEES_MEMO = "증권사 수수료 차이"


@dataclass(frozen=True)
class Difference:
    """The broker's figures less the book's."""

    shares: dict[str, int]
    cash: int
    dollars: Money = NO_DOLLARS

    def __bool__(self) -> bool:
        return bool(self.shares or self.cash or self.dollars)


def between(book: Book, balance: Balance, written_off: Mapping[str, int] | None = None) -> Difference:
    """`book` is that account's. Fractions, and written-off shares that are still listed, are no difference."""
    shares = {ticker: holding.quantity for ticker, holding in balance.holdings.items()}
    tickers = [t for t in sorted({*shares, *book.positions}) if balance.has_us or not US.is_code(t)]
    gaps = {ticker: shares.get(ticker, 0) - int(book.position(ticker).quantity) for ticker in tickers}
    gaps = {ticker: gap for ticker, gap in gaps.items() if gap not in (0, (written_off or {}).get(ticker))}
    if why_cash_waits(book, balance):
        return Difference(gaps, 0)
    dollars = NO_DOLLARS if balance.dollars is None else balance.dollars - book.dollars
    return Difference(gaps, balance.cash - book.cash, dollars)


def why_cash_waits(book: Book, balance: Balance) -> str:
    """Why the cash cannot be compared yet, if so. Half of an exchange would pass for a withdrawal."""
    if balance.cash_final_at:
        return (
            f"밤사이 미국 체결이 예수금에 다 반영되는 {moment(balance.cash_final_at)}부터 현금을 대조합니다."
        )
    if not balance.has_us and (book.dollars or US.among(book.positions)):
        return f"미국 잔고를 읽지 못해 미국 주식과 현금은 대조하지 않았습니다. {balance.us_failure}".strip()
    won, owed = balance.cash - book.cash, -book.dollars
    if balance.dollars == book.dollars and won < 0 and is_exchange(won, owed, balance.usd_krw):
        return "미국 주식 대금을 환전하는 중이어서, 달러가 들어온 뒤에 현금을 대조합니다."
    return ""


def is_exchange(won: int, dollars: Money, rate: Decimal | None) -> bool:
    """Whether the one went out for about what the other came in."""
    worth = dollars.in_won(rate) if rate else 0
    return bool(worth) and abs(won + worth) <= abs(worth) * PLAUSIBLE_SPREAD


def dollars_repaid(owed: Money, won: int, dollars: Money | None, rate: Decimal | None) -> Money:
    """The dollars that the broker bought with won to pay for buys (통합증거금), if that is all that happened.

    `dollars` is their change, or None where the broker does not say.
    """
    if owed.units <= 0 or won >= 0 or not rate:
        return NO_DOLLARS
    if dollars is None:
        dollars = owed if is_exchange(won, owed, rate) else Money.from_won(-won, rate).rounded()
    return dollars if is_exchange(won, dollars, rate) and dollars <= owed + Money(DOLLAR, USD) else NO_DOLLARS


def settled_by(postings: Sequence[Posting]) -> Difference:
    shares: dict[str, int] = {}
    for posting in postings:
        shares[posting.ticker] = shares.get(posting.ticker, 0) + int(posting.shares)  # KIS has whole ones
    cash, dollars = sum(each.cash for each in postings), sum((each.usd_cash for each in postings), NO_DOLLARS)
    return Difference({t: gap for t, gap in shares.items() if gap}, cash, dollars)


def fee_allowance(turnover: int, tolerance_pct: Decimal) -> int:
    """How much of a cash difference another fee schedule could explain."""
    return int(turnover * tolerance_pct / 100) + ROUNDING_WON if turnover else 0


def dollar_fee_allowance(turnover: Money) -> Money:
    return Money(fee_allowance(turnover.units, US_FEE_TOLERANCE_PCT), USD)


def looks_like_split(position: Position, holding: Holding | None) -> bool:
    """The count changed a lot, and what the shares cost did not."""
    if not (holding and position.quantity):
        return False
    recounted = unsigned(holding.quantity - position.quantity) * 20 >= position.quantity
    theirs, ours = (
        (holding.usd_cost.units, position.usd_cost.units)
        if holding.usd_cost
        else (holding.cost, position.cost)
    )
    return recounted and abs(theirs - ours) <= ours * 0.005


@dataclass(frozen=True)
class Explanation:
    portfolio: Portfolio  # with that account's book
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
    dollar_allowance: Money = NO_DOLLARS  # for the fees of our own recent US fills
    dividends: Sequence[Posting] = ()  # earned and not yet booked, the likeliest first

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
        dollars = None if self.balance.dollars is None else difference.dollars - settled_by(trades).dollars
        if not dollars:
            kept = [each for each in kept if not each.usd_cash]
        cash -= settled_by(kept).cash
        dollars = dollars - settled_by(kept).dollars if dollars else dollars
        rest = {ticker: gap for ticker, gap in rest.items() if ticker not in settled_by(kept).shares}
        if len(rest) == 1 and (implied := self._implied_trade(*next(iter(rest.items())), cash, dollars)):
            trades, rest, cash = [*trades, implied], {}, cash - implied.cash
            dollars = dollars - implied.usd_cash if dollars else dollars
        exchanges = self._exchange(cash, dollars, [*kept, *trades])
        cash -= settled_by(exchanges).cash
        dollars = dollars - settled_by(exchanges).dollars if dollars else NO_DOLLARS
        transfers = [self._transfer(ticker, gap, listed.get(ticker, 0)) for ticker, gap in rest.items()]
        new = [each for each in trades if each not in self.earlier]
        paid = self._dividends(cash, dollars, new, tolerance_pct, allowance, kept)
        cash, dollars = cash - settled_by(paid).cash, dollars - settled_by(paid).dollars
        money = self._money(cash, new, tolerance_pct, allowance)
        before, after = (money, []) if cash > 0 else ([], money)
        (before if dollars.units > 0 else after).extend(self._dollars(dollars, new))
        return self._in_order([*kept, *paid, *before, *transfers, *trades, *exchanges, *after])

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
        return min(
            fewest, most, key=lambda trades: abs(self._worth(difference) - self._worth(settled_by(trades)))
        )

    @property
    def _rate(self) -> Decimal | None:
        return self.balance.usd_krw or self.portfolio.rate or self.portfolio.book.rate

    def _worth(self, difference: Difference) -> int:
        is_known = self._rate and self.balance.dollars is not None
        return difference.cash + (difference.dollars.in_won(self._rate) if is_known else 0)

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
            usd_amount=fill.usd_amount,
            usd_fee=Money(self.costs.fee(ticker, fill.usd_amount.units) // CENT * CENT, USD),
        )

    def _as_the_book_counts(self, fill: BrokerOrder) -> int:
        """A fill from before a split that is booked already. Its price tells which scale it was on."""
        booked_at, ratio = self.splits.get(fill.ticker, (fill.placed_at, Fraction(1)))
        if fill.placed_at > booked_at or ratio == 1 or not (price := self._price(fill.ticker)):
            return fill.filled
        change = fill.own_amount.in_won(self._rate) / fill.filled / price
        is_old_scale = abs(math.log(change / ratio)) < abs(math.log(change))
        return max(1, int(fill.filled * ratio)) if is_old_scale else fill.filled

    def _implied_trade(self, ticker: str, gap: int, cash: int, dollars: Money | None) -> Posting | None:
        paid = dollars if dollars and self._rate and US.is_code(ticker) else Money(cash)
        worth = -gap * self._price(ticker)
        if not paid or abs(paid.in_won(self._rate) - worth) > abs(worth) * PLAUSIBLE_MOVE:
            return None
        kind, memo = EntryKind.BUY if gap > 0 else EntryKind.SELL, "현금 변화로 추정한 금액(비용 포함)"
        trade = Posting(kind, ticker, abs(gap), at=self.seen_at, memo=memo, basis=Basis.INFERRED)
        return (
            replace(trade, usd_amount=abs(paid)) if paid.currency is USD else replace(trade, amount=abs(cash))
        )

    def _exchange(self, cash: int, dollars: Money | None, booked: list[Posting]) -> list[Posting]:
        """Won against dollars. Where the broker paid for buys, other won may have moved besides."""
        owed, rate = -self.portfolio.book.dollars - settled_by(booked).dollars, self._rate
        if dollars is None:
            dollars = dollars_repaid(owed, cash, None, rate)
        if not is_exchange(cash, dollars, rate):
            if not (rate and 0 < dollars.units <= owed.units + DOLLAR) or not cash:
                return []
            worth = dollars.in_won(rate)
            cash = _odd_won(cash + worth, int(worth * PLAUSIBLE_SPREAD)) - worth
        exchange = Posting(EntryKind.EXCHANGE, amount=abs(cash), usd_amount=dollars, memo=EXCHANGE_MEMO)
        return [replace(exchange, at=self.seen_at, basis=Basis.INFERRED)]

    def _dividends(
        self,
        cash: int,
        dollars: Money,
        trades: list[Posting],
        tolerance_pct: Decimal,
        allowance: int,
        kept: list[Posting],
    ) -> list[Posting]:
        """The owner can still say that one was something else."""
        named = {(each.ticker, each.memo) for each in kept}
        expected = [each for each in self.dividends if (each.ticker, each.memo) not in named]
        allowance += fee_allowance(sum(each.amount for each in trades), tolerance_pct)
        abroad = dollar_fee_allowance(sum((each.usd_amount for each in trades), NO_DOLLARS))
        found = dividends_in(Money(cash), Money(allowance), expected, self.etfs)
        found += dividends_in(dollars, self.dollar_allowance + abroad, expected)
        return [
            replace(
                each, at=self.seen_at, basis=Basis.UNEXPLAINED, rate=self._rate if each.usd_amount else None
            )
            for each in found
        ]

    def _dollars(self, dollars: Money, trades: list[Posting]) -> list[Posting]:
        """The dollars that `trades`, which are new on this card, leave unexplained."""
        if not dollars:
            return []
        turnover = sum((trade.usd_amount for trade in trades), NO_DOLLARS)
        if abs(dollars) <= self.dollar_allowance + dollar_fee_allowance(turnover):
            fees = Posting(EntryKind.ADJUSTMENT, usd_amount=dollars, at=self.seen_at, memo=FEES_MEMO)
            return [replace(fees, basis=Basis.INFERRED, rate=self._rate)]
        kind = EntryKind.DEPOSIT if dollars.units > 0 else EntryKind.WITHDRAWAL
        money = Posting(kind, usd_amount=abs(dollars), at=self.seen_at, memo="잔고 대조", rate=self._rate)
        return [replace(money, basis=Basis.UNEXPLAINED)]

    def _transfer(self, ticker: str, gap: int, traded: int) -> Posting:
        cost, holding = 0, self.balance.holdings.get(ticker)
        if gap > 0 and holding and traded:
            cost = holding.cost * gap // holding.quantity
        elif gap > 0 and holding:
            cost = max(0, holding.cost - self.portfolio.book.position(ticker).cost)
        transfer = Posting(EntryKind.HOLDING, ticker, gap, cost, self._price(ticker), memo="잔고 대조")
        if holding and holding.usd_price:
            known = self.portfolio.book.position(ticker).usd_cost
            paid = holding.usd_cost.part(gap, holding.quantity) if traded else holding.usd_cost - known
            paid = max(paid, NO_DOLLARS) if gap > 0 else NO_DOLLARS
            transfer = replace(
                transfer, amount=0, usd_amount=paid, usd_price=holding.usd_price, rate=self._rate
            )
        return replace(transfer, at=self.seen_at, basis=Basis.UNEXPLAINED)

    def _price(self, ticker: str) -> int:
        if ticker in self.balance.holdings:
            return self.balance.holdings[ticker].price
        held = self.portfolio.held(ticker)
        return int(self.portfolio.value(ticker) // held) if held else 0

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
            if trade.shares < 0 and trade.ticker in self.etfs and not trade.usd_amount:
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
