import pytest

from market.dossier.sectors import korean_sector
from market.financials import Description


@pytest.mark.parametrize(
    ("sector", "industry", "expected"),
    [
        ("Technology", "Semiconductors", "전기·전자"),
        ("Technology", "Semiconductor Equipment & Materials", "기계·장비"),
        ("Technology", "Software - Infrastructure", "IT 서비스"),
        ("Communication Services", "Electronic Gaming & Multimedia", "오락·문화"),
        ("Real Estate", "REIT - Retail", "부동산"),
        ("Energy", "Uranium", "에너지"),
        ("Something new", "Asteroid Mining", "Asteroid Mining"),
        ("", "", ""),
    ],
)
def test_a_us_industry_counts_under_a_korean_sector(sector, industry, expected):
    assert korean_sector(Description("Yahoo", sector=sector, industry=industry)) == expected
