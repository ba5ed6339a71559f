import json
import os
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from approvals.execution.opening import add_account
from approvals.models import Proposal
from installation import clock
from installation.problems import Problem
from ledger import records
from ledger.book import Position
from ledger.models import Account
from ledger.terms import Side, Strategy
from market.models import DailyBar, Instrument
from tests.market.files.savings import SAVINGS, sample
from tests.market.files.test_statements import CASES, EXPECTED
from tests.scene import EPIS, SAMSUNG, scene  # noqa: F401
from trading_room.imports import uploads
from trading_room.work.registry import run_pending


@pytest.fixture
def upload(owner_client, scene):  # noqa: F811
    def upload(kind, content, **fields):
        file = SimpleUploadedFile("내 파일.csv", content.encode() if isinstance(content, str) else content)
        given = {f"{kind}-{name}": value for name, value in {"file": file, **fields}.items()}
        return owner_client.post("/imports/", {"kind": kind, **given}, follow=True)

    upload.scene = scene
    upload.confirm = lambda preview: owner_client.post(preview.redirect_chain[-1][0], follow=True)
    return upload


def test_the_universe_is_stored_only_once_confirmed(upload, home):
    preview = upload("universe", "종목코드,테마\n5930,<b>HBM</b>\nNVDA,GPU\n없는회사,\n")
    assert "&lt;b&gt;HBM" in preview.text
    assert "4행 종목코드" in preview.text
    assert "NVDA" not in records.load_universe()
    upload.confirm(preview)
    assert records.load_universe().items() >= {SAMSUNG: "<b>HBM</b>", "NVDA": "GPU"}.items()
    assert Instrument.objects.get(code="NVDA").market == "US"
    assert not any((home / "uploads").iterdir())


def test_holdings_arrive_as_one_card_and_codes_survive_to_the_order(upload):
    preview = upload("holdings", SAVINGS["xlsx"](sample("holdings")))
    assert not Proposal.objects.exists()
    upload.confirm(preview)
    assert "이미 가져왔거나" in upload.confirm(preview).text
    assert Proposal.objects.count() == 1
    assert not upload.scene.book.positions

    upload.scene.wait(seconds=10)
    upload.scene.type("1번 승인")
    book = upload.scene.book
    assert (book.cash, book.realised) == (20_000_000, 0)
    assert (book.position(SAMSUNG), book.position(EPIS)) == (Position(21, 1_501_500), Position(3, 1_365_000))
    for ticker in (EPIS, SAMSUNG):
        assert upload.scene.approve(upload.scene.propose(ticker, Side.SELL, 1))[0].done
    assert [upload.scene.book.position(ticker).quantity for ticker in (EPIS, SAMSUNG)] == [2, 20]


def test_a_holding_is_a_long_term_plan_at_its_weight_even_past_the_limit(upload):
    upload.confirm(upload("holdings", "종목코드,종목명,수량,평균단가\n069500,KODEX 200,500,40000\n"))
    card = upload.scene.card(1)
    assert "종목 한도" in card.preview.warnings[0]
    upload.scene.approve(card)
    plan = records.load_plans()["069500"]
    assert (plan.anchor, plan.strategy, plan.stop_loss_pct) == (Decimal(50), Strategy.THESIS, None)
    assert "069500" in records.load_universe()


def test_the_same_holdings_cannot_be_brought_in_twice(upload):
    content = "종목,수량,단가\n삼성전자,21,70000\n"
    upload.confirm(upload("holdings", content))
    assert "1번 안건이 있습니다" in upload.confirm(upload("holdings", content)).text
    upload.scene.approve(upload.scene.card(1))
    assert "이미 장부에 있는" in upload("holdings", content).text
    assert (Proposal.objects.count(), upload.scene.book.position(SAMSUNG).quantity) == (1, 21)


def test_a_broker_account_takes_no_holdings_file(upload):
    Account.objects.update(mode="kis_mock")
    assert "증권사 잔고에서 가져옵니다" in upload("holdings", "종목,수량,단가\n삼성전자,21,70000\n").text


def test_history_is_previewed_then_stored_in_the_background(upload):
    content = SAVINGS["cp949"](sample("history"))
    assert "데모는" in upload("history", content, ticker="삼성전자").text
    clock.simulate(None)
    assert "어느 종목인지" in upload("history", content).text
    preview = upload("history", content, ticker="삼성전자")
    assert "10,050원" in preview.text
    assert not DailyBar.objects.exists()
    upload.confirm(preview)
    run_pending(["data"])
    assert DailyBar.objects.filter(ticker=SAMSUNG).count() == 5
    assert "5행을 가져왔습니다" in upload.scene.said[-1]


