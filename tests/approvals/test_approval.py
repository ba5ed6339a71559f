from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone
from msgspec import ValidationError
from msgspec.structs import replace

from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.execution.sweep import sweep
from approvals.models import Decision, Message, OrderRow, Proposal
from approvals.preferences import CardPreferences
from approvals.reasons import Why
from installation import clock
from installation.models import Job
from installation.problems import Problem
from ledger import records
from ledger.book import EntryKind, Position
from ledger.models import BookEntry, SellBlock
from ledger.postings import Posting, reversal_of
from ledger.reasons import Barred
from ledger.sizing import By, Intent
from ledger.terms import Principles, Side
from market.models import BarDay, DailyBar
from tests.scene import EPIS, HYNIX, MONDAY, SAMSUNG


def later(seconds):
    return timezone.now() + timedelta(seconds=seconds)


def entry_card(*postings):
    return intake.submit(Draft(Kind.ENTRY, Author.OWNER, "기입", postings=postings))


def test_a_typed_approval_fills_one_tick_against_the_owner(scene):
    scene.buy(SAMSUNG, 10)
    scene.type("1번 승인")
    assert scene.card(1).status.label == "승인 · 체결 완료"
    assert scene.book.position(SAMSUNG) == Position(10, 701_000)
    assert scene.book.cash == 20_000_000 - 701_000 - 105
    assert "삼성전자 10주 매수 체결 · 70,100원" in Message.objects.get(kind="fill").text


def test_a_sale_pays_commission_and_tax(scene):
    scene.hold(SAMSUNG, 10)
    scene.approve(scene.sell(SAMSUNG, 4))
    sale = BookEntry.objects.get(kind="sell")
    assert (sale.price, sale.fee, sale.tax, sale.cost) == (69_900, 41, 559, -280_400)
    assert scene.book.realised == -105 + 279_600 - 41 - 559 - 280_400


def test_a_double_send_does_not_approve_the_re_ask(scene):
    scene.buy(HYNIX, 5)
    scene.price(HYNIX, 110_000)
    scene.type("1번 승인")
    scene.type("1번 승인", written_at=later(2))
    assert not scene.book.positions
    scene.type("1번 승인", written_at=later(6))
    assert scene.card(1).status is Status.FILLED


@pytest.mark.parametrize("seconds", [-301, -30])
def test_an_approval_written_before_the_card_or_delivered_late_does_nothing(scene, seconds):
    scene.buy()
    scene.type("1번 승인", written_at=later(seconds))
    assert scene.card(1).status is Status.OPEN


def test_expiry_is_checked_at_approval(scene):
    scene.buy()
    scene.wait(hours=72)
    scene.type("1번 승인")
    assert scene.card(1).status.label == "만료"
    assert not scene.book.positions
    assert "만료" in scene.said[-2] + scene.said[-1]


def test_the_sweep_expires_cards(scene):
    scene.buy()
    scene.wait(hours=71, minutes=59)
    sweep()
    assert scene.card(1).status is Status.OPEN
    scene.wait(minutes=1)
    sweep()
    assert scene.card(1).status is Status.EXPIRED


def test_a_void_card_is_answered_by_one_successor_with_the_old_expiry(scene):
    CardPreferences(daily_card_limit=1).save()
    first = scene.buy(HYNIX, 5, author=Author.TICKER)
    scene.wait(hours=1)
    scene.hold(SAMSUNG)
    assert scene.card(1).status.label == "무효"
    scene.type("1번 승인")
    scene.type("1번 승인")
    assert HYNIX not in scene.book.positions
    assert (scene.card(1).successor, scene.card(3).expires_at) == (3, first.expires_at)
    assert intake.card(4) is None
    scene.type("3번 승인")
    assert scene.book.position(HYNIX).quantity == 5


def test_a_void_sale_of_shares_now_gone_has_no_successor(scene):
    scene.hold(SAMSUNG)
    sale = scene.sell(SAMSUNG)
    scene.approve(entry_card(Posting(EntryKind.HOLDING, SAMSUNG, -10, price=70_000)))
    scene.approve(sale)
    assert (scene.card(sale.number).status, scene.card(sale.number).successor) == (Status.REPLACED, None)


def test_an_anchor_change_voids_only_its_own_tickers_cards(scene):
    scene.buy(SAMSUNG), scene.buy(HYNIX, 1)
    scene.approve(intake.submit(Draft(Kind.REBALANCE, Author.OWNER, "줄임", anchors={HYNIX: Decimal(20)})))
    assert [scene.card(number).status for number in (1, 2, 3)] == [Status.OPEN, Status.VOID, Status.APPLIED]
    assert records.load_plans()[HYNIX].anchor == 20


