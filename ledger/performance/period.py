"""The account over a run of days: its return, what it is compared with, and the working."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import groupby, starmap
from typing import Any, NamedTuple

from django.db.models import QuerySet
from msgspec import Struct

from installation import clock
from installation.queries import prepared, shaped
from ledger.models import BookEntry
from ledger.performance.benchmark import Benchmark, load_benchmark, starting_at
from ledger.performance.models import DayEnd
from ledger.performance.scales import standing_entries
from ledger.performance.valuations import last_sound, last_stored, stored, value_after
from ledger.performance.valuing import Flow
from ledger.records import apart_accounts
from market.calendar import DAY
from market.view import ISO_DAY, MarketView

SESSIONS_A_YEAR = 252
MOST_DRAWN = 380


class Day(Struct, frozen=True):
    """The part of a `Valuation` that a long period can afford to read."""

    day: date
    equity: int
    growth: float
    untouched_growth: float
    flows: list[list] | None

    @property
    def paid_in(self) -> int:
        return sum(flow.amount for flow in starmap(Flow, self.flows) if flow.is_capital) if self.flows else 0


class Point(Struct, frozen=True):
    day: date
    equity: int
    return_pct: float
    benchmark_pct: float | None
    untouched_pct: float
    gain: int  # that day's, in won


class Link(NamedTuple):
    """A stretch in which no money came in or went out."""

    first: date
    last: date
    start: int
    end: int
    flow: int  # what came in after it
    so_far_pct: float  # this link and those before it, multiplied

    @property
    def return_pct(self) -> float:
        return (self.end / self.start - 1) * 100 if self.start > 0 and self.end >= 0 else 0


class Drawdown(Struct, frozen=True, order=True):
    pct: float
    peak: date
    trough: date


@dataclass(frozen=True)
class Period:
    opening: DayEnd | None  # the close before it; None when it begins with the account
    days: Sequence[Day]  # never empty
    closing: DayEnd
    base_day: date  # the close that the benchmark starts from
    view: MarketView
    account: int | None = None  # None: the whole
    began: datetime | None = None  # the account's first entry, if there is no `opening`

    @cached_property
    def benchmark(self) -> Benchmark:
        return self._based(load_benchmark(self.view, self.base_day))

    def _based(self, benchmark: Benchmark) -> Benchmark:
        return starting_at(benchmark, self.view, self.base_day, self.began) if self.began else benchmark

    @property
    def first(self) -> date:
        return self.days[0].day

    @property
    def last(self) -> date:
        return self.days[-1].day

    @property
    def start_equity(self) -> int:
        return self.opening.equity if self.opening else 0

    @property
    def equity(self) -> int:
        return self.closing.equity

    @cached_property
    def flows(self) -> list[tuple[date, Flow]]:
        return [(each.day, Flow(*flow)) for each in self.days if each.flows for flow in each.flows]

    @cached_property
    def paid_in(self) -> int:
        """The owner's money and shares, less what they took out."""
        return sum(flow.amount for _, flow in self.flows if flow.is_capital)

    @property
    def profit(self) -> int:
        return self.equity - self.start_equity - self.paid_in

    @cached_property
    def points(self) -> list[Point]:
        points, own, untouched, before = [], 100.0, 100.0, self.start_equity
        base = self.benchmark.close(self.base_day)
        for each in self.days:
            day, equity, paid_in = each.day, each.equity, each.paid_in
            own, untouched = own * each.growth, untouched * each.untouched_growth
            close = self.benchmark.close(day)
            market = (close / base - 1) * 100 if base and close else None
            points.append(Point(day, equity, own - 100, market, untouched - 100, equity - before - paid_in))
            before = equity
        return points

    @cached_property
    def return_pct(self) -> float:
        return math.prod([each.growth for each in self.days], start=100.0) - 100

    @cached_property
    def money_weighted_pct(self) -> float | None:
        """Over the whole period, like `return_pct`. Money counts from the start of the day that it moved."""
        paid = {self.opening.day + DAY: self.start_equity} if self.opening and self.start_equity else {}
        for each in self.days:
            if each.flows and (won := each.paid_in):
                paid[each.day] = paid.get(each.day, 0) + won
        if not paid:
            return None
        ends = (self.last if self.equity else max(paid)) + DAY  # an emptied account's time stops
        length = ends - min(paid)
        growth = internal_growth([(won, (ends - day) / length) for day, won in paid.items()], self.equity)
        return None if growth is None else (growth - 1) * 100

    @property
    def benchmark_ends(self) -> Benchmark:
        """Only the closes around its first and last day, for a page that does not draw those between."""
        first, last = (load_benchmark(self.view, day, day) for day in (self.base_day, self.last))
        closes = dict(zip(first.days + last.days, first.closes + last.closes, strict=True))
        return self._based(Benchmark(first.symbol, first.name, list(closes), list(closes.values())))

    @property
    def last_gain(self) -> int:
        before = self.days[-2].equity if len(self.days) > 1 else self.start_equity
        return self.equity - before - self.days[-1].paid_in

    @property
    def stride(self) -> int:
        """A chart draws one day in this many."""
        return math.ceil(len(self.days) / MOST_DRAWN)

    @property
    def result(self) -> Point:
        return self.points[-1]

    @property
    def excess_pct(self) -> float | None:
        benchmark = self.result.benchmark_pct
        return None if benchmark is None else self.result.return_pct - benchmark

    @property
    def benchmark_is_behind(self) -> bool:
        return not self.benchmark.reaches(self.last)

    @property
    def signs_differ(self) -> bool:
        """A gain on little money followed by a loss on much, or the other way round."""
        return self.profit * round(self.result.return_pct, 2) < 0

    @cached_property
    def drawdowns(self) -> list[Drawdown]:
        """Each day's fall from the highest point of the return before it."""
        high, peak, falls = 100.0, self.base_day, []
        for point in self.points:
            if (level := 100 + point.return_pct) >= high:
                high, peak = level, point.day
            falls.append(Drawdown((level / high - 1) * 100, peak, point.day))
        return falls

    @cached_property
    def drawdown(self) -> Drawdown:
        return min(self.drawdowns)

    @cached_property
    def volatility_pct(self) -> float | None:
        """The sample standard deviation of the daily returns, scaled to a year."""
        if (count := len(self.days)) < 2:
            return None
        mean = sum(each.growth for each in self.days) / count
        variance = sum((each.growth - mean) ** 2 for each in self.days) / (count - 1)
        return math.sqrt(variance * SESSIONS_A_YEAR) * 100

    @cached_property
    def links(self) -> list[Link]:
        """Their returns multiply to the period's. Flows with no change of value between them count as one."""
        ends: list[tuple[date, int, int]] = []
        for day, flow in self.flows:
            if ends and ends[-1][0] == day and ends[-1][1] + ends[-1][2] == flow.before:
                ends[-1] = (day, ends[-1][1], ends[-1][2] + flow.amount)
            else:
                ends.append((day, flow.before, flow.amount))
        links, first, start, level = [], self.first, self.start_equity, 1.0
        for last, end, amount in [*ends, (self.last, self.equity, 0)]:
            link = Link(first, last, start, end, amount, 0)
            level *= 1 + link.return_pct / 100
            links.append(link._replace(so_far_pct=(level - 1) * 100))
            first, start = last, end + amount
        return [link for link in links if link.start or link.end]

    def months(self) -> list[tuple[date, float, float | None]]:
        """Each calendar month's last day, return and benchmark return."""
        rows, base = [], self.base_day
        for _, group in groupby(self.days, lambda each: (each.day.year, each.day.month)):
            days = list(group)
            own = (math.prod(each.growth for each in days) - 1) * 100
            rows.append((days[-1].day, own, self.benchmark.change_pct(base, days[-1].day)))
            base = days[-1].day
        return rows


