"""When a report is due. Those missed during downtime are written afterwards, and only the newest is announced."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import islice

from django.db.models import Max

from agents.reports import writing
from agents.reports.models import Report
from agents.reports.preferences import ReportPreferences
from approvals import intake
from installation import clock, state
from installation.wording import signed_percent, signed_won
from ledger.performance.models import Valuation
from ledger.performance.period import load_period
from market.calendar import DAY

Kind = Report.Kind
FRIDAY = 4
MOST_MISSED = 12
WAIT_FOR_CLOSES = timedelta(hours=3)


def spans(kind: str, before: date) -> Iterator[tuple[date, date]]:
    """The weeks (Saturday to Friday) or months that ended before that day, newest first."""
    while True:
        if kind == Kind.WEEKLY:
            last = before - DAY * ((before.weekday() - FRIDAY - 1) % 7 + 1)
            before = last - 6 * DAY
        else:
            last = before.replace(day=1) - DAY
            before = last.replace(day=1)
        yield before, last


def due(now: datetime) -> list[tuple[str, date, date]]:
    """Oldest first within each kind."""
    preferences = ReportPreferences.load()
    today = clock.day_of(now - timedelta(hours=preferences.hour))
    written = dict(Report.objects.values_list("kind").annotate(Max("last")))
    found = []
    for kind in (each.value for each in Kind if getattr(preferences, each.value)):
        recent = islice(spans(kind, today), MOST_MISSED)
        found += [(kind, first, last) for first, last in recent if last > written.get(kind, date.min)][::-1]
    return found


def attend(now: datetime) -> None:
    """Call it with valuations and scores refreshed."""
    wanted = due(now)
    began = Valuation.objects.order_by("day").values_list("day", flat=True).first() if wanted else None
    wanted = [(kind, first, last) for kind, first, last in wanted if began and last >= began]
    if not wanted or _should_wait(max(last for _, _, last in wanted), now):
        return
    newest = {
        kind: report for kind, first, last in wanted if (report := writing.write(kind, first, last, now))
    }
    for report in newest.values():
        market = report.benchmark_pct
        versus = "" if market is None else f", {report.benchmark} {signed_percent(market)}"
        text = f"{report.title}: 수익률 {signed_percent(report.return_pct)}{versus}, 손익 {signed_won(report.profit)}"
        intake.report(text, link=report.link, key=report.link)


def rewrite(report: Report, now: datetime) -> None:
    """From the book as it is now, for instance after a back-dated entry."""
    writing.write(report.kind, *next(spans(report.kind, report.last + DAY)), now)


def _should_wait(last: date, now: datetime) -> bool:
    """Just after a start, the closes are still being fetched. One that never comes must not hold a report up."""
    period = load_period(last - 6 * DAY, last, now)
    if not (period and (period.closing.awaiting or period.benchmark_is_behind)):
        return False
    if state.once("reports.waiting_for", last):
        state.put("reports.waiting_since", now.isoformat())
    return now < datetime.fromisoformat(state.get("reports.waiting_since", now.isoformat())) + WAIT_FOR_CLOSES
