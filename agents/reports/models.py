from django.db import models

from approvals.intake import Author

SETTLED_SUMS = "settled_scores"  # its key in `installation.state`; whoever writes a score clears it first


class Score(models.Model):
    """One decision and, once known, how it turned out. Derived from the cards and the agents' own records."""

    class Fate(models.TextChoices):
        APPROVED = "approved", "승인"
        REJECTED = "rejected", "반려"
        EXPIRED = "expired", "만료"
        WITHDRAWN = "withdrawn", "철회·무효"
        PENDING = "pending", "결정 전"
        OPINION = "opinion", "안건 없는 의견"

    key = models.CharField(max_length=200, primary_key=True)
    at = models.DateTimeField()
    agent = models.CharField(max_length=12)  # an `Author`
    model = models.CharField(max_length=120)
    title = models.CharField(max_length=300)
    link = models.CharField(max_length=100)
    fate = models.CharField(max_length=10, choices=Fate)
    calls = models.JSONField()  # the fields of each `decisions.Call`
    waited = models.FloatField(null=True)  # seconds from first asking to approval
    delay_gain = models.BigIntegerField(null=True)  # won, against being filled when first asked
    benchmark = models.CharField(max_length=12, default="")
    # Percent in the decision's direction, less the benchmark; and won, had it been carried out as first asked.
    excess_7 = models.FloatField(null=True)
    gain_7 = models.BigIntegerField(null=True)
    excess_30 = models.FloatField(null=True)
    gain_30 = models.BigIntegerField(null=True)
    working = models.JSONField(default=dict)  # by horizon: `marking.Mark`

    class Meta:
        indexes = [
            models.Index(fields=["-at", "key", "excess_7"]),
            models.Index(fields=["agent", "-at", "key", "excess_7"]),
            # All that the scorecard adds up, already in its groups.
            models.Index(
                fields=[
                    "agent",
                    "model",
                    "fate",
                    "at",
                    "waited",
                    "delay_gain",
                    "excess_7",
                    "gain_7",
                    "excess_30",
                    "gain_30",
                ]
            ),
        ]

    @property
    def author(self) -> str:
        return Author(self.agent).label

    @property
    def amount(self) -> int:
        return sum(amount for *_, amount in self.calls)


class Report(models.Model):
    class Kind(models.TextChoices):
        WEEKLY = "weekly", "주간"
        MONTHLY = "monthly", "월간"

    kind = models.CharField(max_length=8, choices=Kind)
    first = models.DateField()
    last = models.DateField()
    written_at = models.DateTimeField()
    return_pct = models.FloatField()
    benchmark = models.CharField(max_length=100)
    benchmark_pct = models.FloatField(null=True)
    profit = models.BigIntegerField()
    html = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "last"], name="one_report")]

    @property
    def title(self) -> str:
        if self.kind == self.Kind.MONTHLY:
            return f"{self.last.year}년 {self.last.month}월 월간 보고서"
        week = ("첫째", "둘째", "셋째", "넷째", "다섯째")[(self.last.day - 1) // 7]
        return f"{self.last.year}년 {self.last.month}월 {week} 주 보고서"

    @property
    def link(self) -> str:
        return f"/reports/{self.kind}/{self.last}/"

    @property
    def file_name(self) -> str:
        return f"trading-room-{self.kind}-{self.last}.html"
