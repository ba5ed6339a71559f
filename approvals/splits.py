"""A suspected split suspends its ticker, and a card asks the owner, until it is booked or turned down.

A distribution or a rights issue suspends nothing.
"""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction

from django.db.models import Q

from approvals.chat import messages
from approvals.core import raising, upkeep
from approvals.core.cards import RULES_LABEL, UNDECIDED, Author, Card, Draft, Kind, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.execution.lock import locked_desk
from approvals.models import Proposal
from installation import clock
from installation.problems import Problem
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.postings import Posting, after_split
from ledger.records import load_book
from ledger.splits import in_every_account, suspend_only
from market import listing
from market.models import DailyBar
from market.money import Money
from market.quotes import Quotes
from market.sources.collect import daily
from market.sources.models import PriceBreak
from market.sources.splits import detection, rescaling

CATCH_UP_SECONDS = 10


def check(quotes: Quotes, also: Iterable[str] = ()) -> None:
    """Call it with fresh quotes before anything acts on them, and outside any transaction.

    `also` names what is not held, but may be bought on these quotes.
    """
    if clock.is_simulated():
        return
    # After downtime the last close is missing, and a split would look like a crash.
    daily.catch_up(
        [ticker for ticker in {*load_book().positions, *also} if ticker in quotes], CATCH_UP_SECONDS
    )
    detection.inspect_quotes(quotes)
    attend()


def attend() -> None:
    """Bring suspensions and cards into line with the recorded breaks."""
    pending = PriceBreak.objects.filter(Q(state=PriceBreak.State.OPEN) | Q(card_number__isnull=False))
    if not (tickers := set(pending.values_list("ticker", flat=True))):
        return
    with locked_desk(tickers) as desk:
        upkeep.tidy(desk)
        for found in pending.order_by("last_day"):
            _attend_to(desk, found)
        suspend_only(rescaling.unresolved())


def _attend_to(desk: Desk, found: PriceBreak) -> None:
    card, etf = _card_for(desk, found), bool(listing.etfs([found.ticker]))
    ratio = detection.likely_ratio(found.last_close, found.base_price)
    if found.state != PriceBreak.State.OPEN:
        _withdraw(desk, card, "분할·병합이 이미 장부에 적혔습니다.")
        found.card_number = None
    elif card and card.status in (Status.REJECTED, Status.WITHDRAWN):
        found.state, found.card_number = PriceBreak.State.DISMISSED, None
    elif not (detection.changes_share_count(found, etf) or _was_booked_ahead(desk, found)):
        _withdraw(desk, card, "분할이 아니라 분배락이나 권리락으로 보입니다.")
        found.state, found.card_number = PriceBreak.State.DISMISSED, None
        _explain_adjustment(desk, found, etf)
    elif found.ticker not in {*desk.plans, *desk.book.positions} or _was_booked_ahead(desk, found):
        rescaling.apply(found.ticker, ratio)
        return
    elif not card or card.number not in [each.number for each in desk.open_cards()]:
        # Stops are off meanwhile, so the question may not lapse quietly.
        with suppress(Problem):  # an order is under way: ask once it has ended
            found.card_number = raising.submit(desk, _draft(desk, found, ratio)).number
            _withdraw(desk, card, f"{found.card_number}번으로 다시 묻습니다.")
    found.save()
    if found.state == PriceBreak.State.OPEN:
        _ring_for_stop(desk, found)


def _ring_for_stop(desk: Desk, found: PriceBreak) -> None:
    plan = desk.plans.get(found.ticker)
    if not (plan and plan.stop_loss_pct and found.ticker in desk.book.positions):
        return
    number = found.card_number
    asking = f"{number}번 안건을" if number else "진행 중인 주문이 끝난 뒤 올라오는 안건을"
    # A reversed split suspends the stop again, and rings again.
    entries = BookEntry.objects.filter(ticker=found.ticker, kind=EntryKind.SPLIT).count()
    messages.fault(
        f"{desk.name(found.ticker)} 손절 감시를 멈췄습니다. {_difference(found)} "
        f"분할·병합인지 확인이 필요합니다. {asking} 승인하거나 반려하면 다시 감시합니다.",
        key=f"stop-suspended:{found.pk}:{entries}",
        link=f"/cards/{number}/" if number else "",
    )


