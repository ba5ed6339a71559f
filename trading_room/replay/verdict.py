"""Whether a result is more than luck, against holding the same stocks at the same average exposure."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from market.daily import Floats

CONFIDENCE = 0.95
FEWEST_DAYS = 200
LONGEST_BLOCK, FEWEST_BLOCKS = 21, 12
SURVIVORS = "지금 상장된 회사만으로 돌린 과거는 실제보다 좋아 보입니다. 그사이 망하거나 뒤처진 회사가 빠져 있기 때문입니다."
VERDICTS = {
    "idle": "매매가 한 번도 없어 판단할 것이 없습니다.",
    "unmatched": "목표 비중이 있는 종목이 없어, 견줄 보유가 없습니다.",
    "short": "기간이 짧아 그냥 들고 있는 것보다 나은지 알 수 없습니다.",
    "worse": "그냥 들고 있는 것보다 못했습니다.",
    "same": "그냥 들고 있는 것보다 낫다고 할 수 없습니다.",
    "better": "이 기간에는 그냥 들고 있는 것보다 나았습니다. 앞으로도 그렇다는 뜻은 아닙니다.",
}


class Curve(NamedTuple):
    """An account at each day's close, as parts of the money it started with."""

    equity: Floats
    stocks: Floats

    @property
    def exposure(self) -> float:
        return float(np.mean(self.stocks / self.equity))

    @property
    def gain_pct(self) -> float:
        return float(self.equity[-1] - 1) * 100

    @property
    def drawdown_pct(self) -> float:
        return float((self.equity / np.maximum.accumulate(np.maximum(self.equity, 1))).min() - 1) * 100

    def scaled(self, part: float) -> "Curve":
        """Had it bought only that part of everything, and left the rest in cash."""
        return Curve(1 + (self.equity - 1) * part, self.stocks * part)


def at_exposure(holding: Curve, exposure: float) -> Curve:
    """`holding`, which put all of its money in, with as much put in as gives that average exposure."""
    low, high = 0.0, 1.0
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if holding.scaled(middle).exposure < exposure else (low, middle)
    return holding.scaled(low)


def excess_pct(own: Curve, holding: Curve) -> float:
    return own.gain_pct - at_exposure(holding, own.exposure).gain_pct


def assess(own: Curve, holding: Curve, looks: int = 1) -> dict[str, Any]:
    """`looks` is how many results on these same days this one may be the best of. It widens the interval."""
    matched = at_exposure(holding, own.exposure)
    spans = [_interval(own, each, looks) for each in (matched, _without_hindsight(holding, own))]
    ends = [end for span in spans for end in span]
    interval = [min(ends), max(ends)] if ends else None
    if not own.stocks.any():
        verdict = "idle"
    elif not holding.stocks.any():
        verdict = "unmatched"
    elif interval is None or len(own.equity) < FEWEST_DAYS:
        verdict = "short"
    else:
        verdict = "better" if interval[0] > 0 else "worse" if interval[1] < 0 else "same"
    return {
        "gain_pct": own.gain_pct,
        "drawdown_pct": own.drawdown_pct,
        "exposure_pct": own.exposure * 100,
        "matched_pct": matched.gain_pct,
        "matched_drawdown_pct": matched.drawdown_pct,
        "excess_pct": own.gain_pct - matched.gain_pct,
        "interval_pct": interval,
        "verdict": verdict,
        "verdict_text": VERDICTS[verdict],
        "caveat": SURVIVORS,
    }


def _without_hindsight(holding: Curve, own: Curve) -> Curve:
    """`holding`, kept each day at the average exposure that `own` has had so far.

    The whole period's average is known only afterwards, and a rule that buys falls beats it even on a random walk.
    """
    so_far = np.cumsum(own.stocks / own.equity) / np.arange(1, len(own.equity) + 1)
    moves = np.diff(holding.equity) / holding.equity[:-1]
    equity = own.equity[0] * np.cumprod([1, *(1 + so_far[:-1] * moves)])
    return Curve(equity, equity * so_far)


def _interval(own: Curve, matched: Curve, looks: int) -> list[float]:
    """For the excess over the whole period, in points: Student's t on blocks of days, since near days are alike."""
    daily = np.diff(np.log(own.equity / matched.equity), prepend=0)
    count = min(len(daily), max(FEWEST_BLOCKS, len(daily) // LONGEST_BLOCK))
    if count < 5:
        return []
    blocks = np.array([block.sum() for block in np.array_split(daily, count)])
    z, freedom = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / looks), count - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    reach = t * blocks.std(ddof=1) * math.sqrt(count)
    return [float(matched.equity[-1] * np.expm1(blocks.sum() + each) * 100) for each in (-reach, reach)]


def lines(assessed: dict[str, Any]) -> list[str]:
    """For a terminal. The result also has `costs_pct`, `cards_a_week` and `tried`."""
    span = assessed["interval_pct"]
    interval = f"95% 구간 {span[0]:+.1f} ~ {span[1]:+.1f}%p" if span else "구간을 내기에는 날이 모자람"
    return [
        f"판정: {assessed['verdict_text']}",
        "규칙 {gain_pct:+.1f}% (최대 낙폭 {drawdown_pct:.1f}%) · 같은 평균 주식 비중({exposure_pct:.0f}%)으로 보유 "
        "{matched_pct:+.1f}% (최대 낙폭 {matched_drawdown_pct:.1f}%)".format_map(assessed),
        f"차이 {assessed['excess_pct']:+.1f}%p ({interval})",
        "수수료와 세금 시작 금액의 {costs_pct:.2f}% · 일주일에 안건 {cards_a_week:.1f}건 · 시험한 설정 {tried:,}개".format_map(
            assessed
        ),
        SURVIVORS,
    ]
