"""Trades, standing orders and limit prices from the owner's plain words, which code reads without a model."""

import re
from contextlib import suppress
from decimal import Decimal

from agents.manager.proposing import standing_draft
from approvals.intake import Author, Condition, Draft, Kind, Trigger, stop_for
from installation import clock
from installation.amounts import read_won
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Side
from market import listing
from market.money import KRW, Money
from market.venues import venue_of
from market.view import MarketView

_COMPANY = r"(?P<company>[^\n]{1,40}?)\s+(?:(?:주가|주식|가격)[이가을를은는]?\s+)?"
_FIGURE = r"[0-9][0-9,]{0,12}(?:\.[0-9]{1,4})?"
# 6만 5 may be 65,000, so what follows a unit has three digits.
_WON = rf"(?:(?:{_FIGURE}\s*[억만천백]\s*){{1,3}}(?:[0-9][0-9,]{{2,4}})?|{_FIGURE})\s*원?"
_PRICE = rf"(?P<price>\${_FIGURE}|{_FIGURE}\s*(?:달러|불)|{_WON})"
_WHEN = (
    rf"{_PRICE}\s*(?:(?P<to>까지|으?로|[을를에])|[이가]|"
    r"(?:(?P<under>이하|아래|밑)|(?P<over>이상|위))(?:으?로|[이가]|까지|에서?)?)?\s*"
    r"(?:(?P<down>내려\s*[오가]면|내리면|떨어지면|빠지면|깨지?면|하락하면|이탈\s*(?:하면|시))"
    r"|(?P<up>오르면|올라\s*[오가]면|넘으면|넘어\s*[가서]면|상승하면|돌파\s*(?:하면|시))"
    r"|되면|[오가]면|닿으면|찍으면|도달\s*(?:하면|시)|면|(?(under)|(?(over)|(?!))))"
)
_COUNTS = dict(zip(("한", "두", "세", "네", "다섯", "열"), (1, 2, 3, 4, 5, 10), strict=True))
_SHARES = rf"(?:[0-9][0-9,]{{0,8}}|{'|'.join(_COUNTS)})\s*주|절반|반|전부|전량|모두|다"
_SIZE, _SIZE_FIRST = (rf"(?:(?P<{name}>{_SHARES})[만을를은는]?\s*)?" for name in ("size", "size_first"))
_PLEASE = r"\s*(?:줘요?|주세요|줄래요?)"
_SET = rf"(?:걸어|예약\s*해){_PLEASE}"
_PERCENT, _PERCENT_FIRST = (
    rf"-?(?P<{name}>[0-9]{{1,2}}(?:\.[0-9])?)\s*(?:%|퍼센트|프로)" for name in ("pct", "pct_first")
)
_VERB = (
    rf"(?:(?P<buy>사{_PLEASE}|사자)|팔아{_PLEASE}|팔자|(?:(?P<buys>매수)|매도|(?P<stop>손절)|(?P<profit>익절))"
    rf"(?:\s*(?:해{_PLEASE}|(?P<stands>{_SET}|예약(?!\s*\?)))|(?!\s*\?)))"
)
_AND_STOP = rf"(?P<buys_first>사고|매수\s*하고),?\s*(?:손절[은을]?\s*{_PERCENT}(?:로|에)?|{_PERCENT_FIRST}에?\s*손절[을도]?)\s*{_SET}"
_NOW = r"(?:(?:지금|바로|좀)\s+){0,2}"
_TRAIL = rf"(?:최?고점|최고가)\s*(?:에서|대비|보다)\s*{_PERCENT}\s*(?:내리면|떨어지면|빠지면|하락하면)"

