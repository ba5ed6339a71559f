from threading import Event

from approvals.execution.broker import driver, reconciling
from installation import jobs
from trading_room.work.registry import routine, service

WATCH_SECONDS = 2


@routine("orders", minutes=1, queue="orders")
def orders() -> None:
    driver.run()


@service("order_watch")
def watch_orders(stop: Event) -> None:
    """Reconciles at start-up, and follows orders more closely than beat's minute."""
    reconciling.request()
    jobs.enqueue("orders")
    while not stop.wait(WATCH_SECONDS):
        if driver.needs_watching():
            jobs.enqueue("orders")
