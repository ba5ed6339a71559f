"""The scout's line in `doctor`, from the last poll."""

from agents.scout.models import Channel
from installation.checks import Check

NAME = "스카우트 채널"


def checks() -> list[Check]:
    channels = list(Channel.objects.filter(active=True).order_by("name"))
    if not channels:
        return [Check(NAME, "skipped", "읽는 채널이 없습니다.", "스카우트 > 채널에서 추가하세요.")]
    failing = [
        Check(NAME, "warning", f"@{channel.name}: {channel.error}", "스카우트 > 채널에서 주소를 확인하세요.")
        for channel in channels
        if channel.error
    ]
    return failing or [Check(NAME, "ok", f"채널 {len(channels)}개에 읽기 오류가 없습니다.")]
