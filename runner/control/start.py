"""Runs a job because someone asks for it by name."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from ..engine.claim import runnable_job
from ..engine.queue import Queue
from ..engine.runner import Runner
from ..engine.triggers import Decision, Request
from ..errors import BlockedError
from ..model import Job
from ..report.lookup import find_job
from ..run import Run, Trigger
from ..schedule.timetable import Slot
from ..session import Session
from ..store.jobs import JobRecord

Echo = Callable[[str], None] | None


def start(runner: Runner, name: str, echo: Echo = None) -> Run:
    record = find_job(runner.session, name)
    runnable_job(record, runner.session.installation.host)  # Refuses before anything is written.
    runner.recover()
    return run_one(runner, Manual(record.key), echo)


def run_one(runner: Runner, request: Request, echo: Echo) -> Run:
    before = len(runner.runs)
    runner.dispatch(Queue([request]), echo=echo)
    if len(runner.runs) == before:
        raise BlockedError("the job was not started: it was stopped first, has been deleted, or is being edited")
    return runner.runs[-1]


@dataclass(frozen=True)
class Manual:
    key: str
    trigger: ClassVar[Trigger] = "manual"

    def decide(self, session: Session, record: JobRecord, job: Job, now: datetime) -> Decision:
        return Decision(Slot(now, ()))
