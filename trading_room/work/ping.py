"""Calling the owner's heartbeat address while all is well, so that an outside monitor notices when it is not."""

from datetime import datetime
from threading import Event

from django.db import connection

from installation import clock, network, secrets, state
from installation.checks import Check
from installation.wording import moment
from trading_room import vitals

ADDRESS = "HEARTBEAT_URL"  # a secret: whoever has it can say that the room is up
EVERY_SECONDS, DEADLINE_SECONDS = 60, 10


def keep_pinging(stop: Event) -> None:
    while not stop.is_set():
        ping()
        connection.close()
        stop.wait(EVERY_SECONDS)


def ping() -> None:
    """Trouble is told by silence, which every monitor understands."""
    if not (address := secrets.get(ADDRESS)) or vitals.health() != "ok":
        return
    try:
        status = network.request("GET", address, seconds=DEADLINE_SECONDS, max_bytes=100_000).status
        error = "" if status < 300 else f"감시 서비스가 오류로 답했습니다 (HTTP {status})."
    except network.NetworkError:
        error = "감시 서비스에 연결하지 못했습니다."
    state.put("ping", {"at": clock.now().isoformat(), "error": error})


def use(address: str) -> None:
    """An empty address turns it off."""
    secrets.put(ADDRESS, address)
    state.put("ping", {})


def checks() -> list[Check]:
    if not secrets.get(ADDRESS):
        return []
    if vitals.health() != "ok":
        return [
            Check(
                "꺼짐 알림", "warning", "다른 문제가 있어 신호를 멈췄습니다. 감시 서비스가 곧 알릴 것입니다."
            )
        ]
    if not (last := state.get("ping")):
        return [Check("꺼짐 알림", "skipped", "1분 안에 첫 신호를 보냅니다.")]
    if last["error"]:
        return [Check("꺼짐 알림", "failed", last["error"], "아래 ‘꺼짐 알림’에 넣은 주소를 확인해 주세요.")]
    return [Check("꺼짐 알림", "ok", f"{moment(datetime.fromisoformat(last['at']))}에 신호를 보냈습니다.")]
