"""Claims a run: rechecks the job, moves the cursor and writes the RUNNING row, all in the caller's transaction."""

import json
import os
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from .. import statuses
from ..clock import from_stored, iso, show, uptime
from ..cursors import save_cursor
from ..errors import ClaimError, UsageError
from ..model import Job
from ..process import native
from ..process.run_file import RunFile, make_folder
from ..records import Run
from ..schedule.identity import rhythm_of
from ..session import Session
from ..store import jobs, runs
from ..store.database import Row
from ..supervisor.protocol import Order
from ..text import count, show_duration
from .requests import Decision, Request, action_digests

LEASE_SHARE = 2 / 3  # The part of `takeover` after which a runner that cannot renew ends its action.


@dataclass(frozen=True)
class Claim:
    request: Request
    job: Job
    row: Row  # As inserted into job_run.
    file: RunFile
    order: Order
    is_still_due: bool

    @property
    def run_id(self) -> int:
        return self.order["run_id"]


@dataclass(frozen=True)
class Held:
    reason: str
    lock: str | None = None


class Passed(Enum):
    NOT_DUE = auto()  # Usually because another runner has taken it.
    NOTHING_TO_RUN = auto()
    EDITED = auto()  # Its rows have changed since the sync.


def claim(session: Session, request: Request) -> Claim | Held | Passed | Run:
    """A Run is the SKIPPED row of a slot that came too late."""
    db, now = session.db, session.clock.now()
    is_scheduled = request.trigger == "schedule"
    record = jobs.lock_for_claim(db, request.key, now if is_scheduled else None)
    if record is None:
        return Passed.NOT_DUE
    if record["is_edited"]:
        return Passed.EDITED
    job = Job.from_json(record["definition"]) if is_scheduled else runnable_job(record, session.installation.host)
    if is_scheduled and not (record["is_runnable"] and job.allows_host(session.installation.host)):
        return Passed.NOTHING_TO_RUN
    if held := _held(session, record, job, now if is_scheduled else None):
        return held
    try:
        decision = request.decide(db, record, job, now)
    except (ArithmeticError, AssertionError, LookupError, NotImplementedError, ValueError) as error:
        raise ClaimError(f"{job.name} was not run, since its slot cannot be worked out: {error!r}") from None
    if decision.slot is None:
        if decision.cursor:
            save_cursor(db, request.key, decision.cursor, now)
            if record["cursor_origin"] is None:
                session.warn(f"{job.name} was not run: the slot that next_run_time was set to has run already")
        return Passed.NOTHING_TO_RUN
    row = _run_row(session, request, record, job, decision, now)
    if decision.is_too_late:
        return _skip(session, job, row, decision, now)
    return _start(session, request, record, job, row, decision)


def runnable_job(record: Row, host: str) -> Job:
    """For a run that someone asks for. Raises UsageError with why it cannot be."""
    name = record["name"]
    if record["is_removed"]:
        raise UsageError(f"{name} is REMOVED: the file no longer declares it")
    if record["problem"]:
        raise UsageError(f"{name} is INVALID: {record['problem']}")
    job = Job.from_json(record["definition"])
    if not job.actions:
        raise UsageError(f"{name} has no actions yet")
    if not job.allows_host(host):
        raise UsageError(f"{name} runs only on {', '.join(job.hosts)}, and this is {host}")
    return job


def _held(session: Session, record: Row, job: Job, due_at: datetime | None) -> Held | None:
    if blocker := record["running_id"]:
        held = Held(f"its own run {blocker} is still going")
    elif job.lock and (holder := runs.holding_lock(session.db, job.lock)):
        blocker = holder["run_id"]
        held = Held(f"its lock {job.lock!r} is held by {holder['job_name']} (run {blocker})", job.lock)
    else:
        return None
    if due_at:
        hold = {"job_key": record["key"], "held_by": blocker, "reason": held.reason}
        runs.note_hold(session.db, hold | {"due_since": record["cursor_at"], "last_at": due_at})
    return held


