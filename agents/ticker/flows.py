"""Who has been buying a stock over its last five trading days."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from market.models import Flow

PARTIES = ("foreign", "institution", "individual")
DAYS = 5
RECENT_DAYS = 2


@dataclass(frozen=True)
class PartyFlow:
    party: str
    daily: tuple[int, ...]  # net shares bought, oldest first

    @property
    def total(self) -> int:
        return sum(self.daily)

    @property
    def trend(self) -> str:
        """The last two days against the days before them."""
        earlier, recent = self.daily[:-RECENT_DAYS], self.daily[-RECENT_DAYS:]
        if not earlier:
            return "too few days for a trend"
        before, now = sum(earlier) / len(earlier), sum(recent) / len(recent)
        if not now:
            return "flat"
        doing = "buying" if now > 0 else "selling"
        if before * now <= 0:
            return f"turned to {doing}"
        return f"{doing} more" if abs(now) > abs(before) else f"still {doing}"


@dataclass(frozen=True)
class Flows:
    days: tuple[date, ...]
    parties: tuple[PartyFlow, ...]
    missing: tuple[str, ...]

    @property
    def dominant(self) -> PartyFlow | None:
        """The party that moved the most shares, either way."""
        return max((each for each in self.parties if each.total), key=lambda e: abs(e.total), default=None)


def summarise(newest_first: Sequence[Flow]) -> Flows:
    """A party with a gap in any day is missing: a partial sum would pass for a small one."""
    rows = newest_first[:DAYS][::-1]
    series = {party: tuple(getattr(row, party) for row in rows) for party in PARTIES}
    known = {party: daily for party, daily in series.items() if daily and None not in daily}
    return Flows(
        days=tuple(row.day for row in rows),
        parties=tuple(PartyFlow(party, daily) for party, daily in known.items()),
        missing=tuple(party for party in PARTIES if party not in known),
    )
