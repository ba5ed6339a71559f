"""The account at one moment: book, terms, prices, and what is already on order."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from itertools import repeat

from django.utils.functional import cached_property  # on Python 3.11, functools' takes a lock
from msgspec import Struct, field
from msgspec.structs import replace

from ledger.book import NO_POSITION, Book
from ledger.eligibility import why_not_held
from ledger.terms import FIRST_ACCOUNT, SELL, ZERO, AccountTerms, Plan, Principles, Side, rate_of
from market.money import NO_DOLLARS, Money, Quantity
from market.quotes import Quote


class Reservation(Struct, frozen=True, gc=False):
    """The unfilled part of a waiting, working or unknown order."""

    ticker: str
    side: Side
    quantity: int
    cash: int  # set aside for a buy
    unknown: bool = False
    account: int = FIRST_ACCOUNT
    dollars: Money = NO_DOLLARS  # of a buy in dollars, whose `cash` is their worth


class Portfolio(Struct, frozen=True, dict=True):
    book: Book
    plans: Mapping[str, Plan] = field(default_factory=dict)
    principles: Principles = field(default_factory=Principles)
    prices: Mapping[str, int] = field(default_factory=dict)
    universe: Collection[str] = ()
    reservations: tuple[Reservation, ...] = ()
    sale_caps: Mapping[str, int] = field(
        default_factory=dict
    )  # where the broker holds fewer shares than the book
    broker_sellable: Mapping[str, int] | None = (
        None  # after every order resting there; None if it has not said
    )
    rate: Decimal | None = None  # won to the dollar; without it, the book's last
    accounts: Mapping[int, AccountTerms] = field(default_factory=dict)  # closed ones too
    broker_account: int = FIRST_ACCOUNT  # the one that `sale_caps` and `broker_sellable` speak of
    names: Mapping[str, str] = field(default_factory=dict)
    themes: Mapping[str, str] = field(default_factory=dict)  # each ticker's label: see `ledger.themes`

    @property
    def open_accounts(self) -> Sequence[int]:
        if self.accounts:
            return [each.id for each in self.accounts.values() if not each.closed]
        book = self.book
        return sorted(book.accounts.keys() - book.apart) if book.accounts else (FIRST_ACCOUNT,)

    def why_not_held(self, quote: Quote, account: int) -> str | None:
        """Why an account of its kind may not buy the share."""
        terms, ticker = self.accounts.get(account), quote.ticker
        return why_not_held(terms, ticker, self.names.get(ticker, ""), quote.is_etf) if terms else None

    @property
    def cash(self) -> int:
        """Won and dollars together."""
        book = self.book
        return book.cash + book.dollars.in_won(self.rate or book.rate) if book.dollars.units else book.cash

    @cached_property
    def equity(self) -> int:
        """A holding with no known price counts at its cost."""
        prices, positions = self.prices, self.book.positions
        total: Quantity = 0
        try:  # without asking each, since a replay sums it after nearly every fill
            for ticker, held in positions.items():
                total += held.quantity * prices[ticker]
            if isinstance(total, int):  # or a fraction of a share is held, and each value is rounded
                return self.cash + total
        except KeyError:
            pass
        return self.cash + sum(map(self.value, positions))

    def of(self, account: int) -> "Portfolio":
        """One account's cash and shares, at the same prices. For showing: the rules go by the whole."""
        return replace(self, book=self.book.of(account), rate=self.rate or self.book.rate)

    @property
    def free_cash(self) -> int:
        cash = self.cash
        for each in self.reservations:
            cash -= each.cash
        return cash

    @property
    def anchors(self) -> dict[str, Decimal]:
        return {ticker: plan.anchor for ticker, plan in self.plans.items()}

    def anchor(self, ticker: str) -> Decimal:
        return self.plans[ticker].anchor if ticker in self.plans else ZERO

    def held(self, ticker: str, account: int | None = None) -> Quantity:
        """Here and below, no `account` means all of them."""
        return (self.book.of(account) if account else self.book).positions.get(ticker, NO_POSITION).quantity

    def on_order(self, ticker: str, side: Side, account: int | None = None) -> int:
        shares = 0
        for each in self.reservations:
            if each.ticker == ticker and each.side is side and account in (None, each.account):
                shares += each.quantity
        return shares

    def sellable(self, ticker: str, account: int | None = None) -> int:
        """Whole shares that both the book and the broker hold, and that no order has a claim on."""
        if account is None:
            if len(accounts := self.open_accounts) != 1:
                return sum(map(self.sellable, repeat(ticker), accounts))
            (account,) = accounts
        free = int(self.book.of(account).positions.get(ticker, NO_POSITION).quantity)
        if ticker in self.sale_caps and account == self.broker_account:
            free = min(free, self.sale_caps[ticker])
        if self.reservations:
            free -= self.on_order(ticker, SELL, account)
        if self.broker_sellable is not None and account == self.broker_account:
            free = min(free, self.broker_sellable.get(ticker, 0))
        return free if free > 0 else 0

    def value(self, ticker: str) -> int:
        position = self.book.position(ticker)
        return position.value(self.prices[ticker]) if ticker in self.prices else position.cost

    def weight(self, ticker: str) -> float:
        return self.share_of_equity(self.value(ticker))

    def share_of_equity(self, amount: int) -> float:
        return amount * 100 / equity if (equity := self.equity) else 0

    def own_stop(self, ticker: str) -> Money | None:
        """The highest price at which the stop fires, in the share's own currency."""
        plan, held = self.plans.get(ticker), self.book.positions.get(ticker, NO_POSITION)
        if not (plan and plan.stop_loss_pct and held.quantity):
            return None
        part, whole = rate_of(plan.stop_loss_pct)
        return held.own_cost.part(whole - part, whole * held.quantity)

    def near_stops(self) -> list[str]:
        """The holdings that may be at their stops: a quick sieve, before `own_stop` is worked out."""
        prices, plans, near = self.prices, self.plans, []
        for ticker, held in self.book.positions.items():
            loss = held.cost - prices[ticker] * held.quantity if ticker in prices else 0
            if held.usd_cost.units:  # a loss in dollars can be a gain in won
                near.append(ticker)
            elif loss > 0 and ticker in plans and (pct := plans[ticker].stop_loss_pct):
                part, whole = rate_of(pct)
                if loss * whole >= held.cost * part:
                    near.append(ticker)
        return near

    def target_price(self, ticker: str) -> int | None:
        """The plan's target in won. One in dollars moves with the rate."""
        if (plan := self.plans.get(ticker)) and plan.usd_target and self.rate:
            return plan.usd_target.in_won(self.rate)
        return plan.target_price if plan else None

    def stop_price(self, ticker: str) -> int | None:
        """The stop in won. A US share's moves with the rate."""
        stop = self.own_stop(ticker)
        return None if stop is None else stop.in_won(self.rate or self.book.position(ticker).rate)
