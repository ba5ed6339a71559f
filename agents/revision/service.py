"""Takes a revision request to the card's author."""

from typing import Literal

from msgspec.structs import replace

from agents.llm.gateway import NoDecision, has_model
from agents.manager import conversation
from agents.revision import rules
from agents.scan import log, rotation
from agents.scan.judging import LiveOffice
from agents.scan.model_staff import LiveStaff
from agents.scan.office import Outcome
from agents.strategy.situation import Candidate, Situation
from agents.ticker import agent as ticker_agent
from agents.ticker.brief import Brief
from agents.ticker.chart import reading_for
from agents.ticker.rules import FULL, Judgement
from approvals import intake
from approvals.intake import RULES_LABEL, Action, Author, Ruling, Status
from installation import clock
from installation.problems import Problem
from ledger.sizing import By, Intent
from ledger.terms import Plan, Side
from market.view import MarketView

AGENTS: dict[Author, Literal["ticker", "strategy"]] = {Author.TICKER: "ticker", Author.STRATEGY: "strategy"}


def answer(number: int) -> None:
    """However it ends, the owner is left with a card: the revised one, or the original."""
    card = intake.card(number)
    if card is None or card.status is not Status.REVISING:
        return
    try:
        if not any(later.draft.parent == number for later in intake.cards(after_number=number)):
            _ask_author(number)
    finally:
        intake.settle_revision(number)


def _ask_author(number: int) -> None:
    (request,) = intake.rulings([Action.REVISING], numbers=[number], count=1)
    author = request.card.draft.author
    if author is Author.MANAGER and (has_model("manager") or not request.card.legs):
        conversation.revise(number)
    else:
        _answer(request)


def _answer(request: Ruling) -> None:
    author = request.card.draft.author
    agent: Literal["rule", "ticker", "strategy"] = AGENTS.get(author, "rule")
    try:
        if author not in AGENTS or not has_model(agent):
            draft = rules.revised(request.card, request.words)
            outcome = Outcome(
                agent, "card", draft.reason, number=intake.submit(draft).number, model=RULES_LABEL
            )
        else:
            outcome = _ask_ticker(request) if author is Author.TICKER else _ask_strategy(request)
    except Problem as problem:
        outcome = Outcome(agent, "skip", str(problem))
    except NoDecision as failure:
        outcome = Outcome(agent, "failed", failure.cause, call_id=failure.call_id)
    log.save_outcomes([_about(outcome, request)], clock.now())
    if outcome.number is None:
        _explain(outcome, request)


def _about(outcome: Outcome, request: Ruling) -> Outcome:
    reason = f"{request.card.number}번 수정 요청 ‘{request.words}’: {outcome.reason}"
    return replace(outcome, reason=reason, ticker=outcome.ticker or min(request.card.draft.tickers))


def _explain(outcome: Outcome, request: Ruling) -> None:
    card = request.card
    text = f"{card.number}번의 수정안은 올리지 않았습니다. {outcome.reason}"
    key = f"revision:{card.number}.{card.revision}"
    if outcome.result == "hold":
        intake.say(card.draft.author.label, text, model=outcome.model, key=key)
    else:
        intake.note(text, key=key)


def _ask_ticker(request: Ruling) -> Outcome:
    card, view = request.card, MarketView(clock.now())
    leg = card.legs[0]  # a sale has one for each account
    portfolio = intake.portfolio([leg.ticker])
    if not (reading := reading_for(portfolio.plans.get(leg.ticker, Plan(leg.ticker)), view)):
        raise Problem("저장된 봉이 없어 다시 판단할 수 없습니다.")
    rulings = LiveStaff().rulings(Author.TICKER, leg.ticker)
    brief = Brief(leg.ticker, leg.side, reading, view, portfolio, rulings)
    judgement = ticker_agent.revise(brief, request)
    said = Outcome("ticker", "hold", judgement.reasoning, model=judgement.model, call_id=judgement.call_id)
    if not judgement.amount:
        return said
    draft = replace(
        card.draft,
        reason=judgement.reasoning,
        disproof=judgement.disproof or card.draft.disproof,
        intents=(Intent(leg.ticker, leg.side, By.SHARES, judgement.amount),),
        evidence=(*card.draft.evidence, *judgement.evidence),
        model=judgement.model,
        parent=card.number,
    )
    return replace(said, result="card", number=intake.submit(draft).number)


def _ask_strategy(request: Ruling) -> Outcome:
    draft, staff, now = request.card.draft, LiveStaff(), clock.now()
    staff.revising = request
    candidates = [
        Candidate(intent.ticker, Judgement(min(intent.amount, FULL), ""), evidence=draft.evidence)
        for intent in draft.intents
        if intent.side is Side.BUY
    ]
    office = LiveOffice(draft.tickers)
    situation = Situation(now, office.portfolio(), candidates, staff.recall(now))
    return rotation.propose(situation, office, staff, parent=request.card.number)
