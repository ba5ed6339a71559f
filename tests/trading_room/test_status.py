import json
from collections import Counter
from datetime import date
from decimal import Decimal
from io import StringIO
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from agents.scan import live
from approvals import door
from approvals.execution.opening import open_account
from approvals.models import Message
from installation import clock, jobs, secrets, state
from installation.models import Job
from ledger import plans
from ledger.terms import Plan
from market.models import StoredQuote
from market.sources import checks, dart
from market.sources.models import SourceHealth
from market.view import MarketView
from tests.fakes import dart as fake_dart
from tests.fakes.edgar import edgar  # noqa: F401
from tests.fakes.naver import ALL_DOWN, at, naver  # noqa: F401
from tests.processes import Installation, Owner
from tests.services import wait_for
from trading_room.work import heartbeat, market_data, watchdog
from trading_room.work.registry import run_pending

TUESDAY = date(2026, 12, 22)
DOWN = "시세를 받지 못하고 있습니다"


@pytest.fixture
def go(time_machine):
    return lambda hour, minute=0, day=TUESDAY: time_machine.move_to(at(day, hour, minute), tick=False)


@pytest.fixture
def sources(db, naver, go):  # noqa: F811
    go(10)
    open_account(plans=[Plan("005930", Decimal(20))])
    naver.add("005930", "삼성전자", 71_000, news=[(at(TUESDAY, 7), "소식")])
    return naver


def said():
    return [(message.rings, message.text) for message in Message.objects.order_by("pk")]


def doctor():
    output = StringIO()
    try:
        call_command("doctor", "--json", stdout=output)
    except CommandError:
        passed = False
    else:
        passed = True
    return passed, {check["name"]: check for check in json.loads(output.getvalue())}


def test_the_routines_fill_an_empty_store(sources):
    plans.add_to_universe({sources.add("0126Z0", "삼성에피스홀딩스", 500_000).code: ""})
    for kind in ("listing", "warm_up", "quotes", "levels", "company_data"):
        jobs.enqueue(kind)
    run_pending()
    view = MarketView(clock.now())
    assert view.prices(["005930", "0126Z0"]) == {"005930": 71_000, "0126Z0": 500_000}
    for ticker in ("005930", "0126Z0"):
        assert len(view.bars(ticker)) and view.daily(ticker) and view.ratio(ticker) and view.flows(ticker)
    assert view.level("KOSPI") and view.news("005930") and view.statements("005930")


def test_holdings_are_quoted_every_minute_in_session_and_seldom_at_night(sources, go):
    for hour, expected in ((10, 5), (23, 1)):
        fetched = set()
        for minute in range(5):
            go(hour, minute)
            market_data.quote_holdings()
            fetched.add(StoredQuote.objects.get().fetched_at)
        assert len(fetched) == expected


@pytest.mark.parametrize(("hour", "held", "watched"), [(2, 12, 4), (12, 2, 1)])
def test_us_shares_are_quoted_by_new_yorks_hours(db, go, monkeypatch, hour, held, watched):
    asked = []
    tickers = SimpleNamespace(owned=["NVDA"], watched=["TSM"], everything=["NVDA", "TSM", "AMD"])
    monkeypatch.setattr(market_data, "followed", lambda: tickers)
    monkeypatch.setattr(market_data, "_quote", asked.extend)
    for minute in range(60):
        go(hour, minute)
        market_data.quote_holdings()
    assert Counter(asked) == {"NVDA": held, "TSM": watched}


def test_an_outage_shows_on_every_page_with_its_cause_and_age_until_it_ends(sources, go, owner_client):
    market_data.quote_holdings()
    assert DOWN not in owner_client.get("/status/").text
    go(10, 25)
    sources.fail("html")
    market_data.quote_holdings()
    page = owner_client.get("/status/").text
    assert "응답 형식이 바뀌었습니다" in page and "마지막 자료는 25분 전" in page
    other = owner_client.get("/settings/backups/").text
    assert DOWN in other and "12월 22일 10:00까지" in other and "./run demo" in other

    sources.recover()
    owner_client.post("/status/recheck/")
    run_pending()
    assert DOWN not in owner_client.get("/status/notice/").text


def test_a_silent_scheduler_and_an_overdue_scan_show(sources, go, owner_client):
    for queue in heartbeat.WATCHED:
        heartbeat.record_heartbeat(queue)
    state.put("last_scan", {"at": clock.now().isoformat(), "plans": 438, "signals": 2})
    page = owner_client.get("/status/").text
    assert "종목 438개, 신호 2개" in page and "응답이 없습니다" not in page and "보지 못했습니다" not in page
    go(10, 20)
    page = owner_client.get("/status/").text
    assert "20분째 응답이 없습니다" in page and "보지 못했습니다" in page


