"""Existing holdings enter the book as one card."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from approvals import intake
from approvals.core.cards import UNDECIDED, Author, Card, Draft, Kind
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.terms import Plan, Strategy
from market.feed import current_feed
from market.files.holdings import Holding
from trading_room.imports.directory import enlist


def price_of(holding: Holding, prices: Mapping[str, int]) -> int:
    """With no known price, a holding counts at its cost."""
    return prices.get(holding.ticker) or max(1, round(holding.average_cost))


def weights(holdings: Sequence[Holding], prices: Mapping[str, int], equity: int) -> dict[str, Decimal]:
    """Each holding's percent of the account once they have joined `equity`."""
    values = {each.ticker: each.quantity * price_of(each, prices) for each in holdings}
    total = equity + sum(values.values())
    return {ticker: Decimal(value * 10_000 // total) / 100 for ticker, value in values.items()}


def raise_card(
    holdings: Sequence[Holding], reason: str, known_prices: Mapping[str, int] | None = None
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
    shares = weights(holdings, prices, portfolio.equity)
    return intake.submit(
        Draft(
            Kind.ENTRY,
            Author.OWNER,
            f"{reason} 주문은 나가지 않고 현금도 그대로입니다.",
            "수량이나 평균 단가가 증권사 잔고와 다르면 반려하세요.",
            anchors={ticker: share for ticker, share in shares.items() if not portfolio.anchor(ticker)},
            plans=tuple(Plan(each.ticker, strategy=Strategy.THESIS, stop_loss_pct=None) for each in holdings),
            postings=tuple(
                Posting(EntryKind.HOLDING, each.ticker, each.quantity, each.cost, price_of(each, prices))
                for each in holdings
            ),
            title=f"보유 종목 {len(holdings):,}개 들여오기",
        )
    )
