"""When the exchanges trade: KRX, and New York."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from installation.clock import KST

Hours = tuple[time, time]

DAY = timedelta(days=1)
REGULAR: Hours = (time(9), time(15, 30))
NEW_YEAR: Hours = (time(10), time(15, 30))
EXAM: Hours = (time(10), time(16, 30))
# The college entrance exam delays the whole session; no rule gives its date.
EXAM_DAYS = frozenset(
    date.fromisoformat(day)
    for day in (
        *("2019-11-14", "2020-12-03", "2021-11-18", "2022-11-17", "2023-11-16"),
        *("2024-11-14", "2025-11-13", "2026-11-19", "2027-11-18"),
    )
)
CLOSING_AUCTION = timedelta(minutes=10)
LONGEST_CLOSURE = timedelta(days=14)  # looking back this far always reaches a session

NEW_YORK = ZoneInfo("America/New_York")
NEW_YORK_REGULAR: Hours = (time(9, 30), time(16))
NEW_YORK_HALF_DAY: Hours = (time(9, 30), time(13))


@dataclass(frozen=True, slots=True)
class Session:
    """Its times are in the exchange's own zone, and its day is the exchange's own date."""

    opens: datetime
    closes: datetime
    auction: timedelta = CLOSING_AUCTION  # how long before the close continuous trading ends

    @property
    def day(self) -> date:
        return self.opens.date()

    @property
    def auction_starts(self) -> datetime:
        return self.closes - self.auction


@cache
def _holidays(exchange: str, year: int, category: str = "public") -> frozenset[date]:
    import holidays

    return frozenset(holidays.financial_holidays(exchange, years=year, categories=category))


class Calendar:
    """KRX's sessions."""

    exchange = "XKRX"
    zone: tzinfo = KST
    regular = REGULAR

    def __init__(self, overrides: Mapping[date, Hours | None] | None = None) -> None:
        """`overrides` gives a day its hours, or closes it with None."""
        self._overrides = overrides or {}
        self._sessions: dict[date, Session | None] = {}
        self._last_found: Session | None = None  # the next question is mostly about the same one

    def day_of(self, moment: datetime) -> date:
        """The date at the exchange."""
        return moment.astimezone(self.zone).date()

    def is_trading_day(self, day: date) -> bool:
        if day in self._overrides:
            return self._overrides[day] is not None
        return day.weekday() < 5 and day not in _holidays(self.exchange, day.year)

    def session(self, day: date) -> Session | None:
        if day not in self._sessions:
            self._sessions[day] = self._session(day) if self.is_trading_day(day) else None
        return self._sessions[day]

    def _session(self, day: date) -> Session:
        usual = NEW_YEAR if self.previous_day(day).year < day.year else REGULAR
        opens, closes = self._overrides.get(day) or (EXAM if day in EXAM_DAYS else usual)
        return Session(datetime.combine(day, opens, KST), datetime.combine(day, closes, KST))

    def close_of(self, day: date) -> datetime:
        """For a day that has a bar, even one that this calendar takes for a holiday."""
        return (self.session(day) or self._session(day)).closes

    def next_day(self, day: date) -> date:
        while not self.is_trading_day(day := day + DAY):
            pass
        return day

    def previous_day(self, day: date) -> date:
        while not self.is_trading_day(day := day - DAY):
            pass
        return day

    def settlement_day(self, day: date) -> date:
        return self.next_day(self.next_day(day))

    def sessions(self, first: date, last: date) -> Iterator[Session]:
        days = (first + DAY * offset for offset in range((last - first).days + 1))
        return filter(None, map(self.session, days))

    def latest_session(self, moment: datetime) -> Session:
        """The session under way, or else the last one."""
        if (session := self._last_found) and session.opens <= moment <= session.closes:
            return session
        day = self.day_of(moment)
        while (session := self.session(day)) is None or session.opens > moment:
            day -= DAY
        self._last_found = session
        return session

    def next_session(self, moment: datetime) -> Session:
        """The first session that opens after `moment`."""
        day = self.day_of(moment)
        while (session := self.session(day)) is None or session.opens <= moment:
            day += DAY
        return session

    def session_before(self, session: Session) -> Session:
        return self.latest_session(session.opens - timedelta(seconds=1))

    def last_closed_day(self, moment: datetime) -> date:
        """Of the newest session whose bell had rung by then."""
        session = self.latest_session(moment)
        return session.day if session.closes <= moment else self.previous_day(session.day)

    def is_open(self, moment: datetime) -> bool:
        return moment < self.latest_session(moment).closes

    def is_continuous(self, moment: datetime) -> bool:
        return moment < self.latest_session(moment).auction_starts

    def trading_time(self, start: datetime, end: datetime) -> timedelta:
        """How long continuous trading ran between two moments."""
        total = timedelta()
        for session in self.sessions(self.day_of(start), self.day_of(end)):
            total += max(timedelta(), min(end, session.auction_starts) - max(start, session.opens))
        return total


class NewYorkCalendar(Calendar):
    """The regular session only. Trading is continuous up to the bell, and settles in one day."""

    exchange = "XNYS"
    zone = NEW_YORK
    regular = NEW_YORK_REGULAR

    def _session(self, day: date) -> Session:
        is_half = day in _holidays(self.exchange, day.year, "half_day")
        opens, closes = NEW_YORK_HALF_DAY if is_half else NEW_YORK_REGULAR
        return Session(
            datetime.combine(day, opens, NEW_YORK), datetime.combine(day, closes, NEW_YORK), timedelta()
        )

    def settlement_day(self, day: date) -> date:
        return self.next_day(day)


def load_calendar() -> Calendar:
    """The calendar with the owner's overrides."""
    from market.models import calendar_overrides

    rows = calendar_overrides()
    return Calendar({row.day: (row.opens, row.closes) if row.opens and row.closes else None for row in rows})
