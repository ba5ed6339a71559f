"""Moving the demo's clock, and running on the way whatever beat would have run."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from threading import Lock

from agents.scan import schedule, stops
from approvals.core.events import Action
from approvals.models import Decision
from installation import changes, clock, jobs, state, wording
from installation.models import Job
from installation.problems import Problem
from ledger.records import load_plans
from market.calendar import Calendar, load_calendar
from market.feed import current_feed
from market.venues import US
from trading_room.work.registry import routines, run_pending

HOUR, IDLE = timedelta(hours=1), timedelta(hours=6)
LONGEST_SEARCH = timedelta(days=7)
LONGEST_WAIT_SECONDS = 20

_moving = Lock()


def label() -> str:
    return state.get("demo", {}).get("label", "")


def is_invented() -> bool:
    return state.get("demo", {}).get("invented", False)


def advance(step: str) -> str:
    """`step` is "bar", "card" or "day". Returns a line that says where the clock now stands."""
    if not _moving.acquire(blocking=False):
        raise Problem("시간을 옮기는 중입니다. 잠시만 기다려 주세요.")
    try:
        return _advance(step, load_calendar(), clock.now())
    finally:
        _moving.release()
        changes.announce("prices", "cards", "status")


def _advance(step: str, calendar: Calendar, start: datetime) -> str:
    if start >= _ends_at():
        raise Problem("데모의 시세가 끝났습니다. 다시 시작하면 처음부터 볼 수 있습니다.")
    if step == "bar":
        _run_until(_next_scan(start, calendar), calendar)
    elif step == "day":
        _run_until(start + (calendar.next_day(start.date()) - start.date()), calendar)
    elif step == "card":
        asks = Decision.objects.filter(action__in=(Action.RAISED, Action.REPRICED))
        new = asks.filter(pk__gt=asks.order_by("pk").values_list("pk", flat=True).last() or 0)
        _run_until(start + LONGEST_SEARCH, calendar, found=new.exists)
        if not new.exists():
            return f"{wording.moment(clock.now())}까지 새 안건이 없었습니다."
    else:
        raise Problem("한 봉, 다음 안건, 하루 가운데 하나를 골라 주세요.")
    return f"{wording.moment(clock.now())}입니다."


def _ends_at() -> datetime:
    return datetime.fromisoformat(state.get("demo")["ends_at"])


def _next_scan(after: datetime, calendar: Calendar) -> datetime:
    sessions = (calendar.latest_session(after), calendar.next_session(after))
    return next(slot for session in sessions for slot in schedule.slots(session) if slot > after)


def _next_hour(after: datetime, calendar: Calendar) -> datetime:
    """Several at once on a day off, so that a weekend takes little longer than a night."""
    hour = after.replace(minute=0, second=0, microsecond=0)
    is_idle = not (
        calendar.is_trading_day(after.date()) or US.calendar(calendar).trading_time(after, hour + IDLE)
    )
    return hour + (IDLE if is_idle else HOUR)


def _run_until(end: datetime, calendar: Calendar, found: Callable[[], bool] = lambda: False) -> None:
    """Scan by scan in session, and hour by hour outside it."""
    end = min(end, _ends_at())
    while (before := clock.now()) < end and not found():
        now = min(end, _next_scan(before, calendar), _next_hour(before, calendar))
        clock.simulate(now)
        if US.calendar(calendar).trading_time(before, now):  # no quote routine or stop watch runs in a demo
            current_feed().quotes(US.among(load_plans()))
            stops.check(US)
        for work in routines():
            if work.is_due_in_demo(before, now):
                if jobs.is_waiting(work.kind):  # or a worker would do the same work beside it
                    _finish_jobs()
                work.run()
        _finish_jobs()


def _finish_jobs() -> None:
    """A worker may have taken a job first, and the clock must not move under it."""
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while run_pending() or (jobs.in_state(Job.State.RUNNING) and time.monotonic() < deadline):
        time.sleep(0.005)
