"""The faults. Each lasts a while and then clears."""

import random
from collections import Counter
from datetime import datetime, timedelta
from itertools import cycle

from agents.llm.outcomes import Outcome
from drills.crash.world import MISHAPS as BROKER_MISHAPS
from drills.crash.world import US_PATHS
from drills.soak.market import Market
from drills.soak.model import Model
from installation import clock
from tests.fakes.bot_api import FakeBotApi, Refusal

KINDS = ("source outage", "broker", "model", "telegram", "changed reply", "channel", "sleep")
SOURCES = ("", "realtime", "minute", "/day", "NAVER_MOBILE", "MASTER", "DART")
MODEL_MISHAPS = (Outcome.TIMEOUT, Outcome.QUOTA, Outcome.INVALID, Outcome.REFUSED, Outcome.ERROR)
USUAL_GAP = timedelta(hours=3)


class Mishaps:
    def __init__(
        self, market: Market, model: Model, api: FakeBotApi, chance: random.Random, step: timedelta
    ) -> None:
        self._likelihood = step / USUAL_GAP
        self.market, self.model, self.api, self.chance = market, model, api, chance
        self.struck: Counter[str] = Counter()
        self.asleep_until = clock.now()
        self._kinds = cycle(KINDS)
        self._ends: list[datetime] = []

    def strike_sometimes(self) -> None:
        """Faults that overlap all clear with the last of them."""
        if self._ends and max(self._ends) <= clock.now():
            self.clear()
        if self.chance.random() < self._likelihood:
            self._ends.append(clock.now() + timedelta(minutes=self.chance.choice([10, 30, 60, 180])))
            self._strike(kind := next(self._kinds))
            self.struck[kind] += 1

    @property
    def are_over(self) -> bool:
        return not self._ends

    def clear(self) -> None:
        """A broker's or model's fault stays armed until a call meets it."""
        self._ends.clear()
        self.market.naver.recover()
        self.market.preview.status, self.api.down = 200, False
        self.market.kis.released.set()
        self.market.kis.released.clear()

    def end(self) -> None:
        self.clear()
        self.market.kis.recover()
        self.model.mishaps.clear()
        self.api.faults["sendMessage"].clear()

    def _strike(self, kind: str) -> None:
        pick = self.chance.choice
        match kind:
            case "source outage":
                self.market.naver.fail(pick([429, 500, 503, "drop"]), on=pick(SOURCES))
            case "changed reply":
                self.market.naver.fail(pick(["html", "empty", "renamed"]), on=pick(SOURCES))
            case "broker":
                path, how = pick([*BROKER_MISHAPS, *[("order-cash", "hang")] * 2])
                self.market.kis.fail(pick([path, path, US_PATHS.get(path, f"us/{path}")]), how)
                self.market.kis.fail(pick(["inquire-daily-ccld", "inquire-price"]), "gateway", pick([1, 6]))
            case "model":
                self.model.mishaps += [pick(MODEL_MISHAPS)] * 2
            case "telegram":
                self.api.faults["sendMessage"] += [Refusal(429, "Too Many Requests", retry_after=30)] * 3
                self.api.down = pick([False, True])
            case "channel":
                self.market.preview.status = pick([429, 502])
            case "sleep":
                self.asleep_until = clock.now() + timedelta(hours=pick([1, 2, 5, 20]))
