"""Which stored jobs need an update, and against what. It writes nothing, so that `plan` can share it."""

import graphlib
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date

from ..book.ledger import Ledger
from ..config.inserted_jobs import RowReader
from ..model import Job, Library, UnreadableError
from ..store.jobs import JobName, JobRecord, StoredJob
from .job_update import JobUpdate, Kin, Sync
from .renames import find_forebears, find_renames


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
    forebears = find_forebears(gone, (job for each, job in pairs if job and not _is_present(each)))
    heirs = {record.key: declared[name] for name, records in forebears.items() for record in records}
    by_key, anchors = {each.key: each for each in stored}, _Anchors(pairs, declared)
    updates, inserted = [], []
    ledgers: dict[str, Ledger | None] = {}
    # A follower that returns needs the book of the leader that it had, which may have been renamed.
    had_led = {
        job.name: (*old.leaders[:1], job.after[0])
        for each, job in pairs
        if job and job.follows and each.record and each.record.is_removed and (old := each.record.job)
    }
    rejoined = {name for names in had_led.values() for name in names}
    for each, job in _leaders_first(pairs):
        if job is None and not _is_from_file(each):
            inserted.append(each)
        elif each.key in edited or (job and job.name in rejoined) or not _is_settled(each, job, definitions):
            updates.append(update := JobUpdate(each, sync, each.key in edited))
            if job is None:
                update.remove(heirs.get(each.key))
            else:
                before = [by_key[record.key] for record in forebears.get(job.name, ())]
                leader = ledgers.get(job.after[0]) if job.follows else None
                known = [ledger for name in had_led.get(job.name, ()) if (ledger := ledgers.get(name))]
                kin = Kin(anchors.shared_by(job, each.record is None), leader, before, known)
                ledgers[job.name] = update.declare(job, definitions[job.name], kin).ledger
                anchors.note(job, update.record)
    taken = {name.lower() for name in declared} | {record.name.lower() for record in gone}
    return updates + _update_inserted(inserted, edited, taken, library, sync)


def _new_keys(names: Sequence[str]) -> dict[str, str]:
    """Jobs that are due together run in the order of their names. With keys in that order, they share index pages."""
    return dict(zip(sorted(names), sorted(str(uuid.uuid4()) for _ in names), strict=True))


def _leaders_first(pairs: Sequence[tuple[StoredJob, Job | None]]) -> list[tuple[StoredJob, Job | None]]:
    leaders = {job.name: job.after[:1] for _, job in pairs if job and job.follows}
    places = {name: place for place, name in enumerate(graphlib.TopologicalSorter(leaders).static_order())}
    return sorted(pairs, key=lambda pair: places[pair[1].name] if pair[1] and pair[1].follows else -1)


class _Anchors:
    """Calendar steps count from a job's own first day, unless it must keep in step with others."""

    def __init__(self, pairs: Iterable[tuple[StoredJob, Job | None]], declared: Mapping[str, Job]) -> None:
        self._declared = declared
        self._by_name: dict[str, date | None] = {}
        for each, job in pairs:
            if job and each.record and _is_present(each):
                self.note(job, each.record)

    def note(self, job: Job, record: JobRecord) -> None:
        self._by_name[job.name] = self._by_name[job.declared_as] = record.cursor.anchor

    def shared_by(self, job: Job, is_new: bool) -> date | None:
        """That of the job whose slots it shares, or for a new item, that of its group."""
        if not job.schedule.has_calendar_steps or not (job.follows or (job.group and is_new)):
            return None
        while job.follows:
            job = self._declared[job.after[0]]
        return self._by_name.get(job.name) or self._by_name.get(job.declared_as)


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
        else:
            updates.append(update.declare(record.job, str(record.definition), Kin()) if record.job else update.keep())
    inserted = sorted((each for each in stored if not _is_from_file(each)), key=_precedence)
    gone = {each.key for each in updates if each.row is None}
    keys = gone | {each.key for each in inserted}
    taken = {job.name.lower() for job in known if job.key not in keys}
    try:
        return updates + _update_inserted(inserted, keys, taken, Library.from_json(library), sync)
    except UnreadableError as error:
        return updates + [JobUpdate(each, sync, True).reject(_name(each), str(error)) for each in inserted]


def _update_inserted(
    stored: Iterable[StoredJob],
    edited: Collection[str],
    taken: set[str],
    library: Library,
    sync: Sync,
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