def test_tighter_principles_void_cards_and_bring_anchors_inside(scene):
    scene.buy()
    tighter = Principles(Decimal(60), Decimal(25))
    scene.approve(intake.submit(Draft(Kind.PRINCIPLES, Author.MANAGER, "현금", principles=tighter)))
    assert scene.card(1).status is Status.VOID
    assert records.load_principles() == replace(tighter, version=1)
    assert [plan.anchor for plan in records.load_plans().values()] == [20, 20, 0]


def test_a_batch_does_not_void_itself(scene):
    scene.buy(SAMSUNG), scene.buy(HYNIX)
    scene.type("1번, 2번 승인")
    assert set(scene.book.positions) == {SAMSUNG, HYNIX}


@pytest.mark.parametrize("command", ["1번, 2번 승인", "1번, 9번 승인"])
def test_one_failure_stops_a_batch(scene, command):
    scene.buy(SAMSUNG), scene.buy(HYNIX)
    scene.price(HYNIX, 120_000)
    scene.type(command)
    assert not scene.book.positions
    assert scene.card(1).status is Status.OPEN


def test_a_buy_is_trimmed_to_the_principles_at_the_real_price_and_says_so(scene):
    card = scene.buy(HYNIX, 60)
    scene.price(HYNIX, 102_000)
    scene.approve(card)
    assert scene.book.position(HYNIX).quantity == 58
    assert "60주에서 58주로 줄였습니다" in Message.objects.get(kind="fill").text


def test_sales_fund_the_buys_of_the_same_card(scene):
    scene.hold(SAMSUNG, 85), scene.hold(HYNIX, 59)
    intents = (
        Intent(EPIS, Side.BUY, By.WEIGHT, Decimal(29)),
        Intent(HYNIX, Side.SELL, By.WEIGHT, Decimal(10)),
    )
    anchors = {HYNIX: Decimal(10), EPIS: Decimal(29)}
    card = intake.submit(Draft(Kind.ROTATION, Author.STRATEGY, "교체", intents=intents, anchors=anchors))
    assert records.load_plans()[EPIS].anchor == 0
    scene.approve(card)
    assert list(
        BookEntry.objects.filter(proposal=card.number).order_by("pk").values_list("kind", "quantity")
    ) == [
        ("sell", -40),
        ("buy", 579),
    ]
    assert records.load_plans()[EPIS].anchor == 29


def test_without_a_fresh_quote_the_card_stays_open_and_says_why(scene):
    card = scene.buy()
    scene.wait(minutes=3)
    BarDay.objects.all().delete()
    from installation import clock

    clock.simulate(clock.now() + timedelta(minutes=3))
    scene.approve(card)
    assert scene.card(1).status is Status.OPEN
    assert Barred.STALE_QUOTE in scene.card(1).note_codes


def test_selling_more_than_is_held_leaves_an_audit_row(scene):
    scene.hold(SAMSUNG, 10)
    with pytest.raises(Problem, match="10주"):
        scene.sell(SAMSUNG, 11)
    assert SellBlock.objects.get().layer == "L3"


def test_limits_on_the_owners_attention(scene):
    timed = {"author": Author.TICKER, "rule_timed": True}
    scene.buy(SAMSUNG, **timed)
    with pytest.raises(Problem, match="1번 안건"):
        scene.buy(SAMSUNG, **timed)
    scene.type("1번 반려 너무 비쌈")
    assert intake.rulings(author=Author.TICKER)[0].words == "너무 비쌈"
    assert intake.screen(SAMSUNG, Side.BUY).code is Why.DECLINED_TODAY
    scene.hold(HYNIX), scene.approve(scene.sell(HYNIX))
    assert intake.screen(HYNIX, Side.BUY).code is Why.SOLD_TODAY
    CardPreferences(daily_card_limit=1).save()
    assert intake.screen(EPIS, Side.BUY).code is Why.CARD_LIMIT
    scene.wait(days=1)
    assert [intake.screen(ticker, Side.BUY) for ticker in (SAMSUNG, HYNIX, EPIS)] == [None] * 3


def test_a_revision_request_closes_the_card_and_asks_its_author(scene):
    scene.buy(author=Author.TICKER)
    scene.type("1번 수정: 절반만")
    assert scene.card(1).status.label == "수정 요청"
    assert Job.objects.get(kind="revise").payload == {"number": 1}


def test_pause_stops_orders_until_the_dashboard_resumes(scene):
    scene.buy()
    for text in ("거래 중지", "거래 재개", "1번 승인"):
        scene.type(text)
    assert not scene.book.positions
    door.resume()
    assert scene.card(1).note_codes == (Why.RESUMED,)
    scene.type("1번 승인")
    assert scene.book.positions


def test_out_of_hours_a_paper_fill_is_marked(scene):
    scene.wait(hours=8)
    scene.hold()
    assert OrderRow.objects.get().out_of_hours


