"""A weekly report and the scorecard, from real closes."""

from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from agents.manager.models import EarningsNote, Review, Verdict
from approvals.intake import Author
from installation import clock
from market.models import NewsItem
from tests.history import save_real_market
from tests.scene import HYNIX, SAMSUNG, Scene
from trading_room.work.performance import look_back

NAMES = {SAMSUNG: "삼성전자", HYNIX: "SK하이닉스"}
FIRST, FRIDAY = date(2026, 2, 2), date(2026, 3, 13)
MARKUP = "<script>document.title='x'</script><img src=x> **굵게** [링크](https://example.com) </style>"


@pytest.fixture
def closes(transactional_db, shared, monkeypatch):
    monkeypatch.setattr("tests.scene.MONDAY", FIRST)
    scene = Scene(cash=50_000_000)
    closes = save_real_market(shared, NAMES, FIRST - timedelta(days=7))
    for index, day in enumerate([day for day in closes["KOSPI"] if FIRST <= day <= FRIDAY][::3]):
        clock.simulate(clock.at(day, 15, 10))
        scene.prices |= {ticker: int(closes[ticker][day]) for ticker in NAMES}
        scene.wait()
        ticker, shares = (HYNIX, 2) if index % 2 else (SAMSUNG, 10)
        card = scene.buy(ticker, shares, author=Author.MANAGER, model="fake/model")
        if index % 3 == 1:
            scene.type(f"{card.number}번 반려")
        else:
            assert scene.approve(card)[0].done
    at = clock.at(FRIDAY, 10)
    review = Review.objects.create(
        at=at, automatic=True, model="fake/model", summary=MARKUP, questions=[MARKUP]
    )
    Verdict.objects.create(review=review, ticker=SAMSUNG, stance="유지", reason=MARKUP, weight=1)
    EarningsNote.objects.create(at=at, ticker=SAMSUNG, period="202512", effect="유지", summary=MARKUP)
    NewsItem.objects.create(
        ticker=SAMSUNG, title=MARKUP, url="javascript:void(0)", published_at=at, seen_at=at
    )
    clock.simulate(clock.at(FRIDAY + timedelta(days=1), 9))
    look_back()
    yield closes
    clock.simulate(None)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_report_opens_offline_on_a_phone_and_the_scorecard_shows_its_working(
    closes, open_tab, visitor, tmp_path
):
    def change(ticker, first, last):
        return (closes[ticker][last] / closes[ticker][first] - 1) * 100

    page = open_tab("/scorecard/", phone=True)
    first = page.locator(".score", has_text="1번 삼성전자").last
    first.locator("summary").click()
    month_on = FIRST + timedelta(days=30)
    expect(first).to_contain_text(
        f"{change(SAMSUNG, FIRST, month_on) - change('KOSPI', FIRST, month_on):+.2f}%p"
    )
    expect(page.get_by_text("표본 부족").first).to_be_visible()
    assert fits(page)

    page.goto("/reports/")
    page.get_by_text("3월 둘째 주 보고서").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="내려받기").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    visitor.set_offline(True)
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(saved.as_uri())

    assert fetched == [saved.as_uri()]
    expect(page.locator("figcaption").first).to_contain_text(
        f"KOSPI {change('KOSPI', date(2026, 3, 6), FRIDAY):+.2f}%"
    )
    assert page.locator(".plot polyline").count() == 6
    assert page.inner_text("body").count(MARKUP) == 5
    assert page.locator("script, img, a").count() == 0
    assert fits(page)
