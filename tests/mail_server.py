"""An SMTP server on loopback that remembers what it was sent."""

import email
import email.policy

from aiosmtpd.controller import Controller
from postgres_server import free_port


class Mailbox:
    def __init__(self):
        self.port, self.received, self.reply = free_port(), [], "250 OK"
        self.url = f"mailto://127.0.0.1:{self.port}?from=jobs@example.com&to=boss@example.com"
        self._server = Controller(self, hostname="127.0.0.1", port=self.port)

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_DATA(self, server, session, envelope):
        if self.reply.startswith("250"):
            self.received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.reply
