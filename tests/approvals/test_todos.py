"""A tracked account, through the room and the pages."""

from datetime import timedelta
from decimal import Decimal

import pytest

from agents.manager import recording
from agents.reports import decisions
from agents.reports.models import Score
from approvals import commands, door, entries, intake, own_trades
from approvals.core import todos
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.execution.sweep import sweep
from approvals.models import Message, OrderRow, Proposal
from installation import clock
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.models import Account, BookEntry, PlanRow
from ledger.postings import Posting
from ledger.sizing import By, Intent
from ledger.splits import in_every_account
from ledger.terms import BUY, SELL, Mode
from market.models import Instrument, Level
from market.money import Money
from tests.approvals.core.test_dollars import NewYork
from tests.scene import HYNIX, MONDAY, SAMSUNG, Scene
from trading_room.upkeep.verify import verify


@pytest.fixture
def scene(db):
    yield Scene(Mode.TRACKED)
    assert verify() == []
    clock.simulate(None)


def held(scene, ticker=SAMSUNG):
    position = scene.book.position(ticker)
    return position.quantity, position.cost


def add_isa(scene):
    Account.objects.create(id=2, mode=Mode.TRACKED, opened_at=clock.now(), name="키움 ISA", kind="isa")
    deposit = Posting(EntryKind.DEPOSIT, amount=5_000_000, account=2)
    scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "", postings=(deposit,))))


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("3번 체결", (None, "", "")),
        ("3번 체결 5주 190,000원", (5, "190,000원", "")),
        ("3번 체결 1,200주 19만 5천원에", (1200, "19만 5천원", "")),
        ("3번 체결 2주 $110.25", (2, "$110.25", "")),
        ("3번 체결 190000", (None, "190000", "")),
        ("3번 5주 체결 완료", (5, "", "")),
        ("3번 체결 KODEX 200 5주 35,000원", (5, "35,000원", "KODEX 200")),
        ("3번 미체결", (0, "", "")),
        *(
            (line, None)
            for line in ("3번 체결?", "3번 체결됐어", "3번 체결해줘", "3번 체결되면 알려줘", "체결")
        ),
        *((line, None) for line in ("3번 체결 취소", "3번 체결 5주 아님", "3번, 4번 체결", "> 3번 체결")),
    ],
)
def test_only_a_whole_line_reports_a_fill(line, read):
    command = commands.parse(line)
    assert (command and (command.shares, command.price, command.subject)) == read


def test_an_approval_books_nothing_until_the_owner_answers_and_then_once(scene):
    scene.hold()
    assert (scene.card(1).status, held(scene)) == (Status.TODO, (0, 0))
    assert "10주 매수 · 지정가 70,200원" in Message.objects.get(kind="todo").text
    for _ in range(2):
        scene.type("1번 체결")
        assert (scene.card(1).status, held(scene)) == (Status.FILLED, (10, 702_000))


def test_reports_are_totals_and_the_rest_can_be_given_up(scene):
    scene.hold()
    for line in ("1번 체결 4주 70,000원", "1번 체결 4주 70,000원", "1번 체결 6주 69,900원"):
        scene.type(line)
    assert (scene.card(1).status, held(scene)) == (Status.TODO, (6, 419_400))
    scene.type("1번 미체결")
    scene.type("1번 체결")
    assert (scene.card(1).status, held(scene)) == (Status.PARTIAL, (6, 419_400))
    assert not Message.objects.filter(kind="fault")


def test_an_implausible_price_asks_first(scene):
    scene.hold()
    for line in ("1번 체결 10주 7,000원", "1번 체결 10주 700,000원", "1번 체결 10주 $50 확인"):
        scene.type(line)
        assert held(scene) == (0, 0)
    scene.type("1번 체결 10주 60,000원 확인")
    assert held(scene) == (10, 600_000)


def test_a_fill_larger_than_the_card_needs_its_own_approval(scene):
    scene.hold()
    for _ in range(2):
        scene.type("1번 체결 15주 70,000원")
    assert (held(scene), Proposal.objects.count()) == ((10, 700_000), 2)
    scene.type("2번 승인")
    scene.type("1번 체결 15주 70,000원")
    assert (held(scene), Proposal.objects.count()) == ((15, 1_050_000), 2)


def test_it_reminds_once_lapses_and_can_still_be_answered(scene, owner_client):
    scene.hold()
    for minutes, rung in ((20, 1), (20, 2), (60, 2), (24 * 60, 2)):
        scene.wait(minutes=minutes)
        sweep()
        assert Message.objects.filter(kind="todo").count() == rung
    assert (scene.card(1).status, intake.portfolio().reservations) == (Status.UNANSWERED, ())
    assert [each.card.number for each in owner_client.get("/cards/").context["live"]] == [1]
    scene.type("1번 체결")
    assert (scene.card(1).status, BookEntry.objects.last().at) == (Status.FILLED, clock.at(MONDAY, 15, 30))


