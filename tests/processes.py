"""The product as a user runs it: real commands in real processes, on a data folder of their own."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime

import requests

from tests.isolation import ROOT
from tests.services import PATIENCE_SECONDS, wait_for

PASSWORD = "correct horse battery"


class Installation:
    def __init__(self, folder, program=(sys.executable, ROOT / "manage.py"), **variables):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.program = program
        self.home = folder / "home"
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL")
        }
        self.environment = inherited | {"TRADING_ROOM_HOME": str(self.home)} | variables

    def run(self, *arguments):
        return subprocess.run(
            self._command(arguments),
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    @contextmanager
    def serving(self, *arguments):
        """Yields the process once it has printed its sign-in link, kept in `.link` and `.address`."""
        log = self.folder / "server.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                self._command(arguments), env=self.environment, cwd=self.folder, stdout=output, stderr=output
            )

        def printed_link():
            assert process.poll() is None, log.read_text()
            return re.search(r"(http://[\d.:]+)/sign-in/\S+(?=\n)", log.read_text())

        try:
            process.link, process.address = wait_for(printed_link, "the sign-in link").group(0, 1)
            yield process
        finally:
            process.terminate()
            process.wait(PATIENCE_SECONDS)
            print(log.read_text())

    def _command(self, arguments):
        return [str(word) for word in (*self.program, *arguments)]


class Owner(requests.Session):
    """Follows a server's printed link, and sets a password if asked to."""

    def __init__(self, server):
        super().__init__()
        self.address = server.address
        if self.get(server.link, timeout=PATIENCE_SECONDS).url.endswith("/password/"):
            self.submit("/settings/password/", new_password1=PASSWORD, new_password2=PASSWORD)

    def page(self, path):
        return self.get(self.address + path, timeout=PATIENCE_SECONDS)

    def submit(self, path, **fields):
        headers = {"X-CSRFToken": self.cookies["csrftoken"]}
        return self.post(self.address + path, data=fields, headers=headers, timeout=PATIENCE_SECONDS)


class ShiftedClock:
    """One running clock for every process given `variables`, which a test can move."""

    def __init__(self, folder, moment):
        self.file = folder / "clock-shift"
        self.variables = {
            "CLOCK_SHIFT_FILE": str(self.file),
            "PYTHONPATH": str(ROOT / "tests" / "shifted_clock"),
        }
        self.move_to(moment)

    def move_to(self, moment):
        self.shift = moment - datetime.now(moment.tzinfo)
        self.zone = moment.tzinfo
        draft = self.file.with_suffix(".new")
        draft.write_text(str(self.shift.total_seconds()))
        draft.replace(self.file)

    def now(self):
        return datetime.now(self.zone) + self.shift
