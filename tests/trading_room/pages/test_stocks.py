from decimal import Decimal

import pytest
from msgspec.structs import replace

from approvals import intake
from approvals.core.cards import Author, Draft, Kind
from installation import clock
from ledger import plans
from ledger.models import TickerPrompt
from ledger.records import load_plans, load_universe
from ledger.terms import Strategy
from market.models import Instrument
from tests.scene import EPIS, MONDAY, SAMSUNG

pytestmark = pytest.mark.usefixtures("scene")
PAGE = f"/stocks/{SAMSUNG}/"


@pytest.mark.parametrize("query", ["삼성 전자", "0059"])
def test_search_by_name_or_code(owner_client, query):
    assert f'href="{PAGE}"' in owner_client.get("/stocks/search/", {"q": query}).text


@pytest.mark.parametrize("code", ["999999", "x" * 300])
def test_an_unknown_code_gets_one_clear_message(owner_client, code):
    reply = owner_client.get(f"/stocks/{code}/")
    assert reply.status_code == 404 and "찾지 못했습니다" in reply.text


def test_editing_a_plan_cannot_move_its_anchor(owner_client):
    sent = {"form": "plan", "strategy": "thesis", "thesis": "HBM", "target_price": 90_000, "anchor": 1}
    assert owner_client.post(PAGE, sent).status_code == 302
    plan = load_plans()[SAMSUNG]
    assert (plan.strategy, plan.thesis, plan.stop_loss_pct, plan.anchor) == (Strategy.THESIS, "HBM", None, 30)


def test_philosophy_gets_a_version_only_when_it_changes(owner_client):
    for text in ("첫 줄\n둘째 줄", "첫 줄\r\n둘째 줄", "고친 글"):
        owner_client.post(PAGE, {"form": "philosophy", "text": text})
    assert (TickerPrompt.objects.count(), plans.philosophy(SAMSUNG).text) == (2, "고친 글")
    assert "둘째 줄" in owner_client.get(PAGE).text


def test_an_anchor_changes_only_by_an_approved_card(scene, owner_client):
    assert owner_client.post(PAGE, {"form": "anchor", "anchor": 10, "trade": "on"}).url == "/cards/1/"
    assert load_plans()[SAMSUNG].anchor == 30
    scene.approve(scene.card(1))
    assert (load_plans()[SAMSUNG].anchor, scene.book.position(SAMSUNG).quantity) == (10, 28)


def test_an_anchor_against_the_principles_is_refused(owner_client):
    assert "종목 한도 30%를 넘습니다" in owner_client.post(PAGE, {"form": "anchor", "anchor": 31}).text


def test_the_owners_anchor_stays_visible_under_an_override(scene, owner_client):
    scene.approve(
        intake.submit(Draft(Kind.REBALANCE, Author.STRATEGY, "약함", anchors={SAMSUNG: Decimal(12)}))
    )
    page = owner_client.get(PAGE).text
    assert "내가 정한 목표 30%" in page and "30% → 12%" in page and "전략 에이전트" in page


def test_the_universe_grows_by_name_and_a_held_stock_stays(scene, owner_client):
    Instrument.objects.create(code="042700", name="한미반도체")
    owner_client.post("/stocks/universe/", {"company": "한미반도체", "theme": "장비"})
    owner_client.post("/stocks/042700/watch/")
    assert load_universe()["042700"] == "장비" and load_plans()["042700"].anchor == 0
    assert "한미반도체" in owner_client.get("/stocks/universe/?q=장비").text
    owner_client.post("/stocks/042700/drop/", {"universe": "1"})
    assert "042700" not in load_universe()
    scene.hold(EPIS)
    assert owner_client.post(f"/stocks/{EPIS}/drop/").status_code == 422


def test_candles_carry_the_rules_lines_and_the_trades_and_nothing_later(scene, owner_client):
    scene.hold()
    scene.wait(minutes=5)
    scene.price(SAMSUNG, 71_000)
    scene.wait(minutes=5)
    clock.simulate(clock.at(MONDAY, 10, 5))
    chart = owner_client.get(f"{PAGE}candles/").json()
    traded = int(clock.at(MONDAY, 10).timestamp())
    assert chart["candles"][-1][0] == traded
    assert [line["name"] for line in chart["lines"]] == ["VWAP", "EMA 20", "EMA 60"]
    assert chart["lines"][2]["points"][-1] == [traded, None]
    assert chart["markers"] == [{"time": traded, "side": "BUY", "text": "+10주"}]
    daily = owner_client.get(f"{PAGE}candles/?span=daily").json()
    assert daily["candles"][-1][0] == daily["markers"][0]["time"] == "2026-03-09"


@pytest.mark.parametrize(
    ("rule", "query", "span"),
    [
        ("vwap_ema", "", "intraday"),
        ("trend", "", "daily"),
        ("thesis", "", "daily"),
        ("trend", "?span=intraday", "intraday"),
    ],
)
def test_a_chart_opens_on_the_bars_that_the_plan_goes_by(owner_client, rule, query, span):
    plans.edit(replace(load_plans()[SAMSUNG], strategy=Strategy(rule)))
    assert owner_client.get(PAGE + query).context["span"] == span
    chart = f"{PAGE}candles/"
    assert owner_client.get(chart + query).json() == owner_client.get(chart, {"span": span}).json()
