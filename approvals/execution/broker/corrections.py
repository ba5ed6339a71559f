"""The card that brings the book into line with the broker."""

from collections.abc import Sequence
from decimal import Decimal

from approvals.chat import messages
from approvals.core import raising
from approvals.core.cards import UNDECIDED, Author, Card, Draft, Evidence, Kind, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from installation.problems import Problem
from installation.wording import won
from ledger.book import EntryKind
from ledger.brokers import differences
from ledger.brokers.differences import Difference, Explanation
from ledger.brokers.preferences import ReconciliationPreferences
from ledger.brokers.reading import Balance, BrokerOrder
from ledger.postings import Posting
from ledger.terms import Plan, Strategy
from market.models import Instrument
from market.sources.splits.rescaling import unresolved

SOURCE = Evidence("reconciliation", "증권사 잔고")


def pending(desk: Desk) -> list[Card]:
    return [
        card for card in desk.cards.values() if card.status in UNDECIDED and SOURCE in card.draft.evidence
    ]


def withdraw(desk: Desk) -> None:
    for card in pending(desk):
        note = "장부와 증권사 잔고의 차이가 없어졌거나 달라졌습니다."
        desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=note)


def name_unlisted(balance: Balance) -> None:
    holdings = balance.holdings.values()
    unlisted = [Instrument(code=each.ticker, name=each.name[:100]) for each in holdings if each.name]
    Instrument.objects.bulk_create(unlisted, ignore_conflicts=True)


def is_covered(desk: Desk, gap: Difference) -> bool:
    """Whether a card that the owner has yet to decide (ours, an import, a dividend) may settle the gap."""
    undecided = [card for card in desk.cards.values() if card.status in UNDECIDED]
    entries = [entry for card in undecided for entry in card.preview.entries]
    return bool(pending(desk)) or any(
        each.ticker in gap.shares or (each.cash and gap.cash) for each in entries
    )


def ask(desk: Desk, balance: Balance, outside: Sequence[BrokerOrder], allowance: int) -> None:
    gap = _without_splits(desk, balance)
    if not gap:
        return
    etfs = set(Instrument.objects.filter(code__in=gap.shares, is_etf=True).values_list("code", flat=True))
    explanation = Explanation(desk.portfolio(), balance, outside, desk.costs, etfs)
    postings = explanation.postings(gap, ReconciliationPreferences.load().fee_tolerance_pct, allowance)
    try:
        raising.submit(desk, _draft(desk, balance, gap, postings))
    except Problem as problem:
        lines = ["장부와 증권사 잔고가 다른데, 맞추는 안건을 만들지 못했습니다.", str(problem)]
        messages.fault("\n".join(lines + _figures(desk, balance, gap)), link="/book/")


def _without_splits(desk: Desk, balance: Balance) -> Difference:
    """A split has its own card, which also rescales prices. Booked as a transfer it would count twice."""
    gap = differences.between(desk.book, balance)
    shares = dict(gap.shares)
    splitting = {*unresolved(), *(ticker for ticker, plan in desk.plans.items() if plan.suspended)}
    for ticker in gap.shares:
        if ticker in splitting:
            del shares[ticker]
        elif differences.looks_like_split(desk.book.position(ticker), balance.holdings.get(ticker)):
            (figures,) = _figures(desk, balance, Difference({ticker: shares.pop(ticker)}, 0))
            text = f"{figures}\n매입 금액이 그대로여서 분할이나 병합으로 보입니다. 장부에 분할·병합으로 적어 주세요."
            messages.fault(text, link="/book/")
    return Difference(shares, gap.cash)


def _draft(desk: Desk, balance: Balance, gap: Difference, postings: list[Posting]) -> Draft:
    equity = balance.cash + sum(each.quantity * each.price for each in balance.holdings.values())
    newcomers = [
        holding
        for ticker, holding in balance.holdings.items()
        if not desk.book.position(ticker).quantity and not desk.portfolio().anchor(ticker)
    ]
    lines = ["장부와 증권사 잔고가 다릅니다. 승인하면 장부만 고치고, 주문은 나가지 않습니다."]
    lines += _figures(desk, balance, gap)
    if any(posting.kind is EntryKind.DEPOSIT for posting in postings):
        lines.append("늘어난 현금이 배당이라면, 반려하고 장부에서 배당으로 적어 주세요.")
    return Draft(
        Kind.ENTRY,
        Author.SYSTEM,
        "\n".join(lines),
        "증권사 앱의 잔고나 D+2 예수금이 이와 다르다면 승인하지 마세요.",
        anchors={each.ticker: _weight(each.quantity * each.price, equity) for each in newcomers},
        plans=tuple(Plan(each.ticker, strategy=Strategy.THESIS, stop_loss_pct=None) for each in newcomers),
        postings=tuple(postings),
        evidence=(SOURCE,),
        title="증권사 잔고에 장부 맞추기",
    )


def _weight(value: int, equity: int) -> Decimal:
    return Decimal(value * 100) / max(equity, value, 1)


def _figures(desk: Desk, balance: Balance, gap: Difference) -> list[str]:
    lines = [
        f"{desk.name(ticker)}: 장부 {(held := desk.book.position(ticker).quantity):,}주, 증권사 {held + more:,}주"
        for ticker, more in gap.shares.items()
    ]
    return [*lines, f"현금: 장부 {won(desk.book.cash)}, 증권사 {won(balance.cash)}"] if gap.cash else lines
