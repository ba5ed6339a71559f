"""Keeps a test run away from the owner's data, keys, model CLIs and the internet."""

import atexit
import os
import re
import shutil
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("trading_room", "agents", "approvals", "ledger", "market", "installation")
UNISOLATED_ENVIRONMENT = dict(os.environ)
CLOSED_PORT = "http://127.0.0.1:9"
MODEL_CLIS = {"claude", "codex", "gemini"}
OWNER_VARIABLES = re.compile(
    r"(TRADING_ROOM|ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|KIS|DART|TELEGRAM)_.*|(REDIS|HEARTBEAT)_URL|(?i:.*_proxy)"
)


def isolate():
    scratch = Path(tempfile.mkdtemp(prefix="trading-room-tests-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    for name in [name for name in os.environ if OWNER_VARIABLES.fullmatch(name)]:
        del os.environ[name]
    os.environ.update(dict.fromkeys(base_url_variables(), CLOSED_PORT))
    os.environ.update(
        TRADING_ROOM_HOME=str(scratch / "home"),
        TRADING_ROOM_YFINANCE="off",
        PATH=os.pathsep.join(without_model_clis(Path(entry), scratch) for entry in os.get_exec_path()),
        # Libraries with built-in addresses get no further than a closed port either.
        http_proxy=CLOSED_PORT,
        https_proxy=CLOSED_PORT,
        no_proxy="localhost,127.0.0.1,::1,127.0.0.0/8",
    )
    return scratch


def base_url_variables():
    sources = (path.read_text("utf-8") for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    names = {name for source in sources for name in re.findall(r"TRADING_ROOM_[A-Z_]+_URL", source)}
    return names - {"TRADING_ROOM_PUBLIC_URL"}


def without_model_clis(folder, scratch):
    """The folder itself, or a stand-in holding all its other programs."""
    if not any(shutil.which(name, path=folder) for name in MODEL_CLIS):
        return str(folder)
    stand_in = Path(tempfile.mkdtemp(dir=scratch))
    for program in folder.iterdir():
        if program.stem not in MODEL_CLIS:
            (stand_in / program.name).symlink_to(program.absolute())
    return str(stand_in)
