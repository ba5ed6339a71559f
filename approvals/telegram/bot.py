"""The bot at work: one loop reads the owner, and one writes to them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from channels.db import database_sync_to_async
from telegram import Bot
from telegram.error import BadRequest, Conflict, Forbidden, TelegramError

from approvals.telegram import chart, client, inbox, outbox, pairing
from installation import jobs
from installation.changes import changed

POLL_SECONDS = 25
# Between polls, a press waits unseen. Longer than this and its time is no longer known.
PROMPT_SECONDS = 3
# Other processes' changes send no signal here, so the outbox is also read on a timer.
OUTBOX_SECONDS = 2
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 1.0, 30.0
LONGEST_POP_UP = 200
TYPING_SECONDS = 4  # Telegram shows it for five

stored = partial(database_sync_to_async, thread_sensitive=False)


async def run(token: str, attachment: outbox.Attachment, should_end: Callable[[], bool]) -> None:
    bot = client.connect(token)
    session, loop = Session(bot, attachment), asyncio.get_running_loop()

    def wake(**_: object) -> None:
        loop.call_soon_threadsafe(session.news.set)

    changed.connect(wake)
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(_persist(step)) for step in (session.read, session.write)]
            while not should_end():
                await asyncio.sleep(0.5)
            for task in tasks:
                task.cancel()
    finally:
        changed.disconnect(wake)
        await bot.shutdown()


async def _persist(step: Callable[[], Awaitable[None]]) -> None:
    delay = FIRST_RETRY_SECONDS
    while True:
        try:
            await step()
            delay = FIRST_RETRY_SECONDS
        except TelegramError as error:
            await stored(pairing.note_health)(problem=client.explain(error))
            await asyncio.sleep(client.pause_asked(error) or delay)
            delay = min(delay * 2, LAST_RETRY_SECONDS)


class Session:
    def __init__(self, bot: Bot, attachment: outbox.Attachment) -> None:
        self.bot = bot
        self.attachment = attachment
        self.news = asyncio.Event()
        self._offset: int | None = None
        self._heard_at: float | None = None
        self._typing_until = 0.0

    async def read(self) -> None:
        """Read to the end of whatever is waiting, and only then act on it."""
        heard_at, self._heard_at = self._heard_at, None
        if heard_at is None:
            await self.bot.initialize()
        prompt = heard_at is not None and time.time() - heard_at < PROMPT_SECONDS
        wait = POLL_SECONDS if prompt else 0
        while await self._fetch(wait, prompt):
            wait = 0
        self._heard_at = time.time()
        if heard_at is None:
            await stored(pairing.note_health)(username=self.bot.username, problem="")
        for row in await stored(inbox.waiting)():
            reply = await stored(inbox.answer)(row)
            self.news.set()
            if row.query_id:
                with suppress(TelegramError):  # the decision stands even if its pop-up is too late
                    await self.bot.answer_callback_query(row.query_id, reply[:LONGEST_POP_UP])

    async def _fetch(self, wait: int, prompt: bool) -> bool:
        asked_at = time.time()
        try:
            updates = await self.bot.get_updates(
                self._offset, timeout=wait, allowed_updates=["message", "edited_message", "callback_query"]
            )
        except Conflict as conflict:
            if "webhook" in conflict.message:
                await self.bot.delete_webhook()
            raise
        if updates:
            slept = time.time() - asked_at > wait + PROMPT_SECONDS
            await stored(inbox.store)(updates, prompt and not slept)
        # An offset is dropped once it has done its work: after a quiet week, ids start again at random.
        self._offset = updates[-1].update_id + 1 if updates else None
        return bool(updates)

    async def write(self) -> None:
        self.news.clear()
        owner = await stored(pairing.owner)()
        letters = await stored(outbox.due)(owner) if owner else []
        for letter in letters:
            assert owner
            try:
                await stored(outbox.sent)(letter, await self._send(owner.user_id, letter))
                await stored(pairing.note_health)(problem="")
            except (BadRequest, Forbidden) as error:
                await stored(outbox.give_up)(letter)
                await stored(pairing.note_health)(problem=client.explain(error))
        if not letters:
            if owner:
                await self._show_thinking(owner.user_id)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.news.wait(), OUTBOX_SECONDS)

    async def _show_thinking(self, chat_id: int) -> None:
        if time.monotonic() >= self._typing_until and await stored(jobs.is_waiting)("converse"):
            self._typing_until = time.monotonic() + TYPING_SECONDS
            with suppress(TelegramError):
                await self.bot.send_chat_action(chat_id, "typing")

    async def _send(self, chat_id: int, letter: outbox.Letter) -> int | None:
        row = letter.row
        if not (row.chart_of or row.file_at):
            return await client.post(self.bot, chat_id, letter)
        if row.chart_of and (picture := await stored(chart.picture)(row.chart_of)):
            await self.bot.send_photo(chat_id, picture, disable_notification=True)
        if row.file_at and (file := await stored(self.attachment)(row.file_at)):
            await self.bot.send_document(chat_id, file[1], filename=file[0], disable_notification=True)
        return None
