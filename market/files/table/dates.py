"""Dates and times in the spellings people and programs use. One with no zone is Korean time."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from installation.clock import KST
from market.files.table.cells import BadCell, folded

ORDERS = ("ymd", "mdy", "dmy")
MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=KST)
FIRST_YEAR, LAST_YEAR = 1950, 2100

YEAR_FIRST = re.compile(r"\d{4}")
PART = r"(\d{1,4}|[A-Z]{3,9})"
DATE = re.compile(
    rf"{PART}[-./,년 ]+{PART}[-./,월 ]+(\d{{1,4}})[.일]?"
    r"(?: ?\(?[월화수목금토일](?:요일)?\)?)?(?:[-T/,_ ]+(.+))?"
)
COMPACT_DATE = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0+|[T_ ]+(.+)|(\d{4}|\d{6}))?")
CLOCK = re.compile(
    r"(?P<korean>오전|오후)? ?(?P<hour>\d\d?)(?::|시 ?)?(?P<minute>\d\d)분?"
    r"(?:[: ]?(?P<second>\d\d)초?(?:\.\d+)?)?"
    r" ?(?P<english>AM|PM)? ?(?P<zone>Z|UTC|KST|[+-]\d\d(?::?\d\d)?)?"
)
UNREADABLE = "날짜로 읽을 수 없습니다. 2025-09-01 또는 2025-09-01 09:05처럼 적어 주세요."


def moment(cell: str, orders: Iterable[str] = ORDERS) -> datetime:
    """`orders` are the readings of a date like 01/02/2024 that the rest of its column allows."""
    if YEAR_FIRST.match(cell):
        orders = ORDERS[:1]
    readings = {found for order in orders if (found := _read(cell, order))}
    if not readings:
        raise BadCell(UNREADABLE)
    if len(readings) > 1:
        raise BadCell("연, 월, 일의 순서를 알 수 없습니다. 2025-09-01처럼 네 자리 연도부터 적어 주세요.")
    return readings.pop()


def orders_of(cells: Iterable[str]) -> tuple[str, ...]:
    """The orders under which every date of a column exists: one 25/03/2024 settles the others."""
    orders: tuple[str, ...] = ORDERS
    for cell in cells:
        if not YEAR_FIRST.match(cell):
            orders = tuple(order for order in orders if _read(cell, order)) or orders
    return orders


def is_clock(cell: str) -> bool:
    """True for a time of day with no date."""
    return CLOCK.fullmatch(folded(cell)) is not None


def clock_seconds(cell: str) -> int:
    try:
        return round((_at(EXCEL_EPOCH, folded(cell)) - EXCEL_EPOCH).total_seconds())
    except ValueError:
        raise BadCell("시각으로 읽을 수 없습니다. 09:05처럼 적어 주세요.") from None


def _read(cell: str, order: str) -> datetime | None:
    value = folded(cell[:60])
    try:
        if found := COMPACT_DATE.fullmatch(value):
            day = datetime(int(found[1]), int(found[2]), int(found[3]), tzinfo=KST)
            result = _at(day, found[4] or found[5])
        elif found := DATE.fullmatch(value):
            result = _at(_day(found[1], found[2], found[3], order), found[4])
        else:
            result = _counted(float(value))
        return result.astimezone(KST) if FIRST_YEAR <= result.year <= LAST_YEAR else None
    except (ValueError, OverflowError, OSError):
        return None


def _day(first: str, second: str, third: str, order: str) -> datetime:
    if first.isalpha():
        order = "mdy"
    elif len(first) == 4:
        order = "ymd"
    elif second.isalpha():
        order = "dmy"
    parts = dict(zip(order, (first, second, third), strict=True))
    month = MONTHS.index(parts["m"][:3]) + 1 if parts["m"].isalpha() else int(parts["m"])
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 1900 if year >= 70 else 2000
        if year > datetime.now(KST).year:  # these files record the past
            raise ValueError(year)
    return datetime(year, month, int(parts["d"]), tzinfo=KST)


def _at(day: datetime, clock: str | None) -> datetime:
    if not clock:
        return day
    found = CLOCK.fullmatch(clock.zfill(6) if len(clock) == 5 and clock.isdigit() else clock)
    if not found:
        raise ValueError(clock)
    hour = int(found["hour"])
    if half := found["korean"] or found["english"]:
        hour = hour % 12 + (12 if half in ("오후", "PM") else 0)
    zone = {None: "+09", "KST": "+09", "UTC": "Z"}.get(found["zone"], found["zone"])
    return datetime.fromisoformat(f"{day.date()}T{hour:02}:{found['minute']}:{found['second'] or '00'}{zone}")


def _counted(count: float) -> datetime:
    """An Excel serial day, or seconds (milli-, micro-, nano-) since 1970."""
    if count < 100_000:
        return EXCEL_EPOCH + timedelta(seconds=round(count * 86_400))
    for unit in (1, 10**3, 10**6, 10**9):
        if 5e8 < count / unit < 5e9:
            return datetime.fromtimestamp(count // unit, UTC)
    raise ValueError(count)
