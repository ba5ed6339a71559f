"""When the owner looks, and which messages need not reach the phone before then."""

import re
from datetime import datetime, time, timedelta
from typing import ClassVar

from django.db.models import Q
from pydantic import Field, field_validator

from approvals.core.cards import UNDECIDED, Status
from approvals.models import Decision, Message
from installation import clock
from installation.preferences import Preferences

BRIEFING_KEY = "briefing:"
ROUTINE_KEY = "routine:"  # starts the key of other words that can wait
TO_DECIDE = "결정할 안건"  # the briefing's last part
MOST_TIMES = 6
# What the owner asked for a moment ago is answered at once.
PRESENT_FOR = timedelta(minutes=15)
ROUTINE_REPORT = re.compile(r"/(reviews/\d+|discovery/\d+|scout)/")


class BriefingPreferences(Preferences):
    key: ClassVar[str] = "briefing"
    title: ClassVar[str] = "브리핑"

    times: str = Field(
        "",
        max_length=60,
        title="브리핑 시각",
        description="12:30, 21:00처럼 적습니다. 비우면 브리핑하지 않습니다.",
    )
    gathers: bool = Field(
        True,
        title="급하지 않은 알림은 브리핑 때 모아 받기",
        description="에이전트의 안건, 등락, 리뷰 소식이 기다립니다. 손절, 체결, 장애는 언제나 바로 옵니다.",
    )

    @field_validator("times")
    @classmethod
    def _tidy(cls, text: str) -> str:
        try:
            times = {time.fromisoformat(each.zfill(5)) for each in re.findall(r"[^\s,]+", text)}
        except ValueError:
            raise ValueError("12:30, 21:00처럼 시각을 쉼표로 나눠 적어 주세요.") from None
        if len(times) > MOST_TIMES:
            raise ValueError(f"하루 {MOST_TIMES}번까지 정할 수 있습니다.")
        return ", ".join(sorted(f"{each:%H:%M}" for each in times))

    @property
    def holds_back(self) -> bool:
        return self.gathers and bool(self.times)

    def last_due(self, now: datetime) -> datetime | None:
        times = [time.fromisoformat(each) for each in self.times.split(", ") if each]
        days = (clock.day_of(now), clock.day_of(now) - timedelta(days=1))
        moments = (clock.at(day, each.hour, each.minute) for day in days for each in times)
        return max((each for each in moments if each <= now), default=None)


def is_routine_report(message: Message) -> bool:
    if (message.key or "").startswith(ROUTINE_KEY):
        return True
    return message.kind == Message.Kind.REPORT and bool(ROUTINE_REPORT.fullmatch(message.link))


def is_briefing(message: Message) -> bool:
    return (message.key or "").startswith(BRIEFING_KEY)


def waits(message: Message) -> bool:
    """Whether the next briefing tells of it instead. Anything not named here is sent at once."""
    if not (is_routine_report(message) or _is_about_an_unseen_idea(message)):
        return False
    return BriefingPreferences.load().holds_back and not _owner_is_present(message.at)


def _is_about_an_unseen_idea(message: Message) -> bool:
    """An agent's card that the owner has not touched. One that they approved or asked to revise is awaited."""
    if not message.proposal or message.kind not in (Message.Kind.CARD, Message.Kind.NOTE):
        return False
    card = message.proposal.card
    untouched = card.status in UNDECIDED | {Status.EXPIRED, Status.WITHDRAWN, Status.REPLACED}
    return (
        card.draft.author.is_agent
        and untouched
        and not card.draft.parent
        and not message.proposal.decisions.exclude(channel="").exists()
    )


def _owner_is_present(at: datetime) -> bool:
    lately = (at - PRESENT_FOR, at)
    typed = Message.objects.filter(role=Message.Role.OWNER, at__range=lately)
    return typed.exists() or Decision.objects.filter(at__range=lately).exclude(channel="").exists()


def routine_reports(since: datetime, until: datetime) -> list[str]:
    """Those that were held back, oldest first: a report's first line, or the whole of a few words."""
    reports = Message.objects.filter(
        Q(kind=Message.Kind.REPORT) | Q(key__startswith=ROUTINE_KEY), at__gt=since, at__lte=until
    ).order_by("pk")
    return [
        each.text.partition("\n")[0] if each.kind == Message.Kind.REPORT else each.text.replace("\n", "\n  ")
        for each in reports
        if waits(each)
    ]


def without_card_lines(briefing: str) -> str:
    """It then ends on their heading, for a list of the cards themselves to follow."""
    rest, found = re.subn(rf"\n\n{TO_DECIDE}(?:\n· .*)+", "", briefing)
    return f"{rest}\n\n{TO_DECIDE}" if found else briefing
