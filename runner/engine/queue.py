"""The order in which a runner tries its requests."""

import heapq
import itertools
from bisect import bisect_right, insort
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple, Protocol

from ..causes import Held
from ..clock import monotonic
from ..errors import BlockedError, DatabaseError, DuebookError
from ..model import Job
from ..session import Session
from ..store import runs, work
from ..store.work import DueJob
from .claim import Claim, Passed, Tried
from .conditions import Question
from .triggers import CatchUpOrder, Request, Scheduled

_MOST_READ_AHEAD = 50
_MOST_TRIES_WHILE_BUSY, _PAUSE_WHILE_BUSY = 20, 0.02


class Ended(Protocol):
    """What a queue needs to know of a claim whose run has ended."""

    @property
    def request(self) -> Request: ...

    @property
    def job(self) -> Job: ...

    @property
    def run_id(self) -> int: ...

    @property
    def due_again(self) -> datetime | None: ...


class Lookout(Protocol):
    """What a runner sees of the others. `simulate` has one with no database."""

    def earliest_catching_up(self, first: datetime, before: datetime) -> tuple[str, int] | None: ...

    def due_jobs(self) -> Sequence[DueJob]: ...

    def next_due(self, after: DueJob) -> DueJob | None: ...


class InTheTables(NamedTuple):
    session: Session

    def earliest_catching_up(self, first: datetime, before: datetime) -> tuple[str, int] | None:
        return runs.earliest_catching_up(self.session.db, first, before)

    def due_jobs(self) -> Sequence[DueJob]:
        return work.due_jobs(self.session.db, self.session.clock.now())

    def next_due(self, after: DueJob) -> DueJob | None:
        return work.next_due(self.session.db, after, self.session.clock.now())


class Queue:
    """One run that was asked for by name. If it cannot start now, that is an error."""

    keeps_its_order = True  # Even while the conditions of its first request are being tried.
    runs_what_follows = False  # Else people are told what the next start will run.

    def __init__(self, requests: Iterable[Request]) -> None:
        self.requests = deque(requests)
        self.not_before = 0.0  # On the monotonic clock.

    def take(self) -> Request:
        return self.requests.popleft()

    def upcoming(self) -> list[str]:
        return [request.key for request in itertools.islice(self.requests, _MOST_READ_AHEAD)]

    def give_up(self) -> None:
        self.requests.clear()

    def on_tried(self, request: Request, outcome: Tried) -> None:
        """Called inside the transaction, before the next request is tried."""

    def on_due(self, keys: Sequence[str]) -> None:
        """A claim or a result has made these jobs due."""

    def on_held(self, request: Request, held: Held) -> None:
        raise BlockedError(f"the job cannot start now: {held.reason}")

    def on_refused(self, error: DuebookError) -> None:
        raise error

    def after_edit(self, request: Request) -> None:
        """Its job must be synced first."""
        self.requests.appendleft(request)

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        """Called before the run's result is recorded, since the next claim shares that transaction."""

    def before_claims(self, ended: Sequence[Claim]) -> None:
        """Called inside the transaction that records these runs."""

    def on_empty(self) -> None:
        """The queue is empty and no run is going. A last chance to add to it."""


