"""Brings a job's part of the book up to date without claiming anything."""

from datetime import datetime

from ..store import jobs, runs, slots, work
from ..store.database import Database
from .ledger import Ledger
from .outcomes import record_end


def review_all(db: Database, now: datetime) -> None:
    """Inside a transaction. It takes the jobs that ask for it."""
    for key in work.keys_to_review(db, now):
        review(db, key, now)


def review(db: Database, key: str, now: datetime) -> None:
    locked = jobs.lock(db, key)
    record = locked.record if locked else jobs.get(db, key)
    for entry in slots.being_run(db, key):
        if (ended := runs.get(db, entry.run_id or 0)) and ended.run.finished_at:  # By the release before the book.
            record_end(db, record, ended, ended.run)
    if record and (locked is None or locked.is_edited):
        return  # Another runner has it, or it must be synced first.
    slots.clear_wakes(db, key)
    if record and record.job:
        ledger = Ledger(db, record, record.job, now)
        if not record.is_removed and not ledger.is_frequent:
            ledger.enter_due()
        ledger.save()
