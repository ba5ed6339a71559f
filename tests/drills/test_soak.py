import json
import os
import subprocess
import sys
from datetime import timedelta
from random import Random
from types import SimpleNamespace

import pytest

from approvals.core.conditions import Trigger
from drills.soak import audit, gauges
from drills.soak.elsewhere import Elsewhere
from installation import clock, jobs
from ledger.terms import Mode
from market.money import Money
from tests.approvals.test_standing_orders import stand
from tests.isolation import ROOT
from tests.scene import MONDAY, SAMSUNG, Scene, scene  # noqa: F401

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="the drill reads /proc")
STEADY = gauges.Reading(megabytes=200, objects=200_000, threads=7, descriptors=17)


@pytest.mark.skipif("DATABASE_URL" in os.environ, reason="the drill brings its own database")
@needs_proc
def test_one_day_of_the_soak_drill():
    command = [sys.executable, "-m", "drills.soak", "--days", "1", "--seed", "6"]  # its faults begin at once
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert report["injected"] and report["activity"]["fills"]


@pytest.mark.parametrize("name", gauges.Reading._fields)
def test_growth_is_a_fault_only_after_the_warm_up(name):
    grown = STEADY._replace(**{name: getattr(STEADY, name) + getattr(gauges.ALLOWED_GROWTH, name) + 1})
    assert not list(gauges.faults([STEADY, *[grown] * 20]))
    (fault,) = gauges.faults([*[STEADY] * 20, grown])
    assert fault.startswith(name)


@needs_proc
def test_the_gauge_sees_memory_that_is_kept():
    before = gauges.read()
    kept = b"x" * 100 * 2**20
    assert gauges.read().megabytes - before.megabytes > len(kept) / 2**20 / 2


def test_a_job_left_behind_and_a_feature_that_never_ran_are_faults(db):
    assert not list(audit.stuck())
    jobs.enqueue("scan")
    assert list(audit.stuck()) == ["1 jobs are left: [('scan', 'pending', '')]"]
    assert "there were no reviews" in audit.idle(audit.activity(), days=60)


def test_a_trigger_that_nobody_meets_and_a_term_that_nobody_ends_are_faults(scene):  # noqa: F811
    stand(scene, Trigger.BUY_BELOW, 69_000)
    triggers = audit.Triggers(lambda ticker: Money(68_000))
    for faults in (0, 0, 1):
        triggers.check()
        assert len(triggers.faults) == faults
    clock.simulate(clock.now() + timedelta(days=31))
    triggers.check()
    assert len(triggers.faults) == 2


@pytest.mark.parametrize(("hour", "faults"), [(22, 1), (23, 0)])
def test_a_us_order_before_the_bell_is_a_fault(hour, faults):
    kis = SimpleNamespace(us=SimpleNamespace(orders=[SimpleNamespace(at=clock.at(MONDAY, hour))]))
    assert len(list(audit.outside_hours(kis))) == faults


def test_a_trade_that_a_tracked_book_lacks_is_a_fault(db, request):
    request.addfinalizer(lambda: clock.simulate(None))
    Scene(Mode.KIS_LIVE)
    elsewhere = Elsewhere(Random(1))
    assert not list(elsewhere.faults())
    elsewhere.shares[SAMSUNG] += 1
    assert len(list(elsewhere.faults())) == 1
