"""Creates and upgrades the tables in SQLite, through sqlite-utils."""

from collections.abc import Callable

import sqlite_utils
from sqlite_utils.db import ForeignKey

from .database import VERSION_TABLE, VERSIONS
from .sqlite import SqliteDatabase
from .tables import INDEXES, TABLES, VIEW, VIEW_NAME, WATCHED_COLUMNS, Generated, Kind

_TYPES = {Kind.TEXT: str, Kind.TIME: str, Kind.INTEGER: int, Kind.SERIAL: int}
_GENERATED: dict[object, str] = {
    Generated.NOW: "CURRENT_TIMESTAMP",
    Generated.UUID: "lower(hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2)"
    " || '-8' || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))",
}


class _Migrations(sqlite_utils.Migrations):
    migrations_table = VERSION_TABLE  # Not the library's usual table, which an app in this file may own.


migrations = _Migrations("duebook")


@migrations(name=VERSIONS[0])
def create_tables(db: sqlite_utils.Database) -> None:
    for name, table in TABLES.items():
        columns = table.columns
        db.table(name).create(
            {column: _TYPES[spec.kind] for column, spec in columns.items()},
            pk=table.primary_key if len(table.primary_key) > 1 else table.primary_key[0],
            not_null=[column for column, spec in columns.items() if spec.required],
            defaults={
                column: _GENERATED.get(spec.default, spec.default)
                for column, spec in columns.items()
                if spec.default is not None
            },
            foreign_keys=[ForeignKey(name, *table.parent, on_delete="CASCADE")] if table.parent else None,
        )
    for index in INDEXES:
        db.execute(index)
    db.create_view(VIEW_NAME, VIEW)
    create_triggers(db.execute)


def create_triggers(execute: Callable[[str], object]) -> None:
    def note(name: str, event: str, *keys: str) -> None:
        values = ", ".join(f"({key})" for key in keys)
        body = f"INSERT INTO duebook_edit (job_key) VALUES {values};"
        execute(f"CREATE TRIGGER IF NOT EXISTS duebook_saw_{name} AFTER {event} BEGIN {body} END")

    for name, table, key, update in (
        ("job", "job_schedule", '"key"', f"UPDATE OF {WATCHED_COLUMNS}"),
        ("action", "job_schedule_action", "job_schedule_key", "UPDATE"),
    ):
        note(f"{name}_insert", f"INSERT ON {table}", f"NEW.{key}")
        note(f"{name}_update", f"{update} ON {table}", f"OLD.{key}", f"NEW.{key}")
        note(f"{name}_delete", f"DELETE ON {table}", f"OLD.{key}")
    by_hand = 'NEW.next_run_time IS NOT (SELECT cursor_at FROM duebook_job WHERE "key" = NEW."key")'
    note("cursor", f"UPDATE OF next_run_time ON job_schedule WHEN {by_hand}", 'NEW."key"')


def migrate(db: SqliteDatabase) -> None:
    # Under one write lock, since runners that apply migrations side by side fail.
    with db.transaction():
        if not db.applied_versions():
            db.refuse_foreign([VERSION_TABLE, *TABLES, VIEW_NAME])
            db.was_created = True
        wrapped = sqlite_utils.Database(db.connection, execute_plugins=False, recursive_triggers=False)
        db.call(lambda: migrations.apply(wrapped))
