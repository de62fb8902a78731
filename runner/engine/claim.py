"""Claims a run: rechecks the job, begins it in the book and writes the RUNNING row, all in the caller's transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from .. import statuses
from ..actions.digests import action_digests
from ..actions.values import without_secrets
from ..alerts import notices
from ..book import runs as rules
from ..book import series, wording
from ..book.model import Member, Result
from ..book.review import is_catching_up
from ..book.runs import Explained, Turn
from ..causes import Causes, Held, why_held
from ..clock import iso, show, uptime
from ..errors import BlockedError, ClaimError, UsageError
from ..folders import run_folder
from ..installation import Installation
from ..keeper import Keeper, member_of
from ..model import Job
from ..process import native
from ..process.run_file import RunFile
from ..run import Run
from ..session import Session
from ..slot import Outcome, SlotId
from ..store import files, holds, jobs, public, runs
from ..store.books import StoredBook
from ..store.jobs import Asker, JobRecord, LockedJob
from ..store.runs import RunRecord
from ..supervisor.protocol import Context, Order
from ..text import count, show_duration
from .conditions import LONGEST_TRY, Answer, Question
from .triggers import Decision, Request

LEASE_SHARE = 2 / 3  # The part of `takeover` after which a runner that cannot renew ends its action.
# If a runner on another machine dies while it tries a job's conditions, they are left alone for this long.
_ASKING_LEASE = timedelta(seconds=LONGEST_TRY + 20)


class Claim(NamedTuple):
    request: Request
    job: Job
    record: RunRecord
    file: RunFile
    order: Order
    due_again: datetime | None = None  # When the job has another slot to catch up.

    @property
    def run_id(self) -> int:
        return self.record.run_id


class Passed(Enum):
    NOT_DUE = auto()  # Usually because another runner has taken it.
    BUSY = auto()  # Another runner is at its chain.
    NOTHING_TO_RUN = auto()
    EDITED = auto()  # Its rows have changed since the sync.


Tried = Claim | Held | Passed | Question | Run  # A Run is the SKIPPED row of a slot that came too late.


class RunFiles:
    """Renaming a file that has just served costs a fraction of making a new one."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._spare: list[RunFile] = []

    def for_run(self, job_name: str) -> RunFile:
        while self._spare:
            if (file := self._spare.pop()).pass_on_to(job_name):
                return file
            file.remove()
        return RunFile.create(run_folder(self._installation), job_name)

    def take_back(self, file: RunFile) -> None:
        """Its run's result is committed, and no process of that run is left."""
        file.remove_those_beside()
        self._spare.append(file)

    def remove_spare(self) -> None:
        while self._spare:
            self._spare.pop().remove()


def claim(
    session: Session, keeper: Keeper, request: Request, run_files: RunFiles, answer: Answer | None = None
) -> tuple[Tried, list[str]]:
    """Also returns the jobs that this has made due. `answer` is to the Question that the request's last try gave."""
    is_scheduled = request.trigger == "schedule"
    due_by = session.clock.now() if is_scheduled else None
    locked = jobs.lock(session.db, request.key, due_by, waits=bool(answer) or not is_scheduled)
    if isinstance(locked, bool):
        return Passed.BUSY if locked else Passed.NOT_DUE, []
    if locked.is_edited:
        return Passed.EDITED, []
    try:
        book = keeper.open_locked(locked.chain, locked.version)
        if not is_scheduled:
            runnable_job(book.records[request.key], session.installation.host)
        elif request.key not in book.members:
            return _unreadable(session, book, request.key), []
        tried = _Claiming(session, request, locked, book, answer).carry_out(run_files)
    except (ArithmeticError, ValueError) as error:
        name = record.name if (record := jobs.get(session.db, request.key)) else request.key
        raise ClaimError(f"{name} was not run, since its slot cannot be worked out: {error}") from None
    if not isinstance(tried, Claim):
        return tried, [key for key in keeper.save(book) if key != request.key]
    try:
        due = keeper.save(book, (request.key, tried.record.run.started_at or book.now))
    except BaseException:
        tried.file.remove()
        raise
    again = series.next_run_time(book.members[request.key]) if request.key in due else None
    return tried._replace(due_again=again), [key for key in due if key != request.key]


def runnable_job(record: JobRecord, host: str) -> Job:
    """For a run that someone asks for. Raises UsageError with why it cannot be."""
    name, job = record.name, record.job
    refuse_removed(record)
    if record.fault or job is None:
        raise UsageError(f"{name} is INVALID: {record.fault}")
    if job.done_by:
        raise UsageError(f"{name} is done by a person; `duebook done {name} DATE` signs it off")
    if not job.actions:
        raise UsageError(f"{name} has no actions yet")
    if not job.allows_host(host):
        raise UsageError(f"{name} runs only on {', '.join(job.hosts)}, and this is {host}")
    return job


