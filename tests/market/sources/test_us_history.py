from datetime import date
from fractions import Fraction
from importlib import import_module
from itertools import product

import pytest
from django.apps import apps

from installation import clock
from market import store
from market.feed import current_feed
from market.models import USD_PRICES, DailyBar, Level
from market.sources.collect import daily, levels, warm_up
from market.sources.models import PriceBreak
from market.sources.splits import detection, rescaling
from market.view import MarketView

MONDAY, TUESDAY = date(2026, 12, 21), date(2026, 12, 22)


def flat(day, dollars):
    return (day, dollars, dollars, dollars, dollars, 7)


def test_a_bar_keeps_its_dollars_and_is_unknown_until_new_york_closes(yahoo):
    yahoo.charts["NVDA"] = [(MONDAY, 99.01, 101.5, 98.25, 100.07, 7)]
    daily.catch_up(["NVDA"])
    assert DailyBar.objects.get().own_prices == (99.01, 101.5, 98.25, 100.07)
    assert not MarketView(clock.at(TUESDAY, 5, 59)).daily("NVDA")
    assert MarketView(clock.at(TUESDAY, 6)).daily("NVDA")


def test_bars_stored_in_won_get_their_dollars_from_the_rate_of_their_day():
    Level.objects.create(symbol="USDKRW", day=date(2026, 12, 18), value=1_300)
    Level.objects.create(symbol="USDKRW", day=TUESDAY, value=1_400)
    for ticker in ("NVDA", "005930"):
        DailyBar(None, ticker, MONDAY, 130_000, 143_000, 117_000, 130_650, 1).save()
    migration = import_module("market.migrations.0004_daily_dollars")
    for restate in (lambda: migration.restate_dollars(apps, None), lambda: store.restate_dollars("NVDA")):
        DailyBar.objects.update(**dict.fromkeys(USD_PRICES))
        restate()
        assert DailyBar.objects.get(ticker="NVDA").own_prices == (100, 110, 90, 100.5)
        assert DailyBar.objects.get(ticker="005930").usd_close is None


@pytest.mark.parametrize("ratio", [1, Fraction(11, 10), Fraction(4, 3), 10])
def test_a_split_is_measured_in_dollars_whatever_the_rate_did(yahoo, move, ratio):
    yahoo.charts["NVDA"] = [flat(MONDAY, 132.0)]
    daily.catch_up(["NVDA"])
    move(23, 6, 10)
    Level.objects.update_or_create(symbol="USDKRW", day=date(2026, 12, 23), defaults={"value": 1_700})
    yahoo.charts["NVDA"] = [flat(MONDAY, 132.0 / ratio), flat(TUESDAY, 132.0 / ratio)]
    detection.inspect_quotes(current_feed().quotes(["NVDA"]))
    assert PriceBreak.objects.exists() == (ratio != 1)
    for found in PriceBreak.objects.all():
        assert detection.changes_share_count(found, etf=True)
        assert detection.likely_ratio(found.last_close, found.base_price) == ratio
        rescaling.apply("NVDA", Fraction(ratio))
        assert DailyBar.objects.get().usd_close == pytest.approx(132 / ratio)


def test_a_large_us_universe_loads_in_steps_and_rests_while_yahoo_fails(naver, yahoo, monkeypatch):
    monkeypatch.setattr(warm_up, "STEP", 2)
    symbols = ["".join(letters) for letters in product("AB", "XYZ")]
    yahoo.charts = {symbol: [flat(MONDAY, 10.0)] for symbol in symbols}
    naver.add("005930", "삼성전자", 100)
    assert not warm_up.advance([*symbols, "005930"])
    assert set(DailyBar.objects.values_list("ticker", flat=True)) == {"005930", "AX", "AY"}
    yahoo.error = ConnectionError()
    warm_up.advance(symbols)
    yahoo.asked.clear()
    naver.add("000660", "SK하이닉스", 100)
    warm_up.advance([*symbols, "000660"])
    assert yahoo.asked == [] and warm_up.progress() is None
    assert DailyBar.objects.filter(ticker="000660").exists()


def test_a_us_index_is_fetched_once_a_close_and_never_half_formed(yahoo, move):
    yahoo.charts = {symbol: [flat(MONDAY, 6_000.0), flat(TUESDAY, 6_100.0)] for symbol in ("^GSPC", "^NDX")}
    move(23, 2)
    levels.refresh_us_indices()
    yahoo.asked.clear()
    levels.refresh_us_indices()
    assert yahoo.asked == [] and Level.objects.get(symbol="SP500").value == 6_000
    move(23, 6, 30)
    levels.refresh_us_indices()
    assert MarketView(clock.now()).level("NASDAQ100").value == 6_100
