"""With foreign keys on, DROP TABLE sets off ON DELETE. The sqlite3 program has them off, so few scripts expect that."""

import sqlite3

from ...errors import ActionError
from .sql_script import Statement

_CHILDREN = """
    SELECT t.name, k."from" FROM {schema}.sqlite_master AS t, pragma_foreign_key_list(t.name, :schema) AS k
    WHERE t.type = 'table' AND upper(k."table") = upper(:parent) AND upper(t.name) != upper(:parent)
        AND k.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
"""


class Drops:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._harmed: dict[tuple[str, str], str] = {}  # For each schema and child, the parent that was dropped.

    def note(self, statement: Statement) -> None:
        """Before the statement runs."""
        if not (target := _dropped(statement)):
            return
        schema, parent = target
        self._harmed.pop((schema.lower(), parent.lower()), None)  # It goes as well, so nothing is lost unasked.
        if not self._connection.execute("PRAGMA foreign_keys").fetchone()[0]:
            return
        query = _CHILDREN.format(schema=_quoted(schema))
        for child, column in self._connection.execute(query, {"schema": schema, "parent": parent}).fetchall():
            rows = f"SELECT 1 FROM {_quoted(schema)}.{_quoted(child)} WHERE {_quoted(column)} IS NOT NULL LIMIT 1"
            if self._connection.execute(rows).fetchall():
                self._harmed[schema.lower(), child.lower()] = parent

    def refuse_harm(self) -> None:
        for (_, child), parent in self._harmed.items():
            raise ActionError(
                f"dropping {parent} would delete or change the rows of {child} that refer to it; to keep them, "
                f"begin with PRAGMA foreign_keys = OFF; to lose them, DELETE FROM {parent} first"
            )


def _dropped(statement: Statement) -> tuple[str, str] | None:
    """DROP TABLE [IF EXISTS] [schema.]table"""
    if statement.words[:2] != ["DROP", "TABLE"]:
        return None
    names = statement.code[4 if statement.words[2:4] == ["IF", "EXISTS"] else 2 :]
    match [name.strip("'\"`[]") for name in names]:
        case [table]:
            return "main", table
        case [schema, ".", table]:
            return schema, table
    return None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
