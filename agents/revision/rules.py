"""The `rules` policy for revision requests: it understands sizes, and which stocks of a stop card to sell."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from approvals.intake import RULES_LABEL, Author, Card, Draft, Kind
from installation.amounts import read_number, read_won
from installation.problems import Problem
from ledger.sizing import By, Intent, Leg, as_one
from ledger.terms import Side
from market import listing

_DO_IT = (
    r"(?:매수|매도|진행)?(?:(?:살|팔|할|갈|줄일|바꿀)(?:[게께래])|(?:사|팔|하|가|줄이)(?:자|겠습니다|고싶어)|사|팔아|줄여|바꿔|해)?"
    r"(?:줘|주세요|부탁해|부탁합니다)?요?"
)
# The whole request must be a size: "5% 떨어지면" and "절반 말고" are not.
REQUEST = re.compile(
    r"(?:그냥|일단|우선|딱)?(?:수량|금액|비중)?[은는을를]?(?P<size>.+?)"
    rf"(?:어치|정도|쯤)?(?:으로|로)?만?{_DO_IT}"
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
UNDERSTOOD = (
    "규칙 기반으로는 ‘절반만’, ‘30%만’, ‘10주만’, ‘100만원어치’처럼 크기만 고칠 수 있습니다. "
    "여러 종목의 손절은 ‘(종목명)만’, ‘(종목명) 빼고’로 고를 수 있습니다."
)


def revised(card: Card, words: str) -> Draft:
    """Raises Problem when the words are not understood."""
    if card.is_stop and len(card.legs) > 1 and (part_of_stop := _some_stocks(card, words)):
        return part_of_stop
    share = share_asked(card, words)
    if not 0 < share < 1:
        raise Problem("규칙 기반으로는 원래 안건보다 작은 크기로만 고칠 수 있습니다.")
    part = Decimal(share.numerator) / share.denominator
    draft = replace(
        card.draft,
        reason=f"요청하신 대로 {card.number}번 안건의 {part:.0%} 크기로 줄였습니다.\n원래 안건의 근거: {card.draft.reason}",
        intents=tuple(_part_of(card.legs, share)),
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


def _part_of(legs: Sequence[Leg], share: Fraction) -> Iterator[Intent]:
    """Of each stock as a whole, so that rounding in each account loses no share."""
    left = {
        leg.ticker: int(sum(each.quantity for each in legs if each.ticker == leg.ticker) * share)
        for leg in legs
    }
    for leg in legs:
        if shares := min(leg.quantity, left[leg.ticker]):
            left[leg.ticker] -= shares
            yield Intent(leg.ticker, leg.side, By.SHARES, Decimal(shares), leg.account)


def _some_stocks(card: Card, words: str) -> Draft | None:
    """The sale of the stocks named ("삼성전자만"), or of the others ("삼성전자 빼고")."""
    names = listing.names(leg.ticker for leg in card.legs)
    tickers = {_squeezed(word).casefold(): code for code, name in names.items() for word in (name, code)}
    one = "|".join(map(re.escape, sorted(tickers, key=len, reverse=True)))
    listed = rf"(?P<named>(?:{one})(?:(?:이?랑|과|와|하고)?(?:{one}))*)"
    request = re.fullmatch(
        rf"{listed}(?:(?P<others>[은는을를만]?(?:빼고|빼|제외하고|제외|말고))|만){_DO_IT}",
        _squeezed(words).casefold(),
    )
    if not request:
        return None
    named = {tickers[word] for word in re.findall(one, request["named"])}
    sold = names.keys() - named if request["others"] else named
    if not sold or sold == names.keys():
        raise Problem("모두 팔려면 승인하고, 하나도 팔지 않으려면 반려해 주세요.")
    kept = ", ".join(name for ticker, name in names.items() if ticker not in sold)
    return replace(
        card.draft,
        kind=Kind.TRADE,
        reason=f"요청하신 대로 {card.number}번 손절 안건에서 일부 종목만 팝니다. "
        f"{kept}의 손절은 오늘 다시 묻지 않습니다.",
        intents=tuple(
            Intent(leg.ticker, leg.side, By.SHARES, Decimal(leg.quantity), leg.account)
            for leg in card.legs
            if leg.ticker in sold
        ),
        parent=card.number,
    )


def _squeezed(words: str) -> str:
    return re.sub(r"[\s,.!~]*$|[\s,]", "", unicodedata.normalize("NFKC", words))


def share_asked(card: Card, words: str) -> Fraction:
    """The part of the card that the owner wants."""
    text = re.sub("(?<=[만억])어치", "원어치", _squeezed(words))  # alone, 10만 may be "only 10"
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
    if len({leg.ticker for leg in card.legs}) != 1 or not (leg := as_one(card.legs)):
        raise Problem("종목이 여럿인 안건은 ‘절반만’, ‘30%만’처럼 비율로 말씀해 주세요.")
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
