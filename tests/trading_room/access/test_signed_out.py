"""A visitor who is not signed in gets the sign-in page and the health check, and nothing else."""

import json
from itertools import product
from uuid import UUID

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from installation import changes
from trading_room.asgi import application

PUBLIC = {"/sign-in/", "/health/"}
SAMPLES = ("1", "005930", "weekly", "2026-03-09", str(UUID(int=1)))


def an_address_for(regex):
    template, names = normalize(regex.pattern)[0]
    tried = (
        template % dict(zip(names, values, strict=True)) for values in product(SAMPLES, repeat=len(names))
    )
    return next(filter(regex.search, tried))


def every_path(resolver, prefix="/"):
    for entry in resolver.url_patterns:
        path = prefix + an_address_for(entry.pattern.regex)
        yield from every_path(entry, path) if isinstance(entry, URLResolver) else [path]


@pytest.mark.django_db
@pytest.mark.parametrize("method", ["get", "post"])
def test_every_url_leads_to_sign_in(client, method):
    replies = {path: getattr(client, method)(path) for path in every_path(get_resolver())}
    answered = {
        path for path, reply in replies.items() if not reply.get("Location", "").startswith("/sign-in/")
    }
    assert answered == PUBLIC
    assert "/settings/backups/1" in replies


@pytest.mark.django_db
def test_an_htmx_request_moves_the_whole_page_to_sign_in(client):
    reply = client.get("/settings/backups/", headers={"HX-Request": "true"})
    assert (reply.status_code, reply["HX-Redirect"], reply.content) == (401, "/sign-in/", b"")


@async_to_sync
async def first_push(origin, cookie):
    """What a socket hears of a change made in another thread; None if it is turned away."""
    headers = {"host": "127.0.0.1:8000", "origin": origin, "cookie": cookie}
    sent = [(name.encode(), value.encode()) for name, value in headers.items() if value]
    socket = ApplicationCommunicator(application, {"type": "websocket", "path": "/ws/", "headers": sent})
    await socket.send_input({"type": "websocket.connect"})
    push = None
    if (await socket.receive_output(30))["type"] == "websocket.accept":
        await sync_to_async(changes.announce)("cards")
        push = json.loads((await socket.receive_output(30))["text"])
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(30)
    return push


@pytest.mark.django_db(transaction=True)
def test_the_socket_serves_only_the_owner_on_our_own_page(owner_client, settings):
    cookie = f"{settings.SESSION_COOKIE_NAME}={owner_client.session.session_key}"
    assert first_push("http://127.0.0.1:8000", cookie) == {"topics": ["cards"]}
    assert first_push("http://127.0.0.1:8000", "") is None
    for origin in ("http://127.0.0.1:8001", "https://elsewhere.invalid", "null", ""):
        assert first_push(origin, cookie) is None


def test_a_form_from_another_page_is_refused_in_korean(owner):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    reply = client.post("/sign-out/")
    assert reply.status_code == 403
    assert "새로 고친 뒤" in reply.text


@pytest.mark.django_db
def test_pages_allow_only_our_own_scripts_and_are_never_cached(client):
    reply = client.get("/sign-in/")
    policy = set(reply["Content-Security-Policy"].split("; "))
    assert {"default-src 'none'", "script-src 'self'", "style-src 'self'", "frame-ancestors 'none'"} <= policy
    assert "no-store" in reply["Cache-Control"]


def test_error_pages_are_korean_and_need_no_database(client):
    assert "없는 페이지" in client.get("/nowhere/").text
    assert "TRADING_ROOM_PUBLIC_URL" in client.get("/sign-in/", headers={"Host": "elsewhere.invalid"}).text
