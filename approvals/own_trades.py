"""Trades that the owner made alone: read from a plain sentence, and raised as a book-entry card."""

import re
import unicodedata
from collections import defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal

from django.db.models import Min
from msgspec import Struct
from msgspec.structs import replace

from approvals.commands import PRICE, read_price
from approvals.core import raising, upkeep
from approvals.core.cards import Author, Card, Draft, Kind
from approvals.core.desk import Desk
from approvals.execution.lock import locked_desk
from installation import clock
from installation.amounts import read_number
from installation.problems import Code, Problem
from ledger import records
from ledger.book import EntryKind
from ledger.eligibility import why_not_held
from ledger.models import BookEntry
from ledger.postings import Posting
from ledger.pricing import moved_beyond
from ledger.reasons import Unbookable
from ledger.terms import BUY, SELL, Plan, Side, Strategy
from market import listing
from market.money import KRW, USD, Money, Quantity, exact_shares
from market.venues import venue_of

LONGEST = 120
ODD_PCT = Decimal(30)
DAYS_AGO = {"오늘": 0, "방금": 0, "아까": 0, "어제": 1, "그제": 2, "그저께": 2}
COUNTED = dict(
    zip(["한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열"], range(1, 11), strict=True)
)
PAST = r"(?:어요?|다|음|습니다)"
_DONE = re.compile(rf"(?P<rest>.+?)(?P<verb>(?:샀|팔았){PAST}|(?:매수|매도)\s*(?:했{PAST}|함|완료))[.!~\s]*")
_DAY = re.compile(
    rf"(?<!\S)(?:(?P<word>{'|'.join(DAYS_AGO)})|(?P<month>[0-9]{{1,2}})월\s*(?P<day>[0-9]{{1,2}})일에?)\s"
)
_SHARES = re.compile(
    rf"(?<![0-9,.])(?P<count>[0-9][0-9,.]*|(?<!\S)(?:{'|'.join(COUNTED)}))\s*주(?!당)[를을]?"
)
_PAID = re.compile(
    rf"(?<![^\s|])(?:주당\s*|(?P<all>총)\s*)?(?P<price>{PRICE})\s*(?:에|으?로|(?P<worth>어치)[를을]?)"
)
_FILLER = re.compile(r"\||(?<!\S)(?:나|내가|더|추가로|직접)(?!\S)")


class Unrecorded(Code):
    WHICH_ACCOUNT = (
        "which_account",
        "어느 계좌의 거래인가요? 맨 앞에 {names} 가운데 하나를 붙여 다시 보내 주세요.",
    )
    CONNECTED = "connected_account", "증권사에 연결한 계좌의 거래는 잔고 대조가 찾아 안건으로 올립니다."
    TOO_EARLY = (
        "before_the_book",
        "이 계좌의 장부는 {day}에 시작합니다. 그 전의 거래는 거래 내역 파일로 들여와 주세요.",
    )
    MIXED = "mixed_currencies", "수수료와 세금은 가격과 같은 통화로 적어 주세요."
    NO_PRICE = "no_price", "가격은 0보다 커야 합니다."


class OwnTrade(Struct, frozen=True):
    ticker: str
    side: Side
    quantity: Quantity
    amount: Money  # of all the shares, before costs
    account: int | None = None  # None: the only one that it can have been
    day: date | None = None  # None: today
    fee: Money | None = None  # None: at the account's rate
    tax: Money | None = None
    memo: str = ""


def read(text: str) -> OwnTrade | None:
    """The trade in "어제 ISA에서 현대로템 5주 19만원에 샀어". None unless every word is understood."""
    line = unicodedata.normalize("NFKC", text).strip()
    if len(line) > LONGEST or not (done := _DONE.fullmatch(line)):
        return None
    rest, account = without_account(done["rest"])
    dated, rest = _DAY.search(rest), _DAY.sub(" ", rest, 1)
    shares, rest = _SHARES.search(rest), _SHARES.sub("|", rest, 1)
    paid, rest = _PAID.search(rest), _PAID.sub("|", rest, 1)
    if not (shares and paid and (ticker := _company(" ".join(_FILLER.sub(" ", rest).split())))):
        return None
    try:
        quantity = COUNTED.get(shares["count"]) or exact_shares(read_number(shares["count"]))
        price, day = read_price(paid["price"], venue_of(ticker).currency), _day(dated) if dated else None
    except (Problem, ValueError):
        return None
    side = BUY if done["verb"].startswith(("샀", "매수")) else SELL
    return OwnTrade(
        ticker, side, quantity, price if paid["all"] or paid["worth"] else price * quantity, account, day
    )


def without_account(words: str) -> tuple[str, int | None]:
    """An account's whole name comes first. Then 토스 is 토스증권, and ISA the one account of that kind."""
    accounts = [each for each in records.load_accounts().values() if not each.closed]
    everyday = defaultdict(set)
    for each in accounts:
        short = each.label.removesuffix("증권").strip()
        for name in filter(None, (short, f"{short}증권", each.kind.label)):
            everyday[name].add(each.id)
    names = {name: min(ids) for name, ids in everyday.items() if len(ids) == 1}
    names |= {each.label: each.id for each in accounts}
    for name in sorted(names, key=len, reverse=True):
        named = re.compile(rf"(?<!\S){re.escape(name)}\s*(?:계좌)?(?:에서|에|으?로)\s", re.IGNORECASE)
        if named.search(words):
            return named.sub(" ", words, 1), names[name]
    return words, None


def _company(words: str) -> str | None:
    for name in dict.fromkeys([words, re.sub(r"(?:\s*주식)?[을를도]?$", "", words)]) if words else ():
        try:
            return listing.find(name).code
        except Problem:
            continue
    return None


