"""Commission and sale tax, each cut to the won."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from ledger.preferences import TradingPreferences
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


@dataclass(frozen=True, slots=True)
class Costs:
    """The rates of one trading day, in percent."""

    commission_pct: Decimal
    us_commission_pct: Decimal
    tax_pct: Decimal

    @classmethod
    def on(cls, day: date, calendar: Calendar, preferences: TradingPreferences) -> "Costs":
        settles = calendar.settlement_day(day)
        tax_pct = next(rate for since, rate in SALE_TAX if settles >= since)
        return cls(preferences.commission_pct, preferences.us_commission_pct, tax_pct)

    def fee(self, ticker: str, amount: int) -> int:
        return int(amount * self._commission(ticker)) // 100

    def tax(self, ticker: str, amount: int, etf: bool = False) -> int:
        return 0 if etf or is_us(ticker) else int(amount * self.tax_pct) // 100

    def shares_for(self, ticker: str, cash: int, price: int) -> int:
        """How many shares `cash` pays for, commission included."""
        return max(0, int(cash * 100 // (price * (100 + self._commission(ticker)))))

    def _commission(self, ticker: str) -> Decimal:
        return self.us_commission_pct if is_us(ticker) else self.commission_pct
