"""What the visitor finds waiting: a standing order, more cards, and a briefing that lists them."""

from datetime import timedelta
from decimal import Decimal

from agents.manager import daily_briefing
from agents.manager.preferences import ManagerPreferences
from agents.scan import daily
from approvals import intake, room
from installation import state
from ledger import plans, records
from market import ticks
from market.view import MarketView
from trading_room.demo.abroad import ORCA
from trading_room.demo.world import Demo
from trading_room.work.registry import run_pending

BRIEFING_TIMES = "12:30, 21:00"
NOTABLE_MOVE_PCT = Decimal("1.5")  # the invented prices seldom move the usual 3%


def seed(demo: Demo) -> None:
    if not demo.invented:
        return
    _ask_for_standing_orders(demo)
    _choose_daily_rules(demo)
    daily.scan()
    run_pending(["models"])
    _brief(demo)


def _choose_daily_rules(demo: Demo) -> None:
    """The weeks before were played on minute bars, which no daily rule reads."""
    stored = records.load_plans()
    timed = [ticker for ticker in demo.world.plans if ticker in stored and ticker not in demo.world.holdings]
    for ticker, rule in ((ORCA, "band"), *zip(timed, ("trend", "breakout", "trend"), strict=False)):
        plans.edit(stored[ticker].timed_by(rule, {}))


def _ask_for_standing_orders(demo: Demo) -> None:
    """Typed in the room, so that the visitor sees what can be said there."""
    wanted, guarded = demo.world.holdings
    _type(f"{demo.names[guarded]} 고점에서 8% 떨어지면 전부 팔아줘")
    _type(f"{intake.cards(statuses=[intake.Status.OPEN])[-1].number}번 승인")
    lower = ticks.round_down(MarketView(demo.now).prices([wanted])[wanted] * 95 // 100_000 * 1_000)
    _type(f"{demo.names[wanted]} {lower:,}원까지 내려오면 5주 사줘")


def _type(words: str) -> None:
    room.hear(room.Line(words))
    run_pending(["models"])


def _brief(demo: Demo) -> None:
    intake.BriefingPreferences(times=BRIEFING_TIMES).save()
    manager = ManagerPreferences(intraday_alert_pct=NOTABLE_MOVE_PCT)
    manager.save()
    text, model = daily_briefing.write(MarketView(demo.now), demo.now - timedelta(days=1))
    intake.say(manager.name, text, model=model, key=f"{intake.BRIEFING_KEY}first")
    state.put(daily_briefing.LAST, demo.now.isoformat())
