import asyncio
import logging
import time
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone
from telegram.error import TimedOut

from approvals import intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.models import Message
from approvals.telegram import checklist, checks, client, layout, pairing
from approvals.telegram.models import Incoming, Outgoing, Pairing
from installation import state
from installation.models import Job, Record
from ledger.models import Account
from ledger.sizing import By, Intent
from ledger.terms import Mode, Side
from tests.fakes.bot_api import OWNER, STRANGER, TOKEN, Refusal, wait_for
from tests.fakes.dripping import dripping
from tests.scene import EPIS, HYNIX, SAMSUNG

pytestmark = pytest.mark.django_db(transaction=True)


def settled(api):
    """Everything delivered so far has been answered."""
    api.deliver(api.typed(marker := f"끝 {len(api.chat)} {time.time()}"))
    wait_for(lambda: Message.objects.filter(text=marker).exists() and not Incoming.objects.exists())


def test_only_the_one_time_code_pairs(scene, start_bot):
    api = start_bot(paired=False)
    pairing.new_code()
    code = pairing.code()
    api.deliver(
        api.typed("AAAAAAAAAA", STRANGER),
        api.typed(code.lower()),
        api.typed(code, STRANGER),
        api.typed("현황", STRANGER),
    )
    settled(api)
    assert (pairing.owner().user_id, pairing.code()) == (OWNER, "")
    assert not any("총자산" in text for text in scene.said)
    assert checks.checks()[0].result == "ok"


def test_two_presses_fill_once_and_edit_the_card(scene, start_bot):
    scene.wait(minutes=5)
    scene.buy(SAMSUNG, 10)
    api = start_bot()
    card = api.shown("1번 · 삼성전자 10주 매수")
    approve = api.buttons(card)["승인"]
    api.deliver(first := api.press(card, approve))
    wait_for(lambda: "한 번 더 누르면 승인" in api.buttons(card))
    api.deliver(first)
    settled(api)
    assert not scene.book.positions
    assert api.tap(card, approve) == "승인했습니다."
    assert api.shown("승인 · 체결 완료") == card
    assert "이미" in api.tap(card, approve)
    assert (scene.book.position(SAMSUNG).quantity, api.buttons(card)) == (10, {})
    assert (api.chat[card]["rang"], api.chat[api.shown("10주 매수 체결")]["rang"]) == (True, False)
    assert b"\x89PNG" in wait_for(lambda: api.photos)[0]


def test_a_decision_on_the_dashboard_edits_the_card_here(scene, start_bot):
    api = start_bot()
    scene.buy()
    card = api.shown("승인 대기")
    scene.type("1번 반려 너무 비쌈")
    assert api.shown("반려\n너무 비쌈") == card
    assert api.buttons(card) == {"되살리기": "revive:1:1"}


def test_rejecting_takes_two_presses_too_and_can_be_undone(scene, start_bot):
    scene.buy()
    api = start_bot()
    card = api.shown("승인 대기")
    assert [api.tap(card, "reject:1:1")[:4] for _ in range(2)] == ["한 번 ", "반려했습"]
    settled(api)
    assert "revive:1:1" in str(api.buttons(card))
    assert "되살렸습니다" in api.tap(card, "revive:1:1")
    assert api.shown("다시 계산했으니") != card


def test_what_is_not_the_owners_fresh_word_trades_nothing(scene, start_bot):
    scene.buy()
    api = start_bot()
    card, now = api.shown("승인 대기"), int(time.time())
    api.deliver(
        api.typed("1번 승인", kind="edited_message", edit_date=now),
        api.typed(
            "1번 승인", forward_origin={"type": "hidden_user", "date": now, "sender_user_name": "누구"}
        ),
        api.typed("1번 승인", entities=[{"type": "strikethrough", "offset": 0, "length": 5}]),
        api.typed("1번 승인", STRANGER),
        api.typed("1번 승인", chat={"id": -100, "type": "group"}),
        api.typed("1번 승인", date=now - 301),
        *(api.press(card, "approve:1:1", STRANGER) for _ in range(2)),
    )
    settled(api)
    assert scene.card(1).status is Status.OPEN
    assert api.shown("늦게 도착") and api.shown("직접 입력한 글만")
    api.deliver(approval := api.typed("1번 승인"))
    api.shown("체결 완료")
    api.deliver(approval)
    settled(api)
    assert (
        scene.book.version,
        Message.objects.filter(key__endswith=f":{approval['message']['message_id']}").count(),
    ) == (2, 1)


