"""Market time: the wall clock, or a moment that the demo sets."""

from datetime import date, datetime, time, timedelta, timezone

KST = timezone(timedelta(hours=9), "KST")

_simulated: datetime | None = None


def now() -> datetime:
    return _simulated or datetime.now(KST)


def today() -> date:
    return now().date()


def simulate(moment: datetime | None) -> None:
    """Hold this process's clock at `moment`; None returns it to the wall clock."""
    global _simulated
    _simulated = moment.astimezone(KST) if moment else None


def is_simulated() -> bool:
    return _simulated is not None


def day_of(moment: datetime) -> date:
    """The Korean date of a moment, whatever zone it or the server is in."""
    return moment.astimezone(KST).date()


def at(day: date, hour: int = 0, minute: int = 0) -> datetime:
    return datetime.combine(day, time(hour, minute), KST)
