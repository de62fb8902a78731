"""Ends a job's running run, wherever it runs, and waits until it is recorded."""

import time
from collections.abc import Collection

from .. import statuses
from ..clock import from_stored, monotonic
from ..engine.recover import close_run, file_of, is_local, load_journal, settle_local
from ..errors import BlockedError
from ..folders import run_folder
from ..installation import Installation
from ..process import native, run_file
from ..report.lookup import find_history_key, find_run, is_run_id
from ..run import Run
from ..session import Session
from ..store import history, runs
from ..store.runs import RunRecord
from ..text import show_duration

_LONGEST_WAIT = 90  # Ten seconds for the action, a minute for clean-up, and some to spare.
_SILENT = 5  # A live runner renews each second and records a result at once.
_PAUSE = 0.1


def signal_local_runs(installation: Installation, name: str) -> list[str]:
    """Comes first and needs no database, since that may be locked by the very action that is to be ended."""
    paths = run_file.list_files(installation.run_folder, name)
    for path in paths:
        run_file.ask_to_cancel(path, installation.user)
    return paths


def cancel(session: Session, target: str, force: bool = False, signalled: Collection[str] = ()) -> Run | None:
    """None when the job or run is not running. A run whose file was `signalled` may have ended already."""
    user = session.installation.user
    if not is_run_id(target) and not history.latest_runs(session.db, find_history_key(session, target), 1):
        return None
    record = find_run(session, target)
    if record.run.status != statuses.RUNNING:
        return record.run if signalled and record.run.status == statuses.CANCELLED else None
    local = is_local(session, record)
    if local:
        run_folder(session.installation)  # The supervisor looks there, even if someone has removed it.
        run_file.ask_to_cancel(file_of(session, record), user)
    if session.db.shared:
        runs.ask_to_cancel(session.db, record.run_id, f"{user}@{session.installation.host}")
    began = monotonic()
    while current := next((each for each in runs.running(session.db) if each.run_id == record.run_id), None):
        obstacle = _nudge_local(session, current) if local else _remote_obstacle(current)
        if obstacle or monotonic() - began > _LONGEST_WAIT:
            if not force:
                cause = obstacle or "it has not ended yet"
                raise BlockedError(f"run {record.run_id} was asked to stop, but {cause}; --force frees the job anyway")
            journal = load_journal(file_of(session, current)) if local else None
            close_run(session, current, journal, (statuses.CANCELLED, f"cancelled by {user} with --force"))
        time.sleep(_PAUSE)
    return (runs.get(session.db, record.run_id) or record).run


def _nudge_local(session: Session, record: RunRecord) -> str | None:
    """Does what the run's runner or supervisor would, in case they are dead."""
    journal = load_journal(file_of(session, record))
    ending = None
    if journal.is_unsupervised:
        native.end_strays(journal.marks)
        ending = statuses.CANCELLED, f"cancelled by {session.installation.user}; its runner had died"
    if settle_local(session, record, ending) or not journal.result:
        return None
    ended = from_stored(journal.result["finished_at"])
    if ended and (session.clock.real() - ended).total_seconds() > _SILENT:
        return "its runner, which may be frozen, has not recorded its end"
    return None


def _remote_obstacle(record: RunRecord) -> str | None:
    if record.silence <= _SILENT:
        return None
    return f"{record.run.host} has been silent for {show_duration(record.silence)}, and its process may live on"
