"""One line per holding or plan, with everything a table says about it."""

from collections.abc import Collection
from dataclasses import dataclass

from ledger.book import Position
from ledger.portfolio import Portfolio
from ledger.terms import Plan
from market import listing
from market.quotes import Quote
from market.view import MarketView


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

    @property
    def anchor(self) -> float:
        return float(self.plan.anchor) if self.plan else 0

    @property
    def gain(self) -> int:
        return self.value - self.position.cost

    @property
    def gain_pct(self) -> float | None:
        return self.gain * 100 / self.position.cost if self.position.cost else None


def holdings(portfolio: Portfolio, view: MarketView, tickers: Collection[str]) -> list[Holding]:
    """The largest first."""
    names, quotes = listing.names(tickers), view.quotes(tickers)
    closes = view.prices(set(tickers) - set(quotes))
    lines = [
        Holding(
            ticker,
            names[ticker],
            portfolio.plans.get(ticker),
            portfolio.book.position(ticker),
            quotes.get(ticker),
            quotes[ticker].price if ticker in quotes else closes.get(ticker),
            portfolio.value(ticker),
            portfolio.weight(ticker),
            portfolio.stop_price(ticker),
        )
        for ticker in tickers
    ]
    return sorted(lines, key=lambda line: (-line.value, -line.anchor, line.name))


def invested(portfolio: Portfolio) -> set[str]:
    """Held, or meant to be. Every other plan is on the watchlist."""
    return {*portfolio.book.positions, *(ticker for ticker, anchor in portfolio.anchors.items() if anchor)}
