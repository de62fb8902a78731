"""Closes runs whose runner is gone, once nothing of them can still be at work."""

import json
import os
import time
from contextlib import suppress

from .. import statuses
from ..alerts import notices
from ..clock import Clock, monotonic, to_text
from ..health import LEASE, silence, why_stuck
from ..model import Job
from ..process import native
from ..process.marks import Marks
from ..process.run_file import RunFile, list_files
from ..records import Run
from ..session import Session
from ..store import jobs, runs
from ..store.database import Row
from ..supervisor.protocol import Result
from ..text import show_duration
from .journal import Journal, load_journal
from .requests import action_digests
from .results import record_result

# A file with no run is left by a runner that died between creating it and committing the claim.
_STALE_AFTER = 600
# When a runner and its action are killed together, the supervisor needs a moment to write its journal and let go.
_WINDING_UP = 0.7


def recover(session: Session) -> list[tuple[Run, Job | None]]:
    """Returns the runs that it closed."""
    closed = []
    running = runs.running(session.db)
    patience_ends = monotonic() + _WINDING_UP
    for row in running:
        run = settle_local(session, row) if is_local(session, row) else _take_over(session, row)
        while not run and monotonic() < patience_ends and is_local(session, row) and _has_lost_its_runner(row):
            time.sleep(_WINDING_UP / 10)
            run = settle_local(session, row)
        if run:
            closed.append((run, job_of(session, row)))
        else:
            _report_if_stuck(session, row)
    _sweep(session, {os.path.basename(row["lock_file"] or "") for row in running})
    return closed


def is_local(session: Session, row: Row) -> bool:
    return not session.db.shared or row["host"] == session.installation.host


def file_of(session: Session, row: Row) -> str:
    """Containers may see a SQLite database's folder under different paths."""
    path: str = row["lock_file"] or f"run-{row['run_id']}"
    return path if session.db.shared else os.path.join(session.installation.run_folder, os.path.basename(path))


def job_of(session: Session, row: Row) -> Job | None:
    record = jobs.record(session.db, row["job_schedule_key"])
    return Job.from_json(record["definition"]) if record and record["definition"] else None


def settle_local(session: Session, row: Row, ending: tuple[str, str] | None = None) -> Run | None:
    """None while the run is alive. `ending` is the status and message for a run that left no result."""
    path = file_of(session, row)
    if row["lock_file"] and not os.path.exists(path):
        # Someone removed the lock, or another machine or container has this host's name.
        is_renewed = session.db.shared and silence(row) < LEASE
        if is_renewed or native.is_owner_alive(_runner_marks(row)):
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
        session.warn(f"cannot tell whether run {row['run_id']} is alive: {path}: {error.strerror}")
        return None
    try:
        journal = load_journal(path)
        # A program may close the lock that it inherited, as ssh and Python's subprocess do.
        if journal.result is None and native.find_strays(journal.marks):
            return None
        run = close_run(session, row, journal, ending or (statuses.CRASHED, crash_message(journal, "the runner")))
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


def close_run(session: Session, row: Row, journal: Journal | None, ending: tuple[str, str]) -> Run | None:
    """Records the journal's result, or else `ending`. None when someone else has closed or renewed the run."""
    with session.db.transaction():
        current = runs.lock_if_running(session.db, row["run_id"])
        if current is None or (journal is None and current["renewed_at"] != row["renewed_at"]):
            return None
        job = job_of(session, row)
        attempts = list(journal.attempts.values()) if journal else []
        result: Result = {"status": ending[0], "message": ending[1], "finished_at": to_text(session.clock.real())}
        run = record_result(session, row, job, attempts, (journal and journal.result) or result)
        if job and action_digests(job) == row["action_digests"]:
            note_unreached(session, run, job, "not reached" if journal else "not reported by its host")
        return run


def note_unreached(session: Session, run: Run, job: Job, message: str) -> None:
    reached = max((row["order"] for row in runs.attempts(session.db, run.run_id, with_output=False)), default=-1)
    for order, action in list(enumerate(job.actions))[reached + 1 :]:
        row = {"run_id": run.run_id, "order": order, "attempt": 1, "name": action.label(order)}
        runs.save_attempt(session.db, row | {"command": action.command, "status": statuses.SKIPPED, "message": message})


def _runner_marks(row: Row) -> Marks:
    return Marks(*json.loads(row["runner_marks"] or '[""]'))


def _has_lost_its_runner(row: Row) -> bool:
    marks = _runner_marks(row)
    return bool(marks.owner) and marks.machine == native.own_marks("").machine and not native.is_owner_alive(marks)


def _take_over(session: Session, row: Row) -> Run | None:
    if not row["takeover_seconds"] or silence(row) <= row["takeover_seconds"]:
        return None
    message = f"{row['host']} was silent for {show_duration(silence(row))}, and {session.installation.host} took over"
    return close_run(session, row, None, (statuses.CRASHED, message))


def _report_if_stuck(session: Session, row: Row) -> None:
    record = jobs.record(session.db, row["job_schedule_key"])
    if (
        row["is_reported_stuck"]
        or not record
        or not (cause := why_stuck(row, record["cursor_at"], session.clock.now()))
    ):
        return
    with session.db.transaction():
        if runs.mark_reported_stuck(session.db, row["run_id"]):
            session.warn(f"{row['job_name']} is stuck: {cause}")
            notices.stuck(session, Job.from_json(record["definition"]), Run.from_row(row), cause)


def _sweep(session: Session, in_use: set[str]) -> None:
    old = Clock().real().timestamp() - _STALE_AFTER
    for path in list_files(session.installation.run_folder):
        with suppress(OSError):
            if os.path.basename(path) not in in_use and os.stat(path).st_mtime < old and (file := RunFile.seize(path)):
                file.remove()
