"""Commission and sale tax, each cut to the won."""

from datetime import date
from decimal import Decimal

from msgspec import Struct

from ledger.preferences import TradingPreferences
from ledger.terms import Rate, rate_of
from market.calendar import Calendar
from market.codes import is_us

# Percent of a sale's proceeds on KOSPI (rural tax included) and KOSDAQ, by settlement date, newest first.
SALE_TAX = (
    (date(2026, 1, 1), Decimal("0.20")),
    (date(2025, 1, 1), Decimal("0.15")),
    (date(2024, 1, 1), Decimal("0.18")),
    (date(2023, 1, 1), Decimal("0.20")),
    (date(2021, 1, 1), Decimal("0.23")),
    (date(2019, 6, 3), Decimal("0.25")),
    (date.min, Decimal("0.30")),
)


class Costs(Struct, frozen=True):
    """The rates of one trading day."""

    commission: Rate
    us_commission: Rate
    sale_tax: Rate

    @classmethod
    def on(cls, day: date, calendar: Calendar, preferences: TradingPreferences) -> "Costs":
        settles = calendar.settlement_day(day)
        tax_pct = next(rate for since, rate in SALE_TAX if settles >= since)
        percents = (preferences.commission_pct, preferences.us_commission_pct, tax_pct)
        return cls(*map(rate_of, percents))

    def fee(self, ticker: str, amount: int) -> int:
        part, whole = self.us_commission if is_us(ticker) else self.commission
        return amount * part // whole

    def tax(self, ticker: str, amount: int, etf: bool = False) -> int:
        part, whole = self.sale_tax
        return 0 if etf or is_us(ticker) else amount * part // whole

    def shares_for(self, ticker: str, cash: int, price: int) -> int:
        """How many shares `cash` pays for, commission included."""
        part, whole = self.us_commission if is_us(ticker) else self.commission
        return cash * whole // (price * (whole + part)) if cash > 0 else 0
