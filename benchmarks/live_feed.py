"""Times the live feed for 438 tickers against the fake Naver, which answers after 100 ms.

python -m benchmarks.live_feed
"""

import os
import time
from collections.abc import Callable
from datetime import date

import django

from tests.fakes.naver import FakeNaver, at, session_minutes, trading_days

TICKERS = 438
DAY = date(2026, 12, 22)


def timed(name: str, run: Callable[[], object]) -> None:
    started = time.perf_counter()
    run()
    print(f"{name:<28}{time.perf_counter() - started:7.2f} s", flush=True)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a scratch data folder, and no real source
    django.setup()
    from installation import clock
    from market.sources.collect import warm_up
    from market.sources.live import LiveFeed
    from trading_room.upkeep.database import migrate

    migrate()
    clock.simulate(at(DAY, 14))
    minutes = [(start, *[50_000] * 4, 100) for day in trading_days(DAY, 7) for start in session_minutes(day)]
    days = [(day, *[50_000] * 4, 38_100) for day in trading_days(DAY, 490)]
    with FakeNaver(now=clock.now) as naver:
        os.environ.update(naver.env)
        naver.latency = 0.1
        codes = [
            naver.add(f"{n:05}0", "회사", 50_000, minutes=minutes, days=days).code for n in range(TICKERS)
        ]

        def load_history() -> None:
            while warm_up.advance(codes):
                pass

        timed("first load of history", load_history)
        clock.simulate(at(DAY, 14, 5))
        timed("quotes", lambda: LiveFeed().quotes(codes))
        timed("bars for one scan", lambda: LiveFeed().refresh_bars(codes))
        timed("one quote", lambda: LiveFeed().quotes(codes[:1]))


if __name__ == "__main__":
    main()
