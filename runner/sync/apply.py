"""Writes revisions to the tables, each sync in one transaction."""

import hashlib
import json
import os
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from ..alerts import notices
from ..config.sources import fingerprint_on_disk, holiday_data_version
from ..errors import UsageError
from ..model import Library, canonical
from ..session import Session
from ..store import files, jobs
from .diff import revise_edited, revise_for_file
from .revision import Revision

if TYPE_CHECKING:
    from ..config.load import Config

_HOST_MEMORY = timedelta(days=30)


def apply_file(session: Session, config: "Config", explicit: bool, replace: bool) -> list[Revision] | None:
    """None when it was not applied: it is being changed, or another host has replaced it."""
    db, installation = session.db, session.installation
    settings, library = json.dumps(config.settings._asdict()), canonical(config.library)
    definitions = {name: job.to_json() for name, job in config.jobs.items()}
    digest = hashlib.sha256("\n".join([settings, library, *sorted(definitions.values())]).encode()).hexdigest()
    with db.transaction(exclusive=True):
        if fingerprint_on_disk(installation.config, config.includes) != config.fingerprint:
            message = f"{installation.config} changed while it was being read, so it was not applied"
            if explicit:
                raise UsageError(f"{message}; try again")
            session.warn(f"{message}; the next start will")
            return None
        current = files.current(db)
        replacer = None if explicit or not current or digest == current["digest"] else _replaced_by(session, digest)
        if not replace and not replacer:
            refuse_other_file(session, config)
        seen = {
            "config_path": installation.config,
            "includes": json.dumps(config.includes),
            "fingerprint": config.fingerprint,
            "digest": digest,
            "holiday_data": holiday_data_version() if config.uses_holiday_data else None,
            "reported_broken": None,
            "synced_at": session.clock.real(),
        }
        files.forget_hosts(db, session.clock.real() - _HOST_MEMORY)
        files.save_for_host(db, installation.host, seen)
        if replacer:
            session.warn(
                f"{replacer} has replaced this host's version of {installation.config}, and its jobs stay in force; "
                "update this host, or run `duebook sync` to put this version back"
            )
            return None
        if current and current["digest"] != digest and db.shared:
            files.mark_replaced(db, current["digest"], installation.host)
        stored = {"digest": digest, "config_path": installation.config, "settings": settings, "library": library}
        files.save(db, stored)
        edited = set(jobs.edited_keys(db))
        revisions = revise_for_file(
            jobs.load(db), edited, config.jobs, definitions, config.library, session.clock.now()
        )
        _write(session, revisions)
    return revisions


def apply_edits(session: Session, operator: str | None = None) -> list[Revision]:
    """Inside an exclusive transaction. `operator` made the edits, if they did not come from SQL."""
    db = session.db
    if not (edited := jobs.edited_keys(db)):
        return []
    known = jobs.names(db)
    # What made another job INVALID, such as a clash of names, may just have gone.
    keys = list({*edited, *(each["key"] for each in known if each["problem"])})
    library = Library.from_json(files.library_json(db))
    revisions = revise_edited(jobs.load(db, keys), known, library, session.clock.now(), operator)
    _write(session, revisions)
    return revisions


def refuse_other_file(session: Session, config: "Config") -> None:
    current, path = files.current(session.db), session.installation.config
    own = files.of_host(session.db, session.installation.host)
    if current is None or os.path.realpath(current["config_path"]) == os.path.realpath(path):
        return
    if own and own["digest"] and own["config_path"] == path:  # This host has been using it all along.
        return
    stored = {
        job["name"].lower() for job in jobs.names(session.db) if job["source"] == "yaml" and not job["is_removed"]
    }
    if stored and stored.isdisjoint(name.lower() for name in config.jobs):
        raise UsageError(
            f"{session.db.name} holds the jobs of {current['config_path']}, and {path} has none of them; "
            "give each file its own --db, or run `duebook sync --replace` to remove those jobs"
        )


def _replaced_by(session: Session, digest: str) -> str | None:
    """The other host that replaced this version, unless this host's file has only now changed to it."""
    seen = files.of_host(session.db, session.installation.host)
    if not session.db.shared or (seen and seen["digest"] not in ("", digest)):
        return None
    return files.replaced_by(session.db, digest)


def _write(session: Session, revisions: Sequence[Revision]) -> None:
    db, now = session.db, session.clock.now()
    who = f"{session.installation.user}@{session.installation.host}"
    new_records, new_rows = [], []
    for revision in revisions:
        stamp = {"changed_at": now, "changed_by": who} if revision.is_file_change else {}
        if revision.stored.row is None and not revision.row:
            jobs.forget(db, revision.key)
            continue
        if revision.stored.record is None:
            new_records.append({"key": revision.key, **revision.record})
        elif revision.record:
            jobs.update_record(db, revision.key, revision.record)
        if revision.stored.row is None:
            new_rows.append({"key": revision.key, **revision.row, "changed_at": now, "changed_by": who})
        elif revision.row or stamp:
            jobs.update_row(db, revision.key, revision.row | stamp)
    jobs.add(db, new_records, new_rows)
    jobs.replace_actions(db, {each.key: each.actions for each in revisions if each.actions is not None})
    jobs.log_changes(db, [(each.key, each.name, change) for each in revisions for change in each.changes], now, who)
    jobs.clear_edits(db)
    for revision in revisions:
        for warning in revision.warnings:
            session.warn(warning)
        if revision.new_problem:
            notices.invalid(session, revision.name, revision.job, revision.new_problem)
