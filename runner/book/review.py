"""Brings a job's part of the book up to date without claiming anything."""

from collections import deque
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from .. import statuses
from ..slot import Entry
from ..store import changes, jobs, runs, slots, work
from ..store.changes import Change
from ..store.database import Database
from ..store.jobs import JobRecord
from . import wording
from .following import GIVEN_UP
from .ledger import Ledger
from .needs import Needs
from .outcomes import record_end
from .waiting import sort_out


class Reviewed(NamedTuple):
    """What became of slots that had been waiting."""

    job: str
    released: list[Entry]
    given_up: list[Entry]

    def __str__(self) -> str:
        parts = [
            self.released and f"{self.job} is released for {wording.dates(self.released)}, and the next start runs it",
            self.given_up and f"{self.job} is {self.given_up[0].outcome} too, for {wording.dates(self.given_up)}",
        ]
        return "; ".join(part for part in parts if part)


def review_all(db: Database, now: datetime, only_woken: bool = False) -> list[Reviewed]:
    """Inside a transaction. It takes the jobs that ask for it, and those that this wakes in turn."""
    keys, news = deque(work.woken_keys(db) if only_woken else work.keys_to_review(db, now)), []
    while keys:
        with suppress(ValueError):  # What it needs cannot be read here. Its claim says so.
            if ledger := _open(db, keys.popleft(), now):
                news.append(_review(ledger, Needs.stored_in(db, now)))
                keys.extend(key for key in ledger.save() if key not in keys)
    return [each for each in news if each.released or each.given_up]


def _open(db: Database, key: str, now: datetime) -> Ledger | None:
    locked = jobs.lock(db, key)
    record = locked.record if locked else jobs.get(db, key)
    for entry in slots.being_run(db, key):
        if (ended := runs.get(db, entry.run_id or 0)) and ended.run.finished_at:  # By the release before the book.
            record_end(db, record, ended, ended.run, now)
    if record and (locked is None or locked.is_edited):
        return None  # Another runner has it, or it must be synced first.
    slots.clear_wakes(db, key)
    if record and record.wish.until and record.wish.until <= now:
        record = _end_pause(db, record, now)
    if record is None or record.job is None:
        return None
    ledger = Ledger(db, record, record.job, now)
    ledger.is_woken = bool(locked and locked.is_woken)
    return ledger


def _review(ledger: Ledger, needs: Needs) -> Reviewed:
    if ledger.record.is_removed:
        return Reviewed(ledger.job.name, [], [])
    if ledger.job.deadline or not ledger.is_frequent:
        ledger.enter_due()
    released = sort_out(ledger, needs)
    changed = (new for old, new in ledger.changes() if new and (old is None or old.outcome is not new.outcome))
    return Reviewed(ledger.job.name, released, [each for each in changed if each.outcome in GIVEN_UP])


def _end_pause(db: Database, record: JobRecord, now: datetime) -> JobRecord | None:
    jobs.end_pause(db, record.key)
    change = Change("set", "status", record.wish.status, statuses.ACTIVE)
    changes.log(db, [(record.key, record.name, change)], record.wish.until or now, "pause --until")
    return jobs.get(db, record.key)
