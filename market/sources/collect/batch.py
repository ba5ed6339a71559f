"""One request for each of many tickers: a few at a time, paced, and given up early if the source is down."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from market.sources import health
from market.sources.http import Outage, Refused, Unreachable
from market.sources.preferences import DataPreferences

Reply = TypeVar("Reply")

WORKERS = 8


class Batch(Generic[Reply]):
    """Iterate for (ticker, reply). `fetch` runs in threads and must not use the database.

    A few failures belong to their tickers, and are left in `missing`. When most fail, the `canary` (a ticker
    that always has data) tells whether the source itself is down; that is left in `outage`, and recorded.
    """

    def __init__(
        self,
        source: health.Source,
        fetch: Callable[[str], Reply],
        tickers: Iterable[str],
        canary: str | None,
        pace: float = 1,
    ) -> None:
        self._source, self._fetch, self._canary = source, fetch, canary
        self._pace = pace  # as a part of the owner's requests a second
        self._waiting = deque(tickers)
        self.missing: dict[str, Outage] = {}
        self.outage: Outage | None = None

    @property
    def unasked(self) -> list[str]:
        """Those that time, or an outage, left out."""
        return list(self._waiting)

    def within(self, seconds: float) -> Iterator[tuple[str, Reply]]:
        """No request starts after `seconds`."""
        if not self._waiting:
            return
        answered = 0
        streak: list[Outage] = []
        for ticker, future in self._finished(time.monotonic() + seconds):
            try:
                reply = future.result()
            except Outage as failure:
                self.missing[ticker] = failure
                streak.append(failure)
                if len(streak) == WORKERS and not self.outage:
                    self.outage, streak = self._diagnose(failure), []
            else:
                answered, streak = answered + 1, []
                yield ticker, reply
        if not self.outage and len(self.missing) > answered:
            self.outage = self._diagnose(next(reversed(self.missing.values())))
        if self.outage:
            self.missing = {}
        if answered or self.missing or self.outage:
            health.record(self._source, self.outage)

    def _finished(self, deadline: float) -> Iterator[tuple[str, Future[Reply]]]:
        interval = 1 / (DataPreferences.load().requests_per_second * self._pace)
        next_start = time.monotonic() - WORKERS * interval  # the first few go at once
        running: dict[Future[Reply], str] = {}
        # Each batch has its own threads, so a small one never queues behind a large one.
        with ThreadPoolExecutor(WORKERS, "fetch") as pool:
            while True:
                while (
                    self._waiting
                    and len(running) < WORKERS
                    and not self.outage
                    and time.monotonic() < deadline
                ):
                    time.sleep(max(0, next_start - time.monotonic()))
                    next_start = max(next_start, time.monotonic() - WORKERS * interval) + interval
                    ticker = self._waiting.popleft()
                    running[pool.submit(self._fetch, ticker)] = ticker
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future

    def _diagnose(self, failure: Outage) -> Outage | None:
        throttled = isinstance(failure, Refused) and failure.status == 429
        if throttled or isinstance(failure, Unreachable) or not self._canary:
            return failure
        try:
            self._fetch(self._canary)
        except Outage:
            return failure
        return None
