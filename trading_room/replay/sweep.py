"""Many settings of one rule: chosen on earlier years, and judged on the year after, rolling forward."""

import itertools
import math
import multiprocessing
import os
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from agents.rules import catalogue, lookahead
from agents.rules.isolated import give_way
from agents.rules.protocol import Parameter, Rule, Values
from installation.problems import Problem
from market.daily import date_of, unexplained_jumps
from trading_room.replay import verdict
from trading_room.replay.arrays import CASH, Accounts, Panel

YEAR = 245  # trading days
YEARS_TO_CHOOSE_ON = 2
SHORTEST_TEST = 20
MOST_SETTINGS = 2_000
SETTINGS_A_PART = 5
MOST_ACCOUNT_DAYS = 5_000_000  # of one part, which bounds a worker's memory
WORTH_PROCESSES = 5_000_000  # account-days; less is done before they would have started
MOST_LOSSES = 3
WARNINGS_KEPT = 10

Scores = list[list[float]]  # a setting's excess over holding, in each window


def steps_of(parameter: Parameter, text: str) -> list[float]:
    """From "10:50:10" (first, last and step), "10~50", "10,20,40" or "20"."""
    text = text.replace("~", ":")
    if ":" not in text:
        return sorted({parameter.read(each) for each in re.findall(r"[^\s,]+", text) or [text]})
    try:
        first, last, step = map(Decimal, [*text.split(":"), "1"][:3] if text.count(":") < 3 else [])
        count = int((last - first) / step) + 1 if step > 0 and last >= first else 0
    except (ValueError, ArithmeticError):
        count = 0
    if not 0 < count <= MOST_SETTINGS:
        raise Problem(
            f"{parameter.label}: 범위는 10:50:10처럼 처음:끝:간격으로, {MOST_SETTINGS:,}개 안에서 적어 주세요."
        )
    return [parameter.read(first + step * index) for index in range(count)]


def settings_of(rule: Rule, ranges: Mapping[str, str]) -> list[Values]:
    """With no ranges at all, the rule's usual ones. Otherwise a parameter without one keeps its default."""
    if not rule.daily:
        raise Problem("설정 탐색은 일봉 규칙만 합니다. 5분봉 규칙은 리플레이로 비교해 주세요.")
    if unknown := set(ranges) - {each.name for each in rule.parameters}:
        rule.values(dict.fromkeys(unknown, 0))
    ranges = ranges or {each.name: ":".join(map(str, each.span)) for each in rule.parameters if each.span}
    axes = {each.name: steps_of(each, ranges.get(each.name, str(each.default))) for each in rule.parameters}
    if (count := math.prod(map(len, axes.values()))) > MOST_SETTINGS:
        raise Problem(
            f"설정이 {count:,}개입니다. {MOST_SETTINGS:,}개 안으로 범위를 좁히거나 간격을 넓혀 주세요."
        )
    every = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    return list(filter(rule.allows, every)) or [rule.values(every[0])]


def unedited(rule: Rule, edition: str) -> Rule:
    """Scores of two editions of the owner's file must not be ranked together."""
    if edition and rule.edition != edition:
        raise Problem(f"도는 동안 규칙 파일 rules/{rule.name}.py가 바뀌었습니다. 다시 돌려 주세요.")
    return rule


def parts_of(settings: int) -> range:
    return range(math.ceil(settings / SETTINGS_A_PART))


