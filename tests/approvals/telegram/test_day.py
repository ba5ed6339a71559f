"""A working day, with no hand on the dashboard."""

from datetime import timedelta
from decimal import Decimal

from approvals import intake
from approvals.core.cards import Author, Draft, Kind
from approvals.execution.sweep import sweep
from approvals.models import Decision, Press
from approvals.preferences import CardPreferences
from approvals.telegram import outbox
from approvals.telegram.models import Pairing
from installation import clock
from installation.models import Job
from ledger.reasons import Barred
from ledger.sizing import By, Intent
from ledger.terms import BUY
from tests.fakes.bot_api import wait_for
from tests.scene import EPIS, HYNIX, SAMSUNG
from trading_room.work.manager import brief
from trading_room.work.registry import run_pending


def test_a_whole_day_is_run_from_telegram_alone(scene, start_bot):
    intake.BriefingPreferences(times="12:30, 21:00").save()
    api = start_bot()

    def confirm(message, label):
        data = api.buttons(message)[label]
        return [api.tap(message, data) for _ in range(2)][-1]

    def say(words):
        jobs = Job.objects.count()
        api.deliver(api.typed(words))
        wait_for(lambda: Job.objects.count() > jobs)
        run_pending()

    def look(hour, minute):
        scene.wait(seconds=(clock.at(clock.now().date(), hour, minute) - clock.now()).total_seconds())
        sweep()
        brief()

    for ticker in (SAMSUNG, HYNIX, EPIS):
        scene.buy(ticker, author=Author.MANAGER)
    scene.price(HYNIX, 105_000)
    look(12, 30)
    listed = api.shown("고른 3건을 승인하면")
    assert list(api.chat)[1:] == [api.shown("브리핑")] == [listed] and "105,000원" in api.chat[listed]["text"]
    assert [each["rang"] for each in api.chat.values()] == [False, True]
    api.tap(listed, "untick:3:1")
    api.shown("고른 2건")
    assert confirm(listed, "2건 승인") == "2건을 승인했습니다."
    api.deliver(api.typed("4번 반려"))
    api.shown("4번: 반려")
    say("삼성전자 69,000원 깨지면 전부 팔아줘")
    assert "승인했습니다" in confirm(api.shown("69,000원 이하"), "승인")

    scene.prices[SAMSUNG] = 68_500
    intake.check_stops(scene.wait(minutes=75))
    api.shown("삼성전자 10주 매도 체결")

    look(21, 0)
    assert "브리핑" in api.chat[api.shown("삼성전자 10주 매도 ·")]["text"]
    assert (set(scene.book.positions), Press.objects.filter(confirms=True).count()) == ({HYNIX}, 2)
    assert set(Decision.objects.values_list("channel", flat=True)) == {"", "telegram"}


def test_a_night_approval_sends_nothing_more_until_its_fill(scene, start_bot):
    CardPreferences(paper_waits_for_open=True).save()
    scene.wait(hours=11)
    scene.buy()
    api = start_bot()
    card = api.shown("승인 대기")
    assert [api.tap(card, "approve:1:1") for _ in range(2)][-1] == "승인했습니다."
    assert api.shown("장이 열리면") == card
    clock.simulate(clock.now() + timedelta(hours=12))
    sweep()
    assert scene.card(1).note_codes == (Barred.EARLIER_SESSION,)
    scene.wait(minutes=1)
    sweep()
    fill = api.shown("매수 체결 ·")
    assert set(api.chat) == {api.shown("연결됐습니다"), card, fill}


def test_the_fills_of_one_card_come_in_one_message(scene):
    owner = Pairing.objects.create(bot_id=1, user_id=2, name="주인")
    intents = tuple(Intent(each, BUY, By.SHARES, Decimal(2)) for each in (SAMSUNG, HYNIX))
    scene.approve(intake.submit(Draft(Kind.TRADE, Author.OWNER, "", intents=intents)))
    scene.hold(EPIS, 1)
    fills = [letter.row.text.count("매수 체결") for letter in outbox.due(owner)]
    assert list(filter(None, fills)) == [2, 1]
