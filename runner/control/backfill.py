"""Runs past slots that have no OK run. The tables say which those are, so it can always be started again."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import ClassVar

from ..book.done import has_succeeded, runs_for
from ..book.turn import Held
from ..clock import TICK, monotonic, show, span_of, zone
from ..engine.claim import Claim, runnable_job
from ..engine.queue import Queue
from ..engine.runner import Runner
from ..engine.triggers import Decision, Request, Scheduled
from ..errors import UsageError
from ..model import Job
from ..run import Trigger
from ..schedule.identity import schedule_id
from ..schedule.timetable import Slot, Timetable
from ..session import Session
from ..store import holds, runs
from ..store.database import Database
from ..store.jobs import JobRecord

MOST_SLOTS = 100_000
_WAIT_WHILE_HELD = 0.5


def missing_slots(session: Session, record: JobRecord, first: date | datetime, last: date | datetime) -> list[Slot]:
    job, cursor = runnable_job(record, session.installation.host), record.cursor
    if not job.schedule.exists:
        raise UsageError(f"{job.name} has no schedule, so it has no slots; use `duebook start`")
    zone_name = job.schedule.timezone
    since, until = span_of(first, zone(zone_name))[0], span_of(last, zone(zone_name))[1]
    if until < since:
        raise UsageError("--to is before --from")
    if (pruned := record.pruned_through) and since <= pruned:
        raise UsageError(
            f"`keep` has pruned the runs of {job.name} up to {show(pruned, zone_name)}, "
            "so it is not known which of those slots ran; choose a later --from"
        )
    until = min(until, session.clock.now(), cursor.at - TICK if cursor.at else until)
    timetable = Timetable(job.schedule, cursor.anchor, reaches_back=True)
    in_range = itertools.takewhile(lambda slot: slot.at <= until, timetable.slots(since - TICK))
    slots = list(itertools.islice(in_range, MOST_SLOTS + 1))
    if len(slots) > MOST_SLOTS:
        raise UsageError(f"the range has more than {MOST_SLOTS:,} slots, which is the limit; choose a shorter one")
    missing = _without_success(session.db, record.key, job, slots)
    rhythms = {run.schedule_id for run in runs.for_slots(session.db, record.key, [since, until])}
    if missing and rhythms - {None, schedule_id(job.schedule)}:
        session.warn(
            f"{job.name} also ran in this range under another schedule, whose runs do not count for these slots"
        )
    return missing


def _without_success(db: Database, key: str, job: Job, slots: Sequence[Slot]) -> list[Slot]:
    found = runs_for(db, key, slots, schedule_id(job.schedule))
    return [slot for slot, its_runs in zip(slots, found, strict=True) if not has_succeeded(its_runs)]


@dataclass(frozen=True)
class Backfill:
    key: str
    slot: Slot
    trigger: ClassVar[Trigger] = "backfill"

    def decide(self, session: Session, record: JobRecord, job: Job, now: datetime) -> Decision:
        """Another backfill may have run the slot since it was listed."""
        return Decision(next(iter(_without_success(session.db, self.key, job, [self.slot])), None))


class BackfillQueue(Queue):
    """Waits for its turn, gives way to the schedule, and stops at the first failure."""

    def __init__(self, runner: Runner, key: str, slots: Sequence[Slot]) -> None:
        super().__init__(Backfill(key, slot) for slot in slots)
        self._runner = runner
        self._told: str | None = None

    def on_held(self, request: Request, held: Held) -> None:
        if request.trigger != "backfill":
            return
        if held.reason != self._told:
            self._told = held.reason
            self._runner.session.warn(f"waiting: {held.reason}")
        self.requests.appendleft(request)
        self.not_before = monotonic() + _WAIT_WHILE_HELD
        self._runner.recover()

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        if claim.request.trigger == "backfill" and not ended_well:
            self.requests.clear()

    def before_claims(self, ended: Sequence[Claim]) -> None:
        """A scheduled runner would never find a gap between these runs, so what it had to leave is run here."""
        for claim in ended:
            self.requests.extendleft(
                Scheduled(key) for key in holds.keys_held_by(self._runner.session.db, claim.run_id)
            )
