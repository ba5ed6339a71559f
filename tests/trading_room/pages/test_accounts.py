import csv
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from approvals.execution.opening import add_account
from approvals.models import Proposal
from ledger import records
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.terms import AccountKind, Mode
from tests.approvals.test_accounts import post, two_accounts
from tests.fakes.kis import live_kis, market_hours  # noqa: F401
from tests.scene import HYNIX, SAMSUNG
from trading_room.upkeep.verify import verify

NEW = "/settings/broker/accounts/new/"
PAGES = ("/", "/book/", "/performance/", "/performance/days/")


@pytest.fixture
def accounts(scene):
    """After practising with SK하이닉스, the owner holds 삼성전자 in two accounts, at two costs."""
    scene.hold(HYNIX, 7)
    scene.wait(days=1)
    isa, toss = two_accounts()
    buys = ((isa, 10, 600_000), (toss, 5, 400_000))
    post(scene, *(Posting(EntryKind.BUY, SAMSUNG, count, won, account=each) for each, count, won in buys))
    return isa, toss


def rows_of(response):
    return list(csv.DictReader(response.content.decode("utf-8-sig").splitlines()))


def approve_last(scene):
    assert scene.approve(Proposal.objects.latest("pk").card)[0].done


def test_one_account_shows_nothing_of_accounts_but_the_place_to_add_one(scene, owner_client):
    scene.hold()
    files = ("/book/entries.csv", "/book/holdings.csv")
    for path in (*PAGES, *files, f"/stocks/{SAMSUNG}/", "/book/new/deposit/", "/?account=1"):
        response = owner_client.get(path)
        shown = re.findall(r'account=(?!1&)|name="account"|"계좌"|금액가중|이체', response.content.decode())
        assert (response.status_code, shown) == (200, []), path
    assert owner_client.get("/settings/broker/").text.count(NEW) == 1


def test_recent_fills_name_their_accounts(accounts, owner_client):
    fills = owner_client.get("/").text.split('id="fills"')[1].split("</section>")[0]
    assert all(records.load_accounts()[each].label in fills for each in accounts)


def test_the_move_to_real_money_asks_first(scene, owner_client):
    given = {"mode": "tracked", "name": "키움 ISA", "kind": "isa", "cash": "300만", "commission_pct": "0.01"}
    assert "되돌릴 수 없습니다" in owner_client.post(NEW, given).text
    assert len(records.load_accounts()) == 1
    assert owner_client.post(NEW, given | {"ends_practice": "on"}).url.endswith("?account=2")
    terms = records.load_accounts()[2]
    assert (terms.kind, terms.mode, float(terms.commission_pct)) == (AccountKind.ISA, Mode.TRACKED, 0.01)
    assert scene.book.cash == 3_000_000
    assert Mode.PAPER.label not in owner_client.get("/frame/").text
    assert "이미 있습니다" in owner_client.post(NEW, given).text
    assert "키가 없습니다" in owner_client.post(NEW, given | {"name": "한투", "mode": "kis_live"}).text


def test_a_kis_account_added_after_practice_starts_from_its_balance(scene, owner_client, live_kis):  # noqa: F811
    live_kis.add(SAMSUNG, "삼성전자", 70_000, held=21)
    owner_client.post(
        NEW, {"mode": "kis_live", "name": "한투", "kind": "general", "cash": "5", "ends_practice": "on"}
    )
    approve_last(scene)
    own = scene.book.of(2)
    assert (own.cash, own.position(SAMSUNG).quantity, scene.book.cash) == (20_000_000, 21, 20_000_000)
    add_account("토스")
    assert "KIS 실전 외 1개" in owner_client.get("/frame/").text and verify() == []


def test_an_account_is_renamed_and_closed(accounts, owner_client):
    path = f"/settings/broker/accounts/{add_account('미래')}/"
    owner_client.post(path, {"name": "미래 연금", "kind": "pension"})
    assert "계좌 닫기" in owner_client.get(path).text
    assert "닫은 계좌" in owner_client.post(f"{path}close/", follow=True).text
    terms = records.load_accounts()[4]
    assert (terms.name, terms.kind, terms.closed) == ("미래 연금", AccountKind.PENSION, True)
    assert all(owner_client.get(each, {"account": 4}).status_code == 200 for each in PAGES)


