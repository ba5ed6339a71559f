"""Standing orders and limit prices from the owner's plain words, which code reads without a model."""

import re
from decimal import Decimal

from agents.manager.proposing import standing_draft
from agents.scout.companies.listed import everything_listed
from approvals.intake import Author, Condition, Draft, Trigger
from installation import clock
from installation.amounts import read_won
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL
from market import listing
from market.money import KRW, Money
from market.venues import venue_of
from market.view import MarketView

_COMPANY = r"(?P<company>[^\n]{1,40}?)(?:[이가을를은는]?\s+)"
_FIGURE = r"[0-9][0-9,]{0,12}(?:\.[0-9]{1,4})?"
_PRICE = rf"(?P<price>\${_FIGURE}|{_FIGURE}\s*(?:달러|불)|(?=[0-9])(?:{_FIGURE}\s*[억만천백]\s*){{0,3}}(?:{_FIGURE})?\s*원?)"
_WHEN = (
    rf"{_PRICE}\s*(?:까지|[이가을를에]|(?P<under>이하|아래|밑)(?:으?로|[이가])?|(?P<over>이상|위)(?:으?로|[이가])?)?\s*"
    r"(?:(?P<down>내려\s*[오가]면|내리면|떨어지면|빠지면|깨[지]?면|하락하면)|(?P<up>오르면|올라\s*[오가]면|넘으면|넘어가면|상승하면)"
    r"|되면|[오가]면|닿으면|찍으면|도달하면|면)"
)
_SIZE = r"(?:(?:(?P<shares>[0-9][0-9,]{0,8})\s*주(?:만|를)?|(?P<half>절반|반)만?|전부|전량|모두|다)\s*)?"
_PLEASE = r"\s*(?:줘요?|주세요|줄래요?)"
_VERB = (
    rf"(?:(?P<buy>사{_PLEASE}|사자|매수(?:\s*해{_PLEASE})?)|"
    rf"팔아{_PLEASE}|팔자|(?:매도|(?P<stop>손절)|(?P<profit>익절))(?:\s*해{_PLEASE})?)"
)
_TRAIL = (
    r"(?:최?고점|최고가)\s*(?:에서|대비|보다)\s*"
    r"(?P<pct>[0-9]{1,2}(?:\.[0-9])?)\s*(?:%|퍼센트|프로)\s*(?:내리면|떨어지면|빠지면|하락하면)"
)

AT_A_PRICE = rf"{_COMPANY}{_WHEN}\s*{_SIZE}{_VERB}"
TRAILING = rf"{_COMPANY}{_TRAIL}\s*{_SIZE}{_VERB}"
AT_A_LIMIT = rf"{_COMPANY}(?:지정가\s*)?{_PRICE}(?P<limit>에)\s*{_SIZE}{_VERB}"
ALERT = rf"{_COMPANY}{_WHEN}\s*(?:알려{_PLEASE}|알림(?:{_PLEASE})?)"
PROTECT = (
    rf"(?:(?:모든|전체?|보유)\s*종목에?\s*)?손절[을를]?\s*(?:(?:전부|모두|다)\s*)?(?:걸어|예약\s*해){_PLEASE}"
)


def draft_of(words: str) -> Draft:
    """For words that one of the three patterns of a trade matches."""
    said = parts_of(words, AT_A_PRICE, TRAILING, AT_A_LIMIT)
    ticker, side = company(said["company"]), BUY if said.get("buy") else SELL
    price = price_of(said["price"], ticker) if "price" in said else None
    if "shares" in said:
        intent = Intent(ticker, side, By.SHARES, Decimal(said["shares"].replace(",", "")))
    elif side is BUY:
        raise Problem("몇 주를 살지 함께 말씀해 주세요.")
    else:
        intent = Intent(ticker, side, By.RATIO, Decimal("0.5" if "half" in said else 1))
    below_pct = Decimal(said["pct"]) if "pct" in said else None
    condition = Condition(intent, _trigger(said, ticker, price), price, below_pct)
    return standing_draft(Author.OWNER, f"대화에서 요청: {words}", [condition])


def _trigger(said: dict[str, str], ticker: str, price: Money | None) -> Trigger:
    down, up = said.keys() & {"down", "under", "stop", "pct"}, said.keys() & {"up", "over", "profit"}
    if down and up:
        raise Problem("내릴 때인지 오를 때인지 알 수 없습니다. 한쪽만 말씀해 주세요.")
    if "buy" in said and (up or price is None):
        raise Problem("매수 예약은 정한 가격까지 내려올 때만 걸 수 있습니다.")
    if price is None:
        return Trigger.TRAILING
    if "limit" in said and not (down or up):
        return Trigger.LIMIT
    if "buy" in said:
        return Trigger.BUY_BELOW
    return Trigger.STOP if down or (not up and price < current_price(ticker)) else Trigger.TAKE_PROFIT


def parts_of(words: str, *patterns: str) -> dict[str, str]:
    found = next(filter(None, (re.fullmatch(rf"{each}[\s.!?~]*", words) for each in patterns)))
    return {name: text for name, text in found.groupdict().items() if text}


def company(words: str) -> str:
    try:
        return listing.find(words).code
    except Problem:
        if len(named := everything_listed().tickers(words)) != 1:
            raise
        return named[0]


def price_of(text: str, ticker: str) -> Money:
    """A bare figure is in the share's own currency."""
    figure = re.sub(r"[$,\s]|달러|불", "", text)
    in_dollars = re.search(r"\$|달러|불", text) or (
        venue_of(ticker).currency is not KRW and re.fullmatch(_FIGURE, figure)
    )
    return Money.dollars(figure) if in_dollars else Money(read_won(text))


def current_price(ticker: str) -> Money:
    if not (quote := MarketView(clock.now()).dated_prices([ticker]).get(ticker)):
        raise Problem("현재가를 아직 모릅니다. 관심 종목에 넣고 시세가 들어온 뒤에 다시 해 주세요.")
    return quote.own
