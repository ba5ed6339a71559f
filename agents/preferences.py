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


class AgentPreferences(Preferences):
    key: ClassVar[str] = "agents"
    title: ClassVar[str] = "종목·전략 에이전트"

    reuse_minutes: int = Field(5, ge=0, le=30, title="종목 에이전트의 답을 다시 쓰는 시간(분)")
    promotion_strength: float = Field(0.7, gt=0, le=1, title="관심 종목이 편입 후보가 되는 매수 강도")
    debounce_seconds: int = Field(300, ge=0, le=86_400, title="전략 에이전트 호출 간격(초)")
    starter_anchor: float = Field(8, gt=0, le=100, title="규칙 기반 교체: 새 종목의 목표 비중(%)")
    idle_days: int = Field(7, ge=1, le=30, title="규칙 기반 교체: 매수 신호가 없으면 줄이는 기간(일)")
    rotation_days: int = Field(3, ge=0, le=30, title="규칙 기반 교체: 안건 사이의 간격(일)")
