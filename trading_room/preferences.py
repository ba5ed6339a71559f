from pydantic import Field

from installation.preferences import Preferences

FEWEST_SESSIONS = 30  # the scan's averages need this much history


class Retention(Preferences):
    key = "retention"
    title = "데이터 보관"

    raw_html_days: int = Field(
        30,
        title="채널 글의 원본 HTML (일)",
        description="글의 내용은 남습니다. 0이면 지우지 않습니다.",
        ge=0,
        le=3650,
    )
    prompt_days: int = Field(
        180,
        title="모델에 보낸 프롬프트 (일)",
        description="답과 비용은 남습니다. 0이면 지우지 않습니다.",
        ge=0,
        le=3650,
    )
    bar_sessions: int = Field(
        500,
        title="종목별 5분봉 (거래일)",
        description="일봉은 지우지 않습니다.",
        ge=FEWEST_SESSIONS,
        le=10_000,
    )
