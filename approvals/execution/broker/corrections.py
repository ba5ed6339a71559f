"""The card that brings the book into line with the broker."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Max, QuerySet, Sum
from django.db.models.functions import Abs
from msgspec.structs import replace

from approvals import entries
from approvals.chat import messages
from approvals.core import raising
from approvals.core.cards import UNDECIDED, Author, Card, Draft, Evidence, Kind, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.models import Proposal
from installation.problems import Problem
from installation.wording import won
from ledger import dividends
from ledger.book import Book, EntryKind
from ledger.brokers import differences
from ledger.brokers.differences import Difference, Explanation
from ledger.brokers.preferences import ReconciliationPreferences
from ledger.brokers.reading import Balance, BrokerOrder
from ledger.brokers.receipts import dividends_in
from ledger.brokers.registry import connected_id
from ledger.brokers.snapshot import Snapshot
from ledger.models import BookEntry
from ledger.performance.scales import standing_entries
from ledger.postings import Basis, Posting
from ledger.terms import ZERO, Plan, Strategy
from market.models import Instrument
from market.money import NO_DOLLARS, Money
from market.sources.splits.rescaling import unresolved
from market.venues import venue_of

SOURCE = Evidence("reconciliation", "증권사 잔고")
CHANGED = "장부와 증권사 잔고의 차이가 없어졌거나 달라졌습니다."
RECENT = timedelta(days=7)  # how long after a fill its fees and tax may show in the cash


class Fees(NamedTuple):
    """Of our own recent fills."""

    allowance: int  # how much more cash another fee schedule could explain
    card: int  # of the newest
    unsettled_turnover: int  # since a difference was last booked
    dollar_allowance: Money = NO_DOLLARS  # the same two for fills in dollars
    dollar_card: int = 0


def recent_fees(now: datetime) -> Fees:
    every = BookEntry.objects.filter(account=connected_id(), order__isnull=False, at__gte=now - RECENT)
    fills, abroad = every.filter(usd_cash=0), every.exclude(usd_cash=0)
    turnover = Sum(Abs("cash"), default=0)
    totals = fills.aggregate(turnover=turnover, card=Max("proposal", default=0))
    adjustments = _own_entries().filter(kind=EntryKind.ADJUSTMENT)
    booked = adjustments.filter(usd_cash=0)
    used = booked.filter(proposal__in=fills.values("proposal")).aggregate(won=turnover)["won"]
    settled = booked.aggregate(last=Max("version", default=0))["last"]
    unsettled = fills.filter(version__gt=settled).aggregate(won=turnover)["won"]
    allowed = differences.fee_allowance(
        totals["turnover"], ReconciliationPreferences.load().fee_tolerance_pct
    )
    dollars = differences.dollar_fee_allowance(_dollars_moved(abroad))
    dollars -= _dollars_moved(adjustments.filter(proposal__in=abroad.values("proposal")))
    newest = abroad.aggregate(card=Max("proposal", default=0))["card"]
    return Fees(max(0, allowed - used), totals["card"], unsettled, max(NO_DOLLARS, dollars), newest)


def last_to_spend_dollars() -> int:
    """The card that an exchange by the broker is booked to, however long ago it was."""
    spent = _own_entries().filter(usd_cash__lt=0).exclude(kind=EntryKind.EXCHANGE)
    return int(spent.aggregate(card=Max("proposal", default=0))["card"])


def dollars_owed(book: Book, now: datetime) -> Money:
    """What recent buys lacked and no exchange has made up. A sale since then settles too late to pay for them."""
    recent = _own_entries().filter(at__gte=now - RECENT).exclude(usd_cash=0).order_by("-version")
    lowest = held = own_book(book).dollars
    for kind, moved in recent.values_list("kind", "usd_cash"):
        if kind != EntryKind.EXCHANGE or moved.units < 0:
            lowest = min(lowest, held := held - moved)
    return -lowest


def _dollars_moved(rows: QuerySet[BookEntry]) -> Money:
    return sum(map(abs, rows.values_list("usd_cash", flat=True)), NO_DOLLARS)


def _own_entries() -> QuerySet[BookEntry]:
    return standing_entries().filter(account=connected_id())


def own_book(book: Book) -> Book:
    """The part of the book that the broker holds."""
    return book.of(connected_id())


def difference(book: Book, balance: Balance) -> Difference:
    rows = BookEntry.objects.filter(account=connected_id(), kind=EntryKind.WRITE_OFF).values_list("ticker")
    written_off = {ticker: -shares for ticker, shares in rows.annotate(Sum("quantity"))}
    return differences.between(own_book(book), balance, written_off)


def is_dividend(desk: Desk, gap: Difference) -> bool:
    """A small one would otherwise pass for a fee difference."""
    gains = [each for each in (Money(gap.cash), gap.dollars) if each.units > 0]
    awaited = dividends.awaited(connected_id(), desk.now) if gains else []
    return any(dividends_in(each, Money(0, each.currency), awaited) for each in gains)


def is_correction(card: Card) -> bool:
    return SOURCE in card.draft.evidence


def pending(desk: Desk) -> list[Card]:
    return [card for card in desk.cards.values() if card.status in UNDECIDED and is_correction(card)]


def withdraw(desk: Desk) -> None:
    for card in pending(desk):
        desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=CHANGED)


def still_holds(desk: Desk, card: Card, balance: Balance) -> bool:
    booked, gap = differences.settled_by(card.draft.postings), _without_splits(desk, balance)
    return (booked.shares, booked.cash) == (gap.shares, gap.cash) and (
        balance.dollars is None or booked.dollars == gap.dollars
    )


def name_unlisted(balance: Balance) -> None:
    """The broker's word on a held share's exchange lets it be sold before any listing has loaded."""
    holdings = balance.holdings.values()
    unlisted = [Instrument(code=each.ticker, name=each.name[:100]) for each in holdings if each.name]
    for share in unlisted:
        share.market = venue_of(share.code).market or share.market
    Instrument.objects.bulk_create(unlisted, ignore_conflicts=True)
    for each in holdings:
        if each.exchange:
            Instrument.objects.filter(code=each.ticker, exchange="").update(exchange=each.exchange)


def is_covered(desk: Desk, gap: Difference) -> bool:
    """Whether a card that the owner has yet to decide (ours, an import, a dividend) may settle the gap."""
    # A split's card can wait for days, and the rest of the gap must keep its dates meanwhile.
    suspected = _suspected(desk)
    gap = Difference({t: more for t, more in gap.shares.items() if t not in suspected}, gap.cash) or gap
    undecided = [card for card in desk.cards.values() if card.status in UNDECIDED]
    account = connected_id()
    booking = [entry for card in undecided for entry in card.preview.entries if entry.account == account]
    return bool(pending(desk)) or any(
        each.ticker in gap.shares or (each.won_cash and gap.cash) or (each.usd_cash and gap.dollars)
        for each in booking
    )


def ask(
    desk: Desk, balance: Balance, outside: Sequence[BrokerOrder], allowance: int, seen: Snapshot | None = None
) -> None:
    whole, gap = difference(desk.book, balance), _without_splits(desk, balance)
    splitting = whole.shares.keys() - gap.shares.keys()
    for ticker in sorted(splitting - _suspected(desk)):
        (figures,) = _figures(desk, balance, Difference({ticker: whole.shares[ticker]}, 0))
        text = (
            f"{figures}\n매입 금액이 그대로여서 분할이나 병합으로 보입니다. 장부에 분할·병합으로 적어 주세요."
        )
        messages.fault(text, link="/book/")
    # Until the split is booked, the cash of that stock's trades would pass for a deposit or withdrawal.
    if not gap or any(fill.ticker in splitting for fill in outside):
        return
    tolerance = ReconciliationPreferences.load().fee_tolerance_pct
    postings = explanation(desk, balance, outside, seen).postings(gap, tolerance, allowance)
    account = connected_id()
    postings = [replace(each, account=account) for each in postings]
    try:
        raising.submit(desk, _draft(desk, balance, gap, postings))
    except Problem as problem:
        lines = ["장부와 증권사 잔고가 다른데, 맞추는 안건을 만들지 못했습니다.", str(problem)]
        messages.fault("\n".join(lines + _figures(desk, balance, gap)), link="/book/")


def explanation(
    desk: Desk, balance: Balance, outside: Sequence[BrokerOrder], seen: Snapshot | None
) -> Explanation:
    seen_at, agreed_at = (seen.first_seen_at, seen.agreed_at) if seen else (None, None)
    recent = _own_entries().filter(at__gte=desk.now - RECENT)
    sales = list(recent.filter(kind=EntryKind.SELL, order__isnull=False, usd_cash=0))
    awaited = dividends.awaited(connected_id(), desk.now)
    tickers = {*(fill.ticker for fill in outside), *(sale.ticker for sale in sales)}
    tickers |= {each.ticker for each in awaited}
    etfs = set(Instrument.objects.filter(code__in=tickers, is_etf=True).values_list("code", flat=True))
    taxed = recent.filter(kind=EntryKind.TAX).aggregate(last=Max("version", default=0))["last"]
    gains: dict[str, int] = {}
    for sale in sales:
        if sale.ticker in etfs and sale.version > taxed:
            gains[sale.ticker] = gains.get(sale.ticker, 0) + max(0, sale.entry.realised + sale.fee)
    splits = _own_entries().filter(kind=EntryKind.SPLIT, at__gte=agreed_at or desk.now).order_by("version")
    fees = recent_fees(desk.now)
    return Explanation(
        replace(desk.portfolio(), book=own_book(desk.book), rate=desk.rate or desk.book.rate),
        balance,
        outside,
        desk.costs,
        etfs,
        seen_at or desk.now,
        agreed_at,
        _earlier_postings(agreed_at),
        {row.ticker: (row.at, entries.booked_ratio(row)) for row in splits},
        gains,
        fees.unsettled_turnover,
        fees.dollar_allowance,
        awaited,
    )


def _earlier_postings(agreed_at: datetime | None) -> list[Posting]:
    """What the last card about this difference found. The next one keeps its dates and the owner's choices."""
    rows = Proposal.objects.filter(kind=Kind.ENTRY, author=Author.SYSTEM).order_by("-number")
    rows = rows.filter(raised_at__gt=agreed_at) if agreed_at else rows
    last = next((card for row in rows.iterator() if is_correction(card := row.card)), None)
    if last is None or last.applied:
        return []
    postings = list(last.draft.postings)
    since = BookEntry.objects.filter(
        account=connected_id(), version__gt=last.preview.book_version, order=None
    )
    if since.exclude(usd_cash=0).exists():  # booked by hand meanwhile
        postings = [each for each in postings if not each.usd_cash]
    for cash in since.filter(usd_cash=0).exclude(cash=0).values_list("cash", flat=True):
        guessed = [each for each in postings if each.basis is not Basis.LISTED and each.cash / cash >= 1]
        if same := [each for each in guessed if each.cash == cash]:
            postings.remove(same[0])
        elif merged := [each for each in guessed if _is_round_without(each, cash)]:
            postings[postings.index(merged[0])] = replace(merged[0], amount=merged[0].amount - abs(cash))
    return postings


