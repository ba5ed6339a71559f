"""What code lets stand of a review's answer."""

from collections.abc import Collection, Mapping, Sequence

from agents.dossier import portfolio as portfolio_dossier
from agents.dossier.portfolio import PortfolioDossier
from agents.manager.models import Verdict
from agents.manager.research.evidence import Source, believed
from agents.manager.review.answer import HoldingView, ReviewAnswer
from installation import clock
from installation.wording import percent
from ledger.portfolio import Portfolio
from ledger.terms import Plan
from market.money import Money, beside
from market.view import MarketView

Stance = Verdict.Stance


def account_facts(portfolio: Portfolio, view: MarketView | None = None) -> list[Source]:
    """Grounds that code can vouch for, and that need no news. The view is the present one unless given."""
    facts, limit = [], portfolio.principles.max_weight_pct
    for ticker in portfolio.book.positions:
        weight, target = portfolio.weight(ticker), portfolio.target_price(ticker)
        if weight > limit:
            title = f"비중 {percent(weight)}, 종목 한도 {percent(limit)} 초과"
            facts.append(Source(f"W{ticker}", "계좌", title, tickers=(ticker,), substantive=True))
        if target and portfolio.prices.get(ticker, 0) >= target:
            facts.append(
                Source(
                    f"T{ticker}",
                    "계좌",
                    f"목표가 {beside(portfolio.plans[ticker].usd_target or Money(target), target)} 도달",
                    tickers=(ticker,),
                    substantive=True,
                )
            )
    return facts + portfolio_facts(portfolio_dossier.load(portfolio, view or MarketView(clock.now())))


def portfolio_facts(dossier: PortfolioDossier) -> list[Source]:
    """Concentration is a ground for holding less, and drift for moving towards the target."""
    groups = [(f"{kind} {each.name}", each) for kind, found in dossier.telling.items() for each in found]
    groups += [(f"함께 움직이는(상관 {each.correlation:.2f})", each.group) for each in dossier.clusters]
    facts = [
        Source(
            f"C{number}",
            "계좌",
            f"{label} {len(group.tickers)}종목이 자산의 {percent(group.pct)}",
            tickers=group.tickers,
            at=dossier.as_of,
            substantive=True,
            lean=-1,
        )
        for number, (label, group) in enumerate((each for each in groups if each[1].is_concentrated), 1)
    ]
    return facts + [
        Source(
            f"A{each.ticker}",
            "계좌",
            f"비중 {percent(each.weight_pct)}, 목표 {percent(each.target_pct)}",
            tickers=(each.ticker,),
            at=dossier.as_of,
            substantive=True,
            lean=-1 if each.points > 0 else 1,
        )
        for each in dossier.drifted
    ]


def vet(
    answer: ReviewAnswer,
    portfolio: Portfolio,
    names: Mapping[str, str],
    supplied: Sequence[Source],
    fetched: Collection[str],
) -> tuple[list[Verdict], list[str]]:
    """One unsaved verdict for each holding in `names`, and a note on everything dropped."""
    by_name = {name: ticker for ticker, name in names.items()}
    views: dict[str, HoldingView] = {}
    for each in answer.holdings:
        views.setdefault(by_name.get(each.ticker, each.ticker), each)
    notes = [
        f"보유 종목이 아닌 '{ticker}'에 대한 의견은 버렸습니다." for ticker in views if ticker not in names
    ]
    verdicts = []
    for ticker, name in names.items():
        plan = portfolio.plans.get(ticker, Plan(ticker))
        verdict = Verdict(
            ticker=ticker,
            stance=Stance.UNVERIFIED,
            reason="모델이 이 종목에 대해 답하지 않았습니다.",
            thesis=plan.thesis,
            disproof=plan.disproof,
            price=portfolio.prices.get(ticker),
            weight=portfolio.weight(ticker),
        )
        if view := views.get(ticker):
            _weigh(verdict, view, *believed(view.sources, ticker, supplied, fetched))
            if verdict.target is not None and (verdict.target > verdict.weight) != (
                verdict.stance == Stance.ADD
            ):
                notes.append(
                    f"{name}: '{verdict.stance}' 의견과 어긋나는 비중 {percent(verdict.target)}는 버렸습니다."
                )
                verdict.target = None
        verdicts.append(verdict)
    return verdicts, notes


def _weigh(verdict: Verdict, view: HoldingView, sources: list[Source], dropped: int) -> None:
    verdict.claimed, verdict.reason, verdict.changed = view.verdict, view.reason, view.changed
    verdict.would_change, verdict.check_next = view.would_change, view.check_next
    verdict.sources, verdict.dropped_sources = [each.citation for each in sources], dropped
    direction = {"추가": 1, "축소": -1, "정리": -1}.get(view.verdict, 0)
    if view.verdict == Stance.WAIT or any(
        each.substantive and each.lean * direction >= 0 for each in sources
    ):
        verdict.stance = view.verdict
    if view.target_weight_pct is not None and verdict.stance in (Stance.ADD, Stance.TRIM, Stance.EXIT):
        verdict.target = 0 if verdict.stance == Stance.EXIT else view.target_weight_pct
