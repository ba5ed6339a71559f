"""The tax estimate from the stored book. ISA and pension accounts are taxed otherwise, and left out."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from functools import cached_property

from django.db.models import Min, QuerySet, Sum

from installation import clock
from installation.wording import signed_won, won
from ledger import records, tax
from ledger.book import Entry, EntryKind
from ledger.costs import Costs
from ledger.models import BookEntry
from ledger.performance.scales import standing_entries
from ledger.preferences import TradingPreferences
from ledger.sizing import Leg
from ledger.terms import SELL, AccountKind
from ledger.versions import per_version
from market.venues import venue_of
from market.view import MarketView


def _rows_of(accounts: frozenset[int]) -> QuerySet[BookEntry]:
    return standing_entries(apart=frozenset()).filter(account__in=accounts)


@per_version
def _overseas_entries(accounts: frozenset[int]) -> list[Entry]:
    overseas = filter(tax.is_overseas, BookEntry.objects.values_list("ticker", flat=True).distinct())
    return [
        row.entry for row in _rows_of(accounts).filter(ticker__in=list(overseas)).order_by("at", "version")
    ]


class Taxes:
    def __init__(self, view: MarketView) -> None:
        self.view = view

    @cached_property
    def _taxed(self) -> frozenset[int]:
        accounts = records.load_accounts().values()
        return frozenset(
            each.id for each in accounts if each.kind is AccountKind.GENERAL and not each.is_apart
        )

    @cached_property
    def _rows(self) -> QuerySet[BookEntry]:
        return _rows_of(self._taxed)

    @cached_property
    def _entries(self) -> list[Entry]:
        return _overseas_entries(self._taxed)

    @cached_property
    def _rates(self) -> dict[date, float]:
        return dict(
            self.view.levels("USDKRW", clock.day_of(self._entries[0].at) if self._entries else date.max)
        )

    def _rate_on(self, day: date) -> Decimal | None:
        return Decimal(f"{self._rates[day]:.4f}") if day in self._rates else None

    @cached_property
    def sales(self) -> list[tax.Sale]:
        return self._sales_with(())

    def _sales_with(self, more: Iterable[Entry]) -> list[tax.Sale]:
        return tax.overseas_sales([*self._entries, *more], self._rate_on, self.view.calendar)

    @property
    def has_overseas(self) -> bool:
        return bool(self._entries)

    def years(self) -> list[int]:
        """Newest first."""
        this = clock.day_of(self.view.at).year
        first = clock.day_of(self._rows.aggregate(at=Min("at"))["at"] or self.view.at).year
        return list(range(max([this, *(sale.settles.year for sale in self.sales)]), first - 1, -1))

    def year(self, year: int) -> tax.TaxYear:
        paid = self._rows.filter(kind__in=(EntryKind.DIVIDEND, EntryKind.INTEREST), at__year=year)
        sums = paid.aggregate(received=Sum("cash", default=0), withheld=Sum("tax", default=0))
        return tax.tax_year(year, self.sales, sums["received"] + sums["withheld"], sums["withheld"])

    def added_by(self, legs: Iterable[Leg]) -> str:
        """What selling these would add to the bill, in a sentence. Nothing if they sell nothing overseas."""
        if not (selling := [leg for leg in legs if leg.side is SELL and tax.is_overseas(leg.ticker)]):
            return ""
        sales = self._sales_with(map(self._sale_of, selling))
        year = sales[-1].settles.year
        before, after = tax.tax_year(year, self.sales), tax.tax_year(year, sales)
        gain = f"양도차익 {signed_won(after.gain - before.gain)}"
        if not (more := after.tax - before.tax):
            return f"{gain}. {year}년 양도소득세는 늘지 않고, 기본공제가 {won(after.allowance_left)} 남습니다(추정)."
        return (
            f"{gain}. {year}년 양도소득세가 약 {won(abs(more))} {'늘어납니다' if more > 0 else '줄어듭니다'}."
        )

    def _sale_of(self, leg: Leg) -> Entry:
        """Dated at the next moment that it could trade, which decides its year."""
        home, now = self.view.calendar, self.view.at
        calendar = venue_of(leg.ticker).calendar(home)
        at = now if calendar.is_open(now) else calendar.next_session(now).opens
        fee = Costs.on(clock.day_of(now), home, TradingPreferences.load()).fee(leg.ticker, leg.amount)
        return Entry(EntryKind.SELL, at, leg.ticker, -leg.quantity, leg.amount - fee, account=leg.account)