def _is_round_without(posting: Posting, cash: int) -> bool:
    """As when a dividend and a deposit arrived in one night, and the owner has booked the dividend."""
    unit = differences.ROUND_SUMS[-1]
    is_cash = posting.basis is Basis.UNEXPLAINED and not posting.quantity
    return is_cash and bool(cash % unit) and not (posting.cash - cash) % unit


def _suspected(desk: Desk) -> set[str]:
    return {*unresolved(), *(ticker for ticker, plan in desk.plans.items() if plan.suspended)}


def _without_splits(desk: Desk, balance: Balance) -> Difference:
    """A split has its own card, which also rescales prices. Booked as a transfer it would count twice."""
    gap, suspected = difference(desk.book, balance), _suspected(desk)
    shares = {
        ticker: more
        for ticker, more in gap.shares.items()
        if ticker not in suspected
        and not differences.looks_like_split(
            own_book(desk.book).position(ticker), balance.holdings.get(ticker)
        )
    }
    return Difference(shares, gap.cash, gap.dollars)


def _draft(desk: Desk, balance: Balance, gap: Difference, postings: list[Posting]) -> Draft:
    portfolio, own = desk.portfolio(), own_book(desk.book)
    elsewhere = portfolio.equity - replace(portfolio, book=own, rate=portfolio.rate or desk.book.rate).equity
    dollars = balance.dollars.in_won(balance.usd_krw) if balance.dollars and balance.usd_krw else 0
    equity = (
        elsewhere
        + balance.cash
        + dollars
        + sum(each.quantity * each.price for each in balance.holdings.values())
    )
    newcomers = [
        holding
        for ticker, holding in balance.holdings.items()
        if ticker in gap.shares
        and not desk.book.position(ticker).quantity
        and not desk.portfolio().anchor(ticker)
    ]
    gone = [each.ticker for each in postings if each.kind is EntryKind.WRITE_OFF]
    lines = ["장부와 증권사 잔고가 다릅니다. 승인하면 장부만 고치고, 주문은 나가지 않습니다."]
    lines += _figures(desk, balance, gap)
    lines += _about_dividends(desk, postings)
    if any(posting.basis is Basis.UNEXPLAINED and (posting.cash or posting.usd_cash) for posting in postings):
        lines.append("입출금은 수익률에 들어가지 않고, 배당·이자·수수료·세금은 들어갑니다.")
    return Draft(
        Kind.ENTRY,
        Author.SYSTEM,
        "\n".join(lines),
        "증권사 앱의 잔고나 D+2 예수금이 이와 다르다면 승인하지 마세요.",
        anchors={each.ticker: _weight(each.quantity * each.price, equity) for each in newcomers}
        | {
            ticker: ZERO
            for ticker in gone
            if ticker not in balance.holdings and desk.book.position(ticker) == own.position(ticker)
        },
        plans=tuple(Plan(each.ticker, strategy=Strategy.THESIS, stop_loss_pct=None) for each in newcomers),
        postings=tuple(postings),
        evidence=(SOURCE,),
        title="증권사 잔고에 장부 맞추기",
    )


