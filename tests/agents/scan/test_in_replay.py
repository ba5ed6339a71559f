import re
from datetime import date
from functools import cache
from itertools import pairwise

from agents.llm.models import ModelCall
from agents.llm.rehearsal import rehearsing
from agents.models import LogLine
from agents.scan.model_staff import ModelStaff
from approvals import intake
from installation import state
from tests.agents.scan.staging import rotate
from trading_room.demo import invented
from trading_room.replay.engine import Replay
from trading_room.replay.setup import Setup

invent = cache(invented.invent)


def replay(bar_count, staff=None):
    world = invent(date(2026, 3, 9))
    bars = {ticker: world.bars[ticker][:bar_count] for ticker in world.plans}
    return [outcome for step in Replay(bars, Setup(world.plans), staff).steps() for outcome in step.outcomes]


def test_rules_rotate_in_a_replay_with_no_database():
    rotations = [each.signal.at for each in replay(2400) if (each.agent, each.result) == ("strategy", "card")]

    assert rotations
    assert all((later - earlier).days >= 3 for earlier, later in pairwise(rotations))


def follow_the_signal(prompt):
    if "[T]" in prompt:
        return rotate({}, rotation_approve=False)
    ticker = re.search(r"Code: (\w+)", prompt)[1]
    size = (
        {"action": "BUY", "signal_strength": 1}
        if "Signal: BUY" in prompt
        else {"action": "SELL", "sell_ratio": 1}
    )
    return {
        "ticker": ticker,
        "name": ticker,
        "reason": "따릅니다.",
        "disproof": "",
        "confidence": 1,
    } | size


def test_a_replay_with_models_leaves_only_marked_calls_and_costs_nothing_the_second_time(model):
    model.always(follow_the_signal)
    runs = []
    for session_id in ("first", "second"):
        with rehearsing(session_id, max_calls=100) as session:
            outcomes = replay(200, ModelStaff())
        runs.append([(each.result, each.reason, each.number) for each in outcomes])

    assert runs[0] == runs[1]
    assert ("card", "따릅니다.", 1) in runs[0]
    assert (session.calls, session.reused) == (0, len(model.prompts))
    assert set(ModelCall.objects.values_list("mode", "session_id")) == {("replay", "first")}
    assert (intake.cards(), LogLine.objects.count(), state.get("strategy.consulted_at")) == ([], 0, None)
