"""Years of back-dated life for a staged demo, copied from the demo's own rows.

A trading day has 4 fills, 40 each of chat messages, scan signals, scout posts and model calls, and 12 scores.
The fills are spread over three accounts. Each gets a deposit every month, and the last also trades US shares in dollars.
"""

import json
import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import reduce
from itertools import cycle, islice
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model, QuerySet
from msgspec.structs import asdict

from agents.llm.models import ModelCall
from agents.llm.outcomes import Outcome
from agents.manager.models import Discovery, Document, EarningsNote, Memo, Review
from agents.models import LogLine, SignalRow
from agents.reports import schedule, scores
from agents.reports.models import Report, Score
from agents.scout import models as scout
from approvals import door, intake
from approvals.execution.opening import add_account
from approvals.models import Message, OrderRow, Proposal
from benchmarks.pages.copies import Row, insert, next_number
from installation import clock
from ledger.book import Book, Entry, EntryKind, exchange
from ledger.models import Account, AnchorOverride, BookEntry, PlanRow, SellBlock, UniverseMember
from ledger.performance import valuations
from ledger.terms import AccountKind, Mode
from market import models as market
from market.calendar import Calendar
from market.money import NO_DOLLARS, Money
from trading_room.demo.abroad import LUMEN, ORCA

FILLS_A_DAY, LINES_A_DAY, SCORES_A_DAY = 4, 40, 12
TRADED = 40  # of the added stocks; the rest are only watched
BAR_DAYS = 15
BUSIEST = "800000"
ACCOUNTS, ABROAD, RATE = (1, 2, 3), (ORCA, LUMEN), Decimal(1_385)
Days = Sequence[date]
Kind = TypeVar("Kind", bound=Model)


def days_before(opened_at: datetime, count: int) -> Days:
    eve = opened_at.date() - timedelta(days=1)
    return [session.day for session in Calendar().sessions(eve - timedelta(days=2 * count), eve)][-count:]


def add_accounts() -> None:
    """Play money is never held beside real money, so the demo's account is taken for a real one."""
    Account.objects.update(mode=Mode.TRACKED, name="국내")
    add_account("ISA", AccountKind.ISA)
    add_account("해외")


def add_standing_orders() -> None:
    """A stop for each holding that has a stop price."""
    card = intake.submit(intake.protection())
    with door.deciding([card.number]) as desk:
        door.approve(desk, {card.number: 1}, "web")


@transaction.atomic
def add_history(days: Days, plans: int) -> None:
    """Bring the plans up to that many, and fill days on which nothing has happened yet."""
    _add_stocks(plans - PlanRow.objects.count())
    stocks = list(PlanRow.objects.filter(ticker__startswith="8").order_by("pk").values_list("pk", flat=True))
    traded = stocks[:TRADED]
    _add_prices(days, stocks)
    cards = _add_trades(days, traded)
    _add_dollars(days, cards[0])
    _add_talk(days, traded, cards)
    _add_scouting(days, stocks)
    _add_opinions(days, traded)
    _add_results(days)


def _spread(days: Days, a_day: float, tickers: Sequence[str]) -> Iterator[tuple[datetime, str]]:
    """Moments in session, oldest first, each with a ticker in turn."""
    for index, ticker in zip(range(math.ceil(len(days) * a_day)), cycle(tickers)):
        day, part = divmod(index / a_day, 1)
        yield clock.at(days[int(day)], 9) + timedelta(minutes=round(part * 380)), ticker


def _price(day: date) -> int:
    return 30_000 + round(60 * math.sin(day.toordinal() / 90)) * 50


def _newest(model: type[Kind], **where: object) -> Kind:
    return model._default_manager.filter(**where).latest("pk")


def _add_stocks(count: int) -> None:
    model = PlanRow.objects.exclude(ticker__startswith="8").earliest("pk")
    known = PlanRow.objects.filter(ticker__startswith="8").count()
    codes = {f"8{number:04}0": number for number in range(known, known + count)}
    insert(_newest(market.Instrument, pk=model.pk), ({"code": c, "name": f"회사{codes[c]}"} for c in codes))
    insert(model, ({"ticker": code, "anchor": int(codes[code] < TRADED)} for code in codes))
    insert(_newest(UniverseMember), ({"ticker": code} for code in codes))
    for table, kept in ((market.StoredQuote, 1), (market.BarDay, BAR_DAYS), (market.Statement, 16)):
        for row in table._default_manager.filter(ticker=model.pk).order_by("-pk")[:kept]:
            insert(row, ({"ticker": code} for code in codes))


