"""Times every page on ten years of history, and counts its queries on a sixth of the history and on all of it."""

import logging
import sys
import time
from datetime import date

from benchmarks.figures import p95, scratch_installation, show
from trading_room.running import memory

TODAY = date(2026, 12, 22)
DAYS, FIRST_DAYS, PLANS = 2_500, 400, 438
VISITS, SLOWEST, TARGET_MS = 20, 10, 100


def main() -> bool:
    memory.tune()  # as every command does
    scratch_installation()
    from django.contrib.auth.models import User
    from django.test import Client

    from benchmarks.pages import history, tour
    from trading_room.demo import invented, stage

    days = history.days_before(stage.stage(invented.invent(TODAY)).opened_at, DAYS)
    logging.disable(logging.ERROR)  # /health/ answers 503, as no worker runs here
    client = Client(headers={"host": "127.0.0.1"})
    owner = User.objects.create_user("owner", password="x")
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    history.add_accounts()
    history.add_history(days[-FIRST_DAYS:], plans=15)
    history.add_standing_orders()
    small = {address: tour.visit(client, address) for address in tour.addresses(client)}
    history.add_history(days[:-FIRST_DAYS], PLANS)
    large = {address: tour.visit(client, address) for address in tour.addresses(client)}
    memory.settle()  # as the server does

    def milliseconds(address: str) -> float:
        started = time.perf_counter()
        tour.visit(client, address)
        return (time.perf_counter() - started) * 1000

    taken = {address: p95([milliseconds(address) for _ in range(VISITS)]) for address in large}
    ranked = sorted(taken, key=taken.__getitem__, reverse=True)
    grown = [address for address in large if large[address] > small.get(address, large[address])]
    for address in ranked if "--all" in sys.argv else dict.fromkeys(ranked[:SLOWEST] + grown):
        counts = f"{small.get(address, '-')} then {large[address]} queries"
        show(f"  {address}", f"p95 {taken[address]:.0f} ms, {counts}")
    worst = max(ms for address, ms in taken.items() if ".csv" not in address)  # an export is no page
    quick = show(
        f"Slowest of {len(taken)} addresses ({TARGET_MS} ms)", f"p95 {worst:.0f} ms", worst <= TARGET_MS
    )
    return show("Addresses whose query count grew (none)", str(len(grown)), not grown) and quick


sys.exit(not main())
