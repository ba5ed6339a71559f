"""Released names for what `market.venues` knows: when a day's prices become final."""

from datetime import datetime

from market.calendar import NEW_YORK as NEW_YORK
from market.calendar import Calendar
from market.venues import KRX, US


def krx_settled(calendar: Calendar, moment: datetime) -> datetime:
    return KRX.close_known_at(moment, calendar)


def us_settled(moment: datetime) -> datetime:
    return US.close_known_at(moment, Calendar())
