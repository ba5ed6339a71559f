"""An order that was given up must not sound as if it were still coming."""

from approvals.core.cards import Status
from approvals.execution.sweep import sweep
from approvals.models import Message
from approvals.reasons import Why
from tests.scene import HYNIX

LAPSED = "제한 시간 안에 주문하지 못했습니다."


def test_an_order_that_lapsed_in_an_outage_gives_the_cause(desk):
    desk.kis.fail("inquire-daily-ccld", "gateway")
    desk.order(card := desk.buy(HYNIX, 5))
    assert desk.status(card) is Status.WAITING
    desk.wait(minutes=31)
    sweep()
    assert desk.card(card.number).note.endswith(f"{LAPSED} 증권사에 연결되지 않았습니다.")


def test_an_order_that_slept_through_the_open_is_not_promised_for_the_next(desk):
    desk.wait(hours=5, minutes=25)
    desk.order(card := desk.buy(HYNIX, 5))
    assert "장이 열리면" in desk.card(card.number).note
    desk.wait(hours=20)
    sweep()
    assert desk.card(card.number).note.endswith(f"{LAPSED} {Why.UNATTENDED()}")
    told = Message.objects.filter(kind=Message.Kind.FAULT).latest("pk")
    assert told.text.endswith(f"{Why.UNATTENDED()}\n{Why.ASK_AGAIN(number=card.number)}")
    assert told.link == f"/cards/{card.number}/"
