import threading

import pytest
from django.db import connection

from agents.scan import live
from approvals import intake
from approvals.intake import Status
from installation import jobs
from tests.agents.scan.staging import fire, logged
from tests.scene import HYNIX, SAMSUNG
from trading_room.work.registry import run_pending


@pytest.mark.django_db(transaction=True)
def test_with_the_model_hanging_a_stop_is_raised_and_its_approval_fills(scene, provider):
    fake = provider("openai_compatible", ("hang", None))
    scene.hold(HYNIX, 10)
    fire(scene, SAMSUNG, judge=False)
    jobs.enqueue("judge_signals")

    def model_worker():
        run_pending(["models"])
        connection.close()

    worker = threading.Thread(target=model_worker)
    worker.start()
    try:
        assert fake.hanging.wait(30)
        scene.prices[HYNIX] = 90_000
        scene.wait(minutes=5)

        live.scan()
        (stop,) = intake.cards(statuses=[Status.OPEN])
        scene.approve(stop)

        assert stop.is_stop
        assert (scene.card(stop.number).status, scene.book.positions) == (Status.FILLED, {})
        assert worker.is_alive()
    finally:
        fake.closing.set()
        worker.join()
    assert logged() == [("ticker", "failed")]
