"""The rows of `job_schedule` and `job_schedule_action`. Anyone may have edited them, so a cell may hold anything."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from .database import Database, Row, changed

Cell = str | int | float | bytes | None


class Declared(NamedTuple):
    """The columns that define a job."""

    name: Cell
    description: Cell
    cron_expression: Cell
    every: Cell
    timezone: Cell
    source: Cell


class JobRow(NamedTuple):
    declared: Declared
    is_active: Cell
    status: Cell
    disabled_reason: Cell
    next_run_time: str | datetime | None  # It is read as text, since one typed by hand may be no time at all.
    changed_by: Cell = None


class ActionRow(NamedTuple):
    key: str
    order: Cell
    name: Cell
    action_type: Cell
    command: Cell
    params: Cell
    is_disabled: Cell


class Stamp(NamedTuple):
    changed_at: datetime
    changed_by: str


def job_rows(db: Database, keys: Sequence[str] | None) -> dict[str, JobRow]:
    """All of them, or those with the given keys."""
    query = f"""
        SELECT "key", {", ".join(Declared._fields)}, is_active, status, disabled_reason,
               CAST(next_run_time AS TEXT) AS next_run_time, changed_by FROM job_schedule
    """
    rows = db.rows(query) if keys is None else db.rows_among(query + ' WHERE "key" IN ({})', keys)
    return {
        row["key"]: JobRow(Declared(*map(row.get, Declared._fields)), *map(row.__getitem__, JobRow._fields[1:]))
        for row in rows
    }


def action_rows(db: Database, keys: Sequence[str] | None) -> dict[str, list[ActionRow]]:
    """In order, by their job's key."""
    query, order = "SELECT * FROM job_schedule_action", 'ORDER BY job_schedule_key, "order", "key"'
    if keys is None:
        return _by_job(db.rows(f"{query} {order}"))
    return _by_job(list(db.rows_among(f"{query} WHERE job_schedule_key IN ({{}}) {order}", keys)))


def disabled_action_keys(db: Database, key: str) -> set[str]:
    return {str(row.key) for row in disabled_actions(db, key).get(key, ())}


def disabled_actions(db: Database, key: str | None = None) -> dict[str, list[ActionRow]]:
    of_job = "" if key is None else "AND job_schedule_key = :key"
    query = f'SELECT * FROM job_schedule_action WHERE is_disabled <> 0 {of_job} ORDER BY "order"'
    return _by_job(db.rows(query, {"key": key}))


def _by_job(rows: Sequence[Row]) -> dict[str, list[ActionRow]]:
    found = defaultdict(list)
    for row in rows:
        found[row["job_schedule_key"]].append(ActionRow(*map(row.__getitem__, ActionRow._fields)))
    return found


def add_jobs(db: Database, rows: Mapping[str, JobRow], stamp: Stamp) -> None:
    db.insert("job_schedule", [{"key": key, **_columns(row), **stamp._asdict()} for key, row in rows.items()])


def change_job(db: Database, key: str, old: JobRow, new: JobRow, stamp: Stamp | None) -> None:
    """Its record must be saved first: a trigger takes a `next_run_time` that differs from it for an edit by hand."""
    if values := changed(_columns(old), _columns(new)) | (stamp._asdict() if stamp else {}):
        db.update("job_schedule", values, key=key)


def _columns(row: JobRow) -> Row:
    operators = {"is_active": row.is_active, "status": row.status, "disabled_reason": row.disabled_reason}
    return row.declared._asdict() | operators | {"next_run_time": row.next_run_time}


def replace_actions(db: Database, by_job: Mapping[str, Sequence[ActionRow]]) -> None:
    db.execute_many("DELETE FROM job_schedule_action WHERE job_schedule_key = :key", [{"key": key} for key in by_job])
    rows = [{"job_schedule_key": key, **action._asdict()} for key, actions in by_job.items() for action in actions]
    db.insert("job_schedule_action", rows)


def set_status(db: Database, key: str, status: str, reason: str | None, stamp: Stamp) -> None:
    """The edit that an operator could make in SQL."""
    db.update("job_schedule", {"status": status, "disabled_reason": reason, **stamp._asdict()}, key=key)
