"""Puts a history's rows in order, and joins those that are halves of one event."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from installation.problems import Problem
from market.files.statement.model import EXCHANGES, KRW, USD, ZERO, Event, Kind, shown

HIGHEST_TAX = {Kind.SELL: Decimal("0.005"), Kind.DIVIDEND: Decimal("0.16"), Kind.INTEREST: Decimal("0.16")}
SPLIT_DAYS = 45  # a share may be halted for weeks between leaving and coming back


class Record(NamedTuple):
    moment: float
    events: list[Event]
    cash: dict[str, Decimal]  # what the row says was left
    is_split: bool


def assembled(records: list[Record], has_taxes: bool) -> tuple[list[Event], dict[str, Decimal]]:
    """The events, oldest first, and the cash at the end."""
    records = _oldest_first(records)
    events = [event for record in records for event in record.events]
    if not has_taxes:
        events = _with_taxes_from_balances(records)
    events = _joined_splits(
        events, {event.line for each in records if each.is_split for event in each.events}
    )
    days = [list(day) for _, day in groupby(events, lambda event: event.day)]
    held: dict[str, Decimal] = defaultdict(Decimal)
    events = [event for day in days for event in _buys_before_sales(_with_exchanges(day), held)]
    return events, {currency: left for record in records for currency, left in record.cash.items()}


def _oldest_first(records: list[Record]) -> list[Record]:
    """Rows of one moment keep the file's order, read from the bottom if the newest is on top."""
    steps: float = sum((a.moment < b.moment) - (a.moment > b.moment) for a, b in pairwise(records))
    if not steps and records:
        steps = records[-1].moment - records[0].moment or _follows(records) - _follows(records[::-1])
    return sorted(records[::-1] if steps < 0 else records, key=lambda record: record.moment)


def _follows(records: list[Record]) -> int:
    """How many rows leave the cash that the row before, and their own events, would have them leave."""
    return sum(
        after.cash[KRW] == before.cash[KRW] + sum(event.cash.get(KRW, ZERO) for event in after.events)
        for before, after in pairwise(records)
        if KRW in before.cash and KRW in after.cash
    )


def _with_taxes_from_balances(records: list[Record]) -> list[Event]:
    """A layout with no column for tax still shows it, as cash that did not arrive."""
    events: list[Event] = []
    start, before = 0, None
    for record in records:
        events += record.events
        if KRW not in record.cash:
            continue
        taxed = [
            at
            for at in range(start, len(events))
            if events[at].kind in HIGHEST_TAX and events[at].currency == KRW
        ]
        if before is not None and len({events[at].kind for at in taxed}) == 1:
            missing = before + sum(event.cash.get(KRW, ZERO) for event in events[start:]) - record.cash[KRW]
            total = sum(events[at].amount for at in taxed)
            if 0 < missing <= total * HIGHEST_TAX[events[taxed[0]].kind]:
                for at in filter(lambda at: events[at].amount, taxed):
                    share = round(missing * events[at].amount / total, 0)
                    missing, total = missing - share, total - events[at].amount
                    events[at] = replace(events[at], tax=events[at].tax + share)
        start, before = len(events), record.cash[KRW]
    return events


def _joined_splits(events: list[Event], split_lines: set[int]) -> list[Event]:
    """A split is the old shares going out and the new coming in, on one day unless its words say 분할."""
    waiting: dict[str, int] = {}
    joined: dict[int, Event] = dict(enumerate(events))
    for index, event in enumerate(events):
        if event.kind not in (Kind.SHARES_IN, Kind.SHARES_OUT):
            continue
        at = waiting.get(event.ticker, index)
        other, said = events[at], event.line in split_lines
        apart = (event.day - other.day).days if event.day and other.day else 0
        if (
            other.kind is event.kind
            or apart > (SPLIT_DAYS if said else 0)
            or not (said or _looks_split(event, other))
        ):
            waiting[event.ticker] = index
            continue
        del waiting[event.ticker], joined[at], joined[index]
        if change := event.shares + other.shares:
            new = event if event.kind is Kind.SHARES_IN else other
            joined[index] = Event(Kind.SPLIT, new.line, new.day, new.ticker, new.name, change, held=new.held)
    for event in joined.values():
        if event.line in split_lines and event.kind in (Kind.SHARES_IN, Kind.SHARES_OUT):
            raise Problem(
                f"{event.line}행 {event.name}: 분할·병합의 출고와 입고 중 한쪽만 있습니다. "
                "둘 다 든 기간으로 조회하거나 잔고 파일을 올려 주세요."
            )
    return [joined[index] for index in sorted(joined)]


def _looks_split(one: Event, other: Event) -> bool:
    """Shares that leave and come back at another price each, for the same cost, or at no price at all."""
    return not (one.amount and other.amount) or abs(one.amount - other.amount) <= one.amount / 100


def _with_exchanges(day: list[Event]) -> list[Event]:
    """Some brokers write an exchange's won and its dollars on two rows. Its rate serves the day's other rows."""
    won_halves = [event for event in day if event.kind in EXCHANGES and event.currency == KRW]
    events = []
    for event in day:
        if event.kind in EXCHANGES and event.currency == USD:
            half = next((each for each in won_halves if each.kind is event.kind), None)
            if half:
                won_halves.remove(half)
            won = half.amount if half else event.won or round(event.amount * (event.rate or 0), 0)
            event = _exchange(event, event.amount, won)
        events.append(event)
    events = [
        _exchange(each, round(each.amount / each.rate, 2) if each.rate else ZERO, each.amount)
        if each in won_halves
        else each
        for each in events
        if each in won_halves or each.kind not in EXCHANGES or each.currency == USD
    ]
    done = [each for each in events if each.kind in EXCHANGES and each.rate]
    if not done:
        return events
    rate = round(sum((each.rate or 0) * each.amount for each in done) / sum(each.amount for each in done), 4)
    return [replace(each, rate=rate) if each.currency == USD and not each.rate else each for each in events]


def _exchange(event: Event, dollars: Decimal, won: Decimal) -> Event:
    if not (dollars and won):
        raise Problem(
            f"{event.line}행: 환전의 원화와 달러 중 한쪽만 있습니다. 외화 내역도 함께 조회해 주세요."
        )
    return replace(event, currency=USD, amount=dollars, won=won, rate=event.rate or round(won / dollars, 4))


def _buys_before_sales(day: list[Event], held: dict[str, Decimal]) -> Iterator[Event]:
    """A day's rows may come in any order, so a sale of more than is held waits for that day's purchases."""
    waiting: dict[str, list[Event]] = defaultdict(list)
    for event in day:
        queue = waiting[event.ticker]
        queue.insert(0 if event.shares >= 0 else len(queue), event)
        while queue and (queue[0].shares >= 0 or held[event.ticker] + queue[0].shares >= 0):
            held[event.ticker] += queue[0].shares
            yield queue.pop(0)
    for queue in waiting.values():
        yield from queue


def identified(events: list[Event]) -> list[Event]:
    """Equal events of one day are numbered, so three equal fills stay three and a second file adds none."""
    seen: Counter[str] = Counter()
    result = []
    for event in events:
        what = f"{event.day}|{event.kind}|{event.ticker}|{shown(event.quantity)}|{event.currency}|{shown(event.amount)}"
        seen[what] += 1
        result.append(replace(event, id=hashlib.sha256(f"{what}|{seen[what]}".encode()).hexdigest()[:24]))
    return result
