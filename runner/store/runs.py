"""Runs as they are claimed, renewed and finished."""

import json
from collections.abc import Sequence
from datetime import date, datetime
from operator import itemgetter
from typing import NamedTuple

from ..attempt import PassedOn
from ..clock import bare_date, from_stored
from ..process.marks import Marks
from ..run import Run
from ..slot import SlotId
from .database import Database, Row, without_nulls

LEASE = 30.0  # Seconds without a renewal after which a run's host counts as silent.
# After a backup has been restored, an id may be another run's. The name of a lock file is never used twice.
_IS_THAT_RUN = "run_id = :run_id AND status = 'RUNNING' AND COALESCE(lock_file, '') = :lock_file"


class RunRecord(NamedTuple):
    """A run, with what only duebook needs to know about it."""

    run: Run
    job_key: str
    claimed_at: datetime | None = None  # By the schedule's clock.
    business_date: date | None = None  # An OK run from before the book has none.
    slot_part: int | None = None  # None for a run that is for no slot.
    earlier_results: int = 0  # How many its slot had.
    is_catching_up: bool = False
    retry_of: int | None = None
    first_action: int = 0
    inherited: Sequence[PassedOn] = ()  # What a retry got from the run that it continues.
    action_digests: Sequence[str] = ()
    lock_name: str | None = None
    lock_file: str | None = None
    runner_marks: Marks = Marks("")
    takeover: int | None = None
    renewed_at: datetime | None = None
    silence: float = 0.0  # Seconds since then, on the database's clock. Runs in SQLite have no lease.
    is_reported_stuck: bool = False

    @property
    def run_id(self) -> int:
        return self.run.run_id

    @property
    def slot(self) -> SlotId | None:
        return SlotId(self.business_date, self.slot_part) if self.business_date and self.slot_part is not None else None


class Lease(NamedTuple):
    cancelled_by: str | None


def running(db: Database) -> list[RunRecord]:
    return sorted(_select(db, "status = 'RUNNING'", {}), key=lambda record: record.run_id)


def get(db: Database, run_id: int) -> RunRecord | None:
    return next(iter(_select(db, "run_id = :run_id", {"run_id": run_id})), None)


def lock_if_running(db: Database, record: RunRecord) -> RunRecord | None:
    return next(iter(_select(db, f"{_IS_THAT_RUN} {db.skip_locked_sql}", _identity(record))), None)


def holding_lock(db: Database, lock_name: str) -> RunRecord | None:
    return next(iter(_select(db, "status = 'RUNNING' AND lock_name = :name", {"name": lock_name})), None)


def earliest_catching_up(db: Database, first: datetime, before: datetime) -> tuple[str, int] | None:
    """Of the runs that are going for a late slot in that range, or before it with more to come: its job and its id."""
    # IS TRUE keeps the planner on the small index of running runs.
    condition = """(is_catching_up = 1 AND scheduled_at < :before AND (
        scheduled_at >= :first OR (SELECT cursor_at FROM duebook_job WHERE "key" = job_schedule_key) < :before
    )) IS TRUE"""
    query = f"SELECT scheduled_at, job_name, run_id FROM job_run WHERE status = 'RUNNING' AND {condition}"
    row = min(db.rows(query, {"first": first, "before": before}), key=itemgetter("scheduled_at"), default=None)
    return (row["job_name"], row["run_id"]) if row else None


def is_started_already(db: Database, record: RunRecord) -> bool:
    query = """SELECT 1 FROM job_run WHERE job_schedule_key = :key AND scheduled_at = :at AND "trigger" = 'schedule'
               AND business_date = :day AND earlier_results = :earlier"""
    slot = {"at": record.run.scheduled_at, "day": str(record.business_date), "earlier": record.earlier_results}
    return db.row(query, {"key": record.job_key, **slot}) is not None


def latest_retry(db: Database, record: RunRecord) -> RunRecord | None:
    """Of a run that is for no slot, or of its retries."""
    condition = """job_schedule_key = :key AND scheduled_at = :at AND "trigger" <> 'schedule' AND retry_of >= :run_id"""
    params = {"key": record.job_key, "at": record.run.scheduled_at, "run_id": record.run_id}
    return max(_select(db, condition, params), key=lambda each: each.run_id, default=None)


