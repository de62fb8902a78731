"""Connects to a database, and brings its tables up to date."""

import os
from contextlib import ExitStack

from ..errors import DatabaseError
from ..installation import is_postgres
from .database import PUBLIC_NAMES, VERSIONS, Database
from .sqlite import SqliteDatabase


def open_database(target: str) -> Database | None:
    """None when there are no tables yet."""
    if not is_postgres(target) and not os.path.lexists(target):
        return None
    with ExitStack() as unless_kept:
        db = unless_kept.enter_context(_connect(target))
        if not (applied := _applied_versions(db)):
            return None
        _upgrade(db, applied)
        unless_kept.pop_all()
    return db


def create_database(target: str) -> Database:
    """Like `open_database`, but it makes what is missing."""
    with ExitStack() as unless_kept:
        db = unless_kept.enter_context(_connect(target))
        _upgrade(db, db.applied_versions())
        unless_kept.pop_all()
    return db


def _connect(target: str) -> Database:
    if not is_postgres(target):
        return SqliteDatabase(target)
    from .postgres import PostgresDatabase  # Not for an idle start on SQLite.

    return PostgresDatabase(target)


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
