"""`backup` of MySQL and MariaDB, with the dump program of the server's maker."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...errors import ActionError
from .. import mysql_client
from ..mysql_client import Address, quoted, rows
from .mysql_privileges import missing_privileges
from .tools import NO_TABLES, lacking, missing_tool, on_path, run_tool

if TYPE_CHECKING:
    from pymysql.cursors import Cursor

SUFFIX = ".sql"
_SETTINGS = "SELECT @@sql_select_limit, VERSION(), DATABASE(), @@collation_database LIMIT 1"
_NO_LIMIT = 2**64 - 1
_TABLES = """
    SELECT t.table_name, t.table_type, e.transactions FROM information_schema.tables AS t
    LEFT JOIN information_schema.engines AS e ON e.engine = t.engine
    WHERE t.table_schema = DATABASE() AND t.table_type NOT IN ('VIEW', 'SEQUENCE') ORDER BY 1
"""
_FLOATS = """
    SELECT CONCAT(table_name, '.', column_name) FROM information_schema.columns
    WHERE table_schema = DATABASE() AND data_type = 'float' AND numeric_scale IS NULL ORDER BY 1
"""
_OPTIONS = (
    "--no-defaults",  # It must be first. An option file could name another login, or leave out the rows.
    "--single-transaction",
    "--routines",
    "--events",
    "--hex-blob",
    "--no-tablespaces",  # They need a privilege on the whole server.
    "--default-character-set=utf8mb4",
    "--max-allowed-packet=1G",
)
# It stands round each stored program that is older than the database's collation.
_SWITCH_OF_COLLATION = re.compile(rb"ALTER DATABASE `.+`( CHARACTER SET \w+ COLLATE \w+ ;;?\s*)")
_LAST_LINE = b"-- Dump completed"


class _Database(NamedTuple):
    is_mariadb: bool
    collation: str
    has_history: bool


def copy_and_check(source: str, path: Path) -> None:
    address = mysql_client.read_url(source)
    if not address.database:
        raise ActionError("the URL names no database; end it with /NAME")
    failure = f"cannot back up {address}"
    with mysql_client.connect(address) as connection:
        try:
            database = _look_over(connection.cursor(), failure)
        except connection.Error as error:
            raise ActionError(f"{failure}: {mysql_client.explain(error)}") from None
    options = _mariadb_options(address, database) if database.is_mariadb else _mysql_options(address)
    command = [_program(database.is_mariadb), *_OPTIONS, *_login_options(address), *options, "--", address.database]
    login = {"MYSQL_PWD": os.fsdecode(address.password)}
    run_tool(command, failure, login, lambda lines: _write(lines, database.collation, path))
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 200))
        if not file.read().rstrip().rpartition(b"\n")[2].startswith(_LAST_LINE):
            raise ActionError("the copy is cut short: it lacks the line with which a whole dump ends")


def _look_over(cursor: "Cursor", failure: str) -> _Database:
    """Refuses where the dump program would end well with a part of the database."""
    [(limit, version, name, collation)] = rows(cursor, _SETTINGS)
    if int(limit) != _NO_LIMIT:
        raise ActionError(f"{failure}: the server's sql_select_limit of {limit} would cut tables short; lift it")
    is_mariadb = "MariaDB" in version
    if missing := missing_privileges(cursor, name, is_mariadb):
        raise lacking(failure, missing)
    if not (tables := rows(cursor, _TABLES)):
        raise ActionError(NO_TABLES)
    if loose := [table for table, _, has_transactions in tables if has_transactions != "YES"]:
        print(f"warning: these tables have no transactions, so they are outside the snapshot: {', '.join(loose)}")
    if floats := [column for (column,) in rows(cursor, _FLOATS)]:
        print(f"warning: the copy has only six digits of these FLOAT columns; make them DOUBLE: {', '.join(floats)}")
    return _Database(is_mariadb, collation, has_history=any(kind == "SYSTEM VERSIONED" for _, kind, _ in tables))


def _program(is_mariadb: bool) -> str:
    """Each maker's program spoils a copy of the other's server, and MariaDB's often has MySQL's name."""
    for program in filter(None, map(on_path, ("mariadb-dump", "mysqldump"))):
        version = subprocess.run([program, "--no-defaults", "--version"], capture_output=True, check=False).stdout
        if (b"MariaDB" in version) == is_mariadb:
            return program
    raise missing_tool("mariadb-dump for a MariaDB server" if is_mariadb else "MySQL's own mysqldump, not MariaDB's")


def _login_options(address: Address) -> list[str]:
    values = {"user": address.user, "ssl-ca": address.ssl_ca, "ssl-cert": address.ssl_cert, "ssl-key": address.ssl_key}
    if address.unix_socket:
        values |= {"protocol": "socket", "host": "localhost", "socket": address.unix_socket}
    else:  # Else it would take `localhost` for the default socket, which may be another server's.
        values |= {"protocol": "tcp", "host": address.host, "port": str(address.port)}
    return [f"--{name}={value}" for name, value in values.items() if value]


def _mariadb_options(address: Address, database: _Database) -> list[str]:
    options = ["--dump-history"] if database.has_history else []  # Before 10.11 the program does not know it.
    if address.ssl_ca:
        if not address.ssl_verify_identity:  # Its one switch for the name is also what makes it insist on TLS.
            raise ActionError("mariadb-dump cannot verify a certificate without its name; remove ssl_verify_identity")
        options.append("--ssl-verify-server-cert")
    return options


def _mysql_options(address: Address) -> list[str]:
    options = ["--set-gtid-purged=OFF"]  # Else the copy cannot be restored to the server that it came from.
    if address.ssl_ca:
        options.append(f"--ssl-mode={'VERIFY_IDENTITY' if address.ssl_verify_identity else 'VERIFY_CA'}")
    return options


def _write(lines: Iterator[bytes], collation: str, path: Path) -> None:
    """Makes the dump set the collation of the database that it is restored to, and leave the original's alone."""
    with path.open("wb") as file:
        for line in lines:  # The heading stays first: tools know a dump by it.
            file.write(line)
            if line.isspace():
                break
        file.write(f"ALTER DATABASE COLLATE {quoted(collation)};\n".encode())
        for line in lines:
            switch = _SWITCH_OF_COLLATION.fullmatch(line)
            file.write(b"ALTER DATABASE" + switch[1] if switch else line)