def _add_prices(days: Days, stocks: list[str]) -> None:
    """Prices run on to the present, so that what was bought back then is valued today."""
    for symbol in (market.USD_KRW, *market.US_INDICES):
        _reach_back(market.Level.objects.filter(symbol=symbol), days)
    for ticker in ABROAD:
        _reach_back(market.DailyBar.objects.filter(ticker=ticker), days)
    indexed = _reach_back(market.Level.objects.filter(symbol="KOSPI"), days)
    every_day = sorted({*days, *(day for day in indexed if day >= days[0])})
    stored = set(market.DailyBar.objects.filter(ticker__in=stocks).values_list("ticker", "day"))
    for day in every_day:
        bar = market.DailyBar(0, "", day, *[_price(day)] * 4, 100_000)
        insert(bar, ({"ticker": ticker} for ticker in stocks if (ticker, day) not in stored))
    for table in (market.Ratio, market.Flow):
        insert(_newest(table), ({"ticker": ticker, "day": day} for day in days for ticker in stocks[:TRADED]))
    insert(
        _newest(market.NewsItem), ({"when": at, "ticker": t} for at, t in _spread(days, 20, stocks[:TRADED]))
    )


def _reach_back(series: QuerySet[Any], days: Days) -> set[date]:
    """Copy its oldest row to the days that it lacks. Returns the days that it had."""
    had = set(series.values_list("day", flat=True))
    insert(series.earliest("day"), ({"day": day} for day in days if day not in had))
    return had


def _add_cards(template: Proposal, moments: list[tuple[datetime, str]]) -> tuple[list[int], list[int]]:
    """The cards' numbers, and their owner's decisions."""
    text, (named,) = json.dumps(template.content), template.card.draft.tickers
    contents = [
        json.loads(text.replace(named, ticker))
        | {"number": number}
        | dict.fromkeys(("raised_at", "asked_at", "expires_at"), at.isoformat())
        for number, (at, ticker) in enumerate(moments, next_number(Proposal))
    ]
    cards = list(zip(moments, contents, strict=True))
    numbers = insert(template, ({"when": at, "tickers": f" {t} ", "content": c} for (at, t), c in cards))
    rulings: list[int] = []
    for step in template.decisions.order_by("pk"):
        keys = insert(
            step,
            ({"when": at, "proposal_id": c["number"], "content": step.content and c} for (at, _), c in cards),
        )
        rulings = keys if step.channel else rulings
    return numbers, rulings


def _add_trades(days: Days, traded: list[str]) -> list[int]:
    by_agent = Proposal.objects.filter(author="ticker", kind="trade", revision=1).order_by("pk")
    _add_cards(by_agent.filter(status="rejected")[0], list(_spread(days, 1, traded)))
    template, moments = by_agent.filter(status="filled")[0], list(_spread(days, FILLS_A_DAY, traded))
    numbers, approvals = _add_cards(template, moments)
    orders = insert(
        _newest(OrderRow, number=template.number),
        (
            {"when": at, "ticker": ticker, "number": number, "approval_id": approval}
            for (at, ticker), number, approval in zip(moments, numbers, approvals, strict=True)
        ),
    )
    deposits = [
        Entry(EntryKind.DEPOSIT, clock.at(day, 8), cash=500_000 if month else 20_000_000, account=account)
        for month, day in enumerate(days[::21])
        for account in ACCOUNTS
    ]
    book, rows = reduce(Book.after, deposits, Book()), [asdict(each) | {"order": None} for each in deposits]
    accounts = dict(zip(traded, cycle(ACCOUNTS)))
    for (at, ticker), number, order in zip(moments, numbers, orders, strict=True):
        shares = -10 if book.position(ticker).quantity > 10 else 10
        entry = book.trade(at, ticker, shares, 10 * _price(at.date()), 45, 0, account=accounts[ticker])
        book = book.after(entry)
        rows.append(asdict(entry) | {"proposal": number, "order": order, "order_filled": 10})
    insert(BookEntry.objects.earliest("pk"), rows)
    seldom = [{"when": at, "ticker": ticker} for at, ticker in _spread(days, 0.5, traded)]
    insert(_newest(AnchorOverride), seldom)
    insert(SellBlock(0, moments[0][0], "L1", "", "SELL", "보유 수량보다 많이 팔 수 없습니다.", {}), seldom)
    return numbers


