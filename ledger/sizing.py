"""From what an author wants to whole shares that fit the principles."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from ledger.costs import Costs
from ledger.portfolio import Portfolio
from ledger.pricing import own_paper_price, paper_price
from ledger.terms import BUY, FIRST_ACCOUNT, SELL, Side, rate_of, sales_and_buys
from ledger.themes import tightest_cap
from market.money import NO_DOLLARS, Money, Quantity
from market.quotes import Quote, Quotes


class By(StrEnum):
    STRENGTH = "strength"  # buy anchor × amount of equity, never past the anchor
    RATIO = "ratio"  # sell this part of the holding
    WEIGHT = "weight"  # trade towards this weight, in percent of equity
    SHARES = "shares"


_WEIGHT, _SHARES = By.WEIGHT, By.SHARES


class Intent(Struct, frozen=True, gc=False):
    """Kept on the card, so that it can be sized again at another price or on another book."""

    ticker: str
    side: Side
    by: By
    amount: Decimal
    account: int | None = None  # None leaves the choice to `size`


class Leg(Struct, frozen=True, gc=False):
    ticker: str
    side: Side
    quantity: int
    price: int  # the reference price
    price_at: datetime
    weight_before: float
    weight_after: float
    account: int = FIRST_ACCOUNT
    usd_price: Money = NO_DOLLARS
    rate: Decimal | None = None

    @property
    def own(self) -> Money:
        """The reference price in the share's own currency."""
        return self.usd_price or Money(self.price)

    @property
    def own_amount(self) -> Money:
        return self.own * self.quantity

    @property
    def amount(self) -> int:
        return self.quantity * self.price


def as_one(legs: Sequence[Leg]) -> Leg | None:
    """The legs of one intent, which may sell from several accounts, as a single trade."""
    if not legs:
        return None
    return replace(legs[0], quantity=sum(leg.quantity for leg in legs), weight_after=legs[-1].weight_after)