def _day(found: re.Match[str]) -> date:
    today = clock.today()
    if found["word"]:
        return today - timedelta(days=DAYS_AGO[found["word"]])
    day = date(today.year, int(found["month"]), int(found["day"]))
    return day if day <= today else day.replace(year=today.year - 1)


def submit(trade: OwnTrade) -> Card:
    with locked_desk([trade.ticker]) as desk:
        return raise_on(desk, trade)


def raise_on(desk: Desk, trade: OwnTrade) -> Card:
    upkeep.tidy(desk)
    return raising.submit(desk, draft_of(desk, trade))


def draft_of(desk: Desk, trade: OwnTrade) -> Draft:
    ticker, amount = trade.ticker, trade.amount.rounded()
    if trade.quantity <= 0 or amount.units <= 0:
        raise Problem(Unbookable.NO_QUANTITY() if trade.quantity <= 0 else Unrecorded.NO_PRICE())
    is_etf = bool(listing.etfs([ticker]))
    account = _account(desk, trade, is_etf)
    fee, tax = _costs(desk, trade, account, is_etf)
    kind = EntryKind.BUY if trade.side is BUY else EntryKind.SELL
    posting = Posting(
        kind, ticker, trade.quantity, at=_moment(desk, trade, account), memo=trade.memo, account=account
    )
    if amount.currency is USD:
        posting = replace(posting, usd_amount=amount, usd_fee=fee, usd_tax=tax)
    else:
        posting = replace(posting, amount=amount.units, fee=fee.units, tax=tax.units)
    price = amount.part(1, trade.quantity)
    said = [
        f"직접 한 거래입니다. 1주 {price}, 수수료 {fee}{f', 세금 {tax}' if tax else ''}. 주문은 나가지 않습니다."
    ]
    if trade.fee is None:
        said.append("수수료는 계좌의 요율로 계산했습니다.")
    quote = desk.market.quotes.get(ticker)
    known = quote and (quote.own if quote.own.currency is price.currency else Money(quote.price))
    if known and known.currency is price.currency and moved_beyond(known.units, price.units, ODD_PCT):
        said.insert(0, f"최근 가격({known})과 많이 다릅니다. 1주의 가격이 맞는지 확인해 주세요.")
    is_new = trade.side is BUY and ticker not in desk.plans
    return Draft(
        Kind.ENTRY,
        Author.OWNER,
        "\n".join(said),
        "수량이나 가격이 증권사의 체결 내역과 다르거나, 이미 적은 거래라면 반려하세요.",
        anchors=_anchor(desk, trade),
        plans=(Plan(ticker, strategy=Strategy.THESIS, stop_loss_pct=None),) if is_new else (),
        postings=(posting,),
    )


def _account(desk: Desk, trade: OwnTrade, is_etf: bool) -> int:
    ticker = trade.ticker
    fitting = [
        each for each in desk.accounts.values() if not each.closed and trade.account in (None, each.id)
    ]
    if not fitting:
        raise Problem(Unbookable.NO_ACCOUNT())
    if trade.side is BUY:
        faults = [why_not_held(each, ticker, desk.name(ticker), is_etf) for each in fitting]
    else:
        held = [desk.book.of(each.id).position(ticker).quantity for each in fitting]
        faults = [Unbookable.NO_SHARES() if shares < trade.quantity else None for shares in held]
    if all(faults):
        raise Problem(faults[0])
    fitting = [each for each, fault in zip(fitting, faults, strict=True) if not fault]
    if len(fitting) > 1:
        raise Problem(Unrecorded.WHICH_ACCOUNT(names=", ".join(f"'{each.label}에서'" for each in fitting)))
    if fitting[0].mode.broker.has_api:
        raise Problem(Unrecorded.CONNECTED())
    return fitting[0].id


def _costs(desk: Desk, trade: OwnTrade, account: int, is_etf: bool) -> tuple[Money, Money]:
    ticker, amount, costs = trade.ticker, trade.amount, desk.costs.of(account)
    if any(each and each.currency is not amount.currency for each in (trade.fee, trade.tax)):
        raise Problem(Unrecorded.MIXED())
    fee = Money(costs.fee(ticker, amount.units)) if amount.currency is KRW else costs.usd_fee(ticker, amount)
    tax = costs.tax(ticker, amount.units, is_etf) if trade.side is SELL else 0
    return (
        Money(fee.units if trade.fee is None else trade.fee.units, amount.currency),
        Money(tax if trade.tax is None else trade.tax.units, amount.currency),
    )


def _moment(desk: Desk, trade: OwnTrade, account: int) -> datetime:
    if trade.day in (None, desk.today.day):
        return desk.now
    first = BookEntry.objects.filter(account=account).aggregate(at=Min("at"))["at"] or desk.now
    if trade.day < clock.day_of(first):
        raise Problem(Unrecorded.TOO_EARLY(day=clock.day_of(first)))
    # As in a broker's file, the day is the venue's own: New York opens on it only in the Korean night.
    at = clock.at(trade.day, 15)
    session = venue_of(trade.ticker).calendar(desk.market.calendar).session(trade.day)
    return max(first, at, session.opens if session else at)


def _anchor(desk: Desk, trade: OwnTrade) -> dict[str, Decimal]:
    """A stock bought with no target weight takes its weight as one, or a review would sell it again."""
    portfolio, amount = desk.portfolio(), trade.amount
    if trade.side is SELL or portfolio.anchor(trade.ticker) or not portfolio.equity:
        return {}
    won = amount.in_won(desk.rate) if desk.rate or amount.currency is KRW else 0
    weight = Decimal((portfolio.value(trade.ticker) + won) * 10_000 // portfolio.equity) / 100
    return {trade.ticker: min(weight, Decimal(100))}
