import socket
import threading

import pytest

from installation import network
from market.sources import http
from tests.fakes.dripping import OPENINGS, dripping
from tests.isolation import CLOSED_PORT


@pytest.mark.parametrize("part", OPENINGS)
def test_a_dripped_reply_is_cut_at_the_deadline(part):
    with dripping(part) as server:
        with pytest.raises(network.Overdue) as raised:
            network.request("GET", server.url, seconds=0.3)
        assert raised.value.sent
        assert server.hung_up.wait(5)


def test_a_market_source_that_drips_is_an_outage():
    with dripping("headers") as server, pytest.raises(http.Unreachable, match=r"0\.2초"):
        http.fetch(server.url, timeout=0.2)


def test_a_request_whose_lookup_outlasts_the_deadline_is_never_sent(monkeypatch):
    resolved, lookup = threading.Event(), socket.getaddrinfo
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setattr(socket, "getaddrinfo", lambda *asked: resolved.wait(5) and lookup(*asked))
        with pytest.raises(network.Overdue) as raised:
            network.request("POST", f"http://127.0.0.1:{listener.getsockname()[1]}", seconds=0.1, data="buy")
        resolved.set()
        listener.settimeout(5)
        with listener.accept()[0] as late:
            assert (raised.value.sent, late.recv(100)) == (False, b"")


def test_a_refused_connection_sent_nothing():
    with pytest.raises(network.NetworkError) as raised:
        network.request("GET", CLOSED_PORT, seconds=5)
    assert not raised.value.sent


def test_another_librarys_call_is_hung_up_on():
    hung_up = threading.Event()
    with pytest.raises(network.Overdue):
        network.within(0.05, lambda: hung_up.wait(5), hung_up.set)
    assert hung_up.is_set()
    assert network.within(5, lambda: 3) == 3
    with pytest.raises(ZeroDivisionError):
        network.within(5, lambda: 1 / 0)
