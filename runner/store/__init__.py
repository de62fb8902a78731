"""All SQL, written once, over a thin adapter each for SQLite and PostgreSQL. Rows are plain dicts."""

from ..installation import is_postgres
from .database import Database


def open_database(target: str, create: bool = False) -> Database | None:
    """The database with its tables up to date. None when there are no tables yet and `create` is false."""
    db: Database | None
    if is_postgres(target):
        from .postgres import PostgresDatabase

        db = PostgresDatabase(target)
    else:
        from .sqlite import open_sqlite

        db = open_sqlite(target, create)
    try:
        if db is None or db.prepare(create):
            return db
    except BaseException:
        if db:
            db.close()
        raise
    db.close()
    return None
