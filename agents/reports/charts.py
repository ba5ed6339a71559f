"""The geometry of a report's line chart, in percent of its box, so that its text keeps its size on any width."""

import math
from dataclasses import dataclass
from datetime import date

from ledger.performance.period import Period

MOST_POINTS = 400
MOST_DATES = 6


@dataclass(frozen=True)
class Line:
    name: str
    style: str
    points: str
    last: float


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    levels: list[tuple[float, float]]  # (return, height from the top)
    dates: list[tuple[str, float, str]]  # (label, distance from the left, text anchor)


def returns_chart(period: Period) -> Chart:
    """Every line starts at 0 on the close before the period."""
    step = math.ceil(len(period.points) / MOST_POINTS)
    points = period.points[::-step][::-1]
    series: dict[str, tuple[str, list[float | None]]] = {
        "own": ("내 계좌", [each.return_pct for each in points]),
        "market": (period.benchmark.name, [each.benchmark_pct for each in points]),
        "untouched": ("그대로 뒀다면", [each.untouched_pct for each in points]),
    }
    known = {
        style: (name, [(0, 0.0), *((x, value) for x, value in enumerate(values, 1) if value is not None)])
        for style, (name, values) in series.items()
    }
    levels = _round_levels([value for _, values in known.values() for _, value in values])

    def height(value: float) -> float:
        return round((levels[-1] - value) * 100 / (levels[-1] - levels[0]), 2)

    lines = [
        Line(
            name,
            style,
            " ".join(f"{x * 100 / len(points):.2f},{height(y)}" for x, y in values),
            values[-1][1],
        )
        for style, (name, values) in known.items()
        if len(values) > 1
    ]
    days = [period.base_day, *(each.day for each in points)]
    return Chart(lines, [(level, height(level)) for level in levels], _dates(days))


def _round_levels(values: list[float]) -> list[float]:
    """A few round numbers that enclose the values."""
    rough = max(max(values) - min(values), 0.2) / 4
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    low = math.floor(min(values) / step)
    return [step * index for index in range(low, max(math.ceil(max(values) / step), low + 1) + 1)]


def _dates(days: list[date]) -> list[tuple[str, float, str]]:
    last = len(days) - 1
    count = min(last, MOST_DATES - 1)
    long = (days[-1] - days[0]).days > 300
    return [
        (
            f"{days[index]:%y}.{days[index].month}" if long else f"{days[index].month}/{days[index].day}",
            round(index * 100 / last, 2),
            {0: "start", last: "end"}.get(index, "middle"),
        )
        for index in (round(last * part / count) for part in range(count + 1))
    ]
