"""Dividends for each share: Naver's for Korean ETFs, and Yahoo's for the rest."""

from collections.abc import Collection
from datetime import date, timedelta
from decimal import Decimal

from installation import clock
from market import listing, store
from market.models import Instrument
from market.sources import health, yahoo
from market.sources.collect import marks
from market.sources.collect.batch import Batch
from market.sources.collect.daily import YAHOO_PACE
from market.sources.models import Dividend
from market.sources.naver import company
from market.venues import KRX

REACH = timedelta(days=270)
FRESH = timedelta(hours=20)
ETF_CANARY = "069500"


def refresh(tickers: Collection[str], seconds: float = 30) -> None:
    now = clock.now()
    due = marks.due(health.DIVIDENDS.key, sorted(tickers), now - FRESH)
    funds = KRX.among(listing.etfs(due))
    markets = dict(Instrument.objects.filter(code__in=due).values_list("code", "market"))

    def from_yahoo(ticker: str) -> dict[date, Decimal]:
        is_korean = KRX.is_code(ticker)
        symbol = yahoo.krx_symbol(ticker, markets.get(ticker, "")) if is_korean else yahoo.us_symbol(ticker)
        return yahoo.dividends(symbol, (now - REACH).date())

    shares = [ticker for ticker in due if ticker not in funds and yahoo.enabled()]
    for batch in (
        Batch(health.DISTRIBUTIONS, company.distributions, funds, ETF_CANARY),
        Batch(health.DIVIDENDS, from_yahoo, shares, yahoo.CANARY, pace=YAHOO_PACE),
    ):
        for ticker, paid in batch.within(seconds):
            rows = [Dividend(ticker=ticker, ex_day=day, per_share=amount) for day, amount in paid.items()]
            store.upsert(rows, "ticker", "ex_day")
            marks.done(health.DIVIDENDS.key, ticker, now)
        marks.missed(health.DIVIDENDS.key, batch.missing)
