"""The owner, on the dashboard and on Telegram, and the bot that carries their words."""

import asyncio
import random
import uuid
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

from telegram.error import TelegramError

from agents.reports.files import report_file
from approvals import door, intake, room
from approvals.core.cards import LIVE, UNDECIDED, Author, Draft, Kind
from approvals.telegram import bot, client, outbox, pairing
from approvals.telegram.models import Outgoing
from drills.crash.world import settle_unknown
from installation import clock
from installation.problems import Problem
from ledger.records import load_account
from ledger.sizing import By, Intent
from ledger.terms import Side
from tests.fakes.bot_api import TOKEN, FakeBotApi
from tests.fakes.kis import FakeKis

AWAKE_HOURS = range(7, 23)
SMALL_TALK = ("삼성전자 요즘 어때?", "삼성전자 한 주 더 살까?", "현황", "안건")
FIRST_PURCHASE = Draft(
    Kind.TRADE, Author.OWNER, "첫 매수", intents=(Intent("005930", Side.BUY, By.SHARES, Decimal(20)),)
)
MOST_WRITES = 20
USUAL_GAP = timedelta(minutes=45)


class Phone:
    """The bot's two loops, taken a turn at a time so that they keep pace with the moved clock."""

    def __init__(self, api: FakeBotApi, loop: asyncio.Runner) -> None:
        bot.POLL_SECONDS = bot.OUTBOX_SECONDS = 0
        self.api, self.loop = api, loop
        pairing.set_token(TOKEN)
        pairing.new_code()
        self.session = bot.Session(client.connect(TOKEN), report_file)
        self.type(f"/start {pairing.code()}")

    def type(self, text: str) -> None:
        self.api.deliver(self.api.typed(text))
        self._read()

    def tap_twice(self, card: intake.Card, action: str) -> None:
        if (
            row := Outgoing.objects.filter(number=card.number, revision=card.revision)
            .exclude(sent_at=None)
            .last()
        ):
            self._read()  # a press counts only if the bot was already listening
            for _ in range(2):
                self.api.deliver(self.api.press(row.telegram_id, f"{action}:{card.number}:{card.revision}"))
                self._read()

    def sync(self) -> None:
        if self.api.updates:
            self._read()
        with suppress(TelegramError):  # the real loop waits and tries again, as the next step does
            for _ in range(MOST_WRITES):
                if not outbox.due(pairing.owner()):
                    break
                self.loop.run(self.session.write())
            self.loop.run(self.session.attach())

    def _read(self) -> None:
        with suppress(TelegramError):
            self.loop.run(self.session.read())


class Owner:
    def __init__(self, phone: Phone, kis: FakeKis, chance: random.Random, step: timedelta) -> None:
        self.phone, self.kis, self.chance = phone, kis, chance
        self.turns, self._likelihood = 0, step / USUAL_GAP

    def look_in(self, idle: bool) -> None:
        """An idle owner starts nothing new."""
        if clock.now().hour not in AWAKE_HOURS or not (idle or self.chance.random() < self._likelihood):
            return
        settle_unknown(self.kis)
        if load_account().paused:
            door.resume()
        if idle:
            return
        if not self.kis.held and not intake.cards(statuses=LIVE):
            with suppress(Problem):  # no price yet
                intake.submit(FIRST_PURCHASE)
            self.phone.sync()
        for card in intake.cards(statuses=UNDECIDED):
            # Never a correction card: the book has to come out right without one. Some are left to expire.
            if card.draft.kind is not Kind.ENTRY and card.number % 13:
                self._decide(card)
        if self.chance.random() < 0.2:
            self._say("거래 중지" if self.chance.random() < 0.1 else self.chance.choice(SMALL_TALK))

    def _decide(self, card: intake.Card) -> None:
        """In turn rather than by chance, so that a short run tries every way."""
        self.turns += 1
        match self.turns % 7:
            case 1:
                self.phone.tap_twice(card, "approve")
            case 2:
                self._say(f"{card.number}번 수정: 절반만")
            case 3:
                self._say(f"{card.number}번 반려 지금은 아닙니다")
            case 4 | 5:
                self._say(f"{card.number}번 승인")
            case _:
                for _ in range(2):
                    door.press(card.number, card.revision, uuid.uuid4().hex, "web")

    def _say(self, text: str) -> None:
        if self.chance.random() < 0.5:
            self.phone.type(text)
        else:
            room.hear(room.Line(text))
