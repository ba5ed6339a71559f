import gzip
import io
import json
from datetime import date

import pytest
from django.core.management import CommandError, call_command

from installation import clock, secrets
from market.dossier import collect, loading, text
from market.financials import EDGAR, Fact, quarters_from, years_from
from market.models import Statement
from market.sources import dart, health, yahoo_company
from market.sources.articles import document_text
from market.sources.collect import company, listing
from market.view import MarketView
from tests.fakes import dart as fake_dart

MILLION = 10**6
HYNIX = "000660"


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(dart, "PAUSE", 0)


@pytest.fixture
def recorded(shared):
    return lambda name, folder="recorded": gzip.decompress(
        (shared / "data" / folder / "filings" / f"{name}.gz").read_bytes()
    )


def printed(*arguments):
    out = io.StringIO()
    call_command("dossier", *arguments, "--json", stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue())


def by_end(dossier, figure="revenue"):
    return {each["end"]: each[figure] for each in dossier["quarters"]}


def now(ticker):
    return loading.load(ticker, MarketView(clock.now()))


def fact(start, end, value, filed, form="10-Q"):
    start, end, filed = map(date.fromisoformat, (start, end, filed))
    return Fact("revenue", start, end, value, "USD", EDGAR, form, str(filed), filed, clock.at(filed))


def facts_reply(taxonomy, tag, **units):
    def row(start, end, value, filed, form):
        return {"start": start, "end": end, "val": value, "filed": filed, "form": form, "accn": filed}

    return {
        "facts": {
            taxonomy: {tag: {"units": {unit: [row(*each) for each in rows] for unit, rows in units.items()}}}
        }
    }


def test_nvidias_fourth_quarter_is_derived_and_hidden_until_filed(edgar, recorded):
    edgar.add(
        "NVDA", 1045810, recorded("edgar_companyfacts_NVDA.json"), recorded("edgar_submissions_NVDA.json")
    )
    release = "/Archives/edgar/data/1045810/000104581026000019/0001045810-26-000019.txt"
    edgar.files[release] = recorded("edgar_8k_ex99_1_BKE.htm")

    today = printed("NVDA", "--fetch")
    before = printed("엔비디아", "--as-of", "2025-02-26")

    assert by_end(today)["2025-01-26"] == 39_331 * MILLION
    assert by_end(today, "operating_cash_flow")["2024-07-28"] == (29_833 - 15_345) * MILLION
    assert len(today["quarters"]) == 20 and all(by_end(today, "operating_profit").values())
    assert "Buckle" in next(each["text"] for each in today["filings"] if "실적 발표" in each["title"])
    assert max(by_end(before)) == "2024-10-27"
    assert (
        max(each["filed"] for each in before["filings"] + before["quarters"] + before["years"]) < "2025-02-26"
    )
    assert max(by_end(printed("NVDA", "--as-of", "2025-02-27"))) == "2025-01-26"
    assert len(text.compact(now("NVDA"))) < 3000


def test_marvells_quarters_add_up_to_its_years_the_53_week_one_too(edgar, recorded):
    edgar.add("MRVL", 1835632, recorded("edgar_companyfacts_MRVL.json", "more"))

    found = printed("mrvl", "--fetch")

    assert by_end(found)["2024-02-03"] == 1_426_500_000
    for year in found["years"][-4:]:
        quarters = [each for each in found["quarters"] if each["end"] <= year["end"]][-4:]
        for figure in ("revenue", "net_profit", "operating_cash_flow", "capex"):
            assert sum(each[figure] for each in quarters) == pytest.approx(year[figure], abs=300_000)
    assert "EDGAR" in found["gaps"][0]  # its list of filings failed, and left the figures


@pytest.mark.parametrize(
    ("divisions", "source", "revenue"),
    [("CFS OFS", "DART 연결", 19_767_035), ("OFS", "DART 별도", 16_927_008)],
)
def test_hynix_from_dart(naver, recorded, divisions, source, revenue):
    secrets.put(dart.KEY_NAME, fake_dart.KEY)
    replies = json.loads(recorded("dart_statements_000660.json"))
    reports = {key.partition("/")[2]: reply for key, reply in replies.items() if key[-3:] in divisions}
    naver.add(HYNIX, "SK하이닉스", 500_000, reports=reports, filings=[(date(2026, 12, 1), "영업(잠정)실적")])
    naver.documents["20261201000000"] = recorded("dart_document_20240424800359.xml")

    found = printed(HYNIX, "--fetch")

    assert (
        by_end(found)["2024-12-31"] == revenue * MILLION and by_end(found, "source")["2024-12-31"] == source
    )
    assert len(found["quarters"]) == 12 and all(by_end(found, "free_cash_flow").values())
    assert "매출액" in found["filings"][0]["text"] and found["trend"]["moves"] and found["flows"]
    assert found["valuation"]["per"] == 14.2  # the fake's EPS is on another scale than this price
    assert max(by_end(printed(HYNIX, "--as-of", "2025-03-18"))) == "2024-09-30"


