"""The same rule in backtesting.py or vectorbt: `peers.py ENGINE BARS` prints its number of trades.

It runs in an environment of its own, and imports nothing of Trading Room's.
"""

import sys
from collections.abc import Iterator
from functools import partial

import pandas as pd

FAST, SLOW, STOP, COMMISSION, CASH = 9, 21, 0.07, 0.00015, 50_000_000


def charts(path: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each ticker's bars with its indicators, and the signals that follow from them."""
    for ticker, bars in pd.read_parquet(path).groupby("ticker"):
        bars = (
            bars.set_index(bars["time"].dt.tz_localize(None)).drop(columns=["ticker", "time"]).astype(float)
        )
        fast, slow = (bars.close.ewm(span=span, adjust=False).mean() for span in (FAST, SLOW))
        above = fast > slow
        was_above, day = above.shift(fill_value=False), bars.index.normalize()
        traded = ((bars.high + bars.low + bars.close) / 3 * bars.volume).groupby(day).cumsum()
        vwap = traded / bars.volume.groupby(day).cumsum()
        buy, sell = above & ~was_above & (bars.close > vwap), ~above & was_above
        yield str(ticker), bars.assign(fast=fast, slow=slow, vwap=vwap, buy=buy, sell=sell)


def with_backtesting(path: str, ready_made: bool = False) -> int:
    """As its manual writes a crossover, or, at its fastest, reading signals that are `ready_made`."""
    from backtesting import Backtest, Strategy
    from backtesting.lib import crossover

    class Crossing(Strategy):
        def init(self) -> None:
            self.fast, self.slow, self.vwap = (
                self.I(lambda line: line, self.data[name]) for name in ("Fast", "Slow", "Vwap")
            )

        def next(self) -> None:
            if self.position:
                if crossover(self.slow, self.fast):
                    self.position.close()
            elif crossover(self.fast, self.slow) and self.data.Close[-1] > self.vwap[-1]:
                self.buy(size=0.9, sl=self.data.Close[-1] * (1 - STOP))

    class Reading(Strategy):
        def init(self) -> None:
            pass

        def next(self) -> None:
            if self.position:
                if self.data.Sell[-1]:
                    self.position.close()
            elif self.data.Buy[-1]:
                self.buy(size=0.9, sl=self.data.Close[-1] * (1 - STOP))

    rule, unused = (Reading, ["fast", "slow", "vwap"]) if ready_made else (Crossing, ["buy", "sell"])
    tests = (
        Backtest(
            bars.drop(columns=unused).rename(columns=str.title),
            rule,
            cash=CASH,
            commission=COMMISSION,
            finalize_trades=True,
        )
        for _, bars in charts(path)
    )
    return sum(int(test.run()["# Trades"]) for test in tests)


def with_vectorbt(path: str) -> int:
    import vectorbt

    table = pd.concat(
        {ticker: bars[["open", "close", "buy", "sell"]] for ticker, bars in charts(path)}, axis=1
    ).swaplevel(axis=1)
    entries, exits = (table[name].shift(fill_value=False) for name in ("buy", "sell"))
    portfolio = vectorbt.Portfolio.from_signals(
        table["close"], entries, exits, price=table["open"], sl_stop=STOP, fees=COMMISSION, init_cash=CASH
    )
    return int(portfolio.trades.count().sum())


ENGINES = {
    "backtesting.py": with_backtesting,
    "backtesting.py, ready-made signals": partial(with_backtesting, ready_made=True),
    "vectorbt": with_vectorbt,
}

if __name__ == "__main__":
    print(ENGINES[sys.argv[1]](sys.argv[2]))
