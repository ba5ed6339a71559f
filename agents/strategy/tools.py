"""Read-only look-ups for the strategy agent, over the same snapshot as its prompt."""

from pydantic import Field

from agents.llm.gateway import Answer, Tool
from agents.ticker import fair_value
from ledger.portfolio import Portfolio
from market.view import MarketView

CLOSES = 20


class OneTicker(Answer):
    ticker: str = Field(max_length=12, description="A code from the prompt.")


def portfolio_tools(portfolio: Portfolio, view: MarketView) -> list[Tool]:
    def positions() -> str:
        lines = [
            f"{ticker}: {held.quantity} shares, cost {held.cost}, value {portfolio.value(ticker)}"
            for ticker, held in portfolio.book.positions.items()
        ]
        return "\n".join([*lines, f"cash {portfolio.book.cash}, not on order {portfolio.free_cash}"])

    def plan(ticker: str) -> str:
        if not (found := portfolio.plans.get(ticker)):
            return "There is no plan for that ticker."
        parts = {"thesis": found.thesis, "disproof": found.disproof, "target price": found.target_price}
        parts["stop price"] = portfolio.stop_price(ticker)
        return "\n".join(f"{title}: {value or 'missing'}" for title, value in parts.items())

    def valuation(ticker: str) -> str:
        days = fair_value.comparable(view.daily(ticker, CLOSES))
        if not (price := portfolio.prices.get(ticker) or (days and days[-1].close)):
            return "No price is known for that ticker."
        parts = fair_value.readings(ticker, price, view)
        parts["Daily closes, oldest first"] = ", ".join(str(day.close) for day in days)
        return "\n".join(f"{title}: {value or 'missing'}" for title, value in parts.items())

    return [
        Tool("get_positions", "Every holding's shares, cost and value, and the cash, in won.", positions),
        Tool("get_plan", "One ticker's thesis, disproof, target and stop.", plan, OneTicker),
        Tool("get_valuation", "One ticker's fair-value readings and recent closes.", valuation, OneTicker),
    ]
