"""The scout's background work. Long tasks go in short turns, each asking for the next."""

from agents.scan import stories
from agents.scout.models import Channel
from agents.scout.sources.links import article_text
from agents.scout.steps import digest, polling, settling, sifting
from installation import clock, state, tasks
from market.sources.collect import daily
from trading_room.demo import channels as invented

HISTORY_STEP = 24


def poll() -> None:
    if clock.is_simulated():
        if invented.publish():
            tasks.SCOUT_SIFT.enqueue()
    elif Channel.objects.exists():
        polling.poll()
        tasks.SCOUT_BACKFILL.enqueue()
        tasks.SCOUT_SIFT.enqueue()


def backfill() -> None:
    if polling.backfill():
        tasks.SCOUT_BACKFILL.enqueue()
        tasks.SCOUT_SIFT.enqueue()


def sift() -> None:
    sifted = sifting.sift()
    if len(sifted) == sifting.BATCH:
        tasks.SCOUT_SIFT.enqueue()
    elif any(message.backfilled for message in sifted):
        tasks.SCOUT_CALIBRATE.enqueue()
    tasks.SCOUT_JUDGE.enqueue()


def judge() -> None:
    if stories.judge_waiting(invented.article if clock.is_simulated() else article_text):
        tasks.SCOUT_JUDGE.enqueue()


def calibrate() -> None:
    """Channels also call companies that nobody follows, whose daily bars are fetched here."""
    behind = [] if clock.is_simulated() else daily.due(settling.tickers_due())
    step, rest = behind[:HISTORY_STEP], behind[HISTORY_STEP:]
    if daily.catch_up(step) and rest and len(daily.due(step)) < len(step):
        tasks.SCOUT_CALIBRATE.enqueue()
    settling.settle()
    if state.once("scout.forgetting", clock.today()):
        settling.forget_old_posts()


def send_digest() -> None:
    digest.send_if_due()
