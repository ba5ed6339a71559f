"""Read the channels into stored messages: what is new, what was missed, and a new channel's past."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import transaction

from agents.scout.models import Channel, Message
from agents.scout.preferences import ScoutPreferences
from agents.scout.sources.page import Page, Unavailable
from agents.scout.sources.post import Post
from agents.scout.sources.preview import read_channel
from installation import changes, clock
from market.sources import health
from market.sources.http import Outage

PAUSE_SECONDS = 0.5  # between requests; t.me's limit is unknown
CATCH_UP_PAGES = 10
BACKFILL_PAGES = 10
LONGEST_REST = timedelta(hours=1)


def poll() -> None:
    """An outage of t.me ends the round; one unreadable channel does not."""
    if channels := _due():
        with suppress(Outage), health.watching("telegram_channels", "텔레그램 채널 (t.me)"):
            for channel in channels:
                try:
                    _catch_up(channel)
                except (Unavailable, Outage) as error:
                    _rest(channel, error)
                    if isinstance(error, Outage):
                        raise


def backfill() -> bool:
    """Walk one channel a few pages into its past. True if it is worth calling again at once."""
    channel = next((channel for channel in _due() if channel.backfill_before), None)
    if not channel:
        return False
    oldest = clock.now() - timedelta(days=ScoutPreferences.load().window_days)
    before = channel.backfill_before
    for _ in range(BACKFILL_PAGES):
        try:
            page = _read(channel, before)
        except (Unavailable, Outage) as error:
            _rest(channel, error)
            return False
        wanted = [post for post in page.posts if not post.posted_at or post.posted_at >= oldest]
        before = _next_before(page, before) if len(wanted) == len(page.posts) else None
        store(channel, wanted, backfilled=True, backfill_before=before)
        if not before:
            break
    return True


@transaction.atomic
def store(channel: Channel, posts: Iterable[Post], backfilled: bool = False, **progress: Any) -> None:
    """Save posts with the channel's `progress` fields. A post with no time was cut off, and is read again later."""
    now = clock.now()
    if not Channel.objects.filter(pk=channel.pk).update(read_at=now, **progress):
        return  # removed while it was being read
    messages = [
        Message(
            channel=channel,
            number=post.number,
            text=post.text.replace("\0", ""),
            raw_html=post.html.replace("\0", ""),
            links=list(post.links),
            image_urls=list(post.images),
            forwarded_from=post.forwarded_from[:200],
            posted_at=min(post.posted_at, now),
            first_seen_at=now,
            backfilled=backfilled,
        )
        for post in posts
        if post.posted_at
    ]
    Message.objects.bulk_create(messages, ignore_conflicts=True)
    changes.announce("scout")


def _due() -> list[Channel]:
    return list(Channel.objects.filter(active=True).exclude(retry_at__gt=clock.now()).order_by("pk"))


def _catch_up(channel: Channel) -> None:
    """Page backwards to the last post read. A gap too long for one round is left to the back-fill."""
    newest = _read(channel)
    posts, known = list(newest.posts), channel.last_number
    before = _next_before(newest, None)
    for _ in range(CATCH_UP_PAGES):
        if known is None or not before or before <= known + 1:
            break
        page = _read(channel, before)
        posts += page.posts
        before = _next_before(page, before)
    unread = {"backfill_before": before} if before and before > (known or 0) + 1 else {}
    store(
        channel,
        [post for post in posts if post.number > (known or 0)],
        backfilled=known is None,
        title=newest.title[:200] or channel.title,
        last_number=max([known or 0, *(post.number for post in posts if post.posted_at)]),
        error="",
        failures=0,
        retry_at=None,
        **unread,
    )


def _read(channel: Channel, before: int | None = None) -> Page:
    time.sleep(PAUSE_SECONDS)
    page = read_channel(channel.name, before)
    if page.posts and not any(post.posted_at for post in page.posts):
        raise Outage("t.me의 페이지 형식이 바뀌어 글의 시각을 읽을 수 없습니다")
    return page


def _next_before(page: Page, asked: int | None) -> int | None:
    """Built from the lowest number, because the page's own link is sometimes missing. None at the beginning."""
    lowest = page.lowest_number
    return lowest if lowest and lowest > 1 and (asked is None or lowest < asked) else None


def _rest(channel: Channel, error: Exception) -> None:
    """The first failure is tried again at the next round; each further one waits about twice as long."""
    rest = min(LONGEST_REST, timedelta(minutes=5 * 2 ** min(channel.failures, 4) - 1))
    Channel.objects.filter(pk=channel.pk).update(
        error=str(error)[:300], failures=channel.failures + 1, retry_at=clock.now() + rest
    )
    changes.announce("scout")
