from fractions import Fraction
from types import SimpleNamespace

import pytest

from agents.reports import decisions
from agents.reports.models import Score
from agents.revision import rules, service
from approvals import door, intake
from approvals.execution.opening import add_account
from approvals.intake import RULES_LABEL, Author, Draft, Kind, Status
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.sizing import Leg
from ledger.terms import Side
from tests.agents.scan.staging import buy, fire, opinion, rotate
from tests.scene import EPIS, HYNIX, SAMSUNG
from trading_room.work.registry import run_pending

SIXTY_SHARES = SimpleNamespace(legs=[Leg(HYNIX, Side.BUY, 60, 100_000, None, 0, 30)])


def request(scene, card, words):
    scene.wait(seconds=10)
    scene.type(f"{card.number}번 수정: {words}")
    run_pending()
    answers, asked = intake.cards(after_number=card.number), scene.card(card.number)
    assert (asked.status, asked.successor) == (
        (Status.REVISING, answers[0].number) if answers else (Status.OPEN, None)
    )
    return answers


def test_a_model_hears_the_request_verbatim_and_answers_with_a_linked_card(scene, model):
    model.answers(buy(1, HYNIX), opinion(HYNIX, action="REVISE", quantity=30))
    (card,) = fire(scene, HYNIX)

    (revised,) = request(scene, card, "절반만")
    service.answer(card.number)

    assert "It was: BUY 60 shares of 000660" in model.prompts[1]
    assert model.prompts[1].endswith("The owner's request: 절반만")
    assert (revised.draft.parent, revised.legs[0].quantity, revised.status) == (card.number, 30, Status.OPEN)
    assert len(intake.cards()) == 2


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (
            opinion(HYNIX, action="HOLD", quantity=0, reason="목표 비중을 넘습니다."),
            "목표 비중을 넘습니다.",
        ),
        (opinion(HYNIX, action="REVISE", quantity=61), "잘못된 답변"),
    ],
)
def test_otherwise_the_owner_hears_why_not(scene, model, answer, said):
    model.answers(buy(1, HYNIX))
    model.always(answer)
    (card,) = fire(scene, HYNIX)

    assert request(scene, card, "두 배로") == []
    assert scene.said[-2].startswith(f"{card.number}번의 수정안은 올리지 않았습니다.")
    assert said in scene.said[-2]


def test_the_strategy_agent_revises_at_once_despite_the_debounce(scene, model):
    model.answers(buy(1, EPIS), rotate({EPIS: 8}, {HYNIX: 22}), rotate({EPIS: 8}, {SAMSUNG: 22}))
    (card,) = fire(scene, EPIS)

    (revised,) = request(scene, card, "하이닉스 말고 삼성전자를 줄여")

    assert "하이닉스 말고 삼성전자를 줄여" in model.prompts[2]
    assert (revised.draft.parent, revised.draft.anchors) == (card.number, {SAMSUNG: 22, EPIS: 8})


@pytest.mark.parametrize(("ticker", "shares", "anchors"), [(HYNIX, 30, {}), (EPIS, 80, {EPIS: 4})])
def test_rules_halve_a_trade_or_a_rotation(scene, ticker, shares, anchors):
    (card,) = fire(scene, ticker)

    (revised,) = request(scene, card, "절반만")

    assert (revised.legs[0].quantity, revised.draft.anchors) == (shares, anchors)
    assert (revised.draft.parent, revised.draft.model) == (card.number, RULES_LABEL)


def test_a_revised_card_is_still_withdrawn_by_the_opposite_signal(scene):
    (card,) = fire(scene, HYNIX)
    (revised,) = request(scene, card, "절반만")

    intake.withdraw_opposite([(HYNIX, Side.SELL)])

    assert scene.card(revised.number).status is Status.WITHDRAWN


def test_the_original_comes_back_each_time_and_is_no_rejection(scene):
    (card,) = fire(scene, HYNIX)

    assert request(scene, card, "잘 좀 해 봐") == request(scene, card, "더 싸게") == []
    decisions.gather()

    assert sum("수정안은 올리지 않았습니다" in line for line in scene.said) == 2
    assert Score.objects.get(key=f"card {card.number}").fate == Score.Fate.PENDING
    (half,) = request(scene, card, "반만 살게")
    assert half.legs[0].quantity == 30


def test_an_original_that_cannot_come_back_is_withdrawn_and_can_be_revived(scene):
    (card,) = fire(scene, HYNIX)
    scene.type(f"{card.number}번 수정: 절반만")
    door.pause()
    run_pending()
    assert scene.card(card.number).status is Status.WITHDRAWN

    door.resume()

    assert door.revive_one(card.number, "web").done


