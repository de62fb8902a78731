"""Runs that someone asks for by name: `start` and `retry`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from .. import statuses
from ..clock import from_stored
from ..errors import BlockedError, UsageError
from ..model import Job
from ..records import Run
from ..schedule.timetable import Slot
from ..store import history, runs
from ..store.database import Database, Row
from ..supervisor.protocol import DISABLED
from ..text import unknown
from .agenda import Agenda
from .claim import runnable_job
from .requests import Decision, Manual, Request, action_digests
from .runner import Runner

Echo = Callable[[str], None] | None


def start(runner: Runner, name: str, echo: Echo = None) -> Run:
    record = runner.session.find_job(name)
    runnable_job(record, runner.session.installation.host)  # Refuses before anything is written.
    runner.recover()
    return _run_one(runner, Manual(record["key"]), echo)


def retry(runner: Runner, target: str, from_action: str | None, echo: Echo = None) -> Run:
    """`target` is a run's id, or a job, which means its latest run other than a backfill that ended well."""
    runner.recover()
    row = runner.session.find_run(target)
    if not target.isdigit():
        recent = history.latest_runs(runner.session.db, row["job_schedule_key"], 1000)
        row = next((run for run in recent if (run["trigger"], run["status"]) != ("backfill", statuses.OK)), row)
    return _run_one(runner, Retry(row["job_schedule_key"], row["run_id"], from_action), echo)


def _run_one(runner: Runner, request: Request, echo: Echo) -> Run:
    before = len(runner.runs)
    runner.dispatch(Agenda([request]), echo=echo)
    if len(runner.runs) == before:
        raise BlockedError("the job was not started: it was stopped first, has been deleted, or is being edited")
    return runner.runs[-1]


@dataclass(frozen=True)
class Retry:
    key: str
    run_id: int
    from_action: str | None
    trigger = "retry"

    def decide(self, db: Database, record: Row, job: Job, now: datetime) -> Decision:
        row = runs.get(db, self.run_id)
        if row is None:
            raise UsageError(f"run {self.run_id} has been pruned")
        at, origin = from_stored(row["scheduled_at"]) or now, from_stored(row["slot_origin"])
        first = _position(job, self.from_action) if self.from_action else self._where_it_failed(db, row, job, at)
        return Decision(Slot(at, (origin,) if origin else ()), retry_of=self.run_id, first_action=first)

    def _where_it_failed(self, db: Database, row: Row, job: Job, at: datetime) -> int:
        """Refuses wherever going on could do an action's work a second time."""
        labels = ", ".join(job.labels)
        advice = f"say where to begin with --from NAME ({labels})"
        later = [run for run in runs.for_slots(db, self.key, [at]) if run["run_id"] > self.run_id]
        if later := [run for run in later if run["trigger"] in ("retry", "backfill")]:
            run_id, status = later[-1]["run_id"], later[-1]["status"]
            way = f"to run it once more, {advice}" if status == statuses.OK else f"retry run {run_id} instead"
            raise UsageError(f"run {self.run_id} has been run again already, as run {run_id} ({status}); {way}")
        done = {
            attempt["order"]
            for attempt in runs.attempts(db, self.run_id, with_output=False)
            if attempt["status"] == statuses.OK
            or (attempt["status"], attempt["message"]) == (statuses.SKIPPED, DISABLED)
        }
        digests = json.loads(row["action_digests"] or "[]")
        first = next((order for order in range(row["first_action"], len(digests)) if order not in done), None)
        if row["status"] == statuses.OK or first is None:
            raise UsageError(
                f"every action of run {self.run_id} ({row['status']}) ended well; to run some again, {advice}"
            )
        if json.loads(action_digests(job))[:first] != digests[:first] or first >= len(job.actions):
            raise UsageError(f"the job's earlier actions have changed since run {self.run_id}; {advice}")
        return first


def _position(job: Job, name: str) -> int:
    labels = job.labels
    if labels.count(name) > 1:
        raise UsageError(f"several actions are called {name!r}; give its number instead, counting from 1")
    if name in labels:
        return labels.index(name)
    if name in map(str, range(1, len(labels) + 1)):
        return int(name) - 1
    raise UsageError(unknown("action", name, labels))
