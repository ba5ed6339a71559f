"""What the manager concluded. It writes these and the reports read them. Cards and calls are kept by number."""

from collections.abc import Iterable

from django.db import models

from ledger.fields import DollarsField, no_dollars
from market.money import Money


class Judgement(models.Model):
    """One sitting of a model or of the rules."""

    at = models.DateTimeField(db_index=True)
    model = models.CharField(max_length=120, default="")  # "provider/model", or the rules' label
    call = models.PositiveBigIntegerField(null=True)
    summary = models.TextField(default="")

    class Meta:
        abstract = True
        app_label = "manager"


class Review(Judgement):
    automatic = models.BooleanField()
    triggers = models.JSONField(default=list)
    observed = models.JSONField(default=dict)  # `review.schedule.Observation`, to compare the next one with
    failure = models.TextField(default="")  # why there was no decision
    questions = models.JSONField(default=list)
    notes = models.JSONField(default=list)  # what code dropped or refused
    cards = models.JSONField(default=list)


class Verdict(models.Model):
    class Stance(models.TextChoices):
        KEEP = "유지"
        ADD = "추가"
        TRIM = "축소"
        EXIT = "정리"
        WAIT = "보류"
        UNVERIFIED = "미확인"  # only code gives this one

    review = models.ForeignKey(Review, models.CASCADE, related_name="verdicts")
    ticker = models.CharField(max_length=12, db_index=True)
    stance = models.CharField(max_length=3, choices=Stance)
    claimed = models.CharField(max_length=3, default="")  # what was answered, before any downgrade
    previous = models.CharField(max_length=3, default="")
    reason = models.TextField()
    changed = models.TextField(default="")
    would_change = models.TextField(default="")
    check_next = models.TextField(default="")
    sources = models.JSONField(default=list)  # `evidence.Source.citation` of each
    dropped_sources = models.PositiveSmallIntegerField(default=0)
    thesis = models.TextField(default="")  # the plan's words as they then stood
    disproof = models.TextField(default="")
    price = models.BigIntegerField(null=True)
    weight = models.FloatField()
    target = models.FloatField(null=True)
    card = models.PositiveIntegerField(null=True)
    usd_price = DollarsField(default=no_dollars)

    class Meta:
        app_label = "manager"

    @classmethod
    def latest_for(cls, tickers: Iterable[str]) -> dict[str, "Verdict"]:
        newest = cls.objects.filter(ticker__in=list(tickers)).values("ticker").annotate(last=models.Max("pk"))
        rows = cls.objects.filter(pk__in=newest.values("last")).select_related("review")
        return {each.ticker: each for each in rows}

    @property
    def own_price(self) -> Money:
        return self.usd_price or Money(self.price or 0)

    @property
    def downgraded(self) -> bool:
        return self.claimed not in ("", self.stance)

    @property
    def tone(self) -> str:
        return {"추가": "up", "축소": "down", "정리": "down", "유지": "ok", "미확인": "warn"}.get(
            self.stance, ""
        )


class Discovery(Judgement):
    automatic = models.BooleanField()
    universe = models.PositiveIntegerField()
    left_out = models.JSONField(default=list)  # [reason, how many]
    failure = models.TextField(default="")
    notes = models.JSONField(default=list)


class Pick(models.Model):
    """A shortlisted company. `backed` is null unless it was examined."""

    discovery = models.ForeignKey(Discovery, models.CASCADE, related_name="picks")
    rank = models.PositiveSmallIntegerField()
    ticker = models.CharField(max_length=12, db_index=True)
    price = models.BigIntegerField()
    score = models.FloatField()
    factors = models.JSONField()  # [{"label", "score", "figure"}]; a null score is missing data
    backed = models.BooleanField(null=True)
    thesis = models.TextField(default="")
    disproof = models.TextField(default="")
    risks = models.TextField(default="")
    sources = models.JSONField(default=list)
    card = models.PositiveIntegerField(null=True)
    refusal = models.TextField(default="")  # why a backed pick has no card
    price_day = models.DateField(null=True)  # the day that `price` closed
    usd_price = DollarsField(default=no_dollars)

    class Meta:
        app_label = "manager"
        ordering = ["rank"]

    @property
    def own_price(self) -> Money:
        return self.usd_price or Money(self.price)


class EarningsNote(Judgement):
    ticker = models.CharField(max_length=12)
    period = models.CharField(max_length=6)
    effect = models.CharField(max_length=5)  # on the thesis: 강화, 유지, 약화 or 판단 불가
    figures = models.TextField()
    check_next = models.TextField(default="")
    thesis = models.TextField(default="")

    class Meta(Judgement.Meta):
        constraints = [models.UniqueConstraint(fields=["ticker", "period"], name="one_earnings_note")]

    @property
    def tone(self) -> str:
        return {"강화": "up", "약화": "down", "유지": "ok"}.get(self.effect, "")
