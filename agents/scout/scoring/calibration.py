"""Whether a channel's bullish calls came true, and what standing that earns it."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

from market.calendar import Calendar
from market.ticks import BEYOND_LIMIT
from market.venues import KRX, Venue

Status = Literal["trusted", "verified", "cold_start", "quarantined"]
STATUS_LABELS: dict[str, str] = {
    "trusted": "신뢰 지정",
    "verified": "검증됨",
    "cold_start": "표본 부족",
    "quarantined": "격리",
}
SAMPLE_SPACING = timedelta(days=7)
_Z95 = 1.96


class Day(NamedTuple):
    """A session with trades, adjusted for splits, in `Money` units of the share's own currency."""

    day: date
    open: int
    low: int
    high: int
    close: int


class Seen(NamedTuple):
    """The quote when a post was first seen, and the previous close on the scale of that moment."""

    price: int
    base: int | None


class Outcome(NamedTuple):
    entry: int
    exit: int
    hit: bool


@dataclass(frozen=True)
class Yardstick:
    window_days: int = 60
    horizon_days: int = 7
    gain_pct: float = 3
    least_samples: int = 20
    least_hit_pct: float = 60
    venue: Venue = KRX

    def first_days(self, at: datetime) -> tuple[date, date]:
        """The first date whose open follows a call, and the first whose close is a full horizon after it."""
        calendar = self.venue.calendar(Calendar())
        local, (opens, closes) = at.astimezone(calendar.zone), calendar.regular
        return (
            local.date() + timedelta(days=local.time() >= opens),
            local.date() + timedelta(days=self.horizon_days + (local.time() > closes)),
        )

    def outcome(self, at: datetime, days: Sequence[Day], seen: Seen | None = None) -> Outcome | None:
        """None until the call has matured, or if its prices cannot be compared."""
        first, last = (bisect_left(days, day, key=lambda each: each.day) for day in self.first_days(at))
        if last >= len(days) or first == 0:  # With no day before the call, the history may begin too late.
            return None
        span = days[first - bool(seen) : last + 1]
        moves = (abs(after.close / before.close - 1) for before, after in pairwise(span))
        if self.venue.has_price_limits and any(move > BEYOND_LIMIT for move in moves):
            return None
        entry = (seen and _on_todays_scale(seen, days[:first])) or days[first].open
        return Outcome(entry, days[last].close, days[last].close * 100 >= entry * (100 + self.gain_pct))

    def market_rate(self, at: datetime, histories: Iterable[Sequence[Day]]) -> float | None:
        """How often any share at all, bought on the same call, would have hit."""
        hits = [outcome.hit for days in histories if (outcome := self.outcome(at, days))]
        return sum(hits) / len(hits) if hits else None

    def status(self, matured: int, hits: int, trusted: bool = False) -> Status:
        if trusted:
            return "trusted"
        if matured < self.least_samples:
            return "cold_start"
        return "verified" if hits * 100 >= matured * self.least_hit_pct else "quarantined"


def is_new_sample(at: datetime, sampled_at: Iterable[datetime]) -> bool:
    """One call per channel and ticker in any seven days: repeating a call does not make it more right."""
    return all(abs(at - other) >= SAMPLE_SPACING for other in sampled_at)


def interval(hits: int, matured: int) -> tuple[float, float]:
    """Wilson's 95% interval for the hit rate."""
    if not matured:
        return 0.0, 1.0
    centre = hits + _Z95**2 / 2
    spread = _Z95 * math.sqrt(hits * (matured - hits) / matured + _Z95**2 / 4)
    total = matured + _Z95**2
    return max(0.0, (centre - spread) / total), min(1.0, (centre + spread) / total)


def _on_todays_scale(seen: Seen, until_the_call: Sequence[Day]) -> int | None:
    """A quote outside its own day's range predates an adjustment, which the previous close measures."""
    day = until_the_call[-1]
    if day.low <= seen.price <= day.high:
        return seen.price
    if seen.base and len(until_the_call) > 1:
        return round(seen.price * until_the_call[-2].close / seen.base)
    return None
