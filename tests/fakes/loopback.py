"""The HTTP server under every fake."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Its handlers reach their fake as `self.server.fake`."""

    request_queue_size = 64

    def __init__(self, handler, fake, port=0):
        super().__init__(("127.0.0.1", port), handler)
        self.fake = fake
        self.url = f"http://127.0.0.1:{self.server_port}"

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), ConnectionError):  # a client that has had enough hangs up
            super().handle_error(*arguments)
