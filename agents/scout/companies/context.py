"""Judge a name by the words around it. `before` and `after` are the rest of its line, in lower case."""

import re

from agents.scout.companies.spellings import Doubt
from agents.scout.companies.vocabulary import PORTALS

_PARTICLE = (
    "(?:에서|에게|한테|으로|로|와|과|이랑|랑|하고|보다|처럼|만큼|까지|부터|마저|조차|밖에|뿐|만|에|등|측|향|발)?"
    "(?:은|는|이|가|을|를|의|도|만|서|서는|서도|써|부터|부터의|이?나|이?라[는고면도서]?|이?란|이?며|이?고|이?다"
    "|입니다|이?[었였]다|인데|이?지만|이?야|엔|인|임|이?네요?|이?죠|[이]?[에예]요)?"
)
_BUSINESS = (
    r"주가|목표\s?주?가|실적|영업\s?(?:이익|익|손실)|순이익|순익|매출|수주|공시|공급\s?계약|자사주|배당|[유무]상증자|시총"
    r"|시가총액|[상하]한가|신[고저]가|급[등락]|흑자|적자|투자의견|[1-4]분기|[1-4]q\d*|기업\s?설명회|컨콜"
)
_MOVE = r"\s?[(:]?\s?[+\-▲▼△▽↑↓]\s?\d+(?:\.\d+)?\s?%|\s?\d+(?:\.\d+)?%대?\s?(?:[↑↓]|급등|급락|강세|약세)"

_WORD_END = re.compile(f"(?:{_BUSINESS}|주식|주주|노조)?{_PARTICLE}(?![가-힣])")
_NOT_THE_COMPANY = re.compile(
    r"\s?그룹|\s(?:블로그|카페|프리미엄\s?콘텐츠|이글스|베어스|트윈스|타이거즈|위즈|다이노스|계열사?)"
    + _PARTICLE
    + "(?![가-힣])"
)
# A name's other meanings, told by the words around it, with the name itself written as @.
_OTHER_SENSE = {
    name: re.compile(pattern)
    for names, pattern in {
        "메타 meta": r"@[\s-]?(?:분석|인지|데이터(?!\s?센터)|버스|물질|렌즈|태그|analys|data\b)|(?:게임|단타|매매)\s@",
        "애플 apple": r"@\s?(?:망고|파이|민트|사이다|pie|cider)|big\s@",
        "arm": r"(?:single|double|control|placebo|robot(?:ic)?|treatment|로봇|단일|대조|치료)[\s-]@|@\s?[a-c1-3](?![\w%.])",
        "amd": r"(?:황반\s?변성|습성|건성|wet|dry)[\s(-]{0,2}@|@\)?\s?(?:치료|환자|임상)",
        "아마존 amazon": r"@\s?(?:열대|우림|밀림|산불|유역|강\b|rainforest)",
        "알파벳": r"@\s?(?:순|[대소]문자|철자|표기|모양|[a-z]자)",
        "오라클 oracle": r"(?:블록체인|체인링크|가격)\s@",
        "구글 google": r"@\s?(?:트렌드|폼|번역|드라이브|시트|링크)",
    }.items()
    for name in names.split()
}
_PORTAL_PAGE = re.compile(r"\s(?:뉴스|증권|금융|검색|지도|프리미엄|기사|종토방)" + _PARTICLE + "(?![가-힣])")
_CREDITED = re.compile(r"(?:출처|자료|작성자?|제공|source|by)\s?[:=]\s?$")
_LABELLED = re.compile(r"(?:\(주\)\s?|(?:특징주|종목명?|기업명|회사명)\s?[\]:]?\s?)$")
_OPENS_CLAUSE = re.compile(r"(?:^[\W\d]*|[\]|.…\"”]\s*|(?:한편|반면|다만|특히|오늘|금일)\s)$")
_HEADS_A_ROW = re.compile(r"\s?\|\s?(?:현재가|목표|\d{1,3},\d{3})")
_PRICE_MOVE = re.compile(_MOVE)
_NEXT_IS_BUSINESS = re.compile(rf"(?:의|,|은|는|이|가)?\s?(?:(?:올해|지난해|\d+년|\d+월)\s)?(?:{_BUSINESS})")
_BUSINESS_NEARBY = re.compile(
    rf"(?:,|은|는|이|가|도|의)\s.{{0,40}}?(?:{_BUSINESS}|\d\s?[억조]|수출|인수|출시|계약)"
)
_BUSINESS_LATER = re.compile(rf".{{0,30}}?(?:{_BUSINESS}|강세|약세)")
_ACTS = re.compile(r"(?:은|는|이|가|의|와|과|을|를|도|에)\s|,\s")
_OWN_NEWS = re.compile(
    rf"(?:의|,|은|는|이|가|\s등)?\s.{{0,20}}?(?:{_BUSINESS}|강세|약세|발행어음|종투사|인가|과징금|제재|전산\s?장애)"
)
_REPORTS = re.compile(
    r"따르면|연구원|애널|리서치|센터장|리포트|보고서|전망|분석|예상|추정|진단|평가|제시|보도|기자|대해|[\"“]"
    r"|코스피|증시|업종|목표|의견|비중|추천|선호|주목|톱픽|상향|하향"
)
_OWN_PROFIT = re.compile(r",?\s(?:[1-4]분기|[상하]반기|작년|지난해|올해)?\s?순이?익")
_RATED = re.compile(r"에\s대해|(?:의)?\s목표\s?주?가")
_LIST_OF_GROUPS = re.compile("삼성[·,/]|[·/]삼성(?![가-힣a-z])")  # No listed company is called just 삼성.
_LIST_JOINT = re.compile(r"(?:\s?\([^()]{0,12}\))?\s?(?:[,·ᆞ/&]|와\s|과\s|및)\s?")


