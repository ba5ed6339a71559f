"""The manager's tables: its conclusions, its alerts, and the reading the owner gave it."""

from django.db import models

from agents.conclusions import Discovery, EarningsNote, Judgement, Pick, Review, Verdict
from installation import clock

__all__ = [
    "Discovery",
    "Document",
    "EarningsNote",
    "Feed",
    "Judgement",
    "Memo",
    "MoveAlert",
    "Pick",
    "Review",
    "Verdict",
]


class MoveAlert(models.Model):
    day = models.DateField()
    ticker = models.CharField(max_length=12)
    at_close = models.BooleanField()
    rising = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["day", "ticker", "at_close", "rising"], name="one_move_alert")
        ]


class Memo(models.Model):
    ticker = models.CharField(max_length=12, default="")  # blank: about the whole portfolio
    text = models.TextField()
    at = models.DateTimeField(default=clock.now)


class Feed(models.Model):
    url = models.CharField(max_length=1000, unique=True)
    title = models.CharField(max_length=200, default="")
    read_at = models.DateTimeField(null=True)
    error = models.CharField(max_length=300, default="")


class Document(models.Model):
    feed = models.ForeignKey(Feed, models.CASCADE, related_name="documents")
    key = models.CharField(max_length=64)
    title = models.CharField(max_length=500)
    body = models.TextField(default="")
    url = models.CharField(max_length=1000, default="")
    tickers = models.TextField(default="")  # the companies it names, each between spaces
    published_at = models.DateTimeField(db_index=True)
    seen_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["feed", "key"], name="one_document")]
