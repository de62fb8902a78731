"""Runs as they are claimed, renewed and finished."""

from collections.abc import Sequence
from datetime import datetime

from .database import Database, Params, Row


def running(db: Database) -> list[Row]:
    query = f"SELECT *, {db.now_sql} AS database_now FROM job_run WHERE status = 'RUNNING'"
    return sorted(db.rows(query), key=lambda row: row["run_id"])


def get(db: Database, run_id: int) -> Row | None:
    return db.row("SELECT * FROM job_run WHERE run_id = :run_id", {"run_id": run_id})


def lock_if_running(db: Database, run_id: int) -> Row | None:
    query = f"SELECT *, {db.now_sql} AS database_now FROM job_run WHERE run_id = :run_id AND status = 'RUNNING'"
    return db.row(f"{query} {db.skip_locked_sql}", {"run_id": run_id})


def holding_lock(db: Database, lock_name: str) -> Row | None:
    query = "SELECT run_id, job_name FROM job_run WHERE status = 'RUNNING' AND lock_name = :lock_name"
    return db.row(query, {"lock_name": lock_name})


def insert(db: Database, row: Params) -> int | None:
    """None when the slot has run, or the job or its lock is busy."""
    return db.insert_new("job_run", row, "run_id")


def finish(db: Database, run_id: int, values: Params) -> bool:
    """False when the run has a result already, which then stands."""
    return db.update("job_run", values, run_id=run_id, status="RUNNING") == 1


def renew(db: Database, run_id: int) -> Row | None:
    """Renews the lease. None when the run is no longer RUNNING."""
    query = f"UPDATE job_run SET renewed_at = {db.now_sql} WHERE run_id = :run_id AND status = 'RUNNING'"
    if not db.execute(query, {"run_id": run_id}):
        return None
    return db.row("SELECT cancelled_by FROM job_run WHERE run_id = :run_id", {"run_id": run_id})


def ask_to_cancel(db: Database, run_id: int, by: str) -> None:
    db.update("job_run", {"cancelled_by": by}, run_id=run_id, status="RUNNING")


def mark_reported_stuck(db: Database, run_id: int) -> bool:
    return db.update("job_run", {"is_reported_stuck": 1}, run_id=run_id, status="RUNNING", is_reported_stuck=0) == 1


def save_attempt(db: Database, row: Params) -> None:
    db.upsert("job_run_action", row, "run_id", "order", "attempt")


def close_attempts(db: Database, run_id: int, values: Params) -> None:
    db.update("job_run_action", values, run_id=run_id, status="RUNNING")


def attempts(db: Database, run_id: int, with_output: bool = True) -> list[Row]:
    columns = '"order", name, command, attempt, started_at, finished_at, status, exit_code, message'
    query = f"""
        SELECT {columns}, {"output" if with_output else "NULL AS output"} FROM job_run_action
        WHERE run_id = :run_id ORDER BY "order", attempt
    """
    return db.rows(query, {"run_id": run_id})


def for_slots(db: Database, key: str, times: Sequence[datetime]) -> Sequence[Row]:
    """A job's runs whose slot or origin lies between the least and greatest of the times, oldest first."""
    select = """
        SELECT run_id, "trigger", scheduled_at, slot_origin, rhythm, status, missed_slots FROM job_run
        WHERE job_schedule_key = :key AND
    """
    # Each part has an index of its own.
    query = f"""
        {select} scheduled_at BETWEEN :first AND :last AND "trigger" = 'schedule' UNION ALL
        {select} scheduled_at BETWEEN :first AND :last AND "trigger" <> 'schedule' UNION ALL
        {select} slot_origin BETWEEN :first AND :last AND slot_origin <> scheduled_at
    """
    found = {row["run_id"]: row for row in db.rows(query, {"key": key, "first": min(times), "last": max(times)})}
    return [found[run_id] for run_id in sorted(found)]


def held_keys(db: Database, run_id: int) -> list[str]:
    """The jobs that a runner found due and could not start because of this run."""
    return db.column("SELECT job_key FROM duebook_hold WHERE held_by = :run_id", {"run_id": run_id})


def note_hold(db: Database, row: Params) -> None:
    db.upsert("duebook_hold", row, "held_by", "job_key")
