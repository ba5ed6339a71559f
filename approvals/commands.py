"""Reads the owner's chat line as a command, or as conversation.

Taking conversation for an approval is the worst mistake, so an approval is a closed grammar that must match
the whole line. Anything else is conversation.
"""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    action: str  # approve, reject, revise, withdraw, pause, status, cards or help
    numbers: tuple[int, ...] = ()
    reason: str = ""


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
_BOT = r"(?:@\w+)?"
# A pause loses nothing, so it is read more generously.
_PAUSE = (
    r"(?:(?:지금|당장|즉시|일단|모든|전체)\s*)*(?:거래|매매)를?\s*(?:(?:모두|전부|다)\s*)?"
    rf"(?:(?:중지|중단|정지){_DO}|멈춰\s*(?:줘|주세요)?)"
)

_GRAMMAR = [
    (action, re.compile(pattern, re.IGNORECASE | re.DOTALL))
    for action, pattern in (
        ("approve", rf"{_TARGET}승인{_DO}{_END}"),
        ("approve", rf"(?:/?approve{_BOT}|/승인)\s+{_PLAIN_LIST}{_END}"),
        ("reject", rf"{_TARGET}(?:반려|거절|거부){_DO}{_REASON}"),
        ("reject", rf"/?reject{_BOT}\s+{_PLAIN_LIST}{_REASON}"),
        ("revise", rf"{_TARGET}수정(?:\s*요청)?{_DO}{_REASON}"),
        ("revise", rf"/?revise{_BOT}\s+{_PLAIN_LIST}{_REASON}"),
        ("withdraw", rf"{_TARGET}철회{_DO}{_END}"),
        ("withdraw", rf"/?withdraw{_BOT}\s+{_PLAIN_LIST}{_END}"),
        ("pause", rf"(?:{_PAUSE}|/(?:pause|stop){_BOT})\.*{_END}"),
        ("status", rf"(?:/?현황|/status{_BOT}){_END}"),
        ("cards", rf"(?:/?안건(?:\s*목록)?|결재함|/cards{_BOT}){_END}"),
        ("help", rf"(?:/?도움말|/help{_BOT}){_END}"),
    )
]
# Words after 반려 or 수정 that talk about the act instead of giving its reason.
_ABOUT_THE_ACT = re.compile(
    r"^(?:취소|철회|보류|여부|사유|이유|내용|내역|사항|기록(?!적)|결과|방법|가능(?!성)|불가|금지|예정|필요\s*없|"
    r"버튼|완료|어떻게|아니|아님|아냐|말고|말자|말아|대신|이?라[고는며면]|당[하한했]|맞[지나아죠]|중(?:이|입|$)|"
    r"[시후전]에?\s|ㄴㄴ|[❌🚫🤔.…]|x$|or\s)"
    r"|^(?:(?:아직|절대|지금|일단|좀|내일|나중에|이따가?|이미|왜|누가|언제|처리)\s*)*"
    r"(?:하지|하면|하려|하기|하는|하고\s*싶|한\s(?!주)|할\s|할[까지래게]|해[도야볼줄]|했|되[면나었]|된|됐|"
    r"(?:고민|생각)\s*[중해좀]|(?:안|못)\s*(?:[해하할함했한합돼되됨됐]|$))"
    r"|\?|(?:(?<!니)까(?:\s*(?:싶[네다어]|싶은데|하는데|말까))?요?|려나요?|[합됩입습]니까|나요|냐|는지|[으하이되]면|래면|"
    r"알려\s*줘|보여\s*줘|뭐야|뭐지|뭐였지|어때)[.!\s]*$",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"(?<![0-9])[0-9]{1,2},[0-9]{3}")
# In "/reject 3 10 percent too high", the 10 may be a card or the start of the reason.
_RUN_ON = re.compile(r"[0-9]\s+[0-9]")
_DECISION_WORD = re.compile(
    r"승인|반려|거절|거부|수정|철회|취소|(?:거래|매매|주문).{0,6}(?:중지|중단|멈)|approve|reject|revise|withdraw",
    re.IGNORECASE,
)
_LONGEST_NEAR_MISS = 40
_LONGEST_LIST = 200


def parse(text: str) -> Command | None:
    own_words = unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()
    line = own_words.translate(_FULL_WIDTH)
    for action, pattern in _GRAMMAR:
        if match := pattern.fullmatch(line):
            return _command(action, match, own_words)
    return None


def _command(action: str, match: re.Match[str], own_words: str) -> Command | None:
    found = match.groupdict()
    listed = found.get("numbers") or ""
    reason = own_words[match.start("reason") :] if found.get("reason") else ""
    if _THOUSANDS.search(listed) or len(listed) > _LONGEST_LIST:
        return None
    if (
        reason
        and ":" not in found["gap"]
        and (_ABOUT_THE_ACT.search(found["reason"]) or _RUN_ON.search(listed) or _names_a_card(reason))
    ):
        return None
    if action == "revise" and not reason:
        return None
    return Command(action, tuple(dict.fromkeys(map(int, re.findall("[0-9]+", listed)))), reason)


def _names_a_card(reason: str) -> bool:
    """Two commands in one line ("3번 반려 4번 승인") are neither."""
    line = reason.translate(_FULL_WIDTH)
    return any("numbers" in pattern.groupindex and pattern.fullmatch(line) for _, pattern in _GRAMMAR)


def is_near_miss(text: str) -> bool:
    """Conversation that the owner may have meant as a decision."""
    line = unicodedata.normalize("NFKC", text).strip()
    if not _DECISION_WORD.search(line) or parse(text):
        return False
    return len(line) <= _LONGEST_NEAR_MISS or bool(re.search(r"[0-9]\s*번", line))