def test_a_stale_button_and_a_double_send_trade_nothing(scene, start_bot):
    scene.buy(HYNIX, 5)
    api = start_bot()
    old = api.shown("승인 대기")
    scene.price(HYNIX, 110_000)
    api.deliver(api.typed("1번 승인"), api.typed("1번 승인"))
    assert api.shown("다시 계산했으니 한 번 더") != old
    assert all("실행하지 않았습니다" in api.tap(old, "approve:1:1") for _ in range(2))
    assert all("다시 계산되기 전" in api.tap(old, "reject:1:1") for _ in range(2))
    assert "쓸 수 없는" in api.tap(old, "approve:1:2")
    assert (scene.book.positions, api.buttons(old)) == ({}, {})


def test_a_backlog_is_read_to_its_end_first(scene, start_bot, bot_api):
    scene.buy()
    others = [bot_api.typed("안녕", STRANGER) for _ in range(120)]
    bot_api.deliver(bot_api.typed("1번 승인"), *others, bot_api.typed("거래 중지"))
    api = start_bot()
    api.shown("실행하지 않았습니다")
    assert not scene.book.positions


def test_an_approval_edited_before_it_was_read_trades_nothing(scene, start_bot, bot_api):
    scene.buy()
    approval = bot_api.typed("1번 승인")
    edit = approval["message"] | {"text": "1번 승인할까", "edit_date": int(time.time())}
    bot_api.deliver(approval, {"edited_message": edit})
    settled(start_bot())
    assert not scene.book.positions


def test_presses_that_waited_out_an_outage_approve_nothing(scene, start_bot):
    scene.buy()
    api = start_bot()
    card = api.shown("승인 대기")
    api.down = True
    wait_for(lambda: state.get("telegram")["problem"])
    api.deliver(*(api.press(card, "approve:1:1") for _ in range(2)))
    api.down = False
    wait_for(lambda: len(api.pop_ups) == 2)
    assert not scene.book.positions


def test_long_hostile_text_arrives_whole_with_its_buttons(scene, start_bot):
    api = start_bot()
    reason = ("F&F <5% a_b </b>😀 " * 500)[:9_000]
    intake.submit(
        Draft(Kind.TRADE, Author.MANAGER, reason, intents=(Intent(SAMSUNG, Side.BUY, By.SHARES, Decimal(1)),))
    )
    last = api.shown("승인 대기")
    title = "1번 · 삼성전자 1주 매수\n"
    assert reason in "".join(
        each["text"].removeprefix(title) for each in api.chat.values() if each["text"].startswith(title)
    )
    assert list(api.buttons(last)) == ["승인", "반려"]


def test_outages_and_429_delay_messages_and_lose_none(scene, start_bot):
    api = start_bot()
    api.faults["sendMessage"] += [
        Refusal(429, "Too Many Requests: retry after 1", retry_after=1),
        Refusal(502, "Bad Gateway"),
        Refusal(400, "Bad Request: can't parse entities"),
    ]
    intake.fault("첫째"), intake.say("레오폴드", "✅ 장부에 기록됨 둘째")
    assert api.shown("첫째") < api.shown("둘째")
    assert api.chat[api.shown("둘째")]["html"].startswith("<b>레오폴드</b>\n<blockquote>")
    assert len(api.chat) == 3


def test_conversation_becomes_a_job_and_a_webhook_is_cleared(scene, start_bot, bot_api):
    bot_api.webhook = True
    api = start_bot()
    api.deliver(api.typed("요즘 어때?"), api.typed("가" * 3_000), api.typed("안건"))
    assert api.shown("2,000자까지") and api.shown("기다리는 안건이 없습니다")
    assert Job.objects.get(kind="converse").payload == {
        "message_id": Message.objects.get(text="요즘 어때?").pk
    }


