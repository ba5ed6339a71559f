"""The owner, on the dashboard and on Telegram, and the bot that carries their words."""

import asyncio
import random
import uuid
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from itertools import cycle

from telegram.error import TelegramError

from agents.reports.files import report_file
from approvals import door, intake, room
from approvals.core.cards import LIVE, UNDECIDED, Author, Draft, Kind
from approvals.core.conditions import Condition, Trigger
from approvals.telegram import bot, client, outbox, pairing
from approvals.telegram.models import Outgoing
from drills.crash.world import settle_unknown
from drills.soak.elsewhere import Elsewhere
from drills.soak.market import STOCKS, Market
from drills.soak.new_york import SHARES
from installation import clock
from installation.problems import Problem
from ledger.records import load_account, load_book
from ledger.sizing import By, Intent
from ledger.terms import FIRST_ACCOUNT, Side
from tests.fakes.bot_api import TOKEN, FakeBotApi

AWAKE_HOURS = range(7, 23)
EVENING_HOUR = 19
SMALL_TALK = ("삼성전자 요즘 어때?", "삼성전자 한 주 더 살까?", "현황", "안건")
FIRST_PURCHASE = Draft(
    Kind.TRADE, Author.OWNER, "첫 매수", intents=(Intent("005930", Side.BUY, By.SHARES, Decimal(20)),)
)
MOST_WRITES, MOST_STANDING = 20, 6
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
    def __init__(self, phone: Phone, market: Market, chance: random.Random, step: timedelta) -> None:
        self.phone, self.market, self.kis, self.chance = phone, market, market.kis, chance
        self.elsewhere = Elsewhere(chance)
        self._plans = cycle((self._buy_in_the_isa, self._stand_abroad, self._stand_at_home, self._tidy_up))
        self.turns, self._likelihood = 0, step / USUAL_GAP

    def look_in(self, idle: bool) -> None:
        """An idle owner starts nothing new."""
        if clock.now().hour not in AWAKE_HOURS or not (idle or self.chance.random() < self._likelihood):
            return
        settle_unknown(self.kis)
        if load_account().paused:
            door.resume()
        self.elsewhere.answer_todos()
        if idle:
            for number in {card.number for card, _ in intake.standing_orders()}:
                door.withdraw(number, "web")
            return
        if not self.kis.held and not intake.cards(statuses=LIVE):
            with suppress(Problem):  # no price yet
                intake.submit(FIRST_PURCHASE)
            self.phone.sync()
        for card in intake.cards(statuses=UNDECIDED):
            # Never a correction card: the book has to come out right without one. Some are left to expire.
            if card.draft.kind is not Kind.ENTRY and card.number % 13:
                self._decide(card)
        if clock.now().hour == EVENING_HOUR:
            self._buy(min(STOCKS), FIRST_ACCOUNT)
        elif self.chance.random() < 0.5:
            next(self._plans)()
        if self.chance.random() < 0.2:
            self._say("거래 중지" if self.chance.random() < 0.1 else self.chance.choice(SMALL_TALK))

    def decline_everything(self) -> None:
        for card in intake.cards(statuses=UNDECIDED):
            door.reject(card.number, "", "web")

    def _buy(self, ticker: str, account: int) -> None:
        intent = Intent(ticker, Side.BUY, By.SHARES, Decimal(2), account)
        with suppress(Problem):  # as when another card is open on it
            card = intake.submit(Draft(Kind.TRADE, Author.OWNER, "직접 매수", intents=(intent,)))
            room.hear(room.Line(f"{card.number}번 승인"))

    def _buy_in_the_isa(self) -> None:
        self._buy(self.chance.choice(sorted(STOCKS)), self.elsewhere.isa)

    def _stand_abroad(self) -> None:
        symbol = self.chance.choice(sorted(SHARES))
        if symbol not in self.kis.us.held:
            self._buy(symbol, FIRST_ACCOUNT)
        self._stand(symbol)

    def _stand_at_home(self) -> None:
        self._stand(self.chance.choice(sorted(STOCKS)))

    def _stand(self, ticker: str) -> None:
        """Near the price and for a few days, so that some trade and some run out."""
        if len(intake.standing_orders()) >= MOST_STANDING:
            return
        sales = (Trigger.STOP, Trigger.TAKE_PROFIT, Trigger.TRAILING) * bool(
            load_book().position(ticker).quantity
        )
        trigger = self.chance.choice([Trigger.BUY_BELOW, *sales])
        intent = Intent(
            ticker, Side.BUY if trigger is Trigger.BUY_BELOW else Side.SELL, By.SHARES, Decimal(1)
        )
        level = self.market.price_of(ticker).part(1_005 if trigger is Trigger.TAKE_PROFIT else 995, 1_000)
        terms = (None, Decimal(1)) if trigger is Trigger.TRAILING else (level, None)
        with suppress(Problem):
            conditions = (Condition(intent, trigger, *terms, days=3),)
            card = intake.submit(Draft(Kind.STANDING, Author.OWNER, "예약", conditions=conditions))
            room.hear(room.Line(f"{card.number}번 승인"))

    def _tidy_up(self) -> None:
        self._say(self.chance.choice(["리밸런싱해줘", "예약"]))

    def _decide(self, card: intake.Card) -> None:
        """In turn rather than by chance, so that a short run tries every way."""
        self.turns += 1
        match self.turns % 7:
            case 1:
                self.phone.tap_twice(card, "approve")
            case 2:
                self._say(f"{card.number}번 수정: 절반만")
            case 3:
                self._say(f"{card.number}번 반려: 지금은 아닙니다")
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