def _explain_adjustment(desk: Desk, found: PriceBreak, etf: bool) -> None:
    if found.ticker not in desk.book.positions:
        return
    cause = (
        "분배락으로 보입니다."
        if etf
        else "권리락으로 보입니다. 무상증자나 주식 배당으로 주식 수가 늘면 장부 화면에서 분할로 적어 주세요."
    )
    messages.note(
        f"{desk.name(found.ticker)}: {_difference(found)} {cause} 수량과 손절가는 그대로입니다.",
        key=f"base-price:{found.pk}",
        link=f"/stocks/{found.ticker}/",
    )


def _difference(found: PriceBreak) -> str:
    day, base, close = found.last_day, Money(found.base_price), Money(found.last_close)
    bar = DailyBar.objects.filter(ticker=found.ticker, day=day).exclude(usd_close=None).first()
    if bar:  # both are at that day's rate
        base, close = (Money.dollars(f"{each.units / bar.rate:.2f}") for each in (base, close))
        return f"기준가 {base}가 {day.month}월 {day.day}일 종가 {close}와 다릅니다."
    return f"기준가 {base}이 {day.month}월 {day.day}일 종가 {close}과 다릅니다."


def _card_for(desk: Desk, found: PriceBreak) -> Card | None:
    """The card raised for it, or that card's last successor."""
    card, number = None, found.card_number
    while number:
        card = desk.cards.get(number) or Proposal.objects.get(number=number).card
        number = card.successor
    return card


def _withdraw(desk: Desk, card: Card | None, why: str) -> None:
    if card and card.status in UNDECIDED and card.number in desk.cards:
        desk.change_card(card, Action.WITHDRAWN, status=Status.WITHDRAWN, note=why)


def _was_booked_ahead(desk: Desk, found: PriceBreak) -> bool:
    splits = BookEntry.objects.filter(kind=EntryKind.SPLIT, ticker=found.ticker, reverses=None)
    splits = splits.exclude(account__in=desk.book.apart)
    return splits.filter(at__gte=clock.at(found.last_day)).exclude(version__in=desk.book.undone).exists()


def _draft(desk: Desk, found: PriceBreak, ratio: Fraction) -> Draft:
    name, old, new = desk.name(found.ticker), ratio.denominator, ratio.numerator
    held = desk.book.position(found.ticker).quantity
    fraction = Fraction(held) * ratio - Fraction(after_split(held, new, old))
    # A real broker pays for a fraction weeks later, and reconciliation books it then.
    paid = int(fraction * found.last_close / ratio) if desk.standing.mode.broker.fills_at_once else 0
    change = f"{old}주 → {new}주"
    cause = "분할이나 무상증자로" if new > old else "병합이나 감자로"
    return Draft(
        Kind.ENTRY,
        Author.SYSTEM,
        f"{_difference(found)} {change} {cause} 보입니다.\n"
        "승인하면 수량, 지난 차트, 목표가를 이 비율로 고칩니다. "
        "그때까지 이 종목의 신호, 손절, 알림은 멈춥니다.",
        "비율은 가격으로 추정한 것이니 공시와 맞춰 보세요. "
        "비율이 다르면 장부 화면에서 분할을 직접 적고, 유상증자처럼 주식 수가 그대로라면 반려하세요.",
        postings=in_every_account(
            Posting(EntryKind.SPLIT, found.ticker, amount=paid, new_shares=new, old_shares=old, memo=change),
            desk.book,
        ),
        model=RULES_LABEL,
        title=f"{name} {'분할' if new > old else '병합'} {change}",
    )
