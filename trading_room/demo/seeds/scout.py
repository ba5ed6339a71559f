"""Two channels with two months of record, and their last few posts read as news."""

from datetime import timedelta

from agents.preferences import AgentPreferences
from agents.scan import stories
from agents.scout.models import FRESH, Channel
from agents.scout.steps import polling, settling, sifting
from installation import clock
from ledger.records import load_plans, load_principles
from trading_room.demo import channels
from trading_room.demo.world import Demo

RECORD = timedelta(days=58)
LATELY = 8


def seed(demo: Demo) -> None:
    if not demo.invented:  # No news is made up about real companies.
        return
    _leave_room_for_a_newcomer()
    author = channels.Author()
    followed = {
        name: Channel.objects.create(name=name, title=voice.title) for name, voice in channels.VOICES.items()
    }
    schedule = sorted(
        (at, name)
        for name, voice in channels.VOICES.items()
        for at in channels.moments(voice, demo.now - RECORD, demo.now)
    )
    earlier, lately = schedule[:-LATELY], schedule[-LATELY:]
    clock.simulate(lately[0][0])
    for name, channel in followed.items():
        past = [author.post(name, at) for at, by in earlier if by == name and at < clock.now() - FRESH]
        polling.store(channel, past, backfilled=True)
    sifting.sift()
    settling.settle()
    for turn, (at, name) in enumerate(lately):
        clock.simulate(at)
        # A strong chart would raise a card in a past that has been lived already.
        tickers = sorted(demo.names)
        calm = next(
            each
            for each in tickers[turn * 3 % len(tickers) :] + tickers
            if not channels.has_strong_chart(each)
        )
        polling.store(followed[name], [author.post(name, at, [calm], line=3 - turn // 2)])
        sifting.sift()
        stories.judge_waiting(channels.article)
    clock.simulate(demo.now)
    settling.settle()
    for channel in followed.values():
        polling.store(channel, [])


def _leave_room_for_a_newcomer() -> None:
    """The demo's plans nearly fill the book; a smaller first position lets an urgent chain end in a card."""
    spare = 100 - load_principles().cash_floor_pct - sum(plan.anchor for plan in load_plans().values())
    preferences = AgentPreferences.load()
    if 0 < spare < preferences.starter_anchor:
        preferences.model_copy(update={"starter_anchor": float(spare)}).save()
