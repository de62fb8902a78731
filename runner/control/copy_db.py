"""Moves an installation to another database."""

from .. import statuses
from ..errors import BlockedError, UsageError
from ..session import Session
from ..store import copying, create_database, files, jobs, messages, runs
from .apply import apply_edits
from .control import set_status
from .recover import recover


def transfer(session: Session, target: str) -> tuple[str, dict[str, int]]:
    """Returns the new database's name, and the rows copied from each table."""
    source, host = session.db, session.installation.host
    if target == session.installation.db:
        raise UsageError("--to names the database that is in use")
    recover(session)
    destination = create_database(target)
    # The old database stays locked throughout, so that no slot can start after it has been copied as due.
    with destination, source.transaction(exclusive=True):
        if running := runs.running(source):
            names = ", ".join(run["job_name"] for run in running)
            raise BlockedError(f"nothing was copied, since these are running: {names}; try again when they have ended")
        apply_edits(session)
        with destination.transaction(exclusive=True):
            if not copying.is_empty(destination):
                raise UsageError(f"{destination.name} has jobs or runs already, so nothing was copied")
            copied = copying.copy_tables(source, destination)
            if seen := files.of_host(source, host):
                files.save_for_host(destination, host, {name: seen[name] for name in seen if name != "host"})
        for record in jobs.records(source):
            if record["seen_status"] == statuses.ACTIVE:
                set_status(session, record, statuses.PAUSED, f"moved to {destination.name}")
        apply_edits(session, session.installation.user)
        messages.clear(source)
    return destination.name, copied
