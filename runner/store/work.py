"""Whether a start has anything to do. These are all that an idle one asks, so they need no model."""

from datetime import datetime
from typing import NamedTuple

from ..clock import stored_time
from .database import Database

MAY_RUN = "s.status = 'ACTIVE' AND s.is_active = 1"
_IS_DUE = f"{MAY_RUN} AND s.next_run_time <= :now"
_SELECT = 'SELECT s."key", COALESCE(s.name, s."key") AS name, s.next_run_time FROM job_schedule s'
_TURN = 's.next_run_time, COALESCE(s.name, s."key")'  # The order in which due jobs start.


class DueJob(NamedTuple):
    key: str
    name: str
    since: datetime


def due_jobs(db: Database, now: datetime) -> list[DueJob]:
    """In order of cursor, then name."""
    query = f"""
        {_SELECT} WHERE {_IS_DUE} AND (SELECT is_runnable FROM duebook_job WHERE "key" = s."key") = 1 ORDER BY {_TURN}
    """
    return [DueJob(row["key"], row["name"], stored_time(row["next_run_time"])) for row in db.rows(query, {"now": now})]


def next_due(db: Database, after: DueJob, now: datetime) -> DueJob | None:
    """The first job past that one that is still due."""
    query = f"{_SELECT} WHERE {_IS_DUE} AND ({_TURN}) > (:since, :name) ORDER BY {_TURN} LIMIT 1"
    row = db.row(query, {"since": after.since, "name": after.name, "now": now})
    return DueJob(row["key"], row["name"], stored_time(row["next_run_time"])) if row else None


def edited_keys(db: Database) -> list[str]:
    """The jobs whose public rows someone has changed since the last sync."""
    return db.column("SELECT DISTINCT job_key FROM duebook_edit WHERE job_key IS NOT NULL")


def clear_edits(db: Database) -> None:
    db.execute("DELETE FROM duebook_edit")


def has_running(db: Database) -> bool:
    return db.row("SELECT 1 FROM job_run WHERE status = 'RUNNING' LIMIT 1") is not None


def is_any_at_work(db: Database, prefix: str, now: datetime) -> bool:
    """Whether a job whose name begins so is running, or due and not waiting for its conditions."""
    query = f"""
        SELECT 1 FROM job_schedule s WHERE {_IS_DUE} AND substr(s.name, 1, :length) = :prefix AND NOT EXISTS (
            SELECT 1 FROM duebook_job_slot WHERE job_key = s."key" AND is_live = 1 AND answer IS NOT NULL
        )
        UNION ALL SELECT 1 FROM job_run WHERE status = 'RUNNING' AND substr(job_name, 1, :length) = :prefix LIMIT 1
    """
    return db.row(query, {"prefix": prefix, "length": len(prefix), "now": now}) is not None


def keys_to_review(db: Database, now: datetime | None) -> list[str]:
    """The jobs whose book needs a look by then, whether or not they may run. With no time, all."""
    return db.column(f'SELECT "key" FROM duebook_job{" WHERE review_at <= :now" if now else ""}', {"now": now})


def keys_with_news(db: Database, now: datetime) -> list[str]:
    return db.column('SELECT "key" FROM duebook_job WHERE tell_at <= :now', {"now": now})
