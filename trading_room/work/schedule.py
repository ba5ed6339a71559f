"""All background work: what runs each task, on which queue and how often, and the services that never end."""

from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec

from installation import tasks
from installation.jobs import Task
from trading_room.work import (
    cards,
    heartbeat,
    imports,
    lab,
    llm,
    manager,
    market_data,
    orders,
    performance,
    ping,
    revise,
    scan,
    scout,
    telegram,
    upkeep,
    watchdog,
)
from trading_room.work.registry import Queue, Service, Work

P = ParamSpec("P")


def _work(task: Task[P], run: Callable[P, Any], queue: Queue, minutes: int = 0, demo: int = 0) -> Work:
    """With `minutes` it is a routine, also run at start-up and on each multiple; `demo` is its minutes on the demo's clock."""
    return Work(task.kind, run, queue, minutes, bool(demo) or not minutes, demo)


# The demo runs routines in this order.
WORK = [
    _work(tasks.SWEEP_CARDS, cards.sweep_cards, "orders", minutes=1, demo=1),
    _work(tasks.IMPORT_HISTORY, imports.import_history, "data"),
    _work(tasks.SHOW_CARDS, cards.show_cards, "orders"),
    _work(tasks.INVEST_DEPOSIT, cards.invest_deposit, "market"),
    _work(tasks.SWEEP_UPLOADS, imports.sweep_uploads, "data", minutes=30),
    _work(tasks.REPLAY, lab.replay, "data"),
    _work(tasks.SWEEP, lab.sweep, "data"),
    _work(tasks.ABANDONED_RUNS, lab.fail_abandoned, "data", minutes=5),
    _work(tasks.TEST_MODEL, llm.test_model, "models"),
    _work(tasks.ABANDONED_CALLS, llm.close_abandoned_calls, "data", minutes=5),
    _work(tasks.CONVERSE, manager.converse, "models"),
    _work(tasks.WATCH_THESES, manager.watch_theses, "data", minutes=15, demo=120),
    _work(tasks.REVIEW, manager.review_holdings, "models", minutes=60, demo=360),
    _work(tasks.DISCOVERY, manager.discover, "models", minutes=60, demo=60),
    _work(tasks.EARNINGS_NOTES, manager.note_earnings, "models", minutes=60, demo=360),
    _work(tasks.DRAFT_THESES, manager.draft_theses, "models", minutes=60, demo=360),
    _work(tasks.RESEARCH_REPORT, manager.write_report, "models"),
    _work(tasks.MOVE_ALERTS, manager.alert_on_moves, "market", minutes=1, demo=15),
    _work(tasks.BRIEFING, manager.brief, "models", minutes=5, demo=5),
    _work(tasks.RESEARCH_FEEDS, manager.read_feeds, "data", minutes=60),
    _work(tasks.LISTING, market_data.load_listing, "data", minutes=5),
    _work(tasks.WARM_UP, market_data.load_history, "data", minutes=1),
    _work(tasks.QUOTES, market_data.quote_holdings, "market", minutes=1),
    _work(tasks.LEVELS, market_data.load_levels, "data", minutes=5),
    _work(tasks.DIVIDENDS, market_data.attend_to_dividends, "data", minutes=60),
    _work(tasks.COMPANY_DATA, market_data.load_company_data, "data", minutes=2),
    _work(tasks.DOSSIERS, manager.collect_dossiers, "data", minutes=5),
    _work(tasks.RECHECK_FAILING_SOURCES, market_data.recheck_failing_sources, "data", minutes=5),
    _work(tasks.RECHECK_SOURCES, market_data.recheck_sources, "data"),
    _work(tasks.SPLITS, market_data.attend_to_splits, "market", minutes=1),
    _work(tasks.ORDERS, orders.orders, "orders", minutes=1),
    _work(tasks.PERFORMANCE, performance.look_back, "data", minutes=60, demo=60),
    _work(tasks.REVISE, revise.revise, "models"),
    _work(tasks.SCAN, scan.scan, "market", minutes=5, demo=5),
    _work(tasks.DAILY_SCAN, scan.scan_days, "data", minutes=5, demo=60),
    _work(tasks.JUDGE_SIGNALS, scan.judge_signals, "models", minutes=5, demo=5),
    _work(tasks.SCOUT_POLL, scout.poll, "data", minutes=5, demo=5),
    _work(tasks.SCOUT_BACKFILL, scout.backfill, "data"),
    _work(tasks.SCOUT_SIFT, scout.sift, "data"),
    _work(tasks.SCOUT_JUDGE, scout.judge, "models"),
    _work(tasks.SCOUT_CALIBRATE, scout.calibrate, "data", minutes=60, demo=360),
    _work(tasks.SCOUT_DIGEST, scout.send_digest, "data", minutes=10, demo=10),
    _work(tasks.BACKUP, upkeep.back_up_now, "data"),
    _work(tasks.DAILY_BACKUP, upkeep.back_up_daily, "data", minutes=60),
    _work(tasks.ALARMS, watchdog.sound_alarms, "orders", minutes=1),
    _work(tasks.WATCHDOG, watchdog.watch, "data", minutes=5, demo=30),
    *(
        Work(f"heartbeat.{queue}", partial(heartbeat.record_heartbeat, queue), queue, 1, False)
        for queue in heartbeat.WATCHED
    ),
]

# Each has a thread of its own, outside the demo, until its event is set.
SERVICES: dict[str, Service] = {
    "stop_watch": scan.watch_stops,
    "order_watch": orders.watch_orders,
    "ping": ping.keep_pinging,
    "telegram": telegram.telegram,
}
