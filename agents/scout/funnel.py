"""How many posts came through each step."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, F, Q

from agents.scout.models import FRESH, Message, Signal

Stage = Message.Stage


class Funnel(NamedTuple):
    posts: int
    about_a_company: int
    reliable: int
    stories: int
    waiting: int
    undecided: int
    watched: int
    candidates: int
    cards: int
    no_text: int = 0


def funnel(since: datetime) -> Funnel:
    """Of posts that were read while they were news; a channel's back-filled past is left out."""
    reliable = Q(stage__in=(Stage.WAITING, Stage.UNDECIDED, Stage.JUDGED))
    news = Message.objects.filter(posted_at__gte=since).filter(
        Q(backfilled=False) | Q(first_seen_at__lte=F("posted_at") + FRESH)
    )
    posts = news.aggregate(
        posts=Count("pk"),
        about_a_company=Count("pk", filter=reliable | Q(stage__in=(Stage.UNRELIABLE, Stage.HISTORY))),
        reliable=Count("pk", filter=reliable | Q(stage=Stage.HISTORY)),
        stories=Count("pk", filter=reliable & Q(repost_of=None)),
        no_text=Count("pk", filter=Q(stage=Stage.NO_TEXT)),
        waiting=Count("pk", filter=Q(stage=Stage.WAITING)),
        undecided=Count("pk", filter=Q(stage=Stage.UNDECIDED)),
    )
    story = Q(message__repost_of=None)  # in the WHERE, SQLite would start from every post that is no repost
    graded = Signal.objects.filter(as_of__gte=since, message__posted_at__gte=since).aggregate(
        watched=Count("message", distinct=True, filter=story & ~Q(recommendation="REJECT")),
        candidates=Count("message", distinct=True, filter=story & Q(recommendation="BUY_CANDIDATE")),
        cards=Count("audit__card", filter=story),
    )
    return Funnel(**posts, **graded)
