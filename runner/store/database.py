"""What the rest of the store needs from a database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from typing import Any, Self

from ..errors import DatabaseError

Row = dict[str, Any]  # It never leaves the store.
Params = Mapping[str, Any]

# Each version of the tables, oldest first. `migrations` has a module for every one.
VERSIONS = ("001_tables", "002_book", "003_series")
VERSION_TABLE = "duebook_migration"
PUBLIC_NAMES = ("job_schedule", "job_schedule_action", "job_run", "job_run_action", "job_change", "job_status")
PATIENCE = 20.0
_MOST_PARAMETERS = 500


class Database(ABC):
    """Statements name their parameters as :name."""

    name: str  # For messages: never has a password.
    shared: bool  # Whether runners on other hosts may use it.
    now_sql: str  # The database's clock.
    skip_locked_sql: str  # Ends a SELECT that locks its rows, passing over those that others hold.
    patience = PATIENCE  # Seconds to wait for a lock.
    longest_statement = PATIENCE + 5  # Seconds after which a server counts as silent.
    was_created = False
    born_at = ""  # When its first tables were made, which tells it from any other.

    @abstractmethod
    def rows(self, sql: str, params: Params | None = None) -> list[Row]: ...

    @abstractmethod
    def execute(self, sql: str, params: Params | None = None) -> int:
        """Returns the number of rows changed."""

    @abstractmethod
    def execute_many(self, sql: str, many: Sequence[Params]) -> None: ...

    @abstractmethod
    def insert_new(self, table: str, row: Params, id_column: str) -> int | None:
        """Returns the generated id, or None when a unique index refuses the row."""

    @abstractmethod
    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Inserts very many rows."""

    @abstractmethod
    def define(self, sql: str) -> None:
        """Runs a statement that changes the schema, exactly as it is written."""

    @abstractmethod
    def begin(self, exclusive: bool, lock: str | None) -> None: ...

    @abstractmethod
    def begin_reading(self) -> None: ...

    @property
    @abstractmethod
    def is_in_transaction(self) -> bool: ...

    @abstractmethod
    def rollback(self) -> None: ...

    @abstractmethod
    def table_exists(self, name: str) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def restore_triggers(self) -> None:
        """If the triggers that notice edits are gone, puts them back and marks every job as edited."""

    @abstractmethod
    def adopt_ids(self, table: str, id_column: str) -> None:
        """Makes generated ids go on after those that were inserted explicitly."""

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        before, self.patience = self.patience, seconds
        try:
            yield
        finally:
            self.patience = before

    def give_back_space(self) -> None:  # noqa: B027
        """After pruning. A server does that by itself."""

    def note_many_new_jobs(self) -> None:  # noqa: B027
        """For a database that plans its queries by statistics."""

    def give_way(self) -> None:  # noqa: B027
        """Between two of many transactions, lets others in if they have had little chance."""

    def committing_often(self) -> AbstractContextManager[None]:
        return nullcontext()

    def skew(self) -> float:
        """Seconds by which the database's clock is ahead of this host's."""
        return 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self, exclusive: bool = False, lock: str | None = None) -> Iterator[None]:
        """A write transaction. An exclusive one also shuts out every other writer of jobs, as all do in SQLite.

        `lock` is a statement that takes another lock in place of the usual one.
        """
        try:
            self.begin(exclusive, lock)
            yield
            self.commit()
        except BaseException:
            with suppress(DatabaseError):
                self.rollback()
            raise

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several queries see one moment, as they do in any transaction."""
        if self.is_in_transaction:
            yield
            return
        self.begin_reading()
        try:
            yield
        finally:
            with suppress(DatabaseError):
                self.rollback()

    def commit(self) -> None:
        self.execute("COMMIT")

    def row(self, sql: str, params: Params | None = None) -> Row | None:
        return found[0] if (found := self.rows(sql, params)) else None

    def column(self, sql: str, params: Params | None = None) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(sql, params)]

    def value(self, sql: str, params: Params | None = None) -> Any:
        return next(iter(self.column(sql, params)), None)

    def rows_among(self, sql: str, values: Sequence[object]) -> Iterator[Row]:
        """For a statement with `IN ({})`, however many values there are."""
        for start in range(0, len(values), _MOST_PARAMETERS):
            listed, params = one_of(values[start : start + _MOST_PARAMETERS])
            yield from self.rows(sql.format(listed), params)

    def insert(self, table: str, rows: Sequence[Params]) -> None:
        """All rows have the same columns, in the same order."""
        if len(rows) > _MOST_PARAMETERS:
            self.load(table, tuple(rows[0]), (tuple(row.values()) for row in rows))
        elif len(rows) == 1:
            self.execute(insert_sql(table, tuple(rows[0])), rows[0])
        elif rows:
            self.execute_many(insert_sql(table, tuple(rows[0])), rows)

    def upsert(self, table: str, row: Params, *key: str) -> None:
        self.execute(_upsert_sql(table, tuple(row), key), row)

    def upsert_many(self, table: str, rows: Sequence[Params], *key: str) -> None:
        if rows:
            self.execute_many(_upsert_sql(table, tuple(rows[0]), key), rows)

    def update(self, table: str, values: Params, **where: Any) -> int:
        conditions = {f"where_{name}": value for name, value in where.items()}
        return self.execute(_update_sql(table, tuple(values), tuple(where)), {**values, **conditions})

    def applied_versions(self) -> list[str]:
        query = f"SELECT name, applied_at FROM {VERSION_TABLE} ORDER BY name"
        rows = self.rows(query) if self.table_exists(VERSION_TABLE) else []
        applied, self.born_at = [row["name"] for row in rows], str(rows[0]["applied_at"]) if rows else ""
        if newer := sorted(set(applied) - set(VERSIONS)):
            raise DatabaseError(f"{self.name} was written by a newer duebook (version {newer[-1]}); upgrade this one")
        return applied

    def refuse_foreign(self, names: Iterable[str]) -> None:
        if taken := [name for name in names if self.table_exists(name)]:
            raise DatabaseError(
                f"{self.name} already has a table {taken[0]} that duebook did not create; "
                "rename it, or choose another database with --db"
            )


def one_of(values: Sequence[Any]) -> tuple[str, dict[str, Any]]:
    """The list for an IN, and its parameters."""
    params = {f"value_{index}": value for index, value in enumerate(values)}
    return ", ".join(f":{name}" for name in params), params


@lru_cache(maxsize=256)
def insert_sql(table: str, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table} ({quoted(columns)}) VALUES ({', '.join(f':{name}' for name in columns)})"


@lru_cache(maxsize=256)
def _upsert_sql(table: str, columns: tuple[str, ...], key: tuple[str, ...]) -> str:
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in columns if name not in key)
    return f"{insert_sql(table, columns)} ON CONFLICT ({quoted(key)}) DO UPDATE SET {changes}"


@lru_cache(maxsize=256)
def _update_sql(table: str, columns: tuple[str, ...], where: tuple[str, ...]) -> str:
    changes = ", ".join(f'"{name}" = :{name}' for name in columns)
    conditions = " AND ".join(f'"{name}" = :where_{name}' for name in where)
    return f"UPDATE {table} SET {changes} WHERE {conditions}"


def quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)


def without_nulls(row: Params) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def changed(old: Params | None, new: Params) -> dict[str, Any]:
    return {name: value for name, value in new.items() if old is None or old[name] != value}
