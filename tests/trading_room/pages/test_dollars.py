from datetime import timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest
from django.urls import reverse
from msgspec.structs import replace

from agents.manager import briefing
from agents.manager.models import Review, Verdict
from agents.manager.preferences import ManagerPreferences
from agents.manager.review import rules
from agents.manager.review.run import Sitting
from agents.strategy import agent
from agents.strategy.situation import Candidate, Memory, Situation
from approvals import intake, room, splits
from approvals.core.cards import Status
from approvals.models import Message
from approvals.telegram import chart, layout
from installation import clock
from ledger import plans, records
from ledger.models import PlanRow
from ledger.terms import Plan, Strategy
from market import store
from market.feed import current_feed
from market.files.holdings import read_holdings
from market.models import USD_KRW, DailyBar, Instrument, Level
from market.money import Money
from market.quotes import Quote
from market.sources.models import PriceBreak
from market.view import MarketView
from tests.scene import MONDAY
from trading_room.demo import abroad, controls
from trading_room.imports.directory import load_directory
from trading_room.upkeep.verify import verify


def approve(response):
    assert response.status_code == 302, response.context["form"].errors
    number = int(response.url.strip("/").split("/")[-1])
    room.hear(room.Line(f"{number}번 승인"))
    return intake.card(number)


def write(owner_client, kind, **fields):
    return owner_client.post(reverse("book_entry", args=[kind]), fields)


def last_said():
    return Message.objects.latest("pk").text


@pytest.fixture
def nvidia(scene, owner_client):
    """Ten bought at $100 and 1,300 won, now at $110 and 1,400."""
    friday = clock.today() - timedelta(days=3)
    Instrument.objects.create(code="NVDA", name="엔비디아", market="US")
    Level.objects.create(symbol=USD_KRW, day=friday, value=1_400)
    for day in (friday - timedelta(days=1), friday):
        DailyBar.objects.create(
            ticker="NVDA",
            day=day,
            volume=9,
            **dict.fromkeys(("open", "high", "low", "close"), 154_000),
            **dict.fromkeys(("usd_open", "usd_high", "usd_low", "usd_close"), 110),
        )
    current_feed().quotes(["NVDA"])
    plans.watch(Plan("NVDA"))
    approve(write(owner_client, "shares-in", company="엔비디아", quantity=10, price="$100", rate=1_300))


def test_profit_is_split_wherever_a_holding_shows(nvidia, owner_client):
    for address in ("/", reverse("stocks"), reverse("stock", args=["NVDA"])):
        page = owner_client.get(address).text
        assert all(
            each in page
            for each in ("$110.00", "$100.00 (130,000원)", "1,540,000원", "+130,000원", "+110,000원")
        )
    room.hear(room.Line("현황"))
    assert "$110.00 (154,000원) · 주가 +130,000원, 환율 +110,000원" in last_said()
    view = MarketView(clock.now())
    prompt = briefing.standings_of(records.load_portfolio(view), view, ["NVDA"])["NVDA"]
    assert "$110.00 (154,000원)" in prompt and "평균 단가 $100.00 (130,000원)" in prompt


def test_the_plan_and_chart_are_in_dollars(nvidia, owner_client):
    plan = {"form": "plan", "strategy": Strategy.THESIS.value, "stop_loss_pct": 10, "usd_target": "150.5"}
    page = owner_client.post(reverse("stock", args=["NVDA"]), plan, follow=True).text
    assert "$150.50 (210,700원)" in page and 'value="150.5"' in page and 'value="vwap_ema"' not in page
    spec = owner_client.get(reverse("stock_candles", args=["NVDA"])).json()
    assert (spec["unit"], spec["candles"][-1][4]) == ("dollar", 110)
    assert [each["value"] for each in spec["levels"]] == [100, 90, 150.5]
    assert chart.picture("NVDA").startswith(b"\x89PNG")


def test_a_dollar_target_follows_the_rate_in_won_only(nvidia):
    PlanRow.objects.filter(ticker="NVDA").update(usd_target=Money.dollars(120))
    portfolio = records.load_portfolio(MarketView(clock.now()))
    assert portfolio.plans["NVDA"].own_target == Money.dollars(120)
    assert [replace(portfolio, rate=Decimal(rate)).target_price("NVDA") for rate in (1_300, 1_400)] == [
        156_000,
        168_000,
    ]


