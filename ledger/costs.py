"""Commission and sale tax, each cut to the won."""

from datetime import date

from msgspec import Struct

from ledger.preferences import TradingPreferences
from ledger.terms import Rate, rate_of
from market.calendar import Calendar
from market.venues import KRX, venue_of
from market.venues import SALE_TAX as SALE_TAX


class Costs(Struct, frozen=True):
    """The rates of one trading day."""

    commission: Rate
    us_commission: Rate
    sale_tax: Rate

    @classmethod
    def on(cls, day: date, calendar: Calendar, preferences: TradingPreferences) -> "Costs":
        tax_pct = KRX.sale_tax_pct(day, calendar)
        percents = (preferences.commission_pct, preferences.us_commission_pct, tax_pct)
        return cls(*map(rate_of, percents))

    def fee(self, ticker: str, amount: int) -> int:
        part, whole = venue_of(ticker).commission(self)
        return amount * part // whole

    def tax(self, ticker: str, amount: int, etf: bool = False) -> int:
        part, whole = self.sale_tax
        return amount * part // whole if venue_of(ticker).taxes_sale(etf) else 0

    def shares_for(self, ticker: str, cash: int, price: int) -> int:
        """How many shares `cash` pays for, commission included."""
        part, whole = venue_of(ticker).commission(self)
        return cash * whole // (price * (whole + part)) if cash > 0 else 0