def test_a_new_card_warns_of_a_lapsed_to_do_in_its_stock(scene):
    def warns(ticker):
        buy = Intent(ticker, BUY, By.SHARES, Decimal(1))
        card = intake.submit(Draft(Kind.TRADE, Author.OWNER, "", intents=(buy,)))
        door.withdraw(card.number, "web")
        return any(each.startswith("1번") for each in card.preview.warnings)

    scene.hold()
    scene.wait(days=1)
    sweep()
    assert (warns(SAMSUNG), warns(HYNIX)) == (True, False)
    scene.type("1번 미체결")
    assert not warns(SAMSUNG)


def test_a_late_answer_asks_if_the_trade_was_recorded_another_way(scene):
    scene.hold()
    scene.type("삼성전자 10주 7만원에 샀어")
    assert "1번 할 일" in scene.said[-1]
    door.pause()
    for line in ("삼성전자 10주 7만원에 샀어", "2번 승인", "1번 체결"):
        scene.type(line)
    assert held(scene) == (10, 700_000)


def test_one_approved_at_night_is_a_todo_at_once_for_the_next_session(scene):
    scene.wait(hours=11)
    scene.hold()
    scene.wait(hours=2)
    sweep()
    assert OrderRow.objects.get().send_by == clock.at(MONDAY + timedelta(days=1), 16, 30)
    assert "예약 주문" in Message.objects.get(kind="todo").text


def test_a_sale_and_the_buy_that_it_pays_for_are_asked_together(scene):
    for line in ("삼성전자 240주 7만원에 샀어", "1번 승인"):
        scene.type(line)
    intents = (Intent(SAMSUNG, SELL, By.SHARES, Decimal(100)), Intent(HYNIX, BUY, By.SHARES, Decimal(50)))
    scene.approve(intake.submit(Draft(Kind.TRADE, Author.OWNER, "", intents=intents)))
    for line in ("2번 체결 50주", "2번 체결 SK하이닉스 50주"):  # which one? and then no cash yet
        scene.type(line)
        assert held(scene, HYNIX) == (0, 0)
    scene.type("2번 체결")
    assert (held(scene)[0], held(scene, HYNIX)[0], scene.card(2).status) == (140, 50, Status.FILLED)


def test_a_small_sale_left_unanswered_does_not_mute_the_stop(scene):
    scene.hold()
    scene.type("1번 체결")
    scene.approve(scene.sell(shares=2))
    scene.price(SAMSUNG, 64_000)
    intake.check_stops(scene.wait())
    sweep()
    assert (scene.card(2).status, scene.card(3).legs[0].quantity) == (Status.UNANSWERED, 10)


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("삼성전자 5주 19만원에 샀어", (SAMSUNG, BUY, 5, Money(950_000), None, None)),
        ("어제 키움 ISA에서 삼성전자를 70,000원에 두 주 팔았어요.", (SAMSUNG, SELL, 2, Money(140_000), 2, 8)),
        ("3월 6일에 KODEX 200 10주 총 35만원에 매수했어", ("069500", BUY, 10, Money(350_000), None, 6)),
        ("엔비디아 0.5주 $180.50에 샀다", ("NVDA", BUY, Decimal("0.5"), Money.dollars("90.25"), None, None)),
        ("토스에서 삼성전자 1주 7만원에 샀어", (SAMSUNG, BUY, 1, Money(70_000), 3, None)),
        ("irp 계좌에서 삼성전자 1주 7만원에 샀어", (SAMSUNG, BUY, 1, Money(70_000), 3, None)),
        ("삼성전자 5주 19만원에 샀어?", None),
        ("친구가 삼성전자 5주 19만원에 샀어", None),
        ("삼성전자 5주 19만원에 안 샀어", None),
        ("삼성전자 5주 샀어", None),
    ],
)
def test_code_reads_the_plain_forms_of_an_own_trade(scene, line, read):
    Account.objects.create(id=2, mode=Mode.TRACKED, opened_at=clock.now(), name="키움 ISA")
    Account.objects.create(id=3, mode=Mode.TRACKED, opened_at=clock.now(), name="토스증권", kind="irp")
    Instrument.objects.bulk_create([Instrument("069500", "KODEX 200"), Instrument("NVDA", "엔비디아")])
    trade = own_trades.read(line)
    figures = trade and (trade.ticker, trade.side, trade.quantity, trade.amount)
    assert (trade and (*figures, trade.account, trade.day and trade.day.day)) == read


def test_an_own_trade_waits_for_approval_and_is_scored_as_the_owners(scene):
    add_isa(scene)
    scene.type("삼성전자 5주 7만원에 샀어")
    assert "어느 계좌" in scene.said[-1]
    scene.wait(days=1)
    scene.type("어제 키움 ISA에서 삼성전자 5주 7만원에 샀어")
    assert held(scene) == (0, 0) and "(키움 ISA)" in scene.said[-1]
    scene.type("2번 승인")
    assert scene.book.of(2).cash == 5_000_000 - 350_000 - 52
    decisions.gather()
    score = Score.objects.get()
    assert (score.agent, clock.day_of(score.at), score.calls[0][2:]) == ("owner", MONDAY, [70_000, 350_000])
    scene.approve(intake.submit(entries.reversal(BookEntry.objects.last())))
    decisions.gather()
    assert not Score.objects.exists()


