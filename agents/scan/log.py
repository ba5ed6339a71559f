"""Signals and outcomes as rows."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec.structs import asdict

from agents.models import LogLine, SignalRow
from agents.scan.office import Outcome
from agents.scan.rule import Signal
from installation import changes
from ledger.terms import Side
from market.indicators import Reading


def save_signals(signals: Iterable[Signal], waiting: bool = True) -> None:
    rows = [
        SignalRow(
            id=signal.id,
            ticker=signal.ticker,
            side=signal.side,
            at=signal.at,
            reading={
                name: value if math.isfinite(value) else None
                for name, value in asdict(signal.reading).items()
            },
            waiting=waiting,
            rule=signal.rule,
        )
        for signal in signals
    ]
    SignalRow.objects.bulk_create(rows, ignore_conflicts=True)


def signal_of(row: SignalRow) -> Signal:
    values: dict[str, Any] = {
        name: math.nan if value is None else value for name, value in row.reading.items()
    }
    return Signal(row.ticker, Side(row.side), row.at, Reading(**values), row.pk, row.rule)


def save_outcomes(outcomes: Iterable[Outcome], at: datetime) -> None:
    LogLine.objects.bulk_create(_line(outcome, at) for outcome in outcomes)
    changes.announce("decisions")


def _line(outcome: Outcome, at: datetime) -> LogLine:
    line = LogLine(
        at=at,
        agent=outcome.agent,
        result=outcome.result,
        reason=outcome.reason,
        ticker=outcome.ticker,
        model=outcome.model,
        call=outcome.call_id,
        proposal=outcome.number,
    )
    if signal := outcome.signal:
        line.ticker, line.signal_id = signal.ticker, signal.id
    if judgement := outcome.judgement:
        line.amount, line.confidence = float(judgement.amount), judgement.confidence
        line.model, line.call = judgement.model, judgement.call_id
    return line
