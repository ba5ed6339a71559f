import re
from decimal import Decimal

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from msgspec.structs import replace

from approvals import intake
from approvals.core.cards import RULES_LABEL, AnchorChange, Author, Draft, Evidence, Kind, Status
from approvals.execution.sweep import sweep
from approvals.models import Proposal
from approvals.preferences import CardPreferences
from ledger.book import EntryKind
from ledger.models import PlanRow
from ledger.postings import Posting
from ledger.records import load_account
from ledger.terms import Principles
from tests.scene import EPIS, HYNIX, SAMSUNG
from trading_room.pages.cards.showing import ShownCard

pytestmark = pytest.mark.usefixtures("scene")


@pytest.fixture
def press(owner_client):
    def press(key, number=1, revision=1):
        return owner_client.post(f"/cards/{number}/press/", {"revision": revision, "key": key}).json()

    return press


def test_an_open_card_shows_all_that_a_decision_needs(scene, owner_client):
    for _ in range(4):
        scene.wait(minutes=5)
    scene.buy(author=Author.TICKER, model=RULES_LABEL)
    page = owner_client.get("/cards/").text
    for fact in (
        *("삼성전자", "10주 매수", "700,000원", "수요가 늘고 있습니다.", "수요 둔화", "0% → <b>3.5%"),
        *("2,000만원 → <b>1,930만원", "3일 남음", "가상 계좌", "종목 에이전트 · 규칙 기반", 'class="spark'),
        "3/9부터",
    ):
        assert fact in page


def test_anchors_that_only_make_room_are_one_line_until_the_card_is_opened(scene):
    scene.buy(author=Author.MANAGER)
    card = scene.card(1)
    trims = [AnchorChange(f"00000{digit}", Decimal(10), Decimal(9)) for digit in range(6)]
    kept = [AnchorChange(SAMSUNG, Decimal(0), Decimal(6)), AnchorChange(HYNIX, Decimal(5), Decimal(0))]
    preview = replace(card.preview, anchors=(*kept, *trims))
    card = replace(card, draft=replace(card.draft, kind=Kind.INCLUSION), preview=preview)
    shown = ShownCard(card, {each.ticker: each.ticker for each in preview.anchors}, [], [], None)
    short, whole = (
        render_to_string(
            "cards/substance.html", {"shown": shown, "card": card, "draft": card.draft, "whole": each}
        )
        for each in (False, True)
    )
    assert ("다른 6종목" in short, "60% → <b>54%" in short, short.count(" 목표</dt>")) == (True, True, 2)
    assert ("다른 6종목" in whole, whole.count(" 목표</dt>")) == (False, 8)


def test_two_presses_fill_and_one_press_delivered_twice_does_not(scene, press):
    scene.buy()
    assert [press("a")["armed"], press("a")["armed"]] == [True, True]
    assert not scene.book.positions
    assert press("b")["approved"]
    assert scene.book.position(SAMSUNG).quantity == 10


def test_a_stale_button_approves_nothing(scene, press):
    scene.buy()
    scene.price(SAMSUNG, 75_000)
    scene.approve(scene.card(1))
    assert not any(press(key, revision=1)["approved"] for key in "abc")
    assert not scene.book.positions


@pytest.mark.parametrize("sent", [{}, {"revision": "x", "key": "a"}, {"revision": 1, "key": "k" * 500}])
def test_a_malformed_press_gets_one_plain_line(scene, owner_client, sent):
    scene.buy()
    reply = owner_client.post("/cards/1/press/", sent)
    assert (reply.status_code, reply["Content-Type"]) == (422, "text/plain; charset=utf-8")


@pytest.mark.parametrize(
    "path", ["/cards/1/press/", "/cards/1/decline/", "/pause/", "/resume/", "/chat/send/"]
)
def test_a_link_cannot_decide_anything(owner_client, path):
    assert owner_client.get(path).status_code == 405


@pytest.mark.parametrize("number", ["7", "9" * 30])
def test_an_unknown_card_is_not_found(owner_client, number):
    assert owner_client.get(f"/cards/{number}/").status_code == 404


@pytest.mark.parametrize(("decision", "status"), [("reject", Status.REJECTED), ("revise", Status.REVISING)])
def test_declining_keeps_the_owners_words_as_text(scene, owner_client, decision, status):
    scene.buy(author=Author.TICKER)
    owner_client.post("/cards/1/decline/", {"decision": decision, "words": "<b>너무</b> 비쌈"})
    assert scene.card(1).status is status
    assert intake.rulings()[0].words == "<b>너무</b> 비쌈"
    assert "&lt;b&gt;너무&lt;/b&gt; 비쌈" in owner_client.get("/cards/1/").text
    assert "1번 삼성전자" in owner_client.get("/cards/history/?outcome=rejected").text
    assert "1번 삼성전자" not in owner_client.get("/cards/history/?outcome=approved").text


def test_a_revision_request_needs_words(scene, owner_client):
    scene.buy(author=Author.TICKER)
    assert owner_client.post("/cards/1/decline/", {"decision": "revise", "words": " "}).status_code == 422
    assert scene.card(1).status is Status.OPEN


