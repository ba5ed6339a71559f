"""EDGAR on loopback. Like the real one, it refuses a caller that gives no contact address."""

import json

import pytest

from tests.fakes.loopback import QuietHandler, Server


class FakeEdgar:
    def __init__(self):
        self.files = {"/files/company_tickers.json": {}}  # path -> bytes, or a value to send as JSON
        self.requests = []
        self.status = None  # answers everything with this

    def add(self, ticker, cik, facts=None, submissions=None):
        listed = self.files["/files/company_tickers.json"]
        listed[str(len(listed))] = {"cik_str": cik, "ticker": ticker, "title": ticker}
        if facts:
            self.files[f"/api/xbrl/companyfacts/CIK{cik:010}.json"] = facts
        if submissions:
            self.files[f"/submissions/CIK{cik:010}.json"] = submissions


class _Handler(QuietHandler):
    def do_GET(self):
        fake = self.server.fake
        fake.requests.append(self.path)
        status = fake.status or (
            403 if "@" not in self.headers["User-Agent"] else 200 if self.path in fake.files else 404
        )
        body = fake.files[self.path] if status == 200 else b"<html>SEC.gov | Error</html>"
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def edgar(monkeypatch):
    from market.sources import edgar as client

    fake = FakeEdgar()
    server = Server(_Handler, fake)
    server.start()
    monkeypatch.setenv("TRADING_ROOM_EDGAR_URL", server.url)
    monkeypatch.setenv("TRADING_ROOM_EDGAR_CONTACT", "owner@example.com")
    monkeypatch.setattr(client, "PAUSE", 0)
    client._companies.cache_clear()
    yield fake
    server.stop()
