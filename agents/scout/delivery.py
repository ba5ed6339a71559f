"""What the other agents read of the scout's work, as it was known at one moment."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from agents.scout.models import Signal
from agents.scout.scoring.stance import STANCE_LABELS

RECENT = timedelta(days=7)
MOST_CONVICTIONS = 20
EXCERPT = 1200


@dataclass(frozen=True)
class Conviction:
    ticker: str
    conviction: float
    recommendation: str
    evidence_kr: str  # derived from a stranger's post: untrusted
    signal_id: int


@dataclass(frozen=True)
class Evidence:
    id: int
    ticker: str
    at: datetime
    channel: str
    text: str
    summary: str
    stance: str
    recommendation: str
    conviction: float
    web_verified: int
    url: str


def convictions(at: datetime, tickers: Collection[str] | None = None) -> list[Conviction]:
    """Each ticker's best recent signal, strongest first. Bad news cancels what was said before it."""
    signals = _checked(at - RECENT, at)
    best: dict[str, Signal] = {}
    for signal in (signals if tickers is None else signals.filter(ticker__in=tickers)).order_by(
        "as_of", "pk"
    ):
        held = best.get(signal.ticker)
        if signal.stance == "bearish" and signal.web_verified != -1:
            best.pop(signal.ticker, None)
        elif signal.recommendation != "REJECT" and (not held or _rank(signal) >= _rank(held)):
            best[signal.ticker] = signal
    return [
        Conviction(signal.ticker, signal.conviction, signal.recommendation, signal.evidence_kr, signal.pk)
        for signal in sorted(best.values(), key=_rank, reverse=True)[:MOST_CONVICTIONS]
    ]


def sentiment(ticker: str, at: datetime) -> str:
    """One line of counts with none of the posts' own words; empty if nothing was said."""
    stories = (
        _checked(at - RECENT, at).filter(ticker=ticker, message__repost_of=None).exclude(web_verified=-1)
    )
    rows = list(stories.values_list("stance", "web_verified"))
    if not rows:
        return ""
    stances = Counter(stance for stance, _ in rows)
    counts = ", ".join(f"{label} {stances[stance]}건" for stance, label in STANCE_LABELS.items())
    return f"최근 {RECENT.days}일 {counts} (웹에서 확인된 글 {sum(web == 1 for _, web in rows)}건)"


def evidence(tickers: Collection[str], since: datetime, at: datetime, limit: int = 50) -> list[Evidence]:
    """Newest first, each story once."""
    signals = _checked(since, at).filter(ticker__in=tickers, message__repost_of=None)
    return [
        Evidence(
            id=signal.pk,
            ticker=signal.ticker,
            at=signal.as_of,
            channel=str(signal.message.channel),
            text=signal.message.text[:EXCERPT],
            summary=signal.evidence_kr,
            stance=signal.stance,
            recommendation=signal.recommendation,
            conviction=signal.conviction,
            web_verified=signal.web_verified or 0,
            url=signal.message.url,
        )
        for signal in signals.select_related("message__channel").order_by("-as_of", "-pk")[:limit]
    ]


def mark_delivered(signal_ids: Collection[int]) -> None:
    Signal.objects.filter(pk__in=signal_ids).update(delivered_to_strategy=True)


def _checked(since: datetime, at: datetime) -> QuerySet[Signal]:
    return Signal.objects.filter(as_of__gt=since, as_of__lte=at, web_verified__isnull=False)


def _rank(signal: Signal) -> tuple[bool, float]:
    return signal.recommendation == "BUY_CANDIDATE", signal.conviction
