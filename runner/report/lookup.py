"""From the names, numbers and tokens that people give to the records that they mean."""

import hashlib
from collections.abc import Iterable

from ..errors import UsageError
from ..session import Session
from ..store import changes, history, invites, jobs, runs
from ..store.invites import Invite as Invite
from ..store.jobs import JobRecord
from ..store.runs import RunRecord
from ..text import unknown

_MOST_DIGITS = 18
_MOST_NAMED = 12


def find_job(session: Session, name: str) -> JobRecord:
    """In any case."""
    [first, *others] = found = _meant_by(session, name)
    if others or first.name.lower() != name.lower():
        some = ", ".join(record.name for record in found[:_MOST_NAMED]) + (", …" if found[_MOST_NAMED:] else "")
        raise UsageError(f"{name} has `for_each`, so name one of its jobs: {some}")
    return first


def find_exact(session: Session, name: str) -> JobRecord:
    """Like `find_job`, but a job that has since gained `for_each` is found as the REMOVED job that it is."""
    return (jobs.named(session.db, name) if name.isprintable() else None) or find_job(session, name)


def find_jobs(session: Session, names: Iterable[str]) -> list[JobRecord]:
    """The name of a job with `for_each` stands for all its items."""
    return list({record.key: record for name in names for record in _meant_by(session, name)}.values())


def find_history_keys(session: Session, name: str) -> list[str]:
    """Of every job that has the name or has been one of its items, or else of one whose row has been deleted."""
    if name.isprintable():
        if records := [*filter(None, [jobs.named(session.db, name)]), *jobs.of_group(session.db, name)]:
            return [record.key for record in records]
        if key := changes.key_of_deleted_job(session.db, name):
            return [key]
    raise _unknown(session, name)


def find_history_key(session: Session, name: str) -> str:
    keys = find_history_keys(session, name)
    return keys[0] if len(keys) == 1 else find_job(session, name).key


def _meant_by(session: Session, name: str) -> list[JobRecord]:
    if name.isprintable():
        record = jobs.named(session.db, name)
        items = [] if record and not record.is_removed else jobs.of_group(session.db, name)
        if found := [each for each in items if not each.is_removed] or list(filter(None, [record])):
            return found
    raise _unknown(session, name)


def _unknown(session: Session, name: str) -> UsageError:
    known = [each.name for each in jobs.names(session.db)]
    return UsageError(f"{unknown('job', name, known)}. A job that is new in the file is known after `duebook sync`")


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


def all_invites(session: Session) -> list[Invite]:
    return invites.every(session.db)


def holder_of(session: Session, token: str) -> Invite | None:
    return invites.with_hash(session.db, hash_of(token))


def hash_of(token: str) -> str:
    """A token is 256 random bits, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
