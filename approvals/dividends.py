"""Dividends that have fallen due are put to the owner, together and once."""

from contextlib import suppress
from datetime import datetime, timedelta

from msgspec.structs import replace

from approvals.core import raising, upkeep
from approvals.core.cards import RULES_LABEL, UNDECIDED, Author, Card, Draft, Kind, Status
from approvals.core.desk import Desk
from approvals.execution.lock import locked_desk
from approvals.models import Proposal
from installation import clock, wording
from installation.problems import Problem
from ledger import dividends, records
from ledger.dividends import LOOK_BACK, Earned
from ledger.performance.scales import standing_entries
from ledger.postings import FROM_BALANCE, PAID_WITHIN, Posting
from market.money import USD

ASK_AGAIN_AFTER = timedelta(days=7)  # a card that expired unanswered


def attend() -> list[Card]:
    if not (due := _due(clock.now())):
        return []
    raised = []
    with locked_desk({each.ticker for each in due}) as desk:
        upkeep.tidy(desk)
        busy = {order.ticker for order in desk.active_orders()}
        due = [each for each in _due(desk.now) if each.ticker not in busy]
        for account in sorted({each.account for each in due}):
            with suppress(Problem):  # no rate for its dollars yet: the next run asks
                raised.append(raising.submit(desk, _draft(desk, [e for e in due if e.account == account])))
    return raised


def _due(now: datetime) -> list[Earned]:
    """An account with an API gets none: its broker's balance shows the cash, and reconciliation books that."""
    accounts = records.load_accounts()
    due = [
        each
        for each in dividends.unbooked(now)
        if clock.at(each.due, 9) <= now and not accounts[each.account].mode.broker.has_api
    ]
    if not due:
        return []
    asked = {
        (posting.account, posting.ticker, posting.memo)
        for row in Proposal.objects.filter(
            kind=Kind.ENTRY, author=Author.SYSTEM, raised_at__gte=now - LOOK_BACK - PAID_WITHIN
        ).exclude(status=Status.REPLACED)
        if row.status not in {Status.EXPIRED, *UNDECIDED} or row.expires_at > now - ASK_AGAIN_AFTER
        for posting in row.card.draft.postings
    }
    # Cash that was set to a broker's balance has in it all that was paid before.
    settings = standing_entries().filter(memo=FROM_BALANCE, ticker="").order_by("at")
    set_at = dict(settings.values_list("account", "at"))
    return [
        each
        for each in due
        if (each.account, each.ticker, each.memo) not in asked
        and not (
            each.account in set_at
            and each.due <= clock.day_of(set_at[each.account])
            and not _in_dollars(each)
        )
    ]


def _in_dollars(earned: Earned) -> bool:
    return earned.net.currency is USD


def _posting(desk: Desk, earned: Earned) -> Posting:
    at = clock.at(earned.due, 9)
    rate = (desk.rate_on(at) or desk.rate) if _in_dollars(earned) else None
    return replace(earned.posting, at=at, missing_at=desk.book.version, rate=rate)


def _draft(desk: Desk, due: list[Earned]) -> Draft:
    account, first = desk.accounts[due[0].account], due[0]
    lines = [
        f"{desk.name(each.ticker)}: {each.ex_day.month}월 {each.ex_day.day}일 배당락, {wording.shares(each.shares)} × "
        + (f"${each.per_share:,f}" if _in_dollars(each) else f"{each.per_share:,f}원")
        + f" = {each.gross}, "
        + (f"세금 {each.tax}" if each.tax else "원천징수 없음")
        for each in due
    ]
    doubt = "지급일은 어림한 것입니다. 증권사에 들어온 뒤에 승인하고, 금액이 다르면 반려한 뒤 장부에 직접 적으세요."
    if account.mode.broker.fills_at_once:
        doubt = "가상 계좌는 배당락일에 받은 것으로 적습니다. 주당 금액이 공시와 다르면 반려하세요."
    what = f"{desk.name(first.ticker)} 배당 {first.net}" if len(due) == 1 else f"배당 {len(due)}건"
    return Draft(
        Kind.ENTRY,
        Author.SYSTEM,
        "\n".join(lines),
        doubt,
        postings=tuple(_posting(desk, each) for each in due),
        model=RULES_LABEL,
        title=f"{account.name} {what}".strip(),
    )
