"""A ticket for each form that is shown. It proves where the form came from, and lets it be told from every other."""

import hmac
import secrets


class Forms:
    def __init__(self) -> None:
        # Tickets end with the server, and so does its memory of those that were used.
        self._key = secrets.token_bytes(32)
        self.edition = secrets.token_hex(4)

    def ticket(self, browser: str) -> str:
        return self._signed(secrets.token_urlsafe(12), browser)

    def is_genuine(self, ticket: str, browser: str) -> bool:
        expected = self._signed(ticket.partition(".")[0], browser)
        return hmac.compare_digest(ticket.encode(errors="replace"), expected.encode(errors="replace"))

    def _signed(self, number: str, browser: str) -> str:
        signature = hmac.digest(self._key, f"{number}.{browser}".encode(errors="replace"), "sha256")
        return f"{number}.{signature.hex()}"
