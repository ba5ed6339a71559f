"""How much of the portfolio rides on one theme, and the room that the principles' caps leave."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache

from msgspec import Struct

from ledger.portfolio import Portfolio
from ledger.terms import rate_of

# Narrow themes that are one bet.
FAMILIES = {"반도체": re.compile("반도체|메모리|파운드리|후공정|팹리스|HBM")}


class Shift(Struct, frozen=True):
    """A theme's share of equity, before and after a card."""

    theme: str
    before: float
    after: float
    cap: Decimal | None = None


@lru_cache(maxsize=1024)
def themes_in(label: str) -> tuple[str, ...]:
    """A stock's label may list several, with commas. Their families come first."""
    families = [name for name, words in FAMILIES.items() if words.search(label)]
    return tuple(dict.fromkeys(filter(None, [*families, *map(str.strip, label.split(","))])))


def themes_of(portfolio: Portfolio, ticker: str) -> tuple[str, ...]:
    return themes_in(portfolio.themes.get(ticker, ""))


def members(portfolio: Portfolio, theme: str, among: Iterable[str]) -> list[str]:
    return [ticker for ticker in among if theme in themes_of(portfolio, ticker)]


def exposure(portfolio: Portfolio, theme: str, traded: Mapping[str, int]) -> int:
    """In won. `traded` is the value bought of each ticker, and is negative for a sale."""
    held = sum(map(portfolio.value, members(portfolio, theme, portfolio.book.positions)))
    return held + sum(traded[ticker] for ticker in members(portfolio, theme, traded))


def tightest_cap(
    portfolio: Portfolio, ticker: str, traded: Mapping[str, int]
) -> tuple[int, str, Decimal] | None:
    """The won of it that may still be bought, after open orders, with the theme and the cap that say so."""
    found = []
    for theme, cap in portfolio.principles.theme_caps:
        if theme in themes_of(portfolio, ticker):
            part, whole = rate_of(cap)
            ordered = sum(
                each.cash for each in portfolio.reservations if theme in themes_of(portfolio, each.ticker)
            )
            found.append(
                (portfolio.equity * part // whole - exposure(portfolio, theme, traded) - ordered, theme, cap)
            )
    return min(found, default=None)


def shifts(portfolio: Portfolio, traded: Mapping[str, int]) -> tuple[Shift, ...]:
    """Of each capped theme that is traded, and of each stock's broadest one, unless that is the stock alone."""
    caps, involved = dict(portfolio.principles.theme_caps), {*portfolio.book.positions, *traded}
    telling = [
        theme
        for ticker in traded
        for place, theme in enumerate(themes_of(portfolio, ticker))
        if theme in caps or (not place and len(members(portfolio, theme, involved)) > 1)
    ]
    return tuple(
        Shift(
            theme,
            portfolio.share_of_equity(exposure(portfolio, theme, {})),
            portfolio.share_of_equity(max(0, exposure(portfolio, theme, traded))),
            caps.get(theme),
        )
        for theme in dict.fromkeys(telling)
    )
