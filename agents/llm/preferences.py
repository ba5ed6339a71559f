from decimal import Decimal
from typing import ClassVar

from pydantic import Field

from installation.preferences import Preferences


class ModelLimits(Preferences):
    key: ClassVar[str] = "models"
    title: ClassVar[str] = "모델 사용 한도"

    daily_calls: int = Field(60, title="하루 호출 수", ge=0, le=5000)
    reserved_calls: int = Field(15, title="매도 판단과 대화에 남겨 둘 호출 수", ge=0, le=5000)
    scout_calls: int = Field(20, title="스카우트의 하루 호출 수", ge=0, le=5000)
    scout_holding_calls: int = Field(5, title="그중 보유 종목 소식에 남겨 둘 호출 수", ge=0, le=5000)
    daily_dollars: Decimal = Field(
        Decimal(3),
        title="하루 종량제 요금 (US$)",
        description="API 키로 쓰는 요금의 추정치입니다. 리플레이는 같은 금액의 한도를 따로 씁니다.",
        ge=0,
        le=500,
    )
    timeout_seconds: float = Field(
        120,
        title="응답 제한 시간 (초)",
        description="웹 검색을 하는 호출은 두 배를 기다립니다.",
        gt=0,
        le=600,
    )
    rest_minutes: int = Field(
        10,
        title="실패한 제공자를 쉬게 할 시간 (분)",
        description="사용량 소진은 여섯 배를 쉽니다.",
        ge=0,
        le=240,
    )

    def timeout(self, web: bool) -> float:
        return self.timeout_seconds * (2 if web else 1)
