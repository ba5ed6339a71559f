"""A US company's industry under KRX's name for the nearest sector, so that both markets add up."""

from market.financials import Description

# KRX's sector, and words of Yahoo's industries that belong to it. The first row that matches wins.
_BY_INDUSTRY = {
    "기계·장비": ("Semiconductor Equipment", "Machinery", "Building Products"),
    "전기·전자": (
        "Semiconductors",
        "Electronic Comp",
        "Electronics",
        "Electrical",
        "Hardware",
        "Communication Equipment",
        "Solar",
    ),
    "IT 서비스": ("Software", "Internet Content", "Information Technology"),
    "의료·정밀기기": ("Instruments", "Medical Devices"),
    "제약": ("Drug", "Biotechnology"),
    "운송장비·부품": ("Auto Manufacturers", "Auto Parts", "Aerospace"),
    "통신": ("Telecom",),
    "오락·문화": ("Entertainment", "Gaming"),
    "유통": ("Retail", "Stores"),
    "건설": ("Engineering & Construction",),
    "화학": ("Chemicals",),
    "금속": ("Steel", "Copper", "Aluminum"),
    "음식료·담배": ("Beverages", "Packaged Foods", "Tobacco"),
}
# Failing that, Yahoo's wider sector. KRX has no match for most of these.
_BY_SECTOR = {
    "Financial Services": "금융",
    "Real Estate": "부동산",
    "Utilities": "전기·가스",
    "Energy": "에너지",
    "Technology": "기술",
    "Industrials": "산업재",
    "Healthcare": "헬스케어",
    "Basic Materials": "소재",
    "Communication Services": "미디어·통신",
    "Consumer Cyclical": "경기소비재",
    "Consumer Defensive": "필수소비재",
}


def korean_sector(description: Description) -> str:
    """Yahoo's own word where neither table knows it."""
    if description.sector != "Real Estate":  # "REIT - Retail" is no shop
        for sector, words in _BY_INDUSTRY.items():
            if any(word in description.industry for word in words):
                return sector
    return _BY_SECTOR.get(description.sector, description.industry)
