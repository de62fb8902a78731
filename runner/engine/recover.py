"""Closes runs whose runner is gone, once nothing of them can still be at work."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field

from .. import statuses
from ..actions.digests import declares_same
from ..alerts import notices
from ..attempt import Attempt
from ..causes import why_stuck
from ..clock import Clock, monotonic, to_text
from ..errors import DatabaseFullError
from ..keeper import Keeper
from ..model import Job
from ..process import native
from ..process.marks import Marks
from ..process.run_file import RunFile, list_files, name_of, read_journal
from ..run import Run
from ..session import Session
from ..store import jobs, runs
from ..store.runs import LEASE, RunRecord
from ..supervisor.protocol import Event, Result
from ..text import show_duration
from .results import note_unreached, record_result, without_output


@dataclass
class Journal:
    """What a run's file says, for when its runner or supervisor cannot."""

    marks: Marks  # Of the last process that was started.
    attempts: dict[tuple[int, int], Attempt] = field(default_factory=dict)
    result: Result | None = None
    failure: str | None = None

    @property
    def is_unsupervised(self) -> bool:
        """Whether an action's processes live on though their supervisor is dead."""
        is_orphaned = self.result is None and self.marks.owner is not None and not native.is_owner_alive(self.marks)
        return is_orphaned and bool(native.find_strays(self.marks))


def load_journal(path: str) -> Journal:
    journal = Journal(Marks(f"{name_of(path)}/"))
    events: list[Event] = read_journal(path)
    for event in events:
        for attempt in event.get("attempts", ()):
            journal.attempts[attempt["order"], attempt["attempt"]] = attempt
            if attempt["started_at"] and not attempt["finished_at"]:
                # Its process may exist though the supervisor died before it could note the pid.
                journal.marks = Marks(f"{name_of(path)}/{attempt['order']}/{attempt['attempt']}/")
        if "process" in event:
            journal.marks = Marks(*event["process"])
        journal.result = event.get("result", journal.result)
        journal.failure = event.get("failure", journal.failure)
    return journal


# A file with no run is left by a runner that died between creating it and committing the claim.
_STALE_AFTER = 600
# When a runner and its action are killed together, the supervisor needs a moment to write its journal and let go.
_WINDING_UP = 0.7


def recover(session: Session) -> list[tuple[Run, Job | None]]:
    """Returns the runs that it closed."""
    closed = []
    running = runs.running(session.db)
    patience_ends = monotonic() + _WINDING_UP
    for record in running:
        run = settle_local(session, record) if is_local(session, record) else _take_over(session, record)
        while (
            not run
            and monotonic() < patience_ends
            and is_local(session, record)
            and native.has_died(record.runner_marks)
        ):
            time.sleep(_WINDING_UP / 10)
            run = settle_local(session, record)
        if run:
            closed.append((run, job_of(session, record)))
        else:
            _report_if_stuck(session, record)
    _sweep(session, {os.path.basename(record.lock_file or "") for record in running})
    return closed


def is_local(session: Session, record: RunRecord) -> bool:
    return not session.db.shared or record.run.host == session.installation.host


def file_of(session: Session, record: RunRecord) -> str:
    """Containers may see a SQLite database's folder under different paths."""
    path = record.lock_file or f"run-{record.run_id}"
    return path if session.db.shared else os.path.join(session.installation.run_folder, os.path.basename(path))


def job_of(session: Session, record: RunRecord) -> Job | None:
    return stored.job if (stored := jobs.get(session.db, record.job_key)) else None


def settle_local(session: Session, record: RunRecord, ending: tuple[str, str] | None = None) -> Run | None:
    """None while the run is alive. `ending` is the status and message for a run that left no result."""
    path = file_of(session, record)
    if record.lock_file and not os.path.exists(path):
        # Someone removed the lock, or another machine or container has this host's name.
        is_renewed = session.db.shared and record.silence < LEASE
        if is_renewed or native.is_owner_alive(record.runner_marks):
            return None
    journal = load_journal(path)
    if journal.marks.deadline and monotonic() > journal.marks.deadline and journal.is_unsupervised:
        native.end_strays(journal.marks)
    try:
        file = RunFile.seize(path)
        if file is None:
            return None
    except FileNotFoundError:
        file = None
    except OSError as error:
        session.warn(f"cannot tell whether run {record.run_id} is alive: {path}: {error.strerror}")
        return None
    try:
        journal = load_journal(path)
        # A program may close the lock that it inherited, as ssh and Python's subprocess do.
        if journal.result is None and native.find_strays(journal.marks):
            return None
        run = close_run(session, record, journal, ending or (statuses.CRASHED, crash_message(journal, "the runner")))
        if file:
            file.remove()
            file = None
        return run
    finally:
        if file:
            file.close()


def crash_message(journal: Journal, who: str) -> str:
    cause = f"{who} died ({journal.failure})" if journal.failure else f"{who} died"
    started = [attempt for attempt in journal.attempts.values() if attempt["started_at"]]
    return f"{cause} during {started[-1]['name']}, whose work may be half done" if started else cause


def close_run(session: Session, record: RunRecord, journal: Journal | None, ending: tuple[str, str]) -> Run | None:
    """Records the journal's result, or else `ending`. None when someone else has closed or renewed the run."""
    reported = list(journal.attempts.values()) if journal else []
    try:
        return _close(session, record, journal, reported, ending)
    except DatabaseFullError:
        return _close(session, record, journal, list(map(without_output, reported)), ending)


def _close(
    session: Session, record: RunRecord, journal: Journal | None, attempts: list[Attempt], ending: tuple[str, str]
) -> Run | None:
    with (keeper := Keeper(session)).transaction():
        current = runs.lock_if_running(session.db, record)
        if current is None or (journal is None and current.renewed_at != record.renewed_at):
            return None
        job = job_of(session, record)
        result: Result = {"status": ending[0], "message": ending[1], "finished_at": to_text(session.clock.real())}
        run, _ = record_result(session, keeper, record, job, attempts, (journal and journal.result) or result)
        if job and declares_same(job, record.action_digests):
            note_unreached(session, run, job, "not reached" if journal else "not reported by its host")
        return run


def _take_over(session: Session, record: RunRecord) -> Run | None:
    if not record.takeover or record.silence <= record.takeover:
        return None
    message = (
        f"{record.run.host} was silent for {show_duration(record.silence)}, and {session.installation.host} took over"
    )
    return close_run(session, record, None, (statuses.CRASHED, message))


def _report_if_stuck(session: Session, record: RunRecord) -> None:
    if record.is_reported_stuck or not (stored := jobs.get(session.db, record.job_key)):
        return
    if cause := why_stuck(record, stored.next_run_time, session.clock.now()):
        with session.db.transaction():
            if runs.mark_reported_stuck(session.db, record.run_id):
                session.warn(f"{record.run.job} is stuck: {cause}")
                notices.stuck(session, stored.job or Job(stored.name), record.run, cause)


def _sweep(session: Session, in_use: set[str]) -> None:
    old = Clock().real().timestamp() - _STALE_AFTER
    for path in list_files(session.installation.run_folder):
        with suppress(OSError):
            if os.path.basename(path) not in in_use and os.stat(path).st_mtime < old and (file := RunFile.seize(path)):
                file.remove()