@pytest.fixture
def in_two_accounts(scene):
    for name, shares in (("토스", 13), ("키움", 7)):
        account = add_account(name, cash=10_000_000, ends_practice=True)
        bought = Posting(EntryKind.BUY, HYNIX, quantity=shares, price=100_000, account=account)
        scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "", postings=(bought,))))


@pytest.mark.parametrize(("words", "shares"), [("절반만", [10]), ("15주만", [13, 2])])
def test_rules_revise_a_sale_from_two_accounts_as_one(scene, in_two_accounts, words, shares):
    (revised,) = request(scene, scene.sell(HYNIX, 20, author=Author.TICKER), words)
    assert [leg.quantity for leg in revised.legs] == shares


def test_and_so_does_a_model(scene, in_two_accounts, model):
    model.answers(opinion(HYNIX, action="SELL", sell_ratio=1), opinion(HYNIX, action="REVISE", quantity=15))
    (card,) = fire(scene, (HYNIX, Side.SELL))
    (revised,) = request(scene, card, "조금만 덜")
    assert [[leg.quantity for leg in each.legs] for each in (card, revised)] == [[13, 7], [13, 2]]


def test_a_stop_is_not_silenced_by_a_request_that_nobody_understood(scene):
    scene.hold(HYNIX, 10)
    scene.price(HYNIX, 90_000)
    intake.check_stops(scene.wait())

    assert request(scene, intake.cards()[-1], "반등하면 팔자") == []
    assert intake.load_desk().today.silenced_stops == set()


@pytest.mark.parametrize(
    ("words", "left"),
    [
        *(("삼성전자만", {HYNIX}), ("sk 하이닉스는 빼고 팔아줘", {HYNIX}), (f"{HYNIX}만 팔게", {SAMSUNG})),
        *(("삼성전자만 빼고", {SAMSUNG}), ("삼성전자만 팔지 마", None), ("삼성전자랑 SK하이닉스 빼고", None)),
    ],
)
def test_one_stock_of_a_shared_stop_can_be_sold_alone(scene, words, left):
    for ticker in (SAMSUNG, HYNIX):
        scene.hold(ticker, 10)
    scene.prices |= {SAMSUNG: 60_000, HYNIX: 90_000}
    intake.check_stops(scene.wait())

    answers = request(scene, intake.cards()[-1], words)

    assert len(answers) == bool(left)
    if left:
        scene.approve(*answers)
        intake.check_stops(scene.wait(minutes=1))
        assert set(scene.book.positions) == left and not intake.cards(statuses=[Status.OPEN])


def test_a_stop_card_says_how_to_keep_the_stock_that_recovered(scene, owner_client):
    for ticker in (SAMSUNG, HYNIX):
        scene.hold(ticker, 10)
    for price in (90_000, 99_000):
        scene.prices |= {SAMSUNG: 60_000, HYNIX: price}
        intake.check_stops(scene.wait(minutes=1))
    card, words = intake.cards()[-1], "SK하이닉스 빼고"

    assert f"{card.number}번 수정: {words}" in owner_client.get(f"/cards/{card.number}/").text
    assert [leg.ticker for leg in request(scene, card, words)[0].legs] == [SAMSUNG]


def test_half_a_stop_needs_no_model(scene, model):
    scene.hold(HYNIX, 10)
    scene.price(HYNIX, 90_000)
    intake.check_stops(scene.wait())

    (half,) = request(scene, intake.cards()[-1], "절반만 팔아")
    scene.approve(half)

    assert scene.book.position(HYNIX).quantity == 5


@pytest.mark.parametrize(
    ("words", "shares"),
    [
        *(("절반만", 30), ("반만 사자", 30), ("절반으로 줄여 주세요.", 30), ("현금 더 남겨", 30)),
        *(("３０％만", 18), ("1/3만", 20), ("4분의 1 정도만 매수해줘", 15), ("수량을 7주로", 7)),
        *(
            ("반만 살게", 30),
            ("절반만 할게", 30),
            ("10주만 살게", 10),
            ("백만원어치", 10),
            ("반만 팔게요", 30),
        ),
        *(("2백5십만 원어치만 살래", 25), ("100만 어치", 10), ("일단 두 주만 사자", 2), ("이십 주", 20)),
        *(("100만원어치만", 10), ("1,500,000원만 사", 15)),
    ],
)
def test_sizes_that_rules_understand(words, shares):
    assert rules.share_asked(SIXTY_SHARES, words) == Fraction(shares, 60)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "절반 말고 전부",
        "5% 떨어지면 사",
        "반도체만",
        "2주 뒤에",
        "비중 10%로",
        "1/0",
        "100원만",
        "30% 줄여",
        "30% 줄일게",
        "10만원 넘으면 살게",
        "다음 주",
        "10만",
        "반만 살까",
    ],
)
def test_rules_do_not_guess(words):
    with pytest.raises(Problem):
        rules.share_asked(SIXTY_SHARES, words)
