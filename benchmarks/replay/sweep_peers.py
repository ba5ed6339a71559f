"""`trend` in backtesting.py or vectorbt: `sweep_peers.py ENGINE BARS FAST/SLOW...` prints JSON.

It runs in an environment of its own, and imports nothing of Trading Room's. Its seconds leave out start-up,
reading the file and compiling.
"""

import json
import sys
import time
import warnings

import pandas as pd

COMMISSION, CASH = 0.00015, 10**9
Setting = tuple[int, int]


def with_backtesting(stocks: dict[str, pd.DataFrame], settings: list[Setting]) -> dict[str, object]:
    """As its manual writes it. `signals` are the first setting's, as [day, side]."""
    from backtesting import Backtest, Strategy
    from backtesting.lib import crossover

    class Trend(Strategy):
        fast, slow = settings[0]

        def init(self) -> None:
            self.short, self.long = (
                self.I(lambda close, days: pd.Series(close).rolling(days).mean(), self.data.Close, days)
                for days in (self.fast, self.slow)
            )
            self.seen: list[tuple[int, int]] = []

        def next(self) -> None:
            if crossover(self.short, self.long):
                self.seen.append((len(self.data) - 1, 1))
                if not self.position:
                    self.buy(size=0.97)
            elif crossover(self.long, self.short):
                self.seen.append((len(self.data) - 1, -1))
                self.position.close()

    started, fills, signals = time.perf_counter(), 0, {}
    for ticker, bars in stocks.items():
        test = Backtest(bars.rename(columns=str.title), Trend, cash=CASH, commission=COMMISSION)
        for fast, slow in settings:
            strategy = test.run(fast=fast, slow=slow)["_strategy"]
            fills += 2 * len(strategy.closed_trades) + len(strategy.trades)
            signals.setdefault(ticker, strategy.seen)
    return {"seconds": time.perf_counter() - started, "fills": fills, "signals": signals}


def with_vectorbt(stocks: dict[str, pd.DataFrame], settings: list[Setting]) -> dict[str, object]:
    import vectorbt

    close, opening = (
        pd.DataFrame({t: bars[name] for t, bars in stocks.items()}) for name in ("close", "open")
    )
    close = close.ffill()

    def fills_of(fast: int, slow: int) -> int:
        gap = close.rolling(fast).mean() - close.rolling(slow).mean()
        crosses = ((gap > 0) & (gap.shift() <= 0), (gap < 0) & (gap.shift() >= 0))
        entries, exits = (each.shift(fill_value=False) for each in crosses)
        played = vectorbt.Portfolio.from_signals(
            close, entries, exits, price=opening, fees=COMMISSION, init_cash=CASH
        )
        played.value()
        return len(played.order_records)

    fills_of(*settings[0])
    started = time.perf_counter()
    fills = sum(fills_of(*setting) for setting in settings)
    return {"seconds": time.perf_counter() - started, "fills": fills}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    engine, path, *pairs = sys.argv[1:]
    table = pd.read_csv(path, dtype={"ticker": str}, parse_dates=["date"], index_col="date").query(
        "volume > 0"
    )
    charts = {
        str(t): bars.drop(columns="ticker").astype(float).sort_index() for t, bars in table.groupby("ticker")
    }
    chosen = [(int(fast), int(slow)) for fast, slow in (pair.split("/") for pair in pairs)]
    print(json.dumps({"backtesting.py": with_backtesting, "vectorbt": with_vectorbt}[engine](charts, chosen)))