def test_a_waiting_approval_shows_its_order_and_can_be_withdrawn(scene, owner_client):
    CardPreferences(paper_waits_for_open=True).save()
    scene.wait(hours=8)
    scene.approve(scene.buy())
    page = owner_client.get("/cards/").text
    assert "승인 · 주문 대기" in page and "0/10주" in page and "승인 철회" in page
    owner_client.post("/cards/1/decline/", {"decision": "withdraw"})
    assert scene.card(1).status is Status.WITHDRAWN


def test_an_overdue_card_reads_expired_before_any_sweep(scene, owner_client):
    scene.buy()
    scene.wait(hours=72)
    page = owner_client.get("/cards/1/").text
    assert "만료" in page and "data-press" not in page


@pytest.mark.parametrize(
    ("draft", "facts"),
    [
        (
            Draft(
                Kind.PRINCIPLES,
                Author.OWNER,
                "조심",
                principles=Principles(Decimal(20), Decimal(25), "새 글"),
            ),
            ["15% → <b>20%", "30% → <b>25%", "새 글", "분기 실적으로", "삼성전자 목표"],
        ),
        (
            Draft(Kind.ENTRY, Author.OWNER, "월급", postings=(Posting(EntryKind.DEPOSIT, amount=3_000_000),)),
            ["입금 +3,000,000원", "2,000만원 → <b>2,300만원"],
        ),
        (
            Draft(
                Kind.ROTATION,
                Author.STRATEGY,
                "교체",
                anchors={EPIS: Decimal(5)},
                evidence=(
                    Evidence("news", "기사", url="https://example.com/a"),
                    Evidence("signal", "교차", 3),
                ),
            ),
            ["삼성에피스홀딩스 목표", "0% → <b>5%", 'href="https://example.com/a"', "교차"],
        ),
    ],
)
def test_cards_without_trades_show_what_they_change(owner_client, draft, facts):
    intake.submit(draft)
    page = owner_client.get("/cards/1/").text
    assert [fact for fact in facts if fact not in page] == []


def propose(client, **changes):
    return client.post(
        "/cards/new/", {"company": "삼성 전자", "side": "BUY", "amount": 10, "by": "shares"} | changes
    )


def test_a_proposal_by_hand_is_a_card_and_no_trade(scene, owner_client):
    assert propose(owner_client).url == "/cards/1/"
    assert (scene.card(1).legs[0].quantity, scene.card(1).draft.author) == (10, Author.OWNER)
    assert not scene.book.positions


def test_a_sale_by_hand_can_be_a_share_of_the_holding(scene, owner_client):
    scene.hold()
    propose(owner_client, side="SELL", by="ratio", amount=50)
    assert scene.card(2).legs[0].quantity == 5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"company": "999999"}, "종목을 찾지 못했습니다"),
        ({"amount": "1.5"}, "정수로"),
        ({"amount": "1e30"}, "자릿수|이하"),
        ({"amount": "101", "by": "weight"}, "100%를 넘을 수 없습니다"),
        ({"by": "ratio"}, "매도에만"),
        ({"amount": 5000}, "주까지 살 수 있습니다"),
    ],
)
def test_a_bad_proposal_says_why_and_keeps_what_was_typed(owner_client, changes, message):
    page = propose(owner_client, reason="길게 쓴 이유", **changes).text
    assert any(each in page for each in message.split("|")) and "길게 쓴 이유" in page
    assert not Proposal.objects.exists()


def test_pause_shows_on_every_page_until_resumed(owner_client):
    owner_client.post("/pause/")
    for path in ("/", "/cards/", "/stocks/", "/settings/"):
        page = owner_client.get(path).text
        assert "거래 중지 중" in page and "가상 계좌" in page
    owner_client.post("/resume/")
    assert not load_account().paused


@pytest.mark.parametrize(
    "path", ["/", "/cards/", "/cards/history/", "/chat/log/", "/stocks/", f"/stocks/{SAMSUNG}/"]
)
def test_queries_do_not_grow_with_the_records(scene, owner_client, path):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert owner_client.get(path).status_code == 200
        return len(captured)

    scene.hold()
    scene.buy()
    few = queries()
    for ticker in (HYNIX, EPIS, HYNIX):
        scene.hold(ticker, 1)
    scene.buy(HYNIX)
    assert queries() <= few


def test_a_card_and_its_successors_are_one_thread(scene, owner_client):
    scene.buy()
    scene.hold(HYNIX, 1)
    scene.hold(EPIS, 1)
    scene.type("1번 승인")
    assert "5번을 확인" in scene.said[-1] and SAMSUNG not in scene.book.positions
    scene.type("1번 반려")
    assert scene.card(5).status is Status.REJECTED
    listed = owner_client.get("/cards/history/").context["cards"]
    assert [shown.card.number for shown in listed] == [5, 4, 2]
    assert {step.proposal_id for step in owner_client.get("/cards/5/").context["steps"]} == {1, 3, 5}


def test_an_order_that_lapsed_leads_to_the_same_trade_again(scene, owner_client):
    scene.wait(hours=11)
    PlanRow.objects.update(strategy="trend")
    scene.approve(scene.buy(shares=7, author=Author.TICKER, rule_timed=True))
    scene.wait(days=2)
    sweep()
    (address,) = re.findall(r'href="([^"]*\?company=[^"]*)"', owner_client.get("/cards/1/").text)
    form = owner_client.get(address).context["form"]
    assert form.initial == {"company": SAMSUNG, "side": "BUY", "amount": "7"}
