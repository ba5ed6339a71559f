"""Pending work as rows. A worker claims one by conditional UPDATE; the queue only wakes it."""

import hashlib
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, ParamSpec

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from installation import secrets
from installation.models import Job
from installation.queries import prepared

MOST_ATTEMPTS = 3

job_ready = Signal()  # sent after commit, with job_id and kind

P = ParamSpec("P")


@dataclass(frozen=True)
class Task(Generic[P]):
    """A kind of job, typed by its payload. `installation.tasks` lists them."""

    kind: str

    def enqueue(self, *unnamed: P.args, **payload: P.kwargs) -> None:
        enqueue(self.kind, *unnamed, **payload)

    def is_waiting(self) -> bool:
        return is_waiting(self.kind)


def task(kind: str) -> Callable[[Callable[P, None]], Task[P]]:
    """Make a task whose payload is the decorated stub's keywords."""
    return lambda stub: Task(kind)


def enqueue(kind: str, **payload: Any) -> None:
    """Ask for work. A request equal to one that has not started yet joins it."""
    fingerprint = hashlib.sha256(json.dumps([kind, payload], sort_keys=True).encode()).hexdigest()
    with transaction.atomic():
        # The row lock keeps a worker from starting the twin before the caller's own writes are visible.
        twin = (
            Job.objects.select_for_update().filter(fingerprint=fingerprint, state=Job.State.PENDING).first()
        )
        wake(twin or Job.objects.create(kind=kind, payload=payload, fingerprint=fingerprint))


def wake(job: Job) -> None:
    transaction.on_commit(lambda: job_ready.send_robust(None, job_id=job.pk, kind=job.kind))


def claim(job_id: int) -> Job | None:
    """The job, if this caller is the one to run it. It waits its turn behind an equal job that is running."""
    running_twin = Job.objects.filter(fingerprint=OuterRef("fingerprint"), state=Job.State.RUNNING)
    claimed = Job.objects.filter(~Exists(running_twin), pk=job_id, state=Job.State.PENDING).update(
        state=Job.State.RUNNING, started_at=timezone.now(), attempts=F("attempts") + 1
    )
    return Job.objects.filter(pk=job_id).first() if claimed else None


def finish(job: Job, error: str = "") -> None:
    """End a run. Only the latest failure of a job is kept, until the job next succeeds."""
    twins = Job.objects.filter(fingerprint=job.fingerprint)
    with transaction.atomic():
        twins.filter(state=Job.State.FAILED).delete()
        if error:
            twins.filter(pk=job.pk).update(state=Job.State.FAILED, error=secrets.redact(error))
        else:
            twins.filter(pk=job.pk).delete()
        for waiting in twins.filter(state=Job.State.PENDING):
            wake(waiting)


def note_progress(kind: str) -> None:
    """Long work that keeps what it has done is not what kills its workers, however often they are restarted."""
    Job.objects.filter(kind=kind, state=Job.State.RUNNING, attempts__gt=0).update(attempts=0)


def sweep(abandoned_after: timedelta, alive: Collection[int] = ()) -> None:
    """Wake every pending job, and those whose worker died. One that keeps killing its worker is given up."""
    now = timezone.now()  # a start in the future was stamped before the clock was set back
    others = Job.objects.filter(state=Job.State.RUNNING).exclude(pk__in=alive)
    abandoned = others.exclude(started_at__gt=now - abandoned_after, started_at__lte=now + abandoned_after)
    abandoned.filter(attempts__gte=MOST_ATTEMPTS).update(
        state=Job.State.FAILED, error="작업 도중 프로그램이 여러 번 종료됐습니다."
    )
    abandoned.update(state=Job.State.PENDING)
    for job in Job.objects.filter(state=Job.State.PENDING).order_by("pk"):
        wake(job)


def is_waiting(kind: str) -> bool:
    return bool(_unfinished(kind))


@prepared
def _unfinished(kind: str) -> QuerySet[Job, tuple[int]]:
    return Job.objects.filter(kind=kind).exclude(state=Job.State.FAILED).values_list("pk")[:1]


@prepared
def in_state(state: Job.State) -> QuerySet[Job, tuple[int, str]]:
    """Each one's id and kind, oldest first."""
    return Job.objects.filter(state=state).order_by("pk").values_list("pk", "kind")
