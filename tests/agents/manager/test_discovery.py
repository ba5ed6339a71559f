from datetime import date, timedelta
from decimal import Decimal

import pytest

from agents.manager import conversation, requests
from agents.manager.discovery import run
from agents.manager.discovery.screen import screen
from agents.manager.models import Discovery, Memo
from approvals import intake
from approvals.intake import Kind, Status
from approvals.preferences import CardPreferences
from installation import clock
from ledger import plans, records
from ledger.models import PlanRow
from ledger.terms import Strategy
from market.models import DailyBar, Flow, Instrument, Ratio, Statement
from market.view import MarketView
from tests.agents.manager import real_market
from tests.agents.manager.office import terms
from tests.scene import EPIS, MONDAY, SAMSUNG

BEST = [f"9000{number:02}" for number in range(12)]


def history(ticker, daily_gain, days=130, volume=1_000_000):
    closes = [round(10_000 / (1 + daily_gain) ** ago) for ago in range(days)]
    return [
        DailyBar(None, ticker, MONDAY - timedelta(days=ago + 1), close, close, close, close, volume)
        for ago, close in enumerate(closes)
    ]


@pytest.fixture
def market(scene):
    """Twelve companies in the universe, each better than the next."""
    Instrument.objects.bulk_create(Instrument(ticker, f"회사{ticker}") for ticker in BEST)
    DailyBar.objects.bulk_create(
        bar for at, ticker in enumerate(BEST) for bar in history(ticker, 0.006 - at / 2000)
    )
    Ratio.objects.bulk_create(Ratio(ticker=ticker, day=MONDAY, per=10 + at) for at, ticker in enumerate(BEST))
    plans.add_to_universe(dict.fromkeys(BEST, "시험"))
    scene.prices |= dict.fromkeys(BEST[:6], 10_000)
    scene.wait()
    return scene


def opinion(ticker, backs=True, weight=4, sources=()):
    words = {"thesis": f"{ticker}의 논리", "disproof": "수주 감소", "risks": "경쟁"}
    return {"ticker": ticker, "backs": backs, "weight_pct": weight, "sources": list(sources), **words}


def discover(model=None, *opinions):
    if model:
        model.answers({"summary": "살펴봤습니다.", "opinions": list(opinions)})
    requests.make("discovery")
    return run.attend()


def test_the_real_market_is_ranked_on_its_date_alone(db, shared, django_assert_max_num_queries):
    view = MarketView(clock.at(date(2025, 3, 14), 11))
    tickers = real_market.load_bars(shared / "data", "2024-08-26", "2025-03-13")
    real_market.load_companies(shared / "data", tickers)
    later = list(Ratio.objects.filter(day__gt=view.at.date()))
    Ratio.objects.filter(day__gt=view.at.date()).delete()

    def ranking():
        return [(each.company.ticker, each.score, each.factors) for each in screen(tickers, view, {}).ranked]

    with django_assert_max_num_queries(8):
        known = ranking()
    assert len(tickers) > 400
    assert len(known) > 350
    unvalued = [
        score
        for _, score, factors in known
        if factors[1] == {"label": "가치", "score": None, "figure": "자료 없음"}
    ]
    assert 100 < len(unvalued) < len(known)
    assert all(0 < score < 100 for _, score, _ in known)

    real_market.load_bars(shared / "data", "2025-03-14", "2025-03-21")
    Ratio.objects.bulk_create(later)
    last = known[-1][0]
    Flow.objects.create(ticker=last, day=view.at.date(), foreign=10**9)
    for period, revenue in (("202312", 1), ("202412", 900)):
        Statement.objects.create(
            ticker=last, period=period, revenue=revenue, seen_at=view.at + timedelta(seconds=1)
        )
    assert ranking() == known


def test_what_cannot_be_judged_or_bought_is_left_out_and_counted(market):
    Instrument.objects.filter(code=BEST[0]).update(halted=True)
    DailyBar.objects.filter(ticker=BEST[1]).update(volume=10)
    DailyBar.objects.filter(ticker=BEST[2], day__lt=MONDAY - timedelta(days=20)).update(close=50_000)
    DailyBar.objects.filter(ticker=BEST[3], day__gt=MONDAY - timedelta(days=20)).delete()
    discovery = discover()
    assert [pick.ticker for pick in discovery.picks.all()][:2] == BEST[4:6]
    assert dict(discovery.left_out) == {
        "보유 중이거나 목표 비중 있음": 2,
        "거래 정지·시장 경고": 1,
        "거래 대금 부족": 1,
        "가격 이력 부족": 3,
    }


def test_a_pick_shows_the_day_of_its_close(market, owner_client):
    DailyBar.objects.filter(ticker=BEST[0], day__gt=date(2026, 3, 4)).delete()
    days = {pick.ticker: pick.price_day for pick in discover().picks.all()}
    assert days[BEST[0]] == date(2026, 3, 4) < days[BEST[1]]
    assert "3월 4일 종가" in owner_client.get("/discovery/").text