AT_A_PRICE = rf"{_COMPANY}{_SIZE_FIRST}{_WHEN}\s*{_SIZE}(?:{_VERB}|{_AND_STOP})"
TRAILING = rf"{_COMPANY}{_SIZE_FIRST}{_TRAIL}\s*{_SIZE}{_VERB}"
AT_A_LIMIT = rf"{_COMPANY}{_SIZE_FIRST}(?:지정가\s*)?{_PRICE}(?P<limit>에|(?=\s*[손익]절))\s*{_SIZE}(?:{_VERB}|{_AND_STOP})"
# Only a request: a bare 매수 may tell of a trade already made, and 손절해줘 may ask for a stop.
AT_ONCE = (
    rf"{_NOW}{_COMPANY}{_NOW}(?:(?P<size>{_SHARES})|(?P<worth>{_WON})\s*어치)[만을를은는]?\s*(?:더\s*)?{_NOW}"
    rf"(?:(?:(?P<buy>사|매수\s*해)|팔아|매도\s*해){_PLEASE}|(?P<buys>사자)|팔자|{_AND_STOP})"
)
ALERT = rf"{_COMPANY}{_WHEN}\s*(?:알려{_PLEASE}|알림(?:{_PLEASE}|\s*{_SET})?)"
PROTECT = rf"(?:(?:(?:모든|전체?|보유)\s*종목에?|전부|모두)\s*)?손절[을를]?\s*(?:(?:전부|모두|다)\s*)?{_SET}"
# A limit this far through the price would trade at once, and was more likely meant as a trigger.
MOST_THROUGH = Decimal("1.03")


def is_plain(words: str) -> bool:
    """Whether nothing but a name stands before the terms. Other words there may change what is meant."""
    said = parts_of(words, AT_A_PRICE, TRAILING, AT_A_LIMIT, ALERT)
    if said.keys() >= {"size", "size_first"}:
        return False
    with suppress(Problem):
        return bool(company(said["company"]))
    return len(said["company"].split()) == 1  # a misspelt name, which gets its suggestions


def names_a_company(words: str) -> bool:
    """For `AT_ONCE`. 그거 3주 사줘 is for a model, which has read what went before."""
    with suppress(Problem):
        return bool(company(parts_of(words, AT_ONCE)["company"]))
    return False


def trade_of(words: str) -> Draft:
    """For words that `AT_ONCE` matches."""
    said = parts_of(words, AT_ONCE)
    ticker, side = company(said["company"]), _side(said)
    pct = said.get("pct") or said.get("pct_first")
    return Draft(
        Kind.TRADE,
        Author.OWNER,
        f"대화에서 요청: {words}",
        intents=(_intent(ticker, side, said),),
        conditions=(stop_for(ticker, Decimal(pct)),) if pct else (),
    )


def draft_of(words: str) -> Draft:
    """For words that one of the three patterns of a trade at a price matches."""
    said = parts_of(words, AT_A_PRICE, TRAILING, AT_A_LIMIT)
    ticker, side = company(said["company"]), _side(said)
    price = level_of(said, ticker) if "price" in said else None
    intent, trigger = _intent(ticker, side, said), _trigger(said, ticker, side, price)
    pct = Decimal(written) if (written := said.get("pct") or said.get("pct_first")) else None
    if side is BUY and pct is not None:
        conditions = [Condition(intent, trigger, price), stop_for(ticker, pct)]
    else:
        conditions = [Condition(intent, trigger, price, pct)]
    return standing_draft(Author.OWNER, f"대화에서 요청: {words}", conditions)


def _side(said: dict[str, str]) -> Side:
    return BUY if said.keys() & {"buy", "buys", "buys_first"} else SELL


def _shares_worth(ticker: str, amount: int) -> int:
    if not (price := MarketView(clock.now()).dated_prices([ticker]).get(ticker)):
        raise Problem("현재가를 아직 몰라 금액을 수량으로 바꾸지 못했습니다. 몇 주인지 말씀해 주세요.")
    if amount < price.won:
        raise Problem(f"1주가 {Money(price.won)}이라 그 금액으로는 1주도 되지 않습니다.")
    return amount // price.won


