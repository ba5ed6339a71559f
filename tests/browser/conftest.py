"""Chromium against the real ASGI application, WebSockets included, on the test database."""

import os
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from installation.jobs import job_ready
from trading_room.running.web import LOOPBACK, web_server
from trading_room.work import runner
from trading_room.work.registry import QUEUES, queue_of

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
PATIENCE_MS = 30_000
WIDE, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("browser tests need Chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop in this thread
        yield playwright.chromium.launch(executable_path=path)
        connections.close_all()


@pytest.fixture
def workers(transactional_db):
    """Jobs run in the background as they are enqueued, a thread per queue; one that raises fails the test."""
    pools = {queue: ThreadPoolExecutor(1) for queue in QUEUES}
    started = []

    def run(job_id):
        with runner.own_connection():
            runner.run(job_id, reraise=True)

    def wake(job_id, kind, **_):
        started.append(pools[queue_of(kind)].submit(run, job_id))

    job_ready.connect(wake)
    yield
    job_ready.disconnect(wake)
    for pool in pools.values():
        pool.shutdown()
    for job in started:
        job.result()


@pytest.fixture
def site(browser, workers):
    """The running site's address, such as http://127.0.0.1:40123."""
    listener, server = socket.create_server((LOOPBACK, 0)), web_server()
    server.config.timeout_graceful_shutdown = None  # no request may outlive its test's tables
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    yield f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    server.should_exit = True
    thread.join(PATIENCE_MS / 1000)


@pytest.fixture
def visitor(browser, site):
    """A signed-out browser profile. A script error or a blocked resource on any page fails the test."""
    context = browser.new_context(base_url=site, viewport=WIDE, locale="ko-KR")
    context.set_default_timeout(PATIENCE_MS)
    faults = []
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def open_tab(visitor, site, owner_client):
    """`open_tab("/cards/", phone=True)` gives a new page, signed in."""
    session = owner_client.cookies[settings.SESSION_COOKIE_NAME]
    visitor.add_cookies([{"name": session.key, "value": session.value, "url": site}])

    def open_tab(path="/", *, phone=False):
        page = visitor.new_page()
        page.set_viewport_size(PHONE if phone else WIDE)
        page.goto(path)
        return page

    return open_tab
