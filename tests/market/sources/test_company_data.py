from datetime import date, timedelta

import pytest

from installation import clock, secrets
from market.models import Flow, Instrument, Level, NewsItem, Ratio, Statement
from market.sources import dart, health
from market.sources.collect import company, levels, listing
from market.sources.http import ChangedReply, Outage
from market.view import MarketView
from tests.fakes import dart as fake_dart
from tests.fakes import master_files
from tests.fakes.naver import at

MONDAY = date(2026, 12, 21)


def test_the_listing_is_read_from_both_master_files(naver):
    naver.add("005930", "삼성전자", 71_000)
    naver.add("00680K", "미래에셋증권2우B", 5_000, sector="증권")
    naver.add("0126Z0", "똠방각하 & Co", 900, market="KOSDAQ", sector="제약", halted=True, warning="02")
    naver.add("069500", "KODEX 200", 55_000, group="EF")
    listing.refresh()
    fields = ("code", "name", "market", "sector", "is_etf", "is_preferred", "halted", "warning")
    assert list(Instrument.objects.order_by("code").values_list(*fields)) == [
        ("005930", "삼성전자", "KOSPI", "전기·전자", False, False, False, ""),
        ("00680K", "미래에셋증권2우B", "KOSPI", "증권", False, True, False, ""),
        ("0126Z0", "똠방각하 & Co", "KOSDAQ", "제약", False, False, True, "투자경고"),
        ("069500", "KODEX 200", "KOSPI", "", True, False, False, ""),
    ]
    assert Instrument.objects.get(code="005930").market_cap == 1_234_500_000_000


def test_the_listing_is_due_once_each_morning(naver, move):
    naver.add("005930", "삼성전자", 71_000)
    assert listing.is_due()
    listing.refresh()
    move(23, 8, 15)
    assert not listing.is_due()
    move(23, 8, 20)
    assert listing.is_due()


@pytest.mark.parametrize("change", ["html", "longer records"])
def test_a_changed_master_file_leaves_the_listing_alone(naver, monkeypatch, change):
    naver.add("005930", "삼성전자", 71_000)
    listing.refresh()
    if change == "html":
        naver.fail("html")
    else:
        monkeypatch.setitem(master_files.LAYOUTS, "KOSPI", (230, 41, 60, 63, 158, 212, 32))
    with pytest.raises(ChangedReply):
        listing.refresh()
    assert Instrument.objects.get().name == "삼성전자" and "listing" in health.failing()


def test_figures_are_read_and_forecasts_left_out(naver):
    naver.add("005930", "삼성전자", 71_000)
    naver.add("005935", "삼성전자우", 60_000)
    company.refresh(["005930"], ["005935"])
    view = MarketView(clock.now())
    ratio, flow = view.ratio("005930"), view.flows("005930")[0]
    assert (ratio.per, ratio.pbr, ratio.eps, ratio.bps, ratio.dps) == (14.2, 1.42, 5_000, 50_000, 1_446)
    assert (ratio.consensus_target, view.ratio("005935").consensus_target) == (85_000, None)
    assert (flow.day, flow.foreign, flow.institution, flow.individual) == (MONDAY, 1_200, -300, -900)
    assert [(s.period, s.revenue, s.operating_profit, s.net_profit) for s in view.statements("005930")] == [
        ("202512", 1_410, 180, 140),
        ("202509", 1_300, 150, 110),
        ("202506", 1_234, -20, None),
    ]


def test_what_is_fetched_again_is_not_new_again(naver, move):
    first_seen = clock.now()
    stock = naver.add(
        "005930", "삼성전자", 71_000, news=[(at(MONDAY, 9), "&quot;<b>HBM</b>&quot; 수주 &lt;속보&gt;")]
    )
    company.refresh(["005930"], [])
    requests = len(naver.requests)
    company.refresh(["005930"], [])
    assert len(naver.requests) == requests
    move(23, 10)
    stock.news.append((clock.now(), "둘째 소식"))
    company.refresh(["005930"], [])
    assert list(NewsItem.objects.order_by("published_at").values_list("title", "seen_at")) == [
        ('"HBM" 수주 <속보>', first_seen),
        ("둘째 소식", clock.now()),
    ]
    assert set(Statement.objects.values_list("seen_at", flat=True)) == {first_seen}


def test_renamed_fields_are_outages_not_empty_figures(naver):
    naver.add("005930", "삼성전자", 71_000, news=[(at(MONDAY, 9), "소식")])
    naver.fail("renamed")
    company.refresh(["005930"], [])
    levels.refresh()
    assert health.failing().keys() == {"news", "ratios", "flows", "statements", "indices", "usd_krw"}
    assert all("형식이 바뀌었습니다" in row.error for row in health.failing().values())
    assert not any(model.objects.exists() for model in (NewsItem, Ratio, Flow, Statement, Level))


def test_an_etf_is_not_asked_for_company_figures(naver):
    naver.add("069500", "KODEX 200", 55_000, group="EF", news=[(at(MONDAY, 9), "소식")])
    listing.refresh()
    company.refresh(["069500"], [])
    assert health.failing() == {} and not naver.count("finance") and Flow.objects.exists()


def test_levels_load_history_once_and_then_only_the_last_days(naver):
    levels.refresh()
    view = MarketView(clock.now())
    assert (view.level("KOSPI").value, view.level("USDKRW").value) == (4100.25, 1400.5)
    assert view.levels("USDKRW")[0][0] <= date(2024, 12, 22)
    naver.requests.clear()
    levels.refresh()
    assert naver.count("FX_USDKRW") == 1


def test_filings_are_paged_and_stored_for_owned_tickers(naver):
    secrets.put(dart.KEY_NAME, fake_dart.KEY)
    naver.add("005930", "삼성전자", 71_000, filings=[(MONDAY, f"보고서 {number}") for number in range(130)])
    naver.add("000660", "SK하이닉스", 500_000)
    company.refresh(["005930", "000660"], [])
    filings = NewsItem.objects.filter(source="DART")
    assert filings.count() == 130 and "filings" not in health.failing()
    assert filings.get(title="보고서 7").url.endswith("rcpNo=20261221000007")
    assert len(dart.filings("005935", MONDAY)) == 130
    assert dart.filings("005930", MONDAY + timedelta(days=1)) == []
    assert naver.count("corpCode") == 1


@pytest.mark.parametrize(("key", "words"), [("wrong" * 8, "등록되지 않은"), (fake_dart.SPENT_KEY, "한도")])
def test_darts_refusal_is_explained_without_the_key(naver, key, words):
    secrets.put(dart.KEY_NAME, key)
    with pytest.raises(Outage, match=words) as caught:
        dart.filings("005930", MONDAY)
    assert key not in str(caught.value)
