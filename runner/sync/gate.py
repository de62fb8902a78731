"""Whether there is anything to sync. When nothing changed, it parses nothing and imports nothing more."""

import os
from typing import TYPE_CHECKING, NamedTuple

from ..config.sources import fingerprint_on_disk, holiday_data_version
from ..errors import ConfigError, DatabaseBusyError
from ..installation import Installation
from ..session import Now, Session, Warn, create, open_existing
from ..store import files, work

if TYPE_CHECKING:
    from ..config.load import Config
    from .job_update import JobUpdate


class Synced(NamedTuple):
    updates: "list[JobUpdate]"
    error: ConfigError | DatabaseBusyError | None = None  # Why the file was not applied. The last good jobs stand.


def open_and_sync(
    installation: Installation, now: Now, warn: Warn, force: bool, explicit: bool = False, replace: bool = False
) -> tuple[Session, Synced]:
    """`explicit` is `duebook sync`: it always applies the file, and a broken one is an error."""
    config = None
    session = open_existing(installation, now, warn, force)
    if session is None:
        config = _load(installation)  # First, so that a broken file leaves no database behind.
        session = create(installation, now, warn, force)
    try:
        return session, _sync(session, config, explicit, replace)
    except BaseException:
        session.db.close()
        raise


def _sync(session: Session, config: "Config | None", explicit: bool, replace: bool) -> Synced:
    error: ConfigError | DatabaseBusyError | None = None
    try:
        if config or explicit or file_has_changed(session):
            from .apply import apply_file

            config = config or _load(session.installation)
            session.db.restore_triggers()
            if (updates := apply_file(session, config, explicit, replace)) is not None:
                return Synced(updates)
    except ConfigError as broken:
        if explicit or not (path := _last_good_path(session)):
            raise
        session.folder = os.path.dirname(path)
        error = broken
    except DatabaseBusyError as busy:
        # In PostgreSQL an app's open transaction can block a sync and still leave every other job free to run.
        if explicit or not session.db.shared:
            raise
        return Synced([], busy)
    session.db.restore_triggers()
    try:
        return Synced(sync_edits(session), error)
    except DatabaseBusyError as busy:
        if not session.db.shared:
            raise
        return Synced([], error or busy)


def _last_good_path(session: Session) -> str | None:
    """Where the last good jobs count their paths from. None when they may not be this file's jobs at all."""
    if seen := files.of_host(session.db, session.installation.host):
        return seen.config_path
    current, path = files.current(session.db), session.installation.config
    return path if current and current.config_path == path else None


def file_has_changed(session: Session) -> bool:
    """Also true while this host's file is not the one in force."""
    seen = files.of_host(session.db, session.installation.host)
    return (
        seen is None
        or seen.reported_broken is not None  # A sync forgets it, so that breaking it again is news.
        or seen.fingerprint != fingerprint_on_disk(session.installation.config, seen.includes)
        or seen.digest != files.digest(session.db)
        or (seen.holiday_data is not None and seen.holiday_data != holiday_data_version())
    )


def sync_edits(session: Session) -> "list[JobUpdate]":
    if not work.edited_keys(session.db):
        return []
    from .apply import apply_edits

    with session.db.transaction(exclusive=True):
        return apply_edits(session)


def _load(installation: Installation) -> "Config":
    from ..config.load import load

    return load(installation.config)
