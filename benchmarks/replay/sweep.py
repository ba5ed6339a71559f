"""`python -m benchmarks.replay.sweep BARS`: 50 settings of `trend` on a daily file, beside the peers, each on one core.

backtesting.py takes minutes for all 50, so it runs three and its time is scaled up. Ours is the whole `sweep` command.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.figures import show
from benchmarks.replay.race import ROOT, peers_python, timed

SETTINGS = [(fast, slow) for fast in range(10, 51, 10) for slow in range(60, 196, 15)]
SAMPLE = [(20, 60), (30, 120), (40, 195)]


def main(bars: Path, folder: Path) -> bool:
    os.environ["TRADING_ROOM_HOME"] = str(folder / "home")
    command = [sys.executable, ROOT / "manage.py", "sweep", "--bars", bars, "--json"]
    command += ["--set", "fast=10:50:10", "--set", "slow=60:195:15"]
    peer = [peers_python(folder / "peers"), Path(__file__).with_name("sweep_peers.py")]
    ours, spread = timed(*command, "--workers", 1), timed(*command)
    slow = timed(*peer, "backtesting.py", bars, *(f"{a}/{b}" for a, b in SAMPLE))
    quick = timed(*peer, "vectorbt", bars, *(f"{a}/{b}" for a, b in SETTINGS))
    sample, vector = json.loads(slow.output), json.loads(quick.output)
    fills, missed, extra, touches = compare(bars, sample["signals"])

    small = max(ours.megabytes, spread.megabytes) < 1024
    show(
        "Sweep, 50 settings, one core",
        f"{ours.seconds:.1f} s, {ours.megabytes:.0f} MB, {sum(fills.values()):,} fills",
        small,
    )
    show(f"  on {os.cpu_count()} cores", f"{spread.seconds:.1f} s, {spread.megabytes:.0f} MB")
    show(
        "  vectorbt, without start-up or compiling",
        f"{vector['seconds']:.1f} s, {quick.megabytes:.0f} MB, {vector['fills']:,} fills",
    )
    own = sum(fills[setting] for setting in SAMPLE)
    show(
        "  backtesting.py, 3 settings", f"{sample['seconds']:.1f} s, {sample['fills']:,} fills to our {own:,}"
    )
    count = sum(map(len, sample["signals"].values()))
    figure = f"{count:,}; we lack {missed}, add {extra} ({touches} after a touch)"
    agreed = show("  its signals at 20/60", figure, not missed and extra == touches)
    ratio = sample["seconds"] * len(SETTINGS) / len(SAMPLE) / ours.seconds
    return (
        show("  against backtesting.py, scaled to 50 (5x)", f"{ratio:.0f}x as fast", ratio >= 5)
        and small
        and agreed
    )


def compare(
    path: Path, theirs: dict[str, list[list[int]]]
) -> tuple[dict[tuple[int, int], int], int, int, int]:
    """Our fills by setting; then signals we lack, signals we add, and those of them a day after equal means."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "trading_room.settings"
    django.setup()
    from agents.rules.builtin import TREND, trend
    from market.files.daily import read_daily
    from trading_room.replay import arrays, panel

    bars = read_daily(path)
    laid = panel.lay_out(bars)
    fills = {
        (a, b): int(arrays.Accounts(laid, TREND, [(0, [{"fast": a, "slow": b}])]).fill_count.sum())
        for a, b in SETTINGS
    }
    (fast, slow), missed, extra, touches = SAMPLE[0], 0, 0, 0
    for ticker, run in bars.items():
        own = {(day, side) for day, side in enumerate(trend(run, fast, slow).tolist()) if side}
        other = {(day, side) for day, side in theirs[ticker]}
        missed, extra = missed + len(other - own), extra + len(own - other)
        touches += sum(
            run.close[day - fast : day].sum() * slow == run.close[day - slow : day].sum() * fast
            for day, _ in own - other
        )
    return fills, missed, extra, touches


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(sys.argv[1]), Path(scratch)))
