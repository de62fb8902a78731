"""`backup` of PostgreSQL, with pg_dump."""

from pathlib import Path

from ... import postgres_client
from ...errors import ActionError
from .copying import NO_TABLES, find_tool, run_tool

SUFFIX = ".dump"
_ANY_TABLE = "SELECT 1 FROM pg_tables WHERE schemaname !~ '^(pg_|information_schema$)' LIMIT 1"


def copy_and_check(source: str, path: Path) -> None:
    psycopg = postgres_client.driver()
    dump, restore = find_tool("pg_dump"), find_tool("pg_restore")
    failure = f"cannot back up {postgres_client.describe(source)}"
    try:
        with postgres_client.connect(source) as connection:
            if not connection.execute(_ANY_TABLE).fetchone():
                raise ActionError(NO_TABLES)
    except psycopg.Error as error:
        raise ActionError(f"{failure}: {postgres_client.explain(error, source)}") from None
    settings: dict[str, str] = psycopg.conninfo.conninfo_to_dict(source)
    if "sslpassword" in settings:  # libpq has no variable for it.
        raise ActionError("pg_dump would show `sslpassword` in its command line; move it to a service file")
    login = {"PGPASSWORD": settings.pop("password")} if "password" in settings else {}
    target = psycopg.conninfo.make_conninfo(**settings)
    run_tool([dump, "--format=custom", "--no-password", f"--file={path}", f"--dbname={target}"], failure, login)
    # Turning it into SQL reads and unpacks every row, where --list would read only the table of contents.
    run_tool([restore, "--file=-", str(path)], "the copy cannot be read back")
