"""A server that never finishes its reply, and never pauses long enough for a socket's timeout."""

import threading
import time
from contextlib import contextmanager

from tests.fakes.loopback import QuietHandler, Server

OPENINGS = {
    "headers": b"HTTP/1.1 200 OK\r\nX-Slow: ",
    "body": b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 100000\r\n\r\n",
    "redirect": b"HTTP/1.1 302 Found\r\nLocation: /again\r\nContent-Length: 100000\r\n\r\n",
}
GIVES_UP_AFTER = 10  # so that a client with no deadline fails its test instead of hanging it


class Handler(QuietHandler):
    def do_GET(self):
        self.wfile.write(OPENINGS[self.server.fake])
        try:
            for _ in range(GIVES_UP_AFTER * 50):
                self.wfile.write(b" ")
                time.sleep(0.02)
        except OSError:
            self.server.hung_up.set()

    do_POST = do_GET


@contextmanager
def dripping(part):
    """Yields the server: its `url`, and `hung_up`, which is set when a client cuts the connection."""
    server = Server(Handler, part)
    server.hung_up = threading.Event()
    server.start()
    try:
        yield server
    finally:
        server.stop()
