"""An HTTP server on loopback that remembers what it was sent."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: str


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode()
        server.arrived.set()
        server.open.wait(60)
        status, headers = server.routes.get(self.path, (server.status, {}))
        if status < 500:
            server.requests.append(Request(self.command, self.path, dict(self.headers), body))
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for _ in range(server.repeat):
                self.wfile.write(server.reply)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.requests, self.routes = [], {}
        self.status, self.reply, self.repeat = 200, b"thanks", 1
        self.arrived, self.open = threading.Event(), threading.Event()  # Clear `open` to make it hang.
        self.open.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.open.set()
        self.shutdown()
        self.server_close()

    @property
    def titles(self):
        """Of the notifications that it was sent as JSON."""
        return [json.loads(request.body)["title"].removeprefix("duebook: ") for request in self.requests]

    @property
    def messages(self):
        return [json.loads(request.body)["message"] for request in self.requests]

    @property
    def paths(self):
        return [request.path for request in self.requests]