def test_a_report_that_is_not_well_formed_is_read(recorded):
    words = document_text(recorded("dart_document_20230515002292.xml"))
    assert "사업의 내용" in words and "<TD" not in words and " | " in words


def test_a_march_year_end_and_rows_without_ids(naver):
    def report(number, amount, so_far=""):
        row = {
            "rcept_no": number,
            "sj_div": "IS",
            "account_id": "-표준계정코드 미사용-",
            "account_nm": "Ⅰ. 매출액",
        }
        return {"status": "000", "list": [row | {"thstrm_amount": amount, "thstrm_add_amount": so_far}]}

    secrets.put(dart.KEY_NAME, fake_dart.KEY)
    reports = {
        "2025/11014/CFS": report("20260213000001", "30", "70"),
        "2026/11011/CFS": report("20260620000001", "110"),
    }
    naver.add(HYNIX, "삼월", 1000, reports=reports, year_end="03")
    naver.fail(500, on="NAVER")

    assert by_end(printed(HYNIX, "--fetch")) == {"2025-12-31": 30, "2026-03-31": 40}


def test_a_restatement_shows_only_from_its_filing(edgar):
    rows = [
        ("2025-01-01", "2025-03-31", value, filed, "10-Q")
        for value, filed in ((100, "2025-05-01"), (90, "2026-05-01"))
    ]
    edgar.add("BRK-B", 1, facts_reply("us-gaap", "Revenues", USD=rows))

    assert by_end(printed("BRK.B", "--fetch")) == {"2025-03-31": 90}
    assert by_end(printed("BRK.B", "--as-of", "2026-04-30")) == {"2025-03-31": 100}


def test_a_fourth_quarter_never_mixes_recast_and_original_figures():
    nine, year = ("2024-01-01", "2024-09-30"), ("2024-01-01", "2024-12-31")
    first = [fact(*nine, 300, "2024-11-01"), fact(*year, 400, "2025-02-01", "10-K")]
    recast_nine, recast_year = fact(*nine, 150, "2025-11-01"), fact(*year, 200, "2026-02-01", "10-K")

    def fourth(*later):
        return quarters_from([*first, *later])[-1].revenue

    assert fourth(recast_nine) == fourth(recast_year) == 100
    assert fourth(recast_nine, recast_year) == 50
    assert fourth(fact(*year, 390, "2026-03-01", "10-K/A")) == 90


def test_a_17_week_quarter_counts_and_a_trailing_year_does_not():
    facts = [
        fact("2022-08-29", "2023-05-07", 163, "2023-06-01"),
        fact("2022-05-09", "2023-05-07", 235, "2023-06-01"),
        fact("2022-08-29", "2023-09-03", 242, "2023-10-11", "10-K"),
    ]
    assert [each.revenue for each in quarters_from(facts)] == [79]
    assert [each.revenue for each in years_from(facts)] == [242]


def test_a_foreign_filer_has_years_from_edgar_and_the_rest_from_yahoo(edgar, yahoo):
    years = [(f"{year}-01-01", f"{year}-12-31", year, "2026-04-15", "20-F") for year in (2024, 2025)]
    edgar.add("TSM", 1046179, facts_reply("ifrs-full", "Revenue", USD=years[1:], TWD=years))
    yahoo.profiles["TSM"] = {
        "quoteType": "EQUITY",
        "currency": "USD",
        "financialCurrency": "TWD",
        "priceToBook": 55.0,
    }
    yahoo.profiles["TSM"] |= {
        "trailingPE": 30.0,
        "targetMeanPrice": 400.0,
        "earningsTimestampStart": 1800018000,
    }
    yahoo.quarters["TSM"] = {
        "TotalRevenue": {"2025-09-30": 100.0, "2026-09-30": 130.0},
        "CapitalExpenditure": {"2026-09-30": -9.0},
    }
    yahoo.stories["TSM"] = [("2026-12-21T14:00:00Z", "Sales rise")]

    collect.refresh(["TSM"])
    found, latest = now("TSM"), now("TSM").quarters[-1]

    assert [(each.revenue, each.currency) for each in found.years] == [(2024, "TWD"), (2025, "TWD")]
    assert (latest.revenue_growth_pct, latest.capex, latest.currency, latest.source) == (
        30,
        9,
        "TWD",
        "Yahoo",
    )
    assert (found.valuation.per, found.valuation.pbr, found.valuation.target) == (30, None, 400)
    assert (found.next_results.day, found.news[0].title) == (date(2027, 1, 15), "Sales rise")
    earlier = printed("TSM", "--as-of", "2026-12-21")
    assert not (earlier["quarters"] or earlier["news"] or earlier["valuation"])


