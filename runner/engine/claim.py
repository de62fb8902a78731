"""Claims a run: rechecks the job, moves the cursor and writes the RUNNING row, all in the caller's transaction."""

import os
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from .. import statuses
from ..book.turn import Held, switched_off, why_held
from ..clock import iso, show, uptime
from ..errors import ClaimError, UsageError
from ..model import Job
from ..process import native
from ..process.run_file import RunFile, make_folder
from ..run import Run
from ..schedule.identity import schedule_id
from ..session import Session
from ..store import holds, jobs, public, runs
from ..store.jobs import JobRecord, LockedJob
from ..store.runs import RunRecord
from ..supervisor.protocol import Order, Told
from ..text import count, show_duration
from .digests import action_digests
from .triggers import Decision, Request

LEASE_SHARE = 2 / 3  # The part of `takeover` after which a runner that cannot renew ends its action.


@dataclass(frozen=True)
class Claim:
    request: Request
    job: Job
    record: RunRecord
    file: RunFile
    order: Order
    is_still_due: bool

    @property
    def run_id(self) -> int:
        return self.record.run_id


class Passed(Enum):
    NOT_DUE = auto()  # Usually because another runner has taken it.
    NOTHING_TO_RUN = auto()
    EDITED = auto()  # Its rows have changed since the sync.


def claim(session: Session, request: Request) -> Claim | Held | Passed | Run:
    """A Run is the SKIPPED row of a slot that came too late."""
    db, now, host = session.db, session.clock.now(), session.installation.host
    is_scheduled = request.trigger == "schedule"
    locked = jobs.lock(db, request.key, now if is_scheduled else None)
    if locked is None:
        return Passed.NOT_DUE
    if locked.is_edited:
        return Passed.EDITED
    record = locked.record
    job = record.job if is_scheduled else runnable_job(record, host)
    if job is None:
        session.warn(f"{record.name} was not run: {record.fault}")
        return Passed.NOTHING_TO_RUN
    if is_scheduled and not (record.is_runnable and job.allows_host(host)):
        return Passed.NOTHING_TO_RUN
    if held := why_held(locked.running_id, runs.holding_lock(db, job.lock) if job.lock else None):
        if is_scheduled and held.by_run:
            holds.note(db, record.key, held.by_run, held.reason, record.cursor.at or now, now)
        return held
    try:
        decision = request.decide(session, record, job, now)
    except (ArithmeticError, ValueError) as error:
        raise ClaimError(f"{job.name} was not run, since its slot cannot be worked out: {error!r}") from None
    if decision.slot is None:
        if decision.cursor:
            jobs.move_cursor(db, record.key, decision.cursor, now)
            if record.cursor.by_hand:
                session.warn(f"{job.name} was not run: the slot that next_run_time was set to has run already")
        return Passed.NOTHING_TO_RUN
    new = _new_run(session, request, record, job, decision, now)
    if decision.is_too_late:
        return _skip(session, job, new, decision, now)
    return _start(session, request, locked, job, new, decision, now)


def runnable_job(record: JobRecord, host: str) -> Job:
    """For a run that someone asks for. Raises UsageError with why it cannot be."""
    name, job = record.name, record.job
    if record.is_removed:
        raise UsageError(f"{name} is REMOVED: the file no longer declares it")
    if record.fault or job is None:
        raise UsageError(f"{name} is INVALID: {record.fault}")
    if not job.actions:
        raise UsageError(f"{name} has no actions yet")
    if not job.allows_host(host):
        raise UsageError(f"{name} runs only on {', '.join(job.hosts)}, and this is {host}")
    return job


def told_about(run: RunRecord, job: Job, last_success_at: datetime | None) -> Told:
    assert run.run.scheduled_at and run.claimed_at
    zone_name = job.schedule.timezone
    scheduled_at = iso(run.run.scheduled_at, zone_name)
    return {
        "job": job.name,
        "run_id": run.run_id,
        "scheduled_at": scheduled_at,
        "scheduled_date": scheduled_at[:10],
        "run_date": iso(run.claimed_at, zone_name)[:10],
        "last_success_at": iso(last_success_at, zone_name) if last_success_at else None,
    }


