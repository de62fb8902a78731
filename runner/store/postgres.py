"""The PostgreSQL adapter. It reconnects between transactions, so a server restart costs a retry and no more."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from ..clock import Clock, monotonic
from ..errors import DatabaseBusyError, DatabaseError, DatabaseFullError
from ..postgres_client import connect, describe, driver, explain
from .database import Database, Params, Row, insert_sql, quoted
from .deadline import Deadline

if TYPE_CHECKING:
    import psycopg

# Joins keep their written order: until a new table has statistics, the planner pairs every slot with every other.
_SESSION = """
    SET TIME ZONE 'UTC';
    SET join_collapse_limit = 1;
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '20s';
    SET idle_in_transaction_session_timeout = '30s'
"""  # The last one frees the locks of a runner that froze or was cut off inside a transaction.
_EXCLUSIVE = """
    SET LOCAL lock_timeout = '200ms';
    LOCK TABLE job_schedule, job_schedule_action IN EXCLUSIVE MODE;
    SET LOCAL lock_timeout = '20s'
"""
_ERRORS: dict[str | None, type[DatabaseError]] = {
    "55P03": DatabaseBusyError,  # A lock timed out.
    "40P01": DatabaseBusyError,  # A deadlock.
    "53100": DatabaseFullError,
}


class PostgresDatabase(Database):
    shared = True
    now_sql = "clock_timestamp()"
    skip_locked_sql = "FOR NO KEY UPDATE SKIP LOCKED"

    def __init__(self, url: str, variables: Mapping[str, str] | None = None) -> None:
        """`variables` may have PGPASSWORD and the like, which libpq would look for only in the environment."""
        self._url = url
        self._driver = driver()
        self.name = describe(url)
        known = {
            each.envvar.decode(): each.keyword.decode()
            for each in self._driver.pq.Conninfo.get_defaults()
            if each.envvar
        }
        self._fallbacks = {known[name]: value for name, value in (variables or {}).items() if name in known}
        self._connection: psycopg.Connection[Row] | None = None
        self._in_transaction = False
        self._deadline = Deadline()

    @contextmanager
    def _cursor(self) -> Iterator["psycopg.Cursor[Row]"]:
        try:
            if is_new := self._connection is None or (self._connection.closed and not self._in_transaction):
                self._connection = connect(self._url, self._fallbacks, row_factory=self._driver.rows.dict_row)
            assert self._connection
            with self._deadline.within(self.longest_statement, self._connection.fileno()):
                if is_new:
                    self._connection.execute(_SESSION)
                yield self._connection.cursor()
        except self._driver.Error as error:
            cause = "it has stopped answering" if self._deadline.has_struck else explain(error, self._url)
            raise _ERRORS.get(error.sqlstate, DatabaseError)(f"cannot use the database {self.name}: {cause}") from None

    def rows(self, sql: str, params: Params | None = None) -> list[Row]:
        with self._cursor() as cursor:
            return cursor.execute(_for_psycopg(sql), params or {}).fetchall()

    def execute(self, sql: str, params: Params | None = None) -> int:
        with self._cursor() as cursor:
            return cursor.execute(_for_psycopg(sql), params or {}).rowcount

    def define(self, sql: str) -> None:
        with self._cursor() as cursor:
            cursor.execute(sql, prepare=False)

    def execute_many(self, sql: str, many: Sequence[Params]) -> None:
        if len(many) == 1:
            self.execute(sql, many[0])
        elif many:
            with self._cursor() as cursor:
                cursor.executemany(_for_psycopg(sql), many)

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        with self._cursor() as cursor, cursor.copy(f"COPY {table} ({quoted(columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def insert_new(self, table: str, row: Params, id_column: str) -> int | None:
        ids = self.column(f"{insert_sql(table, tuple(row))} ON CONFLICT DO NOTHING RETURNING {id_column}", row)
        return ids[0] if ids else None

    def begin(self, exclusive: bool, lock: str | None) -> None:
        """Every transaction takes its table lock first, so that a sync and a claim cannot deadlock."""
        if not exclusive:
            self._begin_with(lock or "LOCK TABLE job_schedule IN ROW EXCLUSIVE MODE")
            return
        # In short tries, since every runner's claims and lease renewals queue behind a request that waits.
        deadline = monotonic() + self.patience
        while True:
            try:
                self._begin_with(_EXCLUSIVE)
                return
            except DatabaseBusyError:
                self.rollback()
                if monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def begin_reading(self) -> None:
        self._begin_with("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    @property
    def is_in_transaction(self) -> bool:
        return self._in_transaction

    def _begin_with(self, statement: str) -> None:
        self.define(f"BEGIN; {statement}")
        self._in_transaction = True

    def commit(self) -> None:
        self.define("COMMIT")
        self._in_transaction = False

    def rollback(self) -> None:
        self._in_transaction = False
        if self._connection and not self._connection.closed:
            self.define("ROLLBACK")

    def table_exists(self, name: str) -> bool:
        # Not to_regclass: its cache can miss a table that was created while this transaction waited for a lock.
        query = """
            SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relname = :name AND n.nspname = current_schema()
        """
        return self.row(query, {"name": name}) is not None

    def restore_triggers(self) -> None:
        """PostgreSQL alters tables in place, so triggers are not lost by accident."""

    def adopt_ids(self, table: str, id_column: str) -> None:
        self.rows(f"SELECT setval(pg_get_serial_sequence('{table}', '{id_column}'), max({id_column})) FROM {table}")

    def note_many_new_jobs(self) -> None:
        """Until the server gets round to it, loading one chain would read the slots of all."""
        self.define("ANALYZE job_schedule, job_schedule_action, duebook_job, duebook_job_slot, duebook_series_slot")

    def skew(self) -> float:
        [server_time] = self.column("SELECT clock_timestamp()")
        return float((server_time - Clock().real()).total_seconds())

    def close(self) -> None:
        self._deadline.close()
        if self._connection:
            self._connection.close()


@lru_cache(maxsize=512)
def _for_psycopg(sql: str) -> str:
    """Enough for the store's own statements, which have no colon or percent sign in a literal."""
    return re.sub(r":([a-z]\w*)", r"%(\1)s", sql)