def _add_dollars(days: Days, card: int) -> None:
    """A trade a week."""
    first, account, dollars = clock.at(days[0], 8), ACCOUNTS[-1], Money.dollars(5_000)
    entries = [
        Entry(EntryKind.DEPOSIT, first, cash=dollars.in_won(RATE), account=account),
        exchange(first, dollars, dollars.in_won(RATE), account=account),
    ]
    book, amount, fee = reduce(Book.after, entries, Book()), Money.dollars(300), Money.dollars("0.75")
    for at, ticker in _spread(days, 0.2, ABROAD):
        shares = -2 if book.position(ticker).quantity > 2 else 2
        entries.append(book.dollar_trade(at, ticker, shares, amount, fee, NO_DOLLARS, RATE, account=account))
        book = book.after(entries[-1])
    insert(BookEntry.objects.earliest("pk"), (asdict(each) | {"proposal": card} for each in entries))


def _add_talk(days: Days, traded: list[str], cards: list[int]) -> None:
    """Every tenth signal led to a card, and the chat tells of each card and its fill."""
    moments, every = list(_spread(days, LINES_A_DAY, traded)), LINES_A_DAY // FILLS_A_DAY
    call = ModelCall(0, moments[0][0], days[0], agent="ticker", purpose="신호 판단", provider="claude_cli")
    call.model, call.outcome, call.prompt, call.answer = "sonnet", Outcome.ANSWERED, "지표 " * 50, '{"a": 1}'
    calls = insert(call, ({"when": at, "day": at.date(), "digest": str(at)} for at, _ in moments))
    signal = _newest(SignalRow, waiting=False)
    signals = insert(signal, ({"when": at, "ticker": ticker} for at, ticker in moments))
    lines: list[Row] = []
    chat: list[Row] = []
    for index, (at, ticker) in enumerate(moments):
        card, turn = cards[index // every], index % every
        lines.append({"when": at, "ticker": ticker, "signal_id": signals[index], "call": calls[index]})
        lines[-1] |= {"result": "hold", "proposal": None} if turn else {"result": "card", "proposal": card}
        kind = ("card", "fill", "text", "note")[min(turn, 3)]
        chat.append({"when": at, "kind": kind, "proposal_id": card if turn < 2 else None})
    insert(_newest(LogLine, agent="ticker"), lines)
    insert(_newest(Message, kind="card"), chat)


def _add_scouting(days: Days, stocks: list[str]) -> None:
    moments = list(_spread(days, LINES_A_DAY, stocks))
    signals = list(scout.Signal.objects.order_by("pk")[:8])
    post = signals[0].message
    posts = insert(post, ({"when": at, "number": -int(at.timestamp())} for at, _ in moments))
    rows = [{"when": at, "ticker": t, "message_id": key} for (at, t), key in zip(moments, posts, strict=True)]
    for turn, signal in enumerate(signals):
        insert(signal, rows[turn :: len(signals)])
    insert(_newest(scout.Sample, channel=post.channel, hit=True), rows[::8])
    insert(_newest(scout.Sample, channel=post.channel, hit=False), rows[4::8])


def _add_opinions(days: Days, traded: list[str]) -> None:
    for table, parts, a_day in ((Review, "verdicts", 1), (Discovery, "picks", 0.2)):
        template = table._default_manager.filter(**{f"{parts}__isnull": False}).earliest("pk")
        keys = insert(template, ({"when": at} for at, _ in _spread(days, a_day, traded)))
        column, part = f"{table.__name__.lower()}_id", getattr(template, parts).earliest("pk")
        insert(part, ({column: key, "ticker": ticker} for key in keys for ticker in traded[:20]))
    insert(_newest(Memo), ({"when": at, "ticker": ticker} for at, ticker in _spread(days, 0.5, traded)))
    read = _spread(days, 5, traded)
    insert(_newest(Document), ({"when": at, "key": str(at), "tickers": f" {t} "} for at, t in read))
    notes = ({"when": clock.at(day, 9), "period": f"{day:%Y%m}"} for day in days[31::63])
    insert(_newest(EarningsNote), (note | {"ticker": ticker} for note in notes for ticker in traded))


def _add_results(days: Days) -> None:
    marked = list(Score.objects.filter(excess_30__isnull=False).order_by("pk")[:SCORES_A_DAY])
    moments = [at for at, _ in _spread(days, SCORES_A_DAY, [""])]
    for turn, score in enumerate(marked):
        insert(score, ({"when": at, "key": str(at)} for at in moments[turn :: len(marked)]))
    scores.add_up_settled(clock.now())
    report = Report.objects.earliest("pk")
    for kind in Report.Kind.values:
        spans = islice(schedule.spans(kind, days[-1]), len(days))
        insert(report, ({"kind": kind, "first": a, "last": b} for a, b in spans if a >= days[0]))
    valuations.forget()
    valuations.refresh(clock.now())
