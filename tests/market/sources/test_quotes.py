import gc
import threading
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from django.db import connection

from installation import clock
from market.feed import current_feed
from market.models import StoredQuote
from market.sources import checks, health
from market.sources.collect import listing
from tests.fakes.naver import at


def test_a_quote_carries_base_limits_and_times_and_is_stored(naver):
    naver.add("0126Z0", "삼성에피스홀딩스", 232_000, base=239_000)
    quote = current_feed().quotes(["0126Z0"])["0126Z0"]
    assert (quote.price, quote.base_price, quote.lower, quote.upper) == (232_000, 239_000, 167_500, 310_500)
    assert quote.at == quote.fetched_at == clock.now() and not quote.halted
    assert StoredQuote.objects.get().ticker == "0126Z0"


@pytest.mark.parametrize(
    ("now", "details", "traded"),
    [
        ((22, 10, 7), {"volume": 0}, (21, 15, 30)),
        ((22, 10, 7), {"halted": True}, (21, 15, 30)),
        ((22, 8, 40), {"volume": 0}, (21, 20)),
        ((22, 16, 28), {}, (22, 16, 28)),
        ((22, 16, 28), {"group": "EF"}, (22, 15, 30)),
        ((27, 12), {}, (24, 20)),
    ],
)
def test_a_quote_is_dated_by_volume_and_hours_and_not_by_navers_clock(naver, move, now, details, traded):
    naver.add("005930", "삼성전자", 71_000, **details)
    listing.refresh()
    move(*now)
    quote = current_feed().quotes(["005930"])["005930"]
    assert quote.at == at(date(2026, 12, traded[0]), *traded[1:])
    assert quote.halted == ("halted" in details)


def test_a_leveraged_etf_is_not_held_to_the_usual_limits(naver):
    naver.add("122630", "KODEX 레버리지", 14_000, base=10_000, group="EF")
    listing.refresh()
    quote = current_feed().quotes(["122630"])["122630"]
    assert quote.is_etf and quote.upper is None


def test_438_tickers_take_nine_requests(naver):
    codes = [naver.add(f"{number:05}0", "회사", 1_000 + number).code for number in range(1, 439)]
    assert len(current_feed().quotes(codes)) == 438
    assert len(naver.requests) == 9


@pytest.mark.parametrize("fault", [500, 429, "html", "empty", "renamed", "drop"])
def test_an_outage_keeps_the_last_price_and_its_age(naver, move, fault):
    naver.add("005930", "삼성전자", 71_000)
    fetched_at = current_feed().quotes(["005930"])["005930"].fetched_at
    move(22, 10, 30)
    naver.fail(fault)
    assert current_feed().quotes(["005930"]) == {}
    assert StoredQuote.objects.values_list("price", "fetched_at").get() == (71_000, fetched_at)
    row = health.failing()["quotes"]
    assert (row.succeeded_at, row.failing_since) == (fetched_at, clock.now()) and row.error

    naver.recover()
    checks.recheck(health.failing())
    assert health.failing() == {}


def test_a_price_of_zero_or_an_empty_list_is_a_changed_reply(naver):
    assert current_feed().quotes(["005930"]) == {}
    assert "빈 목록" in health.failing()["quotes"].error
    naver.add("005930", "삼성전자", 0, base=71_000)
    assert current_feed().quotes(["005930"]) == {}
    assert "값을 읽을 수 없음" in health.failing()["quotes"].error


def test_one_unknown_or_broken_ticker_is_no_outage(naver):
    naver.add("005930", "삼성전자", 71_000)
    naver.add("000660", "SK하이닉스", 0, base=500_000)
    assert current_feed().quotes(["000660", "999990"]) == {}
    assert health.failing() == {}


@pytest.mark.django_db(transaction=True)
def test_a_quote_does_not_wait_behind_bulk_loading(naver):
    codes = [naver.add(f"{number:05}0", "회사", 1_000).code for number in range(1, 13)]
    naver.fail("hang", on="/minute")

    def load():
        current_feed().refresh_bars(codes)
        connection.close()

    bulk = threading.Thread(target=load)
    bulk.start()
    while naver.count("/minute") < 8 and bulk.is_alive():
        bulk.join(0.01)
    assert current_feed().quotes(codes[:1])[codes[0]].price == 1_000
    assert bulk.is_alive()
    naver.recover()
    bulk.join()


def test_a_us_share_is_quoted_in_won(naver, yahoo):
    yahoo.charts["BRK-B"] = [(date(2026, 12, 18), 1, 1, 1, 200.0, 9), (date(2026, 12, 21), 1, 1, 1, 201.5, 9)]
    quote = current_feed().quotes(["BRK.B"])["BRK.B"]
    assert (quote.usd_price, quote.usd_krw) == (Decimal("201.5"), Decimal("1400.5"))
    assert (quote.price, quote.base_price) == (282_201, 280_100)
    assert quote.at == at(date(2026, 12, 22), 6)


def test_a_us_share_has_no_quote_without_a_rate_or_when_yahoo_is_down(naver, yahoo):
    yahoo.charts["NVDA"] = [(date(2026, 12, 21), 1, 1, 1, 201.5, 9)]
    naver.fail(500)
    assert current_feed().quotes(["NVDA"]) == {}
    naver.recover()
    yahoo.error = ConnectionError()
    assert current_feed().quotes(["NVDA"]) == {}
    assert "연결할 수 없습니다" in health.failing()["yahoo"].error


def test_asking_yahoo_leaves_no_file_open(naver, yahoo, request):
    symbols = [f"AB{letter}" for letter in "CDEFGHIJKLMNOPQRSTUV"]
    yahoo.charts |= {symbol: [(date(2026, 12, 21), 1, 1, 1, 201.5, 9)] for symbol in symbols}
    current_feed().quotes(symbols[:1])
    gc.disable()
    request.addfinalizer(gc.enable)
    before = len([*Path("/dev/fd").iterdir()])
    assert len(current_feed().quotes(symbols)) == len(symbols)
    assert len([*Path("/dev/fd").iterdir()]) - before < len(symbols) / 2


def test_switched_off_yahoo_is_never_asked(naver):
    assert current_feed().quotes(["NVDA"]) == {}
    assert naver.requests == [] and health.failing() == {}
