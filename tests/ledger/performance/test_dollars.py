import csv
import gzip
from datetime import date
from decimal import Decimal

import pytest

from agents.reports import marking
from agents.reports.models import Score
from installation import clock
from ledger.performance import valuations
from ledger.performance.period import load_period
from ledger.performance.preferences import PerformancePreferences
from ledger.performance.profits import profits_of
from market.models import DailyBar
from market.money import Money
from tests.history import DAYS, save_levels


def save_market(closes, rates):
    save_levels("USDKRW", rates.values(), rates)
    for day, close in closes.items():
        rate = rates[max(each for each in rates if each <= day)]
        DailyBar(None, "NVDA", day, *[round(close * rate)] * 4, 1, True, *[close] * 4).save()


def buy(history, shares, price, rate, spare=0):
    dollars = Money.dollars(shares * price + spare)
    won = dollars.in_won(Decimal(rate))
    history.post("deposit", amount=won)
    history.post("exchange", amount=won, usd_amount=dollars)
    history.post("buy", "NVDA", quantity=shares, usd_amount=Money.dollars(shares * price), rate=Decimal(rate))


@pytest.mark.parametrize(("index", "typed"), [("SP500", "S&P 500"), ("NASDAQ100", "나스닥 100")])
def test_a_close_counts_on_the_next_korean_day_and_profit_splits(history, index, typed):
    save_market({DAYS[0]: 110, DAYS[1]: 999}, {DAYS[0]: 1_300, DAYS[1]: 1_400})
    save_levels(index, [5_000, 5_500], [date(2026, 3, 5), DAYS[0]])
    save_levels("USDKRW", [1_300], [date(2026, 3, 6)])
    PerformancePreferences(benchmark=typed).save()
    buy(history.go(0, 23), 10, 100, 1_300, spare=100)
    history.go(1)
    valuations.refresh(clock.now())
    period = load_period()
    assert [point.equity for point in period.points] == [1_430_000, 1_680_000]
    share, cash = profits_of(period).lines
    assert (share.end, share.from_price, share.from_rate) == (1_540_000, 130_000, 110_000)
    assert (cash.profit, period.profit) == (10_000, 250_000)
    assert period.result.benchmark_pct == pytest.approx(110 * 14 / 13 - 100)


def test_a_us_benchmark_starts_at_its_last_close_before_the_first_money(history):
    days = [date(2026, 3, 5), date(2026, 3, 6), DAYS[0]]
    save_levels("SP500", [4_000, 5_000, 5_500], days)
    save_levels("USDKRW", [1_300] * 3, days)
    PerformancePreferences(benchmark="S&P 500").save()
    history.go(0, 10).post("deposit", amount=1_000_000)
    history.go(1)
    period = load_period()
    assert [point.benchmark_pct for point in period.points] == pytest.approx([0, 10])
    assert period.benchmark_ends.change_pct(period.base_day, period.last) == pytest.approx(10)


def test_real_closes_agree_with_plain_arithmetic(history, shared):
    with gzip.open(shared / "data/macro_closes.csv.gz", "rt") as file:
        rows = [row for row in csv.reader(file) if "2026-03" <= row[1] < "2026-07"]
    closes, rates = (
        {date.fromisoformat(day): float(close) for ticker, day, close in rows if ticker == wanted}
        for wanted in ("NVDA", "USDKRW_WEEKLY")
    )
    save_market({day: close for day, close in closes.items() if day >= DAYS[0]}, rates)
    buy(history.go(0, 23), Decimal("100.5"), 180, 1_450, spare=500)
    valuations.refresh(clock.at(DAYS[30]))
    history.go(date(2026, 6, 30))
    worth = (100.5 * closes[date(2026, 6, 29)] + 500) * rates[max(rates)]
    assert load_period().return_pct == pytest.approx(worth * 100 / (18_590 * 1_450) - 100, abs=0.001)


def test_a_us_decision_is_marked_in_dollars_against_the_sp500(history):
    save_market({DAYS[0]: 100, DAYS[5]: 110}, {DAYS[0]: 1_300, DAYS[5]: 1_400})
    save_levels("SP500", [5_000, 5_200], [DAYS[0], DAYS[5]])
    Score.objects.create(key="x", at=clock.at(DAYS[1], 10), calls=[["NVDA", 1, 130_000, 1_300_000]])
    marking.refresh(clock.at(DAYS[8]))
    score = Score.objects.get()
    assert (score.excess_7, score.gain_7) == (pytest.approx(6), 240_000)
