"""When a day's prices become final, in Seoul and in New York."""

from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from market.calendar import DAY, Calendar

NEW_YORK = ZoneInfo("America/New_York")
US_SETTLES = time(16, 30)
# A volatility pause can delay the closing auction; from 15:40 on, trades are after-hours.
CLOSE_DELAY = timedelta(minutes=10)


def krx_settled(calendar: Calendar, moment: datetime) -> datetime:
    """The last time, up to `moment`, that an official close became known."""
    session = calendar.latest_session(moment)
    if moment < session.closes + CLOSE_DELAY:
        session = calendar.latest_session(session.opens - timedelta(seconds=1))
    return session.closes + CLOSE_DELAY


def us_settled(moment: datetime) -> datetime:
    """The same for US shares, in New York time."""
    day = moment.astimezone(NEW_YORK).date()
    while day.weekday() > 4 or day in _us_holidays(day.year) or _settling(day) > moment:
        day -= DAY
    return _settling(day)


def _settling(day: date) -> datetime:
    return datetime.combine(day, US_SETTLES, NEW_YORK)


@cache
def _us_holidays(year: int) -> frozenset[date]:
    import holidays

    return frozenset(holidays.financial_holidays("XNYS", years=year))
