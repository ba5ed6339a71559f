"""Brokers' files. Those in cases/ have invented numbers, in layouts that public sources describe."""

import json
import re
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path

import msgspec
import pytest

from installation.problems import Problem
from market.files.companies import Directory
from market.files.statement.isins import US_ISINS
from market.files.statement.layouts import Layout
from market.files.statement.model import Kind
from market.files.statement.reader import read_statement
from market.files.statement.records import read_grid
from market.files.table.sheets import decode

CASES = Path(__file__).parent / "cases"
EXPECTED = {
    f"{folder}/{name}": answer
    for folder in ("imports", "brokers")
    for name, answer in json.loads((CASES / folder / "expected.json").read_text()).items()
}
LISTED = Directory(
    {"005935": "삼성전자우", "060310": "3S", "069500": "KODEX 200", "449180": "KODEX 미국S&P500(H)"}, False
)
NAVER = "035420"
TRADES = "일자,종목명,구분,수량,단가\n"


def read(text, layout=None):
    return read_statement(text.encode(), LISTED, layout)


def held(statement):
    return {each.ticker: [each.quantity, each.cost] for each in statement.positions()[0]}


def broker(name):
    return decode((CASES / "brokers" / name).read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_every_layout(name):
    statement, answer = read_statement(CASES / name, LISTED), EXPECTED[name]
    assert held(statement) == answer["holdings"]
    assert statement.counts == answer.get("counts", statement.counts)
    positions, notes = statement.positions()
    assert {each.ticker: each.dollars for each in positions if each.dollars} == answer.get("cost_usd", {})
    assert notes == statement.notes == []
    if answer.get("counts", {}).get("deposits"):  # every cost, tax and exchange, or the cash would differ
        moved = Counter()
        for event in statement.events:
            moved.update(event.cash)
        assert moved == statement.cash


def test_taxes_that_only_the_balance_shows_are_those_that_another_layout_writes():
    def taxes(name):
        return [(each.kind, each.amount, each.fee, each.tax) for each in read(broker(name)).events]

    assert taxes("mirae_history_8col.csv") == taxes("kiwoom_domestic_history.csv")


def test_dollar_events_keep_their_currency_and_rate():
    events = read(broker("kiwoom_overseas_2110_history.csv")).events
    exchange, buy, dividend = events[1], events[2], events[5]
    assert exchange.cash == {"USD": 1001, "KRW": -1_451_450}
    assert (buy.day, buy.currency, buy.amount, buy.fee, buy.rate) == (date(2025, 4, 7), "USD", 1000, 1, 1450)
    assert (dividend.amount, dividend.tax, dividend.rate) == (Decimal("0.20"), Decimal("0.03"), None)


@pytest.mark.parametrize(
    ("text", "quantity", "cost"),
    [
        (
            TRADES
            + "2025-03-04,*NAVER보통주,유통융자매수입고,10,100\n2025-03-05,NAVER,자기융자매도상환,4,150",
            6,
            600,
        ),
        (
            "언제,종목명,뭐,수량,단가\n25.03.29,NAVER,매수,10,300\n25.03.25,NAVER,매도,5,250\n25.03.24,NAVER,매수,10,200",
            15,
            4000,
        ),
        ("종목명,B/S,수량,단가\nNAVER,Buy,10,100\nNAVER,Sell,4,150", 6, 600),
        (
            TRADES + "2025-03-04,NAVER,매수,10,500\n2025-04-01,NAVER,출고,10,\n2025-04-01,NAVER,입고,50,",
            50,
            5000,
        ),
        (
            TRADES
            + "2025-03-04,NAVER,매수,10,500\n2025-04-01,NAVER,액면병합출고,10,\n2025-04-09,NAVER,액면병합입고,2,",
            2,
            5000,
        ),
        (
            TRADES
            + "2025-03-04,NAVER,타사대체입고,10,500\n2025-04-01,NAVER,무상주입고,10,\n2025-05-01,NAVER,대체출고,5,",
            15,
            3750,
        ),
        (
            "일자,종목명,매수,,매도,\n,,수량,단가,수량,단가\n2025-03-04,NAVER,10,100,,\n2025-03-05,NAVER,,,4,150",
            6,
            600,
        ),
        (
            "종목명,보유수량,매입금액\n종목코드,평균단가,현재가\nNAVER,4,840\n035420,210,250\n합계,4,840\n,,250",
            4,
            840,
        ),
        ("[단위: 주, 천원]\n종목명,보유수량,평균단가,매입금액\nNAVER,3,210333,631", 3, 630_999),
        ("종목명,보유수량,매입금액\nNAVER,4,8\n(단위 : 백만원)", 4, 8_000_000),
        ("번호,종목명,보유수량,매입금액\n1,NAVER,4,840\n2,총 합계,4,840\n조회일시: 2025-09-01 10:00", 4, 840),
        ("종목명,수량,단가,투자의견\nNAVER,4,210,매도", 4, 840),
        ("계좌,종목명,구분,수량,단가\nISA,NAVER,현금,4,100\n일반,NAVER,신용,1,200", 5, 600),
    ],
)
def test_cells_settle_what_titles_do_not(text, quantity, cost):
    assert held(read(text)) == {NAVER: [quantity, cost]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("종목명,방향,수량,단가\nNAVER,사자,10,100\nNAVER,팔자,4,150", "'방향' 열(사자, 팔자)"),
        (TRADES + "2025-03-04,NAVER,02,10,100\n2025-03-05,NAVER,01,4,150", "매수인지 매도인지"),
        ("종목명,체결수량,체결단가\nNAVER,10,100\nNAVER,4,150", "매매 내역 같은데"),
        ("종목명,구분,수량,단가,상태\nNAVER,매수,10,100,체결\nNAVER,매수,5,100,취소", "'취소'"),
        ("(단위: 천원)\n종목명,보유수량,평균단가\nNAVER,4,210", "단가에도 해당하는지"),
        ("(단위: 천주)\n종목명,보유수량,평균단가\nNAVER,4,210", "1주 단위로"),
        ("일자,종목명,구분,수량,단가,유가잔고\n2025-03-04,NAVER,매수,10,100,110", "파일의 잔고는 110주"),
        (TRADES + "2025-03-04,NAVER,타사대체입고,10,", "산 가격이 없습니다"),
        ("종목명,통화,수량,단가\n엔비디아,USD,2,4200", "달러인지 원인지"),
        ("종목코드,통화,수량,단가\nTM,JPY,2,420", "원화와 미국 달러만"),
        (broker("mirae_history_two_line.csv").rstrip().rpartition("\n")[0], "중간에 끊겼습니다"),
        (broker("toss_statement.txt").replace("($ 160.00)", ""), "28행의 숫자"),
    ],
    ids=lambda value: value[:12].encode("ascii", "ignore").decode(),
)
def test_what_could_mean_two_things_is_refused(text, cause):
    with pytest.raises(Problem, match=re.escape(cause)):
        held(read(text))


