"""Only loopback servers are ever connected to. Other addresses go to the address check alone."""

import gzip
import threading

import pytest

from agents.scout.sources import links
from agents.scout.sources.links import MAX_BYTES, FetchError, fetch, public_address
from tests.fakes.channel_preview import Loopback


@pytest.fixture
def site(monkeypatch):
    """A server that passes for public. Every other port gets the real check."""
    with Loopback() as server:
        monkeypatch.setattr(
            links,
            "public_address",
            lambda host, port: host if port == server.port else public_address(host, port),
        )
        yield server


@pytest.fixture
def inside():
    with Loopback() as server:
        yield server


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "192.168.0.9",
        "172.16.0.9",
        "169.254.1.1",
        "100.64.0.9",
        "224.0.0.9",
    ],
)
def test_the_address_check_refuses_what_is_not_public(address):
    with pytest.raises(FetchError, match="공개 주소"):
        public_address(address, 80)


def test_the_address_check_passes_a_public_address():
    assert public_address("93.184.216.34", 80) == "93.184.216.34"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "user@127.0.0.1"])
def test_a_private_server_is_not_reached_directly_or_by_redirect(site, inside, host):
    target = f"http://{host}:{inside.port}/"
    site.answer = lambda handler: handler.reply(302, Location=target)
    for url in (target, site.url):
        with pytest.raises(FetchError, match="공개 주소"):
            fetch(url)
    assert (site.requests, inside.requests) == (["/"], [])


def test_other_schemes_are_refused_on_a_redirect_too(site, tmp_path):
    for target in ((tmp_path / "note").as_uri(), f"ftp://127.0.0.1:{site.port}/"):
        site.answer = lambda handler, target=target: handler.reply(302, Location=target)
        for url in (target, site.url):
            with pytest.raises(FetchError, match="http"):
                fetch(url)


def test_redirects_are_followed_but_not_for_ever(site):
    site.answer = lambda h: (
        h.reply(200, b"here") if h.path.startswith("/%") else h.reply(301, Location="/%EA%B0%80")
    )
    assert fetch(site.url).body == fetch(f"{site.url}/가").body == b"here"
    site.answer = lambda handler: handler.reply(302, Location="/again")
    with pytest.raises(FetchError, match="여러 번"):
        fetch(site.url)


@pytest.mark.parametrize("packed", [False, True])
def test_the_size_limit_is_on_the_unpacked_body(site, packed):
    def answer(handler):
        body = b"x" * int(handler.path[1:])
        handler.reply(200, gzip.compress(body), Content_Encoding="gzip") if packed else handler.reply(
            200, body
        )

    site.answer = answer
    assert len(fetch(f"{site.url}/{MAX_BYTES}").body) == MAX_BYTES
    with pytest.raises(FetchError, match="2MB"):
        fetch(f"{site.url}/{MAX_BYTES + 1}")


@pytest.mark.parametrize("opening", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_reply_that_trickles_is_cut_off(site, opening):
    over = threading.Event()

    def answer(handler):
        handler.wfile.write(opening)
        while not over.wait(0.02):
            handler.wfile.write(b"x")

    site.answer = answer
    with pytest.raises(FetchError, match="초 안에"):
        fetch(site.url, seconds=0.2)
    over.set()


def test_an_article_is_its_main_text_and_an_error_page_is_none(site):
    story = "가나전자가 올해 3분기에 1,200억원 규모의 공급 계약을 맺었다고 밝혔다. " * 8
    page = f'<html><head><meta charset="euc-kr"></head><body><nav>메뉴</nav><article><p>{story}</p></article></body></html>'
    site.answer = lambda handler: handler.reply(404 if "gone" in handler.path else 200, page.encode("cp949"))
    assert links.article_text(site.url) == story.strip()
    with pytest.raises(FetchError, match="404"):
        links.article_text(f"{site.url}/gone")
