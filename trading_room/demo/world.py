"""The market that a demo plays."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from approvals.core.cards import Draft
from ledger.terms import Plan, Principles
from market.bars import Bars
from market.files.intraday import read_bars
from market.models import DailyBar, Instrument, Level
from trading_room.imports.starter import STARTER
from trading_room.replay.setup import default_plans
from trading_room.replay.timeline import calendar_for, in_session

MOST_DAYS_OF_HISTORY = 15


@dataclass(frozen=True)
class Abroad:
    """Shares that have daily bars only, which no replay plays."""

    instruments: list[Instrument] = field(default_factory=list)
    daily: list[DailyBar] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    history: list[tuple[datetime, Draft]] = field(default_factory=list)  # the owner's entries, oldest first


@dataclass(frozen=True)
class World:
    label: str
    invented: bool
    instruments: list[Instrument]
    bars: dict[str, Bars]
    plans: dict[str, Plan]
    present: date  # the visitor takes over on the first card from this day on
    themes: dict[str, str] = field(default_factory=dict)
    holdings: dict[str, Decimal] = field(default_factory=dict)  # bought on the first day, as weights
    earlier: list[DailyBar] = field(default_factory=list)  # from before the 5-minute bars
    abroad: Abroad = field(default_factory=Abroad)


def from_file(path: Path) -> World:
    bars = in_session(read_bars(path))
    _, days = calendar_for(bars)
    names = {code: name for code, name, _ in STARTER}  # a file of bars has only codes
    return World(
        label=f"{path.name}의 지난 시세입니다",
        invented=False,
        instruments=[Instrument(ticker, names.get(ticker, ticker), market="KRX") for ticker in bars],
        bars=bars,
        plans=default_plans(sorted(bars), Principles()),
        present=days[min(len(days) // 3, MOST_DAYS_OF_HISTORY)],
    )


@dataclass(frozen=True)
class Demo:
    """What a seed is told. The clock stands at `now`; a seed that moves it need not put it back."""

    world: World
    names: dict[str, str]
    opened_at: datetime
    now: datetime
    ends_at: datetime

    @property
    def invented(self) -> bool:
        return self.world.invented
