"""A stock's dossier, made ready for `dossier/stock.html`."""

from collections.abc import Sequence
from typing import Any

from market.dossier import loading, text
from market.dossier.values import Dossier, Trend
from market.financials import Period
from market.view import MarketView

PERIODS_SHOWN, NEWS_SHOWN = 12, 5
SCALES = ((10**13, 10**12, "조"), (10**9, 10**8, "억"), (0, 10**6, "백만"))  # from this size, in this unit


def shown(ticker: str, view: MarketView) -> dict[str, Any]:
    return laid_out(loading.load(ticker, view))


def laid_out(dossier: Dossier) -> dict[str, Any]:
    trend, valuation = dossier.trend, dossier.valuation
    prices = {
        "target": valuation and valuation.target,
        "low": trend and trend.low,
        "high": trend and trend.high,
    }
    past = valuation.past if valuation else None
    return {
        "facts": dossier,
        "prices": {
            name: text.share_price(value, dossier.currency) for name, value in prices.items() if value
        },
        "summary": text.opening(dossier.description.summary) if dossier.description else "",
        "trend_chart": _against_index(dossier, trend) if trend else None,
        "per_chart": past
        and {
            "lines": [{"name": "PER", "points": [(day, round(per, 1)) for day, per in past.points]}],
            "levels": [{"name": "중앙값", "value": round(past.median, 1)}],
            "unit": "number",
        },
        "results": _results(periods) if (periods := dossier.quarters or dossier.years) else None,
        "news": dossier.news[:NEWS_SHOWN],
    }


def _against_index(dossier: Dossier, trend: Trend) -> dict[str, Any]:
    """Both from the first day that has both."""
    points = [each for each in trend.points if each[2]] or list(trend.points)
    _, first, first_index = points[0]
    lines = [
        {
            "name": dossier.name,
            "points": [(day, round(close * 100 / first - 100, 1)) for day, close, _ in points],
        }
    ]
    if first_index:
        index = [(day, round(level * 100 / first_index - 100, 1)) for day, _, level in points if level]
        lines.append({"name": trend.index, "points": index})
    return {"lines": lines, "unit": "percent"}


def _results(periods: Sequence[Period]) -> dict[str, Any]:
    currency = periods[-1].currency
    periods = [each for each in periods if each.currency == currency][-PERIODS_SHOWN:]
    largest = max(abs(each.revenue or each.net_profit or 0) for each in periods)
    size, unit = next((size, unit) for least, size, unit in SCALES if largest >= least)
    digits = 0 if largest >= 1000 * size else 1

    def scaled(period: Period, figure: str) -> float | None:
        return None if (value := getattr(period, figure)) is None else round(value / size, digits)

    figures = ("revenue", "operating_profit", "net_profit", "operating_cash_flow", "free_cash_flow")
    drawn = {"매출": "revenue", "영업이익": "operating_profit", "잉여현금흐름": "free_cash_flow"}
    lines = [
        {"name": name, "tone": tone, "points": [(each.end, scaled(each, figure)) for each in periods]}
        for (name, figure), tone in zip(drawn.items(), ("accent", "ok", "warn"), strict=True)
        if any(getattr(each, figure) is not None for each in periods)
    ]
    return {
        "unit": f"{unit} {text.UNITS.get(currency, currency)}",
        "digits": digits,
        "chart": {"lines": lines, "unit": "number"} if len(periods) > 1 else None,
        "rows": [(each, {figure: scaled(each, figure) for figure in figures}) for each in periods[::-1]],
        "has_cash_flow": any(each.operating_cash_flow is not None for each in periods),
        "has_derived": any("revenue" in each.derived for each in periods),
    }
