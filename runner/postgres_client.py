"""Connecting to PostgreSQL, for duebook's own tables and for `sql` actions, without showing the password."""

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .errors import DatabaseError
from .masking import Masker, passwords_in
from .text import one_line

if TYPE_CHECKING:
    import psycopg

# A server that cannot be reached, or stops answering, is noticed in seconds and not in hours.
_DEFAULTS = {
    "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "5"),
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
    "application_name": "duebook",
    "client_encoding": "UTF8",
}
# After a login or a port, a slash begins the database's name and cannot be part of a password.
_UP_TO_OPTIONS = re.compile(r"\w+://(?:[^/@]*@[^/@]*|[^/@]*:[0-9]+)/[^?@]*(?=\?\w+=)")


def driver() -> Any:
    try:
        import psycopg
    except ImportError:
        raise DatabaseError(
            "PostgreSQL needs psycopg: install duebook with its extra `postgres`, as in pip install '.[postgres]'"
        ) from None
    return psycopg


def connect(url: str, fallbacks: Mapping[str, str] | None = None, **options: Any) -> "psycopg.Connection[Any]":
    library = driver()
    # libpq would take part of such a password for the host or database, and name it in its error.
    login, _, _ = url.partition("://")[2].partition("?")[0].rpartition("@")
    if "@" in login or "/" in login:
        raise library.OperationalError("write @ as %40 and / as %2F in the URL's user name and password")
    try:
        given = library.conninfo.conninfo_to_dict(url)
    except library.Error:
        raise library.OperationalError(
            "the URL is not valid; percent-encode its password and check its ?options"
        ) from None
    connection: psycopg.Connection[Any] = library.connect(
        autocommit=True, **{**_DEFAULTS, **(fallbacks or {}), **given}, **options
    )
    return connection


def describe(url: str) -> str:
    """The URL without its password and options."""
    if plain := _UP_TO_OPTIONS.match(url):  # Else an @ in an option would pass for the end of a password.
        url = plain[0]
    return re.split("[?&]", re.sub(r"(://[^:/@]*):.*@", r"\1@", url, flags=re.DOTALL))[0]


def explain(error: Exception, url: str) -> str:
    return one_line(Masker(passwords_in(url)).mask(str(error)))
