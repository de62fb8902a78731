"""Which privileges a MySQL or MariaDB user lacks for a whole dump.

The server shows no trace of a table, trigger or routine that a user has no right to, and the dump ends well without
it. Only a privilege on the whole database proves that nothing is hidden.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ..mysql_client import quoted, rows

if TYPE_CHECKING:
    from pymysql.cursors import Cursor

_GRANT = re.compile(r"(GRANT|REVOKE) ([A-Z_, ]+) ON (?:\*|`((?:[^`]|``)+)`)\.\* ")
_ALL = "ALL PRIVILEGES"
_LISTS_ROUTINES = {_ALL, "EXECUTE", "ALTER ROUTINE", "CREATE ROUTINE", "SHOW CREATE ROUTINE", "SHOW_ROUTINE"}
_DENIED = (1044, 1142, 1143)  # To a database, a table and a column.
_NO_SUCH_TABLE = 1146
_ROUTINE_TABLE = "SELECT * FROM mysql.proc LIMIT 0"  # MySQL has none since version 8.
_ANY_VIEW = "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'VIEW' LIMIT 1"
_ANY_CLOSED_ROUTINE = """
    SELECT 1 FROM information_schema.routines WHERE routine_schema = DATABASE() AND routine_definition IS NULL LIMIT 1
"""


class Held(NamedTuple):
    """Privileges that reach all of one database, by where they were granted."""

    on_server: set[str]
    on_database: set[str]


def missing_privileges(cursor: "Cursor", database: str, is_mariadb: bool) -> list[str]:
    cursor.execute("SET sql_mode = '', sql_quote_show_create = 1")  # They decide how SHOW GRANTS quotes.
    wildcards = ("partial_revokes", "ON") not in rows(cursor, "SHOW VARIABLES LIKE 'partial_revokes'")
    held = read_grants((line for (line,) in rows(cursor, "SHOW GRANTS")), database, wildcards)
    granted = held.on_server | held.on_database
    # Where a harmless statement needs the privilege, the server's own answer is surer than a reading of the grants.
    has = {
        # Only who may read every table is told that one does not exist.
        "SELECT": _error_of(cursor, "SELECT 1 FROM `duebook: no such table` LIMIT 0") not in _DENIED,
        "SHOW VIEW": bool(granted & {_ALL, "SHOW VIEW"}) or not rows(cursor, _ANY_VIEW),
        "TRIGGER": bool(granted & {_ALL, "TRIGGER"}),
        "EVENT": _error_of(cursor, "SHOW EVENTS") not in _DENIED,
    }
    missing = []
    if names := [name for name, is_held in has.items() if not is_held]:
        missing.append(f"{', '.join(names)} on {quoted(database)}.*")
    lists_routines = granted & _LISTS_ROUTINES or "SELECT" in held.on_server or not _error_of(cursor, _ROUTINE_TABLE)
    if not lists_routines or rows(cursor, _ANY_CLOSED_ROUTINE):
        missing.append(f"{'SELECT on mysql.proc' if is_mariadb else 'SHOW_ROUTINE on *.*'}, for stored routines")
    return missing


def read_grants(lines: Iterable[str], database: str, wildcards: bool = True) -> Held:
    """From SHOW GRANTS, which unlike information_schema covers the active roles."""
    on_server: set[str] = set()
    revoked: set[str] = set()
    by_pattern: dict[str, set[str]] = defaultdict(set)
    for grant in filter(None, map(_GRANT.match, lines)):
        privileges = {name.strip() for name in grant[2].split(",")}
        pattern = (grant[3] or "").replace("``", "`")
        if not pattern:
            on_server |= privileges
        elif grant[1] == "REVOKE":  # MySQL can take a server-wide privilege back for one database.
            revoked |= privileges if pattern == database else set()
        elif pattern == database or (wildcards and _matches(pattern, database)):
            by_pattern[pattern] |= privileges
    # The server does not add up the grants of several patterns: it takes the narrowest.
    by_name = [names for pattern, names in by_pattern.items() if pattern.replace("\\", "") == database]
    deciding = by_name or list(by_pattern.values()) or [set()]
    on_database = {name for name in set().union(*deciding) if all(names & {name, _ALL} for names in deciding)}
    return Held(on_server - revoked, on_database)


def _matches(pattern: str, database: str) -> bool:
    """As LIKE does."""
    wildcards = {"%": ".*", "_": "."}
    parts = [wildcards.get(part, re.escape(part[-1])) for part in re.findall(r"\\?.", pattern)]
    return bool(re.fullmatch("".join(parts), database))


def _error_of(cursor: "Cursor", statement: str) -> int | None:
    from pymysql import Error  # It is an extra.

    try:
        cursor.execute(statement)
    except Error as error:
        if error.args[0] not in (*_DENIED, _NO_SUCH_TABLE):
            raise
        return int(error.args[0])
    return None
