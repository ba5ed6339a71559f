from typing import ClassVar, Self

from pydantic import Field, model_validator

from installation.preferences import Preferences


class RulePreferences(Preferences):
    key: ClassVar[str] = "rule"
    title: ClassVar[str] = "매매 규칙"

    ema_fast: int = Field(20, ge=2, le=200, title="빠른 EMA(5분봉 개수)")
    ema_slow: int = Field(60, ge=3, le=400, title="느린 EMA(5분봉 개수)")

    @model_validator(mode="after")
    def fast_is_shorter(self) -> Self:
        if self.ema_fast >= self.ema_slow:
            raise ValueError("빠른 EMA는 느린 EMA보다 짧아야 합니다.")
        return self

    @property
    def warm_up_days(self) -> int:
        """Calendar days of bars after which an EMA has forgotten where it started."""
        return max(21, self.ema_slow * 21 // 60)
