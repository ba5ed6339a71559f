from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import ClassVar

from pydantic import Field

from installation.clock import KST
from installation.preferences import Preferences

NIGHT_FROM, NIGHT_UNTIL = 23, 7  # o'clock in Korea


class CardPreferences(Preferences):
    key: ClassVar[str] = "cards"
    title: ClassVar[str] = "안건과 승인"

    expiry_hours: int = Field(72, ge=1, le=720, title="안건 유효 시간(시간)")
    price_band_pct: Decimal = Field(
        Decimal(3),
        gt=0,
        le=10,
        title="다시 묻는 가격 변동(%)",
        description="승인할 때 이보다 더 움직였으면 다시 묻습니다.",
    )
    daily_card_limit: int = Field(
        10, ge=0, title="하루 매수 안건 수", description="에이전트가 올리는 매수 안건만 셉니다."
    )
    stop_reminder_minutes: int = Field(30, ge=5, le=390, title="손절 안건 재알림 간격(분)")
    stop_holds_to_lower_limit: bool = Field(
        False, title="손절 승인은 하한가까지 유효", description="켜면 가격이 더 내려도 다시 묻지 않고 팝니다."
    )
    paper_waits_for_open: bool = Field(
        False,
        title="가상 계좌도 개장까지 기다리기",
        description="끄면 장이 닫혀 있을 때 마지막 가격으로 체결합니다.",
    )
    evening_market: bool = Field(
        False,
        title="저녁 승인은 애프터마켓에서 거래",
        description="16시부터 20시 사이에 승인한 국내 주식을 다음 날까지 기다리지 않고 지정가로 주문합니다. "
        "거래가 적어 체결되지 않을 수 있습니다. ETF, 예약, 일봉 규칙의 안건과 KIS 모의투자는 해당하지 않습니다.",
    )
    lapse_minutes: int = Field(
        30,
        ge=5,
        le=390,
        title="주문 대기 한도(분)",
        description="장이 열리고 이 시간 안에 내지 못한 주문은 거둡니다.",
    )
    cancel_after_minutes: int = Field(5, ge=1, le=60, title="미체결 주문 취소(분)")
    stop_rings_at_night: bool = Field(
        False,
        title="밤에도 손절 알림 울리기",
        description=f"미국 주식용입니다. 끄면 {NIGHT_FROM}시부터 {NIGHT_UNTIL}시까지는 안건만 소리 없이 올리고, "
        f"{NIGHT_UNTIL}시에도 열려 있으면 그때 울립니다.",
    )

    def hushes_stops(self, at: datetime) -> bool:
        return not (self.stop_rings_at_night or NIGHT_UNTIL <= at.astimezone(KST).hour < NIGHT_FROM)

    @cached_property
    def expiry(self) -> timedelta:
        return timedelta(hours=self.expiry_hours)

    @cached_property
    def lapse(self) -> timedelta:
        return timedelta(minutes=self.lapse_minutes)
