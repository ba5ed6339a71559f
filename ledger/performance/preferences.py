from typing import ClassVar

from pydantic import Field, field_validator

from installation.preferences import Preferences
from market.venues import is_ticker

INDICES = ("KOSPI", "KOSDAQ")


class PerformancePreferences(Preferences):
    key: ClassVar[str] = "performance"
    title: ClassVar[str] = "성과"

    benchmark: str = Field(
        "KOSPI",
        max_length=12,
        title="비교 지수",
        description="KOSPI, KOSDAQ, 또는 ETF나 종목의 코드(069500, QQQ). 수익률과 판단 성적을 이것과 견줍니다.",
    )

    @field_validator("benchmark")
    @classmethod
    def _is_index_or_code(cls, value: str) -> str:
        symbol = value.strip().upper()
        symbol = {"코스피": "KOSPI", "코스닥": "KOSDAQ"}.get(symbol, symbol)
        if not (symbol in INDICES or is_ticker(symbol)):
            raise ValueError("KOSPI, KOSDAQ, 또는 종목 코드를 적어 주세요.")
        return symbol
