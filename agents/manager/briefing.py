"""The account and its records, worded for the manager's prompts."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from agents.dossier import portfolio as portfolio_dossier
from agents.manager.models import Review
from agents.manager.preferences import ManagerPreferences
from agents.reports import scores
from approvals import intake
from installation import clock
from installation.wording import moment, percent, shares, signed_percent, signed_won, won
from ledger import plans, records
from ledger.performance.period import load_period
from ledger.portfolio import Portfolio
from market import listing
from market.money import beside
from market.quotes import Quote
from market.view import MarketView

MESSAGES, REVIEWS, REJECTIONS = 8, 5, 10
CONTRIBUTION_REACH = timedelta(days=30)


def briefing(
    portfolio: Portfolio, view: MarketView, tickers: Iterable[str], reviews: int = REVIEWS
) -> dict[str, Any]:
    """The context of `manager_briefing.txt`, describing `tickers` in full."""
    tickers = list(tickers)
    rulings, live = intake.rulings(count=REJECTIONS), intake.cards(statuses=intake.LIVE)
    past = list(Review.objects.filter(failure="").order_by("-pk").prefetch_related("verdicts")[:reviews])
    names, standings = listing.names(tickers), standings_of(portfolio, view, tickers)
    account, rate = records.load_account(), view.level("USDKRW")
    month = load_period(clock.day_of(view.at) - CONTRIBUTION_REACH, at=view.at)
    return {
        "name": ManagerPreferences.load().name,
        "now": f"{view.at.astimezone(clock.KST):%Y-%m-%d %a %H:%M} KST",
        "market_open": view.calendar.is_open(view.at),
        "account": account,
        "portfolio": portfolio,
        "equity_note": view.old_price_note(portfolio.book.positions),
        "cash_pct": percent(portfolio.share_of_equity(portfolio.cash)),
        "targets_pct": percent(sum(portfolio.anchors.values())),
        "usd_krw": rate.value if rate else None,
        "composition": portfolio_dossier.load(portfolio, view, month).text,
        "stocks": [
            {
                "ticker": ticker,
                "name": names[ticker],
                "standing": standings[ticker],
                "plan": portfolio.plans.get(ticker),
                "in_universe": ticker in portfolio.universe,
                "philosophy": plans.philosophy(ticker),
            }
            for ticker in tickers
        ],
        "live_cards": [card_line(card) for card in live],
        "rulings": [
            (moment(each.at), card_line(each.card), each.action.label, each.words) for each in rulings
        ],
        "reviews": [(moment(review.at), review) for review in past],
        "scores": scores.summary(view.at),
        "messages": intake.conversation(MESSAGES),
    }


def holdings(portfolio: Portfolio) -> list[str]:
    """Largest first."""
    return sorted(portfolio.book.positions, key=lambda ticker: (-portfolio.value(ticker), ticker))


def held_or_targeted(portfolio: Portfolio) -> list[str]:
    targeted = (ticker for ticker, anchor in portfolio.anchors.items() if anchor)
    return list(dict.fromkeys([*holdings(portfolio), *targeted]))


def standings_of(portfolio: Portfolio, view: MarketView, tickers: list[str]) -> dict[str, str]:
    prices, worded = view.dated_prices(tickers), {}
    for ticker in tickers:
        price = prices.get(ticker)
        if price and (view.is_old(price) or not price.quote):
            worded[ticker] = standing(
                portfolio, ticker, None, f"{price.dated(view.at)} {beside(price.own, price.won)}"
            )
        else:
            worded[ticker] = standing(portfolio, ticker, price.quote if price else None)
    return worded


def standing(portfolio: Portfolio, ticker: str, quote: Quote | None, last_known: str = "") -> str:
    held = portfolio.book.position(ticker)
    quantity, cost = held.quantity, held.cost
    if quote:
        change = "" if quote.change_pct is None else f", 전일 대비 {signed_percent(quote.change_pct)}"
        parts = [
            f"현재가 {beside(quote.own, quote.price)}({moment(quote.at)}{change})"
            + (" 거래 정지" if quote.halted else "")
        ]
    elif last_known:
        parts = [last_known]
    else:
        parts = [f"종가 {won(portfolio.prices[ticker])}" if ticker in portfolio.prices else "가격 자료 없음"]
    if quantity:
        gain = portfolio.value(ticker) - cost
        parts += [
            f"{shares(quantity)} 보유",
            f"평균 단가 {beside(held.own_average, held.average_cost)}",
            f"평가 손익 {signed_won(gain)}" + (f"({signed_percent(gain * 100 / cost)})" if cost else ""),
            f"비중 {percent(portfolio.weight(ticker))}",
        ]
        if quote and quote.rate:
            parts.insert(-1, f"그중 환율 몫 {signed_won(held.gain(quote.own, quote.rate).from_rate)}")
    else:
        parts.append("보유 없음")
    return " · ".join([*parts, f"목표 비중 {percent(portfolio.anchor(ticker))}"])


def card_line(card: intake.Card) -> str:
    draft, headline = card.draft, intake.headline(card, listing.names(card.preview.anchors_seen))
    return f"{card.number}번 [{draft.kind.label} · {draft.author.label} · {card.status.label}] {headline}"
