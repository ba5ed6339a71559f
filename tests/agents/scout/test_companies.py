import csv
import random
import unicodedata

import pytest

from agents.scout.companies.matcher import Matcher
from agents.scout.scoring.reliability import Gate
from agents.scout.scoring.screening import screen
from agents.scout.sources.post import Post
from agents.scout.sources.saved import read_posts
from market.files.listing import read_listing
from market.names import starter

LISTING = """
    005930 삼성전자, 005935 삼성전자우, 000660 SK하이닉스, 452400 이닉스, 034730 SK, 001680 대상, 095610 테스, 002200 TP,
    035420 NAVER, 039490 키움증권, 016360 삼성증권, 127710 아시아경제, 000270 기아, 005380 현대차, 005387 현대차2우B,
    001500 현대차증권, 267260 HD현대일렉트릭, 329180 HD현대중공업, 010120 LS ELECTRIC, 015760 한국전력, 042700 한미반도체,
    240810 원익IPS, 000950 전방, 078930 GS, 251120 바이오에프디엔씨, 002370 가상전자, 277810 레인보우로보틱스,
    373220 LG에너지솔루션, 066570 LG전자, 383220 F&F, 0126Z0 삼성에피스홀딩스, 086790 하나금융지주, 123000 둥근값
"""
NAMES = dict(entry.strip().split(" ", 1) for entry in LISTING.split(","))
MATCHER = Matcher(NAMES)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("삼성전자에서도 현대차와는 다르게", "삼성전자, 현대차"),
        ("삼성전자향 매출, SK하이닉스發 훈풍", "삼성전자, SK하이닉스"),
        ("삼전닉스 동반 강세", "삼성전자, SK하이닉스"),
        ("엘지전자와 LG엔솔, 하나금융", "LG전자, LG에너지솔루션, 하나금융지주"),
        ("ＳＫ하이닉스, ls일렉트릭, Naver", "SK하이닉스, LS ELECTRIC, NAVER"),
        (unicodedata.normalize("NFD", "기아가 신차를 냈다"), "기아"),
        ("삼성 전자, 레인보우 로보틱스, HD현대 일렉트릭", "삼성전자, 레인보우로보틱스, HD현대일렉트릭"),
        ("현대중공업 수주, F&F 반등", "HD현대중공업, F&F"),
        ("삼성전자 우선주와 현대차2우B", "삼성전자우, 현대차2우B"),
        ("삼성전자 우려 과도", "삼성전자"),
        ("대상, 3분기 영업이익 12% 증가", "대상"),
        ("대상은 올해 김치 수출이 늘었다", "대상"),
        ("[특징주] 전방 상한가", "전방"),
        ("장비주는 원익IPS, 테스 등이 있다", "원익IPS, 테스"),
        ("삼성·SK·현대차 총수 회동", "현대차"),
        ("#삼성전자, #키움증권, #메모리, #자사주", "삼성전자"),
        ("SK(+5.2%) 강세", "SK"),
        ("삼성전자, 전방 수요 회복", "삼성전자"),
        ("키움증권, 2분기 순이익 30% 증가", "키움증권"),
        ("키움증권, 삼성전자 목표가 상향", "삼성전자"),
        ("키움증권은 삼성증권에 대해 매수 의견을 냈다", "삼성증권"),
        ("[현대차증권] 기아 실적 프리뷰", "기아"),
        ("목표가 상향 | 기아 | 투자의견 매수-유지 | 삼성증권", "기아"),
        ("한미반도체 수주 - 아시아경제", "한미반도체"),
        ("005930.KS, a000660, 0126z0", "삼성전자, SK하이닉스, 삼성에피스홀딩스"),
        ("바이오에프디엔씨(251120)", "바이오에프디엔씨"),
    ],
)
def test_companies_are_found_however_they_are_written(text, names):
    assert [NAMES[ticker] for ticker in MATCHER.tickers(text)] == names.split(", ")


