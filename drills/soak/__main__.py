"""python -m drills.soak [--days 60] [--seed 1] [--step 60]"""

import argparse
import json
import os
import sys

import django

from tests.isolation import isolate
from trading_room.running import memory


def main() -> int:
    parser = argparse.ArgumentParser(description="Run everything together on a moved clock, with faults.")
    parser.add_argument("--days", type=int, default=60, help="trading days")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--step", type=int, choices=(1, 5, 30, 60), default=60, help="minutes, in session")
    options = parser.parse_args()
    if options.days < 1:
        parser.error("--days must be at least 1")
    if sys.platform != "linux":
        parser.error("the drill reads /proc, so it needs Linux")

    isolate()
    memory.tune()  # as every command does
    os.environ.pop("DATABASE_URL", None)
    os.environ["DJANGO_SETTINGS_MODULE"] = "trading_room.settings"
    django.setup()
    from drills.soak.drill import run

    report = run(options.days, options.seed, options.step)
    print(json.dumps(report, ensure_ascii=False, indent=2))
    return 1 if report["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
