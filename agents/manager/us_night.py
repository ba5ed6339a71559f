"""What the US shares made together in the latest session, those traded in it too, without the exchange rate."""

from datetime import datetime

from msgspec.structs import replace

from agents.manager.alerts import base_of
from ledger.performance.scales import standing_entries
from ledger.performance.valuing import TRADES
from ledger.portfolio import Portfolio
from market.quotes import Quote
from market.venues import US, venue_of
from market.view import MarketView


def change_pct(
    portfolio: Portfolio, quotes: dict[str, Quote], view: MarketView, since: datetime
) -> float | None:
    """None unless the session is new `since` then, and each share's change is known."""
    session = US.calendar(view.calendar).latest_session(view.at)
    if session.closes <= since:
        return None
    rows = standing_entries().filter(kind__in=TRADES, at__gte=session.opens, at__lte=view.at)
    trades = [row.entry for row in rows if venue_of(row.ticker) is US]
    # One that was sold out is no longer quoted, and only its base price is needed.
    quotes = quotes | {
        ticker: replace(quote, base_price=base_of(quote, session.day, view))
        for ticker, quote in view.quotes(
            {each.ticker for each in trades} - {*portfolio.book.positions}
        ).items()
        if quote.at >= session.opens
    }
    put_in = got_out = 0.0
    for ticker in {*US.among(portfolio.book.positions), *(each.ticker for each in trades)}:
        if not ((quote := quotes.get(ticker)) and quote.base_price and quote.rate):
            return None
        at_open = at_close = float(portfolio.held(ticker))
        for each in (each for each in trades if each.ticker == ticker):
            shares = float(each.quantity)
            amount = abs(shares) * each.own_price.in_won(quote.rate)
            at_open -= shares
            if shares < 0:
                got_out += amount
            elif each.at <= session.closes:
                put_in += amount
            else:  # bought since, so it had no part in the night
                at_close -= shares
        put_in += at_open * quote.base_price
        got_out += at_close * quote.price
    return (got_out / put_in - 1) * 100 if put_in > 0 else None