@pytest.mark.parametrize(
    "text",
    [
        "지원 대상은 매출 100억 이하 기업",
        "대상: 보유 우선주의 10%",
        "전방 수요가 살아났다. TP 상향",
        "테스트 장비와 일렉트로닉스",
        "한국 전력 수요와 한미 반도체 동맹",
        "SK그룹과 현대차그룹, SK온",
        "GS) 미국 금리 전망 #GS",
        "기아 타이거즈 3연승",
        "네이버 블로그에서 퍼옴, 출처: 네이버",
        "키움증권에 따르면 영업이익이 늘었다",
        "키움증권, 엔비디아 목표가 상향",
        "삼성증권 김연구 연구원은 실적 개선을 예상했다",
        "2026.07.01 / 아시아경제",
        "251120 시황, 목표가 123000, 267260원, 1,005930, 0.005930, 02-005930",
        "北方华创(002370.SZ)",
        "finance.naver.com/item/main.naver?code=005930 @naver",
    ],
)
def test_words_sources_and_numbers_are_not_companies(text):
    assert MATCHER.tickers(text) == []


US_NAMES = {each.code: each.name for each in starter() if each.market == "US"}
WORLDWIDE = Matcher(NAMES | US_NAMES | {"011810": "STX"})


@pytest.mark.parametrize(
    ("text", "tickers"),
    [
        ("엔비디아와 SK하이닉스, 마이크론", "NVDA 000660 MU"),
        ("메타가 애플보다 먼저, ARM(+2.2%)도 강세", "META AAPL ARM"),
        ("메타 데이터센터 증설", "META"),
        ("$NOW, MU.US, AVGO와 TSMC", "NOW MU AVGO TSM"),
        ("WDC(-3%)와 AAPL, STX", "AAPL"),
        ("메타버스와 애플리케이션, 메타 분석 결과", ""),
        ("애플 망고 가격, 아마존 열대우림, 알파벳 순으로", ""),
        ("single-arm, 임상 2상 매출. 습성 황반변성(AMD) 치료제", ""),
        ("글로벌 파운드리 시장과 SMR, CRM, now on sale", ""),
    ],
)
def test_us_companies_are_told_from_words_that_look_like_them(text, tickers):
    assert WORLDWIDE.tickers(text) == tickers.split()


@pytest.mark.parametrize(
    ("text", "subjects"),
    [("한미반도체, 엔비디아에 공급", ["042700"]), ("엔비디아 실적 발표", ["NVDA"])],
)
def test_a_post_is_about_its_korean_companies_first(text, subjects):
    assert list(screen(Post("channel", 1, None, text), WORLDWIDE, Gate()).subjects) == subjects


def test_only_listed_companies_are_found():
    assert Matcher({"000001": "가나전자"}).tickers("하이닉스와 가나전자, 000660") == ["000001"]
    assert Matcher({}).tickers("삼성전자") == []


@pytest.fixture(scope="module")
def real(shared):
    return Matcher({row.code: row.name for row in read_listing(shared / "data/listing.csv.gz")})


def test_every_labelled_case(shared, real):
    with (shared / "cases/companies.tsv").open(encoding="utf-8") as file:
        cases = {row["text"]: row["tickers"] for row in csv.DictReader(file, delimiter="\t")}
    assert len(cases) >= 20
    assert {text: ",".join(real.tickers(text)) for text in cases} == cases


@pytest.mark.parametrize("folder", ["data", "data/more"])
def test_any_listed_company_is_found_in_its_own_headline(shared, folder):
    names = {row.code: row.name for row in read_listing(shared / folder / "listing.csv.gz")}
    matcher = Matcher(names)
    missed = [
        name for code, name in names.items() if matcher.tickers(f"{name}, 3분기 영업이익 20% 증가") != [code]
    ]
    assert missed == []


def test_a_real_post_names_the_same_companies_in_either_unicode_form(shared, real):
    posts = random.Random(5).sample(read_posts(shared / "data/more/text/telegram_ko_full.jsonl.gz"), 150)
    found = [real.tickers(post.text) for post in posts]
    assert any(found)
    assert found == [real.tickers(unicodedata.normalize("NFD", post.text)) for post in posts]
