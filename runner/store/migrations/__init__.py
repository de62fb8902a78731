"""One module for each version of the tables. One that has been released never changes."""

from collections.abc import Sequence
from importlib import import_module

from ..database import VERSION_TABLE, VERSIONS, Database
from ..tables import TABLES, VIEWS
from .builders import builder_for

_LONGEST_STATEMENT = 1800


def migrate(db: Database, versions: Sequence[str] = VERSIONS) -> None:
    """In one transaction and under one lock, so that it is safe when many runners start together."""
    builder = builder_for(db)
    usual, db.longest_statement = db.longest_statement, _LONGEST_STATEMENT
    with builder.alone():
        if not db.applied_versions():
            db.refuse_foreign([VERSION_TABLE, *TABLES, *VIEWS])
            db.was_created = True
        builder.apply({version: import_module(f"{__name__}.v{version}").apply for version in versions})
    db.longest_statement = usual
