"""From a quote that crosses a standing order's trigger to that order at the broker, with every model worker stuck.

The product's own stop check and workers run in this process, against the fake KIS over HTTP, with its rate limit lifted.
A sample starts as the check asks for its quotes, so the wait for the minute's check is not in it.
"""

import os
import statistics
import sys
import time
from datetime import date
from decimal import Decimal
from typing import Any

import time_machine

from benchmarks.figures import p95, scratch_installation, show

ORDERS, QUESTIONS, PRICE = 15, 8, 10_000


def block_the_models(model: Any) -> None:
    from agents.llm.preferences import ModelLimits
    from agents.llm.routing import Link, Routing
    from approvals import room

    routing = Routing.load()
    routing.base_url = f"{model.url}/v1"
    routing.switched_on.add("openai_compatible")
    routing.chains["manager"] = [Link(provider="openai_compatible", model="stuck")]
    routing.save()
    ModelLimits(timeout_seconds=600).save()
    model.load([("hang", None)])
    for number in range(QUESTIONS):
        room.hear(room.Line(f"요즘 어때? {number}"))


def stand(codes: list[str]) -> None:
    from approvals import door, intake
    from approvals.intake import Author, Condition, Draft, Kind, Trigger
    from ledger.sizing import By, Intent
    from ledger.terms import BUY
    from market.money import Money

    buys = (Intent(code, BUY, By.SHARES, Decimal(1)) for code in codes)
    conditions = tuple(Condition(buy, Trigger.BUY_BELOW, Money(PRICE - 100)) for buy in buys)
    card = intake.submit(Draft(Kind.STANDING, Author.OWNER, "", conditions=conditions))
    with door.deciding([card.number]) as desk:
        door.approve(desk, {card.number: 1}, "web")


def main() -> bool:
    scratch_installation()
    from agents.scan import stops
    from approvals.execution.opening import open_account
    from installation import clock, jobs
    from installation.models import Job
    from ledger.terms import Mode, Plan
    from market.kis.preferences import KisPreferences
    from tests.fakes.kis import FakeKis
    from tests.fakes.model_api import FakeApi
    from tests.services import wait_for
    from trading_room.apps import wake_worker
    from trading_room.running.background import THREADS, Background
    from trading_room.work.registry import known_work

    codes, model, samples = [f"{number:05}0" for number in range(1, ORDERS + 1)], FakeApi(), []
    with time_machine.travel(clock.at(date(2026, 12, 21), 13).timestamp()), FakeKis(now=clock.now) as kis:
        os.environ.update(kis.env)
        kis.per_second = 400
        KisPreferences(mock_per_second=200).save()
        for code in codes:
            kis.add(code, code, PRICE)
        open_account(Mode.KIS_MOCK, kis.cash, [Plan(code, Decimal(2)) for code in codes])
        stand(codes)
        known_work()
        jobs.job_ready.connect(wake_worker)
        Background().start_workers(["orders", "models"])
        block_the_models(model)
        thinking = Job.objects.filter(kind="converse", state=Job.State.RUNNING)
        wait_for(lambda: thinking.count() == THREADS["models"], "every model worker to be stuck")
        started = time.perf_counter()
        stops.check_open_venues()
        show("The first check after a start, with no trigger", f"{time.perf_counter() - started:.2f} s")
        arrivals: list[float] = []
        for code in codes:
            kis.after["order-cash"] = lambda: arrivals.append(time.perf_counter())
            wait_for(lambda: not Job.objects.filter(kind="orders").exists(), "the last order to be booked")
            kis.trade(code, PRICE - 100)
            started = time.perf_counter()
            stops.check_open_venues()
            wait_for(lambda: len(arrivals) > len(samples), "the order")
            samples.append(arrivals[-1] - started)
        still_stuck = thinking.count() == THREADS["models"]
    figure = f"median {statistics.median(samples):.2f} s, p95 {p95(samples):.2f} s, {len(kis.orders)} orders"
    return show(
        "Trigger to order at the broker (2 s)",
        figure,
        p95(samples) <= 2 and still_stuck and len(kis.orders) == ORDERS,
    )


if __name__ == "__main__":
    met = main()
    sys.stdout.flush()
    os._exit(not met)  # the model workers are stuck for good
