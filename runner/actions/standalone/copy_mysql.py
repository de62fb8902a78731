"""`backup` of MySQL and MariaDB, with their dump program."""

import os
import subprocess
from pathlib import Path

from ... import mysql_client
from ...errors import ActionError
from ...mysql_client import Address
from .copying import NO_TABLES, find_tool, run_tool

SUFFIX = ".sql"
_TABLES = """
    SELECT t.table_name, e.transactions FROM information_schema.tables AS t
    LEFT JOIN information_schema.engines AS e ON e.engine = t.engine
    WHERE t.table_schema = DATABASE() AND t.table_type NOT IN ('VIEW', 'SEQUENCE') ORDER BY 1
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
_LAST_LINE = b"-- Dump completed"


def copy_and_check(source: str, path: Path) -> None:
    address = mysql_client.read_url(source)
    if not address.database:
        raise ActionError("the URL names no database; end it with /NAME")
    is_mariadb = "MariaDB" in _look_over(address)
    program = find_tool("mariadb-dump", "mysqldump") if is_mariadb else find_tool("mysqldump", "mariadb-dump")
    command = [program, *_OPTIONS, *_connection_options(address, program), f"--result-file={path}"]
    login = {"MYSQL_PWD": os.fsdecode(address.password)}
    run_tool([*command, "--", address.database], f"cannot back up {address}", login)
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 200))
        if not file.read().rstrip().rpartition(b"\n")[2].startswith(_LAST_LINE):
            raise ActionError("the copy is cut short: it lacks the line with which a whole dump ends")


def _look_over(address: Address) -> str:
    """Returns the server's version."""
    with mysql_client.connect(address) as connection:
        cursor = connection.cursor()
        try:
            cursor.execute(_TABLES)
        except connection.Error as error:
            raise ActionError(f"cannot back up {address}: {mysql_client.explain(error)}") from None
        if not (tables := cursor.fetchall()):
            raise ActionError(NO_TABLES)
        if loose := [name for name, has_transactions in tables if has_transactions != "YES"]:
            print(f"warning: these tables have no transactions, so they are outside the snapshot: {', '.join(loose)}")
        return str(connection.get_server_info())


def _connection_options(address: Address, program: str) -> list[str]:
    values = {"user": address.user, "ssl-ca": address.ssl_ca, "ssl-cert": address.ssl_cert, "ssl-key": address.ssl_key}
    if address.unix_socket:
        values |= {"protocol": "socket", "host": "localhost", "socket": address.unix_socket}
    else:  # Else it would take `localhost` for the default socket, which may be another server's.
        values |= {"protocol": "tcp", "host": address.host, "port": str(address.port)}
    options = [f"--{name}={value}" for name, value in values.items() if value]
    # MariaDB's program is often installed under MySQL's name.
    if b"MariaDB" in subprocess.run([program, "--no-defaults", "--version"], capture_output=True, check=False).stdout:
        return [*options, "--ssl-verify-server-cert"] if address.ssl_ca else options
    options.append("--set-gtid-purged=OFF")  # Else the copy cannot be restored to the server that it came from.
    return [*options, "--ssl-mode=VERIFY_IDENTITY"] if address.ssl_ca else options
