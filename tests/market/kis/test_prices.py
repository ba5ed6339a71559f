from datetime import date, timedelta

import pytest

from installation import clock
from market.kis import prices
from market.sources.http import Outage

TODAY = date(2026, 12, 22)


def test_a_quote_carries_its_base_limits_and_halt(kis):
    kis.add("0126Z0", "삼성에피스홀딩스", 241_000, base=239_000)
    kis.add("005930", "삼성전자", 71_000, halted=True)
    quotes = prices.quotes(["0126Z0", "005930", "999999"])
    quote = quotes["0126Z0"]
    assert (quote.price, quote.base_price, quote.lower, quote.upper) == (241_000, 239_000, 167_500, 310_500)
    assert {code: each.halted for code, each in quotes.items()} == {"0126Z0": False, "005930": True}
    assert quote.at == quote.fetched_at


def test_a_price_with_no_volume_today_dates_from_the_last_session(kis):
    kis.add("005930", "삼성전자", 71_000, volume=0)
    quote = prices.quotes(["005930"])["005930"]
    assert (quote.at, quote.base_price) == (clock.at(date(2026, 12, 21), 15, 30), None)


def test_real_keys_quote_thirty_at_a_time(kis, live_kis):
    codes = [f"{number:06}" for number in range(35)]
    for number, code in enumerate(codes):
        live_kis.add(code, code, 1_000 + number)
    assert [quote.price for quote in prices.quotes(codes).values()] == list(range(1_000, 1_035))
    assert (live_kis.requests.count("intstock-multprice"), kis.requests) == (2, [])
    assert prices.vkospi() == 24.1


@pytest.mark.parametrize("fault", ["hollow", "html", "blank", "drop"])
def test_a_bad_reply_is_an_outage_not_a_price(kis, fault):
    kis.fail("inquire-price", fault)
    with pytest.raises(Outage):
        prices.quotes(["005930"])


@pytest.mark.parametrize(("service", "earlier"), [("kis", 0), ("live_kis", 21)])
def test_minute_bars_page_back_and_leave_out_the_running_minute(request, service, earlier, market_hours):
    request.getfixturevalue(service).add("005930", "삼성전자", 71_000)
    market_hours.shift(timedelta(seconds=1))
    bars = prices.minute_bars("005930", clock.at(date(2026, 12, 21), 15))
    assert len(bars) == earlier + 65
    assert bars[-1] == (clock.at(TODAY, 10, 4), 71_000, 71_000, 71_000, 71_000, 1004)
    assert bars[earlier][0] == clock.at(TODAY, 9)


def test_daily_bars_flows_and_ratios(kis):
    kis.add("005930", "삼성전자", 71_000)
    days = prices.daily_bars("005930", date(2026, 1, 1))
    assert (len(days), days[0].day, days[-1].day) == (238, date(2026, 1, 2), date(2026, 12, 21))
    assert (days[-1].close, days[-1].volume) == (71_000, 1221)
    flow = prices.flows("005930")[-1]
    assert (flow.day, flow.foreign, flow.institution, flow.individual) == (date(2026, 12, 21), 120, -20, -100)
    ratio = prices.ratio("005930")
    assert (ratio.per, ratio.pbr, ratio.eps, ratio.bps) == (14.2, 1.42, 5_000, 50_000)
    assert (prices.vkospi(), kis.refusals) == (None, [])


def test_the_base_price_of_many_quotes_is_not_yesterdays_close(live_kis):
    codes = [f"{number:06}" for number in range(11)]
    for code in codes:
        live_kis.add(code, code, 20_500, base=20_000, previous_close=100_000)  # split 1 to 5 overnight
    assert {quote.base_price for quote in prices.quotes(codes).values()} == {20_000}