def is_whole_word(name: str, before: str, after: str) -> bool:
    """이닉스 in 하이닉스 and 테스 in 테스트 are fragments; 테스가 is a name and a particle."""
    if before and (before[-1].isalpha() or (before[-1].isdigit() and len(name) < 4)):
        return False
    if name[-1].isascii() and re.match("[a-z0-9]", after):
        return False
    if len(name) < 4 and (re.match("[&_-]?[a-z]|[0-9]", after) or re.search("[a-z0-9][&_@-]$", before)):
        return False
    return bool(_WORD_END.match(after))


def names_the_company(name: str, doubt: Doubt, before: str, after: str, *, others_follow: bool) -> bool:
    """Whether the words around a whole-word name show that the company itself is being talked about."""
    if _NOT_THE_COMPANY.match(after) or _CREDITED.search(before):
        return False
    if name in PORTALS and _PORTAL_PAGE.match(after):
        return False
    if name in _OTHER_SENSE and _OTHER_SENSE[name].search(f"{before}@{after}"):
        return False
    if doubt is Doubt.NONE or _LABELLED.search(before) or after.startswith("(주)"):
        return True
    opens = bool(_OPENS_CLAUSE.search(before))
    if opens and _HEADS_A_ROW.match(after):
        return True
    if doubt is Doubt.PUBLISHER:
        certain = _PRICE_MOVE.match(after) or _OWN_PROFIT.match(after)
        return bool(certain) or (not others_follow and _is_own_news(before, after))
    if doubt is Doubt.EVERYDAY:
        if before.endswith("#"):
            return bool(_BUSINESS_LATER.match(after)) and not after.lstrip(", ").startswith("#")
        return opens and any(cue.match(after) for cue in (_PRICE_MOVE, _NEXT_IS_BUSINESS, _BUSINESS_NEARBY))
    if before.endswith("#") or _PRICE_MOVE.match(after) or _NEXT_IS_BUSINESS.match(after):
        return True
    return bool(
        _BUSINESS_NEARBY.match(after) or (opens and (_ACTS.match(after) or _BUSINESS_LATER.match(after)))
    )


def joins_a_list(between: str) -> bool:
    """Whether two names with this between them are items of one list, as in '원익IPS, 테스'."""
    return bool(_LIST_JOINT.fullmatch(between))


def ends_a_list_item(doubt: Doubt, before: str, after: str) -> bool:
    """In '삼성전자, 전방 수요 회복' the word after the comma starts a phrase instead."""
    if doubt is Doubt.EVERYDAY:
        return not re.match(r"\s(?!등|및)", after)
    return not (_NOT_THE_COMPANY.match(after) or _LIST_OF_GROUPS.search(before + after))


def _is_own_news(before: str, after: str) -> bool:
    """A broker is the subject of its own results, price or rating, never of the opinions it publishes."""
    if _RATED.match(after):
        return not re.search(r"[\[(/]\s?$", before) and not re.match(r"\s목표\s?주?가\s?:?\s?\d", after)
    if after.lstrip(", ").startswith("#"):
        return False
    headlines = re.match(r",\s\S+\s", after) and _OPENS_CLAUSE.search(before)
    return bool(headlines or _OWN_NEWS.match(after)) and not _REPORTS.search(after)
