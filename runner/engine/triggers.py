"""What a runner is asked to start. Each request is decided inside the transaction that claims it."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, NamedTuple, Protocol

from ..attempt import PassedOn
from ..book.model import Book, Member
from ..book.review import is_catching_up
from ..book.runs import Turn, next_turn
from ..causes import Held
from ..run import Trigger
from ..session import Session
from ..store.work import DueJob

_REACH = timedelta(hours=12)
# Of the runs that are going for a late slot between two times, the earliest: its job and its id.
FindRunning = Callable[[datetime, datetime], tuple[str, int] | None]


class CatchUpOrder:
    """Catching up keeps the order of the night: the 06:00 invoice does not overtake the 02:00 import.

    It has the late slots that one runner has yet to start. Those of other runners it sees once they are running.
    """

    def __init__(self, earliest_running: FindRunning, due: Sequence[DueJob] = ()) -> None:
        self._earliest_running = earliest_running
        self._due = due
        self._places = {job.key: place for place, job in enumerate(due)}
        self._tried = 0  # How many of those.
        self._queued: list[tuple[datetime, str]] = []
        self._backlogs: list[tuple[datetime, str]] = []  # Those of them that may have many more slots to catch up.
        self._times: dict[str, datetime] = {}

    def note_tried(self, place: int) -> None:
        self._tried = max(self._tried, place + 1)

    def note_queued(self, key: str, at: datetime, is_a_backlog: bool = False) -> None:
        self.forget(key)
        self._times[key] = at
        insort(self._queued, (at, key))
        if is_a_backlog:
            insort(self._backlogs, (at, key))

    def forget(self, key: str) -> None:
        if (at := self._times.pop(key, None)) is not None:
            for each in (self._queued, self._backlogs):
                del each[bisect_left(each, (at, key)) : bisect_right(each, (at, key))]

    def position(self, key: str) -> tuple[datetime, int]:
        """By the time of its slot, as far as that is known, and then as the due jobs were listed."""
        place = self._places.get(key, len(self._due))
        return self._times.get(key) or self._due[min(place, len(self._due) - 1)].since, place

    def why_wait(self, member: Member, turn: Turn, now: datetime, is_first_try: bool = False) -> Held | None:
        """Only a late slot waits, and for at most the gap between the two times."""
        if not turn.slots or turn.is_too_late or not is_catching_up(member, turn.at, now):
            return None
        at, waited = turn.at, now - min(turn.slots[0].came_due_at or now, now)
        first, before = at - _REACH, at - waited
        if first >= before:
            return None
        if running := self._earliest_running(first, before):
            name, run_id = running
            return Held(f"an earlier slot, of {name}, is being caught up (run {run_id})", run_id, late_slot=at)
        place = bisect_left(self._queued, (first, ""))
        queued = [time for time, _ in self._queued[place : place + 1]]
        # Of a job that has not been tried, only the first slot that it missed is known.
        untried = [job.since for job in self._due[self._tried : self._tried + 1]]
        if any(time < before for time in queued + untried + [time for time, _ in self._backlogs[:1]]) or (
            is_first_try and at in queued
        ):
            return Held("an earlier slot is still to be caught up", late_slot=at)
        return None


class Decision(NamedTuple):
    turn: Turn
    retry_of: int | None = None
    first_action: int = 0
    params: Mapping[str, str] = {}
    inherited: Sequence[PassedOn] = ()

    @property
    def run_again(self) -> list[int]:
        """The actions before the first that passed on a secret, which was not stored."""
        return [each["order"] for each in self.inherited if None in each["values"].values()]


class Request(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def trigger(self) -> Trigger: ...

    def decide(self, session: Session, book: Book, member: Member) -> Decision | Held | None:
        """None when there is nothing to run. Raises UsageError to refuse."""


@dataclass(frozen=True)
class Scheduled:
    key: str
    order: CatchUpOrder | None = None
    place: int | None = None  # In the runner's list of due jobs. None once it has been tried.
    trigger: ClassVar[Trigger] = "schedule"

    def decide(self, session: Session, book: Book, member: Member) -> Decision | Held | None:
        return self.by_the_book(book, member)

    def by_the_book(self, book: Book, member: Member) -> Decision | Held | None:
        if (turn := next_turn(book, member)) is None:
            return None
        return (self.order and self.order.why_wait(member, turn, book.now, self.place is not None)) or Decision(turn)
