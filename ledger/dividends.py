"""The dividends that each account has earned by a source's figures, and that the book does not have yet."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from installation import clock
from ledger import records
from ledger.book import Entry, EntryKind
from ledger.performance.scales import book_scales, standing_entries
from ledger.postings import PAID_WITHIN, Posting
from ledger.terms import AccountKind, AccountTerms
from market import listing
from market.calendar import DAY, Calendar, load_calendar
from market.money import CENT, DOLLAR, USD, Currency, Money, Quantity, exact_shares
from market.sources.models import Dividend
from market.venues import venue_of

US_WITHHOLDING, INCOME_TAX = Decimal("0.15"), Decimal("0.14")  # the local tax is a tenth of the latter
LOOK_BACK = timedelta(days=90)  # from the day it was due


class Earned(Struct, frozen=True):
    account: int
    ticker: str
    ex_day: date
    due: date  # no source gives the day of payment, so it is the usual one. On paper it is the ex-date
    shares: Quantity
    per_share: Decimal
    gross: Money
    tax: Money

    @property
    def net(self) -> Money:
        return self.gross - self.tax

    @property
    def memo(self) -> str:
        """It tells this dividend from the account's others of the same share."""
        return f"{self.ex_day} 배당락"

    @property
    def posting(self) -> Posting:
        """Undated."""
        posting = Posting(EntryKind.DIVIDEND, self.ticker, memo=self.memo, account=self.account)
        if self.net.currency is USD:
            return replace(posting, usd_amount=self.net, usd_tax=self.tax)
        return replace(posting, amount=self.net.units, tax=self.tax.units)


def taxed(per_share: Decimal, shares: Quantity, currency: Currency, kind: AccountKind) -> tuple[Money, Money]:
    """The amount, and what is withheld from it. Korean taxes are each cut to ten won."""
    if currency is USD:
        gross = Money(round(per_share * shares * DOLLAR / CENT) * CENT, USD)
        return gross, (gross * US_WITHHOLDING).rounded()
    won = int(per_share * shares)
    income_tax = int(won * INCOME_TAX) // 10 * 10 if kind is AccountKind.GENERAL else 0
    return Money(won), Money(income_tax + income_tax // 100 * 10)


def usual_pay_day(ticker: str, ex_day: date, is_etf: bool, home: Calendar) -> date:
    if venue_of(ticker).currency is USD:
        wait = 7 if is_etf else 21
    elif is_etf:
        wait = 5
    else:
        wait = 110 if ex_day.month == 12 else 50
    return home.next_day(ex_day + DAY * (wait - 1))


def payers(now: datetime) -> set[str]:
    """What is held, or was lately enough to be paid still."""
    sold = standing_entries().filter(quantity__lt=0, at__gte=now - PAID_WITHIN)
    return {*records.load_book().positions, *sold.values_list("ticker", flat=True).distinct()}


def unbooked(now: datetime) -> list[Earned]:
    """By the day they are due, past ones too."""
    today, home, accounts = clock.day_of(now), load_calendar(), records.load_accounts()
    since = today - LOOK_BACK - PAID_WITHIN
    declared = defaultdict(list)
    for row in Dividend.objects.filter(ex_day__gte=since).order_by("ex_day"):
        declared[row.ticker].append(row)
    entries = defaultdict(list)
    for booked in standing_entries().filter(ticker__in=declared).order_by("at", "version"):
        entries[booked.account, booked.ticker].append(booked.entry)
    funds, scales, found = listing.etfs(declared), book_scales(since), []
    for (account, ticker), own in entries.items():
        if accounts[account].closed:
            continue
        earned = []
        for row in declared[ticker]:
            begins = datetime.combine(row.ex_day, datetime.min.time(), venue_of(ticker).calendar(home).zone)
            if shares := exact_shares(sum(entry.quantity for entry in own if entry.at < begins)):
                # A source restates old dividends for today's shares.
                per_share = round(row.per_share * Decimal(scales.shares(ticker, begins)), 6).normalize()
                earned.append(_earned(accounts[account], row, shares, per_share, ticker in funds, home))
        paid = [entry for entry in own if entry.kind is EntryKind.DIVIDEND]
        found += [each for each in without_paid(earned, paid) if each.net and each.due >= today - LOOK_BACK]
    return sorted(found, key=lambda each: (each.due, each.account, each.ticker))


def upcoming(now: datetime) -> list[Earned]:
    """Those still to be paid. One whose ex-date has not come is on the shares held now."""
    return [each for each in unbooked(now) if each.due > clock.day_of(now)]


def awaited(account: int, now: datetime) -> list[Posting]:
    """Those that could have reached the account by now, the one nearest its usual day first."""
    today = clock.day_of(now)
    earned = [each for each in unbooked(now) if each.account == account and each.ex_day <= today]
    return [each.posting for each in sorted(earned, key=lambda each: abs(each.due - today))]


def _earned(
    account: AccountTerms, row: Dividend, shares: Quantity, per_share: Decimal, is_etf: bool, home: Calendar
) -> Earned:
    currency = venue_of(row.ticker).currency
    due = usual_pay_day(row.ticker, row.ex_day, is_etf, home)
    if account.mode.broker.fills_at_once:
        due = row.ex_day + DAY * (currency is USD)
    amounts = taxed(per_share, shares, currency, account.kind)
    return Earned(account.id, row.ticker, row.ex_day, due, shares, per_share, *amounts)


def without_paid(earned: Sequence[Earned], paid: Sequence[Entry]) -> list[Earned]:
    """Each entry answers for one: the one it names, else the likeliest by its amount and then its day."""
    named = {entry.memo for entry in paid}
    left = [each for each in earned if each.memo not in named]
    for entry in paid:
        day = clock.day_of(entry.at)
        if entry.memo in {each.memo for each in earned}:
            continue
        if possible := [each for each in left if each.ex_day <= day <= each.ex_day + PAID_WITHIN]:
            left.remove(min(possible, key=lambda each: (_is_unlike(each, entry), abs(each.due - day))))
    return left


def _is_unlike(earned: Earned, entry: Entry) -> bool:
    cash = entry.own_cash
    return cash.currency is earned.net.currency and abs(cash - earned.net).units > earned.net.units / 4
