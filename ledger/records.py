"""Reading the ledger's tables into its pure values."""

from datetime import datetime

from django.db.models import Max, Min, Q, Sum

from ledger.book import CAPITAL, Book, Entry, Position
from ledger.models import Account, BookEntry, PlanRow, PrinciplesVersion, UniverseMember
from ledger.portfolio import Portfolio
from ledger.terms import Plan, Principles, Strategy
from market.view import MarketView


def load_account() -> Account | None:
    return Account.objects.first()


def load_book() -> Book:
    # One statement, so that a reader outside the account lock still sees a single version.
    totals = list(
        BookEntry.objects.values_list("ticker")
        .annotate(
            Sum("quantity"),
            Sum("cost"),
            Sum("cash"),
            Max("version"),
            capital_cost=Sum("cost", filter=Q(kind__in=CAPITAL), default=0),
            capital_cash=Sum("cash", filter=Q(kind__in=CAPITAL), default=0),
        )
        .values_list(
            "ticker",
            "quantity__sum",
            "cost__sum",
            "cash__sum",
            "version__max",
            "capital_cost",
            "capital_cash",
        )
    )
    return Book(
        cash=sum(cash for _, _, _, cash, *_ in totals),
        positions={ticker: Position(quantity, cost) for ticker, quantity, cost, *_ in totals if quantity},
        realised=sum(cost + cash - paid_in - put_in for _, _, cost, cash, _, paid_in, put_in in totals),
        version=max((row[4] for row in totals), default=0),
        undone=frozenset(
            filter(None, BookEntry.objects.filter(reverses__gt=0).values_list("reverses", flat=True))
        ),
    )


def load_journal(since: datetime) -> dict[int, Entry]:
    """By version: every entry dated since then, and all that were written after one of those."""
    first = BookEntry.objects.filter(at__gte=since).aggregate(first=Min("version"))["first"]
    return {row.version: row.entry for row in BookEntry.objects.filter(version__gte=first)} if first else {}


def load_principles() -> Principles:
    row = PrinciplesVersion.objects.order_by("version").last()
    return Principles(row.cash_floor_pct, row.max_weight_pct, row.text, row.version) if row else Principles()


def load_plans() -> dict[str, Plan]:
    rows = PlanRow.objects.order_by("ticker").values_list(*Plan.__struct_fields__)
    return {
        ticker: Plan(ticker, anchor, Strategy(strategy), *rest) for ticker, anchor, strategy, *rest in rows
    }


def load_universe() -> dict[str, str]:
    """Each ticker that may be bought, with its theme."""
    return dict(UniverseMember.objects.values_list("ticker", "theme"))


def load_portfolio(view: MarketView) -> Portfolio:
    """With stored prices of what is held or anchored. `approvals.intake.portfolio` also knows open orders."""
    book, plans = load_book(), load_plans()
    invested = {*book.positions, *(ticker for ticker, plan in plans.items() if plan.anchor)}
    return Portfolio(book, plans, load_principles(), view.prices(invested), load_universe())
