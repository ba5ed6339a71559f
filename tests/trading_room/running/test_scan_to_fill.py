"""Beat's own schedule turns a cross into a card, and the owner's words turn it into a fill."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date

import pytest
from websockets.sync.client import connect

from installation.clock import at
from tests.fakes.naver import FakeNaver
from tests.processes import Installation, Owner, ShiftedClock
from tests.services import PATIENCE_SECONDS, Redis, free_port, wait_for

pytestmark = pytest.mark.processes
MONDAY, SAMSUNG = date(2026, 3, 9), "005930"
CROSS = at(MONDAY, 10, 10)
CLOSES = [70_000, 70_200, 69_800, 70_100, 69_700, 70_000, 69_800, 70_100, 69_900, 70_200, 70_300]
OPEN_ACCOUNT = f"""
from decimal import Decimal
from approvals.execution.opening import open_account
from ledger.terms import Plan
open_account(plans=[Plan("{SAMSUNG}", Decimal(30))])
"""


@contextmanager
def room_before_a_cross(folder, **variables):
    clock = ShiftedClock(folder, at(MONDAY, 10, 1))
    with FakeNaver(now=lambda: CROSS) as naver:
        naver.add(SAMSUNG, "삼성전자", 70_000)
        naver.draw(SAMSUNG, CLOSES)
        naver.now = clock.now
        installation = Installation(folder, **variables, **naver.env, **clock.variables)
        with installation.serving("up", "--port", free_port()) as server:
            owner = Owner(server)
            wait_for(lambda: owner.page("/health/").ok, "the work queued at start-up")
            assert installation.run("shell", "-c", OPEN_ACCOUNT).returncode == 0
            yield owner, lambda: clock.move_to(CROSS)
        assert "체결 1건" in installation.run("verify").stdout


def approve_the_card(owner):
    wait_for(lambda: owner.page("/cards/1/").ok, "a card")
    cookie = {"Cookie": f"room_session={owner.cookies['room_session']}"}
    address = owner.address.replace("http", "ws") + "/ws/"
    with connect(address, origin=owner.address, additional_headers=cookie) as socket:
        assert owner.submit("/chat/send/", text="1번 승인", key="typed-once").ok
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "book" not in json.loads(socket.recv(deadline - time.monotonic()))["topics"]:
            pass
    assert "승인 · 체결 완료" in owner.page("/cards/1/").text


def test_in_one_process_on_sqlite(tmp_path):
    with room_before_a_cross(tmp_path) as (owner, cross):
        cross()
        approve_the_card(owner)


def test_in_separate_processes_after_postgresql_and_redis_restart(tmp_path, postgres):
    with (
        Redis() as redis,
        room_before_a_cross(tmp_path, DATABASE_URL=postgres.url, REDIS_URL=redis.url) as (owner, cross),
    ):
        for service in (postgres, redis):
            service.stop()
            service.start()
        cross()
        approve_the_card(owner)
        with ThreadPoolExecutor(200) as browsers:
            assert set(browsers.map(lambda _: owner.page("/cards/").status_code, range(200))) == {200}
