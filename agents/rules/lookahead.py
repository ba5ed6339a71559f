"""Whether a rule peeks: with the future cut off, its signals so far must stay as they were."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.rules.protocol import BrokenRule, Rule, Values

CUTS = 60  # for each stock: this many at signals, and as many spread evenly
STOCKS_IN_PASSING = 3
SECONDS_IN_PASSING = 5.0  # a page may be waiting, and a slow rule is run once for each cut


@dataclass(frozen=True)
class Peek:
    ticker: str
    bar: int  # whose signal changed
    kept: int  # when only this many bars were left


@dataclass(frozen=True)
class Finding:
    cuts: int
    signals: int  # with none, the check has shown nothing
    peek: Peek | None = None


def check(rule: Rule, values: Values, bars: Mapping[str, Any], seconds: float = math.inf) -> Finding:
    """Cuts at signals come first, since peeking shows there soonest."""
    cuts, signals, deadline = 0, 0, time.monotonic() + seconds
    for ticker, run in bars.items():
        whole = rule.signals(run, values)
        fired = np.flatnonzero(whole)
        signals += len(fired)
        for last in dict.fromkeys([*_spread(fired), *_spread(np.arange(len(run) - 1))]):
            cuts += 1
            if len(changed := np.flatnonzero(rule.signals(run[: last + 1], values) != whole[: last + 1])):
                return Finding(cuts, signals, Peek(ticker, int(changed[0]), last + 1))
            if time.monotonic() > deadline:
                return Finding(cuts, signals)
    return Finding(cuts, signals)


def refuse_peeking(rule: Rule, values: Values, bars: Mapping[str, Any]) -> None:
    """Before the owner's rule is given whole histories at once, where peeking would pay."""
    longest = sorted(bars.items(), key=lambda each: -len(each[1]))[:STOCKS_IN_PASSING]
    if rule.own and check(rule, values, dict(longest), SECONDS_IN_PASSING).peek:
        raise BrokenRule(
            f"{rule.name} 규칙은 그날 알 수 없는 뒷날의 가격을 씁니다. ‘check_rule {rule.name}’ 명령으로 어디인지 확인해 주세요."
        )


def _spread(indexes: np.ndarray) -> Iterable[int]:
    return indexes[:: max(1, len(indexes) // CUTS)].tolist()