def test_a_refusing_source_is_left_alone_and_then_recovers(edgar, move):
    for cik, ticker in enumerate(("AAA", "BBB"), 1):
        edgar.add(
            ticker,
            cik,
            facts_reply("us-gaap", "Revenues", USD=[("2026-07-01", "2026-09-30", 5, "2026-11-01", "10-Q")]),
        )
    edgar.status = 429
    collect.refresh(["AAA", "BBB"])
    assert len(edgar.requests) == 1 and "edgar" in health.failing() and "429" in now("AAA").gaps[0]

    edgar.status = None
    move(22, 12)
    collect.refresh(["AAA", "BBB"])
    asked = len(edgar.requests)
    collect.refresh(["AAA", "BBB"])
    assert now("BBB").quarters and "edgar" not in health.failing() and len(edgar.requests) == asked


def test_without_a_contact_edgar_is_not_asked(edgar, monkeypatch):
    monkeypatch.delenv("TRADING_ROOM_EDGAR_CONTACT")
    assert printed("NVDA", "--fetch")["gaps"] == [collect.NO_CONTACT] and not edgar.requests


def test_etfs_say_what_they_track_and_cost(naver, yahoo):
    naver.add("069500", "KODEX 200", 55_000, group="EF")
    yahoo.profiles["QQQ"] = {"quoteType": "ETF", "category": "Large Growth", "netExpenseRatio": 0.2}
    yahoo.profiles["QQQ"]["longBusinessSummary"] = "It aims to track the NASDAQ-100 Index®."
    yahoo.holdings["QQQ"] = {"NVIDIA Corp": 0.0912, "Apple Inc": 0.08}
    yahoo.profiles["GLD"] = {"quoteType": "ETF", "netExpenseRatio": 0.4}
    listing.refresh()
    collect.refresh(["069500", "QQQ", "GLD"])
    assert "추종 지수 NASDAQ-100 Index" in text.brief(now("QQQ"))
    assert now("QQQ").description.holdings == (("NVIDIA Corp", 9.12), ("Apple Inc", 8.0))
    assert now("069500").description.holdings == (("삼성전자", 32.73),)
    assert now("GLD").description.expense_pct == 0.4 and not now("GLD").gaps
    assert "추종 지수 코스피 200, 가상운용, 총보수 연 0.15%" in text.brief(now("069500"))
    assert "총보수 연 0.2%" in text.brief(now("QQQ")) and not now("QQQ").gaps


@pytest.mark.parametrize(
    ("summary", "index"),
    [
        (
            "It tracks the Dow Jones U.S. Dividend 100™ Index. It is not diversified.",
            "Dow Jones U.S. Dividend 100 Index",
        ),
        (
            "Built to replicate the Standard & Poor's 500 Index, a list of large firms.",
            "Standard & Poor's 500 Index",
        ),
        ("It tracks the Underlying Index.", ""),
        ("It sells calls on the S&P 500 Index. It tracks no index.", ""),
        ("An actively managed fund whose risk should track the S&P 500 Index.", ""),
        ("It tracks a part of the Russell 1000 Index and of the Russell 2000 Index.", ""),
    ],
)
def test_an_index_is_named_only_where_the_fund_follows_it(summary, index):
    assert yahoo_company.index_named_in(summary) == index


def test_quarters_are_kept_when_yahoo_has_no_cash_flow(yahoo):
    yahoo.profiles["TSM"] = {"quoteType": "EQUITY", "financialCurrency": "TWD"}
    yahoo.quarters["TSM"] = {"TotalRevenue": {"2026-09-30": 9e11}}
    assert [(each.metric, each.value) for each in yahoo_company.facts("TSM")] == [("revenue", 9 * 10**11)]


def test_navers_restatement_does_not_reach_back(naver, move):
    naver.add(HYNIX, "SK하이닉스", 71_000)
    company.refresh([HYNIX], [])
    Statement.objects.filter(period="202512").update(revenue=7)
    move(24, 10)
    company.refresh([HYNIX], [])
    assert by_end(printed(HYNIX))["2025-12-31"] == 1_410 * 10**8
    assert by_end(printed(HYNIX, "--as-of", "2026-12-23"))["2025-12-31"] == 7 * 10**8


def test_a_bad_date_is_refused():
    with pytest.raises(CommandError, match="as-of"):
        printed("NVDA", "--as-of", "어제")


def test_a_us_share_is_priced_in_dollars_against_its_index(yahoo):
    days = [date(2026, 12, day) for day in (14, 21)]
    for symbol, closes in (("NVDA", (100.0, 110.25)), ("^GSPC", (5000.0, 5050.0))):
        yahoo.charts[symbol] = [(day, *[close] * 4, 10) for day, close in zip(days, closes, strict=True)]
    yahoo.profiles["NVDA"] = {"quoteType": "EQUITY", "trailingPE": 22.0, "trailingEps": 5.0}

    found = printed("NVDA", "--fetch")

    assert (found["price"], found["currency"], found["valuation"]["per"]) == (110.25, "USD", 22.05)
    assert [(each["pct"], each["index_pct"]) for each in found["trend"]["moves"]] == [(10.25, 1)]
