import random
from datetime import date

import numpy as np
import pytest

from installation import clock
from ledger.performance import valuations
from ledger.performance.models import Valuation
from ledger.performance.period import load_period
from ledger.performance.preferences import PerformancePreferences
from ledger.performance.profits import profits_of
from ledger.records import load_portfolio
from market import bars, store
from market.models import Instrument
from market.quotes import Quote
from market.sources.collect.daily import _Collection
from market.sources.yahoo import Candle
from market.view import MarketView
from tests.history import DAYS, STOCK, save_closes, save_levels, save_real_market

FRIDAY_BEFORE, SATURDAY = date(2026, 3, 6), date(2026, 3, 14)


@pytest.mark.parametrize("paid_at", [(1, 18), (2, 8), (1, 11)], ids=["evening", "next morning", "in session"])
def test_a_gain_on_little_and_a_loss_on_much_is_a_positive_return_beside_a_loss(
    owner_client, history, paid_at
):
    """100 grows to 110, 1,000 is paid in, and it ends at 1,054.5, in units of 220,000 won."""
    unit = 220_000
    save_closes(STOCK, [10_000, 11_000, 10_450])
    store.save_bars({STOCK: bars.from_rows([[clock.at(DAYS[1], 10).timestamp(), *[11_000] * 4, 1]])})
    history.go(0, 10).invest(2_200, 10_000)
    history.go(*paid_at).invest(20_000, 11_000)
    history.go(2)

    period = load_period()
    assert (period.equity, period.profit) == (1_054.5 * unit, -45.5 * unit)
    assert period.result.return_pct == pytest.approx(4.5)
    assert [(link.start / unit, link.end / unit) for link in period.links] == [(100, 110), (1_110, 1_054.5)]
    page = owner_client.get("/performance/").text
    for shown in ("+4.50%", "-10,010,000원", "+10.00%", "-5.00%", "부호가 다릅니다"):
        assert shown in page


def test_a_holding_with_no_price_counts_at_its_cost_as_in_the_total(history):
    history.go(0, 10).invest(10, 100)
    history.go(1, 10).invest(10, 200)
    history.go(2, 10).trade(-5, 300)
    valuations.refresh(clock.now())
    total = load_portfolio(MarketView(clock.now())).equity
    assert [day.equity for day in load_period().days] == [1_000, 3_000, total] and total == 3_750


def test_deposits_and_withdrawals_do_not_move_the_return(history):
    save_closes(STOCK, [100, 110, 110, 110, 110, 110])
    history.go(0, 10).invest(10, 100)
    history.go(2, 11).post("deposit", amount=1_000_000)
    history.go(SATURDAY).post("withdrawal", amount=400_000)
    assert history.returns[-1] == 10
    assert history.go(5).returns == [0, 10, 10, 10, 10, 10]
    assert load_period().profit == 100


def test_an_emptied_account_keeps_its_return_even_when_a_late_dividend_comes(history):
    save_closes(STOCK, [100, 120, 50, 60, 100, 110])
    history.go(0, 10).invest(10, 100)
    history.go(1, 14).trade(-10, 120)
    history.post("withdrawal", amount=1_199)
    history.go(3).post("dividend", STOCK, amount=99)
    history.post("withdrawal", amount=100)
    history.go(4, 10).invest(5, 100)
    assert history.go(5).returns == [0, 20, 20, 20, 20, 32]
    assert load_period().profit == 200 + 99 + 50


def test_dividends_and_costs_move_the_return(history):
    save_closes(STOCK, [100] * 3)
    history.go(0, 10).invest(100, 100)
    history.go(1).post("dividend", STOCK, amount=200, tax=36)
    history.go(2, 10).trade(-50, 100, fee=20, tax=31)
    assert history.go(2).returns == [0, 2, 1.49]
    profits = profits_of(load_period())
    assert (profits.fees, profits.sale_tax, profits.dividend_tax, profits.dividends) == (20, 31, 36, 200)
    assert (profits.fills, profits.traded, profits.lines[0].profit) == (2, 15_000, 149)


