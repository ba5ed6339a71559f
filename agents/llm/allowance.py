"""The daily caps, and the parts of them kept for what cannot wait."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from django.db.models import Count, Q, Sum
from django.utils import timezone

from agents.llm.models import ModelCall
from agents.llm.outcomes import TURNED_AWAY
from agents.llm.preferences import ModelLimits
from installation import clock

# "holding": the scout on a held stock. "reserved": a sale, or the owner waiting in chat.
Priority = Literal["routine", "holding", "reserved"]


@dataclass(frozen=True)
class Spent:
    calls: int
    scout_calls: int
    dollars: Decimal
    replay_dollars: Decimal = Decimal(0)


def today() -> date:
    return timezone.now().astimezone(clock.KST).date()


def spent(before: int | None = None) -> Spent:
    """Today's use. Replays have limits of their own, so that one cannot starve a real sale of its model."""
    calls = ModelCall.objects.filter(day=today())
    if before is not None:
        calls = calls.filter(pk__lt=before)
    real = Q(mode=ModelCall.Mode.REAL)
    counted = real & ~Q(outcome__in=TURNED_AWAY)
    return Spent(
        **calls.aggregate(
            calls=Count("pk", filter=counted),
            scout_calls=Count("pk", filter=counted & Q(agent="scout")),
            dollars=Sum("cost", filter=Q(metered=True) & real, default=Decimal(0)),
            replay_dollars=Sum("cost", filter=Q(metered=True) & ~real, default=Decimal(0)),
        )
    )


def call_refusal(used: Spent, limits: ModelLimits, agent: str, priority: Priority) -> str:
    """Why one more call is not allowed; empty when it is."""
    if used.calls >= limits.daily_calls:
        return f"오늘 모델 호출 {limits.daily_calls}회를 모두 썼습니다."
    if priority != "reserved" and used.calls >= limits.daily_calls - limits.reserved_calls:
        return f"오늘 남은 모델 호출 {limits.daily_calls - used.calls}회는 매도 판단과 대화에만 씁니다."
    if agent == "scout" and used.scout_calls >= limits.scout_calls:
        return f"오늘 스카우트 호출 {limits.scout_calls}회를 모두 썼습니다."
    if agent == "scout" and priority == "routine" and used.scout_calls >= _open_scout_calls(limits):
        return "오늘 남은 스카우트 호출은 보유 종목 소식에만 씁니다."
    return ""


def cost_refusal(used: Spent, limits: ModelLimits, estimate: Decimal, priority: Priority) -> str:
    """Dollars are reserved in the same share as calls, or an API-only owner would have no reserve."""
    cap = limits.daily_dollars
    if used.dollars + estimate > cap:
        return f"오늘 종량제 요금이 한도 US${cap}에 닿았습니다."
    reserve = cap * limits.reserved_calls / max(limits.daily_calls, 1)
    if priority != "reserved" and used.dollars + estimate > cap - reserve:
        return "오늘 남은 종량제 요금은 매도 판단과 대화에만 씁니다."
    return ""


def _open_scout_calls(limits: ModelLimits) -> int:
    return limits.scout_calls - limits.scout_holding_calls
