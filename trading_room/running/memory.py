"""The defaults of the runtime that do not suit a process which runs for months."""

import ctypes
import gc
import platform

M_ARENA_MAX = -8  # from glibc's malloc.h


def tune() -> None:
    """Call it before any thread starts."""
    # Looking for cycles after every 700 new objects slows start-up and long pages.
    gc.set_threshold(20_000)
    # glibc gives threads heaps of their own, each of which keeps its largest size. Python's take turns anyway.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def settle() -> None:
    """Once start-up is over, keep the pauses for collecting garbage too short for a request to notice."""
    gc.freeze()  # or one takes 60 ms, to search every imported module
    gc.set_threshold(5_000)
