"""Runs past slots that have no OK run. The tables say which those are, so it can always be started again."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from .. import statuses
from ..clock import TICK, from_stored, monotonic, show, span_of, zone
from ..cursors import read_cursor
from ..errors import UsageError
from ..model import Job
from ..schedule.identity import rhythm_of
from ..schedule.timetable import Slot, Timetable
from ..session import Session
from ..store import runs
from ..store.database import Database, Row
from .agenda import Agenda
from .claim import Claim, Held, runnable_job
from .requests import Decision, Request, Scheduled
from .runner import Runner

MOST_SLOTS = 100_000
_WAIT_WHILE_HELD = 0.5


def missing_slots(session: Session, record: Row, first: date | datetime, last: date | datetime) -> list[Slot]:
    job, cursor = runnable_job(record, session.installation.host), read_cursor(record)
    if not job.schedule.exists:
        raise UsageError(f"{job.name} has no schedule, so it has no slots; use `duebook start`")
    zone_name = job.schedule.timezone
    since, until = span_of(first, zone(zone_name))[0], span_of(last, zone(zone_name))[1]
    if until < since:
        raise UsageError("--to is before --from")
    if (pruned := from_stored(record["pruned_through"])) and since <= pruned:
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
    missing = _without_success(session.db, record["key"], slots)
    rhythms = {run["rhythm"] for run in runs.for_slots(session.db, record["key"], [since, until])}
    if missing and rhythms - {None, rhythm_of(job.schedule)}:
        session.warn(
            f"{job.name} also ran in this range under another schedule, whose runs do not count for these slots"
        )
    return missing


def _without_success(db: Database, key: str, slots: Sequence[Slot]) -> list[Slot]:
    if not slots:
        return []
    nearby = runs.for_slots(db, key, [time for slot in slots for time in (slot.at, *slot.origins)])
    done = [run for run in nearby if run["status"] == statuses.OK and run["trigger"] != "manual"]
    times = {from_stored(run["scheduled_at"]) for run in done}
    origins = {from_stored(run["slot_origin"]) for run in done}
    return [slot for slot in slots if slot.at not in times and origins.isdisjoint(slot.origins)]


@dataclass(frozen=True)
class Backfill:
    key: str
    slot: Slot
    trigger = "backfill"

    def decide(self, db: Database, record: Row, job: Job, now: datetime) -> Decision:
        """Another backfill may have run the slot since it was listed."""
        return Decision(next(iter(_without_success(db, self.key, [self.slot])), None))


class BackfillAgenda(Agenda):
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
        self.queue.appendleft(request)
        self.not_before = monotonic() + _WAIT_WHILE_HELD
        self._runner.recover()

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        if claim.request.trigger == "backfill" and not ended_well:
            self.queue.clear()

    def before_claims(self, ended: Sequence[Claim]) -> None:
        """A scheduled runner would never find a gap between these runs, so what it had to leave is run here."""
        for claim in ended:
            self.queue.extendleft(Scheduled(key) for key in runs.held_keys(self._runner.session.db, claim.run_id))
