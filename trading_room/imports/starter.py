"""A universe to start from: Korean companies along the AI supply chain. It is no recommendation."""

from market.files.universe import Member
from market.models import Instrument

THEMES = {
    "메모리·파운드리": {"005930": "삼성전자", "000660": "SK하이닉스", "000990": "DB하이텍"},
    "반도체 장비": {
        "042700": "한미반도체",
        "240810": "원익IPS",
        "039030": "이오테크닉스",
        "403870": "HPSP",
        "036930": "주성엔지니어링",
        "084370": "유진테크",
        "319660": "피에스케이",
        "140860": "파크시스템스",
    },
    "후공정·테스트": {
        "058470": "리노공업",
        "095340": "ISC",
        "089030": "테크윙",
        "067310": "하나마이크론",
        "131970": "두산테스나",
    },
    "반도체 소재": {
        "357780": "솔브레인",
        "014680": "한솔케미칼",
        "005290": "동진쎄미켐",
        "064760": "티씨케이",
    },
    "기판·부품": {
        "009150": "삼성전기",
        "007660": "이수페타시스",
        "353200": "대덕전자",
        "222800": "심텍",
        "000150": "두산",
    },
    "반도체 설계": {"399720": "가온칩스", "200710": "에이디테크놀로지", "394280": "오픈엣지테크놀로지"},
    "전력 인프라": {
        "267260": "HD현대일렉트릭",
        "298040": "효성중공업",
        "010120": "LS ELECTRIC",
        "062040": "산일전기",
        "001440": "대한전선",
        "034020": "두산에너빌리티",
    },
    "클라우드·서비스": {
        "035420": "NAVER",
        "018260": "삼성에스디에스",
        "064400": "LG씨엔에스",
        "017670": "SK텔레콤",
    },
    "로봇": {"277810": "레인보우로보틱스", "454910": "두산로보틱스"},
}
STARTER = [Member(code, name, theme) for theme, names in THEMES.items() for code, name in names.items()]
ON_KOSDAQ = {
    *("240810", "039030", "403870", "036930", "084370", "319660", "140860", "058470", "095340", "089030"),
    *("067310", "131970", "357780", "005290", "064760", "222800", "399720", "200710", "394280", "277810"),
}


def enlist_starter() -> None:
    """So that these can be found by name before the listing has arrived."""
    rows = [Instrument(code, name, "KOSDAQ" if code in ON_KOSDAQ else "KOSPI") for code, name, _ in STARTER]
    Instrument.objects.bulk_create(rows, ignore_conflicts=True)
