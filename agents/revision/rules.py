"""The `rules` policy for revision requests: it understands sizes, and nothing else."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from approvals.intake import RULES_LABEL, Author, Card, Draft, Kind
from installation.amounts import read_number, read_won
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import Side

# The whole request must be a size: "5% 떨어지면" and "절반 말고" are not.
REQUEST = re.compile(
    r"(?:그냥|일단|우선|딱)?(?:수량|금액|비중)?[은는을를]?(?P<size>.+?)"
    r"(?:어치|정도|쯤)?(?:으로|로)?만?"
    r"(?:매수|매도|진행)?(?:(?:살|팔|할|갈|줄일|바꿀)(?:[게께래])|(?:사|팔|하|가|줄이)(?:자|겠습니다|고싶어)|사|팔아|줄여|바꿔|해)?"
    r"(?:줘|주세요|부탁해|부탁합니다)?요?"
)
SIZES = re.compile(
    r"(?P<half>절?반)|(?P<percent>\d{1,3})(?:%|퍼센트|프로)"
    r"|(?P<top>\d{1,2})/(?P<bottom>[1-9]\d?)|(?P<under>[1-9]\d?)분의(?P<over>\d{1,2})"
    r"|(?P<shares>.+)주|(?P<won>.+원)"
)
LESS_CASH_USED = re.compile(r"현금[을은]?좀?더(?:남겨|남기자)(?:줘|주세요|둬)?")
COUNTED = {
    word: count
    for count, word in enumerate(["한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열"], 1)
}
UNDERSTOOD = "규칙 기반으로는 ‘절반만’, ‘30%만’, ‘10주만’, ‘100만원어치’처럼 크기만 고칠 수 있습니다."


def revised(card: Card, words: str) -> Draft:
    """Raises Problem when the words are not a size."""
    share = share_asked(card, words)
    if not 0 < share < 1:
        raise Problem("규칙 기반으로는 원래 안건보다 작은 크기로만 고칠 수 있습니다.")
    part = Decimal(share.numerator) / share.denominator
    intents = [
        Intent(leg.ticker, leg.side, By.SHARES, Decimal(int(leg.quantity * share))) for leg in card.legs
    ]
    draft = replace(
        card.draft,
        reason=f"요청하신 대로 {card.number}번 안건의 {part:.0%} 크기로 줄였습니다.\n원래 안건의 근거: {card.draft.reason}",
        intents=tuple(intent for intent in intents if intent.amount),
        anchors={
            each.ticker: each.before + (each.after - each.before) * part for each in card.preview.anchors
        },
        model=RULES_LABEL,
        parent=card.number,
    )
    if card.legs and not draft.intents:
        raise Problem("그 크기로는 1주도 되지 않습니다.")
    # The shared stop card always sells everything, so part of it is an ordinary trade.
    return replace(draft, kind=Kind.TRADE, author=Author.SYSTEM) if card.is_stop else draft


def share_asked(card: Card, words: str) -> Fraction:
    """The part of the card that the owner wants."""
    text = re.sub(r"[\s,.!~]*$|[\s,]", "", unicodedata.normalize("NFKC", words))
    text = re.sub("(?<=[만억])어치", "원어치", text)  # alone, 10만 may be "only 10"
    if LESS_CASH_USED.fullmatch(text) and {leg.side for leg in card.legs} == {Side.BUY}:
        return Fraction(1, 2)
    request = REQUEST.fullmatch(text)
    if not (size := request and SIZES.fullmatch(request["size"])):
        raise Problem(UNDERSTOOD)
    if re.search("(?<!로)줄", text) and not size["half"]:  # cut by that much, or to that much?
        raise Problem(UNDERSTOOD)
    if size["half"]:
        return Fraction(1, 2)
    if size["percent"]:
        if text.startswith("비중"):  # a weight, not a part of the card
            raise Problem(UNDERSTOOD)
        return Fraction(int(size["percent"]), 100)
    if bottom := size["bottom"] or size["under"]:
        return Fraction(int(size["top"] or size["over"]), int(bottom))
    if len(card.legs) != 1:
        raise Problem("종목이 여럿인 안건은 ‘절반만’, ‘30%만’처럼 비율로 말씀해 주세요.")
    (leg,) = card.legs
    shares = _shares(size, leg.price)
    if not shares:
        raise Problem("그 크기로는 1주도 되지 않습니다.")
    return Fraction(shares, leg.quantity)


def _shares(size: re.Match[str], price: int) -> int:
    try:
        if size["won"]:
            return read_won(size["won"]) // price
        return COUNTED.get(size["shares"]) or int(read_number(size["shares"]))
    except Problem:
        raise Problem(UNDERSTOOD) from None
