"""Records how a run ended, with its slots in the book."""

from collections.abc import Sequence
from dataclasses import replace

from .. import statuses
from ..alerts import notices
from ..attempt import Attempt, new_attempt
from ..book import runs as rules
from ..book import stale
from ..book.model import Member
from ..book.model import Result as SlotResult
from ..clock import from_stored
from ..keeper import Keeper, load_what_ran_on
from ..model import Job
from ..process.output import last_lines
from ..run import Run
from ..session import Session
from ..slot import Cause, Outcome
from ..store import attempts, books, changes, jobs, pruning, runs
from ..store.changes import Change
from ..store.runs import RunRecord
from ..supervisor.protocol import Result
from ..text import count

_OUTPUT_KEPT_WHEN_FULL = 1000
_LEFT_OUT = "[... left out, since the database was full ...]\n"


def lock_chains(session: Session, ended: Sequence[RunRecord]) -> None:
    """First in a transaction, and in one order, so that two runners never wait for each other."""
    if session.db.shared and ended[1:]:
        chains = jobs.chains_of(session.db, [record.job_key for record in ended])
        for key in sorted(chains, key=chains.__getitem__):
            jobs.lock_chain(session.db, key, waits=True)


def record_result(
    session: Session, keeper: Keeper, record: RunRecord, job: Job | None, reported: Sequence[Attempt], result: Result
) -> tuple[Run, list[str]]:
    """Inside a transaction. Returns the run as the table has it, and the other jobs that it has made due."""
    db, key = session.db, record.job_key
    finished_at = from_stored(result["finished_at"])
    run = replace(record.run, status=result["status"], message=result["message"], finished_at=finished_at)
    if not runs.finish(db, record, run):
        return _keep_late_result(session, record, run, reported), []
    attempts.save(db, run.run_id, reported)
    if not run.ended_well:
        attempts.close(db, run)
    pruning.reconsider_spared(db, key)
    if not (book := keeper.open(key)):  # Its row may have been deleted.
        return run, []
    if not (member := book.members.get(key)):
        reason = f"{run.status}, but the definition of a job in its chain could not be read then"
        cause = Cause.WORK_DONE if run.ended_well else Cause.CUT_OFF
        failed = SlotResult(Outcome.FAILED, book.now, run.run_by, reason, cause, run.run_id, run.trigger)
        books.end_unread(db, book.records[key], failed, book.version + 1, book.now)
        return run, []
    for own in member.having(Outcome.RUNNING):
        if stale.replaces(member, own):
            load_what_ran_on(session, book, member, own, stale.goes_downstream(own))
    is_work_done = not run.ended_well and attempts.first_not_done(db, record) is None
    ending = rules.end(book, member, run, record.slot is not None, is_work_done)
    if ending.pauses:
        _pause(session, member, run, ending.failures)
        book.chain = None  # Its record has changed, so it is read again.
    if ending.is_news:
        notices.ended(session, member, job or member.job, run, ending)
    return run, [other for other in keeper.save(book) if other != key]


def _pause(session: Session, member: Member, run: Run, failures: int) -> None:
    reason = f"paused itself after {count(failures, 'failure')} in a row (run {run.run_id})"
    if jobs.pause_itself(session.db, member.key, reason):
        made = Change("set", "status", statuses.ACTIVE, statuses.PAUSED), Change("set", "disabled_reason", None, reason)
        changes.log(session.db, [(member.key, member.name, each) for each in made], session.clock.now(), "pause_after")
        session.warn(f"{member.name} {reason}; `duebook resume {member.name}` lets it run again")


def without_output(attempt: Attempt) -> Attempt:
    """For a database that is nearly full. The last lines stay, for the alert."""
    if len(output := attempt["output"] or "") <= _OUTPUT_KEPT_WHEN_FULL:
        return attempt
    return attempt | {"output": _LEFT_OUT + output[len(_LEFT_OUT) - _OUTPUT_KEPT_WHEN_FULL :]}


def note_unreached(session: Session, run: Run, job: Job, message: str) -> None:
    reached = max((each.order for each in attempts.of_run(session.db, run.run_id, with_output=False)), default=-1)
    rest: list[Attempt] = [
        new_attempt(order, action.label(order), action.command, statuses.SKIPPED) | {"message": message}
        for order, action in enumerate(job.actions)
        if order > reached
    ]
    attempts.save(session.db, run.run_id, rest)


def _keep_late_result(session: Session, record: RunRecord, run: Run, reported: Sequence[Attempt]) -> Run:
    stored, key = runs.get(session.db, run.run_id), record.job_key
    standing = stored.run if stored and (stored.job_key, stored.run.started_at) == (key, run.started_at) else None
    # Equal when this very result was committed and the server's reply was lost.
    if standing is None or (standing.status, standing.finished_at) != (run.status, run.finished_at):
        output = next((attempt["output"] for attempt in reversed(reported) if attempt["output"]), "")
        late = "\n".join([f"{run.status}: {run.message}", *last_lines(output, 20)]).strip()
        change = Change("late result", f"run {run.run_id}", standing and standing.status, late)
        changes.log(session.db, [(key, run.job, change)], session.clock.now(), str(run.host))
        fate = f"had been closed as {standing.status} already" if standing else "the database no longer has it"
        session.warn(f"{run.job}: run {run.run_id} ended {run.status}, but {fate}; its result is kept in job_change")
    return standing or run
