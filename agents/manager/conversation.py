"""Answering the owner, in the room or on a card sent back for revision."""

import re
from decimal import Decimal
from typing import Any, Literal

from msgspec.structs import replace
from pydantic import Field

from agents.llm.gateway import Answer, NoDecision, Reply, ask, has_model, render
from agents.manager import briefing, proposing
from agents.manager.models import Discovery, Verdict
from agents.manager.preferences import AGENT, ManagerPreferences
from agents.manager.research import evidence
from agents.scout.companies.listed import everything_listed
from approvals import intake
from approvals.intake import RULES_LABEL, Author, Card, Draft, Kind
from installation import clock
from installation.problems import Problem
from installation.wording import moment, won
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import Side
from market import listing
from market.view import MarketView

MOST_MENTIONS, ENTRIES, REVIEWS = 5, 15, 2
CARD_NUMBER = re.compile(r"(?<![0-9])([0-9]{1,5})\s*번")
NO_MODEL = "연결된 모델이 없어 자유로운 대화는 못 합니다. 설정의 모델 탭에서 켤 수 있습니다."


class Move(Answer):
    company: str = Field(max_length=100, description="Its ticker, or its exact listed name.")
    action: Literal["buy_shares", "buy_won", "sell_shares", "sell_won", "sell_percent", "target_weight"] = (
        Field(
            description="sell_percent is of the holding. target_weight, in percent of equity, also trades to it."
        )
    )
    amount: float = Field(ge=0, le=1e13)


class Proposal(Answer):
    moves: list[Move] = Field(min_length=1, max_length=20, description="Each company once. Code sizes them.")
    reason: str = Field(min_length=1, max_length=1000)
    disproof: str = Field(max_length=600, description="What would show this to be wrong.")


class ChatAnswer(Answer):
    reply: str = Field(min_length=1, max_length=3000, description="What you say to the owner.")
    proposal: Proposal | None = Field(description="Null unless the owner asked for a trade or a new weight.")
    principles: proposing.PrincipleChange | None = Field(description="Null unless the owner asked for one.")


def converse(message_id: int) -> None:
    said = intake.conversation(1, up_to=message_id)
    if said and said[0].id == message_id and said[0].role == "owner":
        _respond(said[0].text, f"answer:{message_id}")


def revise(number: int) -> None:
    """Answer a revision request on one of the manager's cards with a linked card, or with the reason why not."""
    for ruling in intake.rulings([intake.Action.REVISING], Author.MANAGER, numbers=[number], count=1):
        _respond(ruling.words, f"revision:{number}.{ruling.card.revision}", ruling.card)


def _respond(words: str, key: str, parent: Card | None = None) -> None:
    name, view = ManagerPreferences.load().name, MarketView(clock.now())
    mentioned = everything_listed().tickers(words)[:MOST_MENTIONS]
    mentioned += sorted(parent.draft.tickers) if parent else []
    portfolio = intake.portfolio(mentioned)
    if not has_model(AGENT):
        text = _without_model(portfolio, view, mentioned, parent)
        intake.say(name, text, model=RULES_LABEL, key=key, link="/settings/models/")
        return
    prompt = render("manager_chat.txt", words=words, **_context(words, portfolio, view, mentioned, parent))
    purpose = f"{parent.number}번 수정 요청" if parent else "대화"
    try:
        reply = ask(AGENT, prompt, ChatAnswer, purpose=purpose, priority="reserved")
    except NoDecision as failed:
        text = (
            f"지금은 모델이 답하지 못했습니다({failed.cause}). 잠시 뒤 다시 말씀해 주세요.\n\n{intake.HELP}"
        )
        intake.note(text, key=key, link="/settings/models/")
        return
    # The message's key is what keeps a job that runs twice from raising its card twice.
    if intake.say(name, reply.answer.reply, model=reply.label, key=key):
        _raise_cards(reply, parent)


def _without_model(portfolio: Portfolio, view: MarketView, mentioned: list[str], parent: Card | None) -> str:
    if parent:
        return f"모델이 없어 {parent.number}번 안건을 말씀대로 고치지 못했습니다. 결재함의 직접 제안으로 올려 주세요."
    names, standings = listing.names(mentioned), briefing.standings_of(portfolio, view, mentioned)
    facts = [f"{names[each]}: {standings[each]}" for each in mentioned]
    equity = won(portfolio.equity) + view.old_price_note(portfolio.book.positions)
    account = f"총자산 {equity} · 현금 {won(portfolio.book.cash)} · 보유 {len(portfolio.book.positions)}종목"
    return "\n\n".join([*(facts or [account]), NO_MODEL, intake.HELP])


