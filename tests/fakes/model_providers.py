"""The `provider` fixture: points a real provider at its strict fake and puts it first in every chain."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from agents.llm.providers.catalogue import PROVIDERS
from agents.llm.routing import Link, Routing
from installation import secrets
from tests.fakes import model_cli
from tests.fakes.model_api import API_KEY, FakeApi


class FakeCli:
    def __init__(self, folder: Path, program: str):
        self.folder, self.path = folder, folder / program
        command = shlex.join([sys.executable, "-IS", "-Xutf8", model_cli.__file__, program, str(folder)])
        self.path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        self.path.chmod(0o700)

    def load(self, script):
        (self.folder / "script.json").write_text(json.dumps(script))

    @property
    def seen(self):
        log = self.folder / "seen.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    @property
    def hung_pids(self):
        pids = self.folder / "pids"
        return [int(pid) for pid in pids.read_text().split()] if pids.exists() else []


@pytest.fixture
def provider(db, monkeypatch, tmp_path_factory):
    """provider("codex_cli", ("quota", None), ("answer", {...})): the last scene repeats."""
    servers = []

    def start(name, *script):
        routing = Routing.load()
        if name.endswith("_cli"):
            fake = FakeCli(tmp_path_factory.mktemp(name), PROVIDERS[name].program)
            monkeypatch.setenv(f"TRADING_ROOM_{name.upper()}", str(fake.path))
        else:
            servers.append(fake := FakeApi())
        if name == "claude_sdk":
            monkeypatch.setenv("TRADING_ROOM_ANTHROPIC_URL", fake.url)
            secrets.put("ANTHROPIC_API_KEY", API_KEY)
        if name == "openai_compatible":
            routing.base_url = f"{fake.url}/v1"
        routing.switched_on.add(name)
        for chain in routing.chains.values():
            chain[:] = [Link(provider=name), *(link for link in chain if link.provider != name)]
        routing.save()
        fake.load(list(script))
        return fake

    yield start
    for server in servers:
        server.close()
