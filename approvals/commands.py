"""Reads the owner's chat line as a command, or as conversation.

Taking conversation for an approval is the worst mistake, so an approval is a closed grammar that must match
the whole line. Anything else is conversation.
"""

import re
import unicodedata
from dataclasses import dataclass

from installation.amounts import Unreadable, read_number, read_won
from installation.problems import Problem
from market.money import USD, Currency, Money


@dataclass(frozen=True)
class Command:
    action: str  # approve, reject, revise, withdraw, revive, fill, pause, status, standing, cards or help
    numbers: tuple[int, ...] = ()
    reason: str = ""
    shares: int | None = None  # of a fill: None for all of them, 0 for no more
    price: str = ""
    subject: str = ""  # which of the card's legs
    is_sure: bool = False


_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))
# One character for one, so that a reason can be cut from the owner's own text by position.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord("。"): ord("."),
    ord("、"): ord(","),
}

_NUMBER = r"[1-9][0-9]{0,4}(?![0-9])"
# An 안건 between two numbers belongs to the second. Left open, a short list takes hours to refuse.
_MARKED = rf"(?:(?:안건\s*#?|#){_NUMBER}(?:\s*번)?|{_NUMBER}\s*번)(?:\s*안?건(?!\s*#?[0-9]))?"
_AND = r"\s*(?:[,·&]|이?랑|과|와|하고|및|그리고)\s*"
_KOREAN_LIST = rf"(?:안건\s*)?(?:{_MARKED}(?:{_AND}|\s*)|{_NUMBER}{_AND})*{_MARKED}"
_TARGET = rf"(?P<numbers>{_KOREAN_LIST})(?:을|를|은|는|도|만)?\s*(?:(?:모두|전부|둘\s*다|다)\s*)?"
_PLAIN_LIST = rf"(?P<numbers>#?{_NUMBER}번?(?:(?:\s*,\s*|\s+and\s+|\s+)#?{_NUMBER}번?)*)"
_DO = (
    r"(?:\s*(?:(?:진행|처리)?해\s*(?:주세요|줘요?)|해요|해라|해|합니다|하겠습니다|하겠어요?|할[게께]요?|한다|함|"
    r"하자|하세요|바랍니다|부탁(?:해요?|합니다|드려요|드립니다))|이?요)?"
)
_CHEER = r"[!~\s👍✅👌🙏🙆♂♀⭕✔\ufe0f\U0001f3fb-\U0001f3ff]*"
_END = rf"\s*+\.?{_CHEER}"
_REASON = rf"(?:{_END}|(?P<gap>\s*(?:사유|이유)\s*:\s*|\s*[:,.!–—-]\s*|\s+)(?P<reason>\S.*))"
_ALL = r"(?:전부\s*다|모두\s*다|전부|모두|전체|다|일괄|함께|한꺼번에)"
_BOT = r"(?:@\w+)?"
_REVIVE = rf"(?:되?살(?:리기{_DO}|려(?:\s*(?:줘요?|주세요))?|리자|릴[게래]요?)|복[구원]{_DO})"
# A pause loses nothing, so it is read more generously.
_PAUSE = (
    r"(?:(?:지금|당장|즉시|일단|모든|전체)\s*)*(?:거래|매매)를?\s*(?:(?:모두|전부|다)\s*)?"
    rf"(?:(?:중지|중단|정지){_DO}|멈춰\s*(?:줘|주세요)?)"
)

_FIGURE = r"[0-9][0-9,.]{0,20}+"
PRICE = rf"(?:\$\s*{_FIGURE}|(?:(?:{_FIGURE}\s*[억만천백]{{1,2}}\s*){{1,3}}(?:{_FIGURE})?|{_FIGURE})(?:\s*(?:원|달러|불|\$))?)"
_DOLLAR_MARK = re.compile(r"^\$|(?:달러|불|\$)$")
# A fill writes to the book, so like an approval it must be the whole line. 체결해줘 and 체결됐어 may ask, not tell.
_ONE_CARD = rf"(?:안건\s*)?(?P<numbers>#{_NUMBER}|{_NUMBER}\s*번)\s*"
_FILLED = r"체결(?:\s*완료|됨)?"
_SUBJECT = r"(?:(?P<subject>[^\s?][^\n?]{0,60}?)\s+)??"
_SHARES = r"(?P<shares>[0-9]{1,9}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,2})\s*주"
_AT = rf"(?:[\s,@]*(?:주당\s*)?(?P<price>{PRICE})에?)"
_SURE = r"(?:\s+(?P<sure>확인))?"

