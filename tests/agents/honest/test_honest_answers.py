"""A model that saw only the prompts wrote the answers and their intents. Each `outcome` was checked against its intent."""

import json
from pathlib import Path

import pytest
from django.db import transaction

from agents.llm.models import ModelCall
from agents.llm.outcomes import Outcome
from agents.manager.models import ResearchReport, ThesisDraft, Verdict
from agents.scout.models import Signal
from approvals import intake
from tests.agents.honest.situations import EARLIER_ANSWERS, SITUATIONS

CASES = json.loads(Path(__file__).with_name("answers.json").read_text(encoding="utf-8"))


def card_in_brief(card):
    draft = card.draft
    parts = [f"{leg.side.value} {leg.ticker} {leg.quantity}" for leg in card.legs]
    parts += [
        f"{each.trigger.value} {each.side.value} {each.shares} at {each.level.units}"
        for each in card.preview.watches
    ]
    parts += [f"anchor {ticker} {anchor:.0f}" for ticker, anchor in draft.anchors.items()]
    parts += [f"{each.kind.value} {each.ticker} {each.quantity}" for each in draft.postings]
    if new := draft.principles:
        parts.append(f"cash {new.cash_floor_pct:.0f}, stock {new.max_weight_pct:.0f}")
    return f"{draft.kind.value}: {', '.join(parts)}"


def conclusions():
    yield from (f"{each.ticker} {each.stance}" for each in Verdict.objects.order_by("ticker"))
    yield from (f"{each.ticker} {each.recommendation}" for each in Signal.objects.all())
    yield from (f"{each.ticker} {len(each.checks)} checks" for each in ThesisDraft.objects.order_by("ticker"))
    yield from (f"report, {each.dropped_sources} sources dropped" for each in ResearchReport.objects.all())


def outcome_of(answer, ask, scene):
    cards = len(intake.cards())
    ask()
    told = [each for each in answer.get("explanations", ()) if each["reason"] in scene.said[-1]]
    stories = [f"story {each['story_id']}" for each in told]
    return [*map(card_in_brief, intake.cards()[cards:]), *conclusions(), *stories]


@pytest.mark.parametrize("name", dict.fromkeys(case["prompt"] for case in CASES))
def test_honest_answers_need_no_repair_and_do_what_they_mean(name, scene, model):
    ask = SITUATIONS[name](scene)
    model.always(Outcome.ERROR)
    for case in (each for each in CASES if each["prompt"] == name):
        with transaction.atomic():  # undone, so that the next answer meets the same situation
            script = (*EARLIER_ANSWERS.get(name, ()), case["answer"])
            model.questions.clear()
            model.answers(*script)

            outcome = outcome_of(case["answer"], ask, scene)

            assert len(model.questions) == len(script)  # it was asked for, and not asked for again
            assert set(ModelCall.objects.values_list("outcome", "error")) == {(Outcome.ANSWERED, "")}
            assert outcome == case["outcome"], case["intent"]
            transaction.set_rollback(True)
