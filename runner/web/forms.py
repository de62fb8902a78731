"""A token for each form, and what came of it. A form that arrives again gets the answer to its first arrival."""

import hmac
import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass

from ..clock import monotonic

# Seconds for which further pages repeat a notice. On a page that has shown it, it stays.
_NEWS_LASTS, _TROUBLE_LASTS = 8.0, 30.0


@dataclass(frozen=True)
class Notice:
    """The latest news of a request."""

    text: str
    is_trouble: bool = False
    is_final: bool = True
    run_id: int | None = None  # The run that it has started.


class Submission:
    def __init__(self, browser: str, runs_due: bool) -> None:
        self.typed: Mapping[str, str] = {}  # The form as it was sent, to show it again if it is refused.
        self.browser = browser
        self.runs_due = runs_due
        self.notice = Notice("The request is being looked at.", is_final=False)
        self.is_answered = threading.Event()
        self.arrived_at = monotonic()
        self.shown_until: float | None = None

    def tell(self, notice: Notice, is_answer: bool = True) -> None:
        if notice.is_final and not notice.is_trouble:
            self.typed = {}
        self.notice, self.shown_until = notice, None
        if is_answer:
            self.is_answered.set()

    @property
    def is_shown(self) -> bool:
        return self.shown_until is None or monotonic() < self.shown_until


class Forms:
    def __init__(self) -> None:
        # Tokens end with the server, and so does its memory of those that were used.
        self._key = secrets.token_bytes(32)
        self.edition = secrets.token_hex(4)
        self._lock = threading.Lock()
        self._by_token: dict[str, Submission] = {}

    def token(self, browser: str) -> str:
        """It proves where a form came from, and lets it be told from every other."""
        return self._signed(secrets.token_urlsafe(12), browser)

    def is_genuine(self, token: str, browser: str) -> bool:
        expected = self._signed(token.partition(".")[0], browser)
        return hmac.compare_digest(token.encode(errors="replace"), expected.encode(errors="replace"))

    def _signed(self, number: str, browser: str) -> str:
        signature = hmac.digest(self._key, f"{number}.{browser}".encode(errors="replace"), "sha256")
        return f"{number}.{signature.hex()}"

    def receive(self, token: str, browser: str, runs_due: bool) -> tuple[Submission, bool]:
        """Also returns whether this is the token's first use."""
        with self._lock:
            if known := self._by_token.get(token):
                return known, False
            for earlier in self._by_token.values():
                if earlier.browser == browser and earlier.shown_until:
                    earlier.shown_until = 0.0
            self._by_token[token] = submission = Submission(browser, runs_due)
            return submission, True

    def notices_for(self, browser: str) -> list[Notice]:
        """One that came while nobody was looking waits until somebody is."""
        notices = []
        with self._lock:
            for submission in self._by_token.values():
                if submission.browser == browser and submission.is_shown:
                    notices.append(notice := submission.notice)
                    if notice.is_final and submission.shown_until is None:
                        submission.shown_until = monotonic() + (_TROUBLE_LASTS if notice.is_trouble else _NEWS_LASTS)
        return notices

    def refused_form(self, browser: str) -> Mapping[str, str]:
        """What was typed into the browser's latest form, while the notice of its refusal stands."""
        with self._lock:
            last = next((each for each in reversed(self._by_token.values()) if each.browser == browser), None)
        return last.typed if last and last.notice.is_trouble and last.is_shown else {}

    def is_running_due(self, within: float) -> bool:
        """Whether due jobs are being run, at a request of the last so many seconds."""
        with self._lock:
            going = [each for each in self._by_token.values() if each.runs_due and not each.notice.is_final]
        return any(monotonic() - each.arrived_at < within for each in going)
