"""Sweeps started from the dashboard. Their parts are rows, so any worker can score one, and none is lost with it."""

import hashlib
import threading
from dataclasses import astuple
from datetime import date

from django.conf import settings
from django.db import transaction
from django.db.models import F

from agents.rules import catalogue
from agents.rules.protocol import Values
from approvals.preferences import CardPreferences
from installation import changes, clock, jobs, tasks
from installation.problems import Problem
from ledger.preferences import TradingPreferences
from market import listing
from market.daily import DailyBars, stored_daily
from market.files.daily import read_daily
from market.view import MarketView
from trading_room.lab import runs, uploads
from trading_room.lab.models import Run, Sweep, SweepPart
from trading_room.lab.request import SweepRequest
from trading_room.replay import panel, sweep

SERVER_HANDS = 8  # jobs for one sweep, so that as many workers can join in
PARTS_AN_OFFER = 5  # then one more job is offered, for a worker that has started since
BARS_CHANGED = "도는 동안 저장된 일봉이 달라졌습니다. 다시 돌려 주세요."

# One job fills all of a worker's cores, so a second in the same process has nothing to add.
_at_work: set[int] = set()
_joining = threading.Lock()


@transaction.atomic
def start(request: SweepRequest) -> Sweep:
    if Sweep.objects.filter(state__in=runs.UNFINISHED).exists():
        raise Problem(
            "설정 탐색은 한 번에 하나만 돌립니다. 끝나기를 기다리거나 진행 중인 것을 취소해 주세요."
        )
    count = len(sweep.settings_of(catalogue.find(request.rule), request.ranges))
    request = request.model_copy(
        update={"trading": TradingPreferences.load(), "cards": CardPreferences.load()}
    )
    row = Sweep.objects.create(request=request.model_dump(mode="json"), settings=count)
    SweepPart.objects.bulk_create(SweepPart(sweep=row, number=number) for number in sweep.parts_of(count))
    for hand in range(SERVER_HANDS if settings.REDIS_URL else 1):
        tasks.SWEEP.enqueue(sweep_id=row.pk, hand=hand)
    return row


def delete(row: Sweep) -> None:
    """Its workers stop when they next look for a part."""
    row.delete()
    runs.discard_files({row.request["bars_file"]})
    changes.announce("lab")


def name_setting(rule: str, edition: str, values: Values) -> tuple[str | float, ...]:
    return rule, edition[:8], *(values[name] for name in sorted(values))


def settings_tried_on(ticker: str) -> set[tuple[str | float, ...]]:
    """By the finished sweeps which may have included the stock."""
    done = Sweep.objects.filter(state=Run.State.DONE)
    return {
        name_setting(asked["rule"], asked.get("edition", ""), setting["values"])
        for asked, scored in done.values_list("request", "result__in_sample")
        if asked["bars_file"] or asked["tickers"] is None or ticker in asked["tickers"]
        for setting in scored
    }


def work(sweep_id: int) -> None:
    with _joining:
        if sweep_id in _at_work:
            return
        _at_work.add(sweep_id)
    unfinished = Sweep.objects.filter(pk=sweep_id, state__in=runs.UNFINISHED)
    try:
        if row := unfinished.first():
            unfinished.update(state=Run.State.RUNNING)
            if result := _result(row):
                unfinished.update(state=Run.State.DONE, result=result)
    except Exception as error:
        explained = isinstance(error, Problem)
        unfinished.update(
            state=Run.State.FAILED, error=str(error) if explained else "예상하지 못한 오류입니다."
        )
        if not explained:
            raise
    finally:
        _at_work.discard(sweep_id)
        changes.announce("lab")


def _result(row: Sweep) -> dict[str, object] | None:
    request, parts = SweepRequest(**row.request), SweepPart.objects.filter(sweep_id=row.pk)
    rule, bars = sweep.unedited(catalogue.find(request.rule), request.edition), _bars(request)
    _hold_to(row, bars)
    trading, cards = request.trading or TradingPreferences.load(), request.cards or CardPreferences.load()
    laid = panel.lay_out(bars, trading, cards, listing.etfs(bars))
    swept = sweep.Sweep.of(laid, rule, sweep.settings_of(rule, request.ranges))

    def take(busy: list[int]) -> int | None:
        """A part that nobody has taken, or else one whose taker may be gone. Scoring it twice does no harm."""
        while (
            part := parts.filter(scores__isnull=True)
            .exclude(number__in=busy)
            .order_by("takers", "number")
            .first()
        ):
            if parts.filter(pk=part.pk, takers=part.takers).update(takers=F("takers") + 1):
                return part.number
        return None

    def keep(number: int, scores: sweep.Scores) -> None:
        parts.filter(number=number).update(scores=scores)
        jobs.note_progress(tasks.SWEEP.kind)
        if settings.REDIS_URL and number % PARTS_AN_OFFER == 0:
            tasks.SWEEP.enqueue(sweep_id=row.pk, hand=SERVER_HANDS + number)
        changes.announce("lab")

    swept.work(take, keep)
    scores = [each for part in parts.order_by("number") for each in part.scores or ()]
    if scores and {len(each) for each in scores} != {len(swept.windows)}:
        raise Problem(BARS_CHANGED)
    return swept.conclude(scores) if scores else None


def _hold_to(row: Sweep, bars: dict[str, DailyBars]) -> None:
    """Scores from different bars cannot be compared, and stored bars can change between two workers."""
    digest = hashlib.sha256()
    for ticker, run in bars.items():
        digest.update(b"".join([ticker.encode(), *(column.tobytes() for column in astuple(run))]))
    same = Sweep.objects.filter(pk=row.pk, bars_digest__in=("", digest.hexdigest()))
    if not same.update(bars_digest=digest.hexdigest()):
        raise Problem(BARS_CHANGED)


def _bars(request: SweepRequest) -> dict[str, DailyBars]:
    if request.bars_file:
        return read_daily(uploads.path(request.bars_file))
    if bars := stored_daily(MarketView(clock.now()), request.tickers, date.min, request.last):
        return bars
    raise Problem(
        "저장된 일봉이 없습니다. 종목을 계획에 넣고 일봉이 모이기를 기다리거나, 일봉 파일을 올려 주세요."
    )
