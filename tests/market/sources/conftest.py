from datetime import date

import pytest

from market.sources.preferences import DataPreferences
from tests.fakes.edgar import edgar  # noqa: F401
from tests.fakes.kis import kis, live_kis, market_hours  # noqa: F401
from tests.fakes.naver import at, naver  # noqa: F401
from tests.fakes.yahoo import yahoo  # noqa: F401


@pytest.fixture(autouse=True)
def move(db, time_machine):
    """Starts on Tuesday 2026-12-22 at 10:07; `move(23, 9, 5)` goes to the 23rd at 09:05."""

    def move_to(day, hour, minute=0):
        time_machine.move_to(at(date(2026, 12, day), hour, minute), tick=False)

    move_to(22, 10, 7)
    DataPreferences(requests_per_second=100).save()
    return move_to
