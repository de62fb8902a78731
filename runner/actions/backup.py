"""`backup`: a checked snapshot of a SQLite database."""

from ..errors import ActionError
from ..installation import is_postgres
from ..model import Action
from .base import Context, Launch, own_program
from .sql import database_target

DEFAULT_TIMEOUT: int | None = None


def prepare(action: Action, context: Context) -> Launch:
    source = database_target(action, context)
    if is_postgres(source):
        raise ActionError("`backup` copies SQLite files; for PostgreSQL, `run` pg_dump")
    request = {
        "source": source,
        "folder": context.path(action.spec["to"]),
        # No name has a + in it, so one job's prefix is never another's.
        "prefix": f"{action.spec['database']}+{context.job.name}+",
        "keep": action.spec.get("keep"),
    }
    return own_program("copy_database", request, context)