class DueJobs(Queue):
    keeps_its_order, runs_what_follows = False, True

    def __init__(self, lookout: Lookout, due: Sequence[DueJob]) -> None:
        self._order = CatchUpOrder(lookout.earliest_catching_up, due)
        super().__init__(Scheduled(job.key, self._order, place) for place, job in enumerate(due))
        self._due = due
        self._places = {job: place for place, job in enumerate(due)}
        self._lookout = lookout
        self._own_runs: set[int] = set()
        self._behind_a_lock: dict[str, deque[str]] = defaultdict(deque)
        self._behind_earlier_slots: list[tuple[datetime, int, str]] = []  # A heap.
        self._woken: set[str] = set()  # Jobs that others have made due, while they are in the queue.
        self._asked: set[str] = set()  # A job's conditions are tried once a start, unless something wakes it.
        self._busy = Counter[str]()
        self._has_looked_again = False

    def take(self) -> Request:
        request = super().take()
        self._order.forget(request.key)
        self._woken.discard(request.key)
        if (place := _place(request)) is not None:
            self._order.note_tried(place)
        return request

    def on_tried(self, request: Request, outcome: Tried) -> None:
        place = _place(request)
        if isinstance(outcome, Claim):
            self.on_claimed(outcome.run_id)
        elif isinstance(outcome, Held) and outcome.late_slot:
            self._order.note_queued(request.key, outcome.late_slot)
            if place is not None and not outcome.by_run:  # Now that its time is known, it takes its place in line.
                insort(self.requests, self._again(request.key), key=lambda each: self._order.position(each.key))
            else:
                heapq.heappush(self._behind_earlier_slots, (*self._order.position(request.key), request.key))
        elif isinstance(outcome, Held) and outcome.lock and outcome.by_run in self._own_runs and place is not None:
            self._order.note_queued(request.key, self._due[place].since)
        elif outcome is Passed.BUSY and place is None and self._busy[request.key] < _MOST_TRIES_WHILE_BUSY:
            self._busy[request.key] += 1
            self.requests.append(request)
            self.not_before = monotonic() + _PAUSE_WHILE_BUSY
        elif isinstance(outcome, Question):
            self.on_asked(request.key)
        elif outcome is Passed.NOT_DUE and place is not None:
            self._skip_taken(place)

    def on_claimed(self, run_id: int) -> None:
        self._own_runs.add(run_id)

    def on_asked(self, key: str) -> None:
        self._asked.add(key)

    def on_held(self, request: Request, held: Held) -> None:
        if held.lock:
            self._behind_a_lock[held.lock].append(request.key)

    def after_edit(self, request: Request) -> None:
        self.requests.append(self._again(request.key))  # Last, since that sync may have to wait.

    def on_ended(self, claim: Ended, ended_well: bool) -> None:
        self._own_runs.discard(claim.run_id)
        behind = self._behind_earlier_slots
        released: list[tuple[datetime, int, str]] = []
        while behind and (not released or behind[0][0] == released[0][0]):
            released.append(heapq.heappop(behind))
        self.requests.extendleft(self._again(key) for *_, key in reversed(released))
        if claim.job.lock and self._behind_a_lock[claim.job.lock]:
            self.requests.appendleft(self._again(self._behind_a_lock[claim.job.lock].popleft()))
        if claim.due_again and ended_well:
            self.requests.append(self._again(claim.request.key))  # `missed: all` takes turns with the other jobs.
            self._order.note_queued(claim.request.key, claim.due_again, is_a_backlog=True)
        self._has_looked_again = False

    def on_empty(self) -> None:
        """Another runner may have let go of a lock, or of a job that it could not start. Else the next start will."""
        if self._has_looked_again:
            return
        self._has_looked_again = True
        keys = [key for *_, key in sorted(self._behind_earlier_slots)]
        with suppress(DatabaseError):
            keys += [job.key for job in self._lookout.due_jobs() if job in self._places and job.key not in self._asked]
        keys += [key for held in self._behind_a_lock.values() for key in held]
        self._behind_a_lock.clear()
        self._behind_earlier_slots.clear()
        self.requests.extend(map(self._again, dict.fromkeys(keys)))

    def on_due(self, keys: Sequence[str]) -> None:
        """Each comes after the others of its time, so that a job that needs many is not tried once for each."""
        for key in keys:
            if key not in self._woken:
                self._woken.add(key)
                place = bisect_right(
                    self.requests, self._order.position(key)[0], key=lambda each: self._order.position(each.key)[0]
                )
                self.requests.insert(place, self._again(key))

    def _again(self, key: str) -> Scheduled:
        return Scheduled(key, self._order)

    def _skip_taken(self, place: int) -> None:
        """Other runners are at work on the same list. One query finds how far they have come."""
        free = self._lookout.next_due(self._due[place])
        free_place = self._places.get(free, place) if free else len(self._due)
        while self.requests and place < (_place(self.requests[0]) or 0) < free_place:
            self.take()


def _place(request: Request) -> int | None:
    return request.place if isinstance(request, Scheduled) else None
