"""What a runner is asked to start. Each request is decided inside the transaction that claims it."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from .. import statuses
from ..clock import from_stored
from ..cursors import read_cursor, shares_origin
from ..model import Job, canonical
from ..schedule.cursor import Cursor, take_turn
from ..schedule.timetable import Slot
from ..store import runs
from ..store.database import Database, Row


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
    def trigger(self) -> str: ...

    def decide(self, db: Database, record: Row, job: Job, now: datetime) -> Decision: ...


@dataclass(frozen=True)
class Scheduled:
    key: str
    place: int | None = None  # In the runner's list of due jobs. None once it has been tried.
    trigger = "schedule"

    def decide(self, db: Database | None, record: Row, job: Job, now: datetime) -> Decision:
        """`plan` may have no database, in which case nothing has run."""
        cursor = read_cursor(record)
        # Wound back past what `keep` has pruned, it would find no sign that those slots had run.
        pruned_through = from_stored(record.get("pruned_through")) if cursor.by_hand else None

        def has_run(slot: Slot) -> bool:
            if pruned_through and slot.at <= pruned_through:
                return True
            nearby = runs.for_slots(db, self.key, [slot.at, *slot.origins]) if db else []
            return any(
                from_stored(run["scheduled_at"]) == slot.at or shares_origin(run, slot, job.schedule)
                for run in nearby
                if run["trigger"] == "schedule" or (run["rhythm"] and run["status"] == statuses.OK)
            )

        turn = take_turn(job, cursor, now, has_run)
        return Decision(turn.slot, turn.cursor, not turn.runs, turn.passed_over)


@dataclass(frozen=True)
class Manual:
    key: str
    trigger = "manual"

    def decide(self, db: Database, record: Row, job: Job, now: datetime) -> Decision:
        return Decision(Slot(now, ()))


def action_digests(job: Job) -> str:
    """Lets `retry` tell whether the actions that a run got through still do the same."""
    work = (canonical([each.kind, each.spec, each.params, each.database, each.env, each.cwd]) for each in job.actions)
    return json.dumps([hashlib.sha256(text.encode()).hexdigest()[:8] for text in work])