_APPROVE_ALL = re.compile(rf"(?:(?:안건\s*)?{_ALL}\s*승인{_DO}|/?approve{_BOT}\s+all){_END}", re.IGNORECASE)
_GRAMMAR = [
    (action, re.compile(pattern, re.IGNORECASE | re.DOTALL))
    for action, pattern in (
        ("approve", rf"{_TARGET}승인{_DO}{_END}"),
        ("approve", rf"(?:/?approve{_BOT}|/승인)\s+{_PLAIN_LIST}{_END}"),
        ("reject", rf"{_TARGET}(?:반려|거절|거부)(?:\s*시켜(?:\s*(?:줘요?|주세요))?|{_DO}){_REASON}"),
        ("reject", rf"/?reject{_BOT}\s+{_PLAIN_LIST}{_REASON}"),
        ("revise", rf"{_TARGET}수정(?:\s*요청)?{_DO}{_REASON}"),
        ("revise", rf"/?revise{_BOT}\s+{_PLAIN_LIST}{_REASON}"),
        ("withdraw", rf"{_TARGET}철회{_DO}{_END}"),
        ("withdraw", rf"/?withdraw{_BOT}\s+{_PLAIN_LIST}{_END}"),
        ("revive", rf"{_TARGET}{_REVIVE}{_END}"),
        ("revive", rf"(?:/?revive{_BOT}|/되살리기)\s+{_PLAIN_LIST}{_END}"),
        ("fill", rf"{_ONE_CARD}(?:(?:전부|모두|전량)\s*)?{_FILLED}{_AT}?{_SURE}{_END}"),
        ("fill", rf"{_ONE_CARD}{_FILLED}[\s:]*{_SUBJECT}{_SHARES}{_AT}?{_SURE}{_END}"),
        ("fill", rf"{_ONE_CARD}{_SHARES}{_AT}?\s*{_FILLED}{_SURE}{_END}"),
        ("fill", rf"{_ONE_CARD}(?:나머지는?\s*)?(?P<none>미체결|체결\s*안\s*됨){_END}"),
        ("pause", rf"(?:{_PAUSE}|/(?:pause|stop){_BOT})\.*{_END}"),
        ("status", rf"(?:/?현황|/status{_BOT}){_END}"),
        ("standing", rf"(?:/?예약(?:\s*(?:목록|주문|현황))?|/standing{_BOT}){_END}"),
        ("cards", rf"(?:/?안건(?:\s*목록)?|결재함|/cards{_BOT}){_END}"),
        ("help", rf"(?:/?도움말|/help{_BOT}){_END}"),
    )
]
# Words after 반려 or 수정 that talk about the act instead of giving its reason. Missing a real reason costs one
# more line, with a colon, so each kind is drawn wide.
_FILLER = (
    r"(?:(?:아직|절대로?|지금|오늘|일단|좀|내일|나중에|이따가?|이미|처리|요청|그냥|굳이|제발|꼭|아마|혹시|정말|진짜|"
    r"당장|바로|다시|또|더|별로|딱히|전혀|따로|아[,\s]|음[,\s]|어[,\s]|같은\s*[거건])[은는도]?\s*|[은는을를도]\s+)*"
)
_NOUN_OF_THE_ACT = (
    r"취소|철회|보류|여부|사유|이유|내용|내역|사항|기록(?!적)|결과|방법|가능(?!성)|불가|금지|예정|버튼|완료|해제|무효|"
    r"대상|상태|처리|기능|의견|중(?:이|입|$)|[시후전]에?\s"
)
_VERB_OF_THE_ACT = (
    r"하[지면려기는고라래나니던진긴든자겠]|한\s(?!주)|한[거건게적대다]|할(?![인증부])|해(?![외당운지결킹])|했|되[면나었는니지돌살]|된|될|됐|됨|돼|"
    r"시[키킬켜켰킨킴킵]|당[하한했]|누[르른를]|눌[러렀]|맞[지나아죠는니]|(?:고민|생각|검토)\s*(?:[중해좀]|$)|이?라[고는며면니]"
)
_DENIAL = (
    r"아[니님냐닌닙녀뇨]|말[고자아라래까구]|마(?:라|요|세요|셈)?\b|대신|없|[불노]\s*필요|필요|불요|무필요|싫|괜찮|반대|생략|"
    r"(?:안|못)\s*(?:[해하할함했한합돼되됨됐된될됩]|시[키킬켜켰킨킴킵]|[누눌]|$)|않|그만|그대로|놔|냅|둬|두[자고세]|빼고|"
    r"실수|잘못\s*(?:[눌누보했쳤]|$)|오타|농담|복구|노{2,}|노\b|노우|놉|ㄴ|x+\b|[❌❎✖🚫⛔🙅🤔.…]|"
    r"(?:no+|nope|not|never|don'?t|cancel|undo|or)(?:\W*$|\s+(?:yet|now|mind|it|that|please|not|approve|승인))|or\s"
)
_HESITATION = (
    r"(?:잠[깐시만]|잠깐만|기다[려리]|대기|스[톱탑]|멈춰|글쎄|흠|아직|나중|이따|내일|wait\b|hold on|later|maybe)"
    r"[만에가요봐줘\s]*(?:\W*$|[,.]|기다|생각|고민|있어|보[자고류]|볼)"
)
# Unless it goes on to say that the owner does not know: 왜 사는지 모르겠음.
_QUESTION_WORD = r"(?:왜|어디|어딨|어떻|어떡|어케|어찌|어째|언제|누가|누구|뭐|뭔|뭘|머임|무슨|몇|why\b|how\b|what\b)(?!.*(?:모[르름]|몰라))"
_QUESTION_END = (
    r"(?<!니)까(?:\s*(?:싶[네다어]|싶은데|하는데|말까))?요?|[합됩입습]니까|(?<!겁)나요?|냐|[되하찮맞없있했됐겠]니|[는은인건을할]지|"
    r"[은는인건한싼닌른큰런]가요?|[겠거되맞찮][지죠]|[으하이되]면요?|래면|(?:알려|보여|설명해)\s*(?:줘|주세요)|"
    r"뭐야|뭐지|뭐임|뭐였지|어때요?|어떰|궁금(?:해요?|함)?|\b왜"
)
_ABOUT_THE_ACT = re.compile(
    rf"^(?:{_NOUN_OF_THE_ACT})|^{_FILLER}(?:{_VERB_OF_THE_ACT}|{_DENIAL}|{_HESITATION}|{_QUESTION_WORD}|취소|보류|금지)"
    rf"|\?|(?:{_QUESTION_END})[.!~ㅋㅎㅠㅜ\s]*$"
    # The line takes itself back, or ends on the opposite decision.
    rf"|(?:반려|거절|거부|수정)[은는을를]?\s*(?:{_VERB_OF_THE_ACT}|{_DENIAL}|취소)|(?<!번)(?<!번\s)승인{_DO}{_END}$"
    r"|\b(?:아니다|취소|농담(?:이야|임)?)\W*$",
    re.IGNORECASE | re.DOTALL,
)
# What people say for 승인. None of it approves.
_ASSENT = (
    r"(?:ㅇㅋ|ㅇㅇ|ㄱ|오케이|오키|옼|콜|고|ok(?:ay)?|go|yes|네|넵|예|응|그래|좋아요?|좋습니다|가자|가즈아|사자|사\s*줘|팔자|"
    rf"팔아\s*줘|그렇게\s*해\s*줘?|해\s*줘|(?:결[재제]|진행|실행|집행|허가|허락|동의|찬성|컨펌|확정|수락|통과|매수|매도){_DO}|[👍👌✅⭕])"
)
# "146번 승인" inside a reason is a second decision. "4번 승인은 내일" only speaks of one.
_SECOND_DECISION = re.compile(
    rf"(?:[0-9]\s*번(?:\s*안?건)?|#[0-9]+)[을를은는도만]?\s*(?:(?:모두|전부|둘\s*다|다|그냥)\s*)?"
    rf"(?:(?:승인|반려|거절|거부|수정|철회){_DO}(?!\w)|{_REVIVE}(?!\w)|{_ASSENT}+\s*(?:[.,!\n]|$))"
    r"|\b(?:approve|reject|revise|withdraw|revive)\s+#?[0-9]"
    rf"|(?:거래|매매)\s*(?:중지|중단|정지){_DO}{_END}$",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"(?<![0-9])[0-9]{1,2},[0-9]{3}")
