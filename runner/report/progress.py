"""A run action by action: what has ended, what goes on, and what is still to come."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import statuses
from ..errors import UsageError
from ..process import native
from ..run import ActionAttempt, Run
from ..session import Session
from ..store import attempts, history, jobs, public, summaries
from ..store.jobs import JobRecord
from ..store.runs import RunRecord
from ..store.summaries import Tail

TO_COME = "TO COME"
RETRYING = "RETRYING"
_TAIL_LENGTH = 6000


class Tried(NamedTuple):
    attempt: ActionAttempt
    tail: Tail | None


@dataclass(frozen=True)
class Step:
    order: int
    name: str
    command: str
    status: str  # Of its last attempt, or TO COME or RETRYING.
    tries: Sequence[Tried] = ()
    most_tries: int = 0  # This and the next are known while it is RETRYING.
    least_wait: int = 0


def steps_of(session: Session, record: RunRecord) -> list[Step]:
    """Only the end of each output is read."""
    db, steps = session.db, []
    tried = attempts.of_run(db, record.run_id, with_output=False)
    tails = summaries.output_tails(db, record.run_id, _TAIL_LENGTH)
    for order, same in itertools.groupby(tried, lambda each: each.order):
        tries = [Tried(each, tails.get((order, each.attempt))) for each in same]
        last = tries[-1].attempt
        steps.append(Step(order, last.name, last.command, last.status, tries))
    stored = job_of(session, record) if record.run.status == statuses.RUNNING else None
    if not stored or not (job := stored.job):
        return steps
    if len(job.actions) != len(record.action_digests) or any(job.labels[each.order] != each.name for each in steps):
        return steps  # After an edit, today's actions are not this run's.
    if steps and (step := steps[-1]).status in (statuses.ERROR, statuses.TIMEOUT):
        action = job.actions[step.order]
        if len(step.tries) <= action.retries:
            wait = action.delay_after(len(step.tries))
            steps[-1] = Step(step.order, step.name, step.command, RETRYING, step.tries, action.retries + 1, wait)
    first = steps[-1].order + 1 if steps else record.first_action
    coming = list(enumerate(job.actions))[first:]
    off = job.switched_off(stored.action_keys, public.disabled_action_keys(db, stored.key))
    return steps + [
        Step(order, action.label(order), action.command, "DISABLED" if order in off else TO_COME)
        for order, action in coming
    ]


def lost_runner(session: Session, record: RunRecord) -> str | None:
    """Only a start closes such a run, so until then it would seem to be going."""
    is_local = not session.db.shared or record.run.host == session.installation.host
    if record.run.status != statuses.RUNNING or not (is_local and native.has_died(record.runner_marks)):
        return None
    return f"the runner of run {record.run_id} has died; the next start finds out how that run has ended"


def job_of(session: Session, record: RunRecord) -> JobRecord | None:
    """As it is today, perhaps under another name."""
    return jobs.get(session.db, record.job_key)


def whole_output(session: Session, run_id: int, order: int, number: int) -> str:
    for attempt in attempts.of_run(session.db, run_id):
        if (attempt.order, attempt.attempt) == (order, number):
            return attempt.output
    raise UsageError(f"run {run_id} has no such attempt")


def later_runs(session: Session, record: RunRecord) -> list[Run]:
    """Its retries, and other runs for the same slot since. Oldest first."""
    if (at := record.run.scheduled_at) is None:
        return []
    later = [each for each in summaries.run_ids_at(session.db, record.job_key, at) if each > record.run_id]
    return sorted(history.runs_by_id(session.db, later).values(), key=lambda run: run.run_id)
