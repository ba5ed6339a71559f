from decimal import Decimal
from typing import ClassVar

from pydantic import Field

from installation.preferences import Preferences


class TradingPreferences(Preferences):
    key: ClassVar[str] = "trading"
    title: ClassVar[str] = "비용과 안전장치"

    commission_pct: Decimal = Field(Decimal("0.015"), ge=0, le=1, title="국내 매매 수수료(%)")
    us_commission_pct: Decimal = Field(Decimal("0.25"), ge=0, le=2, title="미국 매매 수수료(%)")
    exchange_spread_pct: Decimal = Field(
        Decimal("0.1"),
        ge=0,
        le=2,
        title="환전 수수료(%)",
        description="미국 주식을 살 때 모자란 달러는 환율에 이만큼 더해 바꾸는 것으로 계산합니다.",
    )
    quote_age_seconds: int = Field(120, ge=5, le=600, title="시세 유효 시간(초)")
    bar_age_minutes: int = Field(
        15,
        ge=5,
        le=120,
        title="분봉 유효 시간(분)",
        description="규칙이 낸 매도는 분봉이 이보다 오래되면 막습니다.",
    )
    live_order_cap: int = Field(5_000_000, ge=0, title="실전 매수 1회 한도(원)")
    live_daily_cap: int = Field(
        10_000_000,
        ge=0,
        title="실전 매수 하루 한도(원)",
        description="손절을 막지 않도록, 매도에는 한도가 없습니다.",
    )
