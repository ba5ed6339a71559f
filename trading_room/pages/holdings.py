"""One line per holding or plan, with everything a table says about it."""

import dataclasses
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from django.utils.html import format_html
from msgspec.structs import replace

from ledger.book import Gain, Position
from ledger.portfolio import Portfolio
from ledger.records import booked_prices
from ledger.terms import AccountTerms, Plan
from market import listing
from market.money import Money, Quantity
from market.quotes import Price, Quote
from market.view import MarketView
from trading_room.templatetags.formats import age


@dataclass(frozen=True)
class Holding:
    ticker: str
    name: str
    plan: Plan | None
    position: Position
    quote: Quote | None
    price: int | None
    value: int
    weight: float
    stop_price: int | None
    priced_at: datetime | None = None
    dated: str = ""  # the price's date in words, unless it is a current quote
    is_old: bool = False
    own_price: Money | None = None
    rate: Decimal | None = None  # that a price in dollars is valued at
    own_stop: Money | None = None
    is_etf: bool = False
    target_price: int | None = None

    @property
    def quantity(self) -> Quantity:
        return self.position.quantity

    @cached_property
    def price_date(self) -> str:
        if self.dated:
            return format_html(
                '<span class="warn">{}</span>' if self.is_old else "<span>{}</span>", self.dated
            )
        return f"{age(self.quote.at)} 시세" if self.quote else "시세 없음"

    @cached_property
    def split(self) -> Gain | None:
        """The profit by its causes, where the exchange rate is one."""
        if not (self.own_price and self.rate and self.position.usd_cost):
            return None
        return self.position.gain(self.own_price, self.rate)

    @property
    def own_gain_pct(self) -> float | None:
        return self.split.own.units * 100 / self.position.usd_cost.units if self.split else None

    @property
    def own_value(self) -> Money | None:
        return self.own_price and self.own_price * self.position.quantity

    @property
    def anchor(self) -> float:
        return float(self.plan.anchor) if self.plan else 0

    @property
    def gain(self) -> int:
        return self.value - self.position.cost

    @property
    def gain_pct(self) -> float | None:
        return self.gain * 100 / self.position.cost if self.position.cost else None


def holdings(
    portfolio: Portfolio, view: MarketView, tickers: Collection[str], account: int | None = None
) -> list[Holding]:
    """The largest first. With `account`, the shares are that account's, and the weight is still the whole's."""
    names, prices = listing.names(tickers), booked_prices(view, tickers, portfolio.plans)
    # A quote may have arrived since the portfolio was read: the price shown is the one that is multiplied.
    portfolio = _repriced(portfolio, prices)
    own = portfolio.of(account) if account else portfolio
    lines, etfs = [], listing.etfs(tickers)
    for ticker in tickers:
        price = prices.get(ticker)
        is_old = bool(price and view.is_old(price))
        lines.append(
            Holding(
                ticker,
                names[ticker],
                portfolio.plans.get(ticker),
                own.book.position(ticker),
                price.quote if price else None,
                price.won if price else None,
                own.value(ticker),
                portfolio.weight(ticker),
                portfolio.stop_price(ticker),
                price.at if price else None,
                price.dated(view.at) if price and (is_old or not price.quote) else "",
                is_old,
                price.own if price else None,
                price.rate if price else None,
                portfolio.own_stop(ticker),
                ticker in etfs,
                portfolio.target_price(ticker),
            )
        )
    return sorted(lines, key=lambda line: (-line.value, -line.anchor, line.name))


def by_account(
    portfolio: Portfolio, line: Holding, accounts: Iterable[AccountTerms]
) -> list[tuple[AccountTerms, Holding]]:
    """The line as each account holds it: its own shares and cost, at the one price."""
    parts = []
    for account in accounts:
        if (held := portfolio.book.of(account.id).position(line.ticker)).quantity:
            value = held.value(line.price) if line.price else held.cost
            parts.append((account, dataclasses.replace(line, position=held, value=value)))
    return parts


def _repriced(portfolio: Portfolio, prices: dict[str, Price]) -> Portfolio:
    return replace(
        portfolio, prices={**portfolio.prices, **{each.ticker: each.won for each in prices.values()}}
    )


def invested(portfolio: Portfolio) -> set[str]:
    """Held, or meant to be. Every other plan is on the watchlist."""
    return {*portfolio.book.positions, *(ticker for ticker, anchor in portfolio.anchors.items() if anchor)}
