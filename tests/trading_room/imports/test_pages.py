import json
import os
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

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
    call_command("import_book", file, "--account", "토스")
    assert "1번 안건으로" in capsys.readouterr().out
    upload.scene.approve(upload.scene.card(1))
    assert upload.scene.book.position(SAMSUNG) == Position(80, 4_544_000)
    assert upload.scene.book.position("NVDA").cost == 2_347_500
    with pytest.raises(Problem, match="이미 장부에 있는"):
        call_command("import_book", file)


def test_an_upload_over_20_megabytes_is_refused_and_not_kept(upload, home):
    assert "20 MB 이하로" in upload("universe", b"0" * (20 * 1024 * 1024 + 1)).text
    assert not (home / "uploads").exists()