def _intent(ticker: str, side: Side, said: dict[str, str]) -> Intent:
    if "worth" in said:
        return Intent(ticker, side, By.SHARES, Decimal(_shares_worth(ticker, read_won(said["worth"]))))
    size = said.get("size") or said.get("size_first", "")
    if size.endswith("주"):
        count = re.sub(r"[,\s주]", "", size)
        return Intent(ticker, side, By.SHARES, Decimal(_COUNTS.get(count, count)))
    if side is BUY:
        raise Problem("몇 주를 살지 함께 말씀해 주세요.")
    return Intent(ticker, side, By.RATIO, Decimal("0.5" if size.endswith("반") else 1))


def _trigger(said: dict[str, str], ticker: str, side: Side, price: Money | None) -> Trigger:
    down, up = said.keys() & {"down", "under", "stop"}, said.keys() & {"up", "over", "profit"}
    if side is BUY and (up or price is None):
        raise Problem("매수 예약은 정한 가격까지 내려올 때만 걸 수 있습니다.")
    if price is None:
        return Trigger.TRAILING
    if down and up:
        raise Problem("내릴 때인지 오를 때인지 알 수 없습니다. 한쪽만 말씀해 주세요.")
    if "limit" in said and not (down or up or "stands" in said):
        _refuse_far_through(ticker, side, price)
        return Trigger.LIMIT
    if side is BUY:
        return Trigger.BUY_BELOW
    return Trigger.STOP if down or (not up and price < current_price(ticker)) else Trigger.TAKE_PROFIT


def _refuse_far_through(ticker: str, side: Side, limit: Money) -> None:
    if now := known_price(ticker):
        dearer, cheaper = (limit, now) if side is BUY else (now, limit)
        if dearer.units > cheaper.units * MOST_THROUGH:
            instead = (
                "가격을 확인해 주세요."
                if side is BUY
                else f"손절이라면 '{limit} 깨지면 팔아줘'처럼 말씀해 주세요."
            )
            raise Problem(f"현재가는 {now}입니다. 지정가 {limit} {side.label}는 바로 체결됩니다. {instead}")


def parts_of(words: str, *patterns: str) -> dict[str, str]:
    found = next(filter(None, (re.fullmatch(rf"{each}[\s.!?~]*", words) for each in patterns)))
    return {name: text for name, text in found.groupdict().items() if text}


def company(words: str) -> str:
    """The last syllable is a particle only if the name has no use for it: LG디스플레이 keeps its 이."""
    if words[-1] in "이가을를은는도":
        with suppress(Problem):
            return listing.find(words).code
        words = words[:-1]
    return listing.find(words).code


def level_of(said: dict[str, str], ticker: str) -> Money:
    """The price that the words wait for. "3,000원 떨어지면" may be how far instead."""
    price = price_of(said["price"], ticker)
    if price.currency is not venue_of(ticker).currency:
        raise Problem(f"가격을 {'달러로' if price.currency is KRW else '원으로'} 적어 주세요.")
    if said.keys() & {"down", "up"} and not said.keys() & {"to", "under", "over"}:
        known = known_price(ticker)
        if known and price.units * 2 < known.units:
            raise Problem(
                f"현재가는 {known}입니다. 움직이는 폭이 아니라 기다릴 가격을 '얼마까지'로 말씀해 주세요."
            )
    return price


def price_of(text: str, ticker: str) -> Money:
    """A bare figure is in the share's own currency."""
    figure = re.sub(r"[$,\s]|달러|불", "", text)
    in_dollars = re.search(r"\$|달러|불", text) or (
        venue_of(ticker).currency is not KRW and re.fullmatch(_FIGURE, figure)
    )
    return Money.dollars(figure) if in_dollars else Money(read_won(text))


def known_price(ticker: str) -> Money | None:
    price = MarketView(clock.now()).dated_prices([ticker]).get(ticker)
    return price.own if price and price.own.currency is venue_of(ticker).currency else None


def current_price(ticker: str) -> Money:
    if not (price := known_price(ticker)):
        raise Problem("현재가를 아직 모릅니다. 관심 종목에 넣고 시세가 들어온 뒤에 다시 해 주세요.")
    return price
