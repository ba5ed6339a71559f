"""Celery's workers and beat, and the long-running services, each in a thread of this process."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial

from celery.beat import EmbeddedService
from django.conf import settings

from installation import jobs
from trading_room.celery import Beat, app, beat_schedule, new_app
from trading_room.work import runner
from trading_room.work.registry import Queue, routines, services

THREADS: dict[Queue, int] = {"orders": 2, "market": 3, "data": 3, "models": 4}
SWEEP_SECONDS = 10
ORDER_POLL_SECONDS = 2
RESTART_SECONDS = 5
GRACE_SECONDS = 5

log = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.threads: list[threading.Thread] = []

    def start_workers(self, queues: Iterable[Queue]) -> None:
        app.finalize()  # or the first threads race to bind its lazy tasks, and a wake-up is lost
        for queue in queues:
            self._start_worker(queue)
            if queue == "orders" and settings.REDIS_URL:  # a cancel or an alarm must not need Redis
                self._keep_running("order_poll", partial(runner.drain, [queue]), pause=ORDER_POLL_SECONDS)
        self._keep_running("sweep", runner.sweep, pause=SWEEP_SECONDS)

    def start_beat(self) -> None:
        for work in routines():
            jobs.enqueue(work.kind)
        app.conf.beat_schedule = beat_schedule()
        # Its sleep does not count the time a laptop was shut, so it must be short.
        EmbeddedService(app, thread=True, scheduler_cls=Beat, max_interval=5).start()

    def start_services(self) -> None:
        for name, run in services().items():
            self._keep_running(name, partial(run, self.stopping), pause=RESTART_SECONDS)

    def stop(self) -> None:
        """Give running jobs a moment to end. Any that do not are run again at the next start."""
        self.stopping.set()
        runner.stop_taking_jobs()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and (runner.is_busy() or any(t.is_alive() for t in self.threads)):
            time.sleep(0.05)

    def _start_worker(self, queue: Queue) -> None:
        # An app remembers one choice of queues, so workers sharing it would all reconnect to the last one.
        worker = new_app().WorkController(
            hostname=f"{queue}-{os.getpid()}@localhost",
            queues=[queue],
            pool_cls="threads",
            concurrency=THREADS[queue],
            use_eventloop=False,  # there is only one in a process
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        threading.Thread(target=self._vital, args=(worker.start,), name=queue, daemon=True).start()

    def _vital(self, run: Callable[[], None]) -> None:
        """A room that shows pages but sends no orders is worse than one that is plainly down."""
        try:
            run()
        finally:
            log.critical("the %s worker ended; stopping", threading.current_thread().name)
            os._exit(1)

    def _keep_running(self, name: str, run: Callable[[], object], pause: float) -> None:
        def loop() -> None:
            while not self.stopping.is_set():
                try:
                    with runner.own_connection():
                        run()
                except Exception:
                    log.exception("%s failed, and starts again in %s s", name, pause)
                self.stopping.wait(pause)

        self.threads.append(threading.Thread(target=loop, name=name, daemon=True))
        self.threads[-1].start()
