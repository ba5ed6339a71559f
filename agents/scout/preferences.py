from typing import ClassVar

from pydantic import Field

from agents.scout.scoring.calibration import Yardstick
from agents.scout.scoring.judge import Scale
from agents.scout.scoring.reliability import Gate
from installation.preferences import Preferences


class ScoutPreferences(Preferences):
    key: ClassVar[str] = "scout"
    title: ClassVar[str] = "스카우트"

    channel_weight: float = Field(Gate.channel_weight, title="채널 가중치", ge=0, le=1)
    no_link_factor: float = Field(Gate.no_link_factor, title="출처 링크가 없는 글의 배율", ge=0, le=1)
    least_reliability: float = Field(
        Gate.least,
        title="신뢰도 기준",
        description="이보다 낮은 글은 링크도 모델도 쓰지 않습니다.",
        ge=0,
        le=1,
    )
    story_weight: float = Field(
        Scale.story_weight, title="확신도에서 글의 비중", description="나머지는 차트의 몫입니다.", ge=0, le=1
    )
    candidate_from: float = Field(Scale.candidate_from, title="매수 후보가 되는 확신도", ge=0, le=1)
    watch_from: float = Field(Scale.watch_from, title="관찰이 되는 확신도", ge=0, le=1)
    watch_days: int = Field(7, title="매수 후보를 관심 종목에 두는 기간 (일)", ge=1, le=90)
    model_outside_universe: bool = Field(
        False,
        title="유니버스 밖 종목도 모델로 확인",
        description="끄면 하루 호출을 살 수 있는 종목에만 쓰고, 나머지는 규칙으로 채점합니다.",
    )
    urgent_conviction: float = Field(0.8, title="긴급 체인: 확신도 기준", ge=0, le=1)
    urgent_strength: float = Field(0.8, title="긴급 체인: 차트 강도 기준", ge=0, le=1)
    window_days: int = Field(Yardstick.window_days, title="채널 성적을 보는 기간 (일)", ge=14, le=180)
    horizon_days: int = Field(Yardstick.horizon_days, title="적중을 판정할 때까지 (일)", ge=1, le=30)
    gain_pct: float = Field(Yardstick.gain_pct, title="적중으로 치는 상승률 (%)", ge=0, le=50)
    least_samples: int = Field(Yardstick.least_samples, title="검증에 필요한 표본 수", ge=1, le=1000)
    least_hit_pct: float = Field(Yardstick.least_hit_pct, title="검증에 필요한 적중률 (%)", ge=0, le=100)
    digest_hour: int = Field(18, title="저녁 요약을 보내는 시각 (시)", ge=16, le=23)

    @property
    def gate(self) -> Gate:
        return Gate(self.channel_weight, self.no_link_factor, self.least_reliability)

    @property
    def scale(self) -> Scale:
        return Scale(self.story_weight, self.candidate_from, self.watch_from)

    @property
    def yardstick(self) -> Yardstick:
        return Yardstick(
            self.window_days, self.horizon_days, self.gain_pct, self.least_samples, self.least_hit_pct
        )
