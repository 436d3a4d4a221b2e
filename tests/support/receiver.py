"""An HTTP server on loopback that notes what is posted to it. Import `receiver`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest


class Post(NamedTuple):
    path: str
    headers: object
    body: dict
    status: int


class Receiver(ThreadingHTTPServer):
    """`answer(body)` gives the status. While `awake` is cleared, requests hang."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts = []
        self.answer = lambda body: 200
        self.awake = threading.Event()
        self.awake.set()

    def accepted(self):
        return [post.body for post in self.posts if post.status == 200]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.awake.wait()
        status = self.server.answer(body)
        self.server.posts.append(Post(self.path, self.headers, body, status))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.awake.set()
        server.shutdown()