def refuse_removed(record: JobRecord) -> None:
    if record.is_removed:
        raise UsageError(f"{record.name} is REMOVED: the file no longer declares it")


def context_of(member: Member, turn: Turn, now: datetime) -> Context:
    """The claim adds `run_id`, and the supervisor `attempt`."""
    zone_name, last_success_at = member.job.schedule.timezone, member.state.last_success_at
    scheduled_at, (first_day, last_day) = iso(turn.at, zone_name), rules.period_of_turn(member, turn)
    return {
        "job": member.name,
        "run_id": None,
        "scheduled_at": scheduled_at,
        "scheduled_date": scheduled_at[:10],
        "business_date": turn.day.isoformat(),
        "period_start": first_day.isoformat(),
        "period_end": last_day.isoformat(),
        "run_date": member.date_of(now).isoformat(),
        "last_success_at": iso(last_success_at, zone_name) if last_success_at else None,
    }


def _unreadable(session: Session, book: StoredBook, key: str) -> Passed:
    record = book.records[key]
    fault = next(each.fault for each in (record, *book.records.values()) if each.job is None)
    session.warn(f"{record.name} was not run: {fault if record.job is None else f'in its chain, {fault}'}")
    notices.held_up(session, record, record.next_run_time, str(fault))
    return Passed.NOTHING_TO_RUN


