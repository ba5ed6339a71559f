"""The `rules` policy for revision requests: it understands sizes, and nothing else."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from approvals.intake import RULES_LABEL, Author, Card, Draft, Kind
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import Side

# The whole request must be a size: "5% 떨어지면" and "절반 말고" are not.
REQUEST = re.compile(
    r"(?:수량|금액|비중)?[은는을를]?(?P<size>.+?)(?:어치|정도|쯤)?(?:으로|로)?만?"
    r"(?:(?:매수|매도)?(?:사|팔아|팔|줄여|줄이|바꿔|해|하)?(?:줘요?|주세요|자|요)?)"
)
SIZES = re.compile(
    r"(?P<half>절?반)|(?P<percent>\d{1,3})(?:%|퍼센트|프로)"
    r"|(?P<top>\d{1,2})/(?P<bottom>[1-9]\d?)|(?P<under>[1-9]\d?)분의(?P<over>\d{1,2})"
    r"|(?P<shares>\d{1,9})주|(?P<won>\d{1,12})(?P<unit>만|억)?원"
)
LESS_CASH_USED = re.compile(r"현금[을은]?좀?더(?:남겨|남기자)(?:줘|주세요|둬)?")
UNITS = {None: 1, "만": 10_000, "억": 100_000_000}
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
    shares = int(size["shares"] or int(size["won"]) * UNITS[size["unit"]] // leg.price)
    if not shares:
        raise Problem("그 크기로는 1주도 되지 않습니다.")
    return Fraction(shares, leg.quantity)
