from decimal import Decimal

import pytest
from msgspec.structs import replace

from agents.manager import conversation, daily_briefing, errands, price_alerts, proposing, standing_orders
from agents.manager.models import PriceAlert
from approvals import intake
from approvals.chat.standing import NOT_ORDERED
from approvals.intake import Author, Draft, Kind, Status, Trigger
from approvals.models import Message
from approvals.telegram import checklist, layout
from installation import clock
from installation.problems import Problem
from ledger.terms import Mode
from market.models import Instrument
from market.money import Money
from market.view import MarketView
from tests.scene import SAMSUNG, Scene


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
        ("삼성전자 3주 8만원 되면 팔아줘", (Trigger.TAKE_PROFIT, "SELL", 3, 80_000)),
        ("삼성전자를 절반만 6만원 이탈 시 매도", (Trigger.STOP, "SELL", 5, 60_000)),
        ("삼성전자 두 주를 69,000원에 사줘", (Trigger.LIMIT, "BUY", 2, 69_000)),
        ("삼성전자 6만원에 3주 매수 예약해줘", (Trigger.BUY_BELOW, "BUY", 3, 60_000)),
        ("삼성전자 주가가 6만원 이하로 3주 사줘", (Trigger.BUY_BELOW, "BUY", 3, 60_000)),
        ("삼성전자 65000원 손절 걸어줘", (Trigger.STOP, "SELL", 10, 65_000)),
        ("삼성전자 고점 대비 10% 빠지면 익절해줘", (Trigger.TRAILING, "SELL", 10, 63_000)),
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
        "삼성전자 6만원 깨지면 매도?",
        "삼성전자 6만원에 3주 사고 5만원 깨지면 팔아줘",
        "삼성전자 7만원에 사서 8만원에 팔아줘",
        "삼성전자 코스피 2500 깨지면 팔아줘",
        "삼성전자 말고 다 6만원 깨지면 팔아줘",
        "삼성전자 3주 6만원 깨지면 전부 팔아줘",
        "삼성전자 6만 5 깨지면 팔아줘",
        "삼성전자 3주 매수",
        "삼성전자 3주 사지 마",
        "삼성전자 팔아줘",
        "삼성전자 30% 팔아줘",
        "삼성전자 전부 손절해줘",
        "삼성전자 내일 3주 사줘",
        "삼성전자 빼고 다 팔아줘",
        "삼성전자 6만원 3주 사줘",
        "그거 3주 사줘",
    ],
)
def test_talk_is_left_to_the_model(scene, words):
    assert errands.understood(words) is None


@pytest.mark.parametrize(
    "words",
    [
        "삼성전자 6만원까지 내려오면 사줘",
        "삼성전자 8만원 넘으면 3주 사줘",
        "삼성전자 3000원 떨어지면 팔아줘",
        "삼성전자 65000원에 팔아줘",
        "삼성전자 69만원에 3주 사줘",
        "삼성전자 60달러 깨지면 팔아줘",
    ],
)
def test_what_cannot_be_an_order_or_reads_two_ways_is_refused(scene, words):
    scene.hold()
    with pytest.raises(Problem):
        standing_orders.draft_of(words)


@pytest.mark.parametrize(
    ("words", "side", "shares"),
    [
        ("삼성전자 3주 사줘", "BUY", 3),
        ("지금 삼성전자를 두 주만 더 매수해 주세요.", "BUY", 2),
        ("삼성전자 20만원어치 사줘", "BUY", 2),
        ("삼성전자 절반 팔아줘", "SELL", 5),
        ("삼성전자 지금 바로 전량 매도해줘", "SELL", 10),
    ],
)
def test_a_trade_with_no_price_raises_one_card_and_trades_nothing(scene, words, side, shares):
    scene.hold()
    (card,) = say(scene, words)
    assert [(leg.side.value, leg.quantity) for leg in card.legs] == [(side, shares)]
    assert (terms(card), intake.portfolio().held(SAMSUNG)) == ([], 10)


@pytest.mark.parametrize("size", ["11주 팔아줘", "0주 사줘", "전부 사줘", "5만원어치 사줘"])
def test_a_size_that_cannot_be_traded_raises_no_card(scene, size):
    scene.hold()
    assert say(scene, f"삼성전자 {size}") == []


def test_a_buy_with_no_price_carries_its_stop(scene):
    (card,) = say(scene, "삼성전자 3주 사고 손절 5% 걸어줘")
    assert (card.legs[0].quantity, terms(card)) == (3, [(Trigger.STOP, "SELL", 3, 66_500)])


