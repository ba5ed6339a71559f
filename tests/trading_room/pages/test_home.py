from datetime import timedelta

import pytest

from agents.manager import standing_orders
from approvals import intake
from approvals.core.cards import Author, Draft, Kind
from ledger.book import EntryKind
from ledger.postings import Posting
from market.models import DailyBar, Level
from tests.scene import HYNIX, MONDAY, SAMSUNG


def test_a_new_account_is_told_what_comes_next(scene, owner_client):
    page = owner_client.get("/?span=nonsense").text
    assert "20,000,000원" in page and "0원 (0.00%)" in page and "안건을 승인하면" in page


def test_the_days_change_leaves_out_a_deposit(scene, owner_client):
    scene.hold(SAMSUNG, 10)
    DailyBar.objects.create(
        ticker=SAMSUNG, day=MONDAY, open=70_000, high=70_000, low=70_000, close=70_000, volume=1
    )
    scene.wait(days=1)
    deposit = Posting(EntryKind.DEPOSIT, amount=5_000_000)
    scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "입금", postings=(deposit,))))
    scene.price(SAMSUNG, 77_000)
    scene.buy(HYNIX)
    reply = owner_client.get("/")
    assert reply.context["day_gain"] == 70_000
    assert reply.context["curve"]["lines"][0]["points"][-1][1] == scene.book.cash + 770_000
    assert "3번 SK하이닉스 10주 매수" in reply.text and 'href="/cards/1/chain/"' in reply.text


@pytest.mark.parametrize("days", [1, 7, 28])
def test_the_return_and_its_benchmark_are_those_of_the_performance_page(scene, owner_client, days):
    Level.objects.bulk_create(
        Level(symbol="KOSPI", day=MONDAY + timedelta(days=each), value=2_500 + 7 * each)
        for each in range(-9, 40)
    )
    scene.hold(SAMSUNG, 10)
    scene.wait(days=days)
    scene.price(SAMSUNG, 77_000)
    shown = owner_client.get("/?span=all").context
    whole = owner_client.get("/performance/?span=all").context["period"].result
    assert shown["benchmark_pct"] == pytest.approx(whole.benchmark_pct) and whole.benchmark_pct > 0
    assert shown["period"].return_pct == pytest.approx(whole.return_pct) and whole.return_pct > 0


def test_it_shows_the_cash_that_a_standing_buy_has_set_aside(scene, owner_client):
    assert owner_client.get("/").context["reserved"] == 0
    scene.approve(intake.submit(standing_orders.draft_of("삼성전자 6만원까지 내려오면 3주 사줘")))
    reserved, reply = scene.book.cash - intake.portfolio().free_cash, owner_client.get("/")
    assert reserved > 180_000 and f"{reserved:,}원" in reply.text
