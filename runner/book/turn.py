"""What a due job would run now, and what keeps it from starting. The claim and `plan` both ask."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from ..model import Job
from ..schedule.cursor import Turn, take_turn
from ..schedule.identity import schedule_id
from ..schedule.timetable import Slot
from ..store.database import Database
from ..store.jobs import JobRecord
from ..store.runs import RunRecord
from .done import is_used_up, runs_for


class Held(NamedTuple):
    reason: str
    by_run: int | None = None
    lock: str | None = None


def next_turn(db: Database | None, record: JobRecord, job: Job, now: datetime) -> Turn:
    """`plan` may have no database, in which case nothing has run."""
    # Wound back past what `keep` has pruned, it would find no sign that those slots had run.
    pruned_through = record.pruned_through if record.cursor.by_hand else None

    def has_run(slot: Slot) -> bool:
        if pruned_through and slot.at <= pruned_through:
            return True
        return db is not None and is_used_up(runs_for(db, record.key, [slot], schedule_id(job.schedule))[0])

    return take_turn(job, record.cursor, now, has_run)


def why_held(own_run: int | None, lock_holder: RunRecord | None) -> Held | None:
    if own_run:
        return Held(f"its own run {own_run} is still going", own_run)
    if holder := lock_holder:
        reason = f"its lock {holder.lock_name!r} is held by {holder.run.job} (run {holder.run_id})"
        return Held(reason, holder.run_id, holder.lock_name)
    return None


def switched_off(job: Job, action_keys: Sequence[str], disabled_keys: Collection[str]) -> list[int]:
    """The positions of the actions that a run passes over, by the file's wish or by one made in SQL."""
    by_hand = {position for position, key in enumerate(action_keys) if key in disabled_keys}
    return [position for position, action in enumerate(job.actions) if position in by_hand or not action.enabled]
