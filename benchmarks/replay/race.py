"""Replay beside backtesting.py and vectorbt: whole processes, one after another, on the same Parquet file.

Each figure is the median of three rounds.
The peers are installed into a scratch environment, unless BENCHMARK_PEERS_PYTHON names one that has them.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import show

TICKERS, DAYS, ROUNDS = 200, 250, 3
ROOT = Path(__file__).resolve().parents[2]
PEERS = ("backtesting.py", "backtesting.py, ready-made signals", "vectorbt")


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def timed(*command: object) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Run(output, time.perf_counter() - started, usage.ru_maxrss / 1024)


def peers_python(folder: Path) -> Path:
    if given := os.environ.get("BENCHMARK_PEERS_PYTHON"):
        return Path(given)
    venv.create(folder, with_pip=True)
    subprocess.run(
        [folder / "bin" / "pip", "install", "-q", "backtesting", "vectorbt", "pyarrow"], check=True
    )
    return folder / "bin" / "python"


def main(folder: Path) -> bool:
    bars, plans = folder / "bars.parquet", folder / "plans.json"
    # In a process of its own: a child's peak memory starts from its parent's.
    codes = timed(sys.executable, "-m", "benchmarks.replay.bars", bars, TICKERS, DAYS).output.split()
    plans.write_text(json.dumps([{"ticker": code, "anchor": "0.42%"} for code in codes]))
    os.environ["TRADING_ROOM_HOME"] = str(folder / "home")
    settings = [
        word for pair in ("ema_fast=9", "ema_slow=21", "daily_card_limit=off") for word in ("--set", pair)
    ]
    replay = ["replay", "--bars", bars, "--plans", plans, "--cash", 10**10, *settings, "--json"]
    peer = [peers_python(folder / "peers"), Path(__file__).with_name("peers.py")]
    commands = {"ours": [sys.executable, ROOT / "manage.py", *replay]} | {
        name: [*peer, name, bars] for name in PEERS
    }
    rounds = [{name: timed(*command) for name, command in commands.items()} for _ in range(ROUNDS)]
    theirs = {
        name: sorted((each[name] for each in rounds), key=lambda run: run.seconds)[ROUNDS // 2]
        for name in commands
    }
    ours = theirs.pop("ours")
    sides = [fill["side"] for fill in json.loads(ours.output)["fills"]]
    trades = f"{sides.count('BUY'):,} buys, {sides.count('SELL'):,} sales"
    small = show(
        "Replay, 200 tickers x 250 days",
        f"{ours.seconds:.1f} s, {ours.megabytes:.0f} MB, {trades}",
        ours.megabytes < 1024,
    )
    for name, run in theirs.items():
        show(f"  {name}", f"{run.seconds:.1f} s, {run.megabytes:.0f} MB, {int(run.output):,} round trips")
    ratio = theirs["backtesting.py"].seconds / ours.seconds
    ratios = (each["backtesting.py"].seconds / each["ours"].seconds for each in rounds)
    show("  each round against backtesting.py", ", ".join(f"{each:.1f}x" for each in ratios))
    return show("  against backtesting.py (3x)", f"{ratio:.1f}x as fast", ratio >= 3) and small


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
