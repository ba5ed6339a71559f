"""Celery only wakes things: the work itself is a database row, so a lost message loses nothing."""

import os
from datetime import datetime, timedelta
from typing import Any

from celery import Celery
from celery.beat import Scheduler
from celery.schedules import crontab
from django.conf import settings

from trading_room.work.registry import queue_of, routines

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "trading_room.settings")

REDIS_OPTIONS = {"socket_connect_timeout": 3, "socket_timeout": 15}
# Four workers asking more often would be much of an idle room's CPU.
MEMORY_OPTIONS = {"polling_interval": 0.2}


def new_app() -> Celery:
    # Django's Celery fixup would run the system checks and close connections from the wrong threads.
    made = Celery(
        "trading_room", broker=settings.REDIS_URL or "memory://localhost/", fixups=[], set_as_current=False
    )
    made.conf.update(
        timezone=settings.TIME_ZONE,
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_prefetch_multiplier=0,  # a worker without an event loop stalls on a limit
        broker_transport_options=REDIS_OPTIONS if settings.REDIS_URL else MEMORY_OPTIONS,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    return made


app = new_app()
app.set_default()


@app.task(name="run_job")
def run_job(job_id: int) -> None:
    from trading_room.work import runner

    with runner.own_connection():
        runner.run(job_id)


@app.task(name="start_routine")
def start_routine(kind: str) -> None:
    from installation import jobs
    from trading_room.work import runner

    with runner.own_connection():
        jobs.enqueue(kind)


def wake(job_id: int, kind: str) -> None:
    run_job.apply_async((job_id,), queue=queue_of(kind))


class Beat(Scheduler):
    """When the clock is set back, the stock scheduler runs nothing until it has caught up."""

    _ticked_at: datetime | None = None

    def tick(self, *args: Any, **kwargs: Any) -> float:
        now = self.app.now()
        if self._ticked_at and now < self._ticked_at - timedelta(seconds=10):
            for entry in self.schedule.values():
                entry.last_run_at = now - timedelta(days=1)  # due at once, as at start-up
            self.populate_heap()
        self._ticked_at = now
        return super().tick(*args, **kwargs)


def on_multiples_of(minutes: int) -> crontab:
    if minutes < 60:
        return crontab(minute=f"*/{minutes}")
    return crontab(minute=0, hour=f"*/{minutes // 60}")


def beat_schedule() -> dict[str, dict[str, object]]:
    return {
        work.kind: {
            "task": start_routine.name,
            "args": (work.kind,),
            "schedule": on_multiples_of(work.minutes),
            "options": {"queue": work.queue},
        }
        for work in routines()
    }
