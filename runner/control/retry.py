"""A new run for the slot of an earlier one, from the action that failed."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from .. import statuses
from ..book.done import runs_for
from ..engine.claim import told_about
from ..engine.digests import action_digests, are_same
from ..engine.runner import Runner
from ..engine.triggers import Decision
from ..errors import UsageError
from ..model import Job
from ..report.lookup import find_run, is_run_id
from ..run import Run, Trigger
from ..schedule.timetable import Slot
from ..session import Session
from ..store import attempts, history, runs
from ..store.jobs import JobRecord
from ..store.runs import RunRecord
from ..supervisor.protocol import DISABLED
from ..text import unknown
from .start import Echo, run_one


def retry(runner: Runner, target: str, from_action: str | None, echo: Echo = None) -> Run:
    """`target` is a run's id, or a job, which means its latest run other than a backfill that ended well."""
    runner.recover()
    record = find_run(runner.session, target)
    run = record.run
    if not is_run_id(target):
        recent = history.latest_runs(runner.session.db, record.job_key, 1000)
        run = next((each for each in recent if (each.trigger, each.status) != ("backfill", statuses.OK)), run)
    return run_one(runner, Retry(record.job_key, run.run_id, from_action), echo)


@dataclass(frozen=True)
class Retry:
    key: str
    run_id: int
    from_action: str | None
    trigger: ClassVar[Trigger] = "retry"

    def decide(self, session: Session, record: JobRecord, job: Job, now: datetime) -> Decision:
        earlier = runs.get(session.db, self.run_id)
        if earlier is None:
            raise UsageError(f"run {self.run_id} has been pruned")
        slot = Slot(earlier.run.scheduled_at or now, (earlier.slot_origin,) if earlier.slot_origin else ())
        if self.from_action is None:
            _refuse_if_run_again(runs_for(session.db, self.key, [slot], earlier.schedule_id)[0], earlier, job)
            first = _where_it_failed(session, earlier, record, job)
        else:
            first = _position(job, self.from_action)
        return Decision(slot, retry_of=self.run_id, first_action=first)


def _refuse_if_run_again(same_slot: list[RunRecord], earlier: RunRecord, job: Job) -> None:
    if later := [each.run for each in same_slot if each.run_id > earlier.run_id]:
        run = later[-1]
        way = f"to run it once more, {_advice(job)}" if run.status == statuses.OK else f"retry run {run.run_id} instead"
        raise UsageError(f"run {earlier.run_id} has been run again already, as run {run.run_id} ({run.status}); {way}")


def _where_it_failed(session: Session, earlier: RunRecord, record: JobRecord, job: Job) -> int:
    """Refuses wherever going on could do an action's work a second time."""
    run, digests = earlier.run, earlier.action_digests
    done = {
        attempt.order
        for attempt in attempts.of_run(session.db, run.run_id, with_output=False)
        if attempt.status == statuses.OK or (attempt.status, attempt.message) == (statuses.SKIPPED, DISABLED)
    }
    first = next((order for order in range(earlier.first_action, len(digests)) if order not in done), None)
    if run.status == statuses.OK or first is None:
        raise UsageError(
            f"every action of run {run.run_id} ({run.status}) ended well; to run some again, {_advice(job)}"
        )
    current = action_digests(session, job, told_about(earlier, job, record.last_success_at))
    if not are_same(digests[:first], current[:first]) or first >= len(job.actions):
        raise UsageError(f"the job's earlier actions have changed since run {run.run_id}; {_advice(job)}")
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
