from pydantic import Field

from installation.preferences import Preferences


class DataPreferences(Preferences):
    key = "data"
    title = "시세 수집"

    history_years: int = Field(2, title="처음 불러올 일봉 기간 (년)", ge=1, le=10)
    requests_per_second: int = Field(
        20, title="초당 요청 수", description="여러 종목을 한꺼번에 불러올 때의 상한입니다.", ge=3, le=100
    )
    split_tolerance_pct: float = Field(
        2.0,
        title="분할로 의심할 기준가 차이 (%)",
        description="기준가가 직전 종가와 이보다 더 다르면 살펴봅니다. 분할·병합으로 보일 때만 그 종목의 신호와 손절을 멈추고 알립니다.",
        ge=0.5,
        le=20,
    )
    morning_message: bool = Field(True, title="개장 10분 전 점검 메시지")
    edgar_contact: str = Field(
        "",
        title="SEC에 알릴 이메일 주소",
        description="미국 회사의 재무제표와 공시를 EDGAR에서 받으려면 필요합니다. SEC에만 보냅니다.",
        max_length=100,
        pattern=r"^([ -~]+@[ -~]+)?$",
    )
