"""Reading the ledger's tables into its pure values."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import F, Max, Min, Q, QuerySet, Sum
from msgspec.structs import replace

from installation.clock import day_of
from installation.problems import Problem
from installation.queries import prepared, shaped
from ledger.book import NO_POSITION, NO_PROFIT, Book, Entry, Position
from ledger.models import Account, BookEntry, PlanRow, PrinciplesVersion, UniverseMember
from ledger.portfolio import Portfolio
from ledger.terms import FIRST_ACCOUNT, AccountTerms, Plan, Principles, Strategy
from ledger.themes import themes_in
from ledger.versions import per_version
from market.calendar import LONGEST_CLOSURE
from market.models import DailyBar, Level, StoredQuote
from market.money import NO_DOLLARS, Money
from market.names import starter
from market.quotes import Price
from market.sources.models import PriceBreak
from market.venues import venue_of
from market.view import MarketView


def load_account() -> Account | None:
    """The open account whose broker has an API, or else the oldest open one. Every row holds the pause."""
    return max(_accounts(), key=lambda row: (row.closed_at is None, row.broker.has_api), default=None)


def load_account_rows() -> list[Account]:
    """Oldest first, closed ones too."""
    return _accounts()


def load_accounts() -> dict[int, AccountTerms]:
    """Closed ones too."""
    return {row.id: row.as_terms() for row in _accounts()}


def apart_accounts() -> frozenset[int]:
    return frozenset(row.id for row in _closed_accounts() if row.as_terms().is_apart)


@prepared
def _closed_accounts() -> QuerySet[Account]:
    return Account.objects.exclude(closed_at=None)


@prepared
def _accounts() -> QuerySet[Account]:
    return Account.objects.order_by("id")


def load_book() -> Book:
    return _sum_book(apart_accounts())


@per_version
def _sum_book(apart: frozenset[int]) -> Book:
    # One statement, so that a reader outside the account lock still sees a single version.
    rows = list(
        BookEntry.objects.values("account", "ticker").annotate(
            shares=Sum("quantity"),
            won_cost=Sum("cost"),
            dollar_cost=Sum("usd_cost"),
            won=Sum(F("cash") - F("converted")),
            dollars=Sum("usd_cash"),
            realised=Sum(F("cash") + F("cost"), filter=~Q(kind__in=NO_PROFIT), default=0),
            last=Max("version"),
            last_rated=Max("version", filter=Q(rate__isnull=False), default=0),
        )
    )
    ids = {FIRST_ACCOUNT, *[row["account"] for row in rows]}
    several = rows and (apart or len(ids) > 1)
    rated = max((row["last_rated"] for row in rows), default=0)
    undone = BookEntry.objects.filter(reverses__gt=0).values_list("reverses", flat=True)
    return replace(
        _summed([row for row in rows if row["account"] not in apart]),
        version=max((row["last"] for row in rows), default=0),
        undone=frozenset(filter(None, undone)),
        rate=BookEntry.objects.get(version=rated).rate if rated else None,
        accounts={each: _summed([row for row in rows if row["account"] == each]) for each in ids if several},
        apart=apart,
    )


def _summed(rows: Sequence[Mapping[str, Any]]) -> Book:
    positions: dict[str, Position] = {}
    for row in rows:
        if row["shares"]:
            held = Position(row["shares"], row["won_cost"], row["dollar_cost"])
            positions[row["ticker"]] = positions.get(row["ticker"], NO_POSITION).after(held)
    return Book(
        sum(row["won"] for row in rows),
        positions,
        sum(row["realised"] for row in rows),
        dollars=sum((row["dollars"] for row in rows), NO_DOLLARS),
    )


def rate_on(moment: datetime) -> Decimal | None:
    """The stored USD/KRW of that day, or of one of the few before it."""
    day = day_of(moment)
    levels = Level.objects.filter(symbol="USDKRW", day__range=(day - LONGEST_CLOSURE, day))
    return Decimal(f"{level.value:.4f}") if (level := levels.order_by("day").last()) else None


def latest_rate(view: MarketView) -> Decimal | None:
    """The rate that dollar cash is valued at: that of the newest US quote, unless a later day's is stored."""
    quote, level = next(iter(_newest_dollar_quote(view.quoted_by)), None), view.level("USDKRW")
    if quote and not (level and level.day > day_of(quote.fetched_at)):
        return quote.usd_krw
    return Decimal(f"{level.value:.4f}") if level else None


