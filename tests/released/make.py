"""Lives a small paper account and saves it: `python make.py FOLDER`, from the root of a released commit."""

import gzip
import json
import os
import sqlite3
import sys
from datetime import timedelta
from decimal import Decimal
from pathlib import Path


def live():
    from approvals import intake
    from approvals.core.cards import Author, Draft, Kind
    from installation import clock
    from ledger.book import EntryKind
    from ledger.models import BookEntry
    from ledger.performance import valuations
    from ledger.plans import add_to_universe
    from ledger.postings import Posting, reversal_of
    from market import feed, store
    from market.models import DailyBar, Instrument, Level
    from market.quotes import Quote
    from tests.scene import HYNIX, SAMSUNG, Scene

    dollars, rate, korean = Decimal(100), Decimal(1300), feed.SimulatedFeed.quotes

    def quotes(self, tickers):
        nvda = Quote("NVDA", int(dollars * rate), clock.now(), clock.now(), usd_price=dollars, usd_krw=rate)
        store.save_quotes([nvda])
        return korean(self, tickers) | {"NVDA": nvda}

    def post(posting):
        assert scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "기입", postings=(posting,))))[
            0
        ].done

    def close_the_day():
        for ticker, price in (scene.prices | {"NVDA": int(dollars * rate)}).items():
            DailyBar.objects.create(
                ticker=ticker, day=clock.today(), open=price, high=price, low=price, close=price, volume=100
            )
        Level.objects.create(symbol="USDKRW", day=clock.today(), value=float(rate))
        Level.objects.create(symbol="KOSPI", day=clock.today(), value=3000)
        scene.wait(days=1)

    feed.SimulatedFeed.quotes = quotes
    scene = Scene()
    Instrument.objects.create(code="NVDA", name="NVDA", market="US")
    add_to_universe({"NVDA": "반도체"})
    scene.hold(SAMSUNG, 30)
    scene.hold("NVDA", 10)
    close_the_day()
    dollars, rate, scene.prices[SAMSUNG] = Decimal(105), Decimal(1350), 72_000
    scene.wait()
    scene.approve(scene.sell(SAMSUNG, 5))
    scene.approve(scene.sell("NVDA", 2))
    post(Posting(EntryKind.DEPOSIT, amount=1_000_000))
    post(Posting(EntryKind.DIVIDEND, SAMSUNG, amount=7_614, tax=1_386))
    post(Posting(EntryKind.WITHDRAWAL, amount=500_000))
    mistake = BookEntry.objects.latest("version")
    post(reversal_of(mistake.entry, mistake.version))
    close_the_day()
    dollars, rate = Decimal(110), Decimal(1400)
    close_the_day()
    scene.type(f"{scene.buy(HYNIX, 3).number}번 반려 너무 비쌈")
    scene.buy(HYNIX, 2)
    scene.buy("NVDA", 1)
    valuations.refresh(clock.now())
    return clock.now() + timedelta(minutes=1)


def figures(at):
    from installation import clock
    from ledger import records
    from ledger.performance.period import load_period
    from market.view import MarketView

    clock.simulate(at)
    portfolio, period = records.load_portfolio(MarketView(at)), load_period()
    return {
        "at": at.isoformat(),
        "cash": portfolio.book.cash,
        "equity": portfolio.equity,
        "realised": portfolio.book.realised,
        "holdings": {
            ticker: [int(held.quantity), held.cost] for ticker, held in portfolio.book.positions.items()
        },
        "profit": period.profit,
        "return_pct": round(period.return_pct, 6),
    }


if __name__ == "__main__":
    sys.path.insert(0, ".")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    import django

    django.setup()
    from django.db import connection

    from trading_room.running.database import migrate
    from trading_room.upkeep import backups

    folder = Path(sys.argv[1])
    migrate()
    (folder / "figures.json").write_text(json.dumps(figures(live()), indent=1) + "\n")
    backups.back_up("manual", folder / "backup.zip")
    with sqlite3.connect(connection.settings_dict["NAME"]) as database:
        database.execute("VACUUM")
        (folder / "trading-room.sqlite3.gz").write_bytes(gzip.compress(database.serialize()))
