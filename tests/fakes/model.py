"""A scripted model behind the real gateway, for testing agents.

from tests.fakes.model import model  # in a conftest.py

def test_it(model):
    model.answers({"action": "HOLD", ...})
    ...
    assert "the owner's words" in model.prompts[-1]
"""

import json
from collections import deque
from dataclasses import dataclass

import pytest

from agents.llm.answers import Answer
from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure, Provider
from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.routing import AGENTS, Link, Routing


@dataclass
class Searched:
    """An answer given after a web search that found these pages."""

    answer: object
    urls: list[str]


class ScriptedModel(Provider):
    """Answers: a dict, an Answer, text, Searched, an Outcome to fail with, or a function of the prompt."""

    name = "scripted"
    label = "Scripted"
    default_model = "test-model"

    def __init__(self):
        self.questions = []
        self._script = deque()
        self._standing = None

    @property
    def prompts(self):
        return [question.prompt for question in self.questions]

    def answers(self, *answers):
        """One per call, in order. An invalid answer is asked again once, and so takes two."""
        self._script.extend(answers)

    def always(self, answer):
        """Given whenever the script is empty."""
        self._standing = answer

    def fails(self, outcome=Outcome.QUOTA):
        self.always(outcome)

    def missing(self):
        return ""

    def complete(self, question, meter):
        self.questions.append(question)
        answer = self._script.popleft() if self._script else self._standing
        if answer is None:
            pytest.fail(f"The model was called with nothing scripted:\n{question.prompt[:1500]}")
        if callable(answer):
            answer = answer(question.prompt)
        if isinstance(answer, Outcome):
            raise Failure(answer)
        if isinstance(answer, Searched):
            meter.searches, meter.urls, answer = 1, list(answer.urls), answer.answer
        if isinstance(answer, Answer):
            return answer.model_dump_json()
        return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


@pytest.fixture
def model(db, monkeypatch):
    """Switches a scripted provider on for every agent."""
    scripted = ScriptedModel()
    monkeypatch.setitem(PROVIDERS, scripted.name, scripted)
    chains = {agent: [Link(provider=scripted.name)] for agent in AGENTS}
    Routing(switched_on={scripted.name}, chains=chains).save()
    return scripted
