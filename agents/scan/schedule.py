"""When scans run: from the first completed bar until 25 minutes after the close."""

from datetime import datetime, timedelta

from market.bars import BAR
from market.calendar import Calendar, Session

AFTER_CLOSE = timedelta(minutes=25)


def slots(session: Session) -> list[datetime]:
    return [
        session.opens + BAR * step
        for step in range(1, (session.closes + AFTER_CLOSE - session.opens) // BAR + 1)
    ]


def slot_at(moment: datetime, calendar: Calendar) -> datetime | None:
    """The scan that `moment` belongs to."""
    return next(
        (slot for slot in slots(calendar.latest_session(moment)) if slot <= moment < slot + BAR), None
    )


def missed_between(earlier: datetime, later: datetime, calendar: Calendar) -> int:
    sessions = calendar.sessions(earlier.date(), later.date())
    return sum(earlier < slot < later for session in sessions for slot in slots(session))
