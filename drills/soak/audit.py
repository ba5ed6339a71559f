"""Nothing is left hanging, and everything had its turn."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import time, timedelta

from agents.llm.models import ModelCall
from agents.llm.outcomes import Outcome
from agents.manager.models import Discovery, MoveAlert, Review
from agents.models import SignalRow
from agents.reports.models import Report, Score
from agents.scout import models as scout
from approvals import intake
from approvals.core.cards import UNDECIDED, Status
from approvals.core.conditions import Phase
from approvals.core.events import Action
from approvals.core.orders import ACTIVE
from approvals.models import Decision, OrderRow, Proposal
from approvals.telegram.models import Incoming, Outgoing
from drills.soak.gauges import WARM_UP_DAYS
from installation import clock
from installation.models import Job, Lease
from ledger.models import BookEntry, PlanRow
from ledger.performance.models import Valuation
from ledger.terms import FIRST_ACCOUNT
from market.calendar import load_calendar
from market.money import Money
from market.sources import health
from market.venues import venue_of
from tests.fakes.kis import FakeKis
from tests.fakes.kis_overseas import NEW_YORK
from trading_room.upkeep import backups
from trading_room.upkeep.retention import PRUNED_PROMPT


def stuck() -> Iterator[str]:
    """Call it once the faults have been over for a while."""
    now = clock.now()
    unanswered = [card.number for card in intake.cards(statuses=[Status.REVISING]) if not card.successor]
    for what, rows in {
        "jobs are left": Job.objects.values_list("kind", "state", "error"),
        "leases are held": Lease.objects.exclude(holder="").values_list("key"),
        "orders are active": OrderRow.objects.filter(state__in=ACTIVE).values_list("number", "state"),
        "cards outlived their time": Proposal.objects.filter(status__in=UNDECIDED, expires_at__lt=now),
        "revision requests have no answer": unanswered,
        "signals await judgement": SignalRow.objects.filter(waiting=True),
        "model calls never ended": ModelCall.objects.filter(outcome=Outcome.RUNNING),
        "posts await the scout": scout.Message.objects.filter(stage__in=("new", "waiting")),
        "plans are suspended without a split": PlanRow.objects.filter(suspended=True).values_list("ticker"),
        "valuations await a close": Valuation.objects.filter(awaiting=True, day__lt=now - timedelta(days=1)),
        "Telegram messages are unsent": Outgoing.objects.filter(state__in=("pending", "failed")),
        "Telegram messages are unanswered": Incoming.objects.all(),
        "sources are still marked as failing": list(health.failing()),
    }.items():
        if rows:
            yield f"{len(rows)} {what}: {list(rows[:5])}"
    if len(backups.stored()) > backups.AUTOMATIC_KEPT:
        yield "old backups pile up"


def outside_hours(kis: FakeKis) -> Iterator[str]:
    """KIS takes US orders from the pre-market on, so it would not refuse these."""
    for order in kis.us.orders:
        if not time(9, 30) <= order.at.astimezone(NEW_YORK).time() < time(16):
            yield f"a US order left outside the regular session, at {order.at}"


class Triggers:
    """Holds the standing orders against the market's true prices. Call `check` at each step that has no fault."""

    CHECKS_ALLOWED = 2  # a leap is believed only at its second

    def __init__(self, price_of: Callable[[str], Money]) -> None:
        self.price_of, self.faults, self.checked = price_of, set[str](), 0
        self._reached = Counter[tuple[int, int]]()

    def check(self) -> None:
        now, reached = clock.now(), Counter[tuple[int, int]]()
        for card, watch in intake.standing_orders():
            key, is_live = (card.number, watch.leg), watch.phase is Phase.ARMED and not watch.note
            if watch.until and watch.until < now - timedelta(minutes=1):
                self.faults.add(f"standing order {key} outlived its term")
            trades = venue_of(watch.ticker).calendar(load_calendar()).is_continuous(now)
            self.checked += trades and is_live
            if trades and is_live and watch.is_reached(self.price_of(watch.ticker)):
                reached[key] = self._reached[key] + 1
            if reached[key] > self.CHECKS_ALLOWED:
                self.faults.add(f"standing order {key} was reached, and neither traded nor said why")
        self._reached = reached


def activity() -> dict[str, int]:
    answered, decisions = ModelCall.objects.filter(outcome=Outcome.ANSWERED), Decision.objects
    filled, standing = OrderRow.objects.filter(filled__gt=0), list(intake.standing_fills())
    counted = {
        "signals": SignalRow.objects,
        "cards": Proposal.objects,
        "stop cards": Proposal.objects.filter(kind="stop"),
        "approvals": decisions.filter(action=Action.APPROVED),
        "approvals on Telegram": decisions.filter(action=Action.APPROVED, channel="telegram"),
        "rejections": decisions.filter(action=Action.REJECTED),
        "revision requests": decisions.filter(action=Action.REVISING),
        "fills": BookEntry.objects.exclude(order=None),
        "US fills": filled.exclude(rate=None),
        "tracked fills": filled.exclude(account=FIRST_ACCOUNT),
        "evening fills": filled.filter(evening=True),
        "standing fills": filled.filter(pk__in=standing),
        "US standing fills": filled.filter(pk__in=standing).exclude(rate=None),
        "exchanges": BookEntry.objects.filter(kind="exchange"),
        "rebalancing cards": Proposal.objects.filter(kind="rebalance", author="system"),
        **{
            f"{agent} answers": answered.filter(agent=agent)
            for agent in ("ticker", "strategy", "scout", "manager")
        },
        "chat answers": answered.filter(purpose="대화"),
        "failed model calls": ModelCall.objects.exclude(outcome=Outcome.ANSWERED),
        "scout signals": scout.Signal.objects,
        "reviews": Review.objects.filter(failure=""),
        "discoveries": Discovery.objects,
        "move alerts": MoveAlert.objects,
        "valuations": Valuation.objects,
        "scores": Score.objects,
        "reports": Report.objects,
        "Telegram messages": Outgoing.objects.exclude(telegram_id=None),
        "pruned prompts": ModelCall.objects.filter(prompt=PRUNED_PROMPT),
        "pruned posts": scout.Message.objects.filter(raw_html=""),
    }
    return {name: rows.count() for name, rows in counted.items()} | {"backups kept": len(backups.stored())}


FROM_THE_FIRST_DAY = (
    "signals",
    "cards",
    "fills",
    "scout signals",
    "Telegram messages",
    "backups kept",
)
FROM_THE_FIFTH_DAY = ("US fills", "tracked fills", "standing fills", "trigger checks")


def idle(counts: dict[str, int], days: int) -> Iterator[str]:
    expected = counts if days >= WARM_UP_DAYS else FROM_THE_FIRST_DAY + FROM_THE_FIFTH_DAY * (days >= 5)
    return (f"there were no {name}" for name in expected if not counts[name])
