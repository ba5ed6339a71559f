import csv
import gzip
from datetime import date

import pytest

from agents.ticker import fair_value, flows
from installation import clock
from market.models import DailyBar, Flow, Instrument, NewsItem, Ratio, Statement
from market.view import MarketView

HYNIX = "000660"


def rows(shared, name, ticker=HYNIX):
    with gzip.open(shared / "data" / name, "rt", encoding="utf-8") as file:
        header = next(file)
        return list(csv.DictReader([header, *(line for line in file if not ticker or ticker in line)]))


def days(*closes):
    return [DailyBar(close=close, low=close, high=close, volume=close and 1) for close in closes]


@pytest.mark.django_db
def test_real_figures_give_the_readings_and_nothing_later_is_seen(shared):
    prices = ("open", "high", "low", "close", "volume")
    daily = [row for row in rows(shared, "daily.csv.gz") if row["ticker"] == HYNIX]
    DailyBar.objects.bulk_create(
        DailyBar(ticker=HYNIX, day=row["date"], **{name: int(row[name]) for name in prices}) for row in daily
    )
    ratios = [row for row in rows(shared, "fundamentals.csv.gz") if row["ticker"] == HYNIX]
    Ratio.objects.bulk_create(
        Ratio(ticker=HYNIX, day=row["date"], eps=int(float(row["eps"])), bps=int(float(row["bps"])))
        for row in ratios
    )
    bought = [row for row in rows(shared, "flows_stock.csv.gz") if row["ticker"] == HYNIX]
    net = {
        row["date"]: [int(float(row[next(k for k in row if party in k)])) for party in ("foreign", "inst")]
        for row in bought
    }
    Flow.objects.bulk_create(Flow(ticker=HYNIX, day=d, foreign=f, institution=i) for d, (f, i) in net.items())
    today = sorted(net)[40]
    view = MarketView(clock.at(date.fromisoformat(today), 10))
    known = [row for row in daily if row["date"] < today]
    price, latest = int(known[-1]["close"]), max(ratios, key=lambda row: row["date"])

    found = fair_value.readings(HYNIX, price, view)
    summary = flows.summarise(view.flows(HYNIX))

    assert len(found) == 7
    assert f"PER {price / float(latest['eps']):.2f}" in found["PER and PBR"]
    assert f"20-day low {min(int(row['low']) for row in known[-20:]):,}" in found["Support and resistance"]
    assert f"to {sorted(net)[39]}" in found["Flow"]
    assert found["Implied volatility"].startswith("missing for this stock; its realised")
    assert summary.parties[0].total == sum(net[day][0] for day in sorted(net)[35:40])
    assert summary.missing == ("individual",)


@pytest.mark.django_db
def test_with_no_data_every_reading_is_missing():
    view = MarketView(clock.now())

    assert set(fair_value.readings(HYNIX, 1000, view).values()) == {""}
    assert flows.summarise([]).dominant is None


@pytest.mark.django_db
def test_sector_and_news_are_as_of_the_moment():
    now, later = clock.at(date(2026, 3, 4), 10), clock.at(date(2026, 3, 5))
    for code, per in {HYNIX: 99, "000001": 5, "000002": 10, "000003": 30, "000004": None}.items():
        Instrument.objects.create(code=code, name=code, sector="반도체")
        Ratio.objects.create(ticker=code, day=date(2026, 3, 3), per=per)
        Ratio.objects.create(ticker=code, day=later.date(), per=1)
    NewsItem.objects.create(ticker=HYNIX, title="수주", published_at=now, seen_at=now)
    NewsItem.objects.create(ticker=HYNIX, title="내일 소식", published_at=later, seen_at=later)

    found = fair_value.readings(HYNIX, 1000, MarketView(now))

    assert found["Sector"] == "반도체; the median PER of 3 profitable peers is 10.00"
    assert found["News"].strip() == "2026-03-04 <untrusted>수주</untrusted>"


def test_the_dcf_agrees_with_the_growing_perpetuity_formula():
    two_percent = [Statement(period="202512", revenue=102), Statement(period="202412", revenue=100)]

    reading = fair_value.discounted_earnings(10_000, Ratio(eps=1000), two_percent)

    assert reading.startswith("12,750 (+27.5%")  # 1000 × 1.02 / (0.10 − 0.02)


def test_a_loss_has_no_per_and_no_dcf():
    loss = Ratio(eps=-500, bps=5000, day=date(2026, 3, 3))

    assert fair_value.multiples(10_000, loss).startswith("PER missing or negative, PBR 2.00")
    assert fair_value.discounted_earnings(10_000, loss, []) == ""


def test_prices_before_a_split_and_halted_days_are_left_out():
    assert [day.close for day in fair_value.comparable(days(5000, 5100, 0, 102, 130))] == [102, 130]


@pytest.mark.parametrize(
    ("daily", "trend"),
    [
        ((1, 1, 1, 5, 5), "buying more"),
        ((9, 9, 9, 1, 1), "still buying"),
        ((5, 5, 5, -1, -1), "turned to selling"),
        ((-1, -1, -1, -4, -4), "selling more"),
        ((1, 1, 1, 0, 0), "flat"),
        ((1, 1), "too few days for a trend"),
    ],
)
def test_flow_trend(daily, trend):
    assert flows.PartyFlow("foreign", daily).trend == trend


def test_the_dominant_party_may_be_a_seller():
    assert flows.summarise([Flow(foreign=10, institution=20, individual=-30)]).dominant.party == "individual"
