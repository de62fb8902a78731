"""Every slot of the book in a range of business dates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from ..book.deadlines import is_late_now
from ..book.ledger import Ledger
from ..book.turn import is_overdue
from ..clock import zone
from ..errors import UsageError
from ..schedule.period import Period
from ..session import Session
from ..slot import Entry, Outcome
from ..store import changes, files, jobs, slots
from ..store.jobs import JobRecord
from .lookup import find_history_keys


@dataclass(frozen=True)
class AuditSlot:
    """One line of the book. `scheduled_at` is aware and in UTC; `timezone` is the job's."""

    job: str
    scheduled_at: datetime
    business_date: date
    count: int  # More than 1 where a line stands for several slots of a frequent job.
    outcome: str
    late: bool
    run_id: int | None
    by: str | None
    reason: str | None
    commit: str | None
    timezone: str = field(repr=False)
    is_overdue: bool = field(repr=False, default=False)

    @property
    def needs_attention(self) -> bool:
        """Whether it is open, overdue, or late and still pending."""
        outcome = Outcome(self.outcome)
        return outcome.is_open or self.is_overdue or (self.late and outcome.is_pending)


def default_range(session: Session, first: date | None, last: date | None) -> tuple[date, date]:
    """This month and last; or from the month before `last`."""
    today = session.clock.now().astimezone(zone(files.settings(session.db).timezone)).date()
    last = last or Period.MONTH.end(max(today, first or today))
    first = first or Period.MONTH.start(Period.MONTH.start(last) - timedelta(days=1))
    if last < first:
        raise UsageError("--to is before --from")
    return first, last


def audit(session: Session, names: Sequence[str], first: date, last: date) -> list[AuditSlot]:
    """By job and date. No names means every job, also those that are REMOVED or deleted."""
    db = session.db
    keys = [key for name in names for key in find_history_keys(session, name)] or None
    records = {key: JobRecord(key, name, is_removed=True) for key, name in changes.deleted_jobs(db).items()}
    records |= jobs.by_key(db, keys)
    chosen = [record for key, record in records.items() if keys is None or key in keys]
    file_zone = files.settings(db).timezone
    by_name = sorted(chosen, key=lambda record: record.name.lower())
    return [slot for record in by_name for slot in slots_of(session, record, first, last, file_zone)]


def slots_of(session: Session, record: JobRecord, first: date, last: date, file_zone: str) -> Iterator[AuditSlot]:
    job, now = record.job, session.clock.now()
    # What has come due since a runner last looked is not stored yet.
    if job and not record.is_removed and record.cursor.at and record.cursor.at <= now:
        entries = Ledger(session.db, record, job, now).preview().on_dates(first, last)
    else:
        entries = slots.on_dates(session.db, record.key, first, last)
    for entry in entries:
        if entry.outcome is not Outcome.DUE or entry.at <= now:
            yield line_of(record, entry, now, job.schedule.timezone if job else file_zone)


def line_of(record: JobRecord, entry: Entry, now: datetime, zone_name: str) -> AuditSlot:
    job = record.job
    return AuditSlot(
        job=record.name,
        scheduled_at=entry.at,
        business_date=entry.day,
        count=entry.count,
        outcome=entry.outcome.value,
        late=bool(entry.lateness or (job and is_late_now(record, job, entry, now))),
        run_id=entry.run_id,
        by=entry.by,
        reason=entry.reason,
        commit=entry.commit,
        timezone=zone_name,
        is_overdue=bool(record.may_run and job and is_overdue(job, entry, now)),
    )