# In "/reject 3 10 percent too high", the 10 may be a card or the start of the reason.
_RUN_ON = re.compile(r"[0-9]\s+[0-9]")
_DECISION_WORD = re.compile(
    r"승인|반려|거절|거부|수정|철회|취소|되살|(?:거래|매매|주문).{0,6}(?:중지|중단|멈)|approve|reject|revi[sv]e|withdraw",
    re.IGNORECASE,
)
_URGENT = r"(?:(?:지금|당장|즉시|일단|빨리|잠깐|모두|전부|다|좀|그냥|그대로|그럼|바로|이제|자동)[\s,]*)*"
_NEAR_MISSES = [
    (action, re.compile(rf"{pattern}[.ㅋㅎ]*{_END}", re.IGNORECASE))
    for action, pattern in (
        ("approve", rf"(?:{_TARGET}|(?P<bare>{_NUMBER})\s+)?{_URGENT}{_ASSENT}(?:[\s,]*{_ASSENT}){{0,3}}"),
        (
            "fill",
            rf"{_TARGET}(?:다\s*)?(?:미?체결\s*(?:안\s*)?(?:[됐했](?:어요?|다|음|습니다))?|샀어요?|팔았어요?)",
        ),
        ("reject", rf"{_TARGET}{_URGENT}(?:ㄴ+|노+|no|패스|싫어|안\s*[해사돼]|[하사팔]지\s*마|[❌👎])"),
        (
            "pause",
            rf"{_URGENT}(?:(?:(?:일시|긴급)?\s*(?:중지|중단|정지)|그만|스[톱탑]){_DO}|멈[춰춤]\s*(?:줘|주세요|라|봐)?|stop|pause)",
        ),
        (
            "resume",
            rf"{_URGENT}(?:(?:(?:거래|매매)를?\s*)?(?:재개|다시\s*시작|(?:중지|중단|정지)\s*(?:해제|취소|풀어\s*줘?)){_DO}"
            rf"|(?:거래|매매)\s*시작{_DO}|/?resume{_BOT})",
        ),
    )
]
_LONGEST_NEAR_MISS = 40
_LONGEST_LIST = 200
_MOST_UNITS = 10**12


