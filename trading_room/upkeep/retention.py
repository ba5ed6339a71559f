"""What is let go with age. The book, cards, decisions, chat and daily prices never are."""

from datetime import timedelta

from django.db.models import Count

from agents.llm.models import ModelCall
from agents.scout.models import Message
from installation import clock
from market.models import BarDay
from trading_room.preferences import Retention

PRUNED_PROMPT = "(보관 기간이 지나 지웠습니다.)"


def prune() -> None:
    keep, now = Retention.load(), clock.now()
    if keep.raw_html_days:
        old_posts = Message.objects.filter(first_seen_at__lt=now - timedelta(keep.raw_html_days))
        old_posts.exclude(raw_html="").update(raw_html="")
    if keep.prompt_days:
        old_calls = ModelCall.objects.filter(day__lt=now.date() - timedelta(keep.prompt_days))
        old_calls.exclude(prompt=PRUNED_PROMPT).update(system="", prompt=PRUNED_PROMPT)
    _prune_bars(keep.bar_sessions)


def _prune_bars(sessions: int) -> None:
    """By count rather than age, so that old history imported for a replay is not gone the next day."""
    crowded = BarDay.objects.values("ticker").annotate(days=Count("day")).filter(days__gt=sessions)
    for ticker in list(crowded.values_list("ticker", flat=True)):
        days = BarDay.objects.filter(ticker=ticker)
        days.filter(day__lte=days.order_by("-day").values_list("day", flat=True)[sessions]).delete()
