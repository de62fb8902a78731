"""What a runner is asked to start. Each request is decided inside the transaction that claims it."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Protocol

from ..book.turn import next_turn
from ..model import Job
from ..run import Trigger
from ..schedule.cursor import Cursor
from ..schedule.timetable import Slot
from ..session import Session
from ..store.jobs import JobRecord


@dataclass(frozen=True)
class Decision:
    slot: Slot | None  # None: there is nothing to run, though the cursor may move.
    cursor: Cursor | None = None
    is_too_late: bool = False
    passed_over: int = 0
    retry_of: int | None = None
    first_action: int = 0


class Request(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def trigger(self) -> Trigger: ...

    def decide(self, session: Session, record: JobRecord, job: Job, now: datetime) -> Decision: ...


@dataclass(frozen=True)
class Scheduled:
    key: str
    place: int | None = None  # In the runner's list of due jobs. None once it has been tried.
    trigger: ClassVar[Trigger] = "schedule"

    def decide(self, session: Session, record: JobRecord, job: Job, now: datetime) -> Decision:
        turn = next_turn(session.db, record, job, now)
        return Decision(turn.slot, turn.cursor, not turn.runs, turn.passed_over)
