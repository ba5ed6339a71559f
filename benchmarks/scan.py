"""The CPU that one scan of 438 plans takes, with three weeks of bars each, 30 anchors and 30 holdings.

Quotes come from the stored bars and the agents use their rules, so no network or model time is in it.
"""

import statistics
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from benchmarks.figures import scratch_installation, show
from benchmarks.replay import bars

PLANS, HELD, DAYS, SCANS = 438, 30, 16, 20


def main(folder: Path) -> bool:
    scratch_installation()
    from agents.models import SignalRow
    from agents.scan import judging, live
    from approvals import door, intake
    from approvals.execution.opening import open_account
    from installation import clock
    from ledger.sizing import By, Intent
    from ledger.terms import Plan, Side
    from market import store
    from market.files.intraday import read_bars

    codes = bars.write(folder / "bars.parquet", PLANS, DAYS)
    store.save_bars(stored := read_bars(folder / "bars.parquet"))
    moments = [stored[codes[0]].end_of(index) for index in range(-SCANS - 10, -9)]
    clock.simulate(moments[0])
    open_account(cash=10**9, plans=[Plan(code, Decimal(2 if code in codes[:HELD] else 0)) for code in codes])
    intents = tuple(Intent(code, Side.BUY, By.WEIGHT, Decimal(1)) for code in codes[:HELD])
    intake.submit(intake.Draft(intake.Kind.TRADE, intake.Author.OWNER, "", intents=intents))
    with door.deciding([1]) as desk:
        door.approve(desk, {1: 1}, "web")
    seconds = []
    for moment in moments:
        clock.simulate(moment)
        started = time.process_time()
        live.scan()
        judging.judge_waiting()
        seconds.append(time.process_time() - started)
    warm = seconds[1:]  # the first also imports the libraries
    figure = f"median {statistics.median(warm):.2f} s, worst {max(warm):.2f} s, {SignalRow.objects.count()} signals"
    return show(f"One scan of {PLANS} plans (1 s of CPU)", figure, max(warm) <= 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
