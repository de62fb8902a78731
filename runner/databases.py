"""The kinds of database that `sql` and `backup` work on."""

from typing import Literal

from .errors import UsageError
from .installation import database_target, is_postgres

Kind = Literal["sqlite", "postgres", "mysql"]
FORMS = "the path of a SQLite file, or a postgresql:// or mysql:// URL"


def kind_of(target: str) -> Kind | None:
    if is_postgres(target):
        return "postgres"
    if target.startswith("mysql://"):
        return "mysql"
    try:
        database_target(target, "")
    except UsageError:
        return None
    return "sqlite"
