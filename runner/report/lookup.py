"""From the names and numbers that people type to the records that they mean."""

from collections.abc import Iterable

from ..errors import UsageError
from ..session import Session
from ..store import changes, history, jobs, runs
from ..store.jobs import JobRecord
from ..store.runs import RunRecord
from ..text import unknown

_MOST_DIGITS = 18


def find_job(session: Session, name: str) -> JobRecord:
    """In any case."""
    record = jobs.named(session.db, name) if name.isprintable() else None
    if record is None:
        known = [each.name for each in jobs.names(session.db)]
        raise UsageError(f"{unknown('job', name, known)}. A job that is new in the file is known after `duebook sync`")
    return record


def find_jobs(session: Session, names: Iterable[str]) -> list[JobRecord]:
    return list({record.key: record for record in (find_job(session, name) for name in names)}.values())


def find_history_key(session: Session, name: str) -> str:
    """The key of a job, even of one whose row has been deleted."""
    try:
        return find_job(session, name).key
    except UsageError:
        if key := name.isprintable() and changes.key_of_deleted_job(session.db, name):
            return key
        raise


def is_run_id(target: str) -> bool:
    """No job's name is only digits."""
    return target.isascii() and target.isdigit()


def find_run(session: Session, target: str) -> RunRecord:
    """A run by its id, or a job's latest run."""
    if not is_run_id(target):
        if not (latest := history.latest_runs(session.db, find_history_key(session, target), 1)):
            raise UsageError(f"{target} has not run yet")
        target = str(latest[0].run_id)
    if len(target) > _MOST_DIGITS or not (record := runs.get(session.db, int(target))):
        raise UsageError(f"there is no run {target[:30]}; `duebook history` lists them")
    return record