class _Claiming:
    def __init__(
        self, session: Session, request: Request, locked: LockedJob, book: StoredBook, answer: Answer | None
    ) -> None:
        self._session, self._db, self._request, self._locked = session, session.db, request, locked
        self._book, self._member, self._record = book, member_of(book, request.key), book.records[request.key]
        self._job, self._answer = self._member.job, answer

    def carry_out(self, run_files: RunFiles) -> Tried:
        holder = runs.holding_lock(self._db, self._job.lock) if self._job.lock else None
        held = why_held(self._locked.running_id, holder)
        if self._request.trigger != "schedule":
            decision = held or self._by_hand()
        else:
            due_at = series.next_run_time(self._member) if held or self._job.hosts else None
            decision = self._by_schedule(held, holder, due_at)
            if isinstance(decision, Held) and decision.by_run:
                since = self._record.next_run_time or self._book.now
                holds.note(self._db, self._record.key, decision.by_run, decision.reason, since, self._book.now)
        if isinstance(decision, Decision):
            return self._begin(decision, run_files)
        return decision or Passed.NOTHING_TO_RUN

    def _by_schedule(
        self, held: Held | None, holder: RunRecord | None, due_at: datetime | None
    ) -> Decision | Held | Question | None:
        is_elsewhere = not self._job.allows_host(self._session.installation.host)
        if self._answer:
            self._note_asker(None)
        if not self._member.may_run:
            return None
        if not (held or is_elsewhere):
            return self._if_conditions_hold(self._answer)
        if due_at is None or due_at > self._book.now:
            return None  # Its slots wait, so nothing is held.
        if is_elsewhere and not self._locked.running_id and not self._member.having(Outcome.WAITING):
            cause = f"it runs only on {', '.join(self._job.hosts)}, where no runner has taken it"
            notices.held_up(self._session, self._record, due_at, cause)
        elif held and held.lock and holder:
            notices.held_up(self._session, self._record, due_at, held.reason, holder.claimed_at)
        return None if is_elsewhere else held

    def _if_conditions_hold(self, answer: Answer | None) -> Decision | Held | Question | None:
        book, member = self._book, self._member
        decision = self._request.decide(self._session, book, member)
        if not isinstance(decision, Decision) or not rules.has_conditions(self._member, turn := decision.turn):
            return decision
        if answer and answer.is_about(self._job, turn.at):
            if answer.why_not is None:
                return decision
            is_waiting = rules.await_conditions(book, member, turn, answer.why_not, self._causes(turn))
            return None if is_waiting else self._if_conditions_hold(None)
        rules.await_conditions(book, member, turn, None, self._causes(turn))
        asker, real = self._book.records[member.key].asked_by, self._session.clock.real()
        if asker and asker.until > real and not native.has_died(asker.marks):
            return None
        self._note_asker(Asker(native.own_marks(""), real + _ASKING_LEASE))
        return self._question(decision)

    def _note_asker(self, asker: Asker | None) -> None:
        jobs.note_asker(self._db, self._record.key, asker)
        self._book.records[self._record.key] = self._record._replace(asked_by=asker)
        self._book.touched.add(self._member)  # So that other runners read it again.

    def _by_hand(self) -> Decision | Held | Question | None:
        decision, answer = self._request.decide(self._session, self._book, self._member), self._answer
        if not isinstance(decision, Decision) or not rules.has_conditions(self._member, turn := decision.turn):
            return decision
        if answer is None or not answer.is_about(self._job, turn.at):
            return self._question(decision)
        if answer.why_not:
            slot = wording.describe(self._member, turn.slots[-1])
            raise BlockedError(f"{self._job.name} was not started for {slot}, since {answer.why_not}")
        return decision

    def _question(self, decision: Decision) -> Question:
        context = context_of(self._member, decision.turn, self._book.now)
        return Question(self._job, decision.turn.at, context, decision.params, run_folder(self._session.installation))

    def _causes(self, turn: Turn) -> Mapping[SlotId, Explained]:
        missed = [*turn.passed_over, *(turn.slots if turn.is_too_late else ())]
        causes = Causes(self._db, self._record, self._member) if missed else None
        return {each.id: causes.of(each.at) for each in missed} if causes else {}

    def _begin(self, decision: Decision, run_files: RunFiles) -> Tried:
        db, job, turn = self._db, self._job, decision.turn
        context = context_of(self._member, turn, self._book.now)
        new = self._new_run(
            decision, action_digests(job, self._session.folder, self._session.installation.variables, context)
        )
        if turn.is_too_late:
            return self._skip(new, turn)
        takeover = job.takeover if db.shared else None
        lease = uptime() + takeover * LEASE_SHARE if takeover else None
        # Locked before the row exists, so that nobody ever sees the run without its lock and takes it for dead.
        file = run_files.for_run(job.name)
        try:
            marks = native.own_marks("")
            new = new._replace(lock_name=job.lock, lock_file=file.path, runner_marks=marks, takeover=takeover)
            if (run_id := runs.insert(db, new)) is None:
                file.remove()
                return self._refused(turn, new)
            new = new._replace(run=replace(new.run, run_id=run_id))
            rules.begin(self._book, self._member, turn, self._running(new.run), self._causes(turn))
            if db.shared:
                runs.renew(db, new)
            disabled = public.disabled_action_keys(db, new.job_key) if self._locked.has_disabled_actions else ()
        except BaseException:
            file.remove()
            raise
        order: Order = {
            "run_id": run_id,
            "definition": str(self._record.definition),
            "file": file.path,
            "context": context | {"run_id": run_id},
            "params": dict(decision.params),
            "inherited": list(decision.inherited),
            "first_action": decision.first_action,
            "run_again": decision.run_again,
            "disabled": job.switched_off(self._record.action_keys, disabled),
            "lease": lease,
        }
        return Claim(self._request, job, new, file, order)

    def _running(self, run: Run) -> Result:
        commit = self._member.commit
        return Result(Outcome.RUNNING, self._book.now, run.run_by, None, None, run.run_id, run.trigger, commit)

    def _new_run(self, decision: Decision, digests: Sequence[str]) -> RunRecord:
        session, turn, trigger, now = self._session, decision.turn, self._request.trigger, self._book.now
        own = None if turn.is_partial else turn.own
        run = Run(
            run_id=0,  # Not known yet.
            job=self._job.name,
            trigger=trigger,
            status=statuses.RUNNING,
            message="",
            scheduled_at=turn.at,
            missed_slots=turn.missed_slots,
            started_at=session.clock.real(),
            finished_at=None,
            run_by=session.installation.user,
            host=session.installation.host,
            timezone=self._job.schedule.timezone,
            params=without_secrets(decision.params, files.settings(session.db).secrets) if decision.params else {},
        )
        return RunRecord(
            run,
            self._record.key,
            claimed_at=now,
            business_date=turn.day,
            slot_part=own.id.part if own else None,
            earlier_results=len(own.results) if own else -1,
            is_catching_up=trigger == "schedule" and is_catching_up(self._member, turn.at, now),
            retry_of=decision.retry_of,
            first_action=decision.first_action,
            inherited=decision.inherited,
            action_digests=digests,
        )

    def _skip(self, new: RunRecord, turn: Turn) -> Run | Passed:
        late = show_duration((self._book.now - turn.at).total_seconds())
        message = (
            f"{count(turn.missed_slots, 'slot')} passed over: the latest, {show(turn.at, new.run.timezone)}, "
            f"was {late} ago and `grace` is {show_duration(self._job.grace)}"
        )
        run = replace(new.run, status=statuses.SKIPPED, finished_at=new.run.started_at, message=message)
        run_id = runs.insert(self._db, new._replace(run=run))
        rules.begin(self._book, self._member, turn, self._running(run), self._causes(turn))
        return replace(run, run_id=run_id) if run_id else Passed.NOTHING_TO_RUN

    def _refused(self, turn: Turn, new: RunRecord) -> Held | Passed:
        """One of the unique indexes has refused the run."""
        if self._request.trigger != "schedule" or not runs.is_started_already(self._db, new):
            return Held("another runner has just taken its lock", lock=self._job.lock)
        fate = "the schedule had started a run for that time already"
        rules.refuse(self._book, self._member, turn, fate)
        self._session.warn(f"{self._job.name} was not run for {show(turn.at, new.run.timezone)}: {fate}")
        return Passed.NOTHING_TO_RUN