def _run_row(session: Session, request: Request, record: Row, job: Job, decision: Decision, now: datetime) -> Row:
    assert decision.slot
    is_for_slot = request.trigger == "schedule" or bool(decision.slot.origins)
    return {
        "job_schedule_key": request.key,
        "job_name": job.name,
        "trigger": request.trigger,
        "scheduled_at": decision.slot.at,
        "missed_slots": decision.passed_over,
        "started_at": session.clock.real(),
        "finished_at": None,
        "status": statuses.RUNNING,
        "message": None,
        "run_by": session.installation.user,
        "host": session.installation.host,
        "timezone": job.schedule.timezone,
        "due_since": record["cursor_at"] if decision.cursor else None,
        "claimed_at": now,
        "slot_origin": next(iter(decision.slot.origins), None),
        "rhythm": rhythm_of(job.schedule) if is_for_slot else None,
        "retry_of": decision.retry_of,
        "first_action": decision.first_action,
        "action_digests": action_digests(job),
    }


def _skip(session: Session, job: Job, row: Row, decision: Decision, now: datetime) -> Run | Passed:
    assert decision.cursor
    late = show_duration((now - row["scheduled_at"]).total_seconds())
    row |= {"status": statuses.SKIPPED, "finished_at": row["started_at"]}
    row["message"] = (
        f"{count(decision.passed_over, 'slot')} passed over: the latest, {show(row['scheduled_at'], row['timezone'])}, "
        f"was {late} ago and `grace` is {show_duration(job.grace)}"
    )
    run_id = runs.insert(session.db, row)
    save_cursor(session.db, row["job_schedule_key"], decision.cursor, now)
    return Run.from_row(row | {"run_id": run_id}) if run_id else Passed.NOTHING_TO_RUN


def _start(session: Session, request: Request, record: Row, job: Job, row: Row, decision: Decision) -> Claim | Held:
    db = session.db
    takeover = job.takeover if db.shared else None
    lease = uptime() + takeover * LEASE_SHARE if takeover else None
    # Locked before the row exists, so that nobody ever sees the run without its lock and takes it for dead.
    file = RunFile.create(_run_folder(session), job.name)
    try:
        row |= {"lock_name": job.lock, "lock_file": file.path, "takeover_seconds": takeover}
        row["runner_marks"] = json.dumps(native.own_marks(""))
        run_id = runs.insert(db, row)
        if run_id is None:
            file.remove()
            return Held("another runner has just taken its lock", job.lock)
        if db.shared:
            runs.renew(db, run_id)
        if decision.cursor:
            save_cursor(db, request.key, decision.cursor, row["claimed_at"], last_run_time=row["started_at"])
        else:
            jobs.update_row(db, request.key, {"last_run_time": row["started_at"]})
        disabled = jobs.disabled_action_keys(db, request.key) if record["has_disabled"] else []
    except BaseException:
        file.remove()
        raise
    action_keys = json.loads(record["action_keys"]) if disabled else []
    order: Order = {
        "run_id": run_id,
        "definition": record["definition"],
        "file": file.path,
        "told": _told(job, run_id, row, record),
        "first_action": decision.first_action,
        "disabled": [position for position, key in enumerate(action_keys) if key in map(str, disabled)],
        "lease": lease,
    }
    next_at = decision.cursor and decision.cursor.at
    return Claim(request, job, row | {"run_id": run_id}, file, order, bool(next_at and next_at <= row["claimed_at"]))


def _run_folder(session: Session) -> str:
    """Looked for at each claim, since a deployment or a clean-up may remove it under a runner."""
    installation = session.installation
    if not os.path.isdir(folder := installation.run_folder):
        if os.path.dirname(folder) == os.path.realpath(installation.private_folder):
            installation.make_private_folder()
        make_folder(folder, None if session.db.shared else installation.db)
    return folder


def _told(job: Job, run_id: int, row: Row, record: Row) -> dict[str, str | int | None]:
    zone_name = job.schedule.timezone
    scheduled_at = iso(row["scheduled_at"], zone_name)
    last_success = from_stored(record["last_success_at"])
    return {
        "job": job.name,
        "run_id": run_id,
        "scheduled_at": scheduled_at,
        "scheduled_date": scheduled_at[:10],
        "run_date": iso(row["claimed_at"], zone_name)[:10],
        "last_success_at": iso(last_success, zone_name) if last_success else None,
    }
