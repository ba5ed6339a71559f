from datetime import date
from types import SimpleNamespace

from installation import clock
from market.feed import current_feed
from market.models import DailyBar
from market.sources import health
from market.sources.collect import batch, daily, minutes, warm_up
from market.sources.models import Collected, PriceBreak
from market.view import MarketView, stored_bars
from tests.fakes.naver import at
from trading_room import vitals

FRIDAY, MONDAY, TUESDAY = date(2026, 12, 18), date(2026, 12, 21), date(2026, 12, 22)


def minute(day, hour, minute, price, volume=10):
    return (at(day, hour, minute), price, price, price, price, volume)


def stored(ticker="005930"):
    return stored_bars([ticker], date.min, date.max)[ticker].rows[:, 1:].tolist()


def days(ticker="005930"):
    rows = DailyBar.objects.filter(ticker=ticker).order_by("day")
    return list(rows.values_list("day", "high", "low", "close", "official"))


def test_an_unfinished_bar_is_dropped_and_comes_whole_later(naver, move):
    minutes = [minute(TUESDAY, 10, number, 100 + number) for number in range(12)]
    naver.add("005930", "삼성전자", 100, minutes=minutes)
    current_feed().refresh_bars(["005930"])
    assert stored() == [[100, 104, 100, 104, 50]]
    move(22, 10, 10)
    current_feed().refresh_bars(["005930"])
    assert stored() == [[100, 104, 100, 104, 50], [105, 109, 105, 109, 50]]
    assert "startDateTime=202612220955" in naver.requests[-1]


def test_the_official_close_is_the_auction_even_when_delayed_and_never_the_after_market(naver, move):
    minutes = [
        minute(TUESDAY, *when)
        for when in ((8, 35, 90), (9, 0, 100), (15, 32, 103), (15, 40, 104), (16, 5, 120))
    ]
    naver.add("005930", "삼성전자", 120, minutes=minutes, days=[(TUESDAY, 100, 120, 100, 120, 40)])
    move(22, 15, 35)
    daily.catch_up(["005930"])
    assert days() == []
    move(22, 17)
    daily.catch_up(["005930"])
    assert days() == [(TUESDAY, 103, 100, 103, True)]
    assert [bar[3] for bar in stored()] == [100, 103]
    assert current_feed().quotes(["005930"])["005930"].price == 120


def test_the_exam_day_closes_an_hour_later(naver, time_machine):
    exam = date(2026, 11, 19)
    minutes = [minute(exam, *when) for when in ((10, 0, 100), (15, 30, 101), (16, 30, 102), (16, 45, 105))]
    naver.add("005930", "삼성전자", 105, minutes=minutes)
    time_machine.move_to(at(exam, 18), tick=False)
    daily.catch_up(["005930"])
    assert days() == [(exam, 102, 100, 102, True)]


def test_a_close_without_minutes_is_marked_unofficial_until_they_come(naver, move):
    vendor = [
        (date(2026, 9, 11), 90, 90, 90, 90, 5),
        (MONDAY, 100, 120, 100, 120, 5),
        (TUESDAY, 103, 103, 103, 103, 5),
    ]
    minutes = [minute(MONDAY, 9, 0, 100), minute(MONDAY, 15, 30, 103), minute(TUESDAY, 15, 30, 103)]
    naver.add("005930", "삼성전자", 103, minutes=minutes, days=vendor)
    naver.fail(500, on="/minute")
    daily.catch_up(["005930"])
    assert [bar[3:] for bar in days()] == [(90, True), (120, False)]
    naver.recover()
    move(22, 16)
    daily.catch_up(["005930"])
    assert [bar[3:] for bar in days()] == [(90, True), (103, True), (103, True)]


def test_a_halted_day_keeps_its_close_and_gives_no_price_of_zero(naver):
    vendor = [(FRIDAY, 100, 101, 99, 100, 5), (MONDAY, 0, 0, 0, 100, 0)]
    naver.add(
        "005930",
        "삼성전자",
        100,
        days=vendor,
        minutes=[minute(FRIDAY, 15, 30, 100), minute(MONDAY, 9, 0, 0, 0)],
    )
    daily.catch_up(["005930"])
    assert days()[-1] == (MONDAY, 0, 0, 100, True)
    assert len(stored()) == 1


