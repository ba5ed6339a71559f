from decimal import Decimal

import pytest

from installation.problems import Problem
from market.files.plans import PlanRow, read_plans
from tests.market.files.savings import as_xlsx


def test_every_column():
    content = (
        'Ticker,Anchor,Strategy,Stop Loss Pct,Target,Thesis\n5930,20%,Thesis,-5,"90,000",회복\n0126Z0,0,,,,\n'
    )
    assert read_plans(content.encode("cp949")) == [
        PlanRow("005930", Decimal(20), "thesis", Decimal(5), 90_000, "회복"),
        PlanRow("0126Z0", Decimal(0)),
    ]


@pytest.mark.parametrize(
    "content",
    [
        b'[{"ticker": "005930", "anchor": 20}]',
        b'{"plans": [{"ticker": 5930, "anchor": 20.0, "target": null}]}',
        b'{"005930": 20}',
        '{"005930": {"anchor": "20%"}}'.encode("utf-16"),
        "[내 계획]\n종목코드,목표 비중\n005930,20\n".encode(),
        as_xlsx([["종목코드", "비중"], [5930, 0.2]], formats={"B2": "0%"}),
    ],
    ids=range(6),
)
def test_shapes(content):
    assert read_plans(content) == [PlanRow("005930", Decimal(20))]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ticker,anchor\n005930,0.3\n000660,0.2", "30%인지 0.3%인지"),
        ("ticker,anchor,stop_loss_pct\n005930,30,0.07", "7%인지 0.07%인지"),
        ("ticker,anchor\n005930,60\n000660,50", "합이 110%"),
        ("ticker,anchor\n005930,20\n5930,10", "같은 종목"),
        ("ticker,anchor,strategy\n005930,20,macd", "2행 전략 'macd'"),
        ('[{"ticker": "005930",}]', "JSON 1행"),
        ("[1, 2]", "계획의 목록"),
    ],
)
def test_refusals(content, cause):
    with pytest.raises(Problem, match=cause):
        read_plans(content.encode())
