"""`keep`: removes old runs in small transactions.

A run that must stay is marked as spared, so that later starts do not look at it again until its job has run.
"""

import time
from datetime import datetime

from ..clock import monotonic
from .database import Database, one_of

_BATCH = 200
_SECONDS_A_START = 30
_OLD = """
    SELECT run_id, job_schedule_key, scheduled_at FROM job_run
    WHERE is_spared = 0 AND started_at < :cutoff AND status <> 'RUNNING' ORDER BY started_at LIMIT :batch
"""
_MUST_STAY = """
    SELECT max(run_id) FROM job_run WHERE job_schedule_key = :key
    UNION ALL SELECT * FROM (
        SELECT run_id FROM job_run WHERE job_schedule_key = :key AND status = 'OK' ORDER BY run_id DESC LIMIT 1
    ) AS success
"""


def prune(db: Database, cutoff: datetime) -> None:
    """What is left when its time is up waits for the next start."""
    deadline = monotonic() + _SECONDS_A_START
    while db.row(_OLD, {"cutoff": cutoff, "batch": 1}) and (began := monotonic()) < deadline:
        with db.transaction():
            _prune_batch(db, cutoff)
        time.sleep(monotonic() - began)  # Others get the lock at least half of the time.


def reconsider_spared(db: Database, key: str) -> None:
    db.execute("UPDATE job_run SET is_spared = 0 WHERE job_schedule_key = :key AND is_spared = 1", {"key": key})


def _prune_batch(db: Database, cutoff: datetime) -> None:
    old = db.rows(f"{_OLD} {db.skip_locked_sql}", {"cutoff": cutoff, "batch": _BATCH})
    keys = {run["job_schedule_key"] for run in old}
    staying = {run_id for key in keys for run_id in db.column(_MUST_STAY, {"key": key})}
    going = [run for run in old if run["run_id"] not in staying]
    spare = "UPDATE job_run SET is_spared = 1 WHERE run_id = :run_id"
    db.execute_many(spare, [run for run in old if run["run_id"] in staying])
    if going:
        listed, params = one_of([run["run_id"] for run in going])
        db.execute(f"DELETE FROM job_run WHERE run_id IN ({listed})", params)
    # `backfill` must not take a pruned slot for one that never ran.
    remember = """
        UPDATE duebook_job SET pruned_through = :scheduled_at
        WHERE "key" = :job_schedule_key AND (pruned_through IS NULL OR pruned_through < :scheduled_at)
    """
    slotted = sorted((run for run in going if run["scheduled_at"]), key=lambda run: run["scheduled_at"])
    db.execute_many(remember, [run for _, run in sorted({run["job_schedule_key"]: run for run in slotted}.items())])
    for table in ("duebook_start", "duebook_hold"):
        db.execute(f"DELETE FROM {table} WHERE last_at < :cutoff", {"cutoff": cutoff})
