import io
import json
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from PIL import Image

from installation import secrets
from tests.fakes.loopback import QuietHandler, Server
from trading_room.work import heartbeat, ping

TOKEN = "/5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278"


class Monitor(QuietHandler):
    def do_GET(self):
        self.server.fake.append(self.path)
        self.send_response(200 if self.path == TOKEN else 404)
        self.end_headers()


@pytest.fixture
def monitor(db):
    server = Server(Monitor, [])
    server.start()
    yield server
    server.stop()


def beat():
    for queue in heartbeat.WATCHED:
        heartbeat.record_heartbeat(queue)


def results():
    return [check.result for check in ping.checks()]


def test_it_pings_only_while_the_room_is_well(monitor, owner_client):
    owner_client.post("/status/heartbeat/", {"address": monitor.url + TOKEN})
    ping.ping()
    assert (monitor.fake, results()) == ([], ["warning"])
    beat()
    assert results() == ["skipped"]
    ping.ping()
    assert (monitor.fake, results()) == ([TOKEN], ["ok"])
    assert TOKEN not in owner_client.get("/status/").text
    owner_client.post("/status/heartbeat/", {"forget": ""})
    ping.ping()
    assert (monitor.fake, results()) == ([TOKEN], [])


def test_a_wrong_address_is_refused_or_shown_as_failing(monitor, owner_client):
    assert owner_client.post("/status/heartbeat/", {"address": "ftp://127.0.0.1/x"}).status_code == 400
    assert not secrets.get(ping.ADDRESS)
    beat()
    ping.use(monitor.url + "/mistyped")
    ping.ping()
    assert results() == ["failed"]


def test_the_dashboard_can_be_put_on_a_home_screen(client, db):
    def static(name):
        return Path(finders.find(name)).read_bytes()

    assert "/static/manifest.webmanifest" in client.get("/sign-in/").text
    manifest = json.loads(static("manifest.webmanifest"))
    sizes = [Image.open(io.BytesIO(static(icon["src"]))).size for icon in manifest["icons"]]
    assert (manifest["display"], sizes) == ("standalone", [(192, 192), (512, 512)])