def test_a_verdict_keeps_its_dollar_price_and_the_rate_is_no_change_of_it(nvidia, owner_client):
    view = MarketView(clock.now())
    sit = Sitting(records.load_portfolio(view), view, ManagerPreferences.load())
    sit.judge([], automatic=False)
    verdict = Verdict.objects.get()
    for address in ("/reviews/", reverse("thesis_history", args=["NVDA"])):
        assert "$110.00 (154,000원)" in owner_client.get(address).text
    verdict.price = 143_000
    again = rules.review(sit.portfolio, view, sit.names, {"NVDA": verdict}, ())
    assert again.holdings[0].changed.startswith("주가 0.0%")


def test_a_split_since_the_last_verdict_is_no_fall(nvidia):
    friday, view = MONDAY - timedelta(days=3), MarketView(clock.now())
    PriceBreak.objects.create(
        ticker="NVDA", last_day=friday, last_close=2, base_price=1, state="rescaled", ratio="2"
    )
    then = Review(at=clock.at(friday))
    last = Verdict(review=then, ticker="NVDA", weight=5, price=280_000, usd_price=Money.dollars(200))
    again = rules.review(records.load_portfolio(view), view, {"NVDA": "엔비디아"}, {"NVDA": last}, ())
    assert again.holdings[0].changed.startswith("주가 +10.0%")


def test_a_suspected_split_is_worded_in_dollars_and_is_no_loss(nvidia, owner_client):
    friday = MONDAY - timedelta(days=3)
    PriceBreak.objects.create(ticker="NVDA", last_day=friday, last_close=154_000, base_price=77_000)
    splits.attend()
    now = clock.now()
    store.save_quotes([Quote("NVDA", 77_000, now, now, usd_price=Decimal(55), usd_krw=Decimal(1_400))])
    for portfolio in (intake.portfolio(), records.load_portfolio(MarketView(now))):
        assert portfolio.value("NVDA") == 1_540_000
    assert "$110.00" in owner_client.get("/").text
    assert "기준가 $55.00가 3월 6일 종가 $110.00와" in intake.cards()[-1].draft.reason


def test_the_header_tells_when_new_york_is_open(nvidia, scene, owner_client):
    assert "미국 장중" not in owner_client.get("/cards/").text
    scene.wait(hours=16)
    assert "02:00 · 미국 장중" in owner_client.get("/cards/").text


def test_a_declined_stop_is_silent_until_new_york_opens_again(nvidia, scene):
    def asked_at(day, hour):
        clock.simulate(now := clock.at(MONDAY + timedelta(days=day), hour))
        quote = Quote("NVDA", 112_000, now, now, usd_price=Decimal(80), usd_krw=Decimal(1_400))
        store.save_quotes([quote])
        intake.check_stops({"NVDA": quote})
        return intake.cards(statuses=[Status.OPEN])

    PlanRow.objects.filter(ticker="NVDA").update(stop_loss_pct=10)
    [card] = asked_at(0, 23)
    scene.type(f"{card.number}번 반려")
    assert "다음 장이 열릴 때까지" in last_said()
    assert [len(asked_at(1, hour)) for hour in (2, 10, 22, 23)] == [0, 0, 0, 1]


def test_every_chart_shows_the_move_since_the_last_close(nvidia, owner_client):
    clock.simulate(now := clock.at(MONDAY, 23))
    quote = Quote("NVDA", 123_200, now, now, usd_price=Decimal(88), usd_krw=Decimal(1_400))
    store.save_quotes([quote])
    PlanRow.objects.filter(ticker="NVDA").update(stop_loss_pct=10)
    intake.check_stops({"NVDA": quote})
    assert "-20.0%</span></figcaption>" in owner_client.get("/cards/").text
    assert owner_client.get(reverse("stock_candles", args=["NVDA"])).json()["levels"][-1]["value"] == 88
    assert chart.daily_closes(MarketView(now), "NVDA") == [110, 110, 88]