def insert(db: Database, record: RunRecord) -> int | None:
    """Returns its id. None when the slot has run, or the job or its lock is busy."""
    run = record.run
    row = {
        "job_schedule_key": record.job_key,
        "job_name": run.job,
        "trigger": run.trigger,
        "scheduled_at": run.scheduled_at,
        "missed_slots": run.missed_slots,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
        "status": run.status,
        "message": run.message or None,
        "run_by": run.run_by,
        "host": run.host,
        "timezone": run.timezone,
        "claimed_at": record.claimed_at,
        "business_date": record.business_date and record.business_date.isoformat(),
        "slot_part": record.slot_part,
        "earlier_results": record.earlier_results,
        "is_catching_up": int(record.is_catching_up),
        "retry_of": record.retry_of,
        "first_action": record.first_action,
        "params": json.dumps(run.params) if run.params else None,
        "inherited_values": json.dumps(record.inherited) if record.inherited else None,
        "action_digests": json.dumps(record.action_digests),
        "lock_name": record.lock_name,
        "lock_file": record.lock_file,
        "runner_marks": json.dumps(record.runner_marks),
        "takeover_seconds": record.takeover,
    }
    return db.insert_new("job_run", without_nulls(row), "run_id")


def finish(db: Database, record: RunRecord, run: Run) -> bool:
    """False when the run has a result already, which then stands. What only a live run needs is dropped."""
    result = {"status": run.status, "message": run.message, "finished_at": run.finished_at}
    query = f"""UPDATE job_run SET status = :status, message = :message, finished_at = :finished_at,
                                   lock_file = NULL, runner_marks = NULL WHERE {_IS_THAT_RUN}"""
    return db.execute(query, result | _identity(record)) == 1


def renew(db: Database, record: RunRecord) -> Lease | None:
    """On a shared database. None when the run is no longer RUNNING."""
    query = f"UPDATE job_run SET renewed_at = {db.now_sql} WHERE {_IS_THAT_RUN} RETURNING cancelled_by"
    return next(map(Lease, db.column(query, _identity(record))), None)


def ask_to_cancel(db: Database, run_id: int, by: str) -> None:
    db.update("job_run", {"cancelled_by": by}, run_id=run_id, status="RUNNING")


def mark_reported_stuck(db: Database, run_id: int) -> bool:
    return db.update("job_run", {"is_reported_stuck": 1}, run_id=run_id, status="RUNNING", is_reported_stuck=0) == 1


def read_run(row: Row) -> Run:
    return Run(
        run_id=row["run_id"],
        job=row["job_name"],
        trigger=row["trigger"],
        status=row["status"],
        message=row["message"] or "",
        scheduled_at=from_stored(row["scheduled_at"]),
        missed_slots=row["missed_slots"],
        started_at=from_stored(row["started_at"]),
        finished_at=from_stored(row["finished_at"]),
        run_by=row["run_by"],
        host=row["host"],
        timezone=row["timezone"] or "UTC",
        params=json.loads(row["params"]) if row["params"] else {},
    )


def _identity(record: RunRecord) -> Row:
    return {"run_id": record.run_id, "lock_file": record.lock_file or ""}


def _select(db: Database, condition: str, params: Row) -> list[RunRecord]:
    rows = db.rows(f"SELECT *, {db.now_sql} AS database_now FROM job_run WHERE {condition}", params)
    return [_record(row) for row in rows]


def _record(row: Row) -> RunRecord:
    renewed_at, now = from_stored(row["renewed_at"]), from_stored(row["database_now"])
    return RunRecord(
        run=read_run(row),
        job_key=row["job_schedule_key"],
        claimed_at=from_stored(row["claimed_at"]),
        business_date=bare_date(row["business_date"]),
        slot_part=row["slot_part"],
        is_catching_up=bool(row["is_catching_up"]),
        retry_of=row["retry_of"],
        first_action=row["first_action"],
        inherited=json.loads(row["inherited_values"]) if row["inherited_values"] else (),
        action_digests=json.loads(row["action_digests"] or "[]"),
        lock_name=row["lock_name"],
        lock_file=row["lock_file"],
        runner_marks=Marks(*json.loads(row["runner_marks"] or '[""]')),
        takeover=row["takeover_seconds"],
        renewed_at=renewed_at,
        silence=(now - renewed_at).total_seconds() if renewed_at and now else 0.0,
        is_reported_stuck=bool(row["is_reported_stuck"]),
    )
