"""The last good jobs file, and which version of it each host has."""

import json
from datetime import datetime

from ..settings import Settings
from .database import Database, Params, Row


def current(db: Database) -> Row | None:
    return db.row("SELECT digest, config_path FROM duebook_file")


def settings(db: Database) -> Settings:
    stored = db.column("SELECT settings FROM duebook_file")
    return Settings(**json.loads(stored[0])) if stored else Settings()


def digest(db: Database) -> str | None:
    return next(iter(db.column("SELECT digest FROM duebook_file")), None)


def library_json(db: Database) -> str:
    return next(iter(db.column("SELECT library FROM duebook_file")), "{}")


def save(db: Database, row: Params) -> None:
    db.upsert("duebook_file", {"id": 1, **row}, "id")


def host_key(db: Database, host: str) -> str:
    """Containers that share a SQLite file have changing names, and are one machine all the same."""
    return host if db.shared else ""


def of_host(db: Database, host: str) -> Row | None:
    return db.row("SELECT * FROM duebook_host WHERE host = :host", {"host": host_key(db, host)})


def save_for_host(db: Database, host: str, row: Params) -> None:
    db.upsert("duebook_host", {"host": host_key(db, host), **row}, "host")


def includes(host_row: Row) -> list[str]:
    return list(json.loads(host_row["includes"]))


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
        db.execute(query, {"version": version, "host": host_key(db, host), "config_path": config_path}) == 1 and is_new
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
    return next(iter(db.column(query, {"digest": old_digest})), None)
