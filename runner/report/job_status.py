"""Each job's state, last run and next run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime

from .. import keeper, statuses
from ..book.lateness import open_slots
from ..book.model import JobSlot, Member, count_slots
from ..clock import zone
from ..model import Job
from ..run import Run
from ..session import Session
from ..slot import Outcome
from ..store import files, history, jobs, messages, public, starts
from ..store.history import StatusRow
from ..store.jobs import JobRecord


@dataclass(frozen=True)
class JobStatus:
    """One job. Times are aware and in UTC; `timezone` is the job's."""

    key: str
    name: str
    description: str | None
    schedule: str  # In plain words.
    timezone: str
    source: str
    state: str  # RUNNING, ACTIVE, PAUSED, DISABLED, WAITING, INVALID or REMOVED
    status: str  # The column of job_schedule, which a run in progress does not hide.
    reason: str | None  # Why it does not run, if it does not.
    disabled_actions: list[str]
    next_run_time: datetime | None
    last_run: Run | None
    last_success_at: datetime | None
    failures_in_a_row: int
    is_self_paused: bool
    paused_until: datetime | None  # When its pause ends by itself.
    open_slots: int
    waiting_slots: int


@dataclass(frozen=True)
class JobView(JobStatus):
    """With what the reports need besides."""

    definition: Job | None = field(repr=False, compare=False)
    record: JobRecord = field(repr=False, compare=False)
    member: Member | None = field(repr=False, compare=False)
    still_open: Sequence[JobSlot] = field(repr=False, compare=False)

    @property
    def is_paused(self) -> bool:
        """Any status that an operator sets stops the schedule."""
        return self.status not in (statuses.ACTIVE, statuses.INVALID, statuses.REMOVED)

    def as_status(self) -> JobStatus:
        return JobStatus(**{each.name: getattr(self, each.name) for each in fields(JobStatus)})


@dataclass(frozen=True)
class LastStart:
    at: datetime | None
    host: str | None
    timezone: str


def job_statuses(session: Session, key: str | None = None) -> list[JobView]:
    """By name. With `key`, that job alone."""
    db = session.db
    book = keeper.view(session, None if key is None else list(jobs.by_key(db, [key]).values()))
    rows, records = history.job_statuses(db, key), book.records
    last_runs = history.runs_by_id(db, [row.last_run_id for row in rows if row.last_run_id])
    disabled, zone_name = public.disabled_actions(db, key), file_zone(session)
    found = []
    for row in rows:
        record = records.get(row.key) or JobRecord(row.key)
        is_unreadable = record.fault and row.state == statuses.ACTIVE
        member = book.members.get(row.key)
        still_open = open_slots(member) if member else []
        waiting = count_slots(member.having(Outcome.WAITING)) if member else 0
        found.append(
            JobView(
                key=str(row.key),
                name=row.name,
                description=row.description,
                schedule=record.schedule_text or "-",
                timezone=record.job.schedule.timezone if record.job else zone_name,
                source=row.source,
                state=statuses.INVALID if is_unreadable else row.state,
                status=row.status,
                reason=_reason(row, record, member, waiting > 0),
                disabled_actions=[str(action.name or action.command) for action in disabled.get(row.key, ())],
                next_run_time=None if record.fault else row.next_run_time,
                last_run=last_runs.get(row.last_run_id or 0),
                last_success_at=record.state.last_success_at,
                failures_in_a_row=record.state.streak.failures,
                is_self_paused=record.wish.is_self_paused,
                paused_until=record.wish.until if row.status == statuses.PAUSED else None,
                open_slots=count_slots(still_open),
                waiting_slots=waiting,
                record=record,
                member=member,
                definition=record.job,
                still_open=still_open,
            )
        )
    return sorted(found, key=lambda job: job.name.lower())


def last_start(session: Session) -> LastStart:
    last, zone_name = starts.latest(session.db), file_zone(session)
    return LastStart(last.last_at, last.host, zone_name) if last else LastStart(None, None, zone_name)


def file_zone(session: Session) -> str:
    return files.settings(session.db).timezone


def today(session: Session) -> date:
    return session.clock.now().astimezone(zone(file_zone(session))).date()


def undelivered(session: Session) -> int:
    return messages.count_waiting(session.db)


def _reason(row: StatusRow, record: JobRecord, member: Member | None, is_waiting: bool) -> str | None:
    reasons = [row.disabled_reason if row.status != statuses.ACTIVE or not row.is_active else None, record.fault]
    if record.job and not record.job.enabled:
        reasons.append("the file has enabled: false")
    elif not row.is_active:
        reasons.append("switched off by hand (is_active)")
    elif row.state == "WAITING":
        reasons.append("it has no actions yet" if record.job else "the next start reads it")
    elif member and member.job.schedule.exists and not record.next_run_time:
        reasons.append(None if record.is_removed or is_waiting else "no slots left")
    return "; ".join(dict.fromkeys(reason for reason in reasons if reason)) or None
