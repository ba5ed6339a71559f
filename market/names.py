"""What people call companies. Search, chat, imports, the wizard and the scout all go by these."""

import csv
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

# By code, so that a nickname, or a former name, survives a renaming. Used only if the listing has the code.
NICKNAMES = {
    "005930": "삼전, Samsung Electronics",
    "005935": "삼전우",
    "000660": "하이닉스, 하닉, SK하닉, 닉스, SK Hynix, Hynix",
    "005380": "현대자동차, 현차, Hyundai Motor",
    "000270": "기아차, 기아자동차",
    "035420": "네이버",
    "373220": "LG엔솔, 엔솔, LG Energy Solution",
    "207940": "삼바, 삼성바이오, 삼성바이오로직",
    "012450": "한화에어로, 한에어",
    "034020": "두산에너빌, 두빌, 두산중공업",
    "005490": "포스코홀딩스, 포스코, POSCO, 포홀",
    "015760": "한전, 한국전력공사",
    "036460": "가스공사",
    "047810": "KAI, 한국항공우주산업",
    "017670": "SKT",
    "032640": "LG유플, LGU+, LG U+",
    "034220": "LG디플, LGD",
    "051900": "LG생건",
    "064400": "LG CNS",
    "096770": "SK이노",
    "361610": "SKIET",
    "302440": "SK바사",
    "018260": "삼성SDS",
    "009150": "Samsung Electro-Mechanics",
    "028050": "삼성엔지니어링",
    "010140": "삼성중공",
    "010120": "LS일렉트릭, LS일렉",
    "267260": "HD현대일렉, 현대일렉",
    "329180": "HD현중",
    "298040": "효성중공",
    "010950": "에쓰오일, 에스오일, S오일",
    "323410": "카뱅",
    "036570": "엔씨소프트, 엔씨, NC소프트",
    "035900": "JYP, JYP엔터, JYP엔터테인먼트",
    "041510": "SM엔터, SM엔터테인먼트, 에스엠엔터테인먼트",
    "122870": "YG엔터, YG엔터테인먼트",
    "352820": "HYBE",
    "055550": "신한금융, 신한금융지주",
    "105560": "KB금융지주",
    "071050": "한국투자금융지주",
    "024110": "IBK기업은행",
    "161390": "한국타이어",
    "011780": "금호석유, 금호석화",
    "120110": "코오롱인더스트리",
    "047050": "포스코인터, 포스코인터내셔날",
    "005300": "롯데칠성음료",
    "079550": "LIG넥스원, LIG D&A, LIG디펜스앤에어로스페이스",
    "036930": "주성엔지",
    "007660": "이수페타",
    "277810": "레인보우로보",
    "298380": "ABL바이오",
    "141080": "리가켐",
    "247540": "에코프로BM",
    "450080": "에코프로머티리얼즈",
    "066970": "L&F",
    "052690": "한국전력기술",
    "006280": "GC녹십자",
    "NVDA": "NVIDIA",
    "TSM": "타이완 반도체, 대만 TSMC",
    "MU": "마이크론, Micron",
    "INTC": "Intel",
    "GFS": "글로벌파운드리스, GlobalFoundries",
    "TSEM": "타워세미",
    "WDC": "Western Digital",
    "STX": "시게이트, Seagate",
    "AVGO": "Broadcom",
    "MRVL": "마벨, Marvell",
    "ARM": "ARM, ARM 홀딩스, Arm Holdings",
    "QCOM": "Qualcomm",
    "SNPS": "Synopsys",
    "ALAB": "Astera Labs",
    "TXN": "텍사스 인스트루먼츠",
    "NXPI": "NXP",
    "ON": "온세미컨덕터, onsemi",
    "STM": "ST마이크로일렉트로닉스",
    "AMAT": "어플라이드 머티어리얼즈, Applied Materials",
    "LRCX": "Lam Research",
    "AMKR": "앰코, Amkor",
    "ANET": "아리스타, Arista",
    "CSCO": "Cisco",
    "COHR": "코히어런트",
    "LITE": "Lumentum",
    "CRDO": "크레도",
    "GLW": "Corning",
    "DELL": "델, Dell",
    "SMCI": "슈퍼마이크로, Supermicro",
    "HPE": "HPE",
    "VRT": "Vertiv",
    "GEV": "GE 베르노바, GE Vernova",
    "CEG": "컨스텔레이션",
    "BE": "Bloom Energy",
    "SMR": "뉴스케일, NuScale",
    "MSFT": "마소, Microsoft",
    "GOOGL": "알파벳, 구글, Alphabet, Google",
    "AMZN": "아마존닷컴, Amazon",
    "META": "메타, Meta",
    "AAPL": "Apple",
    "ORCL": "Oracle",
    "BABA": "Alibaba",
    "PLTR": "Palantir",
    "PANW": "팔로알토",
    "TSLA": "Tesla",
}

# Group names, which are written in either script.
SPELLED_OUT = {"SK": "에스케이", "LG": "엘지", "LS": "엘에스", "GS": "지에스", "CJ": "씨제이", "KT": "케이티"}


class Company(NamedTuple):
    code: str
    name: str
    market: str
    theme: str


@cache
def starter() -> tuple[Company, ...]:
    """The AI supply chain, known with no network. It is an example, not advice."""
    with Path(__file__).with_name("starter.csv").open(encoding="utf-8", newline="") as file:
        return tuple(Company(**row) for row in csv.DictReader(file))


def compact(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split()).upper()


def key(name: str) -> str:
    """The same for every way to write one name: 엘지전자, (주)LG 전자, lg전자."""
    plain = compact(name).replace("(주)", "").replace("주식회사", "")
    for letters, hangul in SPELLED_OUT.items():
        if plain.startswith(hangul):
            return letters + plain.removeprefix(hangul)
    return plain


@cache
def everyday() -> dict[str, tuple[str, ...]]:
    """By code, the names that hold whatever the listing calls the company today."""
    found = {code: tuple(map(str.strip, listed.split(","))) for code, listed in NICKNAMES.items()}
    return found | {each.code: (each.name, *found.get(each.code, ())) for each in starter()}


@cache
def everyday_codes() -> dict[str, str]:
    """Codes by the `key` of an everyday name. A listing's own name outranks these."""
    return {key(name): code for code, names in everyday().items() for name in names}