def test_a_failed_job_shows_as_text_and_can_be_run_again(sources, owner_client):
    job = Job.objects.create(kind="levels", state=Job.State.FAILED, error="<script>boom</script>")
    assert "&lt;script&gt;boom" in owner_client.get("/status/").text
    owner_client.post(f"/status/jobs/{job.pk}/", {"retry": ""})
    assert list(Job.objects.values_list("kind", "state")) == [("levels", "pending")]


def test_a_dart_key_is_saved_checked_and_never_shown(sources, owner_client):
    refused = owner_client.post("/status/dart/", {"key": "tooshort"})
    assert refused.status_code == 400 and "40자" in refused.text and not dart.available()
    owner_client.post("/status/dart/", {"key": f" {fake_dart.SPENT_KEY} "})
    run_pending()
    page = owner_client.get("/status/").text
    assert "하루 요청 한도" in page and fake_dart.SPENT_KEY not in page
    owner_client.post("/status/dart/", {"forget": ""})
    run_pending()
    assert "하루 요청 한도" not in owner_client.get("/status/").text


def test_the_morning_message_is_quiet_once_and_only_on_trading_days(sources, go):
    for moment in ((8, 45), (8, 50), (8, 55), (9, 0), (8, 50, date(2026, 12, 25)), (8, 50, date(2027, 1, 4))):
        go(*moment)
        watchdog.watch()
    assert said() == [(False, "모두 정상입니다. 오늘 장은 09:00에 열립니다. 1종목을 지켜봅니다.")]
    go(9, 50, date(2027, 1, 4))
    watchdog.watch()
    assert "10:00에 열립니다" in said()[-1][1]


def test_the_morning_message_does_not_call_trouble_normal(sources, go):
    door.pause()
    sources.fail(503, on="realtime")
    go(8, 50)
    watchdog.watch()
    text = said()[-1][1]
    assert "정상" not in text and "HTTP 503" in text and "거래 중지" in text


def test_a_gap_is_reported_once_and_its_bars_are_fetched(sources, go):
    for moment in ((10, 0), (11, 0), (11, 5)):
        go(*moment)
        live.scan()
    ((rings, text),) = said()
    assert not rings and "11번 놓쳤습니다" in text
    today = MarketView(clock.now()).bars("005930", days=0)
    assert len(today) == 25


def test_a_lasting_outage_rings_once(sources, go):
    sources.fail("drop")
    checks.recheck()
    for minute, rings in ((5, 0), (10, 1), (15, 1)):
        go(10, minute)
        watchdog.watch()
        assert sum(rang for rang, _ in said()) == rings


def test_doctor_passes_on_working_sources_and_stores_nothing(sources):
    secrets.put(dart.KEY_NAME, fake_dart.KEY)
    passed, found = doctor()
    assert (
        passed and "71,000원" in found["현재가 (네이버)"]["detail"] and found["공시 (DART)"]["result"] == "ok"
    )
    assert not SourceHealth.objects.exists() and not StoredQuote.objects.exists()


def test_doctor_asks_edgar(sources, edgar):  # noqa: F811
    filing = {"accessionNumber": "1-26-1", "form": "10-Q", "items": "", "primaryDocument": "q.htm"}
    recent = {name: [value] for name, value in (filing | {"filingDate": "2026-11-18"}).items()}
    edgar.add("NVDA", 1045810, submissions={"filings": {"recent": recent}})
    for edgar.status, result in ((None, "ok"), (403, "failed")):
        assert doctor()[1]["미국 공시·재무제표 (EDGAR)"]["result"] == result


def test_doctor_names_what_fails_and_the_fix_but_no_key(sources):
    secrets.put(dart.KEY_NAME, "k3y5" * 10)
    sources.fail("renamed", on="/minute")
    passed, found = doctor()
    failed = {name: check for name, check in found.items() if check["result"] == "failed"}
    assert not passed and failed.keys() == {"분봉 (네이버)", "공시 (DART)"}
    assert all(check["fix"] for check in failed.values()) and "k3y5" not in str(found)


def test_with_every_source_down_up_starts_says_so_and_points_to_the_demo(tmp_path):
    with Installation(tmp_path, **ALL_DOWN).serving("up", "--port", 0) as server:
        owner = Owner(server)
        wait_for(lambda: DOWN in owner.page("/status/notice/").text, "the notice")
        first_page = owner.page("/").text
        assert DOWN in first_page and "./run demo" in first_page
        assert "서버에 연결할 수 없습니다" in owner.page("/status/").text
    assert "Traceback" not in (tmp_path / "server.log").read_text()
