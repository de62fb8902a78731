"""Failures in a row: when a streak grows or ends, `pause_after`, and who is told."""

from .. import statuses
from ..alerts import notices
from ..book.lateness import dependants
from ..book.outcomes import is_cumulative, needing_attention
from ..model import Job
from ..run import Run
from ..session import Session
from ..store import changes, jobs, slots
from ..store.changes import Change
from ..store.jobs import JobBrief, Streak
from ..store.runs import RunRecord
from ..text import count


def after_run(session: Session, stored: JobBrief, job: Job, record: RunRecord, run: Run) -> None:
    """Inside the transaction that has recorded it in the book."""
    if run.status == statuses.OK:
        _after_success(session, stored, job, record, run)
    elif run.failed:
        _after_failure(session, stored, job, record, run)
    elif run.status == statuses.SKIPPED:
        end_if_settled(session, stored)


def end_if_settled(session: Session, stored: JobBrief) -> None:
    """For when a slot was settled without a success."""
    if stored.streak.slot and not needing_attention(stored.job, slots.open_of(session.db, stored.key)):
        jobs.save_streak(session.db, stored.key, Streak())


def _after_success(session: Session, stored: JobBrief, job: Job, record: RunRecord, run: Run) -> None:
    streak = stored.streak
    if streak.failures:
        still_open = needing_attention(job, slots.open_of(session.db, stored.key))
        # Neither an extra run nor mending one slot says anything about a later slot that has failed.
        is_for_the_present = record.slot is not None or (is_cumulative(job) and not run.params)
        if (
            not streak.slot
            or not still_open
            or (is_for_the_present and (run.scheduled_at or streak.slot) >= streak.slot)
        ):
            if streak.told_at:
                notices.recovered(session, job, run, streak.failures, still_open)
            streak = Streak()
    # Filling in the past or the future, or other params, says nothing of how far the present has been dealt with.
    is_filling_in = run.params or run.trigger == "backfill" or (run.trigger == "manual" and record.slot is not None)
    jobs.save_streak(session.db, stored.key, streak, None if is_filling_in else run.started_at)


def _after_failure(session: Session, stored: JobBrief, job: Job, record: RunRecord, run: Run) -> None:
    key, streak, now = stored.key, stored.streak, session.clock.now()
    failures = streak.failures + 1
    reason = f"paused itself after {count(failures, 'failure')} in a row (run {run.run_id})"
    paused = bool(job.pause_after and failures >= job.pause_after and jobs.pause_itself(session.db, key, reason))
    if paused:
        status = Change("set", "status", statuses.ACTIVE, statuses.PAUSED)
        logged = [(key, job.name, change) for change in (status, Change("set", "disabled_reason", None, reason))]
        changes.log(session.db, logged, now, "pause_after")
        slots.wake(session.db, [key, *stored.needed_by])
        session.warn(f"{job.name} {reason}; `duebook resume {job.name}` lets it run again")
    is_told = notices.failed(session, job, run, failures, streak.told_at, paused, dependants(session.db, stored))
    latest = max(filter(None, [streak.slot, run.scheduled_at if record.slot else None]), default=None)
    jobs.save_streak(session.db, key, Streak(failures, latest, now if is_told else streak.told_at))
