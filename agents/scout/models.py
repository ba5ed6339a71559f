from datetime import timedelta

from django.db import models

from agents.scout.scoring.judge import GRADE_LABELS
from agents.scout.scoring.stance import STANCE_LABELS
from agents.scout.sources.post import Post
from market.money import Money
from market.venues import venue_of

RULES = "rules"
FRESH = timedelta(hours=24)  # an older post is history: it counts for its channel, but signals nothing


class Channel(models.Model):
    name = models.CharField(max_length=32, unique=True)  # lower case, without the @
    title = models.CharField(max_length=200, default="")
    active = models.BooleanField(default=True)
    trusted = models.BooleanField(default=False)
    last_number = models.BigIntegerField(null=True)  # the newest post read; null before the first reading
    backfill_before = models.BigIntegerField(null=True)  # where the walk into the past goes on, if it must
    read_at = models.DateTimeField(null=True)
    error = models.CharField(max_length=300, default="")
    failures = models.PositiveIntegerField(default=0)
    retry_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title or f"@{self.name}"


class Message(models.Model):
    """A post as first seen. A later edit is ignored, so that a channel cannot rewrite its calls."""

    class Stage(models.TextChoices):
        NEW = "new", "분류 대기"
        NO_TEXT = "no_text", "읽을 수 있는 글자 없음"
        NO_COMPANY = "no_company", "상장사 언급 없음"
        IN_PASSING = "in_passing", "종목을 나열하거나 스친 글"
        UNRELIABLE = "unreliable", "신뢰도 미달"
        HISTORY = "history", "지난 글 (채널 성적에만 반영)"
        WAITING = "waiting", "확인 대기"
        UNDECIDED = "undecided", "판단 없음 (모델 응답 실패)"
        JUDGED = "judged", "판정 완료"

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="messages")
    number = models.BigIntegerField()
    text = models.TextField()
    raw_html = models.TextField(default="")
    links = models.JSONField(default=list)
    image_urls = models.JSONField(default=list)
    forwarded_from = models.CharField(max_length=200, default="")
    posted_at = models.DateTimeField(db_index=True)
    first_seen_at = models.DateTimeField()
    backfilled = models.BooleanField(default=False)
    stage = models.CharField(max_length=12, choices=Stage, default=Stage.NEW, db_index=True)
    subjects = models.JSONField(default=dict)  # ticker: its stance by rule
    reliability = models.FloatField(default=0)
    reliability_reason = models.CharField(max_length=200, default="")
    repost_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="reposts")
    attempts = models.PositiveSmallIntegerField(default=0)
    retried_at = models.DateTimeField(null=True)  # by the owner, after the scout gave up

    class Meta:
        db_table = "telegram_messages"
        constraints = [models.UniqueConstraint(fields=["channel", "number"], name="one_telegram_message")]
        indexes = [models.Index(fields=["channel", "posted_at"]), models.Index(fields=["channel", "stage"])]

    @property
    def post(self) -> Post:
        return Post(self.channel.name, self.number, self.posted_at, self.text, tuple(self.links))

    @property
    def url(self) -> str:
        return f"https://t.me/{self.channel.name}/{self.number}"


class Signal(models.Model):
    """What the five steps made of one post about one company."""

    message = models.ForeignKey(Message, models.PROTECT, related_name="signals")
    ticker = models.CharField(max_length=12)
    company_name = models.CharField(max_length=100)
    source_reliability = models.FloatField()
    reliability_reason = models.CharField(max_length=200)
    web_verified = models.SmallIntegerField(null=True)  # null: the post stopped at the reliability gate
    web_evidence = models.TextField(default="")
    chart_strength = models.FloatField(null=True)
    chart_summary = models.TextField(default="")
    conviction = models.FloatField(default=0)
    stance = models.CharField(max_length=8, choices=STANCE_LABELS)
    ceiling = models.CharField(max_length=14, choices=GRADE_LABELS, default="BUY_CANDIDATE")
    recommendation = models.CharField(max_length=14, choices=GRADE_LABELS)
    evidence_kr = models.TextField()
    llm_provider = models.CharField(max_length=40, default=RULES)
    llm_model = models.CharField(max_length=200, default="")
    call = models.PositiveBigIntegerField(null=True)
    chart_call = models.PositiveBigIntegerField(null=True)
    mode = models.CharField(max_length=10)
    session_id = models.CharField(max_length=40, default="")
    as_of = models.DateTimeField()  # market time
    delivered_to_strategy = models.BooleanField(default=False)
    watch_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    scale = models.JSONField(null=True)  # the `Scale` that graded it; null where that was not kept

    class Meta:
        db_table = "scout_signals"
        constraints = [models.UniqueConstraint(fields=["message", "ticker"], name="one_scout_signal")]
        indexes = [
            models.Index(fields=["ticker", "as_of"]),
            models.Index(fields=["recommendation", "as_of"]),
            models.Index(fields=["as_of", "id", "recommendation"]),
        ]

    @property
    def judged_by(self) -> str:
        return (
            "규칙 기반" if self.llm_provider == RULES else f"{self.llm_provider}/{self.llm_model}".rstrip("/")
        )


class Sample(models.Model):
    """A bullish call, and later whether it came true."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="samples")
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="samples")
    ticker = models.CharField(max_length=12)
    called_at = models.DateTimeField(db_index=True)
    backfilled = models.BooleanField(default=False)
    seen_price = models.BigIntegerField(null=True)
    seen_base = models.BigIntegerField(null=True)
    entry_price = models.BigIntegerField(null=True)
    exit_price = models.BigIntegerField(null=True)
    hit = models.BooleanField(null=True)  # null until it has matured
    market_rate = models.FloatField(null=True)
    # What it was settled by; null where that was not kept.
    horizon_days = models.PositiveSmallIntegerField(null=True)
    gain_pct = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "ticker"], name="one_scout_sample")]
        indexes = [models.Index(fields=["channel", "called_at"])]

    @property
    def own_entry(self) -> Money | None:
        """Its prices are stored in units of the share's own currency."""
        units = self.entry_price or self.seen_price
        return Money(units, venue_of(self.ticker).currency) if units else None

    @property
    def change_pct(self) -> float | None:
        return (
            (self.exit_price / self.entry_price - 1) * 100 if self.entry_price and self.exit_price else None
        )


class UrgentAudit(models.Model):
    """Where a candidate's urgent chain ended."""

    class Result(models.TextChoices):
        LOW_CONVICTION = "LOW_CONVICTION", "확신도 미달"
        OUTSIDE_UNIVERSE = "OUTSIDE_UNIVERSE", "유니버스 밖"
        CHANNEL_UNPROVEN = "CHANNEL_UNPROVEN", "검증되지 않은 채널"
        WEAK_CHART = "WEAK_CHART", "차트 강도 미달"
        NO_CAPACITY = "NO_CAPACITY", "편입 여력 없음"
        PLAN_CREATED = "PLAN_CREATED", "안건 올림"

    signal = models.OneToOneField(Signal, models.PROTECT, related_name="audit")
    result = models.CharField(max_length=20, choices=Result)
    detail = models.TextField()
    card = models.PositiveIntegerField(null=True, db_index=True)
    at = models.DateTimeField()
