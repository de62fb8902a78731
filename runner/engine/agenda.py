"""The order in which a runner tries its requests."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from ..errors import BlockedError
from ..session import Session
from ..store import jobs
from .claim import Claim, Held
from .requests import Request, Scheduled

_LOOK_AHEAD = 64


class Agenda:
    """One run that was asked for by name. If it cannot start now, that is an error."""

    def __init__(self, requests: Iterable[Request]) -> None:
        self.queue = deque(requests)
        self.not_before = 0.0  # On the monotonic clock.

    def on_held(self, request: Request, held: Held) -> None:
        raise BlockedError(f"the job cannot start now: {held.reason}")

    def skip_taken(self) -> None:
        """A request turned out not to be due any more."""

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        """Called before the run's result is recorded, since the next claim shares that transaction."""

    def before_claims(self, ended: Sequence[Claim]) -> None:
        """Called inside the transaction that records these runs."""

    def on_empty(self) -> None:
        """The queue is empty and no run is going. A last chance to add to it."""


class DueJobs(Agenda):
    def __init__(self, session: Session, keys: Iterable[str]) -> None:
        super().__init__(Scheduled(key) for key in keys)
        self._session = session
        self._waiting: dict[str, deque[Request]] = defaultdict(deque)  # By lock.
        self._has_looked_again = False

    def on_held(self, request: Request, held: Held) -> None:
        if held.lock:
            self._waiting[held.lock].append(request)

    def skip_taken(self) -> None:
        """Other runners are at work on the same list. One query finds how far they have come."""
        if ahead := list(itertools.islice(self.queue, _LOOK_AHEAD)):
            due = jobs.still_due(self._session.db, [each.key for each in ahead], self._session.clock.now())
            for _ in ahead:
                self.queue.popleft()
            self.queue.extendleft(reversed([each for each in ahead if each.key in due]))

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        if claim.job.lock and self._waiting[claim.job.lock]:
            self.queue.appendleft(self._waiting[claim.job.lock].popleft())
        if claim.is_still_due and ended_well:
            self.queue.append(claim.request)  # `missed: all` takes turns with the other jobs.
        self._has_looked_again = False

    def on_empty(self) -> None:
        """Another runner may have let go of a lock meanwhile. If not, the next start picks the job up."""
        if not self._has_looked_again:
            self._has_looked_again = True
            self.queue.extend(request for waiting in self._waiting.values() for request in waiting)
            self._waiting.clear()
