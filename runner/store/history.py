"""What the reports read. Every query finds its rows through an index, however long the history is."""

from collections.abc import Sequence
from datetime import datetime

from .database import Database, Row, one_of

_NEWEST_ID = 2**63 - 1


def job_statuses(db: Database, key: str | None = None) -> list[Row]:
    query = f"""
        SELECT v."key", v.name, v.description, v.schedule, v.source, v.state, v.status, v.is_active, v.disabled_reason,
               v.failures_in_a_row, v.last_success_at, CAST(v.next_run_time AS TEXT) AS next_run_time,
               v.last_run_id, j.definition, j.problem, j.is_self_paused, j.action_keys, j.anchor_date
        FROM job_status v LEFT JOIN duebook_job j ON j."key" = v."key" {'WHERE v."key" = :key' if key else ""}
    """
    return db.rows(query, {"key": key})


def runs_by_id(db: Database, run_ids: Sequence[int]) -> dict[int, Row]:
    found: dict[int, Row] = {}
    for start in range(0, len(run_ids), 500):
        listed, params = one_of(run_ids[start : start + 500])
        found |= {row["run_id"]: row for row in db.rows(f"SELECT * FROM job_run WHERE run_id IN ({listed})", params)}
    return found


def disabled_actions(db: Database) -> list[Row]:
    return db.rows('SELECT job_schedule_key, "order", name, command FROM job_schedule_action WHERE is_disabled <> 0')


def latest_runs(db: Database, key: str | None, limit: int, before: int | None = None) -> list[Row]:
    of_job = "AND job_schedule_key = :key" if key else ""
    query = f"SELECT * FROM job_run WHERE run_id < :before {of_job} ORDER BY run_id DESC LIMIT :limit"
    return db.rows(query, {"key": key, "limit": limit, "before": before or _NEWEST_ID})


def latest_statuses(db: Database, key: str, limit: int) -> list[Row]:
    query = "SELECT run_id, status FROM job_run WHERE job_schedule_key = :key ORDER BY run_id DESC LIMIT :limit"
    return db.rows(query, {"key": key, "limit": limit})


def key_of_deleted_job(db: Database, name: str) -> str | None:
    query = (
        "SELECT job_schedule_key FROM job_change WHERE lower(job_name) = lower(:name) ORDER BY change_id DESC LIMIT 1"
    )
    return next(iter(db.column(query, {"name": name})), None)


def runs_between(db: Database, key: str, first: datetime, last: datetime, limit: int) -> list[Row]:
    """The job's latest runs whose slots are in the range."""
    select = """
        SELECT run_id, "trigger", status, scheduled_at, missed_slots FROM job_run
        WHERE job_schedule_key = :key AND scheduled_at BETWEEN :first AND :last AND "trigger"
    """
    query = f"{select} = 'schedule' UNION ALL {select} <> 'schedule' ORDER BY scheduled_at DESC LIMIT :limit"
    return db.rows(query, {"key": key, "first": first, "last": last, "limit": limit})


def next_scheduled_run(db: Database, key: str, moment: datetime) -> Row | None:
    query = """
        SELECT * FROM job_run WHERE job_schedule_key = :key AND "trigger" = 'schedule' AND scheduled_at >= :moment
        ORDER BY scheduled_at LIMIT 1
    """
    return db.row(query, {"key": key, "moment": moment})


def changes(db: Database, key: str, limit: int) -> list[Row]:
    query = "SELECT * FROM job_change WHERE job_schedule_key = :key ORDER BY change_id DESC LIMIT :limit"
    return db.rows(query, {"key": key, "limit": limit})


def hold_at(db: Database, key: str, slot: datetime) -> Row | None:
    query = """
        SELECT * FROM duebook_hold WHERE job_key = :key AND due_since <= :slot AND last_at >= :slot
        ORDER BY last_at LIMIT 1
    """
    return db.row(query, {"key": key, "slot": slot})