def test_a_us_trade_is_dated_in_that_day_s_session_in_new_york(scene):
    Instrument.objects.create(code="NVDA", name="엔비디아")
    Level.objects.create(symbol="USDKRW", day=MONDAY, value=1400)
    scene.wait(days=1)
    scene.type("어제 엔비디아 2주 $100에 샀어")
    (entry,) = scene.card(1).preview.entries
    assert entry.at == clock.at(MONDAY, 22, 30)


def test_a_model_records_a_trade_only_when_the_owner_told_of_one(scene):
    made = recording.MadeTrade(
        company="삼성전자", side="BUY", shares=3, price=70_000, currency="KRW", days_ago=0, account=""
    )
    with pytest.raises(Problem):
        recording.record(made, "오늘 뉴스 요약해 줘")
    recording.record(made, "점심 먹다가 삼전 세 개 칠만에 샀거든")
    assert (scene.card(1).status, scene.card(1).preview.entries[0].cost) == (Status.OPEN, 210_000)


def test_the_pages_record_a_trade_and_answer_a_todo(scene, owner_client):
    add_isa(scene)
    given = {"company": "삼성전자", "side": "BUY", "quantity": 5, "price": "7만원", "fee": "0", "account": 2}
    assert owner_client.post("/cards/own/", given).url == "/cards/2/"
    scene.type("2번 승인")
    scene.approve(scene.sell(shares=5))
    page = owner_client.get("/cards/3/").text
    assert "지정가 69,800원" in page and "키움 ISA" in page and "주문 중" not in page
    answer = {"revision": 1, "leg": 0, "shares": 5}
    assert owner_client.post("/cards/3/fill/", answer | {"price": "7,100"}).status_code == 422
    assert owner_client.post("/cards/3/fill/", answer | {"price": "71,000"}).status_code == 204
    assert (held(scene), scene.book.of(1).cash) == ((0, 0), 20_000_000)


def test_a_split_is_booked_and_undone_in_both_accounts_and_moves_the_target_once(scene):
    scene.type("삼성전자 4주 7만원에 샀어")
    scene.type("1번 승인")
    add_isa(scene)
    scene.type("키움 ISA에서 삼성전자 6주 7만원에 샀어")
    scene.type("3번 승인")
    plan = PlanRow.objects.filter(ticker=SAMSUNG)
    plan.update(target_price=100_000)
    postings = in_every_account(Posting(EntryKind.SPLIT, SAMSUNG, new_shares=5), scene.book)
    scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "", postings=postings)))
    assert (held(scene)[0], plan.get().target_price) == (50, 20_000)
    scene.approve(intake.submit(entries.reversal(BookEntry.objects.last())))
    assert (held(scene)[0], plan.get().target_price) == (10, 100_000)


def test_a_us_share_is_asked_and_reported_in_dollars():
    bench = NewYork(Mode.TRACKED)
    assert bench.approve(bench.buy("NVDA", 4)).done
    (order,) = bench.desk.orders.values()
    price = order.own_price - Money.dollars("0.25")
    todos.answer(bench.desk, order, todos.Report(4, price))
    assert bench.desk.book.position("NVDA").usd_cost == price * 4


def test_each_to_do_of_a_card_gives_words_that_answer_it_alone(scene):
    scene.type("삼성전자 4주 7만원에 샀어")
    scene.type("1번 승인")
    add_isa(scene)
    scene.type("ISA에서 삼성전자 6주 7만원에 샀어")
    scene.type("3번 승인")
    sale = Intent(SAMSUNG, SELL, By.SHARES, Decimal(10))
    scene.approve(intake.submit(Draft(Kind.TRADE, Author.OWNER, "", intents=(sale,))))
    asked = Message.objects.filter(kind=Message.Kind.TODO, text__contains="6주 매도").get()
    scene.type(asked.text.split("'")[1])
    assert [scene.book.of(each).position(SAMSUNG).quantity for each in (1, 2)] == [4, 0]


def test_dollars_spent_by_hand_lead_to_their_exchange(scene, owner_client):
    Instrument.objects.create(code="NVDA", name="엔비디아")
    bought = Posting(EntryKind.BUY, "NVDA", 2, usd_amount=Money.dollars("200.50"), rate=Decimal(1_400))
    scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "", postings=(bought,))))
    home, link = owner_client.get("/"), "/book/new/exchange/?account=1"
    assert link in home.text and [shares for _, shares, *_ in home.context["fills"]] == [2]
    assert owner_client.get(link).context["form"].initial["dollars"] == Decimal("200.50")
