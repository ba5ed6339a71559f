"""The chat's prompt: what nearly every answer needs, within a fixed size. The rest is a tool call away."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agents.dossier import portfolio as portfolio_dossier
from agents.llm.gateway import render
from agents.llm.prompts import untrusted
from agents.manager import briefing, errands, tools
from agents.manager.models import Memo
from agents.manager.preferences import ManagerPreferences
from approvals import intake
from approvals.intake import Card
from installation import clock
from installation.wording import percent
from ledger import records
from ledger.portfolio import Portfolio
from market.view import MarketView

# In UTF-8, which follows the count of tokens in Korean and English alike far better than characters do.
MOST_BYTES = 11_000
HEADING_BYTES = 90
MESSAGES, RULINGS, MEMOS, LONGEST_LINE = 8, 3, 30, 400


class Section(NamedTuple):
    title: str
    lines: list[str]  # the most needed first
    most_bytes: int
    tool: str = ""  # where the rest is
    left_out: int = 0


def write(
    words: str,
    portfolio: Portfolio,
    view: MarketView,
    named: list[str],
    cards: list[Card],
    parent: Card | None,
) -> str:
    rate = view.level("USDKRW")
    context = {
        "name": ManagerPreferences.load().name,
        "now": f"{view.at.astimezone(clock.KST):%Y-%m-%d %a %H:%M} KST",
        "market_open": view.calendar.is_open(view.at),
        "account": records.load_account(),
        "portfolio": portfolio,
        "equity_note": view.old_price_note(portfolio.book.positions),
        "cash_pct": percent(portfolio.share_of_equity(portfolio.cash)),
        "usd_krw": rate.value if rate else None,
        "words": words,
        "parent": parent,
        "errands": errands.offered(),
    }
    room = MOST_BYTES - _size(render("manager_chat.txt", **context))
    sections = _fitted(_sections(words, portfolio, view, named, cards), room)
    return render("manager_chat.txt", sections=list(sections), **context)


def _sections(
    words: str, portfolio: Portfolio, view: MarketView, named: list[str], cards: list[Card]
) -> list[Section]:
    """In order of need."""
    stocks = tools.holding_lines(
        portfolio, view, list(dict.fromkeys([*named, *briefing.held_or_targeted(portfolio)]))
    )
    in_question = [stocks.pop(ticker) for ticker in named]
    in_question += [
        f"{ticker} {line[:LONGEST_LINE]}" for ticker in named for line in tools.plan_lines(ticker, portfolio)
    ]
    said = [
        f"{each.role}: {each.text[:LONGEST_LINE] if each.role == 'owner' else untrusted(each.text[:LONGEST_LINE])}"
        for each in intake.conversation(MESSAGES)[::-1]
        if each.text != words
    ]
    memos = Memo.objects.filter(ticker__in=["", *(named or stocks)]).order_by("-at", "-pk")[:MEMOS]
    kept = [f"{clock.day_of(each.at)} {each.text[:LONGEST_LINE]}" for each in memos]
    live = [briefing.card_line(each) for each in intake.cards(statuses=intake.LIVE)[::-1]]
    exposures = [untrusted(line) for line in portfolio_dossier.load(portfolio, view).text.splitlines()]
    rulings = [tools.ruling_line(each) for each in intake.rulings(count=RULINGS)]
    return [
        Section("Cards in question", [tools.card_text(each) for each in cards], 8_000, "decisions"),
        Section("The owner's written principles", portfolio.principles.text.splitlines(), 1_500, "portfolio"),
        Section("Stocks in question", in_question, 2_400, "dossier"),
        Section("The chat's last lines, newest first", said, 2_000),
        Section("The owner's memos", kept, 1_300, "news"),
        Section("Cards still open or executing", live, 600, "decisions"),
        Section("Exposure", exposures, 900, "portfolio"),
        Section(
            "Other holdings and targets" if named else "Holdings and targets",
            [*stocks.values()],
            6_000,
            "portfolio",
        ),
        Section("What the owner turned down", rulings, 900, "decisions"),
    ]


def _fitted(sections: Iterable[Section], room: int) -> Iterator[Section]:
    """Whole lines only, so that no figure is cut and no fence left open."""
    sections = [each for each in sections if each.lines]
    room -= HEADING_BYTES * len(sections)
    for section in sections:
        kept, left = [], min(room, section.most_bytes)
        for line in section.lines:
            if (size := _size(line) + 1) <= left:
                kept.append(line)
                left, room = left - size, room - size
        yield section._replace(lines=kept, left_out=len(section.lines) - len(kept))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
