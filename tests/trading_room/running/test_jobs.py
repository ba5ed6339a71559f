import logging
import threading
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from installation import jobs, secrets, tasks
from installation.models import Job
from tests.services import PATIENCE_SECONDS
from trading_room.celery import beat_schedule, on_multiples_of
from trading_room.running import background
from trading_room.running.logs import RedactingFormatter
from trading_room.work import heartbeat, registry, runner

pytestmark = pytest.mark.django_db


@pytest.fixture
def register(monkeypatch):
    def register(kind, run, queue="data"):
        monkeypatch.setitem(registry.known_work(), kind, registry.Work(kind, run, queue))

    return register


def test_equal_requests_run_once_and_follow_ups_run_too(register):
    ran = []
    register("first", lambda n: jobs.enqueue("second", n=n + 1))
    register("second", lambda n: ran.append(n))
    register("slow", lambda: ran.append("slow"), queue="models")
    for _ in range(3):
        jobs.enqueue("first", n=1)
    jobs.enqueue("slow")
    assert registry.run_pending(["data"]) == 2
    assert ran == [2]
    assert [job.kind for job in Job.objects.all()] == ["slow"]


@pytest.mark.django_db(transaction=True)
def test_order_work_runs_from_the_database_when_redis_wakes_nobody(register, settings, monkeypatch):
    settings.REDIS_URL, cancelled = "redis://127.0.0.1:9", threading.Event()
    monkeypatch.setattr(background.Background, "_start_worker", lambda *_: None)
    monkeypatch.setattr(runner, "sweep", lambda: None)
    register("cancel", cancelled.set, queue="orders")
    register("slow", lambda: None, queue="models")
    jobs.enqueue("slow")
    jobs.enqueue("cancel")

    workers = background.Background()
    workers.start_workers(["orders", "models"])
    ran = cancelled.wait(PATIENCE_SECONDS)
    workers.stopping.set()
    for thread in workers.threads:
        thread.join()

    assert ran and [job.kind for job in Job.objects.all()] == ["slow"]


def test_every_handle_has_work_to_run():
    kinds = {each.kind for each in vars(tasks).values() if isinstance(each, jobs.Task)}
    assert {"revise", "scan"} <= kinds <= set(registry.known_work())


def test_a_handle_joins_a_row_that_was_enqueued_by_name():
    jobs.enqueue("revise", number=3)
    tasks.REVISE.enqueue(number=3)
    assert list(Job.objects.values_list("kind", "payload")) == [("revise", {"number": 3})]


def test_a_job_woken_twice_runs_once(register):
    again = []
    register("work", lambda: again.append(runner.run(job_id)))
    jobs.enqueue("work")
    job_id = Job.objects.get().pk
    assert runner.run(job_id)
    assert again == [False]


def test_a_failure_is_kept_and_logged_without_its_secret(register, caplog):
    secrets.put("DART_API_KEY", "0123-very-secret")

    def fail():
        raise ValueError("key 0123-very-secret was refused")

    register("work", fail)
    jobs.enqueue("work")
    runner.run(Job.objects.get().pk)
    assert Job.objects.get(state="failed").error == "ValueError: key [secret] was refused"
    assert "ValueError: key [secret] was refused" in RedactingFormatter().format(caplog.records[-1])


def test_logs_hide_database_passwords_and_sign_in_tokens():
    record = logging.makeLogRecord({"msg": "postgres://room:hunter2@db/room /sign-in/?token=abc:def"})
    assert RedactingFormatter().format(record).endswith("room:[secret]@db/room /sign-in/?token=[secret]")


def test_the_sweep_retakes_a_dead_workers_job_but_not_a_slow_one(register):
    def slow():
        with time_machine.travel(timezone.now() + timedelta(hours=1)):
            runner.sweep()
        states.update(Job.objects.values_list("kind", "state"))

    states = {}
    register("slow", slow)
    jobs.enqueue("orphan")
    jobs.claim(Job.objects.get().pk)
    jobs.enqueue("slow")
    runner.run(Job.objects.get(kind="slow").pk)
    assert states == {"orphan": "pending", "slow": "running"}


def test_a_clock_that_jumps_during_the_sweep_does_not_start_a_running_job_again(register, monkeypatch):
    sweep, states = jobs.sweep, []

    def sweep_an_hour_later(*arguments):
        with time_machine.travel(timezone.now() + timedelta(hours=1)):
            sweep(*arguments)
        states.append(Job.objects.get().state)

    monkeypatch.setattr(jobs, "sweep", sweep_an_hour_later)
    register("slow", runner.sweep)
    jobs.enqueue("slow")
    runner.run(Job.objects.get().pk)
    assert states == ["running"]


def test_a_job_that_keeps_killing_its_worker_is_given_up():
    jobs.enqueue("fatal")
    for _ in range(jobs.MOST_ATTEMPTS):
        assert jobs.claim(Job.objects.get().pk)
        jobs.sweep(timedelta(0))
    assert Job.objects.get().state == "failed"


def test_every_routine_is_scheduled_at_even_intervals():
    schedule = beat_schedule()
    for work in registry.routines():
        times = schedule[work.kind]["schedule"]
        minutes_of_day = sorted(hour * 60 + minute for hour in times.hour for minute in times.minute)
        assert minutes_of_day == list(range(0, 24 * 60, work.minutes)), work.kind


def test_a_routine_fires_on_the_clocks_multiple():
    last_run = datetime(2026, 3, 3, 0, 3, 20, tzinfo=UTC)
    with time_machine.travel(last_run + timedelta(seconds=10), tick=False):
        assert on_multiples_of(5).is_due(last_run) == (False, 90)


def test_health_follows_the_heartbeat(client):
    assert client.get("/health/").status_code == 503
    for queue in heartbeat.WATCHED:
        heartbeat.record_heartbeat(queue)
    assert client.get("/health/").json() == {"status": "ok"}
    with time_machine.travel(timezone.now() + heartbeat.SILENT_AFTER):
        heartbeat.record_heartbeat("market")
        assert client.get("/health/").json() == {"status": "scheduler silent"}