def _about_dividends(desk: Desk, postings: list[Posting]) -> list[str]:
    """An ETF's that came with less tax than expected may have other cash in it, so the card says how much."""
    if not (paid := [each for each in postings if each.kind is EntryKind.DIVIDEND]):
        return []
    expected = {(each.ticker, each.memo): each.amount for each in dividends.awaited(connected_id(), desk.now)}
    return [
        f"늘어난 현금 가운데 {won(each.amount)}을 {desk.name(each.ticker)}의 배당금으로 보았습니다. "
        f"예상보다 {won(more)} 많은 것은 세금을 덜 뗀 것으로 추정했으니, 증권사 내역과 견줘 주세요."
        if (more := each.amount - expected[each.ticker, each.memo])
        else f"늘어난 현금에 {desk.name(each.ticker)}의 배당금과 맞는 금액이 있습니다."
        for each in paid
        if (each.ticker, each.memo) in expected
    ]


def _weight(value: int, equity: int) -> Decimal:
    return Decimal(value * 100) / max(equity, value, 1)


def _figures(desk: Desk, balance: Balance, gap: Difference) -> list[str]:
    book = own_book(desk.book)
    lines = [
        f"{desk.name(ticker)}: 장부 {(held := book.position(ticker).quantity):,}주, 증권사 {int(held) + more:,}주"
        for ticker, more in gap.shares.items()
    ]
    lines += [f"현금: 장부 {won(book.cash)}, 증권사 {won(balance.cash)}"] if gap.cash else []
    return [*lines, f"달러: 장부 {book.dollars}, 증권사 {balance.dollars}"] if gap.dollars else lines