def _context(
    words: str, portfolio: Portfolio, view: MarketView, mentioned: list[str], parent: Card | None
) -> dict[str, Any]:
    tickers = dict.fromkeys([*briefing.held_or_targeted(portfolio), *mentioned])
    numbers = dict.fromkeys(map(int, CARD_NUMBER.findall(words)[:MOST_MENTIONS]))
    cards = [parent] if parent else list(filter(None, map(intake.card, numbers)))
    entries = list(BookEntry.objects.order_by("-version")[:ENTRIES])
    discovery = Discovery.objects.order_by("pk").last()
    picks = list(discovery.picks.all()) if discovery else []
    names = listing.names(
        {*(each.ticker for each in entries), *(each.ticker for each in picks), *portfolio.plans}
    )
    sources = evidence.gather(mentioned or briefing.holdings(portfolio), view)
    return briefing.briefing(portfolio, view, tickers, REVIEWS) | {
        "parent": parent,
        "cards": [(briefing.card_line(card), card) for card in cards],
        "entries": [
            (moment(each.at), EntryKind(each.kind).label, names[each.ticker], each) for each in entries
        ],
        "picks": [(names[each.ticker], each) for each in picks],
        "watchlist": [f"{names[ticker]}({ticker})" for ticker in portfolio.plans if ticker not in tickers][
            :50
        ],
        "verdicts": Verdict.latest_for(mentioned).values(),
        # With no company in question, titles are enough and keep the answer quick.
        "sources": [each if mentioned or each.is_memo else replace(each, text="") for each in sources],
    }


def _raise_cards(reply: Reply[ChatAnswer], parent: Card | None) -> None:
    answer = reply.answer
    earlier = parent.draft.evidence if parent else ()
    blank = Draft(
        Kind.TRADE,
        Author.MANAGER,
        "",
        evidence=(*earlier, *proposing.call_evidence(reply.call_id)),
        model=reply.label,
        parent=parent.number if parent else None,
    )
    for wanted in (answer.proposal, answer.principles):
        try:
            if isinstance(wanted, Proposal):
                intake.submit(_trade(blank, wanted, parent))
            elif wanted:
                principles = wanted.applied_to(intake.portfolio().principles)
                intake.submit(
                    replace(blank, kind=Kind.PRINCIPLES, reason=wanted.reason, principles=principles)
                )
        except Problem as problem:
            intake.note(f"안건을 올리지 못했습니다. {problem}")


def _trade(blank: Draft, proposal: Proposal, parent: Card | None) -> Draft:
    moves = [(listing.find(move.company).code, move) for move in proposal.moves]
    portfolio = intake.portfolio(ticker for ticker, _ in moves)
    anchors = {
        ticker: proposing.as_weight(move.amount) for ticker, move in moves if move.action == "target_weight"
    }
    intents = proposing.towards(anchors, portfolio) + tuple(
        _intent(ticker, move, portfolio) for ticker, move in moves if move.action != "target_weight"
    )
    planned = {plan.ticker: plan for plan in parent.draft.plans} if parent else {}
    plans = tuple(
        planned.get(each.ticker) or proposing.long_term_plan(each.ticker, proposal.reason, proposal.disproof)
        for each in intents
        if each.side is Side.BUY and (each.ticker in planned or each.ticker not in portfolio.plans)
    )
    kind = Kind.INCLUSION if plans and anchors else Kind.REBALANCE if anchors else Kind.TRADE
    if parent and parent.draft.kind is Kind.INCLUSION and planned.keys() & {each.ticker for each in plans}:
        kind, anchors = Kind.INCLUSION, parent.draft.anchors | anchors  # with the room it had made
    return replace(
        blank,
        kind=kind,
        reason=proposal.reason,
        disproof=proposal.disproof,
        intents=intents,
        anchors=anchors,
        plans=plans,
    )


def _intent(ticker: str, move: Move, portfolio: Portfolio) -> Intent:
    verb, unit = move.action.split("_")
    side, amount = Side(verb.upper()), Decimal(str(move.amount))
    if unit == "percent":
        return Intent(ticker, side, By.RATIO, amount / 100)
    if unit == "won":
        if ticker not in portfolio.prices:
            raise Problem("가격을 몰라 금액을 수량으로 바꾸지 못했습니다. 수량으로 말씀해 주세요.")
        amount /= portfolio.prices[ticker]
    if amount < 1:
        raise Problem("1주가 되지 않는 수량입니다.")
    return Intent(ticker, side, By.SHARES, Decimal(int(amount)))
