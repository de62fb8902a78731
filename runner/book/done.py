"""Whether a slot has run."""

from collections.abc import Sequence

from .. import statuses
from ..schedule.timetable import Slot
from ..store import runs
from ..store.database import Database
from ..store.runs import RunRecord


def runs_for(db: Database, key: str, slots: Sequence[Slot], rhythm: str | None) -> list[list[RunRecord]]:
    """For each slot its runs, oldest first, wherever edits to `at` or a calendar have moved it since.

    `rhythm` is the id of the schedule that the slots are of.
    """
    if not slots:
        return []
    by_time = {slot.at: index for index, slot in enumerate(slots)}
    by_origin = {origin: index for index, slot in enumerate(slots) for origin in slot.origins}
    found: list[list[RunRecord]] = [[] for _ in slots]
    for record in runs.for_slots(db, key, [*by_time, *by_origin]):
        index = by_time.get(record.run.scheduled_at) if record.run.scheduled_at else None
        if index is None and record.slot_origin and record.schedule_id == rhythm:
            index = by_origin.get(record.slot_origin)
        if index is not None and record.run.trigger != "manual":
            found[index].append(record)
    return found


def has_succeeded(slot_runs: Sequence[RunRecord]) -> bool:
    return any(record.run.status == statuses.OK for record in slot_runs)


def is_used_up(slot_runs: Sequence[RunRecord]) -> bool:
    """Whether the schedule must not start it."""
    return has_succeeded(slot_runs) or any(record.run.trigger == "schedule" for record in slot_runs)
