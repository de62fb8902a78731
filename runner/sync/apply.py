"""Writes the updates of jobs to the tables, each sync in one transaction."""

import hashlib
import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from ..alerts import notices
from ..book import by_hand
from ..book.finding import reach_of
from ..book.review import look
from ..config.load import Config
from ..config.sources import fingerprint_on_disk, holiday_data_version
from ..errors import UsageError
from ..keeper import Keeper
from ..model import canonical
from ..session import Session
from ..store import books, changes, files, jobs, pruning, public, starts, work
from ..store.files import HostFile, SyncedFile
from .diff import updates_for_edits, updates_for_file
from .in_the_book import enter_in, load_for
from .job_update import JobUpdate, Sync

_HOST_MEMORY = timedelta(days=30)
_WAIT_FOR_GIT = 5
_MANY_JOBS = 200


def apply_file(session: Session, config: Config, explicit: bool, replace: bool) -> list[JobUpdate] | None:
    """None when it was not applied: it is being changed, or another host has replaced it."""
    db, installation = session.db, session.installation
    settings, library = json.dumps(config.settings._asdict()), canonical(config.library)
    definitions = {name: job.to_json() for name, job in config.jobs.items()}
    digest = hashlib.sha256("\n".join([settings, library, *sorted(definitions.values())]).encode()).hexdigest()
    commit = _current_commit(installation.folder)
    with (keeper := Keeper(session)).transaction(exclusive=True):
        if fingerprint_on_disk(installation.config, config.includes) != config.fingerprint:
            message = f"{installation.config} changed while it was being read, so it was not applied"
            if explicit:
                raise UsageError(f"{message}; try again")
            session.warn(f"{message}; the next start will")
            return None
        current, now = files.current(db), session.clock.now()
        replacer = None if explicit or not current or digest == current.digest else _replaced_by(session, digest)
        if not replace and not replacer:
            refuse_other_file(session, config)
        holiday_data = holiday_data_version() if config.uses_holiday_data else None
        seen = HostFile(installation.config, config.includes, config.fingerprint, digest, holiday_data)
        files.forget_hosts(db, session.clock.real() - _HOST_MEMORY)
        files.save_for_host(db, installation.host, seen, session.clock.real())
        if replacer:
            session.warn(
                f"{replacer} has replaced this host's version of {installation.config}, and its jobs stay in force; "
                "update this host, or run `duebook sync` to put this version back"
            )
            return None
        if current and current.digest != digest and db.shared:
            files.mark_replaced(db, current.digest, installation.host)
        synced = SyncedFile(digest, installation.config, config.settings)
        files.save(db, synced, library, max(now, starts.highest_time(db) or now))
        edited, sync = set(work.edited_keys(db)), Sync(now, commit=commit)
        updates = updates_for_file(jobs.load(db), edited, config.jobs, definitions, config.library, sync)
        _write(session, keeper, updates)
        files.note_lost_time(db, None)
        has_new_keep = any(change.field == "keep" for update in updates for change in update.changes)
        if has_new_keep or (current and current.settings.keep != config.settings.keep):
            pruning.reconsider_kept(db)
        for update in updates:
            if update.event == "removed" and not update.has_successors:
                notices.removed(session, update.name, update.job, update.notes)
                if not explicit:  # `sync` lists it with the rest.
                    session.warn(f"{update.name} has left the file, so it is REMOVED and will not run")
    if sum(update.event == "added" for update in updates) > _MANY_JOBS:
        db.note_many_new_jobs()
    return updates


def apply_edits(session: Session, keeper: Keeper, operator: str | None = None) -> list[JobUpdate]:
    """Inside an exclusive transaction. `operator` made the edits, if they did not come from SQL."""
    db = session.db
    if not (edited := work.edited_keys(db)):
        return []
    known = jobs.names(db)
    # What made another job INVALID, such as a clash of names, may just have gone.
    keys = list({*edited, *(each.key for each in known if each.is_invalid)})
    library = files.library_json(db)
    updates = updates_for_edits(jobs.load(db, keys), known, library, Sync(session.clock.now(), operator))
    _write(session, keeper, updates)
    return updates


def trust_the_clock(session: Session) -> None:
    """It had jumped ahead, and is right now."""
    with (keeper := Keeper(session)).transaction(exclusive=True):
        starts.forget_after(session.db, now := session.clock.now())
        book = books.load(session.db, None, now)
        for member in book.in_order():
            books.extend(session.db, book, [member], member.date_of(now) - reach_of(member))
        for member in book.in_order():
            by_hand.take_back_to_now(book, member)
        look(book, now)
        keeper.forget_the_marks_time()
        book.touched.update(book.members.values())
        keeper.save(book)


def refuse_other_file(session: Session, config: Config) -> None:
    current, path = files.current(session.db), session.installation.config
    own = files.of_host(session.db, session.installation.host)
    if current is None or os.path.realpath(current.config_path) == os.path.realpath(path):
        return
    if own and own.digest and own.config_path == path:  # This host has been using it all along.
        return
    stored = {job.name.lower() for job in jobs.names(session.db) if job.is_declared}
    if stored and stored.isdisjoint(name.lower() for name in config.jobs):
        raise UsageError(
            f"{session.db.name} holds the jobs of {current.config_path}, and {path} has none of them; "
            "give each file its own --db, or run `duebook sync --replace` to remove those jobs"
        )


def _replaced_by(session: Session, digest: str) -> str | None:
    """The other host that replaced this version, unless this host's file has only now changed to it."""
    seen = files.of_host(session.db, session.installation.host)
    if not session.db.shared or (seen and seen.digest not in ("", digest)):
        return None
    return files.replaced_by(session.db, digest)


def _write(session: Session, keeper: Keeper, updates: Sequence[JobUpdate]) -> None:
    db = session.db
    enter_in(book := load_for(db, updates, session.clock.now()), session, updates)
    stamp = public.Stamp(session.clock.now(), f"{session.installation.user}@{session.installation.host}")
    jobs.add(db, [update.record for update in updates if update.stored.record is None and update.row])
    for update in updates:
        if update.row is None:
            jobs.forget(db, update.key)
            continue
        if update.stored.record:
            jobs.change(db, update.stored.record, update.record)
        if update.stored.row:
            public.change_job(db, update.key, update.stored.row, update.row, stamp if update.is_file_change else None)
    public.add_jobs(db, {each.key: each.row for each in updates if each.row and each.stored.row is None}, stamp)
    public.replace_actions(db, {each.key: each.actions for each in updates if each.actions is not None})
    commit = next((each.sync.commit for each in updates), None)
    changes.log(db, [(each.key, each.name, change) for each in updates for change in each.changes], *stamp, commit)
    book.touched -= {book.members.get(update.key) for update in updates if update.row is None}
    books.join_chains(db, book)
    keeper.save(book)
    work.clear_edits(db)
    for update in updates:
        for warning in update.warnings:
            session.warn(warning)
        for note in update.notes:
            session.warn(f"{update.name}: {note}")
        if update.new_problem:
            notices.invalid(session, update.name, update.job, update.new_problem)


def _current_commit(folder: str) -> str | None:
    """None without git, a repository or a commit."""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "-C", folder, "rev-parse", "--verify", "--quiet", "HEAD"]
        found = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_WAIT_FOR_GIT, check=True
        )
        return found.stdout.decode().strip()
    return None
