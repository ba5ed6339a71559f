"""What a rule is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from installation.problems import Problem

Sides = NDArray[np.int8]  # for each bar: 1 to buy, -1 to sell, otherwise 0
Values = Mapping[str, float]


class BrokenRule(Problem):
    """The rule's code cannot be found, loaded or run. It signals nothing."""


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    default: float  # an int makes it a whole number
    least: float = -math.inf
    most: float = math.inf
    span: tuple[float, float, float] | None = None  # the first, last and step that a sweep offers

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)

    def read(self, given: object) -> float:
        try:
            value = float(str(given))
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) and self.least <= value <= self.most) or (self.whole and value % 1):
            limits = f"{self.least:g}에서 {self.most:g} 사이의 " if math.isfinite(self.most) else ""
            named = f"‘{self.label}’" + f" {self.name}" * (self.name != self.label)
            raise Problem(f"{named} 값에는 {limits}{'정수' if self.whole else '수'}를 적어 주세요.")
        return int(value) if self.whole else value


@dataclass(frozen=True)
class Rule:
    """It goes by the chart, with `chart(bars, **values)`, or by the holding, with `drift(weight, anchor, **values)`.

    A bar's signal may depend only on that bar and earlier ones. `drift` takes numbers or arrays alike.
    """

    name: str
    label: str
    parameters: tuple[Parameter, ...]
    # Sentences for a card, with the values in braces: for a buy, then for a sale.
    reasons: tuple[str, str]
    disproofs: tuple[str, str]
    chart: Callable[..., Any] | None = None
    drift: Callable[..., Any] | None = None
    daily: bool = True  # else it reads 5-minute bars
    ascending: tuple[str, ...] = ()  # parameters of which each must be less than the next
    summary: str = ""
    own: bool = False  # from the owner's file
    edition: str = ""  # a digest of that file

    def values(self, given: Mapping[str, Any] | None = None) -> dict[str, float]:
        """Every parameter, checked, with defaults for those not given."""
        given, names = given or {}, [each.name for each in self.parameters]
        if unknown := sorted(set(given) - set(names)):
            raise Problem(
                f"{self.name} 규칙에 '{unknown[0]}' 값은 없습니다. 쓸 수 있는 것: {', '.join(names) or '없음'}"
            )
        values = {each.name: each.read(given.get(each.name, each.default)) for each in self.parameters}
        if not self.allows(values):
            labels = [each.label for each in self.parameters if each.name in self.ascending]
            raise Problem(f"‘{labels[0]}’ 값이 ‘{labels[1]}’ 값보다 작아야 합니다.")
        return values

    def allows(self, values: Values) -> bool:
        ordered = [values[name] for name in self.ascending]
        return ordered == sorted(set(ordered))

    def signals(self, bars: Any, values: Values) -> Sides:
        if self.chart is None or not len(bars):
            return np.zeros(len(bars), np.int8)
        return self.chart(bars, **values)

    def describe(self, values: Values) -> str:
        """Such as 추세 추종 20/60."""
        return f"{self.label} {'/'.join(f'{value:g}' for value in values.values())}".strip()