@pytest.mark.parametrize(
    ("then", "status"),
    [
        ("opens", Status.FILLED),
        ("gaps", Status.OPEN),
        ("sleeps", Status.UNFILLED),
        ("1번 철회", Status.WITHDRAWN),
        ("거래 중지", Status.WITHDRAWN),
    ],
)
def test_an_approval_that_waits_for_the_open(scene, then, status):
    CardPreferences(paper_waits_for_open=True).save()
    scene.wait(hours=8)
    scene.approve(scene.buy())
    assert scene.card(1).note_codes == (Why.UNTIL_THE_OPEN,)
    assert intake.portfolio().free_cash == 20_000_000 - 701_105
    if then == "gaps":
        scene.prices[SAMSUNG] = 75_000
    elif not then.isascii():
        scene.type(then)
    scene.wait(hours=15, minutes=31 if then == "sleeps" else 1)
    sweep()
    assert scene.card(1).status is status
    assert bool(scene.book.positions) is (status is Status.FILLED)
    assert intake.portfolio().free_cash == scene.book.cash


def test_two_presses_approve_and_one_delivered_twice_does_not(scene):
    scene.buy()
    assert door.press(1, 1, "a", "web").armed
    assert door.press(1, 1, "a", "web").armed
    assert not scene.book.positions
    assert door.press(1, 1, "b", "web").approved
    assert not door.press(1, 1, "b", "web").approved
    assert scene.book.position(SAMSUNG).quantity == 10


def test_a_second_press_after_ten_seconds_only_arms_again(scene, time_machine):
    scene.buy()
    door.press(1, 1, "a", "web")
    time_machine.move_to(later(11))
    assert door.press(1, 1, "b", "web").armed
    assert not door.press(1, 1, "a", "web").approved
    assert not scene.book.positions


def test_a_stale_button_approves_nothing(scene):
    card = scene.buy(HYNIX)
    scene.price(HYNIX, 90_000)
    scene.approve(card)
    assert not any(door.press(1, 1, key, "web").approved for key in "abc")
    assert not scene.book.positions


@pytest.mark.parametrize("text", ["1번 승인", "승인했다"])
def test_an_agents_words_decide_nothing(scene, text):
    scene.buy()
    intake.say("레오폴드", text)
    sweep()
    assert (scene.book.version, scene.card(1).status) == (1, Status.OPEN)


def test_a_near_miss_gets_a_hint_and_a_long_line_a_refusal(scene):
    scene.buy()
    scene.type("1번 승인할까")
    assert scene.said[-1].startswith("아무것도 결정하지 않았습니다")
    with pytest.raises(Problem, match="2,000자"):
        scene.type("가" * 5_000)


def test_a_line_delivered_twice_is_heard_once(scene):
    scene.type("현황", key="update:1"), scene.type("현황", key="update:1")
    assert len(scene.said) == 2
    assert "총자산 20,000,000원" in scene.said[1]


def test_a_mistake_is_reversed_once_and_never_edited(scene):
    scene.approve(entry_card(Posting(EntryKind.DEPOSIT, amount=500)))
    undo = reversal_of(BookEntry.objects.get(version=2).entry, 2)
    scene.approve(entry_card(undo))
    assert (scene.book.cash, scene.book.version) == (20_000_000, 3)
    with pytest.raises(Problem, match="이미 취소"):
        entry_card(undo)
    for edit in (
        lambda: BookEntry.objects.update(cash=1),
        BookEntry.objects.all().delete,
        lambda: Decision.objects.update(words="x"),
    ):
        with pytest.raises(IntegrityError), transaction.atomic():
            edit()


def test_an_order_still_unsent_when_trading_ends_says_so_at_once(scene):
    CardPreferences(paper_waits_for_open=True).save()
    scene.wait(hours=5, minutes=19)
    scene.hold(HYNIX)
    OrderRow.objects.update(state="waiting", filled=0, amount=0, sent_at=None)
    Proposal.objects.update(status="waiting", content=Proposal.objects.get().content | {"status": "waiting"})
    scene.wait(minutes=2)
    sweep()
    assert (scene.card(1).status, scene.card(1).note_codes) == (Status.UNFILLED, (Why.TRADING_ENDED,))


def test_agents_see_a_holding_at_a_close_newer_than_its_quote(scene):
    scene.hold(SAMSUNG, 10)
    tuesday = MONDAY + timedelta(days=1)
    DailyBar.objects.create(ticker=SAMSUNG, day=tuesday, open=1, high=1, low=1, close=72_000, volume=1)
    clock.simulate(clock.at(tuesday, 16))
    assert intake.portfolio().value(SAMSUNG) == 720_000


def test_a_card_that_could_not_be_read_back_is_not_stored_and_others_still_trade(scene):
    fraction = Posting(EntryKind.DEPOSIT, amount=1_000.5)
    with pytest.raises(ValidationError):
        intake.submit(Draft(Kind.ENTRY, Author.OWNER, "입금", postings=(fraction,)))
    scene.buy(SAMSUNG, 10)
    scene.type("1번 승인")
    assert scene.book.position(SAMSUNG).quantity == 10
