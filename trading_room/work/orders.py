from threading import Event

from approvals.execution.broker import driver, reconciling
from installation import tasks

WATCH_SECONDS = 2


def orders() -> None:
    driver.run()


def watch_orders(stop: Event) -> None:
    """Reconciles at start-up, and follows orders more closely than beat's minute."""
    reconciling.request()
    tasks.ORDERS.enqueue()
    while not stop.wait(WATCH_SECONDS):
        if driver.needs_watching():
            tasks.ORDERS.enqueue()
