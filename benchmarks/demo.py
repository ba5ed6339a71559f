"""A real `demo` process: how long +하루 takes, on each of five days in a row, and so once over a weekend."""

import statistics
import sys
import time

from benchmarks.figures import show
from tests.isolation import isolate
from tests.processes import Installation, Owner

PRESSES, TARGET_SECONDS = 5, 3


def main() -> bool:
    samples = []
    with Installation(isolate()).serving("demo", "--port", 0) as server:
        owner = Owner(server)
        for _ in range(PRESSES):
            started = time.perf_counter()
            owner.submit("/demo/advance/", step="day").raise_for_status()
            samples.append(time.perf_counter() - started)
    median = statistics.median(samples)
    show("  each press", ", ".join(f"{each:.1f} s" for each in samples))
    figure = f"median {median:.1f} s, worst {max(samples):.1f} s"
    return show(f"The demo's +하루 ({TARGET_SECONDS} s)", figure, median <= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(not main())
