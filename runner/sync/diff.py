"""Which stored jobs need revising, and against what. Pure, so that `plan` shows exactly what a sync does."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from ..config.inserted_jobs import RowReader
from ..model import Job, Library
from ..store.database import Row
from ..store.jobs import StoredJob
from .revision import Revision


def revise_for_file(
    stored: Sequence[StoredJob],
    edited: Collection[str],
    declared: Mapping[str, Job],
    definitions: Mapping[str, str],
    library: Library,
    now: datetime,
) -> list[Revision]:
    """`definitions` has each declared job as JSON, by name."""
    unmatched = {name.lower(): job for name, job in declared.items()}
    revisions, inserted = [], []
    for each in sorted(stored, key=_precedence):
        job = unmatched.pop(_name(each).lower(), None) if each.row or _is_from_file(each) else None
        if job is None and not _is_from_file(each):
            inserted.append(each)
        elif each.key in edited or not _is_settled(each, job, definitions):
            revision = Revision(each, now, each.key in edited)
            revisions.append(revision.declare(job, definitions[job.name]) if job else revision.remove())
    for job in unmatched.values():
        new = StoredJob(str(uuid.uuid4()), None, [], None)
        revisions.append(Revision(new, now).declare(job, definitions[job.name]))
    taken = {name.lower() for name in declared} | {_name(each).lower() for each in stored if _is_from_file(each)}
    return revisions + _revise_inserted(inserted, edited, taken, library, now, None)


def revise_edited(
    stored: Sequence[StoredJob], known: Iterable[Row], library: Library, now: datetime, operator: str | None
) -> list[Revision]:
    """The file is as it was. `known` has the name of every job."""
    revisions = []
    for each in filter(_is_from_file, stored):
        assert each.record
        revision, definition = Revision(each, now, True, operator), each.record["definition"]
        is_declared = not each.record["is_removed"]
        revisions.append(revision.declare(Job.from_json(definition), definition) if is_declared else revision.remove())
    inserted = sorted((each for each in stored if not _is_from_file(each)), key=_precedence)
    gone = {each.key for each in revisions if each.stored.row is None and not each.row}
    keys = gone | {each.key for each in inserted}
    taken = {job["name"].lower() for job in known if job["key"] not in keys}
    return revisions + _revise_inserted(inserted, keys, taken, library, now, operator)


def _revise_inserted(
    stored: Iterable[StoredJob],
    edited: Collection[str],
    taken: set[str],
    library: Library,
    now: datetime,
    operator: str | None,
) -> list[Revision]:
    revisions = []
    reader = None
    for each in stored:
        revision, name = Revision(each, now, each.key in edited, operator), _name(each)
        if each.row is None:
            revisions.append(revision.remove())
            continue
        reader = reader or RowReader(library, now)
        try:
            if name.lower() in taken:
                raise ValueError(f"another job, which may be a REMOVED one, is called {name!r} already")
            taken.add(name.lower())
            job = reader.read(name, each.row, each.actions)
        except ValueError as error:
            revisions.append(revision.reject(name, str(error)))
        else:
            revisions.append(revision.accept(job))
    return revisions


def _is_settled(stored: StoredJob, job: Job | None, definitions: Mapping[str, str]) -> bool:
    """A job with a calendar never is, since the holiday data may be new."""
    record = stored.record
    if not record or not _is_from_file(stored) or bool(record["is_removed"]) != (job is None):
        return False
    return job is None or (job.schedule.calendar is None and record["definition"] == definitions[job.name])


def _is_from_file(stored: StoredJob) -> bool:
    """By duebook's own record: the row's `source` is anyone's to edit."""
    return stored.record is not None and stored.record["source"] == "yaml"


def _name(stored: StoredJob) -> str:
    if stored.record and (_is_from_file(stored) or not stored.row):
        return str(stored.record["name"])
    assert stored.row
    return str(stored.row["name"] or stored.key)


def _precedence(stored: StoredJob) -> tuple[bool, bool, str]:
    """Who keeps a name that two jobs have: the file's job, then the one that had it first."""
    had_it = stored.record is not None and not stored.record["problem"] and stored.record["name"] == _name(stored)
    return not _is_from_file(stored), not had_it, str(stored.key)
