"""A job's coming slots."""

import itertools
from collections.abc import Iterator
from datetime import datetime

from ..clock import from_stored
from ..cursors import read_cursor
from ..model import Job
from ..schedule.cursor import Cursor, after_edit, first_cursor
from ..schedule.timetable import Timetable
from ..store.database import Row


def cursor_for(job: Job, record: Row | None, now: datetime) -> Cursor:
    """The cursor that the job would have if this definition were synced now."""
    if not record or not record["definition"]:
        return first_cursor(job.schedule, now)
    return after_edit(Job.from_json(record["definition"]).schedule, job.schedule, read_cursor(record), now)


def coming_slots(job: Job, record: Row | None, now: datetime, number: int) -> list[datetime]:
    """Strictly after now. Asked about a time before the cursor last moved, it shows used-up slots as well."""
    cursor = cursor_for(job, record, now)
    if record and (known_until := from_stored(record["cursor_moved_at"])) and now < known_until:
        cursor = Cursor(anchor=cursor.anchor)
    return list(itertools.islice(slots_after(job, cursor, now), number))


def slots_after(job: Job, cursor: Cursor, after: datetime) -> Iterator[datetime]:
    if cursor.by_hand and cursor.at and cursor.at > after:
        yield cursor.at
        after = cursor.at
    if job.schedule.exists:
        yield from (slot.at for slot in Timetable(job.schedule, cursor.anchor).slots(after, cursor.floor))
