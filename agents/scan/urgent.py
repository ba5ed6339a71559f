"""The urgent chain: from a strong signal to a rotation card, if every gate says yes. Each run leaves an audit row."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from agents.scan import log, rotation
from agents.scan.judging import LiveOffice
from agents.scan.model_staff import LiveStaff
from agents.scout import channels
from agents.scout.models import Signal, UrgentAudit
from agents.scout.preferences import ScoutPreferences
from agents.strategy.situation import Candidate, Situation
from agents.ticker.rules import Judgement
from approvals.intake import Evidence
from installation import changes, clock
from ledger.records import load_universe
from ledger.terms import Side
from market.venues import venue_of

Result = UrgentAudit.Result

STILL_URGENT = timedelta(minutes=30)
BETWEEN_CARDS = timedelta(hours=24)


def run_waiting() -> None:
    """Goes by the missing audit row, so that a crash after judging loses no candidate."""
    candidates = Signal.objects.filter(
        recommendation="BUY_CANDIDATE",
        as_of__gte=clock.now() - STILL_URGENT,
        audit=None,
        message__backfilled=False,
    )
    for signal in candidates.select_related("message__channel").order_by("-conviction", "pk"):
        result, detail, card = _run(signal)
        UrgentAudit.objects.create(signal=signal, result=result, detail=detail, card=card, at=clock.now())
        changes.announce("scout")


def _run(signal: Signal) -> tuple[Result, str, int | None]:
    if refusal := _closed_gate(signal):
        return *refusal, None
    reason = f"스카우트 긴급 신호 (확신도 {signal.conviction:.2f}). {signal.evidence_kr}"
    evidence = [Evidence("scout_signal", f"스카우트 신호 · {signal.message.channel}", signal.pk)]
    evidence += [Evidence("call", "스카우트 확인", call) for call in (signal.call, signal.chart_call) if call]
    capacity = find_capacity(signal.ticker, signal.chart_strength or 0, reason, evidence)
    if capacity.card is None:
        return Result.NO_CAPACITY, capacity.reason, None
    Signal.objects.filter(pk=signal.pk).update(delivered_to_strategy=True)
    return Result.PLAN_CREATED, capacity.reason, capacity.card


def _closed_gate(signal: Signal) -> tuple[Result, str] | None:
    """The gates that cost nothing to try."""
    preferences, now = ScoutPreferences.load(), clock.now()
    if signal.conviction < preferences.urgent_conviction:
        return (
            Result.LOW_CONVICTION,
            f"확신도 {signal.conviction:.2f}, 기준은 {preferences.urgent_conviction:.2f}입니다.",
        )
    if signal.ticker not in load_universe():
        return Result.OUTSIDE_UNIVERSE, "유니버스 밖 종목은 목록에만 싣고 제안하지 않습니다."
    standing = channels.standings(now)[signal.message.channel_id]
    if not standing.proven:
        record = f"표본 {standing.matured}건 중 {standing.hits}건 적중"
        return Result.CHANNEL_UNPROVEN, f"채널이 ‘{standing.label}’ 상태입니다 ({record})."
    if not (venue := venue_of(signal.ticker)).has_minute_bars:
        return (
            Result.WEAK_CHART,
            f"{venue.label} 주식은 차트를 읽지 않아 긴급 제안을 하지 않습니다. 살 뜻이 있으면 직접 안건을 올려 주세요.",
        )
    if (strength := signal.chart_strength or 0) < preferences.urgent_strength:
        return Result.WEAK_CHART, f"차트 강도 {strength:.2f}, 기준은 {preferences.urgent_strength:.2f}입니다."
    raised = UrgentAudit.objects.filter(signal__ticker=signal.ticker, at__gt=now - BETWEEN_CARDS).exclude(
        card=None
    )
    if earlier := raised.first():
        return Result.NO_CAPACITY, f"이 종목은 하루 안에 {earlier.card}번 안건으로 이미 올렸습니다."
    return None


@dataclass(frozen=True)
class Capacity:
    card: int | None  # a card that buys the stock
    reason: str


def find_capacity(ticker: str, strength: float, reason: str, evidence: Iterable[Evidence]) -> Capacity:
    """The last gate. It passes the same one as the scan's candidates, and raises the rotation card."""
    office, staff, now = LiveOffice([ticker]), LiveStaff(), clock.now()
    if refusal := office.screen(ticker, Side.BUY):
        return Capacity(None, refusal)
    candidate = Candidate(ticker, Judgement(Decimal(str(strength)), reason), evidence=tuple(evidence))
    outcome = rotation.consult(
        Situation(now, office.portfolio(), [candidate], staff.recall(now)), office, staff
    )
    log.save_outcomes([outcome], clock.now())
    card = office.cards().get(outcome.number or 0)
    return Capacity(card.number if card and ticker in card.draft.anchors else None, outcome.reason)
