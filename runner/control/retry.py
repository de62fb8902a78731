"""A new run for the slot of an earlier one, from the action that failed."""

from dataclasses import dataclass
from typing import ClassVar

from .. import keeper, statuses
from ..actions.digests import action_digests, are_same
from ..actions.values import check_given
from ..attempt import PassedOn
from ..book import by_hand, decisions, finding
from ..book.model import Book, JobSlot, Member
from ..book.runs import Turn
from ..clock import EPOCH
from ..engine.claim import context_of
from ..engine.runner import Runner
from ..engine.triggers import Decision
from ..errors import RetryError, UsageError
from ..model import Job
from ..report.lookup import find_run, is_run_id
from ..run import Run, Trigger
from ..session import Session
from ..slot import Cause, Outcome, Slot
from ..store import attempts, books, jobs, runs
from ..store.runs import RunRecord
from ..text import unknown
from .start import Echo, run_one


def retry(runner: Runner, target: str, from_action: str | None, echo: Echo = None) -> Run:
    """`target` is a run's id, or a job, which means its latest run that is worth a retry."""
    runner.recover()
    record = find_run(runner.session, target)
    run_id = record.run_id
    if not is_run_id(target):
        run_id = _latest_worth_a_retry(runner.session, record, from_action is not None)
        if from_action is None and run_id == record.run_id:
            _refuse_if_waived(runner.session, record)
    return run_one(runner, Retry(record.job_key, run_id, from_action), echo)


def _refuse_if_waived(session: Session, record: RunRecord) -> None:
    """Whoever names only the job may not know that someone has dealt with its last failure."""
    for own in books.read(session.db, record.job_key, record.slot.day, record.slot.day) if record.slot else ():
        if own.id == record.slot and own.outcome is Outcome.WAIVED:
            raise UsageError(
                f"{record.run.job} of {own.day} was waived by {own.by} ({own.reason}); "
                f"to run it all the same, `duebook retry {record.run_id}`"
            )


def _latest_worth_a_retry(session: Session, latest: RunRecord, may_be_ok: bool) -> int:
    """Where the latest run ended well, that of the latest slot that is still FAILED."""
    is_meant = may_be_ok and latest.run.trigger != "backfill"
    if latest.run.status != statuses.OK or is_meant:
        return latest.run_id
    member = (
        keeper.view(session, [record]).members.get(record.key)
        if (record := jobs.get(session.db, latest.job_key))
        else None
    )
    failed = [each.run_id for each in member.having(Outcome.FAILED) if each.run_id] if member else []
    return failed[-1] if failed else latest.run_id


@dataclass(frozen=True)
class Retry:
    key: str
    run_id: int
    from_action: str | None
    trigger: ClassVar[Trigger] = "retry"

    def decide(self, session: Session, book: Book, member: Member) -> Decision:
        earlier = runs.get(session.db, self.run_id)
        if earlier is None:
            raise UsageError(f"run {self.run_id} has been pruned")
        at = earlier.run.scheduled_at or book.now
        # An open slot is loaded already, but not the others that a calendar may have moved into its run.
        if earlier.slot not in member.by_outcome[Outcome.FAILED] or member.job.schedule.calendar:
            keeper.load_range(session, book, member, earlier.business_date or at, earlier.business_date or at)
        if (own := _slot_of(member, earlier)) and own.had_ok and own.outcome is not Outcome.FAILED:
            turn = decisions.redo_turn(book, member, own, session.installation.user, None, with_downstream=False)
        elif own:
            turn = by_hand.checked_turn(book, member, finding.sharing(book, member, own))
        else:
            by_hand.refuse_if_only_slots(member, "extra runs")
            turn = Turn(at, earlier.business_date or member.business_date_at(at))
        if self.from_action is None:
            _refuse_if_run_again(session, earlier, own, member.job)
            first = _where_it_failed(session, earlier, member, turn)
        else:
            first = _position(member.job, self.from_action)
        inherited = _passed_on_before(session, earlier, member.job, first)
        for maker in inherited:
            if secrets := [name for name, text in maker["values"].items() if text is None]:
                session.warn(f"{maker['name']} runs again, since its `{secrets[0]}` is secret and was not stored")
        return Decision(turn, self.run_id, first, _params_of(earlier.run, member.job), inherited)


