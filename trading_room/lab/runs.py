"""Starting, playing and deleting runs."""

import time
from typing import Any

from django.db import transaction
from django.db.models import Exists, Q

from agents.llm.rehearsal import rehearsing
from installation import changes, tasks
from installation.models import Job
from installation.problems import Problem
from market import listing
from trading_room.lab import uploads
from trading_room.lab.models import Run, Sweep
from trading_room.lab.request import Request

FILLS_KEPT = 200
WARNINGS_KEPT = 10
PROGRESS_SECONDS = 0.5
UNFINISHED = (Run.State.WAITING, Run.State.RUNNING)
ABANDONED = "도는 동안 프로그램이 여러 번 종료되어 그만두었습니다. 메모리가 모자라다면 종목을 줄여 주세요."


class Deleted(Exception):
    pass


@transaction.atomic
def start(request: Request) -> Run:
    # One at a time, since a replay takes a whole core from the process that also answers approvals.
    if Run.objects.filter(state__in=UNFINISHED).exists():
        raise Problem("리플레이는 한 번에 하나만 돌립니다. 끝나기를 기다리거나 진행 중인 것을 지워 주세요.")
    run = Run.objects.create(request=request.model_dump(mode="json"))
    tasks.REPLAY.enqueue(run_id=run.pk)
    return run


def delete(run: Run) -> None:
    """A run under way stops when it next reports progress."""
    run.delete()
    discard_unused(Request(**run.request))


def fail_abandoned() -> None:
    """One whose job was given up would say "running" for ever, and keep the next from starting."""
    for rows, task in ((Run.objects, tasks.REPLAY), (Sweep.objects, tasks.SWEEP)):
        alive = Job.objects.filter(kind=task.kind).exclude(state=Job.State.FAILED)
        if rows.filter(~Exists(alive), state__in=UNFINISHED).update(state=Run.State.FAILED, error=ABANDONED):
            changes.announce("lab")


def discard_unused(request: Request) -> None:
    discard_files(request.files)


def discard_files(files: set[str]) -> None:
    """Those that no run or sweep uses."""
    in_use = (Request(**each).files for each in Run.objects.values_list("request", flat=True))
    uploads.discard(
        files.difference([""], Sweep.objects.values_list("request__bars_file", flat=True), *in_use)
    )


def daily_files() -> set[str]:
    """The uploads that a run or a sweep has read as daily bars."""
    swept = Sweep.objects.filter(Q(state=Run.State.DONE) | ~Q(bars_digest=""))
    readers = Run.objects.filter(request__daily=True), swept
    return {name for rows in readers for name in rows.values_list("request__bars_file", flat=True)}


def play(run_id: int) -> None:
    if (run := Run.objects.filter(pk=run_id, state__in=UNFINISHED).first()) is None:
        return
    try:
        _record(run, state=Run.State.RUNNING)
        _record(run, state=Run.State.DONE, **_results(run))
    except Deleted:
        pass
    except Exception as error:
        explained = isinstance(error, Problem)
        Run.objects.filter(pk=run.pk).update(
            state=Run.State.FAILED, error=str(error) if explained else "예상하지 못한 오류입니다."
        )
        changes.announce("lab")
        if not explained:
            raise


def _record(run: Run, **values: Any) -> None:
    if not Run.objects.filter(pk=run.pk).update(**values):
        raise Deleted
    changes.announce("lab")


def _tried(run: Run) -> int:
    """How many different runs on these bars are kept, this one included."""
    same = {f"request__{key}": run.request[key] for key in ("bars_file", "first", "last")}
    others = Run.objects.filter(**same, state=Run.State.DONE).values_list("request", flat=True)
    asked = [Request(**each) for each in (run.request, *others)]
    return len({each.model_dump_json() for each in asked if each.daily == asked[0].daily})


def _results(run: Run) -> dict[str, Any]:
    from agents.scan.model_staff import ModelStaff
    from agents.scan.staff import Staff
    from market.daily import is_daily
    from trading_room.lab import inputs
    from trading_room.replay import result

    request, reported_at = Request(**run.request), 0.0

    def progress(done: int, total: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > PROGRESS_SECONDS:
            reported_at = time.monotonic()
            _record(run, days_done=done, days=total)

    bars = inputs.bars_of(request)
    run.request["daily"] = is_daily(bars)
    _record(run, request=run.request)
    setup, names = inputs.setup_of(request, bars), listing.names(bars)
    with rehearsing(str(run.session_id), request.most_model_calls) as asked:
        staff = (ModelStaff if request.most_model_calls else Staff)(setup.agents)
        outcome = result.run(result.replay_of(bars, setup, staff, names), progress)
    summary = outcome.as_json()
    fills = [fill | {"name": names[fill["ticker"]]} for fill in summary.pop("fills")[: -FILLS_KEPT - 1 : -1]]
    detail = {"fills": fills, **{key: summary.pop(key) for key in ("curve", "positions", "assumptions")}}
    summary |= {
        "mode": "replay",
        "daily": is_daily(bars),
        "assessment": outcome.assess(_tried(run)),
        "first": detail["curve"][0]["date"],
        "last": detail["curve"][-1]["date"],
        "tickers": len(setup.plans),
        "fill_count": len(outcome.fills),
        "gain_pct": outcome.gain_pct(outcome.equity),
        "buy_and_hold_pct": outcome.gain_pct(outcome.buy_and_hold),
        "cards_a_day": outcome.cards / len(outcome.curve),
        "warnings": outcome.warnings[:WARNINGS_KEPT],
        "undecided_cause": asked.cause,
        "scout_candidates": sum(map(len, setup.watched.values())),
        "calls": {"asked": asked.calls, "reused": asked.reused, "undecided": asked.undecided},
    }
    return {"summary": summary, "detail": detail, "days": len(outcome.curve), "days_done": len(outcome.curve)}