def test_the_token_is_in_no_log_page_or_row(scene, start_bot, caplog, owner_client):
    caplog.set_level(logging.DEBUG)
    wrong = TOKEN[:-1] + "x"
    start_bot(paired=False, token=wrong)
    wait_for(lambda: state.get("telegram", {}).get("problem"))
    page = owner_client.get("/settings/telegram/").text
    assert "토큰을 거절했습니다" in page
    assert wrong not in caplog.text + page + str(list(Record.objects.values())) + str(checks.checks())


def test_the_settings_page_takes_a_token_and_shows_a_code(scene, owner_client):
    assert (
        "봇 토큰이 아닙니다"
        in owner_client.post("/settings/telegram/", {"do": "token", "token": "x"}, follow=True).text
    )
    page = owner_client.post("/settings/telegram/", {"do": "token", "token": TOKEN}, follow=True).text
    assert len(pairing.code()) == 10 and pairing.code() in page


def test_parts_never_cut_a_character():
    text = "a" + "😀" * 4_000
    assert "".join(layout.parts(text)) == text


def test_a_report_comes_with_its_file(scene, start_bot):
    api = start_bot()
    intake.report("발굴 결과", link="/discovery/"), intake.report("주간 보고서", link="/reports/1/")
    (document,) = wait_for(lambda: api.documents)
    assert b"<p>week</p>" in document


def test_an_update_that_breaks_does_not_hold_up_the_next(scene, start_bot, monkeypatch):
    monkeypatch.setattr("approvals.chat.describe.status", lambda desk: 1 / 0)
    api = start_bot()
    api.deliver(api.typed("현황"), api.typed("거래 중지"))
    assert api.shown("처리하지 못했습니다") < api.shown("거래를 중지했습니다")


def test_the_bot_is_typing_while_the_manager_thinks(scene, start_bot):
    api = start_bot()
    api.deliver(api.typed("현황"))
    api.shown("총자산")
    assert api.actions == []
    api.deliver(api.typed("반도체 어때?"))
    assert wait_for(lambda: api.actions)[0] == (OWNER, "typing")


def test_words_and_buttons_never_wait_for_a_picture(scene, start_bot):
    scene.wait(minutes=5)
    api = start_bot()
    api.faults["sendPhoto"].append(Refusal(502, "Bad Gateway"))
    api.uploads_flow.clear()
    for number, ticker in enumerate((SAMSUNG, HYNIX), 1):
        scene.buy(ticker, 1)
        assert list(api.buttons(api.shown(f"{number}번 · "))) == ["승인", "반려"]
    intake.fault("그다음 소식")
    assert api.shown("그다음 소식") and not api.photos
    api.uploads_flow.set()
    wait_for(lambda: not Outgoing.objects.filter(state="pending").exists())
    assert (len(api.photos), state.get("telegram")["problem"]) == (1, "")


def test_a_file_that_met_an_outage_is_sent_later(scene, start_bot):
    api = start_bot()
    api.faults["sendDocument"].append(Refusal(502, "Bad Gateway"))
    intake.report("주간 보고서", link="/reports/1/")
    wait_for(lambda: not api.faults["sendDocument"])
    intake.fault("그다음 소식")
    assert wait_for(lambda: api.documents)


def test_open_cards_arrive_once_the_bot_is_unblocked(scene, start_bot, owner_client):
    api = start_bot()
    api.blocked = True
    scene.buy(SAMSUNG), scene.buy(HYNIX)
    scene.type("2번 반려")
    wait_for(lambda: Outgoing.objects.filter(number=2, state="failed").exists())
    wait_for(lambda: "차단" in state.get("telegram")["problem"])
    assert "봇이 차단되어" in owner_client.get("/status/").text
    api.blocked = False
    assert list(api.buttons(api.shown("1번 · 삼성전자"))) == ["승인", "반려"]
    wait_for(lambda: not state.get("telegram")["problem"])
    assert not any("2번 · SK하이닉스" in each["text"] for each in api.chat.values())


