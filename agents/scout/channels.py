"""The owner's channels, and how each has done."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Avg, Count, FilteredRelation, Q, QuerySet

from agents.scout.models import Channel, Message, Signal
from agents.scout.preferences import ScoutPreferences
from agents.scout.scoring.calibration import STATUS_LABELS, Status, interval
from installation import changes, clock, tasks
from installation.problems import Problem

MOST_CHANNELS = 30
RETRY_WITHIN = timedelta(days=7)
_ADDRESS = re.compile(
    r"(?:(?:https?://)?(?:www\.)?(?:t|telegram)\.me/(?:s/)?|@)?([a-z]\w{3,31})(?:/\d*)?(?:\?\S*)?", re.ASCII
)


@dataclass(frozen=True)
class Standing:
    channel: Channel
    status: Status
    matured: int
    hits: int
    pending: int
    backfilled: int
    market_rate: float | None

    @property
    def label(self) -> str:
        return STATUS_LABELS[self.status]

    @property
    def proven(self) -> bool:
        return self.status in ("verified", "trusted")

    @property
    def hit_pct(self) -> float | None:
        return self.hits * 100 / self.matured if self.matured else None

    @property
    def interval_pct(self) -> list[float]:
        return [bound * 100 for bound in interval(self.hits, self.matured)]

    @property
    def market_pct(self) -> float | None:
        return None if self.market_rate is None else self.market_rate * 100


def add(address: str) -> Channel:
    """Follow a channel given as @name or as any t.me link to it."""
    written = address.strip().lower()
    if re.search(r"me/(?:\+|joinchat|c/)", written):
        raise Problem("초대 링크로 들어가는 비공개 채널은 읽을 수 없습니다. 공개 채널의 주소를 넣어 주세요.")
    if not (found := _ADDRESS.fullmatch(written)):
        raise Problem("채널 주소를 @이름 또는 t.me/이름 꼴로 넣어 주세요.")
    if Channel.objects.filter(name=found[1], active=True).exists():
        raise Problem("이미 읽고 있는 채널입니다.")
    if Channel.objects.filter(active=True).count() >= MOST_CHANNELS:
        raise Problem(f"채널은 {MOST_CHANNELS}개까지 읽을 수 있습니다. 먼저 하나를 빼 주세요.")
    channel, _ = Channel.objects.update_or_create(name=found[1], defaults={"active": True, "retry_at": None})
    tasks.SCOUT_POLL.enqueue()
    changes.announce("scout")
    return channel


def remove(channel: Channel) -> None:
    """A channel with signals only stops being read: cards may cite them."""
    if Signal.objects.filter(message__channel=channel).exists():
        Channel.objects.filter(pk=channel.pk).update(active=False, trusted=False)
    else:
        channel.delete()
    changes.announce("scout")


def trust(channel: Channel, trusted: bool) -> None:
    Channel.objects.filter(pk=channel.pk).update(trusted=trusted)
    changes.announce("scout")


def given_up() -> QuerySet[Message]:
    """The recent posts that no model judged, newest first."""
    recent = Message.objects.filter(posted_at__gte=clock.now() - RETRY_WITHIN)
    return recent.filter(stage=Message.Stage.UNDECIDED).order_by("-posted_at", "-pk")


def retry(posts: QuerySet[Message]) -> int:
    count = posts.update(stage=Message.Stage.WAITING, attempts=0, retried_at=clock.now())
    tasks.SCOUT_JUDGE.enqueue()
    changes.announce("scout")
    return count


def standings(at: datetime) -> dict[int, Standing]:
    """Every channel's record over the calibration window, by its id."""
    yardstick = ScoutPreferences.load().yardstick
    window = Q(samples__called_at__range=(at - timedelta(days=yardstick.window_days), at))
    matured = Q(recent__hit__isnull=False)
    counted = Channel.objects.alias(recent=FilteredRelation("samples", condition=window)).annotate(
        matured=Count("recent", filter=matured),
        hits=Count("recent", filter=Q(recent__hit=True)),
        pending=Count("recent", filter=Q(recent__hit__isnull=True)),
        backfilled=Count("recent", filter=matured & Q(recent__backfilled=True)),
        market_rate=Avg("recent__market_rate", filter=matured),
    )
    return {
        channel.pk: Standing(
            channel,
            yardstick.status(channel.matured, channel.hits, channel.trusted),
            channel.matured,
            channel.hits,
            channel.pending,
            channel.backfilled,
            channel.market_rate,
        )
        for channel in counted.order_by("name")
    }
