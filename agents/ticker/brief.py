"""Gathers the blocks of the ticker agent's prompt. Every figure is computed here, never by the model."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from msgspec.structs import asdict

from agents.llm.prompts import render
from agents.rules import timing
from agents.scout import delivery
from agents.ticker import fair_value, flows
from agents.ticker.answers import STRENGTHS
from approvals.intake import Ruling
from ledger import plans
from ledger.costs import Costs
from ledger.portfolio import Portfolio
from ledger.preferences import TradingPreferences
from ledger.sizing import Leg, Purse, as_one, size
from ledger.terms import Plan, Side
from market import listing
from market.dossier import loading, text
from market.indicators import Reading
from market.quotes import Quote
from market.view import MarketView

FROM_DOSSIER = ("ETF", "주가 흐름", "밸류에이션", "분기 실적", "다음 실적", "공시")


class Brief:
    """One stock at one moment. With no portfolio, or on a `chart_only` plan, only the chart is shown."""

    def __init__(
        self,
        ticker: str,
        side: Side,
        reading: Reading,
        view: MarketView,
        portfolio: Portfolio | None = None,
        rulings: Sequence[Ruling] = (),
    ) -> None:
        self.ticker, self.side, self.reading, self.view = ticker, side, reading, view
        self.portfolio, self.rulings = portfolio, rulings
        self.plan = portfolio.plans.get(ticker, Plan(ticker)) if portfolio else Plan(ticker, chart_only=True)
        self.price = portfolio.prices.get(ticker, reading.close) if portfolio else reading.close
        self.names = listing.names({ticker, *(portfolio.plans if portfolio else ())})
        self.philosophy = None if self.plan.chart_only else plans.philosophy(ticker)

    def dry_runs(self) -> dict[Decimal, Leg | None]:
        """The order that each possible answer would build; none on the watchlist."""
        portfolio, at = self.portfolio, self.view.at
        if portfolio is None or (self.side is Side.BUY and not self.plan.anchor):
            return {}
        costs = Costs.on(at.date(), self.view.calendar, TradingPreferences.load())
        quotes = {self.ticker: Quote(self.ticker, self.price, at, at)}
        return {
            amount: as_one(
                size(
                    [timing.intent_for(self.ticker, self.side, amount, portfolio)],
                    Purse(portfolio, costs),
                    quotes,
                )
            )
            for amount in STRENGTHS
        }

    def _daily_rule(self) -> str:
        """What it says when it fires on this side."""
        if not self.plan.strategy.is_daily:
            return ""
        rule, values = timing.rule_of(self.plan)
        return rule.reasons[self.side is Side.SELL].format_map(values)

    def prompt(self, revising: Ruling | None = None) -> str:
        blocks = {
            "ticker": self.ticker,
            "name": self.names[self.ticker],
            "side": self.side.value,
            "signalled": self.portfolio is not None,
            "at": f"{self.view.at:%Y-%m-%d %H:%M}",
            "plan": self.plan,
            "daily_rule": self._daily_rule(),
            "price": self.price,
            "chart": {
                k: f"{v:z.2f}" if math.isfinite(v) else "missing" for k, v in asdict(self.reading).items()
            },
            "rulings": self.rulings,
            "revising": revising,
            "dry_runs": self.dry_runs() if revising or not self.plan.chart_only else {},
        }
        if self.portfolio and not self.plan.chart_only:
            blocks |= self._beyond_the_chart(self.portfolio)
        return render("ticker.txt", **blocks)

    def _beyond_the_chart(self, portfolio: Portfolio) -> dict[str, Any]:
        position = portfolio.book.position(self.ticker)
        dossier = loading.load(self.ticker, self.view)
        sections = text.sections(dossier, quarters=4, stories=3)
        return {
            "dossier": {title: sections[title] for title in FROM_DOSSIER if title in sections},
            "position": position,
            "weight": portfolio.weight(self.ticker),
            "profit_pct": (self.price * position.quantity / position.cost - 1) * 100 if position.cost else 0,
            "sentiment": delivery.sentiment(self.ticker, self.view.at),
            "fair_value": fair_value.readings(self.ticker, self.price, self.view, dossier),
            "flows": flows.summarise(self.view.flows(self.ticker, flows.DAYS)),
            "philosophy": self.philosophy,
            "principles": portfolio.principles,
            "stop_price": portfolio.stop_price(self.ticker),
        }
