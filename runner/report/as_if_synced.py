"""The jobs and their books as a sync of the file would leave them. Nothing is written."""

from collections.abc import Sequence
from datetime import datetime

from ..book.ledger import Ledger
from ..config.load import Config
from ..session import Session
from ..store import jobs
from ..store.jobs import StoredJob
from ..sync.diff import updates_for_file
from ..sync.job_update import JobUpdate, Sync


def planned_updates(config: Config, session: Session | None, now: datetime) -> list[JobUpdate]:
    db = session.db if session else None
    return updates_of_all(jobs.load(db) if db else [], config, Sync(db, now))


def updates_of_all(stored: Sequence[StoredJob], config: Config, sync: Sync) -> list[JobUpdate]:
    """Every job counts as edited, so that each one's book is known and not only those that change."""
    definitions = {name: job.to_json() for name, job in config.jobs.items()}
    return updates_for_file(stored, {each.key for each in stored}, config.jobs, definitions, config.library, sync)


def ledgers_as_if_synced(config: Config, session: Session | None, now: datetime) -> dict[str, Ledger]:
    """The file's jobs in its order, then those inserted with SQL, by name in lower case."""
    found = {each.job.name.lower(): each for each in ledgers_of(planned_updates(config, session, now))}
    return {name.lower(): found[name.lower()] for name in config.jobs} | found


def ledgers_of(updates: Sequence[JobUpdate]) -> list[Ledger]:
    """Of the jobs that would be present."""
    return [
        each.ledger
        for each in updates
        if each.ledger and not each.record.is_removed and (each.record.is_from_file or not each.record.fault)
    ]
