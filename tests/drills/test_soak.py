import json
import os
import subprocess
import sys

import pytest

from drills.soak import audit, gauges
from installation import jobs
from tests.isolation import ROOT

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
