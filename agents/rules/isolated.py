"""The owner's rule files run in a process of their own, so one that never returns or crashes stops nothing else."""

import inspect
import multiprocessing
import os
import runpy
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.rules.protocol import BrokenRule, Sides, Values

LIMIT_SECONDS = 30.0  # to load a file, and for one stock's signals
START_SECONDS = 120.0
REST_SECONDS = 600.0  # after an overrun, so that every plan and page does not wait for it again


class Heading(NamedTuple):
    label: str
    defaults: dict[str, float]
    limits: dict[str, list[float]]


class RuleFile(NamedTuple):
    path: Path
    source: bytes  # so that an edited file is another one

    def heading(self) -> Heading:
        return _host.ask(self, _heading, {})

    def signals(self, bars: Any, /, **values: float) -> Sides:
        return _host.ask(self, _signals, values, bars)

    def broken(self, cause: str) -> BrokenRule:
        return BrokenRule(
            f"규칙 파일 rules/{self.path.name}에 오류가 있습니다({' '.join(cause.split())[:200]})."
        )


def give_way() -> None:
    """For a child process: it yields to the room's own work, and ends with the process that started it."""

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    if hasattr(os, "nice"):
        os.nice(5)
    threading.Thread(target=follow, daemon=True).start()


class _Host:
    """Started at the first question, and again after it was lost."""

    def __init__(self) -> None:
        self.turn = threading.Lock()
        self.process: Any = None
        self.resting: dict[object, float] = {}

    def ask(self, file: RuleFile, work: Callable[..., Any], values: Values, *given: Any) -> Any:
        key, overrun = (file, *values.items()), f"{LIMIT_SECONDS:g}초 안에 끝나지 않았습니다"
        with self.turn:
            if time.monotonic() < self.resting.get(key, 0):
                raise file.broken(overrun)
            try:
                if not (self.process and self.process.is_alive()):
                    self._start()
                self.line.send((file, work, values, given))
                answer, cause = self._receive(LIMIT_SECONDS)
            except BaseException as error:
                self._stop()  # or its late answer would be taken for the next question's
                if isinstance(error, TimeoutError):
                    self.resting[key] = time.monotonic() + REST_SECONDS
                    raise file.broken(overrun) from None
                if isinstance(error, EOFError | OSError):
                    raise file.broken("실행하던 프로세스가 종료됐습니다") from None
                raise
        if cause:
            raise file.broken(cause)
        return answer

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.line, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
        self.process = process
        self._receive(START_SECONDS)

    def _receive(self, seconds: float) -> Any:
        if not self.line.poll(seconds):
            raise TimeoutError
        return self.line.recv()

    def _stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.join()
        self.process = None


_host = _Host()


# The rest runs in the child.


def _serve(line: Any) -> None:
    give_way()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # a rule's prints must not end up in a command's JSON
    with suppress(EOFError, OSError):
        line.send(None)
        while True:
            file, work, values, given = line.recv()
            try:
                reply = work(_names(file), *given, **values), ""
            except BaseException as error:
                reply = None, _cause(error, file.path)
            line.send(reply)


@lru_cache(maxsize=32)
def _names(file: RuleFile) -> dict[str, Any]:
    return {"LABEL": file.path.stem, "LIMITS": {}} | runpy.run_path(str(file.path))


def _heading(names: dict[str, Any]) -> Heading:
    if not callable(names.get("signals")):
        raise BrokenRule("signals(bars, ...) 함수가 없습니다")
    taken = list(inspect.signature(names["signals"]).parameters.values())[1:]
    if any(type(each.default) not in (int, float) for each in taken):
        raise BrokenRule("signals의 bars 뒤 인자에는 모두 숫자 기본값이 있어야 합니다")
    return Heading(
        str(names["LABEL"])[:30],
        {each.name: each.default for each in taken},
        {str(name): [*map(float, ends[:2])] for name, ends in names["LIMITS"].items()},
    )


def _signals(names: dict[str, Any], bars: Any, /, **values: float) -> Sides:
    sides = np.asarray(names["signals"](bars[:], **values))  # the slice is read-only again
    if sides.shape != (len(bars),) or not np.isin(sides, (-1, 0, 1)).all():
        raise BrokenRule("signals는 봉마다 1, -1, 0 중 하나를 돌려줘야 합니다")
    return sides.astype(np.int8)


def _cause(error: BaseException, path: Path) -> str:
    if isinstance(error, BrokenRule):
        return str(error)
    lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)]
    return f"{f'{lines[-1]}행, ' if lines else ''}{type(error).__name__}: {error}"
