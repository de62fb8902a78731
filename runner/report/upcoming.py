"""A job's coming slots."""

import itertools
from collections.abc import Iterable, Iterator
from datetime import datetime

from ..model import Job
from ..schedule.cursor import Cursor, after_edit, first_cursor
from ..schedule.timetable import Timetable
from ..session import Session
from ..store import jobs
from ..store.jobs import JobRecord


def known_jobs(declared: Iterable[Job], session: Session | None) -> dict[str, tuple[Job, JobRecord | None]]:
    """The file's jobs as they are now, and those inserted with SQL, each with its record, by name in lower case."""
    records = {
        record.name.lower(): record for record in (jobs.present(session.db) if session else []) if not record.fault
    }
    known = {job.name.lower(): (job, records.get(job.name.lower())) for job in declared}
    for name, record in records.items():
        if record.job and not record.is_from_file:
            known.setdefault(name, (record.job, record))
    return known


def cursor_for(job: Job, record: JobRecord | None, now: datetime) -> Cursor:
    """The cursor that the job would have if this definition were synced now."""
    if not record or not record.job:
        return first_cursor(job.schedule, now)
    return after_edit(record.job.schedule, job.schedule, record.cursor, now)


def coming_slots(job: Job, record: JobRecord | None, now: datetime, number: int) -> list[datetime]:
    """Strictly after now. Asked about a time before the cursor last moved, it shows used-up slots as well."""
    cursor = cursor_for(job, record, now)
    if record and (known_until := record.cursor_moved_at) and now < known_until:
        cursor = Cursor(anchor=cursor.anchor)
    return list(itertools.islice(slots_after(job, cursor, now), number))


def slots_after(job: Job, cursor: Cursor, after: datetime) -> Iterator[datetime]:
    if cursor.by_hand and cursor.at and cursor.at > after:
        yield cursor.at
        after = cursor.at
    if job.schedule.exists:
        yield from (slot.at for slot in Timetable(job.schedule, cursor.anchor).slots(after, cursor.floor))
