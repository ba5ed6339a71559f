from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from ledger.models import Account
from tests.processes import PASSWORD
from trading_room.access.links import sign_in_link

pytestmark = pytest.mark.django_db
A_PAGE = "/settings/backups/"
NEW_PASSWORD = {"new_password1": "another long phrase", "new_password2": "another long phrase"}


@pytest.fixture(autouse=True)
def account():
    return Account.objects.create(mode="paper", opened_at=timezone.now())


def is_let_in(client):
    return client.get(A_PAGE).status_code == 200


def test_the_link_signs_in_and_a_password_comes_before_anything_else(client):
    client.get(sign_in_link(8000))
    assert client.get(A_PAGE).url == "/settings/password/"
    client.post("/settings/password/", NEW_PASSWORD)
    assert is_let_in(client)


def test_the_demo_asks_for_no_password(client, settings):
    settings.DEMO = True
    client.get(sign_in_link(8000))
    assert is_let_in(client)


@pytest.mark.parametrize("weak", ["short", "1234567890123", "password123"])
def test_a_weak_password_is_refused(client, weak):
    client.get(sign_in_link(8000))
    client.post("/settings/password/", {"new_password1": weak, "new_password2": weak})
    assert not is_let_in(client)


def test_a_mistyped_link_says_so(client, owner):
    assert "쓸 수 없습니다" in client.get(sign_in_link(8000)[:-1]).text
    assert not is_let_in(client)


@pytest.mark.parametrize(("minutes", "works"), [(59, True), (61, False)])
def test_a_link_lasts_an_hour(client, owner, minutes, works):
    link = sign_in_link(8000)
    with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
        client.get(link)
        assert is_let_in(client) == works


def test_a_link_replaces_a_forgotten_password_and_ends_old_links_and_sessions(owner_client):
    link, phone, latecomer = sign_in_link(8000), Client(), Client()
    phone.get(link)
    phone.post("/settings/password/", NEW_PASSWORD)
    latecomer.get(link)
    assert [is_let_in(each) for each in (phone, owner_client, latecomer)] == [True, False, False]


def test_without_a_link_the_old_password_is_needed(owner_client):
    assert owner_client.post("/settings/password/", NEW_PASSWORD).status_code == 200
    assert owner_client.post("/settings/password/", NEW_PASSWORD | {"old_password": PASSWORD}).url == "/"


@pytest.mark.parametrize(("wanted", "reached"), [(A_PAGE, A_PAGE), ("https://elsewhere.invalid/", "/")])
def test_the_password_leads_on_within_the_site(client, owner, wanted, reached):
    assert client.post("/sign-in/", {"password": PASSWORD, "next": wanted}).url == reached
    assert is_let_in(client)
    client.post("/sign-out/")
    assert not is_let_in(client)


def test_five_wrong_passwords_lock_sign_in_for_a_while_but_not_the_link(client, owner):
    replies = [client.post("/sign-in/", {"password": "wrong"}).status_code for _ in range(5)]
    assert replies == [200, 200, 200, 200, 429]
    assert "잠겼습니다" in client.post("/sign-in/", {"password": PASSWORD}).text
    assert not is_let_in(client)
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert Client().post("/sign-in/", {"password": PASSWORD}).status_code == 302
    client.get(sign_in_link(8000))
    assert is_let_in(client)


def test_with_no_account_the_first_run_comes_first(owner_client, account):
    account.delete()
    assert owner_client.get(A_PAGE).url == "/setup/"


def test_a_second_sign_in_leaves_the_first_tab_working(settings):
    settings.DEMO = True
    client = Client(enforce_csrf_checks=True)
    client.get(sign_in_link(8000))

    def refresh():
        return {"X-CSRFToken": client.get(A_PAGE, headers={"X-Live": "1"})["X-CSRFToken"]}

    first_tab = refresh()
    client.get(sign_in_link(8000))
    assert client.post("/pause/", headers=first_tab).status_code == 204

    client.post("/sign-out/", headers=first_tab)
    client.get(sign_in_link(8000))
    assert [client.post("/pause/", headers=each).status_code for each in (first_tab, refresh())] == [403, 204]