class Purse:
    """A scratch copy of the cash, spent leg by leg with costs included. A leg spends only its own account's."""

    def __init__(self, portfolio: Portfolio, costs: Costs) -> None:
        self.portfolio = portfolio
        self.costs = costs
        self.cash = portfolio.free_cash  # of every account and both currencies
        self.exchanged = NO_DOLLARS  # what its buys lacked, and bought with won
        self._free: dict[int, tuple[int, Money]] = {}
        self._bought: dict[str, int] = {}
        self.traded: dict[str, int] = {}  # won at the quotes, negative for a sale

    def owned(self, ticker: str) -> int:
        """Held, on order, or bought from this purse."""
        portfolio = self.portfolio
        ordered = portfolio.on_order(ticker, BUY) if portfolio.reservations else 0
        return math.ceil(portfolio.held(ticker)) + ordered + self._bought.get(ticker, 0)

    def free(self, account: int) -> tuple[int, Money]:
        """The account's won and dollars, after its orders and after the won that its owed dollars will take."""
        if account not in self._free:
            self._free[account] = self._free_at_first(account)
        return self._free[account]

    def _free_at_first(self, account: int) -> tuple[int, Money]:
        portfolio, own = self.portfolio, self.portfolio.book.of(account)
        won, dollars, dollars_worth = own.cash, own.dollars, 0
        for each in portfolio.reservations:
            if each.account == account and each.dollars:
                dollars, dollars_worth = dollars - each.dollars, dollars_worth + each.cash
            elif each.account == account:
                won -= each.cash
        if dollars.units >= 0:
            return won, dollars
        if rate := portfolio.rate or portfolio.book.rate:
            return won - self.costs.won_for(-dollars, rate), NO_DOLLARS
        return won - dollars_worth, own.dollars

    def most_shares(
        self, quote: Quote, price: int | Money | None = None, account: int = FIRST_ACCOUNT
    ) -> int:
        """The largest buy that the account can pay for, and that keeps the cash floor and the caps on weight."""
        portfolio = self.portfolio
        principles, equity, costs = portfolio.principles, portfolio.equity, self.costs.of(account)
        part, whole = rate_of(principles.cash_floor_pct)
        spare = (self.cash * whole - equity * part) // whole
        won, dollars = self.free(account)
        if rate := quote.rate:
            own = (
                Money.from_won(price, rate)
                if isinstance(price, int)
                else price or own_paper_price(quote, BUY)
            )
            budget = min(costs.dollars_for(spare, rate), dollars + costs.dollars_for(won, rate))
            affordable = costs.shares_for(quote.ticker, budget.units, own.units)
        else:
            units = (price if isinstance(price, int) else price.units) if price else paper_price(quote, BUY)
            affordable = costs.shares_for(quote.ticker, spare if spare < won else won, units)
        room = shares_at(principles.max_weight_pct, equity, quote.price) - self.owned(quote.ticker)
        if principles.theme_caps and (capped := tightest_cap(self.portfolio, quote.ticker, self.traded)):
            room = min(room, capped[0] // quote.price)
        most = affordable if affordable < room else room
        return most if most > 0 else 0

    def trade(self, quote: Quote, side: Side, quantity: int, account: int = FIRST_ACCOUNT) -> None:
        ticker, costs, (won, dollars) = quote.ticker, self.costs.of(account), self.free(account)
        self.traded[ticker] = self.traded.get(ticker, 0) + quote.price * (
            quantity if side is BUY else -quantity
        )
        if side is BUY:
            self._bought[ticker] = self._bought.get(ticker, 0) + quantity
        if rate := quote.rate:
            gross = (own_paper_price(quote, side) * quantity).rounded()
            moved = (-gross if side is BUY else gross) - costs.usd_fee(ticker, gross)
            lacking = max(NO_DOLLARS, -(dollars + moved))
            self.exchanged += lacking
            self.cash += (moved + lacking).in_won(rate)
            change, dollars = -costs.won_for(lacking, rate), dollars + moved + lacking
        else:
            amount = quantity * paper_price(quote, side)
            change = -amount if side is BUY else amount - costs.tax(ticker, amount, quote.is_etf)
            change -= costs.fee(ticker, amount)
        self.cash += change
        self._free[account] = won + change, dollars


def shares_at(weight_pct: Decimal, equity: int, price: int) -> int:
    part, whole = rate_of(weight_pct)
    return equity * part // (whole * price)


def size(
    intents: Iterable[Intent], purse: Purse, quotes: Quotes, anchors: Mapping[str, Decimal] | None = None
) -> tuple[Leg, ...]:
    """Legs for the intents, sales first so that they fund the buys. Less than one share is no leg.

    `anchors` are those the same card would set. The purse is left as it would be afterwards.
    """
    portfolio, legs = purse.portfolio, []
    share = portfolio.share_of_equity
    shares: dict[str, Quantity] = {}  # held, after the legs so far
    sales, buys = sales_and_buys(intents)
    for intent in sales + buys:
        ticker, side, quote = intent.ticker, intent.side, quotes.get(intent.ticker)
        if quote is None:
            continue
        accounts = (intent.account,) if intent.account else portfolio.open_accounts
        if side is BUY:
            anchor = anchors[ticker] if anchors and ticker in anchors else portfolio.anchor(ticker)
            routes = _buy_in(accounts, _to_buy(intent, purse, quote.price, anchor), purse, quote)
        else:
            routes = _sell_from(accounts, _to_sell(intent, portfolio, quote.price), portfolio, ticker)
        for account, quantity in routes:
            if quantity < 1:
                continue
            purse.trade(quote, side, quantity, account)
            held = shares[ticker] if ticker in shares else portfolio.held(ticker)
            shares[ticker] = then = held + quantity if side is BUY else held - quantity
            before, after = share(round(held * quote.price)), share(round(then * quote.price))
            legs.append(
                Leg(
                    ticker,
                    side,
                    quantity,
                    quote.price,
                    quote.at,
                    before,
                    after,
                    account,
                    quote.dollars,
                    quote.rate,
                )
            )
    return tuple(legs)


def _buy_in(accounts: Sequence[int], wanted: int, purse: Purse, quote: Quote) -> list[tuple[int, int]]:
    """One account that may hold it: whichever pays for the most, then holds the most of it, then is the oldest."""
    portfolio, routes = purse.portfolio, []
    for account in accounts:
        if not portfolio.why_not_held(quote, account):
            routes.append((account, min(wanted, purse.most_shares(quote, None, account))))
    if len(routes) < 2:
        return routes
    return [max(routes, key=lambda route: (route[1], portfolio.held(quote.ticker, route[0])))]


def _sell_from(
    accounts: Sequence[int], wanted: int, portfolio: Portfolio, ticker: str
) -> list[tuple[int, int]]:
    """The largest holding first, so that it takes the fewest orders."""
    if len(accounts) == 1:
        return [(accounts[0], min(wanted, portfolio.sellable(ticker, accounts[0])))]
    routes = []
    for less, account in sorted([(-portfolio.sellable(ticker, each), each) for each in accounts]):
        routes.append((account, quantity := min(wanted, -less)))
        wanted -= quantity
    return routes


def _to_buy(intent: Intent, purse: Purse, price: int, anchor: Decimal) -> int:
    equity, owned = purse.portfolio.equity, purse.owned(intent.ticker)
    if intent.by is _SHARES:
        return int(intent.amount)
    if intent.by is _WEIGHT:
        return shares_at(intent.amount, equity, price) - owned
    return min(shares_at(anchor * intent.amount, equity, price), shares_at(anchor, equity, price) - owned)


def _to_sell(intent: Intent, portfolio: Portfolio, price: int) -> int:
    account = None if intent.by is _WEIGHT else intent.account  # a weight is of the whole
    free = int(portfolio.held(intent.ticker, account)) - portfolio.on_order(intent.ticker, SELL, account)
    if intent.by is _SHARES:
        return int(intent.amount)
    if intent.by is _WEIGHT:
        return free - shares_at(intent.amount, portfolio.equity, price)
    return free if intent.amount >= 1 else int(free * intent.amount)
