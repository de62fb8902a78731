"""`keep`: removes old runs in small transactions.

A run is looked at when it is as old as the shortest `keep` of any job. One that must stay is marked in `is_spared`,
so that later starts pass it by: with its job's own `keep` in seconds, or until its job has run again.
"""

import json
import time
from datetime import date, datetime, timedelta

from ..clock import monotonic
from ..settings import FOREVER, Settings
from .database import Database, Row, one_of

_NOT_SEEN, _UNTIL_NEXT_RUN = 0, 1
_BATCH = 200
_SECONDS_A_START = 30
_OLD = """
    SELECT run_id, job_schedule_key, scheduled_at, business_date, slot_part
    FROM job_run WHERE is_spared = :mark AND started_at < :cutoff AND status <> 'RUNNING'
    ORDER BY started_at LIMIT :batch
"""
_MUST_STAY = """
    SELECT max(run_id) FROM job_run WHERE job_schedule_key = :key
    UNION ALL SELECT * FROM (
        SELECT run_id FROM job_run WHERE job_schedule_key = :key AND status = 'OK' ORDER BY run_id DESC LIMIT 1
    ) AS success
"""
_REMEMBER = """
    UPDATE duebook_job SET pruned_through = :at WHERE "key" = :key AND (pruned_through IS NULL OR pruned_through < :at)
"""


def prune(db: Database, settings: Settings, now: datetime) -> None:
    """What is left when its time is up waits for the next start."""
    periods = sorted({settings.keep or FOREVER, *settings.job_keeps} - {FOREVER})
    deadline, has_pruned = monotonic() + _SECONDS_A_START, False
    for keep in periods:
        mark = _NOT_SEEN if keep == periods[0] else keep
        old = {"mark": mark, "cutoff": now - timedelta(seconds=keep)}
        while db.row(_OLD, old | {"batch": 1}) and (began := monotonic()) < deadline:
            with db.transaction():
                _prune_batch(db, db.rows(f"{_OLD} {db.skip_locked_sql}", old | {"batch": _BATCH}), keep, settings)
                if keep == (settings.keep or periods[-1]):
                    for table in ("duebook_start", "duebook_hold"):
                        db.execute(f"DELETE FROM {table} WHERE last_at < :cutoff", old)
            has_pruned = True
            time.sleep(monotonic() - began)  # Others get the lock at least half of the time.
    if has_pruned and monotonic() < deadline:
        db.give_back_space()


def reconsider_spared(db: Database, key: str) -> None:
    spared = "job_schedule_key = :key AND is_spared = 1"
    if db.row(f"SELECT 1 FROM job_run WHERE {spared} LIMIT 1", {"key": key}):  # Most have none, and asking is cheaper.
        db.execute(f"UPDATE job_run SET is_spared = 0 WHERE {spared}", {"key": key})


def reconsider_kept(db: Database) -> None:
    """Some `keep` has changed."""
    db.execute("UPDATE job_run SET is_spared = 0 WHERE is_spared > 1")


def _prune_batch(db: Database, old: list[Row], age: int, settings: Settings) -> None:
    for key in sorted({run["job_schedule_key"] for run in old}, key=str):
        own = [run for run in old if run["job_schedule_key"] == key]
        keep = _own_keep(db, key) if settings.job_keeps else None
        if (keep := keep or settings.keep or FOREVER) > age:
            _mark(db, own, keep)
            continue
        needed = set(db.column(_MUST_STAY, {"key": key}))
        staying = [run for run in own if run["run_id"] in needed or _is_still_needed(db, key, run)]
        _mark(db, staying, _UNTIL_NEXT_RUN)
        if going := [run for run in own if run not in staying]:
            _delete(db, key, going)


def _is_still_needed(db: Database, key: str, run: Row) -> bool:
    from ..slot import SlotId  # An idle start prunes nothing, and so loads none of the book.
    from . import books

    slot = run["slot_part"] is not None and SlotId(date.fromisoformat(run["business_date"]), run["slot_part"])
    return bool(slot and books.is_live(db, key, slot))


def _own_keep(db: Database, key: str) -> int | None:
    definition = db.value('SELECT definition FROM duebook_job WHERE "key" = :key', {"key": key})
    try:
        keep: int | None = json.loads(definition or "{}").get("keep")
    except (AttributeError, ValueError):
        return FOREVER
    return keep


def _mark(db: Database, runs: list[Row], mark: int) -> None:
    db.execute_many(
        "UPDATE job_run SET is_spared = :mark WHERE run_id = :run_id", [run | {"mark": mark} for run in runs]
    )


def _delete(db: Database, key: str, runs: list[Row]) -> None:
    from ..book.model import Member
    from . import books, jobs

    listed, ids = one_of([run["run_id"] for run in runs])
    db.execute(f"DELETE FROM job_run WHERE run_id IN ({listed})", ids)
    # Where each slot has work of its own, the book must go on saying that it was done, and on what.
    job = record.job if (record := jobs.get(db, key)) else None
    if record and not (job and Member(key, job).is_cumulative):
        runs = [run for run in runs if run["business_date"] is None]
    elif days := [run["business_date"] or "9999-01-01" for run in runs if (run["slot_part"] or 2) > 1]:
        books.forget_runs(db, key, list(ids.values()), date.fromisoformat(max(days)))
    # The book no longer knows those slots, and `backfill` must not take them for ones that never ran.
    unknown = [run["scheduled_at"] for run in runs if run["business_date"] is None or (run["slot_part"] or 0) > 1]
    if latest := max(filter(None, unknown), default=None):
        db.execute(_REMEMBER, {"key": key, "at": latest})
