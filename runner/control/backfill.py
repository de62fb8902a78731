"""Runs past slots that are not settled. The book says which those are, so it can always be started again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ..book.finding import When, find, sharing
from ..book.ledger import Ledger
from ..book.turn import Held, Turn
from ..book.wording import counted
from ..clock import monotonic, show
from ..engine.claim import Claim, runnable_job
from ..engine.queue import Queue
from ..engine.runner import Runner
from ..engine.triggers import Decision, Request, Scheduled
from ..errors import DuebookError, UsageError
from ..run import Trigger
from ..session import Session
from ..slot import Cause, Entry, Outcome
from ..store import holds
from ..store.jobs import JobRecord

_WAIT_WHILE_HELD = 0.5


def offered_slots(session: Session, record: JobRecord, first: When, last: When) -> list[Entry]:
    """One entry a run, oldest first. Those that are left to a person are listed, and not to be started."""
    job = runnable_job(record, session.installation.host)
    found = find(Ledger(session.db, record, job, session.clock.now()), first, last)
    if not found and not job.schedule.exists:
        raise UsageError(f"{job.name} has no schedule, so it has no slots; use `duebook start`")
    unsettled = (entry for entry in found if entry.outcome.is_open)
    offered = [entry for entry in unsettled if entry.cause not in (Cause.PRUNED, Cause.NOT_OWED, Cause.TWIN)]
    if any(entry.cause is Cause.PRUNED for entry in found):
        text = (
            f"`keep` has pruned the runs of {job.name} up to {show(record.pruned_through, job.schedule.timezone)}, "
            "so it is not known which of those slots ran"
        )
        if all(entry.cause is Cause.BEFORE_THE_BOOK for entry in offered):
            raise UsageError(f"{text}; choose a later --from")
        session.warn(f"{text}; they are left out")
    if waiting := [entry for entry in found if entry.outcome is Outcome.WAITING]:
        session.warn(f"{counted(waiting, 'waiting')} left out; `duebook why {job.name} {waiting[0].day}` says what for")
    by_time = {single.at: single for entry in offered for single in entry.singles()}
    return [by_time[at] for at in sorted(by_time)]


@dataclass(frozen=True)
class Backfill:
    key: str
    entry: Entry
    trigger: ClassVar[Trigger] = "backfill"

    def decide(self, session: Session, ledger: Ledger) -> Decision | None:
        """Someone may have settled the slot since it was listed."""
        entries = sharing(ledger, self.entry)
        return Decision(Turn(self.entry.at, entries)) if all(each.outcome.is_open for each in entries) else None


class BackfillQueue(Queue):
    """Waits for its turn, gives way to the schedule, and stops at the first failure."""

    def __init__(self, runner: Runner, key: str, entries: Sequence[Entry]) -> None:
        super().__init__(Backfill(key, entry) for entry in entries)
        self._runner = runner
        self._told: str | None = None
        self.has_refused = False

    def on_held(self, request: Request, held: Held) -> None:
        if request.trigger != "backfill":
            return
        if held.reason != self._told:
            self._told = held.reason
            self._runner.session.warn(f"waiting: {held.reason}")
        self.requests.appendleft(request)
        self.not_before = monotonic() + _WAIT_WHILE_HELD
        self._runner.recover()

    def on_refused(self, error: DuebookError) -> None:
        self._runner.session.warn(str(error))
        self.has_refused = True

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        if claim.request.trigger == "backfill" and not ended_well:
            self.requests.clear()

    def before_claims(self, ended: Sequence[Claim]) -> None:
        """A scheduled runner would never find a gap between these runs, so what it had to leave is run here."""
        for claim in ended:
            self.requests.extendleft(map(Scheduled, holds.keys_held_by(self._runner.session.db, claim.run_id)))
