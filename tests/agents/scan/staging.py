"""Signals and model answers for the scene's three companies."""

from msgspec.structs import replace

from agents.models import LogLine
from agents.scan import judging, log
from agents.scan.rule import Signal
from approvals import intake
from installation import clock
from ledger.terms import Side
from market.indicators import Reading
from tests.agents.strategy.budgets import budget
from tests.scene import COMPANIES, SAMSUNG

NAMES = {ticker: name for ticker, (name, _, _) in COMPANIES.items()}
STRONG = Reading(0, 1.0, 0.1, 0.2, 60, 12.5, 2.0)
WEAK = replace(STRONG, ema_slope_pct=-1, macd_histogram=-1, relative_volume=0.5)


def fire(scene, *signals, reading=STRONG, judge=True):
    """Each signal is a ticker, for a BUY, or (ticker, side). Returns the cards raised."""
    before = len(intake.cards())
    pairs = [(each, Side.BUY) if isinstance(each, str) else each for each in signals]
    log.save_signals(
        Signal(t, side, clock.now(), replace(reading, close=scene.prices[t])) for t, side in pairs
    )
    if judge:
        judging.judge_waiting()
    return intake.cards()[before:]


def opinion(ticker=SAMSUNG, **fields):
    base = {
        "reason": "거래량이 붙었습니다.",
        "disproof": "VWAP 아래로 밀리면 틀립니다.",
        "confidence": 0.7,
    }
    return {"ticker": ticker, "name": NAMES[ticker]} | base | fields


def buy(strength=1.0, ticker=SAMSUNG, **fields):
    return opinion(ticker, action="BUY", signal_strength=strength) | fields


def sell(ratio=1.0, ticker=SAMSUNG, **fields):
    return opinion(ticker, action="SELL", sell_ratio=ratio) | fields


def rotate(promote, reduce=None, **fields):
    return budget(promote, reduce, **{"names": NAMES} | fields)


def logged():
    return list(LogLine.objects.order_by("pk").values_list("agent", "result"))
