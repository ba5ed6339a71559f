"""The scout's background work. Long tasks go in short turns, each asking for the next."""

from agents.scout.models import Channel
from agents.scout.sources.links import article_text
from agents.scout.steps import digest, judging, polling, settling, sifting
from installation import clock, jobs, state
from market.sources.collect import daily
from trading_room.demo import channels as invented
from trading_room.work.registry import job, routine

HISTORY_STEP = 24


@routine("scout_poll", minutes=5, queue="data", demo=True)
def poll() -> None:
    if clock.is_simulated():
        if invented.publish():
            jobs.enqueue("scout_sift")
    elif Channel.objects.exists():
        polling.poll()
        jobs.enqueue("scout_backfill")
        jobs.enqueue("scout_sift")


@job("scout_backfill", queue="data")
def backfill() -> None:
    if polling.backfill():
        jobs.enqueue("scout_backfill")
        jobs.enqueue("scout_sift")


@job("scout_sift", queue="data")
def sift() -> None:
    sifted = sifting.sift()
    if len(sifted) == sifting.BATCH:
        jobs.enqueue("scout_sift")
    elif any(message.backfilled for message in sifted):
        jobs.enqueue("scout_calibrate")
    jobs.enqueue("scout_judge")


@job("scout_judge", queue="models")
def judge() -> None:
    if judging.judge_waiting(invented.article if clock.is_simulated() else article_text):
        jobs.enqueue("scout_judge")


@routine("scout_calibrate", minutes=60, queue="data", demo=True)
def calibrate() -> None:
    """Channels also call companies that nobody follows, whose daily bars are fetched here."""
    behind = [] if clock.is_simulated() else daily.due(settling.tickers_due())
    step, rest = behind[:HISTORY_STEP], behind[HISTORY_STEP:]
    if daily.catch_up(step) and rest and len(daily.due(step)) < len(step):
        jobs.enqueue("scout_calibrate")
    settling.settle()
    if state.once("scout.forgetting", clock.today()):
        settling.forget_old_posts()


@routine("scout_digest", minutes=10, queue="data", demo=True)
def send_digest() -> None:
    digest.send_if_due()
