import uuid

from django.db import models
from django.utils import timezone


class Run(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting", "대기"
        RUNNING = "running", "진행 중"
        DONE = "done", "완료"
        FAILED = "failed", "실패"

    session_id = models.UUIDField(default=uuid.uuid4)  # marks its model calls
    created_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    request = models.JSONField()  # a `trading_room.lab.request.Request`
    days_done = models.PositiveIntegerField(default=0)
    days = models.PositiveIntegerField(default=0)
    summary = models.JSONField(null=True)
    detail = models.JSONField(null=True)  # the curve and the last fills
    error = models.TextField(default="")

    @property
    def undecided(self) -> int:
        """How many questions no model answered. With any, the result is not the model's."""
        return self.summary["calls"]["undecided"] if self.summary else 0

    @property
    def warnings(self) -> list[str]:
        summary = self.summary or {}
        unfinished = (
            f"모델이 {self.undecided:,}번 답하지 못해 그 신호들은 매매 없이 지나갔습니다. "
            f"이 수익률은 모델의 성적이 아닙니다. {summary.get('undecided_cause', '')}"
        )
        return [unfinished.strip()] * bool(self.undecided) + summary.get("warnings", [])


class Sweep(models.Model):
    created_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=8, choices=Run.State, default=Run.State.WAITING)
    request = models.JSONField()  # a `trading_room.lab.request.SweepRequest`
    settings = models.PositiveIntegerField()
    result = models.JSONField(null=True)
    error = models.TextField(default="")
    bars_digest = models.CharField(max_length=64, default="")  # of the bars that its first worker read

    @property
    def settings_done(self) -> int:
        return sum(len(scores or ()) for scores in self.parts.values_list("scores", flat=True))


class SweepPart(models.Model):
    """A few settings of a sweep, for whichever worker takes them."""

    sweep = models.ForeignKey(Sweep, models.CASCADE, related_name="parts")
    number = models.PositiveIntegerField()
    takers = models.PositiveIntegerField(default=0)
    scores = models.JSONField(null=True)
