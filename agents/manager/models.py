"""The manager's tables: its conclusions, its alerts, and the reading the owner gave it."""

from functools import cached_property

from django.db import models
from msgspec import convert

from agents.conclusions import Discovery, EarningsNote, Judgement, Pick, Review, Verdict
from agents.manager.theses.checks import Check, Kind, Reading
from installation import clock
from market.dossier.values import Dossier

__all__ = [
    "Discovery",
    "Document",
    "EarningsNote",
    "Feed",
    "Judgement",
    "Memo",
    "MoveAlert",
    "Pick",
    "PriceAlert",
    "ResearchReport",
    "Review",
    "ThesisCheck",
    "ThesisDraft",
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


class PriceAlert(models.Model):
    """Deleted once it has rung."""

    ticker = models.CharField(max_length=12)
    units = models.BigIntegerField()  # of `Money`, in the share's own currency
    rising = models.BooleanField()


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


class ThesisCheck(models.Model):
    """A stored `theses.checks.Check`."""

    ticker = models.CharField(max_length=12, db_index=True)
    kind = models.CharField(max_length=20)
    limit = models.FloatField(null=True)
    quarters = models.PositiveSmallIntegerField(default=1)
    day = models.DateField(null=True)
    set_at = models.DateTimeField()
    broken_at = models.DateTimeField(null=True)  # when its break was told

    @property
    def terms(self) -> Check:
        return Check(self.ticker, Kind(self.kind), self.limit, self.quarters, self.day)


class ThesisDraft(Judgement):
    """Its `summary` is the thesis. A declined one is kept, so that the holding gets no other unasked."""

    ticker = models.CharField(max_length=12, unique=True)
    disproof = models.TextField()
    checks = models.JSONField(default=list)
    declined = models.BooleanField(default=False)

    @property
    def terms(self) -> list[Check]:
        return convert(self.checks, list[Check])


class ResearchReport(Judgement):
    """It keeps the figures that it was written from, so its tables never drift from its words."""

    ticker = models.CharField(max_length=12, db_index=True)
    note = models.ForeignKey(EarningsNote, models.SET_NULL, null=True, related_name="+")
    previous = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    dossier = models.JSONField()
    sections = models.JSONField(default=dict)  # by `analysis.SECTIONS`: [{"text", "sources": [number]}]
    sources = models.JSONField(default=list)  # `evidence.Source.citation`, with "number" and "date"
    dropped_sources = models.PositiveSmallIntegerField(default=0)
    changes = models.JSONField(default=list)  # code's lines on what moved since `previous`
    checks = models.JSONField(default=list)
    gaps = models.JSONField(default=list)

    @cached_property
    def facts(self) -> Dossier:
        return convert(self.dossier, Dossier)

    @property
    def readings(self) -> list[Reading]:
        return convert(self.checks, list[Reading])

    @property
    def link(self) -> str:
        return f"/research/reports/{self.pk}/"
