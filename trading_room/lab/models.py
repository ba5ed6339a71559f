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
