"""The last good jobs file, and which version of it each host has."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..clock import stored_time
from ..settings import Settings
from .database import Database


class SyncedFile(NamedTuple):
    """The version that is in force."""

    digest: str  # Of what it means, so that a comment does not change it.
    config_path: str
    settings: Settings


class HostFile(NamedTuple):
    """The version that a host last read."""

    config_path: str
    includes: Sequence[str]
    fingerprint: str  # Of its bytes.
    digest: str
    holiday_data: str | None
    reported_broken: str | None = None


def current(db: Database) -> SyncedFile | None:
    if not (row := db.row("SELECT digest, config_path, settings FROM duebook_file")):
        return None
    # A newer release on another host may have stored more settings.
    known = {name: value for name, value in json.loads(row["settings"]).items() if name in Settings._fields}
    return SyncedFile(row["digest"], row["config_path"], Settings(**known))


def settings(db: Database) -> Settings:
    return file.settings if (file := current(db)) else Settings()


def digest(db: Database) -> str | None:
    found: str | None = db.value("SELECT digest FROM duebook_file")
    return found


def library_json(db: Database) -> str:
    return str(db.value("SELECT library FROM duebook_file") or "{}")


def save(db: Database, file: SyncedFile, library: str, synced_at: datetime) -> None:
    texts = {"settings": json.dumps(file.settings._asdict()), "library": library}
    db.upsert("duebook_file", {"id": 1, **file._asdict(), **texts, "synced_at": synced_at}, "id")


def lost_time(db: Database) -> tuple[datetime, datetime] | None:
    """After a restore, until the file has been synced."""
    row = db.row("SELECT lost_since, lost_until FROM duebook_file WHERE lost_until IS NOT NULL")
    return (stored_time(row["lost_since"]), stored_time(row["lost_until"])) if row else None


def note_lost_time(db: Database, span: tuple[datetime, datetime] | None) -> None:
    since, until = span or (None, None)
    db.update("duebook_file", {"lost_since": since, "lost_until": until}, id=1)
    if span:  # So that the next start syncs, even if the file is as it was.
        db.execute("UPDATE duebook_host SET fingerprint = ''")


def _host_key(db: Database, host: str) -> str:
    """Containers that share a SQLite file have changing names, and are one machine all the same."""
    return host if db.shared else ""


def of_host(db: Database, host: str) -> HostFile | None:
    query = f"SELECT {', '.join(HostFile._fields)} FROM duebook_host WHERE host = :host"
    row = db.row(query, {"host": _host_key(db, host)})
    return HostFile(**row | {"includes": json.loads(row["includes"])}) if row else None


def save_for_host(db: Database, host: str, file: HostFile, now: datetime) -> None:
    row = file._asdict() | {"host": _host_key(db, host), "includes": json.dumps(file.includes), "synced_at": now}
    db.upsert("duebook_host", row, "host")


def mark_reported_broken(db: Database, host: str, config_path: str, version: str) -> bool:
    """False when a runner, on any host, has reported this version already."""
    is_new = not db.row("SELECT 1 FROM duebook_host WHERE reported_broken = :version", {"version": version})
    query = """
        INSERT INTO duebook_host (host, config_path, includes, fingerprint, digest, reported_broken)
        VALUES (:host, :config_path, '[]', '', '', :version)
        ON CONFLICT (host) DO UPDATE SET reported_broken = :version
        WHERE COALESCE(duebook_host.reported_broken, '') <> :version
    """
    return (
        db.execute(query, {"version": version, "host": _host_key(db, host), "config_path": config_path}) == 1 and is_new
    )


def forget_hosts(db: Database, not_synced_since: datetime) -> None:
    """Pods leave a row at every start. A host that is still there only reads its file once more."""
    query = """
        DELETE FROM duebook_host WHERE synced_at < :since AND config_path = (SELECT config_path FROM duebook_file)
    """
    db.execute(query, {"since": not_synced_since})


def mark_replaced(db: Database, old_digest: str, host: str) -> None:
    db.upsert("duebook_replaced_file", {"digest": old_digest, "replaced_by": host}, "digest")


def replaced_by(db: Database, old_digest: str) -> str | None:
    query = "SELECT replaced_by FROM duebook_replaced_file WHERE digest = :digest"
    host: str | None = db.value(query, {"digest": old_digest})
    return host
