"""The demo, installed as a user would install it. It needs the package index, so CI runs it by name."""

import re
import subprocess
import sys

import pytest

from tests.isolation import ROOT, UNISOLATED_ENVIRONMENT
from tests.processes import Installation, Owner


def uv(*arguments):
    subprocess.run(["uv", "--quiet", *map(str, arguments)], env=UNISOLATED_ENVIRONMENT, check=True)


def built_wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_the_demo_runs_outside_the_checkout(source, tmp_path):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraint", ROOT / "requirements.txt", source(tmp_path))
    installed = Installation(tmp_path, program=[venv / "bin" / "trading-room"])
    with installed.serving("demo", "--port", 0) as server:
        owner = Owner(server)
        home = owner.page("/")
        assert home.ok
        assert "결재함" in home.text
        files = re.findall(r'"(/static/[^"]+)"', home.text)
        assert {file.rpartition(".")[2] for file in files} >= {"css", "js", "svg"}
        assert [file for file in files if not owner.page(file).ok] == []
