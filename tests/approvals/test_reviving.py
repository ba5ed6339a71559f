"""Taking back a no, and the hints for decisions made in other words."""

import pytest

from agents.reports import decisions
from agents.reports.models import Score
from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.models import Message
from approvals.reasons import Why
from approvals.telegram import layout
from installation import tasks
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.terms import Side
from tests.scene import HYNIX, SAMSUNG


def revive(card):
    return door.revive_one(card.number, "web")


def stop_on(scene, ticker, price):
    scene.price(ticker, price)
    intake.check_stops(scene.wait())
    return intake.cards()[-1]


def test_a_typed_rejection_offers_the_way_back_and_the_card_returns_recomputed(scene):
    card = scene.buy(author=Author.TICKER, rule_timed=True)
    scene.type(f"{card.number}번 반려 너무 비쌈")
    assert f"{card.number}번 되살리기" in scene.said[-1]
    assert layout.card_foot(scene.card(card.number), 1)[1] == [("되살리기", f"revive:{card.number}:1")]
    decisions.gather()
    assert Score.objects.get().fate == Score.Fate.REJECTED
    scene.price(SAMSUNG, 75_000)

    scene.type(f"{card.number}번 되살리기")

    back = scene.card(card.number)
    assert (back.status, back.revision, back.legs[0].price) == (Status.OPEN, 2, 75_000)
    assert (back.expires_at, scene.book.positions, intake.rulings()) == (card.expires_at, {}, [])
    assert not door.press(card.number, 1, "old button", "web").approved
    assert revive(card).codes == (Why.NOT_DECLINED,)
    assert scene.approve(back)[0].done
    assert intake.screen(SAMSUNG, Side.BUY) is None
    decisions.gather()
    assert Score.objects.get().fate == Score.Fate.APPROVED


def test_only_the_second_rejection_stands(scene):
    card = scene.buy(author=Author.TICKER)
    door.reject(card.number, "처음", "web")
    revive(card)
    door.reject(card.number, "두 번째", "web")
    assert [each.words for each in intake.rulings()] == ["두 번째"]
    assert intake.screen(SAMSUNG, Side.BUY).code is Why.DECLINED_TODAY


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [(lambda scene: scene.wait(hours=72), Why.PAST_EXPIRY), (lambda scene: scene.buy(), Why.ALREADY_OPEN)],
)
def test_a_card_that_cannot_return_says_why_and_stays_closed(scene, meanwhile, cause):
    card = scene.buy()
    door.withdraw(card.number, "web")
    meanwhile(scene)
    assert revive(card).codes == (Why.NOT_REVIVED, cause)
    assert scene.card(card.number).status is Status.WITHDRAWN


def test_a_correction_is_found_again_not_revived(scene):
    card = intake.submit(
        Draft(Kind.ENTRY, Author.SYSTEM, "", postings=(Posting(EntryKind.DEPOSIT, amount=5),))
    )
    door.reject(card.number, "", "web")
    assert revive(card).codes == (Why.NOT_REVIVED, Why.FINDING)


def test_a_revived_stop_is_no_longer_silenced(scene):
    scene.hold(HYNIX)
    stop = stop_on(scene, HYNIX, 90_000)
    door.reject(stop.number, "", "web")
    assert intake.load_desk().today.silenced_stops == {HYNIX}

    assert revive(stop).done

    assert intake.load_desk().today.silenced_stops == set()
    assert scene.approve(stop)[0].done
    assert scene.book.positions == {}


def test_a_revived_stop_joins_the_stop_card_that_opened_since(scene):
    scene.hold(HYNIX)
    scene.hold(SAMSUNG)
    first = stop_on(scene, HYNIX, 90_000)
    door.reject(first.number, "", "web")
    second = stop_on(scene, SAMSUNG, 60_000)

    assert revive(first).done

    (shared,) = intake.cards(statuses=[Status.OPEN])
    assert (shared.number, {leg.ticker for leg in shared.legs}) == (second.number, {HYNIX, SAMSUNG})
    assert scene.card(first.number).successor == second.number


@pytest.mark.parametrize(
    ("line", "advice", "model_asked"),
    [
        ("1번 ㅇㅋ", "'1번 승인'", False),
        ("진행해", "번 승인'", True),
        ("멈춰", "'거래 중지'", False),
        ("거래 재개", "대시보드", False),
        ("1번 수정 없이 승인", "'3번 승인'", True),
    ],
)
def test_other_words_get_codes_hint_and_decide_nothing(scene, line, advice, model_asked):
    card = scene.buy(author=Author.TICKER)
    scene.type(line)
    assert advice in Message.objects.filter(kind=Message.Kind.NOTE).get().text
    assert (scene.card(card.number), tasks.CONVERSE.is_waiting()) == (card, model_asked)


def test_a_button_that_looks_unarmed_never_trades(scene):
    card = scene.buy()
    assert door.press(card.number, 1, "a", "web", first=True).armed
    assert door.press(card.number, 1, "after a reload", "web", first=True).armed
    assert door.press(card.number, 1, "c", "web").approved


def test_closed_cards_lead_on(scene, owner_client):
    card = scene.buy()
    door.reject(card.number, "", "web")
    assert 'value="revive"' in owner_client.get("/cards/1/").text
    owner_client.post("/cards/1/decline/", {"decision": "revive"})
    assert scene.card(1).status is Status.OPEN

    scene.wait(hours=72)
    scene.buy(shares=3)

    page = owner_client.get("/cards/1/")
    assert 'value="revive"' not in page.text and page.context["later"].card.number == 2
    assert owner_client.post(
        "/cards/new/", owner_client.get(page.context["again"]).context["form"].initial
    ).context["form"].non_field_errors() == [Why.ALREADY_OPEN(name="삼성전자", number=2)]
