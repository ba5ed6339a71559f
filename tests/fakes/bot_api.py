"""Telegram's Bot API on loopback. It refuses what the real one does, and can play its failures."""

import json
import re
import threading
import time
from collections import deque
from contextlib import suppress
from functools import partial
from html import unescape
from itertools import count
from urllib.parse import parse_qsl

import pytest

from approvals.telegram import bot as bot_loop
from approvals.telegram import pairing, service
from tests import services
from tests.fakes.loopback import QuietHandler, Server

TOKEN = "7001234567:" + "AAfake-token_" * 3
BOT = {"id": 7001234567, "is_bot": True, "first_name": "Room", "username": "room_bot"}
OWNER, STRANGER = 5_000_000_001, 5_000_000_002
TAGS = re.compile(r"</?(?:b|i|u|s|code|pre|blockquote)>")
wait_for = partial(services.wait_for, what="the bot")


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        self.reply = {"ok": False, "error_code": code, "description": description, "parameters": parameters}


class FakeBotApi:
    def __init__(self):
        self.chat = {}  # the owner's chat: message id -> what it now shows
        self.photos, self.documents, self.pop_ups = [], [], {}
        self.updates = []
        self.faults = {
            "sendMessage": deque(),
            "getUpdates": deque(),
            "sendPhoto": deque(),
            "sendDocument": deque(),
        }
        self.actions = []
        self.webhook = self.down = self.blocked = False
        self.uploads_flow = threading.Event()
        self.uploads_flow.set()
        self._ids, self._changed = count(100), threading.Condition()
        self._server = Server(_Handler, self)
        self.url = self._server.url
        self._server.start()

    def close(self):
        self.uploads_flow.set()
        self._server.stop()

    def deliver(self, *updates):
        with self._changed:
            self.updates += [update | {"update_id": next(self._ids)} for update in updates]
            self._changed.notify_all()

    def typed(self, text, sender=OWNER, kind="message", **more):
        return {kind: self._message(next(self._ids), sender) | {"from": _user(sender), "text": text} | more}

    def press(self, message_id, data, sender=OWNER):
        query = {"id": str(next(self._ids)), "from": _user(sender), "chat_instance": "1", "data": data}
        return {"callback_query": query | {"message": self._message(message_id, OWNER)}}

    def tap(self, message_id, data, sender=OWNER):
        """Press, and return the pop-up that answers."""
        self.deliver(update := self.press(message_id, data, sender))
        wait_for(lambda: update["callback_query"]["id"] in self.pop_ups)
        return self.pop_ups[update["callback_query"]["id"]]

    def shown(self, words):
        """The id of the newest message holding `words`, once there is one."""

        def matching():
            return [number for number, message in list(self.chat.items()) if words in message["text"]]

        wait_for(matching)
        return matching()[-1]

    def buttons(self, message_id):
        return {key["text"]: key["callback_data"] for row in self.chat[message_id]["keys"] for key in row}

    def call(self, method, fields, body):
        if self.down:
            raise Refusal(502, "Bad Gateway")
        if self.faults.get(method):
            raise self.faults[method].popleft()
        if self.blocked and method.startswith(("send", "edit")):
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        match method:
            case "getMe":
                return BOT
            case "deleteWebhook":
                self.webhook = False
            case "getUpdates":
                return self._updates(int(fields.get("offset", 0)), int(fields.get("timeout", 0)))
            case "sendMessage" | "editMessageText":
                return self._show(method, fields)
            case "sendPhoto" | "sendDocument":
                self.uploads_flow.wait(services.PATIENCE_SECONDS)
                (self.photos if method == "sendPhoto" else self.documents).append(body)
                return self._message(next(self._ids), OWNER)
            case "sendChatAction":
                self.actions.append((int(fields["chat_id"]), fields["action"]))
            case "answerCallbackQuery":
                if len(fields.get("text", "")) > 200:
                    raise Refusal(400, "Bad Request: MESSAGE_TOO_LONG")
                self.pop_ups[fields["callback_query_id"]] = fields.get("text", "")
            case _:
                raise Refusal(404, "Not Found")
        return True

    def _updates(self, offset, timeout):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        with self._changed:
            self.updates = [update for update in self.updates if update["update_id"] >= offset]
            self._changed.wait_for(lambda: self.updates, min(timeout, 2))
            return self.updates[:100]

    def _show(self, method, fields):
        if int(fields["chat_id"]) != OWNER:
            raise Refusal(400, "Bad Request: chat not found")
        text = fields["text"]
        if fields.get("parse_mode") == "HTML":
            if re.search(r"[<>]|&(?!lt;|gt;|amp;|quot;|#\d+;)", TAGS.sub("", text)):
                raise Refusal(400, "Bad Request: can't parse entities")
            text = unescape(TAGS.sub("", text))
        if not 0 < len(text.encode("utf-16-le")) // 2 <= 4096:
            raise Refusal(400, "Bad Request: message is too long")
        keys = json.loads(fields.get("reply_markup", "{}")).get("inline_keyboard", [])
        if any(not 0 < len(key["callback_data"].encode()) <= 64 for row in keys for key in row):
            raise Refusal(400, "Bad Request: BUTTON_DATA_INVALID")
        content = {"text": text, "html": fields["text"], "keys": keys}
        if method == "sendMessage":
            number = next(self._ids)
            self.chat[number] = content | {"rang": fields.get("disable_notification") != "true"}
        elif self.chat[number := int(fields["message_id"])].items() >= content.items():
            raise Refusal(400, "Bad Request: message is not modified")
        else:
            self.chat[number] |= content
        return self._message(number, OWNER)

    def _message(self, number, chat):
        return {"message_id": number, "date": int(time.time()), "chat": {"id": chat, "type": "private"}}


def _user(number):
    return {"id": number, "is_bot": False, "first_name": "주인" if number == OWNER else "남"}


class _Handler(QuietHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        form = "urlencoded" in self.headers.get("Content-Type", "")
        token, method = self.path.removeprefix("/bot").split("/")
        try:
            if token != TOKEN:
                raise Refusal(401, "Unauthorized")
            reply = {
                "ok": True,
                "result": self.server.fake.call(method, dict(parse_qsl(body.decode())) if form else {}, body),
            }
        except Refusal as refusal:
            reply = refusal.reply
        with suppress(ConnectionError):
            self.send_response(reply.get("error_code", 200))
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())


@pytest.fixture
def bot_api(monkeypatch):
    api = FakeBotApi()
    monkeypatch.setenv("TRADING_ROOM_TELEGRAM_BOT_URL", api.url)
    yield api
    api.close()


@pytest.fixture
def start_bot(bot_api, transactional_db, monkeypatch):
    """Call it to run the bot's service until the test ends; by default the owner is paired first."""
    monkeypatch.setattr(bot_loop, "FIRST_RETRY_SECONDS", 0.05)
    stop = threading.Event()
    thread = threading.Thread(
        target=service.run, args=(stop, {"/reports/1/": ("report.html", b"<p>week</p>")}.get)
    )

    def start(paired=True, token=TOKEN):
        pairing.set_token(token)
        if paired:
            pairing.new_code()
            bot_api.updates.insert(0, bot_api.typed(f"/start {pairing.code()}") | {"update_id": 1})
        thread.start()
        if paired:
            bot_api.shown("연결됐습니다")
        return bot_api

    yield start
    stop.set()
    thread.join()