def test_the_exchange_rate_moves_the_return_of_an_unchanged_dollar_price(history, monkeypatch):
    candles = [Candle(day, 100, 100, 100, 100, 1) for day in DAYS[:2]]
    monkeypatch.setattr("market.sources.yahoo.daily", lambda *_: candles)
    store.upsert(_Collection([]).in_won("NVDA", [(DAYS[0], 1_400), (DAYS[1], 1_442)]), "ticker", "day")
    save_levels("USDKRW", [1_400, 1_442])
    history.go(0, 10).invest(1, 140_000, "NVDA")
    assert history.go(1).returns == [0, 3]


def test_shares_brought_in_count_at_the_market_price_not_at_what_they_cost(history):
    save_closes(STOCK, [200, 200, 220], [FRIDAY_BEFORE, *DAYS])
    history.go(0, 10).post("holding", STOCK, quantity=10, amount=500, price=50)
    history.go(1).post("holding", STOCK, quantity=-4, price=50)
    assert history.returns == [0, 10]
    assert (load_period().paid_in, profits_of(load_period()).lines[0].profit) == (2_000 - 880, 200)


def test_the_untouched_portfolio_is_what_was_brought_in_before_any_trade(history):
    save_closes(STOCK, [100, 100, 150, 200], [FRIDAY_BEFORE, *DAYS])
    history.post("deposit", amount=1_000)
    history.post("holding", STOCK, quantity=10, amount=1_000, price=100)
    history.go(0, 10).trade(-10, 100)
    history.go(1).post("deposit", amount=5_000)
    valuations.refresh(clock.at(DAYS[2]))
    history.go(2)
    assert history.returns == [0, 0, 0]
    assert [point.untouched_pct for point in load_period().points] == pytest.approx([0, 25, 50])


@pytest.mark.parametrize(
    ("sold", "paid_on", "paid"), [(20, DAYS[2], 210), (21, DAYS[2], 210), (20, date(2026, 9, 1), 10)]
)
def test_a_dividend_paid_after_a_sale_is_not_multiplied_for_the_untouched_portfolio(
    history, sold, paid_on, paid
):
    save_closes(STOCK, [100] * 4, [FRIDAY_BEFORE, *DAYS])
    history.post("holding", STOCK, quantity=21, amount=2_100, price=100)
    history.go(1).trade(-sold, 100)
    history.go(paid_on).post("dividend", STOCK, amount=paid)
    assert load_period().result.untouched_pct == pytest.approx(10)


def test_the_benchmark_starts_at_the_close_before_and_can_be_a_share(history):
    save_levels("KOSPI", [2_000, 2_100, 2_200, 9_999], [FRIDAY_BEFORE, *DAYS])
    save_closes("069500", [100, 90, 80], [FRIDAY_BEFORE, *DAYS])
    history.post("deposit", amount=1_000)
    history.go(2, 12)
    assert [point.benchmark_pct for point in load_period().points] == pytest.approx([5, 10, 10])
    assert load_period(DAYS[1]).result.benchmark_pct == pytest.approx(100 / 21)
    PerformancePreferences(benchmark="069500").save()
    assert load_period().result.benchmark_pct == pytest.approx(-20)
    PerformancePreferences(benchmark="코스닥").save()
    assert load_period().result.benchmark_pct is None


def test_today_is_valued_at_the_quote_and_never_at_a_later_close(history):
    save_closes(STOCK, [100, 999])
    history.go(0, 10).invest(10, 100)
    history.go(1, 11)
    store.save_quotes([Quote(STOCK, 104, clock.now(), clock.now())])
    assert history.returns == [0, 4]
    assert load_period().result.gain == 40


def test_days_missed_in_downtime_are_filled_in_once_their_closes_arrive(history):
    save_closes(STOCK, [100])
    history.go(0, 10).invest(10, 100)
    history.go(30, 8)
    valuations.refresh(clock.now())
    assert set(Valuation.objects.values_list("equity", flat=True)) == {1_000}
    save_closes(STOCK, range(100, 130))
    valuations.refresh(clock.now())
    stored = Valuation.objects.order_by("day").values_list("day", "equity", "awaiting")
    assert list(stored) == [(day, 1_000 + 10 * index, False) for index, day in enumerate(DAYS[:30])]


