"""The scorecard: marks added up by agent, by model and by what the owner did."""

import math
from collections import defaultdict
from dataclasses import astuple, dataclass, field, fields
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple, Self

from django.db.models import Count, F, Q, QuerySet, Sum

from agents.reports.marking import HORIZONS, ripe_before
from agents.reports.models import SETTLED_SUMS, Score
from approvals.intake import Author
from installation import clock, state
from installation.queries import prepared
from installation.wording import signed_won
from ledger.performance.benchmark import name_in_won
from ledger.performance.preferences import PerformancePreferences

Fate = Score.Fate
ENOUGH = 30  # fewer decisions than this are shown as too few to judge by
FEWEST_FOR_A_MARGIN = 10
BEGINNING = datetime.fromtimestamp(0, clock.KST)


@dataclass(frozen=True)
class Sample:
    """Sums over the decisions marked at one horizon."""

    count: int = 0
    hits: int = 0
    total: float = 0
    squares: float = 0
    gain: int = 0

    def __add__(self, other: Self) -> "Sample":
        return Sample(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    @property
    def hit_pct(self) -> float | None:
        return self.hits * 100 / self.count if self.count else None

    @property
    def margin(self) -> float | None:
        """Two standard errors. Decisions overlap in time, so the real doubt is wider still."""
        if self.count < FEWEST_FOR_A_MARGIN:
            return None
        variance = max(0, self.squares - self.total**2 / self.count) / (self.count - 1)
        return 2 * math.sqrt(variance / self.count)

    @property
    def is_thin(self) -> bool:
        return self.count < ENOUGH


Sums = dict[str, Any]  # by column
GROUPS = ("agent", "model", "fate")
COLUMNS = (
    *(*GROUPS, "count", "delayed", "delay", "wait"),
    *(f"{each.name}{days}" for days in HORIZONS for each in fields(Sample)),
)


@dataclass
class Tally:
    label: str = ""
    model: str = ""
    count: int = 0
    week: Sample = field(default_factory=Sample)
    month: Sample = field(default_factory=Sample)


class Delays(NamedTuple):
    count: int  # type: ignore[assignment]
    gain: int
    mean_wait: timedelta | None


@dataclass(frozen=True)
class Scorecard:
    benchmark: str
    agents: list[Tally]  # one for each agent and model
    fates: list[Tally]  # the agents' decisions only, like everything below
    rejected: Tally
    expired: Tally
    delays: Delays

    @cached_property
    def benchmark_name(self) -> str:
        return name_in_won(self.benchmark)

    @property
    def is_marked(self) -> bool:
        return any(tally.week.count for tally in self.agents)

    @property
    def vetoes(self) -> list[tuple[Tally, int, int]]:
        """What not doing them came to after 7 and 30 days: the opposite of what they would have made."""
        return [(each, -each.week.gain, -each.month.gain) for each in (self.rejected, self.expired)]


def scorecard(at: datetime, since: datetime | None = None) -> Scorecard:
    """As it could be known at that moment."""
    agents: dict[tuple[str, str], Tally] = defaultdict(Tally)
    fates = {fate: Tally(fate.label) for fate in Fate}
    delayed = gain = waited = 0
    kept, since = ([], since) if since else _settled(at)
    for row in (*kept, *_sums(since, at, at)):
        author = Author(row["agent"])
        tallies = [agents[author.label, row["model"]]]
        if author is not Author.OWNER:
            tallies.append(fates[row["fate"]])
            delayed, gain, waited = delayed + row["delayed"], gain + row["delay"], waited + row["wait"]
        for tally in tallies:
            tally.count += row["count"]
            tally.week += Sample(*(row[f"{name}7"] for name in vars(tally.week)))
            tally.month += Sample(*(row[f"{name}30"] for name in vars(tally.month)))
    for (label, model), tally in agents.items():
        tally.label, tally.model = label, model
    return Scorecard(
        _marked_against(),
        sorted(agents.values(), key=lambda tally: (-tally.count, tally.label, tally.model)),
        [tally for tally in fates.values() if tally.count],
        fates[Fate.REJECTED],
        fates[Fate.EXPIRED],
        Delays(delayed, gain, timedelta(seconds=waited / delayed) if delayed else None),
    )


def _marked_against() -> str:
    """The owner's benchmark, unless they have just changed it and nothing has been marked again."""
    marked = Score.objects.filter(excess_7__isnull=False).order_by("-at").values_list("benchmark", flat=True)
    return marked.first() or PerformancePreferences.load().benchmark


def add_up_settled(at: datetime) -> None:
    """After marking. Nearly all decisions are long ripe, and ten years of them are slow to add at every look."""
    before = ripe_before(at, max(HORIZONS))
    sums = _sums(BEGINNING, before - timedelta.resolution, at)
    state.put(SETTLED_SUMS, {"before": before.isoformat(), "sums": sums})


def _settled(at: datetime) -> tuple[list[Sums], datetime]:
    """The kept sums, if all that they count was ripe by then, and the moment from which they count nothing."""
    kept = state.get(SETTLED_SUMS)
    if kept and (before := datetime.fromisoformat(kept["before"])) <= ripe_before(at, max(HORIZONS)):
        return kept["sums"], before
    return [], BEGINNING


def _sums(first: datetime, last: datetime, at: datetime) -> list[Sums]:
    rows = _summed(first, last, *(ripe_before(at, days) for days in HORIZONS))
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


@prepared
def _summed(first: datetime, last: datetime, *ripe_by_horizon: datetime) -> QuerySet[Score, Any]:
    sums = {
        "count": Count("at"),
        "delayed": Count("delay_gain"),
        "delay": Sum("delay_gain", default=0),
        "wait": Sum("waited", default=0),
    }
    for days, before in zip(HORIZONS, ripe_by_horizon, strict=True):
        excess, ripe = F(f"excess_{days}"), Q(at__lt=before)
        sums |= {
            f"count{days}": Count(excess, filter=ripe),
            f"hits{days}": Count(excess, filter=ripe & Q(**{f"excess_{days}__gt": 0})),
            f"total{days}": Sum(excess, filter=ripe, default=0),
            f"squares{days}": Sum(excess * excess, filter=ripe, default=0),
            f"gain{days}": Sum(f"gain_{days}", filter=ripe, default=0),
        }
    scores = Score.objects.filter(at__gte=first, at__lte=last)
    return scores.values(*GROUPS).annotate(**sums).values_list(*COLUMNS)


def summary(at: datetime) -> str:
    """The scorecard for a prompt. Empty until something has been marked."""
    card = scorecard(at)
    if not card.is_marked:
        return ""
    lines = [
        f"Mean return against {card.benchmark} in each decision's direction, in percentage points. "
        f"Fewer than {ENOUGH} decisions say little.",
        *(
            f"- {each.label} ({each.model or 'no model'}): {_both(each)}"
            for each in card.agents
            if each.week.count
        ),
        "The agents' decisions, by what the owner did:",
        *(f"- {each.label}: {_both(each)}" for each in card.fates if each.week.count),
    ]
    for tally, _, month in card.vetoes:
        if tally.month.count:
            lines.append(f"Not trading the {tally.label} cards came to {signed_won(month)} after 30 days.")
    if card.delays.count:
        lines.append(f"Waiting before {card.delays.count} approvals came to {signed_won(card.delays.gain)}.")
    if own := _latest_of_the_manager(at):
        lines += ["The manager's latest marked decisions:", *own]
    return "\n".join(lines)


def _both(tally: Tally) -> str:
    samples = zip(HORIZONS, (tally.week, tally.month), strict=True)
    return "; ".join(
        f"{days} days {each.mean:+.1f} (right {each.hits} of {each.count})"
        for days, each in samples
        if each.count
    )


def _latest_of_the_manager(at: datetime, count: int = 8) -> list[str]:
    marked = Score.objects.filter(agent=Author.MANAGER, at__lt=ripe_before(at, 30), excess_30__isnull=False)
    return [
        f"- {score.title} ({score.get_fate_display()}): {score.excess_30:+.1f} after 30 days"
        for score in marked.order_by("-at")[:count]
    ]
