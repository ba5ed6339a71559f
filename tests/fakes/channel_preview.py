"""t.me/s/<channel> on loopback: 20 posts a page, `?before=`, and a redirect where there is no preview."""

from datetime import UTC
from html import escape
from urllib.parse import parse_qs, urlsplit

from tests.fakes.loopback import QuietHandler, Server

PAGE_SIZE = 20
CONTACT_PAGE = (
    '<html><body><div class="tgme_page"><div class="tgme_page_title">Contact</div></div></body></html>'
)
NO_POSTS = (
    '<div class="tgme_widget_message_wrap"><div class="tme_no_messages_found">No posts found</div></div>'
)
UNSUPPORTED = (
    '<div class="message_media_not_supported"><div class="message_media_not_supported_label">'
    "Please open Telegram to view this post</div></div>"
)


class Loopback:
    """A server whose `answer(handler)` writes each reply."""

    def __init__(self):
        self.requests = []
        server = self

        class Handler(QuietHandler):
            def do_GET(self):
                server.requests.append(self.path)
                server.answer(self)

            def reply(self, status, body=b"", **headers):
                self.send_response(status)
                for name, value in {"Content_Length": len(body), **headers}.items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(body)

        self._server = Server(Handler, self)
        self.port = self._server.server_port
        self.url = self._server.url

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def answer(self, handler):
        handler.reply(200)


class FakePreview(Loopback):
    def __init__(self):
        super().__init__()
        self.channels = {}  # lower-case name: {number: block}
        self.status = 200
        self.fail_after = None  # how many more requests succeed

    def publish(self, channel, text, at, *, number=None, service=False):
        blocks = self.channels.setdefault(channel.lower(), {})
        number = number or max(blocks, default=0) + 1
        kind = "tgme_widget_message service_message" if service else "tgme_widget_message"
        body = escape(text).replace("\n", "<br/>") or UNSUPPORTED
        blocks[number] = (
            f'<div class="tgme_widget_message_wrap"><div class="{kind}" data-post="{channel}/{number}">'
            f'<div class="tgme_widget_message_text js-message_text">{body}</div>'
            f'<a class="tgme_widget_message_date" href="https://t.me/{channel}/{number}">'
            f'<time datetime="{at.astimezone(UTC).isoformat()}"></time></a></div></div>'
        )
        return number

    def answer(self, handler):
        address = urlsplit(handler.path)
        name, query = address.path.removeprefix("/s/").lower(), parse_qs(address.query)
        if self.fail_after is not None:
            self.fail_after -= 1
        if self.status != 200 or (self.fail_after or 0) < 0:
            handler.reply(429 if self.status == 200 else self.status)
        elif not address.path.startswith("/s/"):
            handler.reply(200, CONTACT_PAGE.encode())
        elif name not in self.channels:
            handler.reply(302, Location=f"{self.url}/{name}")
        elif set(query) - {"before"}:
            handler.reply(400)
        else:
            handler.reply(200, self._page(name, int(query.get("before", [2**62])[0])).encode())

    def _page(self, name, before):
        numbers = sorted(number for number in self.channels[name] if number < before)[-PAGE_SIZE:]
        feed = "".join(self.channels[name][number] for number in numbers) or NO_POSTS
        return (
            f'<html><head><meta charset="utf-8"></head><body><div class="tgme_channel_info_header_title">{name} 채널</div>'
            f'<section class="tgme_channel_history">{feed}</section></body></html>'
        )
