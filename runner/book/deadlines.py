"""When a pending slot becomes late."""

from datetime import datetime, time, timedelta

from ..clock import zone
from ..model import Job
from ..schedule.wallclock import fixed_instant, wall_time
from ..slot import Entry, Lateness, Outcome
from ..store.jobs import JobRecord
from ..text import parse_duration

_DAY = timedelta(days=1)


def deadline_after(job: Job, at: datetime) -> datetime | None:
    if not job.deadline or ":" not in job.deadline:
        return at + timedelta(seconds=parse_duration(job.deadline)) if job.deadline else None
    place = zone(job.schedule.timezone)
    wall = datetime.combine(wall_time(at, place).date(), time.fromisoformat(job.deadline))
    return moment if (moment := fixed_instant(wall, place)) > at else fixed_instant(wall + _DAY, place)


def late_from(record: JobRecord, job: Job, entry: Entry) -> datetime | None:
    """None for a slot that is not pending, or is only being run again; and for a job that is switched off."""
    outcome = entry.outcome_before or entry.outcome
    if not outcome.is_pending or record.is_removed or not (record.wish.is_on and job.enabled):
        return None
    since = entry.waiting_since if entry.outcome is Outcome.WAITING else None
    if since and since < entry.at and job.deadline:  # It has taken over the wait of earlier slots.
        return deadline_after(job, since)
    return deadline_after(job, entry.at) if job.deadline else since and since + _DAY


def is_late_now(record: JobRecord, job: Job, entry: Entry, now: datetime) -> bool:
    return (moment := late_from(record, job, entry)) is not None and now >= moment


def untold_from(record: JobRecord, job: Job, entry: Entry) -> datetime | None:
    """When it is next news that the slot is late."""
    moment = late_from(record, job, entry)
    if not entry.lateness:
        return moment
    if moment and entry.lateness is Lateness.EXCUSED and entry.outcome is not Outcome.WAITING and entry.came_due_at:
        # What held it up is over. From its release, it has as long again as its deadline gave it, if it can run.
        return entry.came_due_at + (moment - entry.at if record.may_run else timedelta())
    return None


def lateness(record: JobRecord, job: Job, entry: Entry, now: datetime) -> Lateness:
    """A slot that has been late stays so in the book."""
    return Lateness.UNTOLD if (moment := untold_from(record, job, entry)) and now >= moment else entry.lateness
