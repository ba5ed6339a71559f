import json

from django.db import models

from agents.llm.outcomes import Outcome
from agents.llm.routing import AGENTS


class ModelCall(models.Model):
    """One attempt at one provider. Repairs and fall-backs are calls of their own."""

    class Mode(models.TextChoices):
        REAL = "real", "운용"
        REPLAY = "replay", "리플레이"

    LONG_FIELDS = ("system", "prompt", "answer", "lookups", "urls")

    at = models.DateTimeField()
    # Caps follow the wall clock: money and quota are real even when the market's time is simulated.
    day = models.DateField(db_index=True)
    mode = models.CharField(max_length=8, choices=Mode, default=Mode.REAL)
    session_id = models.CharField(max_length=64, blank=True)
    agent = models.CharField(max_length=16)
    purpose = models.CharField(max_length=200)
    provider = models.CharField(max_length=32)
    model = models.CharField(max_length=200)
    previous = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="following")
    digest = models.CharField(max_length=64, db_index=True)
    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.RUNNING)
    seconds = models.FloatField(default=0)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    metered = models.BooleanField(default=False)
    cost = models.DecimalField(max_digits=12, decimal_places=6, default=0)
    searches = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    urls = models.JSONField(default=list)
    lookups = models.JSONField(default=list)
    system = models.TextField()
    prompt = models.TextField()
    answer = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["provider", "-id"]),
            models.Index(fields=["agent", "mode"]),
            models.Index(fields=["mode", "-id", "outcome"]),
        ]

    @property
    def agent_label(self) -> str:
        return AGENTS.get(self.agent, "테스트")

    @property
    def indented_answer(self) -> str:
        try:
            return json.dumps(json.loads(self.answer), ensure_ascii=False, indent=2)
        except (ValueError, RecursionError):
            return self.answer

    @property
    def tone(self) -> str:
        return {Outcome.ANSWERED: "ok", Outcome.RUNNING: "info"}.get(Outcome(self.outcome), "danger")


class Rest(models.Model):
    """A provider that failed is left alone until then: by one agent, or by all when `agent` is empty."""

    provider = models.CharField(max_length=32)
    agent = models.CharField(max_length=16, blank=True)
    until = models.DateTimeField()
    outcome = models.CharField(max_length=16, choices=Outcome)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["provider", "agent"], name="one_rest_per_provider")]
