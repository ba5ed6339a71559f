"""Every kind of background work, as a handle that any package can enqueue: `tasks.REVISE.enqueue(number=3)`.

What runs each one, where and how often, is in `trading_room/work/schedule.py`. The names are stored in job rows.
"""

from installation.jobs import Task, task

SWEEP_CARDS: Task[[]] = Task("sweep_cards")
INVEST_DEPOSIT: Task[[]] = Task("invest_deposit")
SWEEP_UPLOADS: Task[[]] = Task("sweep_uploads")
ABANDONED_RUNS: Task[[]] = Task("abandoned_runs")
ABANDONED_CALLS: Task[[]] = Task("abandoned_calls")
REVIEW: Task[[]] = Task("review")
DISCOVERY: Task[[]] = Task("discovery")
EARNINGS_NOTES: Task[[]] = Task("earnings_notes")
BRIEFING: Task[[]] = Task("briefing")
DRAFT_THESES: Task[[]] = Task("draft_theses")
WATCH_THESES: Task[[]] = Task("watch_theses")
SHOW_CARDS: Task[[]] = Task("show_cards")
MOVE_ALERTS: Task[[]] = Task("move_alerts")
LISTING: Task[[]] = Task("listing")
WARM_UP: Task[[]] = Task("warm_up")
QUOTES: Task[[]] = Task("quotes")
LEVELS: Task[[]] = Task("levels")
DIVIDENDS: Task[[]] = Task("dividends")
COMPANY_DATA: Task[[]] = Task("company_data")
DOSSIERS: Task[[]] = Task("dossiers")
RECHECK_FAILING_SOURCES: Task[[]] = Task("recheck_failing_sources")
RECHECK_SOURCES: Task[[]] = Task("recheck_sources")
SPLITS: Task[[]] = Task("splits")
ORDERS: Task[[]] = Task("orders")
PERFORMANCE: Task[[]] = Task("performance")
SCAN: Task[[]] = Task("scan")
DAILY_SCAN: Task[[]] = Task("daily_scan")
JUDGE_SIGNALS: Task[[]] = Task("judge_signals")
SCOUT_POLL: Task[[]] = Task("scout_poll")
SCOUT_BACKFILL: Task[[]] = Task("scout_backfill")
SCOUT_SIFT: Task[[]] = Task("scout_sift")
SCOUT_JUDGE: Task[[]] = Task("scout_judge")
SCOUT_CALIBRATE: Task[[]] = Task("scout_calibrate")
SCOUT_DIGEST: Task[[]] = Task("scout_digest")
BACKUP: Task[[]] = Task("backup")
DAILY_BACKUP: Task[[]] = Task("daily_backup")
ALARMS: Task[[]] = Task("alarms")
WATCHDOG: Task[[]] = Task("watchdog")

# With a payload, whose keywords the stub declares.


@task("import_history")
def IMPORT_HISTORY(*, token: str, ticker: str) -> None: ...


@task("replay")
def REPLAY(*, run_id: int) -> None: ...


@task("sweep")
def SWEEP(*, sweep_id: int, hand: int) -> None: ...


@task("test_model")
def TEST_MODEL(*, provider: str) -> None: ...


@task("converse")
def CONVERSE(*, message_id: int) -> None: ...


@task("research_feeds")
def RESEARCH_FEEDS(*, feed_id: int | None = None) -> None: ...


@task("research_report")
def RESEARCH_REPORT(*, ticker: str) -> None: ...


@task("revise")
def REVISE(*, number: int) -> None: ...
