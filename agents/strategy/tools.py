"""The strategy agent looks things up with the common tools, over the same snapshot as its prompt."""

from pydantic import Field

from agents.llm.gateway import Answer, Tool
from agents.manager.tools import tools
from ledger.portfolio import Portfolio
from market.view import MarketView


class OneTicker(Answer):
    """The arguments of a tool that takes a code."""

    ticker: str = Field(max_length=12, description="A code from the prompt.")


def portfolio_tools(portfolio: Portfolio, view: MarketView) -> list[Tool]:
    return tools(portfolio, view)
