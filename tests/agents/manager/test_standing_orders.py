from decimal import Decimal

import pytest

from agents.manager import conversation, errands, price_alerts, proposing, standing_orders
from agents.manager.models import PriceAlert
from approvals import intake
from approvals.intake import Author, Draft, Kind, Status, Trigger
from approvals.models import Message
from approvals.telegram import layout
from installation.problems import Problem
from market.money import Money
from tests.scene import SAMSUNG


def say(scene, words):
    scene.type(words)
    asked = Message.objects.filter(role="owner").latest("pk").pk
    conversation.converse(asked)
    conversation.converse(asked)  # a job may run twice
    return intake.cards(statuses=[Status.OPEN])


def terms(card):
    return [(each.trigger, each.side.value, each.shares, each.level.units) for each in card.preview.watches]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("삼성전자 6만원까지 내려오면 3주 사줘", (Trigger.BUY_BELOW, "BUY", 3, 60_000)),
        ("삼성전자가 6만 5천원 이하로 떨어지면 3주만 매수해 주세요.", (Trigger.BUY_BELOW, "BUY", 3, 65_000)),
        ("삼성전자 80,000원 넘으면 절반 팔아줘", (Trigger.TAKE_PROFIT, "SELL", 5, 80_000)),
        ("삼성전자 8만원 되면 팔아줘", (Trigger.TAKE_PROFIT, "SELL", 10, 80_000)),
        ("삼성전자 6.5만 깨지면 전부 손절해줘", (Trigger.STOP, "SELL", 10, 65_000)),
        ("삼성전자 65000원에 손절해줘", (Trigger.STOP, "SELL", 10, 65_000)),
        ("삼성전자 고점에서 10% 떨어지면 다 팔아줘", (Trigger.TRAILING, "SELL", 10, 63_000)),
        ("삼성전자 69,000원에 2주 사줘", (Trigger.LIMIT, "BUY", 2, 69_000)),
        ("손절 전부 걸어줘", (Trigger.STOP, "SELL", 10, 65_100)),
    ],
)
def test_plain_words_raise_one_card_and_approve_nothing(scene, words, wanted):
    scene.hold()
    (card,) = say(scene, words)
    assert (terms(card), intake.standing_orders()) == ([wanted], [])


@pytest.mark.parametrize(
    "words",
    [
        "삼성전자 6만원까지 내려오면 사지 마",
        "삼성전자 6만원까지 내려오면 살까?",
        "삼성전자 10% 내리면 3주 사줘",
    ],
)
def test_talk_is_left_to_the_model(words):
    assert errands.understood(words) is None


@pytest.mark.parametrize("words", ["삼성전자 6만원까지 내려오면 사줘", "삼성전자 8만원 넘으면 3주 사줘"])
def test_what_cannot_be_an_order_is_refused(scene, words):
    with pytest.raises(Problem):
        standing_orders.draft_of(words)


@pytest.mark.parametrize("text", ["$110.25", "110.25달러", "110.25"])
def test_a_us_price_is_in_dollars(text):
    assert standing_orders.price_of(text, "NVDA") == Money.dollars("110.25")


def test_the_card_states_its_terms_everywhere_and_the_room_lists_it(scene, owner_client):
    (card,) = say(scene, "삼성전자 6만원까지 내려오면 3주 사줘")
    for text in ("\n".join(layout.card_text(card)), owner_client.get("/cards/").text):
        assert all(each in text for each in ("60,000원 이하", "3주", "61,800원", "30일", "꺼져 있는 동안"))
    scene.approve(card)
    scene.type("예약")
    for text in (scene.said[-1], owner_client.get("/cards/standing/").text, owner_client.get("/cards/").text):
        assert "61,800원" in text and "4월 8일" in text


def test_the_manager_can_raise_a_buy_that_waits_and_carries_its_stop(scene):
    when = proposing.When(trigger="buy_below", price=60_000, below_pct=None, days=10)
    move = proposing.Move(company=SAMSUNG, action="buy_shares", amount=3, when=when, stop_pct=5)
    proposal = proposing.Proposal(moves=[move], reason="싸다", disproof="")
    card = intake.submit(proposing.trade_draft(Draft(Kind.TRADE, Author.MANAGER, ""), proposal))
    assert (card.legs, terms(card)) == (
        (),
        [(Trigger.BUY_BELOW, "BUY", 3, 60_000), (Trigger.STOP, "SELL", 3, 57_000)],
    )


def test_the_owners_forms(scene, owner_client):
    scene.hold()
    asked = {"company": SAMSUNG, "kind": "stop", "price": "6만원", "slack_pct": 10, "days": 90}
    assert owner_client.post("/cards/standing/", asked | {"price": ""}).context["form"].errors
    owner_client.post("/cards/standing/", asked)
    buy = {"company": SAMSUNG, "side": "BUY", "amount": 2, "by": "shares", "limit": "69000", "stop_pct": 10}
    owner_client.post("/cards/new/", buy)
    owner_client.post("/cards/standing/protect/")
    stop, limit, protection = intake.cards(statuses=[Status.OPEN])
    assert (stop.preview.watches[0].worst, stop.preview.watches[0].slack_pct) == (Money(54_000), Decimal(10))
    assert terms(limit) == [(Trigger.LIMIT, "BUY", 2, 69_000), (Trigger.STOP, "SELL", 2, 62_100)]
    assert terms(protection) == [(Trigger.STOP, "SELL", 10, 65_100)]


def test_a_price_alert_needs_no_card_and_rings_once(scene):
    assert say(scene, "삼성전자 7만 2천원 넘으면 알려줘") == []
    for price, rung in ((71_900, 0), (72_000, 1), (73_000, 1)):
        scene.price(SAMSUNG, price)
        price_alerts.attend()
        assert Message.objects.filter(kind="fault").count() == rung
    assert not PriceAlert.objects.exists()
