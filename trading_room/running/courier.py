"""Messages through Redis are only hints, so nobody waits long for one to go."""

import logging
import threading
from collections.abc import Callable, Hashable

PATIENCE_SECONDS = 0.2

log = logging.getLogger(__name__)


class Courier:
    """Delivers in a thread. The sender waits a moment, so that a short command's hint leaves before it exits."""

    def __init__(self, deliver: Callable[..., object]) -> None:
        self._deliver = deliver
        self._lock = threading.Lock()
        self._waiting: dict[tuple[Hashable, ...], None] = {}  # in order, and equal hints go once
        self._busy = False

    def send(self, *hint: Hashable) -> None:
        with self._lock:
            self._waiting[hint] = None
            if self._busy:
                return
            self._busy = True
        thread = threading.Thread(target=self._empty, name="courier", daemon=True)
        thread.start()
        thread.join(PATIENCE_SECONDS)

    def _empty(self) -> None:
        while True:
            with self._lock:
                hints, self._waiting = self._waiting, {}
                self._busy = bool(hints)
            if not hints:
                return
            try:
                for hint in hints:
                    self._deliver(*hint)
            except Exception as error:  # the sweep wakes jobs again, and pages refresh at the next change
                log.warning("Redis did not take a message: %r", error)
