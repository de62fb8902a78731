"""Sends a runner's pings and stored notifications. Whatever goes wrong here is a warning, never a run's result."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from urllib.parse import urlsplit, urlunsplit

from ..clock import monotonic
from ..environment import expand_url
from ..errors import DuebookError
from ..model import Job
from ..run import Run
from ..session import Session
from ..store import messages
from ..store.database import Database
from ..store.messages import Message
from ..store.opening import open_database
from ..version import VERSION
from .lanes import Lanes
from .notices import for_job

_PING_TIMEOUT = 10
_WAIT_AT_EXIT = 30
# Far longer than any try. If a runner dies while sending, the message waits this long.
_CLAIM_FOR = timedelta(minutes=5)
_GIVE_UP_AFTER = timedelta(days=1)
# Messages to one URL keep their order, but one that the service keeps refusing must not block the rest for long.
_BLOCKS_FOR = timedelta(hours=1)


class Post:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._pings = Lanes()
        self._notifications = Lanes()
        self._failed_urls: set[str] = set()

    def heartbeat(self, url: str) -> None:
        self._ping(url, "", "the heartbeat")

    def run_started(self, job: Job) -> None:
        if job.ping:
            self._ping(for_job(job.ping, job), "/start", f"the ping of {job.name}")

    def run_ended(self, job: Job, run: Run) -> None:
        if job.ping:
            self._ping(for_job(job.ping, job), "" if run.ended_well else "/fail", f"the ping of {job.name}")
        if job.notify:
            self._guarded(self.deliver, "a notification")()

    def deliver(self) -> None:
        for url in messages.urls(self._session.db):
            self._notifications.add(url, self._guarded(partial(self._deliver_to, url), "a notification"))

    def close(self) -> None:
        deadline = monotonic() + _WAIT_AT_EXIT
        if not all([self._notifications.wait(deadline), self._pings.wait(deadline)]):
            self._session.warn(f"gave up waiting for a notification or ping after {_WAIT_AT_EXIT}s")

    def _guarded(self, task: Callable[[], None], what: str) -> Callable[[], None]:
        def guarded() -> None:
            try:
                task()
            except Exception as error:
                # A library's own words would quote the URL.
                cause = error if isinstance(error, DuebookError) else type(error).__name__
                self._session.warn(f"{what} was not sent: {cause}")

        return guarded

    def _url(self, template: str) -> str:
        return expand_url(template, self._session.installation.variables)

    def _ping(self, template: str, suffix: str, what: str) -> None:
        def fetch() -> None:
            import requests  # In the background, where its import delays nothing.

            parts = urlsplit(self._url(template))
            url = urlunsplit(parts._replace(path=parts.path.rstrip("/") + suffix) if suffix else parts)
            headers = {"User-Agent": f"duebook/{VERSION}"}
            with requests.get(url, headers=headers, timeout=_PING_TIMEOUT, stream=True) as response:
                if not response.ok:
                    raise DuebookError(f"the server answered {response.status_code}")

        self._pings.add(what, self._guarded(fetch, what))

    def _deliver_to(self, template: str) -> None:
        # A connection belongs to one thread.
        if template in self._failed_urls or not (db := open_database(self._session.installation.db)):
            return
        clock, last_id = self._session.clock, 0
        with db:
            while claimed := messages.claim_next(db, template, last_id, clock.real(), clock.real() + _CLAIM_FOR):
                last_id, message = claimed
                age = clock.now() - message.created_at
                if age > _GIVE_UP_AFTER:
                    messages.remove(db, last_id)
                    self._session.warn(f"gave up on the notification {message.title!r}, undelivered for a day")
                elif not self._send(db, last_id, message):
                    self._failed_urls.add(template)
                    if age < _BLOCKS_FOR:
                        return

    def _send(self, db: Database, message_id: int, message: Message) -> bool:
        from ..outbound import send_notification  # Apprise takes longer to import than all the rest.

        try:
            url = self._url(message.url)
            cause = send_notification(url, message.title, message.body, message.is_good_news)
        except DuebookError as error:
            cause = str(error)
        if cause is None:
            messages.remove(db, message_id)
        else:
            messages.release(db, message_id)
            target = " ".join(re.findall(r"^\w+://|\$\{\w+\}", message.url))  # The rest may be secret.
            self._session.warn(f"{message.title!r} was not delivered to {target}: {cause}; later starts try again")
        return cause is None
