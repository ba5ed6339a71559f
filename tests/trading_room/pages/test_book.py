import csv
import os
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from installation import clock
from ledger.book import Position
from ledger.models import BookEntry, PlanRow
from ledger.performance.period import load_period
from ledger.records import load_plans
from market.files.holdings import Holding, read_holdings
from market.sources.models import PriceBreak
from tests.scene import EPIS, SAMSUNG
from trading_room.imports.directory import load_directory


@pytest.fixture
def room(scene, owner_client):
    def write(path, **fields):
        """Send a form, see that the book waits for the card, and approve it."""
        version = scene.book.version
        response = owner_client.post(f"/book/{path}/", {"memo": "", **fields})
        assert response.status_code == 302, response.context["form"].errors
        assert scene.book.version == version
        assert scene.approve(scene.card(int(response.url.split("/")[2])))[0].done

    scene.write, scene.client = write, owner_client
    return scene


def exported(room, name):
    return list(csv.DictReader(room.client.get(f"/book/{name}.csv").content.decode("utf-8-sig").splitlines()))


def test_cash_and_dividends(room):
    room.write("new/deposit", amount="100만원")
    room.write("new/withdrawal", amount="300,000")
    assert (room.book.cash, room.book.realised) == (20_700_000, 0)
    room.write("new/dividend", company="삼성전자", amount="8460", tax="1540")
    assert (room.book.cash, room.book.realised) == (20_708_460, 8_460)


def test_shares_in_split_and_out(room):
    room.write("new/shares-in", company=EPIS, quantity=3, price="9,000")
    room.write("new/split", ticker=EPIS, old_shares=1, new_shares=5)
    assert room.book.position(EPIS) == Position(15, 27_000)
    room.write("new/shares-out", ticker=EPIS, quantity=5)
    assert (room.book.position(EPIS), room.book.cash) == (Position(10, 18_000), 20_000_000)


def test_reversing_shares_brought_in_takes_back_only_the_anchor_they_came_with(room):
    room.write("new/shares-in", company=EPIS, quantity=300, price="9,000")
    room.write("new/shares-in", company=SAMSUNG, quantity=3, price="9,000")
    assert load_plans()[EPIS].anchor > 0
    room.write("2/reverse")
    room.write("3/reverse")
    assert (load_plans()[EPIS].anchor, load_plans()[SAMSUNG].anchor) == (0, 30)


def test_a_write_off_is_a_loss_and_can_be_reversed(room):
    room.write("new/shares-in", company=EPIS, quantity=500, price="10,000")
    anchor = load_plans()[EPIS].anchor
    room.write("new/write-off", ticker=EPIS, amount="250만")
    assert (room.book.positions, room.book.realised, load_plans()[EPIS].anchor) == ({}, -2_500_000, 0)
    assert load_period().return_pct == pytest.approx(-10)
    room.write("3/reverse")
    assert (load_period().return_pct, load_plans()[EPIS].anchor) == (0, anchor)


def test_reversing_a_mistaken_split_leaves_the_real_one_before_it(room):
    room.write("new/shares-in", company=SAMSUNG, quantity=3, price="9,000")
    found = PriceBreak.objects.create(
        ticker=SAMSUNG, last_day=date(2026, 3, 6), last_close=350_000, base_price=70_000
    )
    room.write("new/split", ticker=SAMSUNG, old_shares=1, new_shares=5)
    PlanRow.objects.update(target_price=90_000)
    room.write("new/split", ticker=SAMSUNG, old_shares=1, new_shares=2)
    room.write("4/reverse")
    found.refresh_from_db()
    plan = load_plans()[SAMSUNG]
    assert (found.state, plan.suspended, plan.target_price) == ("rescaled", False, 90_000)
    assert room.book.position(SAMSUNG) == Position(15, 27_000)


def test_a_reversal_keeps_the_mistake_and_works_once(room):
    room.write("new/deposit", amount="5000")
    room.write("2/reverse")
    assert list(BookEntry.objects.order_by("version").values_list("cash", flat=True)) == [
        20_000_000,
        5000,
        -5000,
    ]
    assert "이미 취소한" in room.client.post("/book/2/reverse/", {"memo": ""}).text
    assert room.client.get("/book/3/reverse/").status_code == 404


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        ("withdrawal", {"amount": "3000만"}, "현금이 모자라"),
        ("dividend", {"company": SAMSUNG, "amount": "154", "tax": "846"}, "받은 금액보다"),
        ("deposit", {"amount": "1.000"}, "천 단위"),
        ("deposit", {"amount": "10.5"}, "1원 단위"),
        ("deposit", {"amount": "-5"}, "1 이상"),
        ("deposit", {"amount": "5", "day": "2026-03-10"}, "오늘까지"),
        ("deposit", {"amount": "5", "day": "2026-03-08"}, "오늘까지"),
        ("dividend", {"amount": "5", "company": "없는회사"}, "찾지 못했습니다"),
    ],
)
def test_mistakes_raise_no_card(room, kind, fields, cause):
    assert cause in room.client.post(f"/book/new/{kind}/", fields).text


@pytest.fixture
def utc_server():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("day", ["", "2026-03-11"])
def test_a_deposit_at_half_past_midnight_counts_on_the_korean_date(room, utc_server, day):
    clock.simulate(datetime(2026, 3, 10, 15, 30, tzinfo=UTC))
    room.write("new/deposit", amount="1000", day=day)
    assert BookEntry.objects.get(at__date=date(2026, 3, 11)).cash == 1000
    assert "3월 11일 00:30" in room.client.get("/book/").text
    assert exported(room, "entries")[-1]["일시"] == "2026-03-11 00:30:00"


def test_a_fill_links_to_its_chain(room):
    room.hold()
    assert 'href="/cards/1/chain/"' in room.client.get("/book/").text
    assert "/chain/" not in room.client.get("/book/?show=cash").text


def test_a_long_book_is_paged_in_a_fixed_number_of_queries(room, django_assert_max_num_queries):
    BookEntry.objects.bulk_create(
        BookEntry(version, "dividend", clock.now() - timedelta(days=version), f"{version:06}", cash=1)
        for version in range(2, 200)
    )
    with django_assert_max_num_queries(25):
        assert room.client.get("/book/?page=2").text.count('id="entry-') == 50


def test_exports_hold_no_formula_and_holdings_import_again(room):
    room.hold(SAMSUNG, 3)
    room.write("new/withdrawal", amount="1000", memo='=HYPERLINK("x")')
    last = exported(room, "entries")[-1]
    assert (last["메모"], last["현금증감"]) == ('\'=HYPERLINK("x")', "-1000")
    content = room.client.get("/book/holdings.csv").content
    assert read_holdings(content, load_directory()).held == [Holding(SAMSUNG, "삼성전자", 3, 210_300)]
