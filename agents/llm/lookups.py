"""Running the tools that a model asks for: the same limits and the same record on every provider."""

import json
import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from agents.llm.answers import InvalidAnswer
from agents.llm.prompts import render
from agents.llm.providers.base import Meter, Question, Tool
from installation import secrets
from installation.problems import Problem

MOST_LOOKUPS = 8
MOST_TURNS = MOST_LOOKUPS + 2  # one to be told that none is left, and one to answer
LONGEST_RESULT, LONGEST_LOGGED_ARGUMENTS = 12_000, 500
NONE_LEFT = f"All {MOST_LOOKUPS} look-ups are used. Answer from what you have."
CUT = "\n[Cut here: ask for less.]"

log = logging.getLogger(__name__)


class Result(NamedTuple):
    text: str
    failed: bool = False


def look_up(tools: Iterable[Tool], name: str, arguments: Any) -> Result:
    """`arguments` is JSON, as text or parsed. Whatever goes wrong is told to the model, which can go on."""
    if not (tool := next((each for each in tools if each.name == name), None)):
        return Result("There is no such tool.", failed=True)
    try:
        text, failed = tool.read(**dict(tool.arguments.parse(_as_text(arguments)))), False
    except (InvalidAnswer, Problem) as fault:
        text, failed = str(fault), True
    except Exception:
        log.exception("The tool %s failed", name)
        text, failed = "The tool failed. Say that this could not be looked up.", True
    text = storable(text)
    return Result(text if len(text) <= LONGEST_RESULT else text[: LONGEST_RESULT - len(CUT)] + CUT, failed)


def look_up_for(question: Question, meter: Meter, name: str, arguments: Any) -> Result:
    """Counted against the call's limit, and kept with its record."""
    if len(meter.lookups) >= MOST_LOOKUPS:
        return Result(NONE_LEFT, failed=True)
    result = look_up(question.tools, name, arguments)
    name, given = (storable(each)[:LONGEST_LOGGED_ARGUMENTS] for each in (name, _as_text(arguments)))
    failure = {"failed": "yes"} if result.failed else {}
    meter.lookups.append({"tool": name, "arguments": given, "result": result.text} | failure)
    return result


def unaided(question: Question, meter: Meter) -> Question:
    """For a model that cannot call tools: code makes the look-ups that the caller foresaw."""
    for name, arguments in question.foreseen:
        look_up_for(question, meter, name, arguments)
    return without_tools(question, meter.lookups)


def without_tools(question: Question, made: list[dict[str, str]]) -> Question:
    """The question with the look-ups made so far written into its prompt."""
    if not question.tools:
        return question
    prompt = render("after_lookups.txt", prompt=question.prompt, lookups=made)
    return replace(question, prompt=prompt, tools=(), foreseen=())


def storable(text: str) -> str:
    return secrets.redact(text).replace("\0", "").encode(errors="replace").decode()


def _as_text(arguments: Any) -> str:
    if not arguments:
        return "{}"
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
