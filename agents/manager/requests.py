"""The owner's "do it now". It is the routine's own job, so that the two never run side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from django.db import transaction

from installation import changes, state, tasks

Task = Literal["review", "discovery"]


@transaction.atomic
def make(task: Task) -> None:
    state.put(f"manager.requested.{task}", True)
    {"review": tasks.REVIEW, "discovery": tasks.DISCOVERY}[task].enqueue()
    changes.announce(task)


def is_open(task: Task) -> bool:
    return bool(state.get(f"manager.requested.{task}"))


@contextmanager
def serving(task: Task) -> Iterator[bool]:
    """Yield whether the owner asked. Asking again meanwhile joins the run under way."""
    asked = is_open(task)
    try:
        yield asked
    finally:
        if asked:
            state.put(f"manager.requested.{task}", False)
            changes.announce(task)
