from django.db import models
from django.utils import timezone


class Record(models.Model):
    """A small named value: a group of preferences, or a mark such as the time of the last scan."""

    key = models.CharField(max_length=200, primary_key=True)
    value = models.JSONField(null=True)


class Lease(models.Model):
    """A lock between processes that frees itself if its holder dies."""

    key = models.CharField(max_length=200, primary_key=True)
    holder = models.CharField(max_length=32, default="")
    until = models.DateTimeField(default=timezone.now)


class Job(models.Model):
    """Work not done yet. The row is deleted when it succeeds."""

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        FAILED = "failed"

    kind = models.CharField(max_length=60)
    payload = models.JSONField(default=dict)
    fingerprint = models.CharField(max_length=64, db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