def parse(text: str) -> Command | None:
    own_words = _composed(text)
    line = own_words.translate(_FULL_WIDTH)
    for action, pattern in _GRAMMAR:
        if match := pattern.fullmatch(line):
            return _command(action, match, own_words)
    return None


def asks_for_the_list(text: str) -> bool:
    """전부 승인 names no card, so it is no command: it only asks to see what could be approved together."""
    return bool(_APPROVE_ALL.fullmatch(_composed(text).translate(_FULL_WIDTH)))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def _command(action: str, match: re.Match[str], own_words: str) -> Command | None:
    found = match.groupdict()
    listed = found.get("numbers") or ""
    reason = own_words[match.start("reason") :] if found.get("reason") else ""
    if _THOUSANDS.search(listed) or len(listed) > _LONGEST_LIST:
        return None
    if reason and _is_no_reason(found["reason"], listed, after_colon=":" in found["gap"]):
        return None
    if action == "revise" and not reason:
        return None
    if action == "fill":
        shares = "0" if found.get("none") else found.get("shares")
        count = int(shares.replace(",", "")) if shares else None
        price, subject = (found.get("price") or "").rstrip(" ."), found.get("subject") or ""
        return Command(action, _numbers(listed), "", count, price, subject, bool(found.get("sure")))
    return Command(action, _numbers(listed), reason)


def read_price(text: str, currency: Currency) -> Money:
    """Above zero, in the currency that it is marked with. A bare figure is in `currency`."""
    text = unicodedata.normalize("NFKC", text).strip()
    if _DOLLAR_MARK.search(text) or (currency is USD and re.fullmatch(_FIGURE, text)):
        price = Money.dollars(read_number(_DOLLAR_MARK.sub("", text)))
    else:
        price = Money(read_won(text))
    if not 0 < price.units < _MOST_UNITS:
        raise Problem(Unreadable.NOT_AN_AMOUNT())
    return price


def _numbers(listed: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(map(int, re.findall("[0-9]+", listed))))


def _is_no_reason(words: str, listed: str, after_colon: bool) -> bool:
    """After a colon any words are the reason, except a second decision: two in one line are neither."""
    if _SECOND_DECISION.search(words):
        return True
    return not after_colon and bool(_ABOUT_THE_ACT.search(words) or _RUN_ON.search(listed))


def probably_meant(text: str) -> Command | None:
    """The decision that a short line such as "3번 ㅇㅋ" hints at. It is for advice, never to be carried out."""
    line = _composed(text).translate(_FULL_WIDTH)
    for action, pattern in _NEAR_MISSES if len(line) <= _LONGEST_NEAR_MISS else ():
        if match := pattern.fullmatch(line):
            found = match.groupdict()
            return Command(action, _numbers(found.get("numbers") or found.get("bare") or ""))
    return None


def is_near_miss(text: str) -> bool:
    """Conversation that the owner may have meant as a decision."""
    line = unicodedata.normalize("NFKC", text).strip()
    if parse(text):
        return False
    if not _DECISION_WORD.search(line):
        return probably_meant(text) is not None
    return len(line) <= _LONGEST_NEAR_MISS or bool(re.search(r"[0-9]\s*번", line))