def test_ten_are_listed_five_examined_and_each_backed_one_is_a_card(market, model):
    before = terms()
    discovery = discover(model, opinion(BEST[0]), opinion(BEST[1], False), opinion(BEST[2], weight=40))
    assert discovery.picks.count() == 10
    assert [ticker for ticker in BEST if f"### 회사{ticker}" in model.prompts[0]] == BEST[:5]
    cards = intake.cards()
    assert [(card.draft.kind, card.draft.anchors) for card in cards] == [
        (Kind.INCLUSION, {BEST[0]: 4}),
        (Kind.INCLUSION, {BEST[2]: 5}),
    ]
    assert discovery.picks.first().sources == []
    assert any(text.startswith("종목 발굴") and text.count("\n") == 10 for text in market.said)
    assert terms() == before
    market.approve(cards[0])
    plan = records.load_plans()[BEST[0]]
    assert (plan.strategy, plan.thesis, plan.disproof) == (Strategy.THESIS, f"{BEST[0]}의 논리", "수주 감소")
    assert market.book.position(BEST[0]).quantity == 80


def test_an_invented_source_raises_no_card_alone_and_is_told_beside_a_real_one(market, model):
    memo = Memo.objects.create(text="수주가 늘고 있다")
    discovery = discover(
        model, opinion(BEST[0], sources=["N999"]), opinion(BEST[1], sources=["N999", f"M{memo.pk}"])
    )
    (card,) = intake.cards()
    assert (list(card.draft.anchors), discovery.picks.first().refusal) == ([BEST[1]], run.NO_SOURCE)
    assert "출처 1건을 뺐습니다" in card.draft.reason


@pytest.mark.parametrize("stranger", ["035720", BEST[5], EPIS, SAMSUNG])
def test_a_company_it_was_not_asked_about_raises_nothing(market, model, stranger):
    discovery = discover(model, opinion(stranger))
    assert intake.cards() == []
    assert stranger in discovery.notes[0]


@pytest.mark.parametrize(("taken", "weights", "lowered"), [(21, [2, 2], False), (25, [4, 4], True)])
def test_with_little_room_the_cards_still_fit_together(market, model, taken, weights, lowered):
    PlanRow.objects.filter(ticker=EPIS).update(anchor=taken)
    discover(model, opinion(BEST[0]), opinion(BEST[1]))
    cards = intake.cards()
    assert ("비례해서 낮춥니다" in cards[0].draft.reason) is lowered
    for card in [*cards, None]:  # the first approval voids the second card, whose successor is then approved
        market.approve(card or intake.cards()[-1])
    anchors = {ticker: plan.anchor for ticker, plan in records.load_plans().items()}
    assert [card.status for card in intake.cards()] == [Status.FILLED, Status.REPLACED, Status.FILLED]
    assert [anchors[ticker] for ticker in BEST[:2]] == weights
    assert Decimal("84.9") < sum(anchors.values()) <= 85


def test_a_revised_inclusion_keeps_its_thesis(market, model):
    discover(model, opinion(BEST[0]))
    market.type("1번 수정: 2%만")
    move = {"company": BEST[0], "action": "target_weight", "amount": 2}
    proposal = {"moves": [move], "reason": "줄였습니다.", "disproof": ""}
    model.answers({"reply": "네.", "proposal": proposal, "principles": None})
    conversation.revise(1)
    draft = market.card(2).draft
    assert (draft.kind, draft.anchors, draft.plans) == (
        Kind.INCLUSION,
        {BEST[0]: 2},
        market.card(1).draft.plans,
    )


def test_the_rules_run_once_a_week_in_session_and_do_not_repeat_themselves(market):
    for _ in range(14 * 4):
        run.attend()
        clock.simulate(clock.now() + timedelta(hours=6))
    assert [each.at for each in Discovery.objects.order_by("pk")] == [
        clock.at(MONDAY, 10),
        clock.at(MONDAY + timedelta(days=7), 10),
    ]
    first, second = ([pick.ticker for pick in each.picks.all()] for each in Discovery.objects.order_by("pk"))
    assert [(card.draft.model, *card.draft.anchors) for card in intake.cards()[:2]] == [
        ("규칙 기반", ticker) for ticker in first[:2]
    ]
    assert not set(first[:2]) & set(second)


def test_a_failing_model_leaves_the_list_and_no_card(market, model):
    model.fails()
    discovery = discover()
    assert (discovery.picks.filter(backed=None).count(), intake.cards()) == (10, [])
    assert "사용량 소진" in market.said[-1]


def test_no_model_is_called_once_the_days_cards_are_spent(market, model):
    CardPreferences(daily_card_limit=0).save()
    assert "한도" in discover().failure
    assert model.prompts == []


def test_with_no_prices_the_routine_waits_and_a_request_is_told_why(scene):
    assert run.attend() is None
    assert "통과한 종목이 없습니다" in discover().failure


def test_us_shares_are_ranked_in_dollars_among_themselves(market):
    for ticker, gain in (("AAA", 0.001), ("BBB", 0)):
        bars = history(ticker, 0.01)[2:]  # in won they rise alike
        for ago, bar in enumerate(bars):
            bar.usd_close = 10 / (1 + gain) ** ago
        DailyBar.objects.bulk_create(bars)
    view = MarketView(clock.now())
    korean, both = screen(BEST, view, {}), screen([*BEST, "AAA", "BBB", "CCC"], view, {})
    scores = {each.company.ticker: each.score for each in both.ranked}
    assert all(scores[each.company.ticker] == each.score for each in korean.ranked)
    first = both.ranked[3].company
    assert (first.ticker, first.closes[-1], first.price) == ("AAA", 10, 9_803)
    assert both.left_out == {"미국 가격 이력 부족": 1}
    plans.add_to_universe({"AAA": ""})
    assert {each.ticker: str(each.own_price) for each in discover().picks.all()}["AAA"] == "$10.00"
