"""The stored checks: keeping them, reading them, and speaking when one breaks."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Max
from msgspec.structs import asdict

from agents.manager.models import ThesisCheck
from agents.manager.preferences import ManagerPreferences
from agents.manager.research.evidence import Source
from agents.manager.theses.checks import MOST_CHECKS, QUARTERLY, Check, Reading, State, read
from approvals import intake
from installation import changes, clock, tasks
from installation.problems import Problem
from ledger import records
from ledger.book import EntryKind
from ledger.models import PlanRow
from ledger.performance.scales import standing_entries
from market import listing
from market.dossier import loading
from market.venues import venue_of
from market.view import MarketView

SPLIT_SINCE = "분할·병합이 있었습니다. 기준 가격을 다시 적어 주세요"


@transaction.atomic
def save(check: Check, row: ThesisCheck | None = None, set_at: datetime | None = None) -> None:
    """Add it, or put it in the place of `row`. Raises `Problem`."""
    values = asdict(check.checked(clock.today()))
    own = ThesisCheck.objects.filter(ticker=check.ticker)
    if row:
        own.filter(pk=row.pk).update(**values, set_at=clock.now(), broken_at=None)
    elif not own.filter(**values).exists():
        if own.count() >= MOST_CHECKS:
            raise Problem(f"점검 조건은 한 종목에 {MOST_CHECKS}개까지 둘 수 있습니다.")
        ThesisCheck.objects.create(**values, set_at=set_at or clock.now())
    changes.announce("plans")


def readings(tickers: Collection[str], view: MarketView) -> list[tuple[ThesisCheck, Reading]]:
    rows = list(ThesisCheck.objects.filter(ticker__in=tickers, set_at__lte=view.at).order_by("pk"))
    return list(zip(rows, read_all([(row.terms, row.set_at) for row in rows], view), strict=True))


def read_all(checks: Sequence[tuple[Check, datetime]], view: MarketView) -> list[Reading]:
    """Each comes with when it was set: a price from before a split is on another scale."""
    if not checks:
        return []
    quarters = loading.quarters_of({each.ticker for each, _ in checks if each.kind in QUARTERLY}, view)
    priced = {each.ticker for each, _ in checks if each.is_price}
    suspended = set(PlanRow.objects.filter(suspended=True).values_list("ticker", flat=True))
    prices = {
        ticker: float(price.own.amount)
        for ticker, price in view.dated_prices(priced - suspended).items()
        if price.own.currency is venue_of(ticker).currency and not view.is_old(price)
    }
    splits = standing_entries().filter(kind=EntryKind.SPLIT, ticker__in=priced, at__lte=view.at)
    split_at = dict(splits.order_by().values_list("ticker").annotate(last=Max("at")))
    return [
        Reading(each, State.UNKNOWN, SPLIT_SINCE)
        if each.is_price and split_at.get(each.ticker, set_at) > set_at
        else read(each, quarters.get(each.ticker, ()), prices.get(each.ticker), clock.day_of(view.at))
        for each, set_at in checks
    ]


def attend() -> None:
    """A break is told once. It can be told again only after the check has come well clear of its limit."""
    if not ThesisCheck.objects.exists():
        return
    held = records.load_book().positions
    followed = {*held, *records.load_plans()}
    ThesisCheck.objects.exclude(ticker__in=followed).delete()
    if priced := {row.ticker for row in ThesisCheck.objects.filter(broken_at=None) if row.terms.is_price}:
        intake.check_splits(MarketView(clock.now()).quotes(priced & held.keys()))
    for row, reading in readings(followed, MarketView(clock.now())):
        if reading.state is State.BROKEN and not row.broken_at:
            _tell(row, reading, row.ticker in held)
        elif reading.state is State.HOLDING and row.broken_at:
            ThesisCheck.objects.filter(pk=row.pk).update(broken_at=None)


@transaction.atomic
def _tell(row: ThesisCheck, reading: Reading, is_held: bool) -> None:
    unchanged = ThesisCheck.objects.filter(pk=row.pk, set_at=row.set_at, broken_at=None)
    if not unchanged.update(broken_at=clock.now()):
        return
    preferences, name = ManagerPreferences.load(), listing.names([row.ticker])[row.ticker]
    lines = [f"{name}의 틀릴 조건에 닿았습니다: {reading.check.text}", reading.figure]
    if is_held:
        automatic = "다음 자동 리뷰에서 다시 봅니다. " if preferences.reviews_a_day else ""
        lines.append(f"{automatic}바로 보려면 ‘리뷰해줘’라고 보내세요.")
        tasks.REVIEW.enqueue()
    link = f"/stocks/{row.ticker}/#checks"
    intake.say(preferences.name, "\n".join(lines), model=intake.RULES_LABEL, link=link)
    changes.announce("plans")


def as_sources(found: Sequence[tuple[ThesisCheck, Reading]], at: datetime) -> list[Source]:
    """A check that is broken or near is a ground for holding less, never for buying."""
    return [
        Source(
            f"K{row.pk}",
            "논리 점검",
            reading.text,
            tickers=(row.ticker,),
            at=at,
            substantive=reading.state is not State.UNKNOWN,
            lean=1 if reading.state is State.HOLDING else -1,
        )
        for row, reading in found
    ]
