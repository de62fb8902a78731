"""Connects to a database, and brings its tables up to date."""

import os
from collections.abc import Mapping
from contextlib import ExitStack

from ..errors import DatabaseError
from ..installation import is_postgres
from .database import PATIENCE, PUBLIC_NAMES, VERSIONS, Database
from .sqlite import SqliteDatabase


def open_database(
    target: str, variables: Mapping[str, str] | None = None, patience: float = PATIENCE
) -> Database | None:
    """None when there are no tables yet. `patience` is for a SQLite file that is locked."""
    if not is_postgres(target) and not _exists(target):
        return None
    with ExitStack() as unless_kept:
        db = unless_kept.enter_context(_connect(target, variables, patience))
        if not (applied := _applied_versions(db)):
            return None
        _upgrade(db, applied)
        unless_kept.pop_all()
    return db


def create_database(target: str, variables: Mapping[str, str] | None = None) -> Database:
    """Like `open_database`, but it makes what is missing."""
    with ExitStack() as unless_kept:
        db = unless_kept.enter_context(_connect(target, variables))
        _upgrade(db, db.applied_versions())
        unless_kept.pop_all()
    return db


def _exists(path: str) -> bool:
    """One that is out of reach must not pass for none."""
    try:
        os.lstat(path)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise DatabaseError(f"cannot use the database {path}: {error.strerror}; check who owns its folder") from None
    return True


def _connect(target: str, variables: Mapping[str, str] | None = None, patience: float = PATIENCE) -> Database:
    if not is_postgres(target):
        return SqliteDatabase(target, patience)
    from .postgres import PostgresDatabase  # Not for an idle start on SQLite.

    return PostgresDatabase(target, variables)


def _applied_versions(db: Database) -> list[str]:
    if applied := db.applied_versions():
        return applied
    try:
        db.refuse_foreign(PUBLIC_NAMES)
    except DatabaseError:
        if not (applied := db.applied_versions()):  # Else another runner has just created them.
            raise
    return applied


def _upgrade(db: Database, applied: list[str]) -> None:
    if len(applied) < len(VERSIONS):
        from .migrations import migrate  # sqlite-utils takes longer to import than an idle start takes.

        migrate(db)