def test_a_back_dated_entry_and_its_reversal_correct_the_past_at_once(history):
    save_closes(STOCK, [100] * 31)
    history.go(0, 10).invest(10, 100)
    history.go(30)
    valuations.refresh(clock.now())
    mistake = history.post("dividend", STOCK, amount=50, at=clock.at(DAYS[2]))
    assert history.returns == [0, 0] + [5] * 29
    valuations.refresh(clock.now())
    assert Valuation.objects.get(day=DAYS[2]).equity == 1_050
    history.reverse(mistake)
    assert history.returns == [0] * 31
    assert profits_of(load_period()).dividends == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_working_adds_up_however_the_days_came_to_be_stored(history, seed):
    chance, tickers = random.Random(seed), (STOCK, "000660")
    for ticker in tickers:
        save_closes(ticker, [chance.randint(900, 1_100) for _ in range(25)])
    history.post("deposit", amount=1_000_000)
    held = dict.fromkeys(tickers, 0)
    for day in range(25):
        history.go(day, chance.choice([8, 11, 18]))
        ticker = chance.choice(tickers)
        shares = chance.randint(-held[ticker], 30) or 1
        held[ticker] += shares
        if chance.random() < 0.2:
            history.post("holding", ticker, quantity=shares, amount=abs(shares) * 500, price=1_000)
        else:
            history.trade(shares, chance.randint(900, 1_100), ticker, fee=3)
        kind, dated = chance.choice(["deposit", "withdrawal", "adjustment"]), DAYS[chance.randint(0, day)]
        history.post(kind, amount=chance.randint(1, 9_000), at=clock.at(dated, 8))
        if chance.random() < 0.3:
            valuations.refresh(clock.now())
    periods = [load_period(), load_period(DAYS[7], DAYS[19])]
    for period in periods:
        assert period.links[-1].so_far_pct == pytest.approx(period.result.return_pct)
        assert sum(line.profit for line in profits_of(period).lines) == period.profit
        assert sum(point.gain for point in period.points) == period.profit
    Valuation.objects.all().delete()
    assert periods[0].points == load_period().points


def test_drawdown_and_volatility_agree_with_empyrical_on_real_prices(history, shared):
    import empyrical

    closes = save_real_market(shared, {STOCK: "삼성전자"}, date(2024, 6, 3))[STOCK]
    days = [day for day in closes if day <= date(2025, 12, 30)]
    history.go(days[0]).invest(100, int(closes[days[0]]))
    history.go(days[200]).invest(700, int(closes[days[200]]))
    history.go(days[-1])
    valuations.refresh(clock.now())
    period = load_period(days[1])

    prices = np.array([closes[day] for day in days])
    daily = prices[1:] / prices[:-1] - 1
    assert [point.day for point in period.points] == days[1:]
    assert period.result.return_pct == pytest.approx(100 * empyrical.cum_returns_final(daily))
    assert period.drawdown.pct == pytest.approx(100 * empyrical.max_drawdown(daily))
    assert period.volatility_pct == pytest.approx(100 * empyrical.annual_volatility(daily))
    assert (period.drawdown.peak, period.drawdown.trough) == (date(2024, 7, 10), date(2024, 11, 14))


def test_a_trade_while_prices_are_down_leaves_the_chart_at_the_total(history):
    Instrument.objects.create(code=STOCK, name="삼성전자")
    save_closes(STOCK, [290_000])
    history.go(0, 10).invest(100, 290_000)
    history.go(1, 10).invest(1, 270_000)
    for day in (1, 2):
        history.go(day, 11)
        valuations.refresh(clock.now())
        period = load_period()
        assert period.equity == load_portfolio(MarketView(clock.now())).equity == 101 * 290_000
        assert period.last_gain == (20_000 if day == 1 else 0)
