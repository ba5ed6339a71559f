"""The rules that come with the program."""

from typing import Any

import numpy as np

from agents.rules.protocol import Parameter, Rule, Sides
from market.bars import Bars
from market.daily import DailyBars
from market.indicators import Chart


def crosses(chart: Chart) -> Sides:
    """For each bar: 1 where the fast EMA crosses above, -1 below, otherwise 0."""
    gap = chart.fast - chart.slow
    # Rounding noise on a flat price is no cross.
    noise = chart.slow * 1e-9
    above, below, known = gap > noise, gap < -noise, ~np.isnan(gap)
    found = np.zeros(len(gap), np.int8)
    found[1:] = (above[1:] & ~above[:-1]).astype(np.int8) - (below[1:] & ~below[:-1])
    found[1:] *= known[:-1]
    return found


def counted_crosses(chart: Chart) -> Sides:
    """The crosses that count: on a bar that traded, and for a buy, above the VWAP."""
    found = crosses(chart)
    return found * ((chart.bars.volume > 0) & ((found < 0) | (chart.bars.close > chart.vwap)))


def vwap_ema(bars: Bars, ema_fast: int, ema_slow: int) -> Sides:
    return counted_crosses(Chart(bars, ema_fast, ema_slow))


def trend(bars: DailyBars, fast: int, slow: int) -> Sides:
    import talib

    usual = talib.SMA(bars.close, slow)
    gap, noise = talib.SMA(bars.close, fast) - usual, usual * 1e-9
    found = _turns(gap > noise, gap < -noise)
    # Where the averages stand on the first day that both are known is no cross.
    found[:slow] = 0
    return found


def breakout(bars: DailyBars, entry: int, exit: int) -> Sides:
    import talib

    above, below = np.zeros((2, len(bars)), bool)
    above[1:] = bars.close[1:] > talib.MAX(bars.high, entry)[:-1]
    below[1:] = bars.close[1:] < talib.MIN(bars.low, exit)[:-1]
    return _turns(above, below)


def band(weight: Any, anchor: Any, width: Any) -> Any:
    slack = anchor * width / 100
    return (weight < anchor - slack) * 1 - ((weight > anchor + slack) & (anchor > 0)) * 1


def _turns(up: Any, down: Any) -> Sides:
    """Each bar that takes the other side from the last one that took any."""
    sides = up.astype(np.int8) - down
    taken = np.flatnonzero(sides)
    sides[taken[1:][sides[taken[1:]] == sides[taken[:-1]]]] = 0
    return sides


VWAP_EMA = Rule(
    "vwap_ema",
    "5분봉 EMA",
    (Parameter("ema_fast", "빠른 EMA", 20, 2, 200), Parameter("ema_slow", "느린 EMA", 60, 3, 400)),
    ("빠른 EMA가 느린 EMA를 위로 넘었습니다.", "빠른 EMA가 느린 EMA 아래로 내려갔습니다."),
    (
        "가격이 VWAP 아래로 밀리거나 EMA가 다시 아래로 교차하면 틀린 신호입니다.",
        "EMA가 곧 다시 위로 교차하면 잠깐의 조정이었던 것입니다.",
    ),
    vwap_ema,
    daily=False,
    ascending=("ema_fast", "ema_slow"),
)
TREND = Rule(
    "trend",
    "추세 추종",
    (
        Parameter("fast", "짧은 평균(일)", 20, 2, 200, (10, 50, 10)),
        Parameter("slow", "긴 평균(일)", 60, 3, 400, (60, 195, 15)),
    ),
    (
        "{fast}일 평균이 {slow}일 평균을 위로 넘었습니다.",
        "{fast}일 평균이 {slow}일 평균 아래로 내려갔습니다.",
    ),
    (
        "두 평균이 곧 다시 아래로 교차하면 추세가 아니었던 것입니다.",
        "두 평균이 곧 다시 위로 교차하면 잠깐의 조정이었던 것입니다.",
    ),
    trend,
    ascending=("fast", "slow"),
    summary="짧은 평균이 긴 평균을 넘으면 사고, 아래로 내려가면 팝니다.",
)
BREAKOUT = Rule(
    "breakout",
    "신고가 돌파",
    (
        Parameter("entry", "돌파할 고가의 기간(일)", 55, 2, 400, (20, 120, 20)),
        Parameter("exit", "지킬 저가의 기간(일)", 20, 2, 400, (10, 50, 10)),
    ),
    ("종가가 앞선 {entry}일의 최고가를 넘었습니다.", "종가가 앞선 {exit}일의 최저가 아래로 내려갔습니다."),
    (
        "종가가 {exit}일 최저가 아래로 내려가면 돌파가 실패한 것입니다.",
        "곧 다시 신고가를 내면 잠깐의 조정이었던 것입니다.",
    ),
    breakout,
    summary="한동안의 최고가를 넘으면 사고, 최근의 최저가가 깨지면 팝니다.",
)
BAND = Rule(
    "band",
    "비중 유지",
    (Parameter("width", "목표 비중 대비 허용 폭(%)", 20.0, 1, 90, (5, 40, 5)),),
    (
        "비중이 목표 비중의 {width:g}% 넘게 모자라 목표까지 채웁니다.",
        "비중이 목표 비중을 {width:g}% 넘게 웃돌아 그만큼 덜어 냅니다.",
    ),
    (
        "하락이 이어지면 떨어지는 종목을 더 산 것이 됩니다.",
        "상승이 이어지면 오르는 종목을 일찍 판 것이 됩니다.",
    ),
    drift=band,
    summary="비중이 목표에서 허용 폭보다 벗어나면 목표 비중으로 되돌립니다.",
)
BUILT_IN = {rule.name: rule for rule in (VWAP_EMA, TREND, BREAKOUT, BAND)}
