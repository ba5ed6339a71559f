"""Existing holdings enter the book as one card."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from msgspec.structs import replace

from approvals import intake
from approvals.core.cards import UNDECIDED, Author, Card, Draft, Kind
from installation import clock, wording
from installation.problems import Problem
from ledger import records
from ledger.book import EntryKind, Position
from ledger.brokers.protocol import Balance
from ledger.portfolio import Portfolio
from ledger.postings import Posting
from ledger.terms import FIRST_ACCOUNT, Plan, Strategy
from market.feed import current_feed
from market.files.holdings import Holding, Holdings
from market.money import NO_DOLLARS, Money, beside, rate_between
from market.sources.collect.levels import usd_krw
from market.view import MarketView
from trading_room.imports.directory import enlist

FROM_A_FILE = "파일에서 읽은 보유 종목입니다."


def price_of(holding: Holding, prices: Mapping[str, int]) -> int:
    """With no known price, a holding counts at its cost."""
    return prices.get(holding.ticker) or max(1, round(holding.average_cost))


def weights(holdings: Sequence[Holding], prices: Mapping[str, int], equity: int) -> dict[str, Decimal]:
    """Each holding's percent of the account once they have joined `equity`."""
    values = {each.ticker: round(each.quantity * price_of(each, prices)) for each in holdings}
    total = equity + sum(values.values()) or 1
    return {ticker: Decimal(value * 10_000 // total) / 100 for ticker, value in values.items()}


def prices_in_words(
    holdings: Sequence[Holding], usd_costs: Mapping[str, Money], prices: Mapping[str, int]
) -> list[tuple[str, str]]:
    """Each one's average cost and present price."""
    quoted, worded = MarketView(clock.now()).dated_prices([each.ticker for each in holdings]), []
    for each in holdings:
        held = Position(each.quantity, each.cost, usd_costs.get(each.ticker, NO_DOLLARS))
        price, known = quoted.get(each.ticker), prices.get(each.ticker)
        now = (
            beside(price.own, price.won)
            if price and price.won == known
            else wording.won(known)
            if known
            else ""
        )
        worded.append((beside(held.own_average, held.average_cost), now))
    return worded


def require_paper_account() -> None:
    if (account := records.load_account()) is None:
        raise Problem("아직 계좌가 없습니다. 대시보드에서 계좌를 먼저 만들어 주세요.")
    if account.broker.has_api:
        raise Problem("증권사에 연결한 계좌의 보유 종목은 파일이 아니라 증권사 잔고에서 가져옵니다.")


def todays_dollar_rate() -> Decimal | None:
    return records.latest_rate(MarketView(clock.now())) if clock.is_simulated() else usd_krw()


def not_yet_held(read: Holdings, portfolio: Portfolio) -> tuple[list[Holding], list[str]]:
    """What the card would bring in, and all that there is to say about the file."""
    new = [each for each in read.held if not portfolio.held(each.ticker)]
    if not new:
        raise Problem("모두 이미 장부에 있는 종목입니다. 수량을 고치려면 장부에서 입고나 출고를 적어 주세요.")
    notes = list(read.notes)
    for ticker, name, quantity, _ in read.held:
        if held := portfolio.held(ticker):
            notes.append(
                f"{name}: 이미 장부에 있어 건너뜁니다. (장부 {wording.shares(held)}, 파일 {wording.shares(quantity)})"
            )
        elif plan := portfolio.plans.get(ticker):
            notes.append(f"{name}: 이미 있는 계획({plan.strategy.label})과 그 손절 기준을 그대로 따릅니다.")
    return new, notes


def _posting(holding: Holding, price: int, usd_cost: Money) -> Posting:
    """Until a rate has been fetched, the one that a dollar cost was paid at stands in."""
    rate = rate_between(holding.cost, usd_cost) if usd_cost and not records.rate_on(clock.now()) else None
    return Posting(
        EntryKind.HOLDING,
        holding.ticker,
        holding.quantity,
        holding.cost,
        price,
        usd_amount=usd_cost,
        rate=rate,
    )


def _with_dollars(postings: Sequence[Posting], balance: Balance) -> Iterator[Posting]:
    """The broker's own dollar figures, and its dollar cash."""
    for posting in postings:
        held = balance.holdings[posting.ticker]
        yield replace(posting, usd_amount=held.usd_cost, usd_price=held.usd_price, rate=balance.usd_krw)
    if balance.dollars:
        yield Posting(EntryKind.DEPOSIT, usd_amount=balance.dollars, rate=balance.usd_krw, memo="시작 달러")


def raise_card(
    holdings: Sequence[Holding],
    reason: str,
    known_prices: Mapping[str, int] | None = None,
    balance: Balance | None = None,
    usd_costs: Mapping[str, Money] | None = None,
    account: int = FIRST_ACCOUNT,
) -> Card:
    """Each becomes a long-term plan at its present weight; a plan that has an anchor already keeps it."""
    tickers = {each.ticker for each in holdings}
    for card in intake.cards(statuses=UNDECIDED):
        if any(each.kind is EntryKind.HOLDING and each.ticker in tickers for each in card.draft.postings):
            raise Problem(
                f"같은 종목을 들여오는 {card.number}번 안건이 있습니다. 먼저 승인하거나 반려해 주세요."
            )
    enlist(holdings)
    current_feed().quotes(tickers)
    portfolio = intake.portfolio(tickers)
    prices = {**portfolio.prices, **(known_prices or {})}
    postings = [
        _posting(each, price_of(each, prices), (usd_costs or {}).get(each.ticker, NO_DOLLARS))
        for each in holdings
    ]
    dollars = balance.dollars.in_won(balance.usd_krw) if balance and balance.dollars else 0
    shares = weights(holdings, prices, portfolio.equity + dollars)
    return intake.submit(
        Draft(
            Kind.ENTRY,
            Author.OWNER,
            f"{reason} 주문은 나가지 않고 {'원화 ' if dollars else ''}현금도 그대로입니다.",
            "수량이나 평균 단가가 증권사 잔고와 다르면 반려하세요.",
            anchors={ticker: share for ticker, share in shares.items() if not portfolio.anchor(ticker)},
            plans=tuple(Plan(each.ticker, strategy=Strategy.THESIS, stop_loss_pct=None) for each in holdings),
            postings=tuple(
                replace(each, account=account)
                for each in (_with_dollars(postings, balance) if balance else postings)
            ),
            title=f"보유 종목 {len(holdings):,}개 들여오기" if holdings else "달러 예수금 들여오기",
        )
    )
