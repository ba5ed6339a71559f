"""Asks a model for a budget."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from agents.dossier import portfolio as portfolio_dossier
from agents.llm import companies, gateway, rehearsal
from agents.scout import delivery
from agents.strategy.budget import StrategyBudget
from agents.strategy.situation import Advice, Situation
from agents.strategy.tools import portfolio_tools
from approvals.intake import Evidence, Ruling
from market import listing
from market.dossier import loading, text
from market.view import MarketView

MARKETS = ("KOSPI", "KOSDAQ", "USDKRW")
MARKET_TREND = timedelta(days=30)


def advise(situation: Situation, rulings: Sequence[Ruling] = (), revising: Ruling | None = None) -> Advice:
    """Raises NoDecision."""
    portfolio, view = situation.portfolio, MarketView(situation.now)
    active = [ticker for ticker, plan in portfolio.plans.items() if plan.anchor or portfolio.held(ticker)]
    names = listing.names([*active, *(candidate.ticker for candidate in situation.candidates)])
    convictions = delivery.convictions(view.at, names)
    prices = view.dated_prices([each.ticker for each in situation.candidates])
    prompt = gateway.render(
        "strategy.txt",
        at=f"{view.at:%Y-%m-%d %H:%M}",
        principles=portfolio.principles,
        equity=portfolio.equity,
        cash_pct=portfolio.share_of_equity(portfolio.cash),
        anchor_total=sum(portfolio.anchors.values()),
        spare=max(0, 100 - portfolio.principles.cash_floor_pct - sum(portfolio.anchors.values())),
        markets={symbol: _trend(symbol, view) for symbol in MARKETS},
        rows=[_row(ticker, names[ticker], situation) for ticker in active],
        candidates=[(each, names[each.ticker], prices.get(each.ticker)) for each in situation.candidates],
        composition=portfolio_dossier.load(portfolio, view).text,
        dossiers=[
            text.compact(loading.load(each.ticker, view), quarters=2, stories=2)
            for each in situation.candidates
        ],
        convictions=convictions,
        rulings=rulings,
        revising=revising,
    )
    subject = ", ".join(names[candidate.ticker] for candidate in situation.candidates)
    reply = gateway.ask(
        "strategy",
        prompt,
        StrategyBudget,
        purpose=f"{revising.card.number}번 안건 수정" if revising else f"{subject} 편입 검토",
        check=partial(_fault, situation, names),
        tools=portfolio_tools(portfolio, view),
        priority="reserved" if revising else "routine",
    )
    if not rehearsal.current():
        delivery.mark_delivered([each.signal_id for each in convictions])
    promoted = {move.ticker for move in reply.answer.promote}
    posts = [
        Evidence("scout_signal", "스카우트 신호", c.signal_id) for c in convictions if c.ticker in promoted
    ]
    call = Evidence("call", "전략 에이전트의 판단", reply.call_id)
    return Advice(reply.answer, reply.label, reply.call_id, (call, *posts))


def _row(ticker: str, name: str, situation: Situation) -> dict[str, Any]:
    portfolio = situation.portfolio
    cost = portfolio.book.position(ticker).cost
    return {
        "plan": portfolio.plans[ticker],
        "name": name,
        "weight": portfolio.weight(ticker),
        "profit_pct": (portfolio.value(ticker) / cost - 1) * 100 if cost else None,
        "strength": situation.strength(ticker),
        "idle_days": situation.days_without_buy(ticker),
        "waiting": situation.waiting.get(ticker),
    }


def _trend(symbol: str, view: MarketView) -> str:
    if not (levels := view.levels(symbol, view.last_closed_day - MARKET_TREND)):
        return ""
    (first_day, first), (day, value) = levels[0], levels[-1]
    return f"{value:,.2f} on {day}, {value / first - 1:+.1%} since {first_day}"


def _fault(situation: Situation, names: Mapping[str, str], budget: StrategyBudget) -> str | None:
    """Numbers past a principle are no fault: code brings them back within it."""
    moves, anchor = [*budget.promote, *budget.reduce], situation.portfolio.anchor
    candidates = {candidate.ticker for candidate in situation.candidates}
    faults = [
        *(company.misnamed(names) for company in (*moves, *budget.limits)),
        *(f"{move.ticker} is not a candidate." for move in budget.promote if move.ticker not in candidates),
        *(
            f"Promoting {m.ticker} must raise its anchor."
            for m in budget.promote
            if m.anchor <= anchor(m.ticker)
        ),
        *(
            f"Reducing {m.ticker} cannot raise its anchor."
            for m in budget.reduce
            if m.anchor > anchor(m.ticker)
        ),
        *(f"The floor of {each.ticker} is above its cap." for each in budget.limits if each.floor > each.cap),
        "A ticker is moved twice." if len({move.ticker for move in moves}) < len(moves) else None,
        companies.mispaired(f"{budget.rationale} {budget.disproof}"),
    ]
    return " ".join(filter(None, faults)) or None
