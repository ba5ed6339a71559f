"""Decisions that raised no card: verdicts, discovery picks, and signals that were not followed."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agents.conclusions import Pick, Verdict
from agents.models import LogLine
from agents.reports.calls import AGAINST, FOR, Call
from agents.reports.models import Score
from approvals.intake import Author
from installation import clock
from ledger.terms import Side
from market import listing

STANCES = {"유지": FOR, "추가": FOR, "축소": AGAINST, "정리": AGAINST}


class Opinion(NamedTuple):
    at: datetime
    agent: Author
    model: str
    label: str
    link: str
    call: Call


def to_score(since: datetime) -> list[Score]:
    """The same opinion repeated within a week counts once, or frequent reviews would pass for a large sample."""
    said = sorted([*_verdicts(since), *_picks(since), *_holds(since)], key=lambda opinion: opinion.at)
    names = listing.names(opinion.call.ticker for opinion in said)
    scores: dict[str, Score] = {}
    for at, agent, model, label, link, call in said:
        key = f"{clock.day_of(at):%G-%V} {agent} {call.ticker} {label} {model}"
        if key not in scores:
            title = f"{names[call.ticker]} {label}"
            scores[key] = Score(key, at, agent.value, model, title, link, Score.Fate.OPINION, [list(call)])
    return list(scores.values())


def _verdicts(since: datetime) -> Iterator[Opinion]:
    rows = Verdict.objects.filter(review__at__gte=since, card=None, stance__in=STANCES)
    columns = ("review", "review__at", "review__model", "ticker", "stance", "price")
    for review, at, model, ticker, stance, price in rows.values_list(*columns):
        call = Call(ticker, STANCES[stance], price, 0)
        yield Opinion(at, Author.MANAGER, model, f"{stance} 의견", f"/reviews/{review}/", call)


def _picks(since: datetime) -> Iterator[Opinion]:
    rows = Pick.objects.filter(discovery__at__gte=since, card=None, backed__isnull=False)
    columns = ("discovery", "discovery__at", "discovery__model", "ticker", "backed")
    for discovery, at, model, ticker, backed in rows.values_list(*columns):
        call = Call(ticker, FOR if backed else AGAINST, None, 0)  # its own price is the screen's older close
        label = "발굴 추천" if backed else "발굴 탈락"
        yield Opinion(at, Author.MANAGER, model, label, f"/discovery/{discovery}/", call)


def _holds(since: datetime) -> Iterator[Opinion]:
    """Not acting on a signal is a bet against it."""
    rows = LogLine.objects.filter(at__gte=since, agent="ticker", result="hold", signal__isnull=False)
    for at, model, ticker, side, reading in rows.values_list(
        "at", "model", "ticker", "signal__side", "signal__reading"
    ):
        call = Call(ticker, AGAINST if side == Side.BUY else FOR, reading.get("close"), 0)
        yield Opinion(
            at, Author.TICKER, model, f"{Side(side).label} 신호 보류", f"/decisions/?q={ticker}", call
        )