def test_fractions_are_exact_and_a_currency_column_may_only_name_the_share_s():
    statement = read(
        "일자,종목명,구분,통화,수량,단가,환율\n2025-03-04,엔비디아,매수,USD,0.1,100.50,1400\n"
        "2025-03-05,엔비디아,매수,USD,0.200001,150000,1400\n2025-03-06,엔비디아,매수,USD,1.234,100,1000"
    )
    assert held(statement) == {"NVDA": [Decimal("1.534001"), 14_070 + 30_000 + 123_400]}


def test_a_name_is_not_mistaken_for_a_code():
    assert list(held(read("종목명,수량,단가\nKODEX 미국S&P500(H),1,100\n엔비디아(NVDA),1,140000"))) == [
        "449180",
        "NVDA",
    ]


def test_an_overlapping_file_adds_only_what_is_new_and_equal_fills_stay_apart():
    fills, later = "2025-03-04,NAVER,매수,1,100\n" * 3, "2025-03-05,NAVER,매도,2,150\n"
    first = {each.id for each in read(TRADES + "2025-03-03,NAVER,매수,1,100\n" + fills).events}
    second = read(TRADES + later + fills.replace("100", "100.00")).events
    assert len(first) == 4
    assert [each.kind for each in second if each.id not in first] == [Kind.SELL]
    assert len(read(TRADES + later).events) == 1  # readable, though it sells what it never bought


def test_toss_with_touching_numbers_hard_spaces_wrapped_names_and_missing_codes():
    clean = broker("toss_statement.txt")
    text = re.sub(" +", " ", clean)
    for old, new in (
        ("60 3,270,000 3,270,490", "603,270,0003,270,490"),
        ("1,400.00 10 ", "1,400.0010 "),
        ("판매 삼성전자(A005930)", "판매 삼성전자"),
        ("SK하이닉스(A000660)", "SK하이"),
        ("14,809,230\n", "14,809,230\n닉스(A000660)\n"),
        ("판매 엔비디아(US67066G1040)", "판매 엔비디아 코퍼"),
        ("($ 800.00)", "레이션(US67066G1040) ($ 800.00)"),
    ):
        assert old in text.replace("\r", "")
        text = text.replace("\r", "").replace(old, new)
    assert [each.id for each in read(text.replace(" ", "\xa0")).events] == [
        each.id for each in read(clean).events
    ]
    numbered = clean.replace("리노공업(A058470)", "KODEX 200")
    assert held(read(numbered))["069500"] == [30, 1_215_000]


def test_an_unknown_layout_is_read_by_a_stored_mapping():
    text = "내 기록\n언제,무엇,어떻게,몇 개,얼마\n2025-03-04,초록창,삼,10,100\n2025-03-05,초록창,팖,4,150\n2025-03-06,,메모,,"
    assert read_grid(text.encode()).titles == ["언제", "무엇", "어떻게", "몇 개", "얼마"]
    with pytest.raises(Problem, match="열이 없습니다"):
        read(text)
    layout = Layout(
        columns={"name": "무엇", "kind": "어떻게", "quantity": "몇 개", "price": "얼마"},
        words={"삼": Kind.BUY, "팖": Kind.SELL, "메모": None},
        codes={"초록창": NAVER},
    )
    assert held(read(text, msgspec.json.decode(msgspec.json.encode(layout), type=Layout))) == {
        NAVER: [6, 600]
    }
    with pytest.raises(Problem, match="'수' 열이 파일에 없습니다"):
        read(text, Layout(columns={"quantity": "수"}))


def test_every_isin_has_its_check_digit():
    for isin in US_ISINS:
        digits = "".join(str(int(letter, 36)) for letter in isin)[::-1]
        assert sum(sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0