def test_a_token_refused_after_pairing_is_not_shown_as_connected(scene, start_bot, owner_client):
    start_bot()
    pairing.set_token(TOKEN[:-1] + "x")
    wait_for(lambda: state.get("telegram").get("problem"))
    for path in ("/status/", "/settings/telegram/"):
        page = owner_client.get(path).text
        assert "토큰을 거절했습니다" in page and "연결됨" not in page and "연결됐습니다" not in page


def test_messages_still_go_after_the_clock_is_set_back(scene, start_bot):
    api = start_bot()
    ahead = timezone.now() + timedelta(hours=1)
    Pairing.objects.update(paired_at=ahead, mirrored_at=ahead)
    intake.fault("시계 소식")
    assert api.shown("시계 소식")


@pytest.mark.parametrize("part", ["headers", "body"])
def test_a_dripped_reply_ends_at_the_deadline(part, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", 0.3)

    async def send():
        await client.connect(TOKEN).send_message(OWNER, "안녕")

    with dripping(part) as server, pytest.raises(TimedOut):
        monkeypatch.setenv("TRADING_ROOM_TELEGRAM_BOT_URL", server.url)
        asyncio.run(send())


def test_a_todo_rings_and_one_press_books_it_once(scene, start_bot):
    Account.objects.update(mode=Mode.TRACKED)
    api = start_bot()
    scene.hold()
    todo = api.shown("지정가 70,200원")
    filled = api.buttons(todo)["지정가에 체결됨"]
    assert api.chat[todo]["rang"] and not scene.book.positions
    assert ["이미" in api.tap(todo, filled) for _ in range(2)] == [False, True]
    wait_for(lambda: not api.buttons(todo))
    assert scene.book.position(SAMSUNG).quantity == 10


def test_a_successor_takes_over_the_void_cards_message(scene, start_bot):
    api = start_bot()
    scene.buy()
    card = api.shown("1번 · 삼성전자 10주 매수")
    api.tap(card, "approve:1:1")
    scene.hold(HYNIX, 1)
    assert api.shown("3번 · 삼성전자 10주 매수") == card
    assert api.buttons(card)["승인"] == "approve:3:1"
    assert "3번을 확인" in api.tap(card, "approve:1:1")
    assert SAMSUNG not in scene.book.positions
    assert sum("삼성전자" in each["text"] for each in api.chat.values()) == 1


def test_a_list_approves_the_ticked_cards_as_it_showed_them(scene, start_bot):
    scene.buy(), scene.buy(HYNIX), scene.buy(EPIS)
    api = start_bot()
    api.deliver(api.typed("전부 승인"))
    listed = api.shown("고른 3건을 승인하면")
    all_three = api.buttons(listed)["3건 승인"]
    api.tap(listed, all_three)
    api.tap(listed, "untick:3:1")
    assert "목록이 바뀌어" in api.tap(listed, all_three) and not scene.book.positions
    assert api.shown("고른 2건을 승인하면") == listed
    two = api.buttons(listed)["2건 승인"]
    assert [api.tap(listed, two)[:3] for _ in range(3)] == ["10초", "2건을", "그사이"]
    assert set(scene.book.positions) == {SAMSUNG, HYNIX}
    assert api.shown("⬜ 4번") == listed


def test_a_list_approves_no_card_that_it_had_no_room_to_show(scene, start_bot, monkeypatch):
    monkeypatch.setattr(checklist, "CARD_UNITS", 300)
    scene.buy(), scene.buy(HYNIX), scene.buy(EPIS)
    api = start_bot()
    api.deliver(api.typed("전부 승인"))
    listed = api.shown("3번: 자리가 없어")
    confirm = api.buttons(listed)["2건 승인"]
    api.tap(listed, confirm), api.tap(listed, confirm)
    assert set(scene.book.positions) == {SAMSUNG, HYNIX}
