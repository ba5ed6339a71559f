import socket
import threading

import pytest

from market.sources.http import ChangedReply, Outage, Refused, Unreachable, fetch, fetch_json
from tests.fakes.naver import CLOSED_PORT

INDEX = "/NAVER_MOBILE/api/index/KOSPI/basic"


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (500, Refused, "HTTP 500"),
        (302, Refused, "HTTP 302"),
        (429, Refused, "너무 잦다"),
        ("html", ChangedReply, "JSON이 아님"),
        ("empty", ChangedReply, "빈 응답"),
        ("drop", Unreachable, "연결할 수 없습니다"),
    ],
)
def test_each_failure_is_an_outage_that_names_its_cause(naver, fault, kind, words):
    naver.fail(fault)
    with pytest.raises(kind, match=words):
        fetch_json(naver.url + INDEX)


def test_a_silent_server_times_out(naver):
    naver.fail("hang")
    with pytest.raises(Unreachable, match="응답이 없습니다"):
        fetch(naver.url + INDEX, timeout=0.05)


def test_a_reply_that_trickles_in_forever_times_out():
    done = threading.Event()

    def trickle(server):
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n")
            while not done.wait(0.01):
                try:
                    connection.sendall(b" ")
                except OSError:
                    return

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, args=(server,), daemon=True).start()
        with pytest.raises(Unreachable, match="응답이 없습니다"):
            fetch(f"http://127.0.0.1:{server.getsockname()[1]}/", timeout=0.2)
        done.set()


def test_an_oversized_reply_is_refused(naver):
    with pytest.raises(Outage, match="너무 큽니다"):
        fetch(naver.url + INDEX, max_bytes=10)


@pytest.mark.parametrize("base", [CLOSED_PORT, "not an address"])
def test_an_error_never_repeats_the_address_or_its_key(base):
    with pytest.raises(Unreachable) as caught:
        fetch(base, {"crtfc_key": "hush-hush"})
    assert "hush" not in str(caught.value) and caught.value.__suppress_context__