def test_history_is_asked_for_once_per_close(naver, move):
    naver.add("005930", "삼성전자", 71_000)
    for moment in ((22, 10, 7), (22, 15, 39), (22, 15, 40), (22, 23, 0), (23, 9, 5)):
        move(*moment)
        daily.catch_up(["005930"])
    assert naver.count("/day") == 2 and days()[-1][0] == TUESDAY


def test_yahoo_stands_in_for_daily_bars(naver, yahoo):
    naver.add("005930", "삼성전자", 100)
    naver.fail("html", on="/day")
    yahoo.charts["005930.KS"] = [(FRIDAY, None, None, None, None, None), (MONDAY, 99, 101, 98, 100, 7)]
    assert daily.catch_up(["005930"])
    assert [(bar[0], bar[3]) for bar in days()] == [(MONDAY, 100)]
    assert health.failing().keys() == {"daily"}


def test_us_history_is_stored_in_won_once_its_day_is_over(naver, yahoo, move):
    yahoo.charts["NVDA"] = [(MONDAY, 99, 101, 98, 100.0, 7), (TUESDAY, 100, 111, 100, 110.0, 7)]
    move(23, 2)
    daily.catch_up(["NVDA"])
    assert [(bar[0], bar[3]) for bar in days("NVDA")] == [(MONDAY, 140_050)]


def test_imported_history_on_another_scale_is_replaced_not_taken_for_a_split(naver):
    DailyBar.objects.create(
        ticker="005930", day=FRIDAY, open=5_000, high=5_000, low=5_000, close=5_000, volume=1
    )
    naver.add("005930", "삼성전자", 100)
    daily.catch_up(["005930"])
    assert {bar[3] for bar in days()} == {100} and not PriceBreak.objects.exists()


def test_a_dead_source_is_given_up_on_early(naver):
    codes = [f"{number:05}0" for number in range(1, 439)]
    naver.fail(503)
    current_feed().refresh_bars(codes)
    assert len(naver.requests) <= 17 and "503" in health.failing()["minutes"].error


def test_a_delisted_ticker_rests_and_is_no_outage(naver):
    naver.add("005930", "삼성전자", 100)
    assert daily.catch_up(["999990"])
    assert health.failing() == {} and "404" in Collected.objects.get(ticker="999990").error
    assert daily.due(["999990", "005930"]) == ["005930"]


def test_warm_up_shows_progress_survives_an_outage_and_ends(naver, monkeypatch):
    monkeypatch.setattr(warm_up, "STEP", 2)
    codes = [naver.add(f"{number:05}0", "회사", 1_000).code for number in range(1, 6)]
    naver.fail("drop", on=f"{codes[2]}/")
    naver.fail("drop", on=f"{codes[3]}/")
    assert not warm_up.advance(codes)
    assert warm_up.progress() == (2, 5)
    naver.recover()
    warm_up.advance(codes)
    assert warm_up.progress() is None
    view = MarketView(clock.now())
    assert all(len(view.bars(code)) > 400 and len(view.daily(code)) > 100 for code in codes)
    assert naver.count(f"{codes[0]}/day") == 1


def test_when_time_runs_out_those_left_out_go_first_next_time(naver, monkeypatch):
    codes = [naver.add(f"{number:05}0", "회사", 1_000).code for number in range(1, 21)]
    # Each request takes a second of the batch's clock, so that eight fit into a scan.
    asked = []
    monkeypatch.setattr(batch, "time", SimpleNamespace(monotonic=lambda: len(asked), sleep=asked.append))
    left = []
    for _ in range(3):
        minutes.refresh_in_turn(codes, 8)
        left.append(minutes.backlog().tickers)
    assert left[0] == codes[8:] and left[1] == codes[16:] + codes[:8]
    assert set(MarketView(clock.now()).bars_of(codes)) == set(codes)
    (check,) = [each for each in vitals.running() if each.name == "분봉"]
    assert check.result == "warning" and "20종목 중" in check.detail and "12종목" in check.detail

    minutes.refresh_in_turn(codes, 100)
    assert "분봉" not in [each.name for each in vitals.running()]
