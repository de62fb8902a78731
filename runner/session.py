"""An open database with its installation and clock: what every command works on."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Self

from .clock import Clock, parse_typed, span_of, zone
from .config.sources import Disk, read_source
from .errors import ConfigError, UsageError
from .installation import Installation
from .store import files
from .store.database import PATIENCE, Database
from .store.opening import create_database, open_database

Warn = Callable[[str], None]
Now = str | date | datetime | None


class Session:
    def __init__(self, installation: Installation, db: Database, fixed: datetime | None, warn: Warn) -> None:
        self.installation = installation
        self.db = db
        self.clock = Clock(fixed, db.skew())
        self.warn = warn
        self.folder = installation.folder  # Where relative paths count from.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()


def open_installed(installation: Installation, patience: float = PATIENCE) -> Database | None:
    return open_database(installation.db, installation.postgres_variables, patience)


def open_existing(
    installation: Installation, now: Now, warn: Warn, may_be_future: bool = True, patience: float = PATIENCE
) -> Session | None:
    """None when nothing has been synced yet."""
    db = open_installed(installation, patience)
    if db is None:
        return None
    try:
        return Session(installation, db, resolve_now(now, installation, db, may_be_future), warn)
    except BaseException:
        db.close()
        raise


def require_existing(installation: Installation, now: Now, warn: Warn, may_be_future: bool = True) -> Session:
    session = open_existing(installation, now, warn, may_be_future)
    if session is None:
        raise UsageError(nothing_synced(installation))
    return session


def open_for_report(installation: Installation, now: Now, warn: Warn) -> Session | None:
    """None, with a warning, before the first sync. With no file either, the path is wrong."""
    session = open_existing(installation, now, warn)
    if session is None:
        read_source(Disk(), installation.config)
        warn(nothing_synced(installation))
    return session


def nothing_synced(installation: Installation) -> str:
    return (
        f"nothing has been synced into {installation.db_in_words} yet; run `duebook sync`, or check --config and --db"
    )


def create(installation: Installation, now: Now, warn: Warn, may_be_future: bool) -> Session:
    fixed = resolve_now(now, installation, None, may_be_future)
    from .folders import prepare_for_a_database  # An idle start creates nothing.

    prepare_for_a_database(installation)
    db = create_database(installation.db, installation.postgres_variables)
    if db.was_created:
        warn(f"created its tables in the database {db.name}")
    return Session(installation, db, fixed, warn)


def now_for(now: Now, installation: Installation, session: Session | None) -> datetime:
    """For commands that also work with no database."""
    return (session.clock if session else Clock(resolve_now(now, installation, None, True))).now()


def resolve_now(now: Now, installation: Installation, db: Database | None, may_be_future: bool) -> datetime | None:
    """The fixed time that `--now` asks for. None means the real clock."""
    if now is None:
        return None
    typed = parse_typed(now if isinstance(now, str) else now.isoformat(), "--now")
    has_offset = isinstance(typed, datetime) and typed.tzinfo is not None
    first, last = span_of(typed, UTC if has_offset else zone(_file_zone(installation, db)))
    real = Clock(skew=db.skew() if db else 0).real()
    if first <= real <= last:
        return None
    if last > real and not may_be_future:
        raise UsageError(f"--now {now} is in the future, so this would use up real slots; add --force if you mean it")
    return last


def _file_zone(installation: Installation, db: Database | None) -> str:
    from .config.load import load  # Only a time without an offset needs the file to be parsed.

    try:
        return load(installation.config).settings.timezone
    except ConfigError:
        if db is None:
            raise
        return files.settings(db).timezone
