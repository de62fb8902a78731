"""Records how a run ended, and what follows from it: the failure streak, `pause_after` and notifications."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from .. import statuses
from ..alerts import notices
from ..clock import from_stored
from ..model import Job
from ..process.output import last_lines
from ..run import Attempt, Run
from ..session import Session
from ..store import attempts, changes, jobs, pruning, runs
from ..store.changes import Change
from ..store.jobs import Streak
from ..store.runs import RunRecord
from ..supervisor.protocol import Result
from ..text import count


def record_result(
    session: Session, record: RunRecord, job: Job | None, reported: Sequence[Attempt], result: Result
) -> Run:
    """Inside a transaction. Returns the run as the table has it, where an earlier result stands."""
    db, key = session.db, record.job_key
    finished_at = from_stored(result["finished_at"])
    run = replace(record.run, status=result["status"], message=result["message"], finished_at=finished_at)
    if not runs.finish(db, run):
        return _keep_late_result(session, key, run, reported)
    attempts.save(db, run.run_id, reported)
    if not run.ended_well:
        attempts.close(db, run)
    pruning.reconsider_spared(db, key)
    if job and (stored := jobs.get(db, key)):  # Its row may have been deleted meanwhile.
        if run.status == statuses.OK:
            _after_success(session, key, stored.streak, job, run)
        elif run.failed:
            _after_failure(session, key, stored.streak, job, run, run.scheduled_at if record.schedule_id else None)
    return run


def note_unreached(session: Session, run: Run, job: Job, message: str) -> None:
    reached = max((each.order for each in attempts.of_run(session.db, run.run_id, with_output=False)), default=-1)
    rest: list[Attempt] = [
        {
            "order": order,
            "attempt": 1,
            "name": action.label(order),
            "command": action.command,
            "started_at": None,
            "finished_at": None,
            "status": statuses.SKIPPED,
            "exit_code": None,
            "message": message,
            "output": None,
        }
        for order, action in enumerate(job.actions)
        if order > reached
    ]
    attempts.save(session.db, run.run_id, rest)


def _after_success(session: Session, key: str, streak: Streak, job: Job, run: Run) -> None:
    is_for_the_past = run.trigger in ("retry", "backfill")
    # Mending one slot says nothing about a later one that has failed.
    if not (is_for_the_past and streak.slot and run.scheduled_at and run.scheduled_at < streak.slot):
        if streak.told_at:
            notices.recovered(session, job, run, streak.failures)
        streak = Streak()
    # Nor does filling in the past say how far the present has been dealt with.
    jobs.save_streak(session.db, key, streak, None if run.trigger == "backfill" else run.started_at)


def _after_failure(session: Session, key: str, streak: Streak, job: Job, run: Run, slot: datetime | None) -> None:
    """`slot` is None for a run by hand, which is for none."""
    failures, now = streak.failures + 1, session.clock.now()
    reason = f"paused itself after {count(failures, 'failure')} in a row (run {run.run_id})"
    paused = bool(job.pause_after and failures >= job.pause_after and jobs.pause_itself(session.db, key, reason))
    if paused:
        status = Change("set", "status", statuses.ACTIVE, statuses.PAUSED)
        logged = [(key, job.name, change) for change in (status, Change("set", "disabled_reason", None, reason))]
        changes.log(session.db, logged, now, "pause_after")
        session.warn(f"{job.name} {reason}; `duebook resume {job.name}` lets it run again")
    is_told = notices.failed(session, job, run, failures, streak.told_at, paused)
    latest = max(filter(None, [streak.slot, slot]), default=None)
    jobs.save_streak(session.db, key, Streak(failures, latest, now if is_told else streak.told_at))


def _keep_late_result(session: Session, key: str, run: Run, reported: Sequence[Attempt]) -> Run:
    standing = stored.run if (stored := runs.get(session.db, run.run_id)) else run
    # Equal when this very result was committed and the server's reply was lost.
    if (standing.status, standing.finished_at) != (run.status, run.finished_at):
        output = next((attempt["output"] for attempt in reversed(reported) if attempt["output"]), "")
        late = "\n".join([f"{run.status}: {run.message}", *last_lines(output, 20)]).strip()
        change = Change("late result", f"run {run.run_id}", standing.status, late)
        changes.log(session.db, [(key, run.job, change)], session.clock.now(), str(run.host))
        session.warn(
            f"{run.job}: run {run.run_id} ended {run.status}, but had been closed as {standing.status} already; "
            "its result is kept in job_change"
        )
    return standing
