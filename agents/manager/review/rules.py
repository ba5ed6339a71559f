"""The review with no model. It cannot read a thesis or the news, so it goes by weights and quarterly results."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from agents.dossier import portfolio as portfolio_dossier
from agents.manager.models import Verdict
from agents.manager.research.results import Results, results_of
from agents.manager.review.answer import HoldingView, ReviewAnswer
from installation.wording import percent, signed_percent
from ledger.performance.scales import Scales, book_scales
from ledger.portfolio import Portfolio
from ledger.terms import Plan, Strategy
from market.dossier.loading import descriptions
from market.money import Money, beside
from market.quotes import Price
from market.view import MarketView

OVER_LIMIT_POINTS, UNDER_TARGET_POINTS, DEEP_LOSS_PCT, KEPT_ON_TRIM = 1, 2, 10, 2 / 3
NEXT_RESULTS = "다음 분기 매출과 영업이익"


class Finding(NamedTuple):
    verdict: str
    reason: str
    would_change: str
    target: float | None = None
    source: str = ""  # the letter that begins its key


def review(
    portfolio: Portfolio,
    view: MarketView,
    names: Mapping[str, str],
    previous: Mapping[str, Verdict],
    proposed: Collection[tuple[str, str]],
    broken: Mapping[str, tuple[str, str]] | None = None,
) -> ReviewAnswer:
    """`proposed` holds the (ticker, verdict) pairs lately put to the owner, which are not put again.

    `broken` gives a holding's broken check: its key as evidence, and its words.
    """
    views, results = [], results_of(names, view)
    since = min((each.review.at for each in previous.values()), default=view.at).date()
    prices, scales = view.dated_prices(names), book_scales(since)
    funds = {ticker for ticker, (_, said) in descriptions(names, view).items() if said.is_fund}
    for ticker in names:
        found = _judge(ticker, portfolio, results.get(ticker), ticker in funds)
        cited = [found.source + ticker] if found.source else []
        if broken and ticker in broken and found.verdict not in ("축소", "정리"):
            key, words = broken[ticker]
            found, cited = (
                Finding("보류", f"{words}. 투자 논리를 다시 세울지 정해 주세요.", "조건이 회복되면"),
                [key],
            )
        repeated = (ticker, found.verdict) in proposed
        views.append(
            HoldingView(
                ticker=ticker,
                verdict=found.verdict,
                reason=found.reason
                + (" 이미 안건으로 올린 적이 있어 다시 올리지 않습니다." if repeated else ""),
                changed=_changed(previous.get(ticker), portfolio, prices.get(ticker), scales),
                would_change=found.would_change,
                check_next=NEXT_RESULTS if ticker in results else "투자 논리가 아직 맞는지 직접 확인",
                target_weight_pct=None if repeated else found.target,
                sources=cited,
            )
        )
    counts = ", ".join(
        f"{verdict} {count}" for verdict, count in Counter(each.verdict for each in views).items()
    )
    cash = percent(portfolio.share_of_equity(portfolio.cash))
    crowded = "".join(
        f" {group.name} {len(group.tickers)}종목이 총자산의 {percent(group.pct)}입니다."
        for group in portfolio_dossier.load(portfolio, view).exposures[portfolio_dossier.THEME]
        if group.is_concentrated
    )
    unwritten = [
        name for ticker, name in names.items() if not portfolio.plans.get(ticker, Plan(ticker)).thesis
    ]
    questions = [
        f"{names[each.ticker]}: 처음의 투자 논리가 아직 맞습니까?"
        for each in views
        if each.verdict != Verdict.Stance.KEEP and names[each.ticker] not in unwritten
    ]
    return ReviewAnswer(
        summary=f"보유 {len(views)}종목을 비중과 분기 실적으로 점검했습니다({counts}). 현금은 {cash}입니다.{crowded}",
        holdings=views,
        questions=[
            *(f"{name}: 투자 논리가 비어 있습니다. 왜 갖고 있습니까?" for name in unwritten),
            *questions,
        ][:5],
        principles=None,
    )


def _judge(ticker: str, portfolio: Portfolio, results: Results | None, is_fund: bool = False) -> Finding:
    plan = portfolio.plans.get(ticker, Plan(ticker))
    weight, limit = portfolio.weight(ticker), portfolio.principles.max_weight_pct
    if plan.suspended or ticker not in portfolio.prices:
        return Finding("보류", "지금 가격을 믿을 수 없어 판단을 미룹니다.", "가격이 다시 확인되면")
    if weight > limit + OVER_LIMIT_POINTS:
        reason = f"비중이 {percent(weight)}로 종목 한도 {percent(limit)}를 넘었습니다."
        return Finding("축소", reason, "비중이 한도 안으로 돌아오면", float(limit), "W")
    # A rule-timed holding is bought and sold by its rule, so results alone do not move it.
    long_term = plan.strategy is Strategy.THESIS
    if results and results.weak:
        recovery = "매출이 전년보다 늘고 영업이익이 회복되면"
        if long_term and results.losing_quarters >= 2:
            return Finding("정리", f"{results.headline}. 매출이 줄고 적자가 이어집니다.", recovery, 0, "Q")
        reason = f"{results.headline}. 매출과 이익이 함께 나빠졌습니다."
        if long_term:
            return Finding("축소", reason, recovery, round(weight * KEPT_ON_TRIM, 1), "Q")
        return Finding("보류", f"{reason} 매도 시점은 규칙에 맡깁니다.", recovery, source="Q")
    if (target := portfolio.target_price(ticker)) and portfolio.prices[ticker] >= target:
        return Finding(
            "보류",
            f"목표가 {beside(plan.usd_target or Money(target), target)}에 닿았습니다.",
            "목표가를 다시 정하면",
            source="T",
        )
    cost = portfolio.book.position(ticker).cost
    if cost and (loss := (cost - portfolio.value(ticker)) * 100 / cost) >= DEEP_LOSS_PCT:
        return Finding(
            "보류",
            f"매입가보다 {percent(loss)} 낮은데, 규칙으로는 그 까닭을 알 수 없습니다.",
            "하락 원인이 확인되면",
        )
    if is_fund:
        reason = "ETF라 분기 실적은 보지 않습니다. 비중과 손익에는 걸리는 것이 없습니다."
        return Finding("유지", reason, "비중이 한도를 넘거나 크게 내리면", source="F")
    if not results:
        return Finding("보류", "분기 실적 자료가 없어 논리를 점검하지 못했습니다.", "분기 실적이 들어오면")
    worsening = "매출이 전년보다 줄고 영업이익이 30% 넘게 줄면"
    if long_term and results.strong and weight <= plan.anchor - UNDER_TARGET_POINTS:
        reason = f"{results.headline}. 실적이 좋고 비중은 목표 {percent(plan.anchor)}에 못 미칩니다."
        return Finding("추가", reason, "매출 성장이 10% 아래로 내려가면", float(plan.anchor), "Q")
    trend = "실적이 뚜렷이 좋아졌습니다." if results.strong else "비중을 바꿀 만한 변화는 없습니다."
    return Finding("유지", f"{results.headline}. {trend}", worsening, source="Q")


def _changed(last: Verdict | None, portfolio: Portfolio, now: Price | None, scales: Scales) -> str:
    if last is None:
        return "첫 점검입니다."
    parts = [f"비중 {percent(last.weight)} → {percent(portfolio.weight(last.ticker))}"]
    if last.usd_price and now and now.dollars:
        before, price = last.usd_price.units, now.dollars.units
    else:
        before, price = last.price or 0, portfolio.prices.get(last.ticker, 0)
    if before and price and not scales.is_unsettled(last.ticker):
        grown = price * scales.shares(last.ticker, last.review.at)  # what one share of that day has become
        parts.insert(0, f"주가 {signed_percent((grown - before) * 100 / before, 1)}")
    return ", ".join(parts)