@prepared
def _newest_dollar_quote(at: datetime) -> QuerySet[StoredQuote]:
    return StoredQuote.objects.filter(usd_krw__gt=0, fetched_at__lte=at).order_by("-fetched_at")[:1]


def load_journal(since: datetime) -> dict[int, Entry]:
    """By version: every entry dated since then, and all that were written after one of those."""
    first = BookEntry.objects.filter(at__gte=since).aggregate(first=Min("version"))["first"]
    return {row.version: row.entry for row in BookEntry.objects.filter(version__gte=first)} if first else {}


def load_principles() -> Principles:
    return next((row.principles for row in _newest_principles()), Principles())


@prepared
def _newest_principles() -> QuerySet[PrinciplesVersion]:
    return PrinciplesVersion.objects.order_by("-version")[:1]


def load_plans() -> dict[str, Plan]:
    return dict(_plans())


def _by_ticker(rows: list[Any]) -> Mapping[str, Plan]:
    return {
        ticker: Plan(ticker, anchor, _running(Strategy(strategy), ticker), *rest)
        for ticker, anchor, strategy, *rest in rows
    }


@shaped(_by_ticker)
def _plans() -> QuerySet[PlanRow, Any]:
    return PlanRow.objects.order_by("ticker").values_list(*Plan.__struct_fields__)


def _running(strategy: Strategy, ticker: str) -> Strategy:
    """`vwap_ema` needs five-minute bars. Without them the plan is held for the long term, and says so."""
    return strategy if strategy.is_daily or venue_of(ticker).has_minute_bars else Strategy.THESIS


def load_universe() -> dict[str, str]:
    """Each ticker that may be bought, with its theme."""
    return dict(_members())


@prepared
def _members() -> QuerySet[UniverseMember, tuple[str, str]]:
    return UniverseMember.objects.values_list("ticker", "theme")


def check_theme(theme: str) -> None:
    """A misspelt theme would cap nothing, so it is refused."""
    known = {each for label in themes_from(load_universe()).values() for each in themes_in(label)}
    known.update(dict(load_principles().theme_caps))
    if theme not in known:
        raise Problem(f"‘{theme}’ 테마는 없습니다. 있는 테마: {', '.join(sorted(known)[:30]) or '없음'}")


def themes_from(universe: Mapping[str, str]) -> dict[str, str]:
    """A stock that was given no theme, as an imported holding is, has the starter list's."""
    return {each.code: each.theme for each in starter()} | {
        ticker: own for ticker, own in universe.items() if own
    }


def booked_prices(view: MarketView, tickers: Collection[str], plans: Mapping[str, Plan]) -> dict[str, Price]:
    """Each price on the scale of the book's shares."""
    return view.dated_prices(tickers) | before_splits(view, tickers, plans)


def before_splits(view: MarketView, tickers: Collection[str], plans: Mapping[str, Plan]) -> dict[str, Price]:
    """Until a split is booked, the old number of shares times the new price would look like a crash."""
    suspended = [ticker for ticker in tickers if ticker in plans and plans[ticker].suspended]
    if not suspended:
        return {}
    closes = {}
    breaks = PriceBreak.objects.filter(ticker__in=suspended, state=PriceBreak.State.OPEN)
    for ticker, day, close in breaks.order_by("-last_day").values_list("ticker", "last_day", "last_close"):
        bar = DailyBar.objects.filter(ticker=ticker, day=day).exclude(usd_close=None).first()
        at = venue_of(ticker).calendar(view.calendar).close_of(day)
        closes[ticker] = Price(
            ticker, close, at, usd_close=Money.dollars(f"{bar.usd_close if bar else 0:.4f}")
        )
    return closes


def load_portfolio(view: MarketView) -> Portfolio:
    """With stored prices of what is held or anchored. `approvals.intake.portfolio` also knows open orders."""
    book, plans = load_book(), load_plans()
    invested = {*book.positions, *(ticker for ticker, plan in plans.items() if plan.anchor)}
    rate = latest_rate(view) if book.rate else None
    prices = {ticker: price.won for ticker, price in booked_prices(view, invested, plans).items()}
    universe = load_universe()
    return Portfolio(
        book, plans, load_principles(), prices, universe, rate=rate, themes=themes_from(universe)
    )