def test_pages_show_the_whole_or_one_account_and_never_add_the_paper_record(accounts, owner_client):
    def seen(path, account):
        return owner_client.get(path, {"account": account}).context

    isa, toss = accounts
    for account, equity in (("all", 4_050_000), (isa, 1_100_000), (toss, 2_950_000)):
        home = seen("/", account)
        assert home["portfolio"].equity == seen("/performance/", account)["period"].equity == equity
        assert home["lines"][0].weight == pytest.approx(1_050_000 * 100 / 4_050_000)
        assert {fill.ticker for _, _, fill, _ in home["fills"]} == {SAMSUNG}
        assert seen("/book/", account)["costs"]["fee"] == 0
    paper = seen("/", 1)
    assert [(line.ticker, line.position.quantity) for line in paper["lines"]] == [(HYNIX, 7)]
    assert paper["portfolio"].equity == seen("/performance/", 1)["period"].equity > 19_000_000
    assert "기록 취소" not in owner_client.get("/book/?account=1").text
    assert "금액가중" in owner_client.get("/performance/").text


def test_a_share_in_two_accounts_has_two_costs(accounts, scene, owner_client):
    parts = owner_client.get(f"/stocks/{SAMSUNG}/").context["accounts"]
    costs = [("키움 ISA", 60_000), ("토스", 80_000)]
    assert [(account.label, part.position.average_cost) for account, part in parts] == costs
    held = rows_of(owner_client.get("/book/holdings.csv"))
    assert [(row["계좌"], float(row["평균단가"])) for row in held] == costs
    assert {row["계좌"] for row in rows_of(owner_client.get("/book/entries.csv"))} == {"키움 ISA", "토스"}
    scene.type("현황")
    assert "키움 ISA 1,100,000원 · 현금 400,000원" in scene.said[-1]


def test_the_books_forms_name_the_account(accounts, scene, owner_client):
    isa, toss = accounts
    assert "account" in owner_client.post("/book/new/deposit/", {"amount": "1"}).context["form"].errors
    for kind, given in (
        ("transfer", {"account": toss, "to_account": isa, "amount": "50만"}),
        ("deposit", {"account": isa, "amount": "1", "day": "2026-03-10"}),
        ("shares-in", {"account": toss, "company": HYNIX, "quantity": 2, "price": "9만"}),
        ("shares-out", {"account": isa, "ticker": SAMSUNG, "quantity": 1}),
        ("split", {"ticker": SAMSUNG, "old_shares": 1, "new_shares": 2}),
        ("write-off", {"account": toss, "ticker": SAMSUNG}),
    ):
        assert owner_client.post(f"/book/new/{kind}/", given).status_code == 302, kind
        approve_last(scene)
    own = [scene.book.of(each) for each in accounts]
    held = [(book.cash, {ticker: each.quantity for ticker, each in book.positions.items()}) for book in own]
    assert held == [(900_001, {SAMSUNG: 18}), (2_100_000, {HYNIX: 2})]
    assert records.load_plans()[SAMSUNG].anchor and verify() == []


def test_more_accounts_ask_no_more_queries(accounts, owner_client):
    def counts():
        for path in (*PAGES, "/?account=2", "/performance/?account=2", f"/stocks/{SAMSUNG}/"):
            with CaptureQueriesContext(connection) as queries:
                owner_client.get(path)
            yield len(queries)

    list(counts())
    before = list(counts())
    for name in "가나다":
        add_account(name, cash=1)
    assert list(counts()) == before


def test_the_wizard_opens_an_account_at_any_broker_and_leads_to_its_files(owner_client):
    assert "다른 증권사 계좌" in owner_client.get("/setup/").text
    assert "계좌 이름을" in owner_client.post("/setup/", {"mode": "tracked"}).text
    given = {"mode": "tracked", "name": "키움", "kind": "isa", "cash": "20,000,000"}
    assert owner_client.post("/setup/", given).url == "/setup/confirm/"
    assert owner_client.post("/setup/confirm/", follow=True).resolver_match.url_name == "imports"
    account = records.load_account()
    assert (account.name, account.kind, account.mode, records.load_book().cash) == (
        "키움",
        "isa",
        "tracked",
        0,
    )
    assert records.load_universe() and owner_client.get("/").status_code == 200
