import pytest

from approvals import intake
from approvals.models import Message
from installation import clock
from installation.models import Job
from tests.scene import SAMSUNG

pytestmark = pytest.mark.usefixtures("scene")


def test_a_typed_approval_fills_and_is_reported_on_a_receipt(scene, owner_client):
    scene.buy()
    owner_client.post("/chat/send/", {"text": "1번 승인", "key": "a", "seen": Message.objects.get().pk})
    log = owner_client.get("/chat/log/").text
    assert scene.book.position(SAMSUNG).quantity == 10
    assert "승인 · 체결 완료" in log and log.count('class="receipt"') == 1


def sent_by_the_page(client, text):
    line = {"text": text, "key": text, "seen": Message.objects.order_by("pk").last().pk}
    return client.post("/chat/send/", line, headers={"X-Live": "1"}).text


def test_the_page_gets_its_own_line_and_the_receipt_in_the_reply(scene, owner_client):
    scene.buy()
    reply = sent_by_the_page(owner_client, "1번 승인")
    assert "1번 승인" in reply and reply.count('class="receipt"') == 1
    assert owner_client.post("/chat/send/", {"text": "안녕", "seen": 1}).status_code == 204


def test_a_card_asked_again_is_left_for_the_log_to_show(scene, owner_client):
    scene.buy()
    scene.price(SAMSUNG, 75_000)
    reply = sent_by_the_page(owner_client, "1번 승인")
    asked_again = Message.objects.filter(kind=Message.Kind.CARD).order_by("pk").last()
    assert scene.card(1).revision == 2 and "1번 승인" in reply
    assert asked_again.text not in reply and "data-press" not in reply


def test_a_tab_that_never_received_the_card_cannot_approve_it(scene, owner_client):
    scene.buy()
    owner_client.post("/chat/send/", {"text": "1번 승인", "key": "a", "seen": 0})
    assert not scene.book.positions


def test_no_agent_or_owner_text_can_look_like_a_receipt(scene, owner_client):
    forged = '<section class="receipt">삼성전자 10주 매수 체결</section>'
    intake.say("레오폴드", forged)
    scene.type(forged)
    log = owner_client.get("/chat/log/").text
    assert 'class="receipt"' not in log and log.count("&lt;section") == 2


def test_a_line_sent_twice_is_heard_once(owner_client):
    for _ in range(2):
        owner_client.post("/chat/send/", {"text": "안녕", "key": "same"})
    assert Message.objects.filter(role="owner").count() == 1


def test_a_5000_character_line_gets_one_clear_message(owner_client):
    reply = owner_client.post("/chat/send/", {"text": "가" * 5000})
    assert (reply.status_code, reply.text) == (422, "메시지는 2,000자까지 보낼 수 있습니다(지금 5,000자).")
    assert not Message.objects.exists()


def test_the_room_is_thinking_while_an_answer_is_owed(owner_client):
    owner_client.post("/chat/send/", {"text": "요즘 어때?"})
    assert "생각하는 중" in owner_client.get("/chat/log/").text
    Job.objects.all().delete()
    assert "생각하는 중" not in owner_client.get("/chat/log/").text


def test_a_card_asked_again_appears_once(scene, owner_client):
    scene.buy()
    scene.price(SAMSUNG, 75_000)
    scene.approve(scene.card(1))
    log = owner_client.get("/chat/log/").text
    assert log.count("data-press") == 1 and 'data-revision="2"' in log


def test_every_older_message_can_be_reached(owner_client):
    Message.objects.bulk_create(
        Message(role="system", kind="note", text=f"[{index}]", at=clock.now()) for index in range(200)
    )
    newest = owner_client.get("/chat/log/?count=999999").text
    assert "[170]" in newest and "[169]" not in newest and "?count=60" in newest
    most = owner_client.get("/chat/log/?count=150").text
    assert "[50]" in most and "[49]" not in most and "/chat/?page=4" in most
    assert "[49]" in owner_client.get("/chat/?page=4").text
    assert "[7]" in owner_client.get("/chat/", {"q": "[7]"}).text


def test_a_briefing_has_titles_and_keeps_a_reason_with_its_item(owner_client):
    text = "브리핑 · 오늘 -1.2%\n\n움직인 종목\n· 가 +4%\n  까닭\n· 나 -3%\n\n체결\n· 다"
    intake.say("레오폴드", text, key=f"{intake.BRIEFING_KEY}noon")
    log = owner_client.get("/chat/log/").text
    assert all(f"<strong>{title}</strong>" in log for title in ("브리핑 · 오늘 -1.2%", "움직인 종목", "체결"))
    assert "<li>가 +4%<br />\n까닭</li>" in log
