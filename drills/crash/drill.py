"""The rounds: start the product, let it work, and strike."""

import logging
import os
import random
import time
import warnings
from collections import Counter
from datetime import date, timedelta
from itertools import islice
from typing import Any

import time_machine
from django.conf import settings
from django.db import connections

from approvals.core.orders import ACTIVE
from approvals.execution.broker import reconciling
from approvals.models import Decision, OrderRow
from drills.crash import audit
from drills.crash.victims import Approval, Life
from drills.crash.world import World, settle_unknown
from installation import changes, clock, jobs
from installation.models import Job
from ledger.models import BookEntry
from tests.fakes.kis import FakeKis
from trading_room.apps import _tell_open_pages, wake_worker
from trading_room.running import background
from trading_room.upkeep.database import migrate
from trading_room.work import runner
from trading_room.work.registry import known_work

AIMED_AT_THE_SEND = 0.25
KILLS_PER_RESTART = 10
MOST_CALM_ROUNDS = 24
ENOUGH_TO_TRIGGER = 30  # kills


def run(kills: int, seed: int, services: dict[str, Any]) -> dict[str, Any]:
    _preload()
    started = time.monotonic()
    with (
        time_machine.travel(clock.at(date(2026, 12, 21), 13).timestamp()) as traveller,
        FakeKis(now=clock.now) as kis,
    ):
        os.environ.update(kis.env)
        drill = Drill(World(kis, traveller, random.Random(seed)))
        drill.undisturbed(drill.world.turn())
        restarts = 0
        gap = min(KILLS_PER_RESTART, kills // 2)
        while drill.kills.total() < kills:
            if services and drill.kills.total() >= restarts * gap:
                name = sorted(services)[restarts % len(services)]
                restarts += drill.restart(name, services[name])
            drill.kill()
        drill.calm_down()
        failed_jobs = [f"job {job.kind} failed: {job.error}" for job in Job.objects.exclude(error="")]
        triggered = Decision.objects.filter(action="triggered").count()
        idle = ["no standing order was triggered"] * (kills >= ENOUGH_TO_TRIGGER and not triggered)
        return {
            "kills": dict(drill.kills),
            "restarts": dict(drill.restarts),
            "orders_left_by_kills": dict(drill.left),
            "approvals": Decision.objects.filter(action="approved").count(),
            "triggered": triggered,
            "orders_at_broker": len(kis.orders) + len(kis.us.orders),
            "us_orders_at_broker": len(kis.us.orders),
            "order_outcomes": dict(Counter(OrderRow.objects.values_list("state", flat=True))),
            "fills": BookEntry.objects.exclude(order=None).count(),
            "seconds": round(time.monotonic() - started),
            "faults": audit.faults(kis, drill.acknowledged) + failed_jobs + drill.errors + idle,
        }


def _preload() -> None:
    import celery.apps.worker
    import celery.concurrency.thread
    import celery.worker.consumer  # noqa: F401

    warnings.filterwarnings("ignore", ".*fork.*", DeprecationWarning)
    logging.disable(logging.CRITICAL)  # failed jobs are read from the database instead
    # Neither a connection to Redis nor a lock held by the thread that carries hints may be inherited.
    jobs.job_ready.disconnect(wake_worker)
    changes.changed.disconnect(_tell_open_pages)
    # The product waits most of a minute to retake a dead worker's job; only the waiting is shortened.
    runner.ABANDONED_AFTER, background.SWEEP_SECONDS = timedelta(seconds=5), 1
    migrate()
    known_work()


class Drill:
    def __init__(self, world: World) -> None:
        self.world, self.chance = world, world.chance
        self.lengths: list[int] = []  # of whole rounds, in SQL statements
        self.kills: Counter[str] = Counter()
        self.restarts: Counter[str] = Counter()
        self.left: Counter[str] = Counter()
        self.acknowledged: Counter[int] = Counter()
        self.errors: list[str] = []

    def undisturbed(self, approvals: list[Approval]) -> None:
        life = Life(approvals)
        self.lengths.append(sum(1 for _ in life.statements()))
        self._bury(life)

    def kill(self) -> None:
        """A kill counts only if it finds the product at work."""
        life, kis = Life(self.world.turn()), self.world.kis
        victim = self.chance.choice(sorted(life.processes))
        if self.chance.random() < AIMED_AT_THE_SEND:
            hooks, struck = self.chance.choice([kis.before, kis.after]), []
            hooks["order-cash"] = hooks["us/order"] = lambda: struck.append(life.kill())
            list(life.statements())
            hooks.clear()
            self.kills["at the send"] += len(struck[:1])
        elif self._reach_random_moment(life):
            life.kill(victim)
            self.kills[victim] += 1
            if settings.REDIS_URL:
                time.sleep(self.chance.uniform(0, 0.3))  # the other process carries on without it
        self._bury(life)
        self.left.update(OrderRow.objects.filter(state__in=ACTIVE).values_list("state", flat=True))
        self.errors += Job.objects.filter(error__regex=r"^\w+: ").values_list("error", flat=True)

    def restart(self, name: str, service: Any) -> bool:
        """Pull the service from under the running product, which has to find its way back unaided."""
        life = Life(self.world.turn())
        if at_work := self._reach_random_moment(life):
            service.stop()
            service.start()
            self.restarts[name] += 1
            list(life.statements())
        self._bury(life)
        Job.objects.filter(error__regex="^(Operational|Interface)Error").delete()  # as the next success would
        return at_work

    def calm_down(self) -> None:
        self.world.kis.recover()
        for _ in range(MOST_CALM_ROUNDS):
            was_quiet = not OrderRow.objects.filter(state__in=ACTIVE).exists()
            self.world.wait(310)
            settle_unknown(self.world.kis)
            self.world.decline_everything()
            reconciling.request()
            self.undisturbed([])
            if was_quiet and not self.world.tradable():
                break
        self.world.kis.us.settle()  # the won for the US buys leaves
        reconciling.request()
        self.undisturbed([])

    def _reach_random_moment(self, life: Life) -> bool:
        target = self.chance.randint(1, max(self.lengths))
        if sum(1 for _ in islice(life.statements(), target)) < target:
            return False
        time.sleep(self.chance.uniform(0, 0.005))
        return True

    def _bury(self, life: Life) -> None:
        life.end()
        self.acknowledged.update(life.acknowledged)
        connections.close_all()
