from typing import ClassVar

from pydantic import Field

from installation.preferences import Preferences


class ReportPreferences(Preferences):
    key: ClassVar[str] = "reports"
    title: ClassVar[str] = "보고서"

    weekly: bool = Field(True, title="주간 보고서 쓰기", description="토요일에 지난 한 주를 정리합니다.")
    monthly: bool = Field(True, title="월간 보고서 쓰기", description="1일에 지난달을 정리합니다.")
    hour: int = Field(9, ge=0, le=23, title="보고서를 쓰는 시각(시)")
