"""Whether there is anything to sync. When nothing changed, it parses nothing and imports nothing more."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from ..config.sources import fingerprint_on_disk, holiday_data_version
from ..errors import ConfigError, DatabaseBusyError, DatabaseLostError, UsageError
from ..installation import Installation
from ..session import Now, Session, Warn, create, now_for, open_existing
from ..store import files, mark, work

if TYPE_CHECKING:
    from ..config.load import Config
    from .job_update import JobUpdate


class Synced:
    """Not a NamedTuple, whose quoted annotation would cost each idle start a millisecond to compile."""

    def __init__(self, updates: "list[JobUpdate]", error: ConfigError | DatabaseBusyError | None = None) -> None:
        self.updates = updates
        self.error = error  # Why the file was not applied. The last good jobs stand.


def open_and_sync(
    installation: Installation,
    now: Now,
    warn: Warn,
    force: bool,
    explicit: bool = False,
    replace: bool = False,
    may_create: bool = True,
    is_clock_right: bool = False,
) -> tuple[Session, Synced]:
    """`explicit` is `duebook sync`: it always applies the file, and a broken one is an error."""
    config = None
    session = open_existing(installation, now, warn, force)
    if session is None and not may_create:
        raise _lost(installation, now, warn)
    if session is None:
        config = _load(installation)  # First, so that a broken file leaves no database behind.
        session = create(installation, now, warn, force)
    try:
        if not replace:
            refuse_other_name(session)
        if mark.restored_until(session.db, mark.read(installation.run_folder)):
            from ..keeper import Keeper

            Keeper(session).notice_a_restore()
        if is_clock_right:
            from .apply import trust_the_clock

            trust_the_clock(session)
        return session, _sync(session, config, explicit, replace)
    except BaseException:
        session.db.close()
        raise


def refuse_other_name(session: Session) -> None:
    """staging.yaml has the same jobs as production.yaml, and would use up their slots."""
    current, path = files.current(session.db), session.installation.config
    if current is None or os.path.normcase(os.path.basename(current.config_path)) == os.path.normcase(
        os.path.basename(path)
    ):
        return
    own = files.of_host(session.db, session.installation.host)
    is_this_hosts = session.db.shared and own and own.digest and own.config_path == path
    if not is_this_hosts and os.path.realpath(current.config_path) != os.path.realpath(path):
        raise UsageError(
            f"{session.db.name} holds the jobs of {current.config_path}, and this is {path}; give each file its own "
            "--db, or run `duebook sync --replace` if the file has been renamed"
        )


def _lost(installation: Installation, now: Now, warn: Warn) -> DatabaseLostError:
    from ..alerts.lost import tell_lost

    text = (
        f"duebook's tables are not in {installation.db_in_words}, so nothing was run. "
        "If they were lost, restore them from a backup. "
        "To start afresh, which forgets pauses and may do today's, this week's or this month's work again, "
        f"run `duebook plan` and then `duebook sync`, with -c {installation.config}"
    )
    with suppress(ConfigError):
        tell_lost(installation, text, now_for(now, installation, None), warn)
    return DatabaseLostError(text)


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
    from ..keeper import Keeper
    from .apply import apply_edits

    with (keeper := Keeper(session)).transaction(exclusive=True):
        return apply_edits(session, keeper)


def _load(installation: Installation) -> "Config":
    from ..config.load import load

    return load(installation.config)
