"""The universe, holdings and past trades."""

import re
from decimal import Decimal

import pytest

from installation.problems import Problem
from market.files.companies import Directory
from market.files.holdings import Holding, read_holdings
from market.files.universe import read_universe
from tests.market.files.savings import SAVINGS, as_xlsx, sample

NAMES = {
    "005930": "삼성전자",
    "000660": "SK하이닉스",
    "042700": "한미반도체",
    "0126Z0": "삼성에피스홀딩스",
    "267260": "HD현대일렉트릭",
    "003550": "LG",
    "0015E0": "지수처럼",
}
LISTED = Directory(NAMES, complete=True)


def held(text, **options):
    return [
        (each.ticker, each.quantity, each.cost)
        for each in read_holdings(text.encode(), LISTED, **options).held
    ]


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_samples_read_the_same_however_they_are_saved(saving):
    save = SAVINGS[saving]
    assert read_holdings(save(sample("holdings")), LISTED).held == [
        Holding("005930", "삼성전자", 21, 1_501_500),
        Holding("000660", "SK하이닉스", 5, 910_000),
        Holding("0126Z0", "삼성에피스홀딩스", 3, 1_365_000),
    ]
    assert read_holdings(save(sample("trades")), LISTED).held == [
        Holding("005930", "삼성전자", 21, 1_155_000),
        Holding("000660", "SK하이닉스", 5, 900_000),
    ]
    universe = read_universe(save(sample("universe")), LISTED)
    assert [each.ticker for each in universe.members] == [
        "005930",
        "000660",
        "042700",
        "0126Z0",
        "267260",
        "NVDA",
    ]
    assert (universe.members[2].theme, universe.skipped) == ("반도체 장비", [])


def test_a_bare_list_of_codes_and_names():
    universe = read_universe("sk 하이닉스\n5930\nLG\n(주)한미반도체\n없는회사\n999990\n".encode(), LISTED)
    assert [each.ticker for each in universe.members] == ["000660", "005930", "003550", "042700"]
    assert [line.split(":")[0] for line in universe.skipped] == [
        "5행 종목코드 '없는회사'",
        "6행 종목코드 '999990'",
    ]


def test_a_company_listed_twice_has_both_themes():
    (member,) = read_universe("종목,테마\n삼성전자,HBM\n005930,파운드리\n".encode(), LISTED).members
    assert member.theme == "HBM, 파운드리"


def test_the_name_rescues_a_code_that_excel_read_as_an_exponent():
    content = as_xlsx(
        [["코드", "종목명"], [15, "지수처럼"], [15]], formats={"A2": "0.00E+00", "A3": "0.00E+00"}
    )
    universe = read_universe(content, LISTED)
    assert [each.ticker for each in universe.members] == ["0015E0"]
    assert "지수로 바꿨습니다" in universe.skipped[0]


def test_without_a_listing_codes_are_believed_and_only_starter_names_known():
    universe = read_universe("0126Z0\n농심\n삼성전자\n".encode(), Directory({}, complete=False))
    assert [each.ticker for each in universe.members] == ["0126Z0", "005930"]
    assert "아직 받지 못해" in universe.skipped[0]


def test_us_shares_can_be_left_out():
    assert "국내 종목만" in read_universe(b"005930\nNVDA\n", LISTED, us_shares=False).skipped[0]


def test_trades_newest_first_with_cash_rows_between():
    assert held(
        "거래일자,종목명,거래구분,수량,단가\n2025-03-05,삼성전자,현금매수,2,300\n2025-03-04,삼성전자,현금매도,10,999\n"
        "2025-03-04,삼성전자,현금매수,10,100\n2025-03-03,,예탁금입금,,\n2025-03-02,LG,매수,1,50\n"
    ) == [("003550", 1, 50), ("005930", 2, 600)]


def test_lots_add_up_and_the_amount_beats_a_rounded_price():
    assert held("종목,구분,보유수량,매입가,매입금액\nLG,현금,3,333,1000\nLG,현금,1,500,\n") == [
        ("003550", 4, 1500)
    ]


def test_dollars_are_converted_at_the_rate_given_or_today_s():
    text = "ticker,qty,price,currency,환율\nNVDA,2,120.125,USD,1300\nTSM,1,$200,,\nMU,1,140000,KRW,\n"
    assert held(text, usd_krw=lambda: Decimal(1400)) == [
        ("NVDA", 2, 312_325),
        ("TSM", 1, 280_000),
        ("MU", 1, 140_000),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("종목,수량\nLG,1", "평균단가(price) 열이 없습니다"),
        ("종목,수량,단가\nLG,1.5,100", "2행 수량 '1.5'"),
        ("종목,수량,단가\nLG,-1,100", "2행 수량 '-1'"),
        ("종목,수량,단가\nLG,1,", "2행 평균단가 빈칸"),
        ("종목,수량,단가\nLG,1,71.500", "천 단위"),
        ("종목,수량,단가\nLG,21,100\nLG,21,100", "2행과 똑같습니다"),
        ("종목,수량,단가,매입금액\nLG,2,100,900", "맞지 않습니다"),
        ("종목코드,종목명,수량,단가\n000660,삼성전자,1,100", "삼성전자의 코드는 005930"),
        ("종목,수량,단가\n삼송전자,1,100", "찾지 못했습니다"),
        ("종목,수량,단가\nNVDA,1,120", "달러인지 원인지"),
        ("종목,수량,단가\nNVDA,1,$120", "환율"),
        ("종목,구분,수량,단가\nLG,매수,1,100\nLG,매도,2,100", "1주보다 많이 팔았습니다"),
        ("종목,구분,수량,단가\nLG,매수,1,100\nLG,매수취소,1,100", "3행 매매구분 '매수취소'"),
        ("종목,구분,수량,단가\nLG,매수,1,100\nLG,액면분할입고,5,0", "한쪽만 있습니다"),
        ("종목,구분,수량,단가\nLG,매수,1,100\nLG,매도,1,100", "남아 있는 보유 수량이 없습니다"),
    ],
)
def test_one_doubtful_row_refuses_the_holdings(text, cause):
    with pytest.raises(Problem, match=re.escape(cause)):
        held(text)
