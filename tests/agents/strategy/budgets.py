from agents.strategy.budget import StrategyBudget


def budget(promote=None, reduce=None, limits=None, names=None, **fields):
    def company(ticker):
        return {"ticker": ticker, "name": (names or {}).get(ticker, ticker)}

    defaults = {
        "market_sentiment": "neutral",
        "portfolio_health": "good",
        "cash_target": 15,
        "rotation_approve": True,
        "rationale": "약한 종목을 줄여 강한 종목에 자리를 냅니다.",
        "disproof": "새 종목의 추세가 꺾이면 틀린 판단입니다.",
        "promote": [company(ticker) | {"anchor": anchor} for ticker, anchor in (promote or {}).items()],
        "reduce": [company(ticker) | {"anchor": anchor} for ticker, anchor in (reduce or {}).items()],
        "limits": [company(t) | {"floor": floor, "cap": cap} for t, (floor, cap) in (limits or {}).items()],
    }
    return StrategyBudget(**defaults | fields)
