"""Records how a run ended, and what follows from it: the failure streak, `pause_after` and notifications."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from .. import statuses
from ..alerts import notices
from ..clock import from_stored
from ..model import Job
from ..process.output import last_lines
from ..records import Run
from ..session import Session
from ..store import jobs, pruning, runs
from ..store.database import Database, Row
from ..store.jobs import Change
from ..supervisor.protocol import Attempt, Result
from ..text import count


def save_attempts(db: Database, run_id: int, attempts: Iterable[Attempt]) -> None:
    for attempt in attempts:
        # What is not known yet must not wipe what was saved before, such as the output so far.
        row: Row = {name: value for name, value in attempt.items() if value is not None}
        times: Row = {name: from_stored(row[name]) for name in ("started_at", "finished_at") if name in row}
        runs.save_attempt(db, {"run_id": run_id, **row, **times})


def record_result(session: Session, row: Row, job: Job | None, attempts: Sequence[Attempt], result: Result) -> Run:
    """Inside a transaction. Returns the run as the table has it, where an earlier result stands."""
    db, run_id = session.db, row["run_id"]
    ending = {
        "status": result["status"],
        "message": result["message"],
        "finished_at": from_stored(result["finished_at"]),
    }
    run = Run.from_row(row | ending)
    if not runs.finish(db, run_id, ending):
        return _keep_late_result(session, row, run, attempts)
    save_attempts(db, run_id, attempts)
    if not run.ended_well:
        runs.close_attempts(db, run_id, {"status": run.status, "finished_at": run.finished_at})
    key = row["job_schedule_key"]
    pruning.reconsider_spared(db, key)
    if job and run.status == statuses.OK:
        _after_success(session, key, job, run)
    elif job and run.failed and (streak := jobs.streak(db, key)):  # Its row may have been deleted meanwhile.
        _after_failure(session, key, streak, job, run, run.scheduled_at if row["rhythm"] else None)
    return run


def _after_success(session: Session, key: str, job: Job, run: Run) -> None:
    # Filling in the past says nothing about how far the present has been dealt with.
    changes: Row = {} if run.trigger == "backfill" else {"last_success_at": run.started_at}
    is_for_the_past = run.trigger in ("retry", "backfill")
    streak = (jobs.streak(session.db, key) if job.notify or is_for_the_past else None) or {}
    failed_slot = from_stored(streak["failed_slot"]) if streak else None
    # Nor does mending one slot say anything about a later one that has failed.
    if not (is_for_the_past and failed_slot and run.scheduled_at and run.scheduled_at < failed_slot):
        changes |= {"failures": 0, "failed_slot": None, "notified_at": None}
        if streak.get("notified_at"):
            notices.recovered(session, job, run, streak["failures"])
    if changes:
        jobs.update_record(session.db, key, changes)


def _after_failure(session: Session, key: str, streak: Row, job: Job, run: Run, slot: datetime | None) -> None:
    """`slot` is None for a run by hand, which is for none."""
    failures, now = streak["failures"] + 1, session.clock.now()
    reason = f"paused itself after {count(failures, 'failure')} in a row (run {run.run_id})"
    paused = bool(job.pause_after and failures >= job.pause_after and jobs.pause_itself(session.db, key, reason))
    if paused:
        status = Change("set", "status", statuses.ACTIVE, statuses.PAUSED)
        changes = [(key, job.name, change) for change in (status, Change("set", "disabled_reason", None, reason))]
        jobs.log_changes(session.db, changes, now, "pause_after")
        session.warn(f"{job.name} {reason}; `duebook resume {job.name}` lets it run again")
    told = notices.failed(session, job, run, failures, from_stored(streak["notified_at"]), paused)
    failed_slot = max(filter(None, [from_stored(streak["failed_slot"]), slot]), default=None)
    jobs.update_record(
        session.db, key, {"failures": failures, "failed_slot": failed_slot} | ({"notified_at": now} if told else {})
    )


def _keep_late_result(session: Session, row: Row, run: Run, attempts: Sequence[Attempt]) -> Run:
    stored = runs.get(session.db, run.run_id)
    standing = Run.from_row(stored) if stored else run
    # Equal when this very result was committed and the server's reply was lost.
    if (standing.status, standing.finished_at) != (run.status, run.finished_at):
        output = next((attempt["output"] for attempt in reversed(attempts) if attempt["output"]), "")
        late = "\n".join([f"{run.status}: {run.message}", *last_lines(output, 20)]).strip()
        change = Change("late result", f"run {run.run_id}", standing.status, late)
        jobs.log_changes(session.db, [(row["job_schedule_key"], run.job, change)], session.clock.now(), str(run.host))
        session.warn(
            f"{run.job}: run {run.run_id} ended {run.status}, but had been closed as {standing.status} already; "
            "its result is kept in job_change"
        )
    return standing
