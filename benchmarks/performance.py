"""Times the performance pages on ten years of history: 10,000 fills and decisions in 40 stocks, and monthly deposits.

python -m benchmarks.performance [years]
"""

import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import date, timedelta

import django

TODAY = date(2026, 12, 22)
TICKERS = [f"{number:05}0" for number in range(40)]
FILLS_A_DAY = 4
PAGES = ("/performance/", "/performance/?span=1y", "/performance/days/", "/scorecard/", "/reports/")


def timed(name: str, run: Callable[[], object], times: int = 1) -> None:
    taken = []
    for _ in range(times):
        started = time.process_time()
        run()
        taken.append(time.process_time() - started)
    print(f"{name:<28}{statistics.median(taken) * 1000:8.0f} ms of CPU", flush=True)


def invent(years: float) -> None:
    from agents.reports.models import Score
    from approvals.execution.opening import open_account
    from installation import clock
    from ledger.book import Book, Entry, EntryKind
    from ledger.models import BookEntry
    from market.calendar import Calendar
    from market.models import DailyBar, Level

    chance, book, prices = random.Random(1), Book(), dict.fromkeys(TICKERS, 50_000)
    entries, bars, levels, scores = [], [], [], []
    for index, session in enumerate(Calendar().sessions(TODAY - timedelta(days=366 * years), TODAY)):
        day, at = session.day, clock.at(session.day, 11)
        prices = {ticker: round(price * chance.gauss(1, 0.01)) for ticker, price in prices.items()}
        bars += [DailyBar(None, ticker, day, *[price] * 4, 100) for ticker, price in prices.items()]
        levels.append(Level(symbol="KOSPI", day=day, value=statistics.mean(prices.values())))
        if index % 21 == 0:
            entries.append(Entry(EntryKind.DEPOSIT, at, cash=1_000_000 if index else 100_000_000))
            book = book.after(entries[-1])
        for ticker in chance.sample(TICKERS, FILLS_A_DAY):
            shares = -5 if book.position(ticker).quantity > 10 else 5
            entries.append(book.trade(at, ticker, shares, 5 * prices[ticker], 37, 0))
            book = book.after(entries[-1])
            fate, calls = (
                chance.choice(Score.Fate.values[:3]),
                [[ticker, shares // 5, prices[ticker], 250_000]],
            )
            scores.append(
                Score(str(len(entries)), at, "ticker", f"model {index % 3}", ticker, "/", fate, calls)
            )
    open_account(cash=0)
    BookEntry.objects.bulk_create(
        BookEntry(version, **asdict(each)) for version, each in enumerate(entries, 1)
    )
    DailyBar.objects.bulk_create(bars)
    Level.objects.bulk_create(levels)
    Score.objects.bulk_create(scores)
    print(f"{len(scores):,} fills over {len(levels):,} days")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a scratch data folder
    django.setup()
    from django.contrib.auth.models import User
    from django.test import Client

    from agents.reports import marking, schedule
    from installation import clock
    from ledger.performance import valuations
    from trading_room.running.database import migrate

    migrate()
    clock.simulate(now := clock.at(TODAY, 14))
    invent(float(sys.argv[1]) if sys.argv[1:] else 10.1)
    timed("value every day", lambda: valuations.refresh(now))
    timed("mark every decision", lambda: marking.refresh(now))
    timed("write 24 missed reports", lambda: schedule.attend(now))
    timed("hourly upkeep", lambda: (valuations.refresh(now), marking.refresh(now), schedule.attend(now)), 3)
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(
        User.objects.create_user("owner", password="x"), "django.contrib.auth.backends.ModelBackend"
    )
    for page in PAGES:
        if (status := client.get(page).status_code) != 200:
            sys.exit(f"{page} answered {status}")
        timed(page, lambda page=page: client.get(page), 7)


if __name__ == "__main__":
    main()
