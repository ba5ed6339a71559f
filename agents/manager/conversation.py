"""Answering the owner, in the room or on a card sent back for revision."""

import re

from msgspec.structs import replace
from pydantic import Field

from agents.dossier import stock
from agents.llm.gateway import Answer, NoDecision, Reply, ask, has_model
from agents.manager import chat_prompt, errands, proposing, recording
from agents.manager.preferences import AGENT, ManagerPreferences
from agents.manager.proposing import Move as Move
from agents.manager.proposing import Proposal
from agents.manager.tools import tools
from agents.scout.companies.listed import everything_listed
from approvals import intake
from approvals.intake import RULES_LABEL, Author, Card, Draft, Kind
from installation import clock
from installation.problems import Problem
from installation.wording import won
from ledger.portfolio import Portfolio
from market.view import MarketView

MOST_MENTIONS = 5
CARD_NUMBER = re.compile(r"(?<![0-9])([0-9]{1,5})\s*번")
AN_ORDER = re.compile(r"(?:사|팔아|걸어|(?:매수|매도|손절|익절|예약)\s*해)\s*(?:줘|주세요)")
UNREAD_ORDER = "주문으로 읽지 못해 안건을 올리지 않았습니다. 한 번에 한 종목씩 수량과 함께 보내거나, 결재함의 예약이나 직접 제안을 쓰세요."
NO_MODEL = "연결된 모델이 없어 자유로운 대화는 못 합니다. 설정의 모델 탭에서 켤 수 있습니다."


class ChatAnswer(Answer):
    reply: str = Field(min_length=1, max_length=3000, description="What you say to the owner.")
    proposal: Proposal | None = Field(description="Null unless the owner asked for a trade or a new weight.")
    principles: proposing.PrincipleChange | None = Field(description="Null unless the owner asked for one.")
    errands: list[str] = Field([], max_length=3, description="Names from the prompt's list; usually none.")
    made_trade: recording.MadeTrade | None = Field(
        None,
        description="Null unless the owner says that they already made a trade themselves, with its shares and "
        "price. It becomes a book-entry card for them to approve, and is no proposal.",
    )


def converse(message_id: int) -> None:
    said = intake.conversation(1, up_to=message_id)
    if said and said[0].id == message_id and said[0].role == "owner":
        _respond(said[0].text, f"answer:{message_id}")


def revise(number: int) -> None:
    """Answer a revision request on one of the manager's cards with a linked card, or with the reason why not."""
    for ruling in intake.rulings([intake.Action.REVISING], Author.MANAGER, numbers=[number], count=1):
        _respond(ruling.words, f"revision:{number}.{ruling.card.revision}", ruling.card)


def _respond(words: str, key: str, parent: Card | None = None) -> None:
    preferences, view = ManagerPreferences.load(), MarketView(clock.now())
    name = preferences.name
    if not parent and (asked := errands.understood(words)):
        errands.run(*asked, name, key)
        return
    named = everything_listed().tickers(words)[:MOST_MENTIONS]
    named = list(dict.fromkeys([*named, *(sorted(parent.draft.tickers) if parent else ())]))
    portfolio = intake.portfolio(named)
    if not (has_model(AGENT) or parent) and recording.TOLD.search(words):
        intake.note(recording.UNREAD, key=key, link="/cards/own/")
        return
    if not has_model(AGENT):
        text = _without_model(portfolio, view, named, parent, words)
        intake.say(name, text, model=RULES_LABEL, key=key, link="/settings/models/")
        return
    numbers = dict.fromkeys(map(int, CARD_NUMBER.findall(words)[:MOST_MENTIONS]))
    cards = [parent] if parent else list(filter(None, map(intake.card, numbers)))
    dossiers = [("dossier", {"company": ticker}) for ticker in named[:MOST_MENTIONS]]
    try:
        reply = ask(
            AGENT,
            chat_prompt.write(words, portfolio, view, named, cards, parent),
            ChatAnswer,
            purpose=f"{parent.number}번 수정 요청" if parent else "대화",
            web=preferences.searches_web and not parent,
            tools=tools(portfolio, view),
            foreseen=dossiers or [("performance", {}), ("decisions", {})],
            priority="reserved",
        )
    except NoDecision as failed:
        text = (
            f"지금은 모델이 답하지 못했습니다({failed.cause}). 잠시 뒤 다시 말씀해 주세요.\n\n{intake.HELP}"
        )
        intake.note(text, key=key, link="/settings/models/")
        return
    # The message's key is what keeps a job that runs twice from raising its card twice.
    if intake.say(name, reply.answer.reply, model=reply.label, key=key):
        for errand in dict.fromkeys(() if parent else reply.answer.errands):
            errands.run_chosen(errand, words, name, key)
        _raise_cards(reply, parent)
        if reply.answer.made_trade and not parent:
            _record(reply.answer.made_trade, words)


def _record(made: recording.MadeTrade, words: str) -> None:
    try:
        recording.record(made, words)
    except Problem as problem:
        intake.note(f"안건을 올리지 못했습니다. {problem}", link="/cards/own/")


def _without_model(
    portfolio: Portfolio, view: MarketView, named: list[str], parent: Card | None, words: str = ""
) -> str:
    if parent:
        return f"모델이 없어 {parent.number}번 안건을 말씀대로 고치지 못했습니다. 결재함의 직접 제안으로 올려 주세요."
    if named and AN_ORDER.search(words):
        return f"{UNREAD_ORDER}\n{errands.order_examples()}"
    if named:
        return "\n\n".join([*(stock.load(ticker, view).brief() for ticker in named), NO_MODEL])
    equity = won(portfolio.equity) + view.old_price_note(portfolio.book.positions)
    account = f"총자산 {equity} · 현금 {won(portfolio.cash)} · 보유 {len(portfolio.book.positions)}종목"
    return "\n\n".join([account, NO_MODEL, errands.examples(), intake.HELP])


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
                intake.submit(proposing.trade_draft(blank, wanted, parent))
            elif wanted:
                principles = wanted.applied_to(intake.portfolio().principles)
                intake.submit(
                    replace(blank, kind=Kind.PRINCIPLES, reason=wanted.reason, principles=principles)
                )
        except Problem as problem:
            intake.note(f"안건을 올리지 못했습니다. {problem}")
