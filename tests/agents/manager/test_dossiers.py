from datetime import date, timedelta
from decimal import Decimal
from random import Random

import numpy as np
import pytest

from agents.dossier import portfolio as portfolio_dossier
from agents.dossier import stock
from agents.manager import earnings
from agents.manager.models import EarningsNote
from installation import clock
from ledger import records
from ledger.book import Book, Position
from ledger.models import UniverseMember
from ledger.performance.period import load_period
from ledger.portfolio import Portfolio
from market.dossier import loading
from market.financials import EDGAR, months_to
from market.models import DailyBar, Figure, Instrument, Level, Ratio, Statement
from market.money import Money
from market.view import MarketView
from tests.agents.manager.office import quarter, review_answer, review_now, view
from tests.scene import HYNIX, SAMSUNG


@pytest.fixture
def chips(scene):
    """24% of equity in one theme."""
    scene.hold(SAMSUNG, 40)
    scene.hold(HYNIX, 20)
    UniverseMember.objects.filter(ticker__in=[SAMSUNG, HYNIX]).update(theme="반도체")
    return scene


def closes(ticker, by_day):
    DailyBar.objects.bulk_create(
        DailyBar(ticker=ticker, day=day, open=close, high=close, low=close, close=close, volume=1)
        for day, close in by_day.items()
    )


def test_a_trim_for_concentration_raises_its_card_and_an_addition_does_not(chips, model):
    model.answers(review_answer(view(SAMSUNG, "축소", 8, ["C1"]), view(HYNIX, "추가", 15, ["C1"])))
    review = review_now()
    assert "반도체 24%(2종목)" in model.prompts[0] and "[C1] 계좌" in model.prompts[0]
    assert [(each.stance, bool(each.card)) for each in review.verdicts.order_by("pk")] == [
        ("축소", True),
        ("미확인", False),
    ]


def test_a_us_share_is_judged_on_its_filed_quarters(scene):
    Instrument.objects.update_or_create(code="NVDA", defaults={"name": "엔비디아", "market": "US"})
    UniverseMember.objects.create(ticker="NVDA")
    scene.price("NVDA", 250_000)
    scene.hold("NVDA", 2)
    for year, revenue, days_ago in ((2024, 10**9, 366), (2025, 15 * 10**8, 1)):
        end, known = date(year, 12, 31), clock.now() - timedelta(days=days_ago)
        for metric, value in (("revenue", revenue), ("operating_profit", revenue // 2)):
            dates = {"start": months_to(end, 3), "end": end, "filed": known.date(), "known_at": known}
            Figure.objects.create(
                ticker="NVDA", metric=metric, value=value, currency="USD", source=EDGAR, **dates
            )

    verdict = review_now().verdicts.get()
    earnings.attend()

    assert verdict.stance == "유지" and "매출 15억 달러(전년 대비 +50.0%)" in verdict.reason
    assert EarningsNote.objects.get().effect == "강화"


def test_contributions_add_up_to_the_return_and_show_on_the_front_page(chips, owner_client):
    now, period = MarketView(clock.now()), load_period()
    found = portfolio_dossier.load(records.load_portfolio(now), now, period)
    assert found.contributions and sum(each.points for each in found.contributions) == pytest.approx(
        period.return_pct
    )
    assert [(each.ticker, round(each.points)) for each in found.drifts[-2:]] == [(HYNIX, -20), (SAMSUNG, -16)]
    page = owner_client.get("/").content.decode()
    assert "반도체" in page and "수익 기여" in page and ">통화<" not in page


def test_our_history_is_as_of_the_moment(chips):
    assert "40주" in stock.load(SAMSUNG, MarketView(clock.now())).brief()
    assert stock.history(SAMSUNG, MarketView(clock.now() - timedelta(days=400))) == stock.History()


def test_only_stocks_that_share_their_moves_are_grouped(db):
    random, thursdays = Random(1), [date(2026, 1, 1) + timedelta(weeks=week) for week in range(45)]
    common = np.array([random.gauss(0, 0.05) for _ in thursdays])
    paths = {}
    for ticker, share in ((SAMSUNG, 1), (HYNIX, 1), ("035420", 0)):
        moves = share * common + [random.gauss(0, 0.02) for _ in thursdays]
        paths[ticker] = np.round(100_000 * np.cumprod(1 + moves))
        closes(ticker, dict(zip(thursdays, paths[ticker], strict=True)))
    portfolio = Portfolio(Book(cash=700, positions=dict.fromkeys(paths, Position(1, 100))))

    (cluster,) = portfolio_dossier.load(portfolio, MarketView(clock.at(date(2026, 11, 10)))).clusters

    first, second = (paths[each][1:] / paths[each][:-1] for each in (SAMSUNG, HYNIX))
    assert (set(cluster.group.tickers), cluster.group.pct) == ({SAMSUNG, HYNIX}, 20)
    assert cluster.correlation == pytest.approx(np.corrcoef(first, second)[0, 1])


def test_trend_and_past_per_by_hand(db, time_machine):
    today = date(2026, 12, 22)
    time_machine.move_to(clock.at(today, 18), tick=False)
    days = [today - timedelta(days=back) for back in range(200)]
    closes(SAMSUNG, {day: 1200 if day == today else 1000 for day in days})
    Level.objects.bulk_create(
        Level(symbol="KOSPI", day=day, value=105 if day == today else 100) for day in days
    )
    Ratio.objects.create(ticker=SAMSUNG, day=today, eps=100, per=12, consensus_target=1500)
    for period, days_ago in (
        ("202509", 300),
        ("202512", 300),
        ("202603", 300),
        ("202606", 300),
        ("202609", 30),
    ):
        quarter(period, 100, 10, days_ago=days_ago)
    Statement.objects.update(net_profit=10)
    Statement.objects.filter(period="202609").update(net_profit=50)

    found = loading.load(SAMSUNG, MarketView(clock.now()))

    assert [(each.label, each.pct, each.index_pct) for each in found.trend.moves][-1] == ("6개월", 20, 5)
    assert (found.valuation.per, found.valuation.target_gap_pct) == (12, 25)
    assert (found.valuation.past.low, found.valuation.past.high) == (10, 20)  # profit has doubled since
    assert found.next_results.day == date(2027, 3, 31)


def test_dollar_cash_counts_towards_the_currency(db):
    book = Book(cash=600_000, positions={"NVDA": Position(1, 260_000)}, dollars=Money.dollars("100"))
    found = portfolio_dossier.load(Portfolio(book, rate=Decimal(1400)), MarketView(clock.now()))
    assert "통화별 비중: 달러 26%(1종목), 달러 현금 14%" in found.text
