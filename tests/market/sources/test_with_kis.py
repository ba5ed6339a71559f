from datetime import timedelta

import pytest

from installation import clock
from market.feed import current_feed
from market.models import Level
from market.sources import health
from market.sources.collect import company, daily, levels
from market.view import MarketView


@pytest.fixture(autouse=True)
def move():
    """The fake KIS brings its own, ticking clock."""


def price(ticker="005930"):
    return current_feed().quotes([ticker])[ticker].price


def test_kis_quotes_in_session_and_naver_outside_it_or_when_kis_fails(naver, kis, market_hours):
    naver.add("005930", "삼성전자", 71_000)
    kis.add("005930", "삼성전자", 71_100)
    assert price() == 71_100
    kis.fail("inquire-price", "html", times=9)
    assert price() == 71_000 and health.failing().keys() == {"kis"}
    kis.recover()
    market_hours.shift(timedelta(hours=7))
    assert price() == 71_000


def test_bulk_quotes_leave_the_order_rate_limit_alone(naver, kis):
    codes = [naver.add(f"{number:05}0", "회사", 1_000).code for number in range(1, 31)]
    assert len(current_feed().quotes(codes)) == 30
    naver.fail(500)
    assert current_feed().quotes(codes) == {}
    assert kis.requests == []


def test_kis_stands_in_for_everything_it_has_when_naver_is_down(naver, live_kis):
    live_kis.add("005930", "삼성전자", 71_100)
    naver.fail("html")
    daily.catch_up(["005930"])
    company.refresh(["005930"], [])
    levels.refresh()
    view = MarketView(clock.now())
    assert price() == 71_100
    assert len(view.bars("005930")) and view.daily("005930") and view.flows("005930") and view.ratio("005930")
    assert Level.objects.get().symbol == "VKOSPI"
    assert "kis" not in health.failing() and live_kis.refusals == []
