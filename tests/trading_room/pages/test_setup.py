"""The first run. Unless a test starts a fake, every source is down."""

from decimal import Decimal

import pytest

from approvals.chat.waiting import BriefingPreferences
from approvals.models import Proposal
from ledger import records
from ledger.terms import Plan, Strategy
from tests.fakes.kis import kis, live_kis, market_hours  # noqa: F401
from trading_room.work.registry import run_pending


@pytest.fixture
def send(owner_client):
    return lambda step="", **fields: owner_client.post(f"/setup/{step}", fields or {"next": ""}, follow=True)


def plan(send, company, anchor=10, strategy="vwap_ema"):
    return send("plans/", company=company, anchor=anchor, strategy=strategy).text


def test_nothing_is_stored_until_the_last_step(send, owner_client):
    assert send("confirm/").redirect_chain == [("/setup/", 302)]
    send(mode="paper", cash="3,000만원")
    send("universe/", starter="on", text="종목코드,종목명,테마\nNVDA,엔비디아,GPU")
    assert "SK하이닉스" in owner_client.get("/setup/companies/?company=하이닉").text
    plan(send, "sk 하이닉스", 20)
    plan(send, "엔비디아", 5, "thesis")
    plan(send, "0126z0", 0)
    plan(send, "삼성전자")
    send("plans/", remove="005930")
    assert (records.load_account(), records.load_universe()) == (None, {})

    assert send("confirm/", looks="once").redirect_chain == [("/", 302)]
    assert BriefingPreferences.load().times == "21:00"
    assert (records.load_account().mode, records.load_book().cash) == ("paper", 30_000_000)
    assert list(records.load_plans().values()) == [
        Plan("000660", Decimal(20)),
        Plan("0126Z0"),
        Plan("NVDA", Decimal(5), Strategy.THESIS, None),
    ]
    universe = records.load_universe()
    assert (len(universe), universe["NVDA"], universe["042700"]) == (251, "GPU", "반도체 장비")
    assert send(mode="paper", cash="1").redirect_chain == [("/", 302)]
    assert records.load_book().cash == 30_000_000


def test_holdings_are_previewed_and_become_the_first_card(send, owner_client):
    send(mode="paper", cash="0", text="종목,수량,평균단가\n삼성전자,21,71500")
    assert "71,500원" in owner_client.get("/setup/confirm/").text
    assert send("confirm/").redirect_chain == [("/cards/1/", 302)]
    draft = Proposal.objects.get().card.draft
    assert (draft.anchors, draft.postings[0].quantity) == ({"005930": 100}, 21)


def test_mistakes_are_explained_and_earlier_answers_kept(send, owner_client):
    assert "시작 현금을 적거나" in send(mode="paper", cash="0").text
    assert "2행 수량" in send(mode="paper", cash="5", text="종목,수량,단가\n삼성전자,x,1").text
    assert "키가 없습니다" in send(mode="kis_live").text
    send(mode="paper", cash="300만", text="종목,수량,단가\n삼성전자,100,70000")
    assert "찾지 못했습니다" in plan(send, "없는회사")
    assert "종목 한도" in plan(send, "두산", 31)
    assert "현금 15%가 남지 않습니다" in plan(send, "두산", 16)
    assert "보유 종목은" in plan(send, "삼성전자")
    plan(send, "두산", 15)
    assert "두산 15%" in owner_client.get("/setup/confirm/").text


def test_a_broker_account_starts_with_its_us_shares_and_dollars(send, live_kis):  # noqa: F811
    live_kis.us.add("BRK/B", "버크셔 B", "200.00", held=3, cost="150.10", exchange="NYSE")
    live_kis.us.deposit += 500
    send(mode="kis_live", cash="5")
    send("confirm/")
    shares, cash = Proposal.objects.get().card.preview.entries
    assert (shares.ticker, shares.quantity, str(shares.usd_cost)) == ("BRK.B", 3, "$450.30")
    assert (cash.kind, str(cash.usd_cash), cash.won_cash) == ("deposit", "$500.00", 0)


def test_a_broker_account_starts_from_its_balance(send, owner_client, kis):  # noqa: F811
    kis.add("0126Z0", "삼성에피스홀딩스", 10_000, held=21)
    kis.fail("inquire-balance", "html", times=9)
    assert "잔고를 읽지 못했습니다" in send(mode="kis_mock").text
    kis.recover()
    send(mode="kis_mock", cash="5")
    assert "21주" in owner_client.get("/setup/confirm/").text
    send("confirm/")
    run_pending(["orders"])
    assert (records.load_account().mode, records.load_book().cash) == ("kis_mock", 20_000_000)
    (posting,) = Proposal.objects.get().card.draft.postings
    assert (posting.ticker, posting.quantity) == ("0126Z0", 21)


def test_the_rule_offered_first_is_a_daily_one(send, owner_client):
    send(mode="paper", cash="1,000만원")
    offered = owner_client.get("/setup/plans/").context["form"].fields["strategy"].choices
    assert Strategy(offered[0][0]).is_daily
    assert {value for value, _ in offered} == set(Strategy) - {Strategy.CUSTOM}
