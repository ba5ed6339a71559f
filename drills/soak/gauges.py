"""What the process holds at the end of each day, and how much of it may grow."""

import ctypes
import gc
import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

WARM_UP_DAYS = 12  # by then the first weekly and monthly reports have loaded their libraries


class Reading(NamedTuple):
    megabytes: float
    objects: int
    threads: int
    descriptors: int


ALLOWED_GROWTH = Reading(megabytes=15, objects=15_000, threads=4, descriptors=8)


def read() -> Reading:
    gc.collect()
    ctypes.CDLL("libc.so.6").malloc_trim(0)  # freed memory that glibc keeps for later is no leak
    # Not the whole RSS: a busy system takes back the pages of libraries, and that would hide a leak.
    own = re.findall(r"(?:RssAnon|VmSwap):\s*(\d+) kB", Path("/proc/self/status").read_text())
    megabytes = round(sum(map(int, own)) / 1024, 1)
    return Reading(
        megabytes, len(gc.get_objects()), threading.active_count(), len([*Path("/proc/self/fd").iterdir()])
    )


def faults(daily: Sequence[Reading]) -> Iterator[str]:
    if warm := daily[WARM_UP_DAYS - 1 :]:
        for name, allowed, values in zip(
            Reading._fields, ALLOWED_GROWTH, zip(*warm, strict=True), strict=True
        ):
            if max(values) - values[0] > allowed:
                yield f"{name} grew from {values[0]} to {max(values)} after the warm-up; {allowed} is allowed"
