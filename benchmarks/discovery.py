"""Times discovery's screen, all that runs before the model, on 425 real stocks with their whole history stored.

python -m benchmarks.discovery FOLDER
"""

import os
import sys
import time
from datetime import date
from pathlib import Path

import django

DAYS = (date(2024, 6, 3), date(2025, 7, 4), date(2026, 8, 21))


def main(data: Path) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a scratch data folder
    django.setup()
    from agents.manager.discovery.screen import screen
    from installation import clock
    from market.view import MarketView
    from tests.agents.manager import real_market
    from trading_room.upkeep.database import migrate

    migrate()
    tickers = real_market.load_bars(data, "2023", "2027")
    real_market.load_companies(data, tickers)
    for day in DAYS:
        started, cpu = time.perf_counter(), time.process_time()
        ranked = screen(tickers, MarketView(clock.at(day, 16)), {}).ranked
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        print(f"{day}  {len(ranked)} of {len(tickers)} ranked  {seconds:.2f} s  ({cpu:.2f} s of CPU)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
