"""On PYTHONPATH, runs a process's clock ahead by the seconds in the file $CLOCK_SHIFT_FILE, and follows changes."""

import os
import threading
import time
from pathlib import Path

import time_machine

FILE = Path(os.environ["CLOCK_SHIFT_FILE"])


def follow(traveller, shift):
    while FILE.exists():
        wanted = float(FILE.read_text())
        if wanted != shift:
            traveller.shift(wanted - shift)
            shift = wanted
        time.sleep(0.1)


first = float(FILE.read_text())
traveller = time_machine.travel(time.time() + first).start()
time.time()  # the shifted clock starts ticking at its first reading
threading.Thread(target=follow, args=(traveller, first), daemon=True).start()
