"""Commission and sale tax, each cut to the won or the cent, and the spread on an exchange."""

import math
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal

from msgspec import Struct, field
from msgspec.structs import replace

from ledger.preferences import TradingPreferences
from ledger.terms import AccountTerms, Rate, rate_of
from market.calendar import Calendar
from market.money import CENT, DOLLAR, USD, Money
from market.venues import KRX, venue_of
from market.venues import SALE_TAX as SALE_TAX


class Costs(Struct, frozen=True):
    """The rates of one trading day."""

    commission: Rate
    us_commission: Rate
    sale_tax: Rate
    spread: Rate = (0, 1)
    accounts: Mapping[int, "Costs"] = field(default_factory=dict)

    @classmethod
    def on(
        cls,
        day: date,
        calendar: Calendar,
        preferences: TradingPreferences,
        accounts: Iterable[AccountTerms] = (),
    ) -> "Costs":
        tax_pct = KRX.sale_tax_pct(day, calendar)
        percents = (preferences.commission_pct, preferences.us_commission_pct, tax_pct)
        commission, us_commission, sale_tax = map(rate_of, percents)
        usual = cls(commission, us_commission, sale_tax, rate_of(preferences.exchange_spread_pct))
        return replace(usual, accounts={account.id: usual._at_rates_of(account) for account in accounts})

    def _at_rates_of(self, account: AccountTerms) -> "Costs":
        own = {"commission": account.commission_pct, "us_commission": account.us_commission_pct}
        return replace(self, **{name: rate_of(pct) for name, pct in own.items() if pct is not None})

    def of(self, account: int) -> "Costs":
        return self.accounts.get(account, self)

    def fee(self, ticker: str, amount: int) -> int:
        part, whole = venue_of(ticker).commission(self)
        return amount * part // whole

    def usd_fee(self, ticker: str, amount: Money) -> Money:
        return Money(self.fee(ticker, amount.units) // CENT * CENT, USD)

    def won_for(self, dollars: Money, rate: Decimal) -> int:
        """What buying the dollars takes, spread included."""
        part, whole = self.spread
        return math.ceil(dollars.amount * rate * (whole + part) / whole)

    def dollars_for(self, won: int, rate: Decimal) -> Money:
        """The whole cents that the won buy, spread included."""
        part, whole = self.spread
        return Money(int(won * whole * DOLLAR / (rate * (whole + part))) // CENT * CENT, USD)

    def tax(self, ticker: str, amount: int, etf: bool = False) -> int:
        part, whole = self.sale_tax
        return amount * part // whole if venue_of(ticker).taxes_sale(etf) else 0

    def shares_for(self, ticker: str, cash: int, price: int) -> int:
        """How many shares `cash` pays for, commission included."""
        part, whole = venue_of(ticker).commission(self)
        return cash * whole // (price * (whole + part)) if cash > 0 else 0
