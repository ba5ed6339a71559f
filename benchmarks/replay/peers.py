"""The same rule in backtesting.py or vectorbt: `peers.py ENGINE BARS` prints its number of trades.

It runs in an environment of its own, and imports nothing of Trading Room's.
"""

import sys
from collections.abc import Iterator

import pandas as pd

FAST, SLOW, STOP, COMMISSION, CASH = 9, 21, 0.07, 0.00015, 50_000_000


def charts(path: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each ticker's bars with the rule's signals worked out beforehand, which is the peers' fastest way."""
    for ticker, bars in pd.read_parquet(path).groupby("ticker"):
        bars = (
            bars.set_index(bars["time"].dt.tz_localize(None)).drop(columns=["ticker", "time"]).astype(float)
        )
        above = (
            bars.close.ewm(span=FAST, adjust=False).mean() > bars.close.ewm(span=SLOW, adjust=False).mean()
        )
        was_above, day = above.shift(fill_value=False), bars.index.normalize()
        traded = ((bars.high + bars.low + bars.close) / 3 * bars.volume).groupby(day).cumsum()
        vwap = traded / bars.volume.groupby(day).cumsum()
        yield str(ticker), bars.assign(buy=above & ~was_above & (bars.close > vwap), sell=~above & was_above)


def with_backtesting(path: str) -> int:
    from backtesting import Backtest, Strategy

    class Rule(Strategy):
        def init(self) -> None:
            pass

        def next(self) -> None:
            if self.position:
                if self.data.Sell[-1]:
                    self.position.close()
            elif self.data.Buy[-1]:
                self.buy(size=0.9, sl=self.data.Close[-1] * (1 - STOP))

    tests = (
        Backtest(bars.rename(columns=str.title), Rule, cash=CASH, commission=COMMISSION, finalize_trades=True)
        for _, bars in charts(path)
    )
    return sum(int(test.run()["# Trades"]) for test in tests)


def with_vectorbt(path: str) -> int:
    import vectorbt

    table = pd.concat(dict(charts(path)), axis=1).swaplevel(axis=1)
    entries, exits = (table[name].shift(fill_value=False) for name in ("buy", "sell"))
    portfolio = vectorbt.Portfolio.from_signals(
        table["close"], entries, exits, price=table["open"], sl_stop=STOP, fees=COMMISSION, init_cash=CASH
    )
    return int(portfolio.trades.count().sum())


if __name__ == "__main__":
    print({"backtesting.py": with_backtesting, "vectorbt": with_vectorbt}[sys.argv[1]](sys.argv[2]))
