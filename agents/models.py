from django.db import models

from installation import clock
from ledger.terms import Side


class SignalRow(models.Model):
    """A stored `agents.scan.rule.Signal`."""

    ticker = models.CharField(max_length=12)
    side = models.CharField(max_length=4)
    at = models.DateTimeField(db_index=True)
    seen_at = models.DateTimeField(default=clock.now)  # later than `at` after a gap
    reading = models.JSONField()
    rule = models.CharField(max_length=30, default="vwap_ema")
    waiting = models.BooleanField(default=True)  # for an agent's judgement

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ticker", "at"], name="one_signal_a_bar")]
        indexes = [models.Index(fields=["waiting"], condition=models.Q(waiting=True), name="waiting_signals")]

    @property
    def label(self) -> str:
        return f"{Side(self.side).label} 신호"


class LogLine(models.Model):
    """A stored `agents.scan.office.Outcome`."""

    append_only = True

    at = models.DateTimeField(db_index=True)
    agent = models.CharField(max_length=10)
    result = models.CharField(max_length=10)
    reason = models.TextField()
    ticker = models.CharField(max_length=12, default="", db_index=True)
    signal = models.ForeignKey(SignalRow, models.PROTECT, null=True)
    amount = models.FloatField(null=True)
    model = models.CharField(max_length=120, default="")
    confidence = models.FloatField(null=True)
    call = models.PositiveBigIntegerField(null=True)
    proposal = models.PositiveIntegerField(null=True, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=[*by, "at"])
            for by in (["result"], ["agent"], ["agent", "result"], ["ticker"])
        ]
