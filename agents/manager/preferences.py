from decimal import Decimal
from typing import ClassVar

from pydantic import Field

from installation.preferences import Preferences

AGENT = "manager"


class ManagerPreferences(Preferences):
    key: ClassVar[str] = "manager"
    title: ClassVar[str] = "매니저"

    name: str = Field("레오폴드", min_length=1, max_length=20, title="이름")
    searches_web: bool = Field(
        True, title="대화, 리뷰, 발굴에 웹 검색 쓰기", description="검색할 수 있는 모델에만 적용됩니다."
    )
    reviews_a_day: int = Field(
        2, ge=0, le=12, title="하루 자동 리뷰 수", description="0이면 직접 요청할 때만 리뷰합니다."
    )
    review_gap_hours: int = Field(6, ge=1, le=72, title="자동 리뷰 최소 간격(시간)")
    daily_review_hour: int = Field(9, ge=0, le=23, title="정기 리뷰 시각(시)")
    quiet_from_hour: int = Field(23, ge=0, le=23, title="자동 리뷰를 쉬기 시작하는 시각(시)")
    quiet_until_hour: int = Field(8, ge=0, le=23, title="자동 리뷰를 다시 시작하는 시각(시)")
    review_price_pct: Decimal = Field(Decimal(5), gt=0, le=100, title="리뷰를 부르는 주가 변동(%)")
    review_fx_pct: Decimal = Field(Decimal(3), gt=0, le=100, title="리뷰를 부르는 환율 변동(%)")
    intraday_alert_pct: Decimal = Field(Decimal(3), gt=0, le=100, title="장중 등락 알림(%)")
    close_alert_pct: Decimal = Field(Decimal(4), gt=0, le=100, title="종가 등락 알림(%)")
    discovers_weekly: bool = Field(True, title="매주 자동으로 발굴하기")
    shortlist: int = Field(10, ge=1, le=30, title="발굴 후보 수")
    examined: int = Field(5, ge=1, le=10, title="그중 실사할 종목 수")
    inclusion_weight_pct: Decimal = Field(Decimal(5), ge=1, le=100, title="신규 편입 비중 상한(%)")
