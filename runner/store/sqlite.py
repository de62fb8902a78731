"""The SQLite adapter. It leaves the journal mode and `user_version` alone, since the file may be an app's own."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, TypeVar

from ..clock import monotonic, to_text
from ..errors import DatabaseBusyError, DatabaseError
from .database import Database, Params, Row, insert_sql

T = TypeVar("T")

# SQLite's own wait cannot be interrupted, so it is short and repeated: signal handlers run in between.
SHORT_WAIT = 0.05
TRIGGER_COUNT = 7
_ADVICE = {
    sqlite3.SQLITE_NOTADB: "it is not a SQLite database; check --db",
    sqlite3.SQLITE_CORRUPT: "it is corrupt; restore a backup, or rescue it with sqlite3's .recover",
    sqlite3.SQLITE_READONLY: "it is read-only; duebook must be able to write the file and its folder",
    sqlite3.SQLITE_FULL: "it or its disk is full",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check that its folder exists and that both may be written",
}


def patiently(operation: Callable[[], T], seconds: float) -> T:
    """Repeats the operation while another connection holds the lock."""
    deadline = monotonic() + seconds
    while True:
        try:
            return operation()
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or monotonic() > deadline:
                raise
            time.sleep(0.001)  # SQLite does not wait at all where waiting could deadlock.


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


class SqliteDatabase(Database):
    shared = False
    now_sql = "strftime('%Y-%m-%d %H:%M:%f', 'now')"
    skip_locked_sql = ""

    def __init__(self, path: str) -> None:
        self.name = path
        self.connection = self.call(lambda: sqlite3.connect(path, timeout=SHORT_WAIT, isolation_level=None))
        # One row with bytes that are not UTF-8 must not stop the others from being read.
        self.connection.text_factory = lambda data: data.decode(errors="replace")
        # FULL would not flush the journal's removal, so a power cut could undo a claim whose action had begun.
        self.execute("PRAGMA synchronous = EXTRA")
        self.execute("PRAGMA foreign_keys = ON")

    def call(self, operation: Callable[[], T]) -> T:
        """Waits for locks, and turns SQLite's errors into messages that name the file."""
        try:
            return patiently(operation, self.patience)
        except sqlite3.Error as error:
            if _code(error) == sqlite3.SQLITE_BUSY:
                raise DatabaseBusyError(f"the database {self.name} is locked by another process") from None
            advice = _ADVICE.get(_code(error))
            cause = f"{advice} ({error})" if advice else error
            raise DatabaseError(f"cannot use the database {self.name}: {cause}") from None

    def rows(self, sql: str, params: Params | None = None) -> list[Row]:
        def fetch() -> list[Row]:
            cursor = self.connection.execute(sql, _bound(params))
            names = [column[0] for column in cursor.description] if (found := cursor.fetchall()) else []
            return [dict(zip(names, values, strict=True)) for values in found]

        return self.call(fetch)

    def execute(self, sql: str, params: Params | None = None) -> int:
        return self.call(lambda: self.connection.execute(sql, _bound(params)).rowcount)

    def execute_many(self, sql: str, many: Iterable[Params]) -> None:
        self.call(lambda: self.connection.executemany(sql, map(_bound, many)))

    def insert_new(self, table: str, row: Params, id_column: str) -> int | None:
        sql = f"{insert_sql(table, tuple(row))} ON CONFLICT DO NOTHING"
        cursor = self.call(lambda: self.connection.execute(sql, _bound(row)))
        return cursor.lastrowid if cursor.rowcount else None

    def begin(self, exclusive: bool) -> None:
        self.execute("BEGIN IMMEDIATE")

    def rollback(self) -> None:
        self.call(self.connection.rollback)

    def table_exists(self, name: str) -> bool:
        query = "SELECT 1 FROM sqlite_master WHERE type IN ('table', 'view') AND lower(name) = :name"
        return self.row(query, {"name": name}) is not None

    def migrate(self) -> None:
        from .sqlite_migrations import migrate  # sqlite-utils takes longer to import than an idle start takes.

        migrate(self)

    def restore_triggers(self) -> None:
        # Tools that alter a table by copying it drop its triggers.
        query = "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'duebook_saw_*'"
        if self.column(query) == [TRIGGER_COUNT]:
            return
        from .sqlite_migrations import create_triggers

        with self.transaction():
            create_triggers(self.execute)
            self.execute(
                'INSERT INTO duebook_edit (job_key) SELECT "key" FROM job_schedule UNION SELECT "key" FROM duebook_job'
            )

    @contextmanager
    def committing_often(self) -> Iterator[None]:
        """This connection reuses one rollback journal for the while. That is as durable, and not stored in the file."""
        if self.column("PRAGMA journal_mode") != ["delete"]:
            yield
            return
        self.rows("PRAGMA journal_mode = PERSIST")
        try:
            yield
        finally:
            with suppress(DatabaseError):
                self.rows("SELECT 1 FROM sqlite_master LIMIT 1")  # Notices if an app has switched to WAL meanwhile.
                if self.column("PRAGMA journal_mode") == ["persist"]:
                    self.rows("PRAGMA journal_mode = DELETE")

    def adopt_ids(self, table: str, id_column: str) -> None:
        """SQLite goes on from the highest id by itself."""

    def close(self) -> None:
        self.connection.close()


def _bound(params: Params | None) -> dict[str, Any]:
    return {name: to_text(value) if type(value) is datetime else value for name, value in (params or {}).items()}
