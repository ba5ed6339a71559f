"""An old price never passes for a fresh one."""

from datetime import date, timedelta

import pytest

from agents.manager import alerts
from agents.manager.models import Review
from agents.manager.review import run
from agents.reports import marking
from agents.reports.models import Score
from approvals.models import Message
from installation import clock
from ledger.records import load_portfolio
from market import store
from market.bars import from_rows
from market.models import BarDay, DailyBar, Instrument, Level, StoredQuote
from market.quotes import Quote
from market.sources import health
from market.sources.http import Outage
from market.view import MarketView
from tests.agents.manager.office import review_now
from tests.scene import HYNIX, MONDAY, SAMSUNG, scene  # noqa: F401
from trading_room.pages.holdings import holdings

A_MONTH_ON = clock.at(MONDAY + timedelta(days=28), 10)


@pytest.fixture
def held(scene):  # noqa: F811
    scene.hold(SAMSUNG, 21)
    return scene


def close(day, price, ticker=SAMSUNG):
    DailyBar.objects.create(ticker=ticker, day=day, open=price, high=price, low=price, close=price, volume=1)


def trades_unseen(ticker, price):
    """The market has this price; nothing has fetched it yet."""
    now = int(clock.now().timestamp())
    store.save_bars({ticker: from_rows([[now - 300, price, price, price, price, 9]])})


def test_after_a_month_off_the_review_and_its_score_start_from_todays_price(held):
    clock.simulate(A_MONTH_ON)
    trades_unseen(SAMSUNG, 64_000)
    verdicts = review_now().verdicts
    assert verdicts.get().price == 64_000
    verdicts.update(stance="유지")  # 보류 is not scored
    start, week = A_MONTH_ON.date(), A_MONTH_ON.date() + timedelta(days=7)
    Level.objects.bulk_create(Level(symbol="KOSPI", day=day, value=4_000) for day in (start, week))
    opinion = Score.objects.filter(fate=Score.Fate.OPINION)
    marking.refresh(A_MONTH_ON + timedelta(days=9))
    assert opinion.get().excess_7 is None
    close(week, 70_400)
    marking.refresh(A_MONTH_ON + timedelta(days=9))
    assert opinion.get().excess_7 == pytest.approx(10)


def test_with_no_fresh_price_reviews_and_alerts_wait(held):
    StoredQuote.objects.update(base_price=50_000)
    clock.simulate(A_MONTH_ON)
    said = held.said
    alerts.attend()
    assert run.attend() is None and held.said == said
    assert review_now() is None and not Review.objects.exists()
    assert Message.objects.latest("pk").text == run.NO_PRICES


def test_one_share_with_no_price_is_left_out_unless_the_source_is_down(held):
    held.hold(HYNIX, 5)
    clock.simulate(A_MONTH_ON)
    trades_unseen(SAMSUNG, 64_000)
    review = review_now()
    assert review.verdicts.get().ticker == SAMSUNG and "SK하이닉스: 새 시세가 없어" in review.notes[-1]
    health.record(health.QUOTES, Outage("응답 없음"))
    assert review_now() is None


@pytest.mark.parametrize("closed", [MONDAY, MONDAY + timedelta(days=1)])
def test_price_and_value_come_from_the_same_later_close(held, closed):
    close(closed, 99_000)
    view = MarketView(clock.at(closed + timedelta(days=1), 8))
    (line,) = holdings(load_portfolio(view), view, [SAMSUNG])
    assert (line.price, line.value, line.quote, line.is_old) == (99_000, 21 * 99_000, None, False)
    assert line.dated == f"3월 {closed.day}일 종가"


def test_a_close_of_years_ago_is_dated_wherever_it_sets_the_total(held, owner_client):
    StoredQuote.objects.all().delete()
    BarDay.objects.all().delete()
    close(date(2022, 3, 4), 71_500)
    assert '<span class="warn">2022년 3월 4일 종가</span> 포함' in owner_client.get("/").text
    assert "2022년 3월 4일 종가" in owner_client.get(f"/stocks/{SAMSUNG}/").text
    held.type("/status")
    assert "(2022년 3월 4일 종가 포함)" in held.said[-1]


@pytest.mark.parametrize(
    ("ticker", "fetched", "now", "is_old"),
    [
        (SAMSUNG, (6, 15, 25), (9, 9, 10), False),  # over a weekend
        (SAMSUNG, (6, 15, 25), (9, 9, 21), True),
        (SAMSUNG, (6, 11), (7, 12), True),
        ("NVDA", (10, 6), (10, 15), False),  # Seoul trades, New York sleeps
        ("NVDA", (10, 6), (10, 23), True),
    ],
)
def test_a_price_ages_only_while_its_venue_trades(db, ticker, fetched, now, is_old):
    fetched, now = (clock.at(date(2026, 3, day), *time) for day, *time in (fetched, now))
    store.save_quotes([Quote(ticker, 1_000, fetched, fetched)])
    view = MarketView(now)
    assert view.is_old(view.dated_prices([ticker])[ticker]) is is_old


def test_a_us_close_replaces_a_quote_from_after_korean_midnight(db):
    Instrument.objects.create(code="NVDA", name="엔비디아", market="US")
    night = clock.at(MONDAY + timedelta(days=1), 2)
    store.save_quotes([Quote("NVDA", 280_000, night, night)])
    close(MONDAY, 270_000, "NVDA")
    assert MarketView(night + timedelta(hours=7)).prices(["NVDA"]) == {"NVDA": 270_000}
