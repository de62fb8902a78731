"""Connecting to MySQL and MariaDB, for `sql` and `backup` actions, without showing the password."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote, unquote_to_bytes, urlsplit

from ..errors import ActionError
from ..text import one_line

if TYPE_CHECKING:
    from pymysql import Connection
    from pymysql.cursors import Cursor

_OPTIONS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_identity")
_CONNECT_TIMEOUT = 5
_OTHER_NAME = "; if MySQL made the certificate for itself, add ssl_verify_identity=false to the URL"


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    user: str | None
    password: bytes = field(repr=False)
    database: str | None
    unix_socket: str | None = None
    ssl_ca: str | None = None
    ssl_cert: str | None = None
    ssl_key: str | None = None
    ssl_verify_identity: bool = True  # Whether, given a CA, the certificate must also bear the host's name.

    def __str__(self) -> str:
        return f"mysql://{f'{self.user}@' if self.user else ''}{self.host}:{self.port}/{self.database or ''}"


def read_url(url: str) -> Address:
    """Its errors repeat no part of the URL: in one that is malformed, any part may be the password."""
    try:
        parts = urlsplit(url)
        port = parts.port or 3306
        if "@" in parts.path + parts.query or "#" in url:
            raise ValueError
    except ValueError:
        raise ActionError("the URL is not valid; percent-encode its password and check its port") from None
    pairs = [pair.partition("=") for pair in parts.query.split("&") if pair]
    options = {name: unquote(value) for name, _, value in pairs}
    if not options.keys() <= set(_OPTIONS) or not all(options.values()):
        raise ActionError(f"a mysql:// URL takes only the options {', '.join(_OPTIONS)}, each with a value")
    if "ssl_verify_identity" in options and "ssl_ca" not in options:
        raise ActionError("ssl_verify_identity needs ssl_ca, without which nothing is verified")
    if (identity := options.pop("ssl_verify_identity", "true")) not in ("true", "false"):
        raise ActionError("ssl_verify_identity must be true or false")
    user, database = unquote(parts.username or ""), unquote(parts.path[1:])
    password = unquote_to_bytes(parts.password or "")
    host = parts.hostname or "localhost"
    return Address(
        host, port, user or None, password, database or None, **options, ssl_verify_identity=identity == "true"
    )


def require_driver() -> None:
    try:
        import pymysql  # noqa: F401
    except ImportError:
        raise ActionError(
            "MySQL needs PyMySQL: install duebook with its extra `mysql`, as in pip install '.[mysql]'"
        ) from None


def connect(address: Address) -> "Connection[Cursor]":
    """Each statement commits by itself, and values come back as the server spells them."""
    require_driver()
    import pymysql
    from pymysql.constants import CLIENT

    try:
        return pymysql.connect(
            host=address.host,
            port=address.port,
            user=address.user,
            password=address.password,
            database=address.database,
            unix_socket=address.unix_socket,
            ssl_ca=address.ssl_ca,
            ssl_cert=address.ssl_cert,
            ssl_key=address.ssl_key,
            ssl_verify_cert=bool(address.ssl_ca),
            ssl_verify_identity=bool(address.ssl_ca) and address.ssl_verify_identity,
            connect_timeout=_CONNECT_TIMEOUT,
            charset="utf8mb4",
            autocommit=True,
            conv=dict(pymysql.converters.encoders.items()),
            # An UPDATE counts the rows that it matches, as in the other databases. Statements may follow a body's END.
            client_flag=CLIENT.FOUND_ROWS | CLIENT.MULTI_STATEMENTS,
            program_name="duebook",
        )
    except (pymysql.Error, OSError, RuntimeError) as error:  # The last is for a login that needs another package.
        hint = _OTHER_NAME if "certificate is not valid for" in str(error) else ""
        raise ActionError(f"cannot connect to {address}: {explain(error)}{hint}") from None


def rows(cursor: "Cursor", query: str) -> list[tuple[str, ...]]:
    cursor.execute(query)
    return list(cursor.fetchall())


def quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def explain(error: Exception) -> str:
    match error.args:
        case (int(number), str(text)) if text and not isinstance(error, OSError):
            return one_line(f"{text} (error {number})")
    return one_line(str(error))
