import json
import os
import subprocess
import sys

import pytest

from tests import services
from tests.isolation import ROOT

pytestmark = pytest.mark.skipif("DATABASE_URL" in os.environ, reason="the drill brings its own database")
needs_services = pytest.mark.skipif(not services.are_installed(), reason="needs PostgreSQL and Redis")


@pytest.mark.parametrize(
    "options", [["--kills", "8"], pytest.param(["--kills", "4", "--server"], marks=needs_services)]
)
def test_the_short_crash_drill(options):
    command = [sys.executable, "-m", "drills.crash", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert sum(report["kills"].values()) == int(options[1]) and report["orders_at_broker"]
    assert report["us_orders_at_broker"] or "--server" in options
    assert set(report["restarts"]) == ({"postgres", "redis"} if "--server" in options else set())
