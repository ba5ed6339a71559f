"""Naver's real replies, served over loopback to the real client."""

import json
from datetime import date

import pytest

from installation import clock
from market.sources.naver import company, prices
from tests.fakes.naver import at

NOVEMBER_9 = date(2026, 11, 9)


def fields(rows, *names):
    return [tuple(getattr(row, name) for name in names) for row in rows]


# For each recorded file: how it is read, and what it says.
RECORDED = {
    "polling_000660": (
        lambda: fields(prices.quotes(["000660"]).values(), "price", "base_price", "halted", "volume"),
        [(1_117_000, 1_132_000, False, 4_098_377)],
    ),
    "day_005930": (
        lambda: fields(
            prices.daily("005930", NOVEMBER_9), "day", "open", "high", "low", "close", "volume", "official"
        ),
        [(date(2026, 11, 6), 180_000, 196_500, 179_200, 193_500, 35_516_270, False)],
    ),
    "minute5_005930": (
        lambda: prices.minutes("005930", clock.now())[::2],
        [
            (at(NOVEMBER_9, 9).timestamp(), 187_200, 191_400, 187_100, 189_200, 2_256_143),
            (at(NOVEMBER_9, 15, 30).timestamp(), *[189_900] * 4, 1_305_675),
        ],
    ),
    "index_basic_KOSPI": (lambda: prices.index_now("KOSPI"), {NOVEMBER_9: 5018.85}),
    "integration_247540": (
        lambda: fields(company.ratios("247540"), "per", "pbr", "eps", "bps", "dps", "consensus_target"),
        [(238.26, 5.8, 447, 18_351, 100, 161_483)],
    ),
    "trend_005930": (
        lambda: fields(company.flows("005930")[:1], "day", "foreign", "institution", "individual"),
        [(date(2026, 11, 23), -45_179, 661_271, -673_869)],
    ),
    "news_000040": (
        lambda: [(each.source, each.published_at, each.body[:14]) for each in company.news("000040")],
        [("아시아경제", at(date(2026, 10, 19), 17, 31), '회사는 공시를 통해 "이전')],
    ),
}


@pytest.fixture
def folder(shared):
    return shared / "data" / "recorded" / "naver"


def test_every_recorded_reply_is_read(folder, naver):
    assert {path.stem for path in folder.glob("*.json")} == set(RECORDED)
    for name, (read, expected) in RECORDED.items():
        body = (folder / f"{name}.json").read_bytes()
        naver.answer = lambda path, query, body=body: (200, body)
        assert read() == expected, name


def test_the_fakes_quote_has_only_real_fields_of_the_real_types(folder, naver):
    naver.add("000660", "SK하이닉스", 1_117_000)
    (real,) = json.loads((folder / "polling_000660.json").read_bytes())["datas"]
    (fake,) = naver.answer("/NAVER_POLLING/api/realtime/domestic/stock/000660", {})[1]["datas"]
    assert {(key, type(value)) for key, value in fake.items()} <= {
        (key, type(value)) for key, value in real.items()
    }
