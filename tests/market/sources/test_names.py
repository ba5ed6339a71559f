import gzip
import json

import pytest

from installation.problems import Problem
from market import listing
from market.files.companies import Directory
from market.files.listing import read_listing
from market.files.universe import read_universe
from market.models import Instrument
from market.names import starter
from market.sources import health
from market.sources.collect import listing as collect
from market.sources.http import Outage

KOREAN = {"035420": "NAVER", "005380": "현대차", "066570": "LG전자", "078930": "GS", "011810": "STX"}
WRITTEN = {
    "네이버": "035420",
    "현대자동차": "005380",
    "엘지전자": "066570",
    "(주)lg 전자": "066570",
    "GS": "078930",
    "STX": "011810",
    "엔비디아": "NVDA",
    "nvda": "NVDA",
    "마이크론": "MU",
    "tsmc": "TSM",
    "구글": "GOOGL",
    "시게이트": "STX",
}


def test_search_and_imports_read_a_name_alike(naver):
    collect.refresh_us()
    Instrument.objects.bulk_create([Instrument(*each) for each in KOREAN.items()], ignore_conflicts=True)
    directory = Directory(dict(Instrument.objects.values_list("code", "name")), complete=True)
    imported = {
        name: read_universe(f"종목코드\n{name}".encode(), directory).members[0].ticker for name in WRITTEN
    }
    assert {name: listing.find(name).code for name in WRITTEN} == imported == WRITTEN


def test_a_symbol_with_its_own_name_beside_it_is_the_us_share():
    members = read_universe(
        "종목코드,종목명\nSTX,씨게이트\nLG,".encode(), Directory(KOREAN | {"003550": "LG"}, True)
    ).members
    assert [each.ticker for each in members] == ["STX", "003550"]


def test_the_us_listing_gives_names_exchanges_and_kinds(naver):
    collect.refresh_us()
    listed = Instrument.objects.exclude(exchange="").order_by("code")
    assert list(listed.values_list("code", "name", "exchange", "is_etf")) == [
        ("BRK.B", "버크셔 해서웨이 B", "NYS", False),
        ("GS", "골드만삭스", "NYS", False),
        ("NVDA", "엔비디아", "NAS", False),
        ("QQQ", "INVESCO QQQ TRUST", "NAS", True),
        ("SPY", "SPDR S&P 500 ETF TRUST", "AMS", True),
        ("TSM", "TSMC(ADR)", "NYS", False),
    ]
    assert listing.find("brk-b").code == "BRK.B"
    assert not collect.is_due(collect.US_LOADED)


def test_the_starter_companies_are_found_with_no_network(naver):
    naver.fail("html")
    with pytest.raises(Outage):
        collect.refresh_us()
    assert "us_listing" in health.failing() and collect.is_due(collect.US_LOADED)
    assert [each.code for each in listing.search("엔비")] == ["NVDA"]
    with pytest.raises(Problem, match="NVDA"):
        listing.find("엔비")


def test_the_starter_universe_agrees_with_the_real_listings(shared):
    listed = {
        row.code: (row.name, row.market.split()[0]) for row in read_listing(shared / "data/listing.csv.gz")
    }
    with gzip.open(shared / "data/recorded/filings/edgar_company_tickers.json.gz") as file:
        registered = {each["ticker"] for each in json.load(file).values()}
    korean = {each.code: (each.name, each.market) for each in starter() if each.market != "US"}
    american = {each.code for each in starter()} - set(korean)
    assert korean == {code: listed[code] for code in korean}
    assert american <= registered
    assert (len(korean), len(american), len(starter())) == (116, 134, 250)
