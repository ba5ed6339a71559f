from typing import ClassVar

from pydantic import Field, field_validator

from installation.preferences import Preferences
from market.models import US_INDICES
from market.venues import is_ticker

INDICES = ("KOSPI", "KOSDAQ", *US_INDICES)
SPELLINGS = {"코스피": "KOSPI", "코스닥": "KOSDAQ", "S&P500": "SP500", "나스닥100": "NASDAQ100"}


class PerformancePreferences(Preferences):
    key: ClassVar[str] = "performance"
    title: ClassVar[str] = "성과"

    benchmark: str = Field(
        "KOSPI",
        max_length=12,
        title="비교 지수",
        description="KOSPI, KOSDAQ, S&P 500, 나스닥 100, 또는 ETF나 종목의 코드(069500, QQQ). "
        "수익률과 판단 성적을 이것과 견줍니다. 미국 지수는 원화로 바꿔 견줍니다.",
    )

    @field_validator("benchmark")
    @classmethod
    def _is_index_or_code(cls, value: str) -> str:
        symbol = "".join(value.split()).upper()
        symbol = SPELLINGS.get(symbol, symbol)
        if not (symbol in INDICES or is_ticker(symbol)):
            raise ValueError("KOSPI, KOSDAQ, S&P 500, 나스닥 100, 또는 종목 코드를 적어 주세요.")
        return symbol
