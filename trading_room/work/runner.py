"""Runs job rows, and gives the jobs of a dead worker back to the queue."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event

from django.db import connection
from django.utils import timezone

from installation import changes, jobs
from installation.models import Job
from installation.problems import Problem
from trading_room.work.registry import Queue, known_work, queue_of

ABANDONED_AFTER = timedelta(seconds=45)

log = logging.getLogger(__name__)
_running: set[int] = set()
_stopping = Event()


@contextmanager
def own_connection() -> Iterator[None]:
    """Background threads reconnect for each piece of work, and so outlive a database restart."""
    try:
        yield
    finally:
        connection.close()


def run(job_id: int, *, reraise: bool = False) -> bool:
    """Run the job unless another worker has it. Returns whether it ran here."""
    job = None if _stopping.is_set() else jobs.claim(job_id)
    if job is None:
        return False
    _running.add(job_id)
    try:
        known_work()[job.kind].run(**job.payload)
    except Exception as error:
        log.exception("job %s failed", job.kind)
        jobs.finish(job, str(error) if isinstance(error, Problem) else f"{type(error).__name__}: {error}")
        if reraise:
            raise
    else:
        jobs.finish(job)
    finally:
        _running.discard(job_id)
    changes.announce(f"job.{job.kind}")
    return True


def drain(queues: Iterable[Queue]) -> int:
    wanted = set(queues)
    total = 0
    while True:
        pending = jobs.in_state(Job.State.PENDING)
        ran = sum(run(job_id, reraise=True) for job_id, kind in pending if queue_of(kind) in wanted)
        if not ran:
            return total
        total += ran


def sweep() -> None:
    """Vouch for this process's jobs, however long they take, then wake whatever nobody vouches for."""
    alive = _running.copy()
    Job.objects.filter(pk__in=alive).update(started_at=timezone.now())
    jobs.sweep(ABANDONED_AFTER, alive)  # the clock may jump between these two lines


def stop_taking_jobs() -> None:
    _stopping.set()


def is_busy() -> bool:
    return bool(_running)
