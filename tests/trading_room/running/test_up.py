"""`up` as a real process."""

import http.client
import signal
from urllib.parse import urlsplit

import pytest

from tests.processes import Installation, Owner
from tests.services import wait_for

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("up"))


@pytest.fixture(scope="module")
def server(installation):
    with installation.serving("up", "--port", 0) as server:
        yield server
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0


def refusal(finished):
    assert (finished.returncode, finished.stdout) == (1, "")
    [line] = finished.stderr.splitlines()
    return line


def test_a_new_owner_signs_in_and_the_workers_are_running(server, installation):
    owner = Owner(server)
    assert owner.page("/settings/backups/").url.endswith("/setup/")
    assert wait_for(lambda: owner.page("/health/").ok, "a heartbeat")
    assert owner.page("/static/css/base.css").headers["Content-Type"].startswith("text/css")
    assert installation.home.stat().st_mode & 0o077 == 0


def test_a_second_up_on_the_same_data_is_refused(server, installation):
    assert "이미 실행 중" in refusal(installation.run("up", "--port", 0))


def test_a_busy_port_is_one_line(server, tmp_path):
    port = urlsplit(server.address).port
    assert f"{port}번 포트는 이미" in refusal(Installation(tmp_path).run("up", "--port", port))


def test_an_oversized_upload_is_refused_before_it_is_sent(server):
    connection = http.client.HTTPConnection(urlsplit(server.address).netloc, timeout=60)
    connection.request("POST", "/sign-in/", headers={"Content-Length": str(101 * 2**20)})
    reply = connection.getresponse()
    assert reply.status == 413
    assert "100MB" in reply.read().decode()


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["upp"], {}, "'upp' 명령은 없습니다"),
        (["up", "--port", "abc"], {}, "--port"),
        (["beat"], {}, "REDIS_URL"),
        (["verify"], {"DATABASE_URL": "postgres://room:hunter2@127.0.0.1:9/room"}, "데이터베이스"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, arguments, variables, cause):
    line = refusal(Installation(tmp_path, **variables).run(*arguments))
    assert cause in line
    assert "hunter2" not in line


def test_the_deployment_check_is_clean_in_server_mode(tmp_path):
    hosted = Installation(
        tmp_path,
        DATABASE_URL="postgres://room@127.0.0.1:9/room",
        REDIS_URL="redis://127.0.0.1:9/0",
        TRADING_ROOM_PUBLIC_URL="https://room.invalid",
    )
    assert hosted.run("check", "--deploy").stdout == "System check identified no issues (0 silenced).\n"
