"""A trade that the owner tells of in words that code could not read. The model only transcribes it."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Literal

from pydantic import Field

from agents.llm.gateway import Answer
from approvals import intake
from installation import clock
from installation.problems import Problem
from ledger import records
from ledger.terms import Side
from market import listing
from market.money import Money, exact_shares
from market.names import key

# Only the owner's own message can lead to such a card, so no article can.
CUE = re.compile(r"샀|산\s|팔았|판\s|매수|매도|체결|담았|정리했|익절|손절|bought|sold", re.IGNORECASE)
TOLD = re.compile(r"(?:샀|팔았|매[수도]\s*했)(?:어요?|다|음|습니다)[.!~\s]*$")
UNREAD = (
    "거래를 읽지 못해 아무것도 적지 않았습니다. 종목과 계좌 이름을 확인해 '현대로템 5주 19만원에 샀어'처럼 보내거나, "
    "장부의 '직접 한 거래'에 적어 주세요."
)


class MadeTrade(Answer):
    company: str = Field(max_length=100, description="Its name or code.")
    side: Literal["BUY", "SELL"]
    shares: float = Field(gt=0, le=10**9)
    price: float = Field(gt=0, le=10**9, description="Of one share.")
    currency: Literal["KRW", "USD"]
    days_ago: int = Field(ge=0, le=3650, description="0 for today, or when the owner names no day.")
    account: str = Field(max_length=100, description="As the owner named it; empty if they did not.")


def record(made: MadeTrade, words: str) -> None:
    if not CUE.search(words):
        raise Problem("직접 한 거래는 '현대로템 5주 19만원에 샀어'처럼 말씀해 주세요.")
    shares, price = exact_shares(Decimal(str(made.shares))), Decimal(str(made.price))
    amount = Money.dollars(price * shares) if made.currency == "USD" else Money(round(price * shares))
    day = clock.today() - timedelta(days=made.days_ago)
    ticker = listing.find(made.company).code
    intake.submit_own_trade(
        intake.OwnTrade(ticker, Side(made.side), shares, amount, _account(made.account), day)
    )


def _account(name: str) -> int | None:
    """One that the name leaves in doubt is asked about."""
    accounts = [each for each in records.load_accounts().values() if not each.closed]
    named = [each.id for each in accounts if name and key(name.removesuffix("계좌")) in key(each.label)]
    return named[0] if len(named) == 1 else None