def test_a_confirmed_import_outlives_a_long_stop_and_a_lost_one_is_reported(upload, home):
    clock.simulate(None)
    content = SAVINGS["utf-8"](sample("history"))
    upload.confirm(upload("history", content, ticker="삼성전자"))
    upload("history", content, ticker="삼성전자")
    for file in (home / "uploads").iterdir():
        os.utime(file, (0, 0))
    uploads.sweep()
    assert len(list((home / "uploads").iterdir())) == 1
    run_pending(["data"])
    assert "5행을 가져왔습니다" in upload.scene.said[-1]

    upload.confirm(upload("history", content, ticker="삼성전자"))
    next((home / "uploads").iterdir()).unlink()
    run_pending(["data"])
    assert "끝까지 가져오지 못했습니다" in upload.scene.said[-1]


def test_the_command_raises_the_page_s_card_and_its_dry_run_none(upload, capsys):
    file = str(CASES / "brokers" / "toss_statement.pdf")
    call_command("import_book", file, "--dry-run", "--json")
    assert json.loads(capsys.readouterr().out) == EXPECTED["brokers/toss_statement.pdf"]
    assert not Proposal.objects.exists()
    with pytest.raises(Problem, match="운용이 끝나고"):
        call_command("import_book", file, "--account", "토스")
    add_account("키움", ends_practice=True)
    call_command("import_book", file, "--account", "토스")
    assert "1번 안건으로" in capsys.readouterr().out
    upload.scene.approve(upload.scene.card(1))
    assert upload.scene.book.position(SAMSUNG) == Position(80, 4_544_000)
    assert upload.scene.book.position("NVDA").cost == 2_347_500
    assert upload.scene.book.of(3).cash == 8_381_662
    with pytest.raises(Problem, match="이미 장부에 있는"):
        call_command("import_book", file, "--account", "토스")
    with pytest.raises(Problem, match="계좌를 골라"):
        call_command("import_book", file)


def test_a_new_account_is_opened_in_the_preview_once_the_owner_ends_the_practice(upload, owner_client):
    address = upload("holdings", (CASES / "brokers" / "toss_statement.txt").read_bytes()).redirect_chain[-1][
        0
    ]
    new = {"name": "토스", "kind": "general"}
    owner_client.post(f"{address}?account=new", new)
    assert (Account.objects.count(), Proposal.objects.count()) == (1, 0)
    page = owner_client.post(f"{address}?account=new", new | {"ends_practice": "on"}, follow=True)
    assert "토스 거래내역" in page.text
    upload.scene.approve(upload.scene.card(1))
    assert (upload.scene.book.cash, upload.scene.book.position(SAMSUNG).quantity) == (8_381_662, 80)
    assert "들여오기 되돌리기(1번)" in owner_client.post("/imports/undo/1/", follow=True).text


def test_an_unknown_layout_is_asked_about_once(upload, owner_client):
    content = "언제,무엇,어떻게,몇,얼마\n2026-01-05,큰전자,담음,10,50000\n2026-01-06,큰전자,덜어냄,4,51000\n"
    address = upload("holdings", content).redirect_chain[-1][0]
    said = {"date": "언제", "name": "무엇", "kind": "어떻게", "quantity": "몇", "price": "얼마"}
    asked = {each.label: each.name for each in owner_client.post(address, said).context["form"]}
    said |= {asked["'담음'의 뜻"]: "buy", asked["'덜어냄'의 뜻"]: "sell", asked["'큰전자'의 코드"]: SAMSUNG}
    assert "6주" in owner_client.post(address, said, follow=True).text
    upload.confirm(upload("holdings", content + "2026-01-07,큰전자,담음,1,50000\n"))
    upload.scene.approve(upload.scene.card(1))
    assert upload.scene.book.position(SAMSUNG).quantity == 7


def test_one_page_sets_the_plans_of_all_holdings(upload, owner_client):
    upload.confirm(upload("holdings", "종목,수량,단가\n삼성전자,21,90000\n삼성에피스홀딩스,3,9000\n"))
    upload.scene.approve(upload.scene.card(1))
    assert "삼성에피스홀딩스" in owner_client.get("/imports/plans/").text
    said = {f"{SAMSUNG}-strategy": "thesis", f"{SAMSUNG}-stop_loss_pct": "10", f"{SAMSUNG}-thesis": "HBM"}
    said |= {f"{EPIS}-strategy": "thesis", f"{EPIS}-stop_loss_pct": "200"}
    owner_client.post("/imports/plans/", said)
    assert records.load_plans()[SAMSUNG].thesis == ""
    page = owner_client.post("/imports/plans/", said | {f"{EPIS}-stop_loss_pct": ""}, follow=True)
    assert "삼성전자: 이미 손절가 아래" in page.text
    plans = records.load_plans()
    assert (plans[SAMSUNG].stop_loss_pct, plans[SAMSUNG].thesis, plans[SAMSUNG].anchor) == (10, "HBM", 30)
    assert (plans[EPIS].strategy, plans[EPIS].stop_loss_pct) == (Strategy.THESIS, None)


def test_an_upload_over_20_megabytes_is_refused_and_not_kept(upload, home):
    assert "20 MB 이하로" in upload("universe", b"0" * (20 * 1024 * 1024 + 1)).text
    assert not (home / "uploads").exists()
