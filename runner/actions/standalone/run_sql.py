"""Runs the statements of a `sql` action. Whatever ends it early, the database rolls back."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any

from ...errors import ActionError
from ...installation import is_postgres
from ...postgres_client import connect, describe, driver, explain
from ...store.sqlite import patiently
from ...text import count, one_line
from . import sql_script
from .serving import LONGEST_LOCK_WAIT, open_existing, serve

# Runs one statement, prints its rows, and returns how many it changed.
Execute = Callable[[sql_script.Statement], int]

_ROWS_SHOWN = 100
_UNTYPED_PARAMETER = "42P18"
_LEFT_OPEN = "the script began a transaction and did not commit it, so it was rolled back"


def main() -> None:
    serve(run_script)


def run_script(database: str, script: str, values: dict[str, Any], transaction: bool) -> str:
    postgres = is_postgres(database)
    statements = sql_script.split(script, postgres)
    if transaction:
        statements = sql_script.without_own_transaction(statements)
    if not statements:
        raise ActionError("there is no statement to run")
    session: AbstractContextManager[Execute] = (_postgres if postgres else _sqlite)(database, values)
    changed = 0
    with session as execute:
        if transaction:
            execute(["BEGIN" if postgres else "BEGIN IMMEDIATE"])
        for number, statement in enumerate(statements, 1):
            try:
                changed += execute(statement)
            except ActionError as error:
                print(f"statement {number} failed: {one_line(''.join(statement).strip())}")
                undone = "; nothing was changed" if transaction else ""
                hint = "; set `transaction: false`" if re.search(r"(within|inside) a transaction", str(error)) else ""
                raise ActionError(f"{error} (statement {number} of {len(statements)}{undone}){hint}") from None
        if transaction:
            execute(["COMMIT"])
    return f"{count(changed, 'row')} changed"


@contextmanager
def _sqlite(path: str, values: dict[str, Any]) -> Iterator[Execute]:
    def execute(statement: sql_script.Statement) -> int:
        before = connection.total_changes
        try:
            _show(patiently(lambda: connection.execute("".join(statement), values), LONGEST_LOCK_WAIT))
        except (sqlite3.Error, OverflowError) as error:
            raise ActionError(f"{path}: {error}") from None
        # The cursor's own count misses WITH … UPDATE, and the total includes what triggers did.
        has_changed = connection.total_changes > before and not sql_script.is_definition(statement)
        return int(connection.execute("SELECT changes()").fetchone()[0]) if has_changed else 0

    with closing(open_existing(path)) as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        yield execute
        if connection.in_transaction:
            raise ActionError(_LEFT_OPEN)


@contextmanager
def _postgres(url: str, values: dict[str, Any]) -> Iterator[Execute]:
    library = driver()

    def execute(statement: sql_script.Statement) -> int:
        try:
            cursor: Any = connection.execute(*sql_script.bind_for_postgres(statement, values))
        except library.Error as error:
            hint = "; give it one, as in CAST(:name AS text)" if error.sqlstate == _UNTYPED_PARAMETER else ""
            raise ActionError(one_line(error.diag.message_primary or explain(error, url)) + hint) from None
        # As the server spells them: Python has no value for some, such as an infinite time.
        result = cursor.pgresult
        rows = ([result.get_value(row, column) for column in range(result.nfields)] for row in range(result.ntuples))
        _show([None if value is None else value.decode() for value in row] for row in rows)
        return cursor.rowcount if str(cursor.statusmessage).startswith(("INSERT", "UPDATE", "DELETE", "MERGE")) else 0

    try:
        connection = connect(url, cursor_factory=library.RawCursor, prepare_threshold=None)
    except library.Error as error:
        raise ActionError(f"cannot connect to {describe(url)}: {explain(error, url)}") from None
    with closing(connection):
        connection.add_notice_handler(lambda notice: print(f"{notice.severity}: {notice.message_primary}"))
        yield execute
        if connection.info.transaction_status != library.pq.TransactionStatus.IDLE:
            raise ActionError(_LEFT_OPEN)


def _show(rows: Iterable[Sequence[Any]]) -> None:
    number = 0
    for number, row in enumerate(rows, 1):
        if number <= _ROWS_SHOWN:
            print(*row, sep="\t")
    if number > _ROWS_SHOWN:
        print(f"… and {count(number - _ROWS_SHOWN, 'more row')}")
