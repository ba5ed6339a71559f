"""python -m drills.crash [--kills 200] [--seed 1] [--server]"""

import argparse
import json
import os
import sys
from contextlib import ExitStack

import django

from tests.isolation import isolate
from tests.services import Postgres, Redis


def main() -> int:
    parser = argparse.ArgumentParser(description="Kill the product while it approves and fills.")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--server", action="store_true", help="on a throwaway PostgreSQL and Redis, restarted too"
    )
    options = parser.parse_args()

    isolate()
    os.environ.pop("DATABASE_URL", None)
    os.environ["DJANGO_SETTINGS_MODULE"] = "trading_room.settings"
    with ExitStack() as stack:
        services = {}
        if options.server:
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            os.environ.update(DATABASE_URL=postgres.url, REDIS_URL=redis.url)
            services = {"postgres": postgres, "redis": redis}
        django.setup()
        from drills.crash.drill import run

        report = run(options.kills, options.seed, services)
    print(json.dumps(report, ensure_ascii=False, indent=2))
    return 1 if report["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