def internal_growth(paid: Sequence[tuple[int, float]], worth: int) -> float | None:
    """The one factor that makes the sums paid in, each grown for its part of the period, come to `worth`.

    The search widens from no growth, so of several answers it finds the mildest. None if there is none.
    """

    def is_over(growth: float) -> bool:
        return sum([won * growth**part for won, part in paid]) > worth

    at_par = is_over(1)
    steps = (1.1 ** (-power if at_par else power) for power in range(1, 150))
    near, far = 1.0, next((step for step in steps if is_over(step) != at_par), None)
    if far is None:
        return 0 if not worth and all(won > 0 for won, _ in paid) else None
    for _ in range(50):
        middle = (near + far) / 2
        near, far = (middle, far) if is_over(middle) == at_par else (near, middle)
    return near


def load_period(
    first: date = date.min, last: date = date.max, at: datetime | None = None, account: int | None = None
) -> Period | None:
    """None if there is no day between them. Today is valued at the latest stored prices."""
    view = MarketView(at or clock.now())
    last = min(last, clock.day_of(view.at))
    sound = last_sound(min(last + DAY, clock.day_of(view.at)), account)
    unstored = value_after(sound, view, last, account)
    stored_to = sound.day if sound else date.min
    days = list(_stored_days(account, first, stored_to))
    days += [
        Day(*(getattr(each, name) for name in Day.__struct_fields__))
        for each in unstored
        if each.day >= first
    ]
    closing = unstored[-1] if unstored else sound
    if not (days and closing):
        return None
    earlier = [each for each in unstored if each.day < first]
    opening = earlier[-1] if earlier else last_stored(min(first, stored_to + DAY), account)
    if opening:
        return Period(opening, days, closing, opening.day, view, account)
    (began,) = next(iter(_first_entry(account, apart_accounts())), (view.at,))
    return Period(None, days, closing, view.calendar.last_closed_day(began), view, account, began)


@shaped(lambda rows: tuple([Day(date.fromisoformat(day), *rest) for day, *rest in rows]))
def _stored_days(account: int | None, first: date, last: date) -> QuerySet[Any, Any]:
    rows = stored(account).filter(day__range=(first, last)).order_by("day")
    return rows.values_list(ISO_DAY, *Day.__struct_fields__[1:])


@prepared
def _first_entry(account: int | None, apart: frozenset[int]) -> QuerySet[BookEntry, tuple[datetime]]:
    return standing_entries(account, apart).order_by("at").values_list("at")[:1]


def curve(since: date = date.min) -> list[Point]:
    """Each trading day from `since` up to now; the returns count from the close before it."""
    period = load_period(since)
    return period.points if period else []