def test_the_strategy_agent_is_told_dollar_prices_and_all_the_cash(nvidia, owner_client, monkeypatch):
    def ask(_, prompt, *__, **___):
        raise LookupError(prompt)

    approve(write(owner_client, "exchange", direction="buy", dollars="5,000", amount="700만"))
    monkeypatch.setattr(agent.gateway, "ask", ask)
    candidate = Candidate("NVDA", SimpleNamespace(amount=1, reasoning=""))
    portfolio = records.load_portfolio(MarketView(clock.now()))
    with pytest.raises(LookupError) as asked:
        agent.advise(Situation(clock.now(), portfolio, [candidate], Memory()))
    assert "costs $110.00 (154,000원)" in str(asked.value) and "cash 92.9%" in str(asked.value)


def test_the_book_takes_dollars_and_its_holdings_file_reads_back(nvidia, owner_client):
    won = records.load_book().cash
    approve(write(owner_client, "exchange", direction="buy", dollars="1,000", amount="141만"))
    approve(write(owner_client, "deposit", amount="50달러"))
    approve(write(owner_client, "dividend", company="NVDA", amount="$0.85", tax="$0.15"))
    approve(write(owner_client, "shares-out", ticker="NVDA", quantity="0.000125"))
    book = records.load_book()
    assert (book.cash, book.dollars) == (won - 1_410_000, Money.dollars("1050.85"))
    page = owner_client.get(reverse("book")).text
    assert all(each in page for each in ("$1,050.85", "+$1,000.00", "-1,410,000원", "-0.000125주"))
    assert "달러현금증감" in owner_client.get(reverse("book_export")).text
    read = read_holdings(owner_client.get(reverse("holdings_export")).content, load_directory())
    held = book.position("NVDA")
    assert (read.held[0][2:], read.usd_costs) == ((Decimal("9.999875"), held.cost), {"NVDA": held.usd_cost})


def test_an_amount_that_could_be_misread_is_refused(nvidia, owner_client):
    for kind, fields, why in (
        ("shares-in", {"company": "NVDA", "quantity": 1, "price": "110"}, "단위를 함께"),
        ("shares-in", {"company": "삼성전자", "quantity": 1, "price": "$50"}, "원으로 적어"),
        ("shares-in", {"company": "삼성전자", "quantity": "1.5", "price": "70000"}, "정수로"),
        ("dividend", {"company": "NVDA", "amount": "$9", "tax": "200원"}, "같은 통화"),
        ("deposit", {"amount": "$1.005"}, "2자리"),
        ("deposit", {"amount": "$-5"}, "달러 금액이 아닙니다"),
        ("exchange", {"direction": "buy", "dollars": "100", "amount": "14,000"}, "두 금액을 확인"),
    ):
        assert why in write(owner_client, kind, **fields).text


def test_without_us_shares_no_page_speaks_of_currencies(scene, owner_client):
    scene.hold()
    forms = [reverse("book_entry", args=[kind]) for kind in ("deposit", "dividend", "shares-in")]
    for address in (
        "/",
        *map(reverse, ("book", "book_export", "propose")),
        reverse("stock", args=["005930"]),
        *forms,
    ):
        page = owner_client.get(address).text
        assert not [word for word in ("달러", "환율", "환전", "$") if word in page], address


def test_a_us_card_fills_in_the_demo(demo, owner_client):
    before = records.load_book()
    assert before.dollars.units > 0 and before.position(abroad.BASKET).quantity == Decimal("5.25")
    assert "5.25주" in (home := owner_client.get("/").text) and "ETF" in home
    trade = {"company": "오로라클라우드", "side": "BUY", "amount": 1, "by": "shares"}
    card = approve(owner_client.post(reverse("propose"), trade))
    (leg,) = card.legs
    price = f"{leg.own} ({leg.price:,}원)"
    assert (
        price in owner_client.get(reverse("card", args=[card.number])).text
        and price in layout.card_text(card)[1]
    )
    assert "미국 장은 한국 시간 " in layout.card_text(card)[1]
    assert intake.card(card.number).status is Status.FILLED
    assert Message.objects.filter(text__contains="오로라클라우드 1주 매수 체결 · $").exists()
    controls.advance("day")
    assert MarketView(clock.now()).quotes([abroad.LUMEN])[abroad.LUMEN].own != leg.own
    assert verify() == []


def test_a_shut_market_does_not_date_the_total(nvidia, scene, owner_client):
    scene.type(f"{scene.buy().number}번 승인")
    shown = owner_client.get("/").context
    last_night = next(line for line in shown["lines"] if line.ticker == "NVDA")
    assert not last_night.dated and last_night.priced_at < shown["oldest"].priced_at
