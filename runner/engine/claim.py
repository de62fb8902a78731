"""Claims a run: rechecks the job, enters it in the book and writes the RUNNING row, all in the caller's transaction."""

from collections.abc import Sequence
from datetime import datetime
from enum import Enum, auto

from .. import statuses
from ..alerts import notices
from ..book import outcomes
from ..book.ledger import Ledger
from ..book.turn import Held, Turn, business_date, is_catching_up, own_entry, pass_over, switched_off
from ..clock import show, uptime
from ..errors import ClaimError, UsageError
from ..frozen import frozen, replace
from ..model import Job
from ..process import native
from ..process.run_file import RunFile
from ..run import Run
from ..session import Session
from ..store import files, jobs, public, runs, slots
from ..store.jobs import JobRecord, LockedJob
from ..store.runs import RunRecord
from ..supervisor.protocol import Order
from ..text import count, show_duration
from ..values import without_secrets
from .conditions import Answer, Question
from .deciding import decide
from .digests import action_digests
from .run_files import RunFiles
from .told import told_about
from .triggers import Decision, Request

LEASE_SHARE = 2 / 3  # The part of `takeover` after which a runner that cannot renew ends its action.
_HEAD_OF_A_BACKLOG = 100  # `missed: all` runs the oldest slot, so it need not read them all for each.


@frozen
class Claim:
    request: Request
    job: Job
    record: RunRecord
    file: RunFile
    order: Order
    due_again: datetime | None  # When the job has another slot to catch up.
    needed_by: Sequence[str]

    @property
    def run_id(self) -> int:
        return self.record.run_id


class Passed(Enum):
    NOT_DUE = auto()  # Usually because another runner has taken it.
    NOTHING_TO_RUN = auto()
    EDITED = auto()  # Its rows have changed since the sync.


@frozen
class Woke:
    """Nothing ran, but the book has news for these jobs."""

    keys: Sequence[str]


Tried = Claim | Held | Passed | Woke | Question | Run  # A Run is the SKIPPED row of a slot that came too late.


def claim(session: Session, request: Request, run_files: RunFiles, answer: Answer | None = None) -> Tried:
    """`answer` is to the Question that the last try of this request gave."""
    db, now, host = session.db, session.clock.now(), session.installation.host
    is_scheduled = request.trigger == "schedule"
    locked = jobs.lock(db, request.key, due_by=now if is_scheduled else None, waits=bool(answer) or not is_scheduled)
    if locked is None:
        return Passed.NOT_DUE
    if locked.is_edited:
        return Passed.EDITED
    record = locked.record
    job = record.job if is_scheduled else runnable_job(record, host)
    if job is None:
        session.warn(f"{record.name} was not run: {record.fault}")
        notices.held_up(session, record, str(record.fault))
        return Passed.NOTHING_TO_RUN
    if is_scheduled and not record.is_runnable:
        return Passed.NOTHING_TO_RUN
    if is_scheduled and locked.is_woken:
        slots.clear_wakes(db, record.key)
    try:
        is_plain_backlog = is_scheduled and job.missed == "all" and not job.waits and not job.deadline
        ledger = Ledger(db, record, job, now, _HEAD_OF_A_BACKLOG if is_plain_backlog else None)
        ledger.is_woken = locked.is_woken
        verdict = decide(session, request, locked, ledger, answer)
    except (ArithmeticError, ValueError) as error:
        raise ClaimError(f"{job.name} was not run, since its slot cannot be worked out: {error}") from None
    if isinstance(verdict, Decision):
        return _carry_out(session, request, locked, ledger, verdict, run_files)
    woken = ledger.save()
    return verdict or (Woke(woken) if woken else Passed.NOTHING_TO_RUN)


def runnable_job(record: JobRecord, host: str) -> Job:
    """For a run that someone asks for. Raises UsageError with why it cannot be."""
    name, job = record.name, record.job
    refuse_removed(record)
    if record.fault or job is None:
        raise UsageError(f"{name} is INVALID: {record.fault}")
    if not job.actions:
        raise UsageError(f"{name} has no actions yet")
    if not job.allows_host(host):
        raise UsageError(f"{name} runs only on {', '.join(job.hosts)}, and this is {host}")
    return job


def refuse_removed(record: JobRecord) -> None:
    if record.is_removed:
        raise UsageError(f"{record.name} is REMOVED: the file no longer declares it")


