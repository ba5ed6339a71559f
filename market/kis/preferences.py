from pydantic import Field

from installation.preferences import Preferences


class KisPreferences(Preferences):
    key = "kis"
    title = "한국투자증권 통신"

    live_per_second: float = Field(
        3,
        title="실전투자 초당 호출 수",
        description="새 키는 3일 동안 초당 3번까지입니다. 그 뒤에는 8까지 올려도 됩니다.",
        ge=0.5,
        le=200,
    )
    mock_per_second: float = Field(
        1, title="모의투자 초당 호출 수", description="모의투자의 한도는 초당 1번입니다.", ge=0.5, le=200
    )
    timeout_seconds: float = Field(10, title="응답을 기다리는 시간(초)", ge=1, le=20)
