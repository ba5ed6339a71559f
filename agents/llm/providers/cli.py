"""Runs a vendor's command-line tool with none of our secrets or files, and a hard timeout."""

import atexit
import json
import logging
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings

from agents.llm.lookups import look_up_for, unaided
from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure, Meter, Provider, Question

if TYPE_CHECKING:
    from agents.llm.mcp_server import LoopbackServer

INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"),
)
MAX_OUTPUT_BYTES = 8_000_000
# A prompt that began with "/" would be run as one of the tool's own commands.
OPENING = "Task:\n"
SERVER_NAME = "room"  # Gemini allows no underscore in it
POLL_SECONDS = 0.02

log = logging.getLogger(__name__)
_running: set[int] = set()


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: str
    stderr: str

    def events(self) -> list[dict[str, Any]]:
        """The JSON lines of standard output; banners and a line cut short are passed over."""
        events = []
        for line in self.stdout.split("\n"):
            if line.startswith("{"):
                with suppress(ValueError):
                    events.append(json.loads(line))
        return events


class CliProvider(Provider):
    program: str
    home_variable: str
    login_arguments = ""

    def executable(self) -> str | None:
        return shutil.which(os.environ.get(f"TRADING_ROOM_{self.name.upper()}") or self.program)

    def missing(self) -> str:
        return "" if self.executable() else f"{self.program} 명령이 설치되어 있지 않습니다."

    def config_home(self) -> Path:
        """Apart from the owner's own, whose hooks, plugins or API-key login must not apply."""
        home = Path(settings.HOME) / "logins" / self.program
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return home

    def login_command(self) -> str:
        home = shlex.quote(str(self.config_home()))
        return f"{self.home_variable}={home} {self.program} {self.login_arguments}".strip()

    def complete(self, question: Question, meter: Meter) -> str:
        if not question.tools:
            return self._complete(question, meter)
        from agents.llm.mcp_server import LoopbackServer

        with LoopbackServer(
            question.tools, partial(look_up_for, question, meter), question.timeout
        ) as server:
            deadline = server.expires
            try:
                answer = self._complete(question, meter, server)
                if server.was_reached or not question.foreseen:
                    return answer
            except Failure as failure:
                if server.was_reached or failure.outcome != Outcome.ERROR:
                    raise
        # Its version may take MCP servers in some other way. That must not cost the owner the model.
        log.warning("%s did not reach the tool server, and is asked again without tools", self.name)
        return self._complete(replace(unaided(question, meter), timeout=deadline - time.monotonic()), meter)

    def _complete(self, question: Question, meter: Meter, server: "LoopbackServer | None" = None) -> str:
        with tempfile.TemporaryDirectory(prefix="trading-room-", ignore_cleanup_errors=True) as folder:
            scratch = Path(folder)
            (scratch / "empty").mkdir()
            (scratch / "system.md").write_text(question.system, encoding="utf-8")
            return self.converse(question, meter, scratch, server)

    @abstractmethod
    def converse(
        self, question: Question, meter: Meter, scratch: Path, server: "LoopbackServer | None" = None
    ) -> str:
        """`scratch` holds system.md and the working folder, empty/. `server` serves the question's tools."""

    def run(
        self,
        arguments: list[str],
        stdin: str,
        variables: dict[str, str],
        scratch: Path,
        question: Question,
        server: "LoopbackServer | None" = None,
    ) -> Finished:
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        environment |= {self.home_variable: str(self.config_home()), **variables}
        if server:  # its token is not for a proxy
            direct = environment.get("NO_PROXY") or environment.get("no_proxy") or "localhost"
            environment |= dict.fromkeys(("NO_PROXY", "no_proxy"), f"{direct},127.0.0.1")
        (scratch / "stdin").write_text(stdin, encoding="utf-8")
        # Files, not pipes: a grandchild holding a pipe open would outlast the timeout.
        with (
            (scratch / "stdin").open("rb") as source,
            (scratch / "stdout").open("wb") as stdout,
            (scratch / "stderr").open("wb") as stderr,
        ):
            process = subprocess.Popen(
                [str(self.executable()), *arguments],
                stdin=source,
                stdout=stdout,
                stderr=stderr,
                cwd=scratch / "empty",
                env=environment,
                start_new_session=True,
            )
        _running.add(process.pid)
        try:
            deadline = time.monotonic() + question.timeout
            while server and process.poll() is None and time.monotonic() < deadline:
                server.attend(POLL_SECONDS)
            code = process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            raise Failure.timeout(question) from None
        finally:
            _end_group(process.pid)
            process.wait()
        return Finished(code, _read(scratch / "stdout"), _read(scratch / "stderr"))


def _read(path: Path) -> str:
    if path.stat().st_size > MAX_OUTPUT_BYTES:
        raise Failure(Outcome.ERROR, "출력이 너무 큽니다.")
    return path.read_text(encoding="utf-8", errors="replace")


def _end_group(leader: int) -> None:
    _running.discard(leader)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


@atexit.register
def end_running() -> None:
    """The tools run in sessions of their own, so Ctrl-C does not reach them."""
    for leader in list(_running):
        _end_group(leader)
