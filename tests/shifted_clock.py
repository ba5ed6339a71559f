"""Runs the product with its wall clock shifted: `python -m tests.shifted_clock FILE up`.

FILE holds the seconds to add to the real time, and may be rewritten while the product runs.
"""

import sys
import threading
import time
from datetime import datetime
from pathlib import Path

import time_machine

from installation.clock import KST


class ShiftedClock:
    """The test's side: `now` for its fakes, and `program` for `Installation`."""

    def __init__(self, file, moment):
        self.file = file
        self.program = (sys.executable, "-m", "tests.shifted_clock", file)
        self.move_to(moment)

    def now(self):
        return datetime.fromtimestamp(time.time() + self.offset, KST)

    def move_to(self, moment):
        self.offset = moment.timestamp() - time.time()
        self.file.with_suffix(".new").write_text(str(self.offset))
        self.file.with_suffix(".new").replace(self.file)


def follow(file):
    offset = float(file.read_text())
    traveller = time_machine.travel(time.time() + offset).start()

    def keep_up(offset):
        while True:
            time.sleep(0.05)
            if (wanted := float(file.read_text())) != offset:
                traveller.shift(wanted - offset)
                offset = wanted

    threading.Thread(target=keep_up, args=[offset], daemon=True).start()


if __name__ == "__main__":
    from trading_room.cli import main

    follow(Path(sys.argv.pop(1)))
    main()
