"""A universe to start from: the AI supply chain, in Korea and the US. It is no recommendation."""

from market.files.universe import Member
from market.listing import enlist_starter as enlist_starter
from market.names import starter

STARTER = [Member(each.code, each.name, each.theme) for each in starter()]
THEMES = {
    theme: {each.ticker: each.name for each in STARTER if each.theme == theme}
    for theme in dict.fromkeys(each.theme for each in STARTER)
}
ON_KOSDAQ = {each.code for each in starter() if each.market == "KOSDAQ"}
