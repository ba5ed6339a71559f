"""The bot at work: one loop reads the owner, one writes to them, and one sends pictures and files."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from channels.db import database_sync_to_async
from telegram import Bot, Update
from telegram.error import BadRequest, Conflict, Forbidden, NetworkError, RetryAfter, TelegramError

from approvals.telegram import chart, client, inbox, outbox, pairing
from installation import tasks
from installation.changes import changed

POLL_SECONDS = client.POLL_SECONDS
# Between polls, a press waits unseen. Longer than this and its time is no longer known.
PROMPT_SECONDS = 3
# Other processes' changes send no signal here, so the outbox is also read on a timer.
OUTBOX_SECONDS = 2
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 1.0, 30.0
LONGEST_POP_UP = 200
TYPING_SECONDS = 4  # Telegram shows it for five

log = logging.getLogger(__name__)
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
            tasks.append(group.create_task(_keep_attaching(session)))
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


async def _keep_attaching(session: "Session") -> None:
    while True:
        session.written.clear()
        done = await session.attach()
        with suppress(TimeoutError):
            await asyncio.wait_for(session.written.wait(), None if done else LAST_RETRY_SECONDS)


class Session:
    def __init__(self, bot: Bot, attachment: outbox.Attachment) -> None:
        self.bot = bot
        self.attachment = attachment
        self.news = asyncio.Event()
        self.written = asyncio.Event()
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
            await stored(_note_unblocked)(updates)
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
                await stored(outbox.sent)(letter, await client.post(self.bot, owner.user_id, letter))
                self.written.set()
                await stored(pairing.note_health)(problem="")
            except Forbidden:
                await stored(outbox.keep_only_open_cards)()
                raise
            except BadRequest as error:
                self.written.set()
                await stored(outbox.give_up)(letter)
                await stored(pairing.note_health)(problem=client.explain(error))
        if not letters:
            if owner:
                await self._show_thinking(owner.user_id)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.news.wait(), OUTBOX_SECONDS)

    async def _show_thinking(self, chat_id: int) -> None:
        if time.monotonic() >= self._typing_until and await stored(tasks.CONVERSE.is_waiting)():
            self._typing_until = time.monotonic() + TYPING_SECONDS
            with suppress(TelegramError):
                await self.bot.send_chat_action(chat_id, "typing")

    async def attach(self) -> bool:
        """Send the pictures and files whose words have gone. False if a file is left to try again."""
        owner, done = await stored(pairing.owner)(), True
        for letter in await stored(outbox.attachments_due)() if owner else []:
            assert owner
            try:
                await self._upload(owner.user_id, letter)
            except Exception as error:
                # A picture is soon out of date, so it gets one try. The library's words can hold the token.
                log.warning("an attachment was not sent: %s", type(error).__name__)
                passing = isinstance(error, NetworkError | RetryAfter) and not isinstance(error, BadRequest)
                if passing and letter.row.file_at:
                    done = False
                else:
                    await stored(outbox.give_up)(letter)
            else:
                await stored(outbox.sent)(letter, None)
        return done

    async def _upload(self, chat_id: int, letter: outbox.Letter) -> None:
        row = letter.row
        if row.chart_of and (picture := await stored(chart.picture)(row.chart_of)):
            await self.bot.send_photo(chat_id, picture, row.title, disable_notification=True)
        if row.file_at and (file := await stored(self.attachment)(row.file_at)):
            await self.bot.send_document(chat_id, file[1], filename=file[0], disable_notification=True)


def _note_unblocked(updates: Sequence[Update]) -> None:
    """Nobody can write to a bot that they have blocked."""
    owner = pairing.owner()
    if owner and any(each.effective_user and each.effective_user.id == owner.user_id for each in updates):
        pairing.note_health(problem="")