def _params_of(run: Run, job: Job) -> dict[str, str]:
    if secret := next((name for name, text in run.params.items() if text is None), None):
        raise UsageError(
            f"run {run.run_id} was given `{secret}`, which is secret and was not stored; "
            f"`duebook start {job.name}` takes it again, and .env is the place to keep it"
        )
    return check_given(job, run.params)


def _passed_on_before(session: Session, earlier: RunRecord, job: Job, first: int) -> list[PassedOn]:
    """By the actions that the retry passes over, at the positions that they have now."""
    passed = {(each["order"], each["name"]): dict(each["values"]) for each in earlier.inherited}
    last_attempts = {each.order: each for each in attempts.of_run(session.db, earlier.run_id, with_output=False)}
    for attempt in last_attempts.values():
        passed.setdefault((attempt.order, attempt.name), {}).update(attempt.passed_on)
    found: list[PassedOn] = []
    for (order, name), values in passed.items():
        if job.labels[order : order + 1] != [name]:
            order = job.labels.index(name) if name in job.labels else -1
        if values and order < first:
            found.append({"order": order, "name": name, "values": values})
    return found


def _slot_of(member: Member, earlier: RunRecord) -> JobSlot | None:
    """None for an extra run."""
    if (slot := earlier.slot) is None:  # An OK run from before the book does not name its slot.
        ran = (own for own in member.slots.values() if any(each.run_id == earlier.run_id for each in own.results))
        return next((own for own in ran if earlier.business_date is None), None)
    singles = (single for own in member.on(slot.day) if slot.part in own.slot.parts for single in own.singles())
    unknown = JobSlot(
        Slot(slot, earlier.run.scheduled_at or earlier.claimed_at or EPOCH, (), member.key), Outcome.FAILED
    )
    return next((single for single in singles if single.id == slot), unknown)


def _refuse_if_run_again(session: Session, earlier: RunRecord, own: JobSlot | None, job: Job) -> None:
    if own and own.last_ok and own.outcome is not Outcome.FAILED and own.run_id == earlier.run_id != own.last_ok.run_id:
        raise RetryError(
            f"the slot of run {earlier.run_id} is {own.outcome} by now", f"to run it again, {_advice(job)}"
        )
    if own and (own.had_ok or own.outcome in (Outcome.FAILED, Outcome.SKIPPED)) and own.run_id:
        run_id, status = own.run_id, str(own.outcome)
    elif again := runs.latest_retry(session.db, earlier):
        run_id, status = again.run_id, again.run.status
    else:
        return
    if run_id != earlier.run_id:
        way = (
            f"to run it once more, {_advice(job)}"
            if status in (statuses.OK, Outcome.STALE)
            else f"retry run {run_id} instead"
        )
        raise RetryError(f"run {earlier.run_id} has been run again already, as run {run_id} ({status})", way)


def _where_it_failed(session: Session, earlier: RunRecord, member: Member, turn: Turn) -> int:
    """Refuses wherever going on could do an action's work a second time."""
    run, digests, job = earlier.run, earlier.action_digests, member.job
    first = attempts.first_not_done(session.db, earlier)
    if run.status == statuses.OK or first is None:
        raise RetryError(
            f"every action of run {run.run_id} ({run.status}) ended well", f"to run some again, {_advice(job)}"
        )
    if first and any(own.cause is Cause.REPLACED for own in turn.slots):
        raise RetryError(f"run {run.run_id} did its earlier actions on a result that has been replaced", _advice(job))
    current = action_digests(
        job, session.folder, session.installation.variables, context_of(member, turn, session.clock.now())
    )
    if not are_same(digests[:first], current[:first]) or first >= len(job.actions):
        raise RetryError(f"the job's earlier actions have changed since run {run.run_id}", _advice(job))
    return first


def _advice(job: Job) -> str:
    return f"say where to begin with --from NAME ({', '.join(job.labels)})"


def _position(job: Job, name: str) -> int:
    labels = job.labels
    if labels.count(name) > 1:
        raise UsageError(f"several actions are called {name!r}; give its number instead, counting from 1")
    if name in labels:
        return labels.index(name)
    if name in map(str, range(1, len(labels) + 1)):
        return int(name) - 1
    raise UsageError(unknown("action", name, labels))
