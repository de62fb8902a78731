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


def lateness(record: JobRecord, job: Job, entry: Entry, now: datetime) -> Lateness:
    """A slot that has been late stays so in the book."""
    return entry.lateness or (Lateness.UNTOLD if is_late_now(record, job, entry, now) else Lateness.ON_TIME)
