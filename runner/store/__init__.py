"""All SQL, written once, over a thin adapter each for SQLite and PostgreSQL. Rows are plain dicts."""

import os
from contextlib import ExitStack

from ..installation import is_postgres
from .database import Database


def open_database(target: str) -> Database | None:
    """The database with its tables up to date. None when there are no tables yet."""
    if not is_postgres(target) and not os.path.lexists(target):
        return None
    with ExitStack() as unless_kept:
        db = unless_kept.enter_context(_connect(target))
        if not db.prepare(create=False):
            return None
        unless_kept.pop_all()
    return db


def create_database(target: str) -> Database:
    """Like `open_database`, but it makes what is missing."""
    with ExitStack() as unless_kept:
        db = unless_kept.enter_context(_connect(target))
        db.prepare(create=True)
        unless_kept.pop_all()
    return db


def _connect(target: str) -> Database:
    if is_postgres(target):
        from .postgres import PostgresDatabase

        return PostgresDatabase(target)
    from .sqlite import SqliteDatabase

    return SqliteDatabase(target)
