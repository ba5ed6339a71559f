import multiprocessing
import threading
import time
from dataclasses import replace
from datetime import timedelta

import pytest

from installation import secrets
from installation.problems import Problem
from ledger.brokers import reading
from market.kis import keys, pace
from market.kis.client import Client, connect
from market.kis.errors import KisError, NoAnswer, NotSent, Rejected
from market.kis.preferences import KisPreferences
from tests.fakes.kis import TOO_FAST
from tests.fakes.kis_account import Refusal


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_two_workers_and_a_restart_ask_for_one_token(kis):
    client = connect("kis_mock")
    kis.before["tokenP"] = lambda: time.sleep(0.1)
    workers = [
        multiprocessing.get_context("fork").Process(target=reading.balance, args=[client]) for _ in "abc"
    ]
    for together in (workers[:2], workers[2:]):
        [worker.start() for worker in together]
        [worker.join(60) for worker in together]
    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    assert kis.requests == ["tokenP", *["inquire-balance"] * 3]


def test_the_token_is_kept_only_with_the_secrets(kis, home):
    reading.balance(connect("kis_mock"))
    holders = [path for path in home.rglob("*") if path.is_file() and kis.token.encode() in path.read_bytes()]
    assert [(path.name, path.stat().st_mode & 0o777) for path in holders] == [("secrets.json", 0o600)]
    assert kis.token not in secrets.redact(f"Bearer {kis.token}")
    assert kis.app_secret not in repr(keys.load("kis_mock"))


def test_a_token_is_renewed_before_it_expires_and_when_it_stops_working(kis, market_hours):
    client = connect("kis_mock")
    reading.balance(client)
    market_hours.shift(timedelta(hours=23, minutes=55))
    reading.balance(client)
    assert (kis.requests.count("tokenP"), kis.refusals) == (2, [])
    market_hours.shift(timedelta(minutes=2))
    kis.token = None  # maintenance
    assert reading.balance(client).cash == 20_000_000
    assert (kis.requests.count("tokenP"), kis.refusals) == (3, ["EGW00122"])


def test_a_failed_token_request_waits_its_minute_and_nothing_goes_out_without_one(kis, market_hours):
    kis.fail("tokenP", "drop")
    for _ in range(2):
        with pytest.raises(NotSent):
            reading.balance(connect("kis_mock"))
    assert kis.requests == ["tokenP"]
    market_hours.shift(timedelta(seconds=63))
    assert reading.balance(connect("kis_mock")).cash == 20_000_000
    assert kis.refusals == []


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"app_key": "x" * 20}, "App Key"),
        ({"app_secret": "x" * 20}, "App Secret"),
        ({"account": "11112222"}, "ACNO"),
    ],
)
def test_a_wrong_credential_is_named_but_not_repeated(kis, wrong, cause):
    given = replace(keys.load("kis_mock"), **wrong)
    with pytest.raises(KisError, match=cause) as caught:
        reading.balance(Client(given))
    assert not any(text in str(caught.value) for text in (given.app_key, given.app_secret, given.account))


def test_each_mode_keeps_to_its_own_host_key_and_ids(kis, live_kis):
    kis.cash, live_kis.cash = 1, 2
    assert [reading.balance(connect(mode)).cash for mode in ("kis_mock", "kis_live")] == [1, 2]
    assert kis.refusals == live_kis.refusals == []
    with pytest.raises(Rejected, match="EGW02006"):
        connect("kis_mock").get(reading.TRADING + "inquire-psbl-sell", "TTTC8408R", {})


def test_missing_keys_never_fall_back_to_the_other_mode(kis):
    with pytest.raises(NotSent, match="실전투자 키가 없습니다"):
        connect("kis_live")


def test_turns_are_spaced_across_threads_and_a_long_queue_is_refused(monkeypatch):
    waits = []
    monkeypatch.setattr(pace, "time", type("Still", (), {"time": lambda: 1e9, "sleep": waits.append}))
    threads = [threading.Thread(target=pace.wait_turn, args=("kis_mock", 1)) for _ in range(14)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sorted(waits) == pytest.approx([1.1 * turn for turn in range(14)], abs=1e-3)
    with pytest.raises(NotSent, match="밀려"):
        pace.wait_turn("kis_mock", 1)


def test_the_default_pace_gets_through_the_mock_services_limit(kis):
    KisPreferences().save()
    kis.per_second = 1
    assert [reading.balance(connect("kis_mock")).cash for _ in range(2)] == [20_000_000] * 2


def test_a_rate_refusal_is_retried_but_not_for_ever(kis):
    kis.fail("inquire-balance", TOO_FAST, times=2)
    assert reading.balance(connect("kis_mock")).cash == 20_000_000
    kis.fail("inquire-balance", TOO_FAST, times=9)
    with pytest.raises(NotSent, match="EGW00201"):
        reading.balance(connect("kis_mock"))
    assert kis.requests.count("inquire-balance") == 6


def test_silence_times_out(kis):
    reading.balance(connect("kis_mock"))
    KisPreferences(mock_per_second=200, timeout_seconds=1).save()
    kis.fail("inquire-balance", "hang")
    with pytest.raises(NoAnswer):
        reading.balance(connect("kis_mock"))


@pytest.mark.parametrize("typed", ["50123456-01", " 5012345601 ", "50123456", "50123456 01"])
def test_an_account_number_is_read_however_it_is_written(typed):
    parsed = keys.parse("kis_mock", "k" * 20, " " + "s" * 20 + "\n", typed)
    assert (parsed.account, parsed.product, parsed.app_secret) == ("50123456", "01", "s" * 20)


@pytest.mark.parametrize(
    ("key", "account"), [("short", "50123456"), ("키" * 20, "50123456"), ("k" * 20, "5012345")]
)
def test_malformed_keys_are_refused(key, account):
    with pytest.raises(Problem):
        keys.parse("kis_mock", key, "s" * 20, account)


@pytest.mark.parametrize("code", ["EGW00121", "EGW00122", "EGW00123"])
def test_a_token_that_kis_turns_down_is_renewed(kis, market_hours, code):
    reading.balance(connect("kis_mock"))
    market_hours.shift(timedelta(minutes=2))
    kis.fail("inquire-balance", Refusal(code, "token", 500))
    assert reading.balance(connect("kis_mock")).cash == 20_000_000
    assert kis.requests.count("tokenP") == 2


def test_a_secret_that_was_reissued_is_named_and_nothing_is_unknown(kis):
    reading.balance(connect("kis_mock"))
    kis.app_secret = "another" * 4
    with pytest.raises(Rejected, match=r"App Secret.*EGW00304"):
        reading.balance(connect("kis_mock"))