@dataclass(frozen=True)
class Sweep:
    panel: Panel
    rule_name: str
    folder: Path  # of the owner's rules, for a process that has no settings
    settings: Sequence[Values]
    edition: str = ""

    @classmethod
    def of(cls, panel: Panel, rule: Rule, settings: Sequence[Values]) -> "Sweep":
        if len(panel.days) <= YEAR + SHORTEST_TEST:
            raise Problem(
                f"일봉이 {len(panel.days):,}거래일뿐입니다. "
                f"한 해로 고르고 그 뒤로 시험하려면 {YEAR + SHORTEST_TEST}거래일보다 길어야 합니다."
            )
        for values in (settings[0], settings[-1]):
            lookahead.refuse_peeking(rule, values, panel.bars)
        return cls(panel, rule.name, catalogue.folder(), settings, rule.edition)

    @property
    def rule(self) -> Rule:
        return unedited(catalogue.find(self.rule_name, self.folder), self.edition)

    @property
    def parts(self) -> range:
        return parts_of(len(self.settings))

    @property
    def turns(self) -> range:
        """The days at whose close a setting is chosen for the year ahead."""
        return range(YEAR, len(self.panel.days) - SHORTEST_TEST, YEAR)

    @property
    def windows(self) -> list[tuple[int, int]]:
        """What is looked back on at each turn, then on the last day, and then the whole period."""
        last = len(self.panel.days) - 1
        return [*((max(0, day - YEARS_TO_CHOOSE_ON * YEAR), day) for day in (*self.turns, last)), (0, last)]

    def score(self, part: int) -> Scores:
        settings = self.settings[part * SETTINGS_A_PART :][:SETTINGS_A_PART]
        holdings = [(window, self.panel.holding(*window)) for window in self.windows]
        together, scores = max(1, MOST_ACCOUNT_DAYS // self.panel.close.size), []
        for first in range(0, len(settings), together):
            some = settings[first : first + together]
            accounts = Accounts(self.panel, self.rule, [(0, some)])
            scores += [
                [verdict.excess_pct(accounts.curve(index, *window), holding) for window, holding in holdings]
                for index in range(len(some))
            ]
        return scores

    def conclude(self, scores: Scores) -> dict[str, Any]:
        """One account a stock starts in cash at the first turn, and takes each year's choice as a plan would."""
        panel, rule, last = self.panel, self.rule, len(self.panel.days) - 1
        *chosen, latest, hindsight = np.argmax(scores, axis=0).tolist()
        accounts = Accounts(
            panel, rule, [(day, [self.settings[best]]) for day, best in zip(self.turns, chosen, strict=True)]
        )
        own, holding = accounts.curve(0, YEAR, last), panel.holding(YEAR, last)
        matched = verdict.at_exposure(holding, own.exposure)
        dates = [date_of(day).isoformat() for day in panel.days]
        cards_a_week = int(accounts.cards.sum()) * 7 / int(panel.days[last] - panel.days[YEAR])
        folds = []
        for (since, day), end, best in zip(self.windows, [*self.turns[1:], last], chosen, strict=False):
            year = accounts.curve(0, day, end)
            folds.append(
                {
                    "chosen_on": [dates[since], dates[day]],
                    "tested_on": [dates[day + 1], dates[end]],
                    "values": self.settings[best],
                    "label": rule.describe(self.settings[best]),
                    "gain_pct": year.gain_pct,
                    "excess_pct": verdict.excess_pct(year, panel.holding(day, end)),
                }
            )
        return {
            "rule": rule.name,
            "tickers": len(panel.bars),
            "out_of_sample": verdict.assess(own, holding)
            | {
                "first": dates[YEAR + 1],
                "last": dates[last],
                "buy_and_hold_pct": holding.gain_pct,
                "costs_pct": float(accounts.costs.mean()) * 100 / CASH,
                "fills": int(accounts.fill_count.sum()),
                "cards_a_week": cards_a_week,
                "cards_a_week_for_ten": cards_a_week * 10 / len(panel.bars),
                "tried": len(self.settings),
            },
            "folds": folds,
            "latest": {"values": self.settings[latest], "label": rule.describe(self.settings[latest])},
            "hindsight": {
                "label": rule.describe(self.settings[hindsight]),
                "excess_pct": scores[hindsight][-1],
            },
            "labels": {each.name: each.label for each in rule.parameters},
            "in_sample": [
                {"values": values, "excess_pct": row[-1]}
                for values, row in zip(self.settings, scores, strict=True)
            ],
            "curve": [
                {"date": day, "equity": round(a, 5), "matched": round(b, 5)}
                for day, a, b in zip(
                    dates[YEAR + 1 :], own.equity.tolist(), matched.equity.tolist(), strict=True
                )
            ],
            "warnings": unexplained_jumps(dict(panel.bars))[:WARNINGS_KEPT],
        }

    def run(
        self, workers: int | None = None, progress: Callable[[int], None] = lambda done: None
    ) -> dict[str, Any]:
        done: dict[int, Scores] = {}

        def keep(part: int, scores: Scores) -> None:
            done[part] = scores
            progress(sum(map(len, done.values())))

        self.work(
            lambda busy: next((part for part in self.parts if part not in {*done, *busy}), None),
            keep,
            workers,
        )
        return self.conclude([row for part in self.parts for row in done[part]])

    def work(
        self,
        take: Callable[[list[int]], int | None],
        keep: Callable[[int, Scores], None],
        workers: int | None = None,
    ) -> None:
        """Score parts on every core until `take`, which is told the parts under way here, has no more."""
        if workers is None:
            small = self.panel.close.size * len(self.settings) < WORTH_PROCESSES
            workers = 1 if small else min(os.cpu_count() or 1, len(self.parts))
        if workers == 1:
            while (part := take([])) is not None:
                keep(part, self.score(part))
            return
        for _ in range(MOST_LOSSES):
            pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), give_way)
            busy: dict[Future[Scores], int] = {}
            try:
                while True:
                    while len(busy) < workers and (part := take(list(busy.values()))) is not None:
                        busy[pool.submit(self.score, part)] = part
                    if not busy:
                        return
                    for future in wait(busy, return_when=FIRST_COMPLETED).done:
                        keep(busy.pop(future), future.result())
            except BrokenProcessPool:
                continue  # its parts were never kept, so they are taken again
            finally:
                pool.shutdown(wait=not busy, cancel_futures=True)
        raise Problem(
            "계산하던 프로세스가 여러 번 종료됐습니다. 메모리가 모자라다면 종목이나 기간을 줄여 주세요."
        )