def _carry_out(
    session: Session, request: Request, locked: LockedJob, ledger: Ledger, decision: Decision, run_files: RunFiles
) -> Tried:
    db, job, turn = session.db, ledger.job, decision.turn
    told = told_about(ledger, turn)
    new = _new_run(session, request, ledger, decision, action_digests(session, job, told))
    if turn.is_too_late:
        return _skip(session, ledger, new, turn)
    takeover = job.takeover if db.shared else None
    lease = uptime() + takeover * LEASE_SHARE if takeover else None
    # Locked before the row exists, so that nobody ever sees the run without its lock and takes it for dead.
    file = run_files.for_run(job.name)
    try:
        new = replace(
            new, lock_name=job.lock, lock_file=file.path, runner_marks=native.own_marks(""), takeover=takeover
        )
        if (run_id := runs.insert(db, new)) is None:
            file.remove()
            return _refused(session, request, ledger, turn)
        _use_up(ledger, request, turn, f"the slot was missed, and passed over by run {run_id}")
        new = replace(new, run=replace(new.run, run_id=run_id), entries=outcomes.begin(ledger, turn.entries, run_id))
        if db.shared:
            runs.renew(db, new)
        ledger.save(new.run.started_at)
        disabled = public.disabled_action_keys(db, request.key) if locked.has_disabled_actions else ()
    except BaseException:
        file.remove()
        raise
    record = ledger.record
    order: Order = {
        "run_id": run_id,
        "definition": str(record.definition),
        "file": file.path,
        "told": told | {"run_id": run_id},
        "params": dict(decision.params),
        "inherited": list(decision.inherited),
        "first_action": decision.first_action,
        "run_again": decision.run_again,
        "disabled": switched_off(job, record.action_keys, disabled),
        "lease": lease,
    }
    due_again = record.next_run_time if record.next_run_time and record.next_run_time <= ledger.now else None
    return Claim(request, job, new, file, order, due_again, record.needed_by)


def _new_run(
    session: Session, request: Request, ledger: Ledger, decision: Decision, digests: Sequence[str]
) -> RunRecord:
    turn, entry = decision.turn, own_entry(ledger, decision.turn)
    run = Run(
        run_id=0,  # Not known yet.
        job=ledger.job.name,
        trigger=request.trigger,
        status=statuses.RUNNING,
        message="",
        scheduled_at=turn.at,
        missed_slots=turn.missed_slots,
        started_at=session.clock.real(),
        finished_at=None,
        run_by=session.installation.user,
        host=session.installation.host,
        timezone=ledger.job.schedule.timezone,
        params=without_secrets(decision.params, files.settings(session.db).secrets) if decision.params else {},
    )
    return RunRecord(
        run,
        request.key,
        claimed_at=ledger.now,
        business_date=business_date(ledger, turn),
        slot_part=entry.id.part if entry else None,
        is_catching_up=request.trigger == "schedule" and is_catching_up(ledger.job, turn.at, ledger.now),
        retry_of=decision.retry_of,
        first_action=decision.first_action,
        inherited=decision.inherited,
        action_digests=digests,
    )


def _use_up(ledger: Ledger, request: Request, turn: Turn, fate: str) -> None:
    pass_over(ledger, turn.passed_over, fate)
    if request.trigger == "schedule" and not turn.entries:
        ledger.record = replace(ledger.record, set_for=None)


def _skip(session: Session, ledger: Ledger, new: RunRecord, turn: Turn) -> Run | Passed:
    late = show_duration((ledger.now - turn.at).total_seconds())
    message = (
        f"{count(turn.missed_slots, 'slot')} passed over: the latest, {show(turn.at, new.run.timezone)}, "
        f"was {late} ago and `grace` is {show_duration(ledger.job.grace)}"
    )
    run = replace(new.run, status=statuses.SKIPPED, finished_at=new.run.started_at, message=message)
    run_id = runs.insert(session.db, replace(new, run=run))
    pass_over(ledger, [*turn.passed_over, *turn.entries], "then it was too late, and the job has `missed: skip`")
    ledger.save()
    return replace(run, run_id=run_id) if run_id else Passed.NOTHING_TO_RUN


def _refused(session: Session, request: Request, ledger: Ledger, turn: Turn) -> Held | Passed:
    """One of the unique indexes has refused the run."""
    if request.trigger != "schedule" or not runs.is_scheduled_for(session.db, request.key, turn.at):
        return Held("another runner has just taken its lock", lock=ledger.job.lock)
    fate = "the schedule had started a run for that time already"
    _use_up(ledger, request, turn, fate)
    pass_over(ledger, turn.entries, fate)
    ledger.save()
    session.warn(f"{ledger.job.name} was not run for {show(turn.at, ledger.job.schedule.timezone)}: {fate}")
    return Passed.NOTHING_TO_RUN
