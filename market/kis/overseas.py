"""How KIS names US shares and their exchanges, and its US quotes."""

from collections.abc import Collection
from decimal import Decimal

from installation import clock
from market.calendar import load_calendar
from market.kis import prices
from market.models import Instrument
from market.outages import CannotTrade, expecting
from market.quotes import Quote
from market.venues import US

PRICE = "/uapi/overseas-price/v1/quotations/price"
# The listing and quotes use the first code, orders and the account the second.
EXCHANGES = {"NAS": "NASD", "NYS": "NYSE", "AMS": "AMEX"}


def symbol_of(ticker: str) -> str:
    """A class of shares is BRK/B at KIS."""
    return ticker.replace(".", "/")


def ticker_of(symbol: str) -> str:
    return symbol.strip().replace("/", ".")


def order_exchange(ticker: str) -> str:
    """Never guessed: an order has to name the exchange that lists the share."""
    if share := _listed([ticker]).get(ticker):
        return EXCHANGES[share.exchange]
    raise CannotTrade(
        f"{ticker}의 상장 거래소를 알 수 없습니다. 미국 종목 목록을 받은 뒤에 주문할 수 있습니다"
    )


def _listed(tickers: Collection[str]) -> dict[str, Instrument]:
    return Instrument.objects.filter(exchange__in=EXCHANGES).in_bulk(tickers)


def quotes(tickers: Collection[str], rate: Decimal) -> dict[str, Quote]:
    """Of the regular session under way, since KIS gives no time and goes on quoting after the close.

    A share whose exchange is not known, or that has not traded today, is left out.
    """
    if not US.calendar(load_calendar()).is_open(clock.now()):
        return {}
    client, found = prices.quoting_client(), {}
    for ticker, share in _listed(tickers).items():
        reply = client.get(
            PRICE, "HHDFS00000300", {"AUTH": "", "EXCD": share.exchange, "SYMB": symbol_of(ticker)}
        )
        with expecting("한국투자증권 미국 시세"):
            # Every field is blank for a symbol that KIS does not know.
            last, base, volume = (
                Decimal(reply["output"][name].strip() or 0) for name in ("last", "base", "tvol")
            )
        if last > 0 and volume:
            now = clock.now()
            found[ticker] = Quote(
                ticker=ticker,
                price=round(last * rate),
                at=now,
                fetched_at=now,
                base_price=round(base * rate) or None,
                is_etf=share.is_etf,
                usd_price=last,
                usd_krw=rate,
            )
    return found