def test_a_name_keeps_a_last_syllable_that_looks_like_a_particle(scene):
    Instrument.objects.create(code="034220", name="LG디스플레이", market="KOSPI")
    for words in ("LG디스플레이 1만원에 3주 사줘", "LG디스플레이를 1만원에 3주 사줘"):
        assert standing_orders.draft_of(words).tickers == {"034220"}


@pytest.mark.parametrize("stop", ["손절 5% 걸어줘", "-5%에 손절 걸어줘"])
def test_a_buy_in_plain_words_carries_its_stop(scene, stop):
    (card,) = say(scene, f"삼성전자 6만원까지 내려오면 3주 사고 {stop}")
    assert terms(card) == [(Trigger.BUY_BELOW, "BUY", 3, 60_000), (Trigger.STOP, "SELL", 3, 57_000)]


@pytest.mark.parametrize("when", ["6만원 넘으면", "5천원 떨어지면"])
def test_no_alert_is_set_for_a_price_already_passed_or_for_a_distance(scene, when):
    scene.hold()
    say(scene, f"삼성전자 {when} 알려줘")
    assert not PriceAlert.objects.exists()


@pytest.mark.parametrize("text", ["$110.25", "110.25달러", "110.25"])
def test_a_us_price_is_in_dollars(text):
    assert standing_orders.price_of(text, "NVDA") == Money.dollars("110.25")


def test_the_card_states_its_terms_everywhere_and_the_room_lists_it(scene, owner_client):
    (card,) = say(scene, "삼성전자 6만원까지 내려오면 3주 사줘")
    for text in ("\n".join(layout.card_text(card)), owner_client.get("/cards/").text):
        assert all(each in text for each in ("60,000원 이하", "3주", "61,800원", "30일", "꺼져 있는 동안"))
    scene.approve(card)
    scene.type("예약")
    for text in (scene.said[-1], owner_client.get("/cards/standing/").text):
        assert "61,800원" in text and "4월 8일" in text and "-14.3%" in text
    inbox = owner_client.get("/cards/").context
    assert (inbox["live"], inbox["standing_count"]) == ([], 1)


def test_an_order_that_has_shrunk_is_shown_at_its_present_size(scene):
    scene.hold()
    (card,) = say(scene, "삼성전자 6만원 깨지면 전부 팔아줘")
    scene.approve(card)
    assert "10주" not in layout.card_foot(scene.card(card.number), card.revision)[0]
    scene.approve(scene.sell(shares=4))
    scene.type("안건")
    for text in (scene.said[-1], layout.card_foot(scene.card(card.number), card.revision)[0]):
        assert "6주" in text and "10주" not in text


def test_a_filled_buy_does_not_pass_its_ended_stop_off_as_filled(scene):
    (card,) = say(scene, "삼성전자 3주 사고 손절 5% 걸어줘")
    scene.approve(card)
    scene.approve(scene.sell(shares=3))
    card = scene.card(card.number)
    assert card.status is Status.FILLED
    for text in (intake.headline(card, {}), layout.card_foot(card, card.revision)[0]):
        assert NOT_ORDERED in text


def test_a_list_never_leaves_an_expired_card_as_waiting(scene):
    (card,) = say(scene, "삼성전자 3주 사줘")
    lapsed = replace(card, expires_at=card.raised_at)
    assert checklist.foot(checklist.Checklist([], [lapsed])).endswith(Status.EXPIRED.label)


def test_the_status_gives_the_cash_that_cards_leave_out(scene):
    (card,) = say(scene, "삼성전자 6만원까지 내려오면 3주 사줘")
    scene.approve(card)
    scene.type("현황")
    assert f"{card.preview.cash_before - card.preview.cash_after:,}원" in scene.said[-1]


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
        assert [each.kind for each in Message.objects.all() if each.rings] == [Message.Kind.NOTE] * rung
    assert not PriceAlert.objects.exists()


def test_the_briefing_tells_of_a_todo_until_it_has_told_of_its_lapse(db):
    scene = Scene(Mode.TRACKED)
    scene.approve(card := scene.buy(shares=3))
    told = []
    for hours in (2, 9, 15):
        since = clock.now()
        scene.wait(hours=hours)
        text, _ = daily_briefing.write(MarketView(clock.now()), since)
        told.append(f"{card.number}번 삼성전자 3주" in text)
    assert told == [True, True, False]
