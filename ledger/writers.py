"""The only code that writes the book, anchors and principles. Only `approvals.execution` may import it."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from msgspec.structs import asdict

from ledger import plans
from ledger.book import Entry
from ledger.models import AnchorOverride, BookEntry, PlanRow, PrinciplesVersion
from ledger.terms import Plan, Principles


def append(
    entry: Entry,
    version: int,
    proposal: int | None,
    order: int | None = None,
    order_filled: int | None = None,
) -> None:
    """`version` is the key, so a writer working from an outdated book fails instead of adding to it."""
    BookEntry.objects.create(
        **asdict(entry), version=version, proposal=proposal, order=order, order_filled=order_filled
    )


def append_all(entries: Iterable[tuple[Entry, int, int]]) -> None:
    """Entries that are no fills, each with its version and card. A history has thousands."""
    BookEntry.objects.bulk_create(
        [BookEntry(**asdict(entry), version=version, proposal=card) for entry, version, card in entries],
        batch_size=1_000,
    )


def set_principles(principles: Principles, at: datetime, proposal: int | None) -> None:
    PrinciplesVersion.objects.create(**asdict(principles), at=at, proposal=proposal)


def start_plan(plan: Plan) -> None:
    """A plan with the anchor its owner gave it when opening the account."""
    plans.watch(plan)
    PlanRow.objects.filter(ticker=plan.ticker).update(anchor=plan.anchor, owner_anchor=plan.anchor)


def set_anchor(
    ticker: str, before: Decimal, after: Decimal, author: str, proposal: int, at: datetime
) -> None:
    own = {"owner_anchor": after} if author == "owner" else {}
    PlanRow.objects.filter(ticker=ticker).update(anchor=after, watch_until=None, **own)
    AnchorOverride.objects.create(
        ticker=ticker, before=before, after=after, author=author, proposal=proposal, at=at
    )
