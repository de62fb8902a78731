"""Each job's state, last run and next run."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from ..clock import from_stored
from ..model import Job
from ..records import Run
from ..session import Session
from ..store import files, history, starts
from ..store.database import Row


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
    definition: Job | None = field(repr=False, compare=False)


@dataclass(frozen=True)
class LastStart:
    at: datetime | None
    host: str | None
    timezone: str


def job_statuses(session: Session, key: str | None = None) -> list[JobStatus]:
    """By name. With `key`, that job alone."""
    db = session.db
    rows = history.job_statuses(db, key)
    last_runs = history.runs_by_id(db, [row["last_run_id"] for row in rows if row["last_run_id"]])
    disabled = defaultdict(list)
    for action in history.disabled_actions(db):
        disabled[action["job_schedule_key"]].append(str(action["name"] or action["command"]))
    file_zone = files.settings(db).timezone
    found = [_status(row, last_runs.get(row["last_run_id"]), disabled[row["key"]], file_zone) for row in rows]
    return sorted(found, key=lambda job: job.name.lower())


def last_start(session: Session) -> LastStart:
    row = starts.latest(session.db) or {}
    return LastStart(from_stored(row.get("last_at")), row.get("host"), files.settings(session.db).timezone)


def _status(row: Row, last_run: Row | None, disabled_actions: list[str], file_zone: str) -> JobStatus:
    job = Job.from_json(row["definition"]) if row["definition"] else None
    return JobStatus(
        key=str(row["key"]),
        name=str(row["name"]),
        description=row["description"] and str(row["description"]),
        schedule=row["schedule"] or "-",
        timezone=job.schedule.timezone if job else file_zone,
        source=str(row["source"]),
        state=str(row["state"]),
        status=str(row["status"]),
        reason=_reason(row, job),
        disabled_actions=disabled_actions,
        next_run_time=None if row["problem"] else from_stored(row["next_run_time"]),
        last_run=Run.from_row(last_run) if last_run else None,
        last_success_at=from_stored(row["last_success_at"]),
        failures_in_a_row=row["failures_in_a_row"],
        is_self_paused=bool(row["is_self_paused"]),
        definition=job,
    )


def _reason(row: Row, job: Job | None) -> str | None:
    reasons = [row["disabled_reason"] if row["status"] != "ACTIVE" or row["is_active"] != 1 else None, row["problem"]]
    if job and not job.enabled:
        reasons.append("the file has enabled: false")
    elif row["is_active"] != 1:
        reasons.append("switched off by hand (is_active)")
    elif row["state"] == "WAITING":
        reasons.append("it has no actions yet" if job else "the next start reads it")
    return "; ".join(dict.fromkeys(str(reason) for reason in reasons if reason)) or None