def _new_run(
    session: Session, request: Request, record: JobRecord, job: Job, decision: Decision, now: datetime
) -> RunRecord:
    assert decision.slot
    run = Run(
        run_id=0,  # Not known yet.
        job=job.name,
        trigger=request.trigger,
        status=statuses.RUNNING,
        message="",
        scheduled_at=decision.slot.at,
        missed_slots=decision.passed_over,
        started_at=session.clock.real(),
        finished_at=None,
        run_by=session.installation.user,
        host=session.installation.host,
        timezone=job.schedule.timezone,
    )
    is_for_slot = request.trigger == "schedule" or bool(decision.slot.origins)
    return RunRecord(
        run,
        record.key,
        claimed_at=now,
        due_since=record.cursor.at if decision.cursor else None,
        slot_origin=next(iter(decision.slot.origins), None),
        schedule_id=schedule_id(job.schedule) if is_for_slot else None,
        retry_of=decision.retry_of,
        first_action=decision.first_action,
    )


def _skip(session: Session, job: Job, new: RunRecord, decision: Decision, now: datetime) -> Run | Passed:
    assert decision.cursor and decision.slot
    message = (
        f"{count(decision.passed_over, 'slot')} passed over: the latest, {show(decision.slot.at, new.run.timezone)}, "
        f"was {show_duration((now - decision.slot.at).total_seconds())} ago and `grace` is {show_duration(job.grace)}"
    )
    run = replace(new.run, status=statuses.SKIPPED, finished_at=new.run.started_at, message=message)
    run_id = runs.insert(session.db, replace(new, run=run))
    jobs.move_cursor(session.db, new.job_key, decision.cursor, now)
    return replace(run, run_id=run_id) if run_id else Passed.NOTHING_TO_RUN


def _start(
    session: Session, request: Request, locked: LockedJob, job: Job, new: RunRecord, decision: Decision, now: datetime
) -> Claim | Held:
    db, record = session.db, locked.record
    assert new.run.started_at and record.definition
    takeover = job.takeover if db.shared else None
    lease = uptime() + takeover * LEASE_SHARE if takeover else None
    told = told_about(new, job, record.last_success_at)
    # Locked before the row exists, so that nobody ever sees the run without its lock and takes it for dead.
    file = RunFile.create(_run_folder(session), job.name)
    try:
        new = replace(
            new,
            action_digests=action_digests(session, job, told),
            lock_name=job.lock,
            lock_file=file.path,
            runner_marks=native.own_marks(""),
            takeover=takeover,
        )
        run_id = runs.insert(db, new)
        if run_id is None:
            file.remove()
            return Held("another runner has just taken its lock", lock=job.lock)
        if db.shared:
            runs.renew(db, run_id)
        if decision.cursor:
            jobs.move_cursor(db, record.key, decision.cursor, now, new.run.started_at)
        else:
            jobs.note_run(db, record.key, new.run.started_at or now)
        disabled = public.disabled_actions(db, record.key)[record.key] if locked.has_disabled_actions else []
    except BaseException:
        file.remove()
        raise
    order: Order = {
        "run_id": run_id,
        "definition": record.definition,
        "file": file.path,
        "told": told | {"run_id": run_id},
        "first_action": decision.first_action,
        "disabled": switched_off(job, record.action_keys, {str(row.key) for row in disabled}),
        "lease": lease,
    }
    is_still_due = bool(decision.cursor and decision.cursor.at and decision.cursor.at <= now)
    return Claim(request, job, replace(new, run=replace(new.run, run_id=run_id)), file, order, is_still_due)


def _run_folder(session: Session) -> str:
    """Looked for at each claim, since a deployment or a clean-up may remove it under a runner."""
    installation = session.installation
    if not os.path.isdir(folder := installation.run_folder):
        if os.path.dirname(folder) == os.path.realpath(installation.private_folder):
            installation.make_private_folder()
        make_folder(folder, None if session.db.shared else installation.db)
    return folder
