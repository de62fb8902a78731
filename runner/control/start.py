"""Runs a job because someone asks for it by name: as an extra run, or for one of its slots."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from .. import statuses
from ..book import wording
from ..book.finding import When, find_one
from ..book.ledger import Ledger
from ..book.outcomes import needing_attention
from ..book.turn import Turn
from ..engine.claim import runnable_job
from ..engine.queue import Queue
from ..engine.runner import Runner
from ..engine.triggers import Decision, Request
from ..errors import BlockedError, UsageError
from ..report.lookup import find_job
from ..run import Run, Trigger
from ..session import Session
from ..slot import Cause, Outcome
from ..store import slots
from ..values import check_given

Echo = Callable[[str], None] | None


def start(runner: Runner, name: str, when: When | None, params: Mapping[str, object], echo: Echo = None) -> Run:
    session = runner.session
    record = find_job(session, name)
    job = runnable_job(record, session.installation.host)  # Refuses before anything is written.
    given = check_given(job, params)
    runner.recover()
    run = run_one(runner, Extra(record.key, given) if when is None else ForSlot(record.key, when, given), echo)
    if when and given and run.status == statuses.OK:
        session.warn(
            f"this run has settled the whole slot of {when}, whatever its params; without --for it is an extra run"
        )
    if when is None and (left := needing_attention(job, slots.open_of(session.db, record.key))):
        advice = wording.how_to_settle(job.name, left)
        session.warn(f"this was an extra run, so {job.name} still has {wording.counted(left, 'open')}; {advice}")
    return run


def run_one(runner: Runner, request: Request, echo: Echo) -> Run:
    before = len(runner.runs)
    runner.dispatch(Queue([request]), echo=echo)
    if len(runner.runs) == before:
        raise BlockedError("the job was not started: it was stopped first, has been deleted, or is being edited")
    return runner.runs[-1]


@dataclass(frozen=True)
class Extra:
    key: str
    params: Mapping[str, str] = field(hash=False)
    trigger: ClassVar[Trigger] = "manual"

    def decide(self, session: Session, ledger: Ledger) -> Decision:
        return Decision(Turn(ledger.now), params=self.params)


@dataclass(frozen=True)
class ForSlot:
    key: str
    when: When
    params: Mapping[str, str] = field(hash=False)
    trigger: ClassVar[Trigger] = "manual"

    def decide(self, session: Session, ledger: Ledger) -> Decision:
        entries = find_one(ledger, self.when)
        entry, name = entries[-1], ledger.job.name
        if entry.outcome is Outcome.OK:
            slot = wording.describe(entry, ledger.job.schedule.timezone)
            raise UsageError(
                f"{name} is OK for {slot} already (run {entry.run_id}); "
                f"to do it a second time, `duebook retry {entry.run_id} --from 1`"
            )
        if entry.cause is Cause.TWIN:
            raise UsageError(f"{name} was not started for {entry.day}: {entry.reason}")
        return Decision(Turn(entry.at, entries), params=self.params)
