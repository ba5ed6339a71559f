from decimal import Decimal

from pydantic import Field

from installation.preferences import Preferences


class ReconciliationPreferences(Preferences):
    key = "reconciliation"
    title = "증권사 잔고 대조"

    every_minutes: int = Field(5, ge=1, le=60, title="장중 대조 간격(분)")
    fee_tolerance_pct: Decimal = Field(
        Decimal("0.03"),
        ge=0,
        le=1,
        title="수수료 차이로 보는 한도(%)",
        description="최근 거래 금액의 이 비율까지는 현금 차이를 묻지 않고 장부에 적습니다.",
    )
