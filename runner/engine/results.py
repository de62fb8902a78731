"""Records how a run ended, with its slots in the book."""

from collections.abc import Sequence

from .. import statuses
from ..attempt import Attempt, new_attempt
from ..book.outcomes import record_end
from ..clock import from_stored
from ..frozen import replace
from ..model import Job
from ..process.output import last_lines
from ..run import Run
from ..session import Session
from ..store import attempts, changes, jobs, pruning, runs
from ..store.changes import Change
from ..store.runs import RunRecord
from ..supervisor.protocol import Result
from . import streaks

_OUTPUT_KEPT_WHEN_FULL = 1000
_LEFT_OUT = "[... left out, since the database was full ...]\n"


def record_result(
    session: Session, record: RunRecord, job: Job | None, reported: Sequence[Attempt], result: Result
) -> Run:
    """Inside a transaction. Returns the run as the table has it, where an earlier result stands."""
    db, key = session.db, record.job_key
    finished_at = from_stored(result["finished_at"])
    run = replace(record.run, status=result["status"], message=result["message"], finished_at=finished_at)
    if not runs.finish(db, record, run):
        return _keep_late_result(session, record, run, reported)
    attempts.save(db, run.run_id, reported)
    if not run.ended_well:
        attempts.close(db, run)
    pruning.reconsider_spared(db, key)
    stored = jobs.brief(db, key)  # Its row may have been deleted meanwhile.
    for note in record_end(db, stored, record, run, session.clock.now()):
        session.warn(note)
    if job and stored:
        streaks.after_run(session, stored, job, record, run)
    return run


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
