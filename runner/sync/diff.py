"""Which stored jobs need an update, and against what. It writes nothing, so that `plan` can share it."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..config.inserted_jobs import RowReader
from ..model import Job, Library, UnreadableError
from ..store.jobs import JobName, StoredJob
from .job_update import JobUpdate, Links, Sync
from .renames import find_predecessors, find_renames


def updates_for_file(
    stored: Sequence[StoredJob],
    edited: Collection[str],
    declared: Mapping[str, Job],
    definitions: Mapping[str, str],
    library: Library,
    sync: Sync,
) -> list[JobUpdate]:
    """`definitions` has each declared job as JSON, by name."""
    unmatched = {name.lower(): job for name, job in declared.items()}
    ordered = sorted(stored, key=_precedence)
    matches = {
        each.key: job
        for each in ordered
        if (each.row or _is_from_file(each)) and (job := unmatched.pop(_name(each).lower(), None))
    }
    gone = [each.record for each in ordered if each.record and _is_from_file(each) and each.key not in matches]
    for key, renamed in find_renames(gone, list(unmatched.values())).items():
        matches[key] = unmatched.pop(renamed.name.lower())
    gone = [record for record in gone if record.key not in matches]
    pairs = [(each, matches.get(each.key)) for each in ordered]
    keys = _new_keys([job.name for job in unmatched.values()])
    pairs += [(StoredJob(keys[job.name], None, [], None), job) for job in unmatched.values()]
    predecessors = find_predecessors(gone, (job for each, job in pairs if job and not _is_present(each)))
    handed_on = {record.key for records in predecessors.values() for record in records}
    keys = {job.name: each.key for each, job in pairs if job}
    # Calendar steps count from a job's own first day, but a new item keeps in step with its group.
    anchors = {
        job.group: each.record.state.series.cursor.anchor
        for each, job in pairs
        if job and job.group and each.record and _is_present(each)
    }
    updates, inserted = [], []
    for each, job in pairs:
        if job is None and not _is_from_file(each):
            inserted.append(each)
        elif each.key in edited or not _is_settled(each, job, definitions):
            updates.append(update := JobUpdate(each, sync, each.key in edited))
            if job is None:
                update.remove(each.key in handed_on)
            else:
                after = tuple(keys[name] for name in job.after)
                links = Links(after, anchors.get(job.group or ""), predecessors.get(job.name, ()))
                update.declare(job, definitions[job.name], links)
    taken = {name.lower() for name in declared} | {record.name.lower() for record in gone}
    return updates + _update_inserted(inserted, edited, taken, library, sync)


def _new_keys(names: Sequence[str]) -> dict[str, str]:
    """Jobs that are due together run in the order of their names. With keys in that order, they share index pages."""
    return dict(zip(sorted(names), sorted(str(uuid.uuid4()) for _ in names), strict=True))


def updates_for_edits(
    stored: Sequence[StoredJob], known: Iterable[JobName], library: str, sync: Sync
) -> list[JobUpdate]:
    """The file is as it was. `known` has the name of every job, and `library` is the stored JSON."""
    updates = []
    for each in filter(_is_from_file, stored):
        assert each.record
        update, record = JobUpdate(each, sync, True), each.record
        if record.is_removed:
            updates.append(update.remove())
        elif record.job:
            updates.append(update.declare(record.job, str(record.definition), update.links))
        else:
            updates.append(update.keep())
    inserted = sorted((each for each in stored if not _is_from_file(each)), key=_precedence)
    gone = {each.key for each in updates if each.row is None}
    keys = gone | {each.key for each in inserted}
    taken = {job.name.lower() for job in known if job.key not in keys}
    try:
        return updates + _update_inserted(inserted, keys, taken, Library.from_json(library), sync)
    except UnreadableError as error:
        return updates + [JobUpdate(each, sync, True).reject(_name(each), str(error)) for each in inserted]


def _update_inserted(
    stored: Iterable[StoredJob], edited: Collection[str], taken: set[str], library: Library, sync: Sync
) -> list[JobUpdate]:
    updates = []
    reader = None
    for each in stored:
        update, name = JobUpdate(each, sync, each.key in edited), _name(each)
        if each.row is None:
            updates.append(update.remove())
            continue
        reader = reader or RowReader(library, sync.now)
        try:
            if name.lower() in taken:
                raise ValueError(f"another job, which may be a REMOVED one, is called {name!r} already")
            taken.add(name.lower())
            job = reader.read(name, each.row, each.actions)
        except ValueError as error:
            updates.append(update.reject(name, str(error)))
        else:
            updates.append(update.accept(job))
    return updates


def _is_settled(stored: StoredJob, job: Job | None, definitions: Mapping[str, str]) -> bool:
    """A job with a calendar never is, since the holiday data may be new."""
    record = stored.record
    if not record or not _is_from_file(stored) or record.is_removed != (job is None):
        return False
    return job is None or (job.schedule.calendar is None and record.definition == definitions[job.name])


def _is_from_file(stored: StoredJob) -> bool:
    """By duebook's own record: the row's `source` is anyone's to edit."""
    return stored.record is not None and stored.record.is_from_file


def _is_present(stored: StoredJob) -> bool:
    return stored.record is not None and not stored.record.is_removed


def _name(stored: StoredJob) -> str:
    if stored.record and (_is_from_file(stored) or not stored.row):
        return stored.record.name
    assert stored.row
    return str(stored.row.declared.name or stored.key)


def _precedence(stored: StoredJob) -> tuple[bool, bool, str]:
    """Who keeps a name that two jobs have: the file's job, then the one that had it first."""
    had_it = stored.record is not None and not stored.record.problem and stored.record.name == _name(stored)
    return not _is_from_file(stored), not had_it, str(stored.key)
