"""The ways to ask for a rebalancing: a deposit, the chat room and the button."""

from datetime import timedelta

import pytest

from agents.manager import conversation, errands
from agents.manager.rebalancing import rebalance
from agents.models import SignalRow
from approvals import intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.core.rebalancing import Balancing
from approvals.models import Message
from installation import clock, tasks
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.postings import Basis, Posting, brings_new_cash
from tests.scene import SAMSUNG
from trading_room.work.cards import invest_deposit


def waiting():
    return intake.cards(statuses=[Status.OPEN, Status.VOID])


def deposit(scene):
    postings = (Posting(EntryKind.DEPOSIT, amount=1_000_000),)
    scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "", postings=postings)))
    assert tasks.INVEST_DEPOSIT.is_waiting()
    invest_deposit()


def test_each_deposit_leaves_one_card_and_a_word_when_there_is_none(scene):
    deposit(scene)
    assert not waiting() and "매수 신호" in scene.said[-1]
    scene.hold(SAMSUNG, 10)
    deposit(scene), deposit(scene), invest_deposit()
    (card,) = waiting()
    assert scene.approve(card)[0].done and scene.book.position(SAMSUNG).quantity == 98  # 30% of 23,000,000


def test_what_a_file_brings_is_not_new_cash():
    now = clock.now()
    for more in ({"basis": Basis.IMPORTED}, {"at": now - timedelta(days=30)}):
        assert not brings_new_cash([Posting(EntryKind.DEPOSIT, amount=1, **more)], now)
    assert not brings_new_cash([Posting(EntryKind.HOLDING, SAMSUNG), Posting(EntryKind.DEPOSIT)], now)
    assert brings_new_cash([Posting(EntryKind.DEPOSIT, amount=1, basis=Basis.UNEXPLAINED)], now)


def test_the_words_need_no_model_and_twice_is_one_card(scene):
    scene.hold(SAMSUNG, 10)
    for words in ("리밸런싱해줘", "목표 비중대로 맞춰줘"):
        scene.type(words)
        conversation.converse(Message.objects.filter(role="owner").latest("pk").pk)
    (card,) = waiting()
    assert f"{card.number}번" in scene.said[-1] and "이미" in scene.said[-1]


@pytest.mark.parametrize("words", ["리밸런싱 하지 마", "리밸런싱이 뭐야?", "삼성전자 비중 10%로 맞춰줘"])
def test_other_talk_of_it_is_conversation(words):
    assert errands.understood(words) is None


def test_the_button_beside_the_drift(scene, owner_client):
    assert "매수 신호" in owner_client.post("/cards/rebalance/", follow=True).content.decode()
    scene.hold(SAMSUNG, 10)
    assert 'action="/cards/rebalance/"' in owner_client.get("/").content.decode()
    assert owner_client.post("/cards/rebalance/").url == f"/cards/{waiting()[0].number}/"


def test_it_does_not_top_up_what_the_rule_last_said_to_sell(scene):
    scene.hold(SAMSUNG, 10)
    SignalRow.objects.create(ticker=SAMSUNG, side="SELL", at=clock.now(), reading={})
    with pytest.raises(Problem, match=Balancing.RULE_SAYS_SELL()):
        rebalance()
    scene.wait(minutes=5)
    SignalRow.objects.create(ticker=SAMSUNG, side="BUY", at=clock.now(), reading={})
    assert rebalance().legs[0].ticker == SAMSUNG


@pytest.mark.parametrize("standing", [False, True])
def test_it_does_not_buy_back_for_a_week_what_a_stop_sold(scene, standing):
    scene.hold(SAMSUNG, 10)
    if standing:
        scene.approve(intake.submit(intake.protection()))
    scene.price(SAMSUNG, 64_000)
    for _ in range(2):
        intake.check_stops(scene.wait(minutes=5))
    if not standing:
        scene.approve(*waiting())
    assert SAMSUNG not in scene.book.positions, scene.said
    scene.wait(days=1)
    scene.hold(SAMSUNG, 1)
    with pytest.raises(Problem, match=Balancing.STOPPED_OUT(days=7)):
        rebalance()
    scene.wait(days=7)
    assert rebalance().legs[0].ticker == SAMSUNG
