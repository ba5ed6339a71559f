"""The ticker agent's `rules` policy: its five indicators, counted."""

import math
from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from approvals.intake import RULES_LABEL, Evidence
from ledger.terms import BUY, ZERO, Side
from market.indicators import Reading

FULL, HALF, QUARTER = Decimal(1), Decimal("0.5"), Decimal("0.25")
OVERHEATED_RSI, WARM_RSI = 80, 70
CHASING_PCT, STRETCHED_PCT = 5, 2
BUSY_VOLUME = 1.5


class Signal(Struct, frozen=True, gc=False):
    ticker: str
    side: Side
    at: datetime  # the end of the bar it fired on
    reading: Reading
    id: int | None = None
    rule: str = "vwap_ema"

    @property
    def is_daily(self) -> bool:
        return self.rule != "vwap_ema"


class Judgement(Struct, frozen=True, gc=False):
    amount: Decimal  # a buy's strength or a sale's ratio; 0 is HOLD
    reasoning: str
    model: str = RULES_LABEL
    call_id: int | None = None
    disproof: str = ""
    confidence: float | None = None

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return (Evidence("call", "종목 에이전트의 판단", self.call_id),) if self.call_id else ()


# The lab tests a daily rule as followed in full, and these indicators' thresholds are for 5-minute bars.
FOLLOW = Judgement(FULL, "규칙대로 따릅니다.")


def judge(side: Side, reading: Reading) -> Judgement:
    return _buy(reading) if side is BUY else _sell(reading)


def _buy(reading: Reading) -> Judgement:
    if reading.rsi >= OVERHEATED_RSI:
        return Judgement(ZERO, f"RSI가 {reading.rsi:.0f}까지 올라 과열이라 따라 사지 않습니다.")
    if reading.vwap_gap_pct >= CHASING_PCT:
        return Judgement(ZERO, f"VWAP보다 {reading.vwap_gap_pct:.1f}% 높아 따라 사지 않습니다.")
    good = []
    if 0 < reading.vwap_gap_pct < STRETCHED_PCT:
        good.append(f"VWAP {reading.vwap_gap_pct:+.1f}%")
    if reading.ema_slope_pct > 0:
        good.append("추세 상승")
    if reading.rsi < WARM_RSI:
        good.append(f"RSI {reading.rsi:.0f}")
    if reading.macd_histogram > 0:
        good.append("MACD 양수")
    if reading.relative_volume >= BUSY_VOLUME:
        good.append(f"거래량 {reading.relative_volume:.1f}배")
    strength = FULL if len(good) == 5 else HALF if len(good) >= 3 else QUARTER
    return Judgement(
        strength, f"지표 5개 중 {len(good)}개가 매수 쪽입니다" + (f"({', '.join(good)})." if good else ".")
    )


def _sell(reading: Reading) -> Judgement:
    if math.isnan(reading.vwap_gap_pct):
        return Judgement(HALF, "오늘 거래가 아직 없어 VWAP를 알 수 없으므로 절반만 줄입니다.")
    gap = f"{abs(reading.vwap_gap_pct):.1f}%" if abs(reading.vwap_gap_pct) >= 0.1 else "조금"
    if reading.vwap_gap_pct > 0:
        return Judgement(HALF, f"가격은 아직 VWAP보다 {gap} 높아 절반만 줄입니다.")
    return Judgement(FULL, f"가격도 VWAP보다 {gap} 낮아 모두 정리합니다.")
