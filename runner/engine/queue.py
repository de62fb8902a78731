"""The order in which a runner tries its requests."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..book.turn import Held
from ..errors import BlockedError, DatabaseError
from ..session import Session
from ..store import work
from ..store.work import DueJob
from .claim import Claim
from .triggers import Request, Scheduled


class Queue:
    """One run that was asked for by name. If it cannot start now, that is an error."""

    def __init__(self, requests: Iterable[Request]) -> None:
        self.requests = deque(requests)
        self.not_before = 0.0  # On the monotonic clock.

    def on_held(self, request: Request, held: Held) -> None:
        raise BlockedError(f"the job cannot start now: {held.reason}")

    def after_edit(self, request: Request) -> None:
        """Its job must be synced first."""
        self.requests.appendleft(request)

    def skip_taken(self, request: Request) -> None:
        """A request turned out not to be due any more."""

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        """Called before the run's result is recorded, since the next claim shares that transaction."""

    def before_claims(self, ended: Sequence[Claim]) -> None:
        """Called inside the transaction that records these runs."""

    def on_empty(self) -> None:
        """The queue is empty and no run is going. A last chance to add to it."""


class DueJobs(Queue):
    def __init__(self, session: Session, due: Sequence[DueJob]) -> None:
        super().__init__(Scheduled(job.key, place) for place, job in enumerate(due))
        self._due = due
        self._places = {job: place for place, job in enumerate(due)}
        self._session = session
        self._waiting: dict[str, deque[Request]] = defaultdict(deque)  # By lock.
        self._has_looked_again = False

    def on_held(self, request: Request, held: Held) -> None:
        if held.lock:
            self._waiting[held.lock].append(Scheduled(request.key))

    def after_edit(self, request: Request) -> None:
        self.requests.append(Scheduled(request.key))  # Last, since that sync may have to wait.

    def skip_taken(self, request: Request) -> None:
        """Other runners are at work on the same list. One query finds how far they have come."""
        if (place := _place(request)) is None:
            return
        free = work.lock_next_due(self._session.db, self._due[place], self._session.clock.now())
        free_place = self._places.get(free, place) if free else len(self._due)
        while self.requests and place < (_place(self.requests[0]) or 0) < free_place:
            self.requests.popleft()

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        if claim.job.lock and self._waiting[claim.job.lock]:
            self.requests.appendleft(self._waiting[claim.job.lock].popleft())
        if claim.is_still_due and ended_well:
            self.requests.append(Scheduled(claim.request.key))  # `missed: all` takes turns with the other jobs.
        self._has_looked_again = False

    def on_empty(self) -> None:
        """Another runner may have let go of a lock, or of a job that it could not start. Else the next start will."""
        if not self._has_looked_again:
            self._has_looked_again = True
            self._waiting.clear()
            with suppress(DatabaseError):
                due = work.due_jobs(self._session.db, self._session.clock.now())
                self.requests.extend(Scheduled(job.key) for job in due if job in self._places)


def _place(request: Request) -> int | None:
    return request.place if isinstance(request, Scheduled) else None
