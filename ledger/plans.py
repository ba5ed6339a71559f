"""Edits that need no approval: the universe, the watchlist, and everything in a plan but its anchor."""

from collections.abc import Mapping
from datetime import datetime

from django.db import transaction
from msgspec.structs import asdict

from installation import changes, clock
from installation.problems import Problem
from ledger.models import PlanRow, TickerPrompt, UniverseMember
from ledger.records import load_book
from ledger.terms import ZERO, Plan
from market.store import upsert


def add_to_universe(themes: Mapping[str, str]) -> None:
    """A blank theme keeps the one already stored."""
    members = [UniverseMember(ticker=ticker, theme=theme) for ticker, theme in themes.items()]
    UniverseMember.objects.bulk_create([each for each in members if not each.theme], ignore_conflicts=True)
    upsert([each for each in members if each.theme], "ticker")
    changes.announce("plans")


def watch(plan: Plan, until: datetime | None = None) -> bool:
    """Start a plan on the watchlist, whatever its anchor says. False if the ticker has one already."""
    add_to_universe({plan.ticker: ""})
    values = asdict(plan) | {
        "anchor": ZERO,
        "owner_anchor": ZERO,
        "watch_until": until,
        "created_at": clock.now(),
    }
    row, created = PlanRow.objects.get_or_create(ticker=plan.ticker, defaults=values)
    if not created and row.watch_until:
        PlanRow.objects.filter(pk=row.pk).update(watch_until=until and max(until, row.watch_until))
    return created


def edit(plan: Plan) -> None:
    """Save the owner's words and numbers. An edited plan is no longer temporary."""
    values = {name: value for name, value in asdict(plan).items() if name not in ("anchor", "suspended")}
    PlanRow.objects.filter(ticker=plan.ticker).update(**values, watch_until=None)
    changes.announce("plans")


@transaction.atomic
def drop(ticker: str, from_universe: bool = False) -> None:
    if ticker in load_book().positions or PlanRow.objects.filter(ticker=ticker, anchor__gt=0).exists():
        raise Problem("보유 중이거나 목표 비중이 있는 종목은 뺄 수 없습니다.")
    PlanRow.objects.filter(ticker=ticker).delete()
    if from_universe:
        UniverseMember.objects.filter(ticker=ticker).delete()
    changes.announce("plans")


def end_watch(ticker: str) -> bool:
    """End a temporary watch early. False if the ticker has none."""
    ended = PlanRow.objects.filter(ticker=ticker, watch_until__isnull=False).update(watch_until=clock.now())
    end_temporary_watches()
    return bool(ended)


def end_temporary_watches() -> None:
    ended = PlanRow.objects.filter(watch_until__lte=clock.now(), anchor=0)
    if ended.exists() and ended.exclude(ticker__in=load_book().positions).delete()[0]:
        changes.announce("plans")


def philosophy(ticker: str) -> TickerPrompt | None:
    return TickerPrompt.objects.filter(ticker=ticker).order_by("version").last()


@transaction.atomic
def write_philosophy(ticker: str, text: str) -> None:
    active = philosophy(ticker)
    if text != (active.text if active else ""):
        TickerPrompt.objects.create(
            ticker=ticker, version=active.version + 1 if active else 1, text=text, at=clock.now()
        )
