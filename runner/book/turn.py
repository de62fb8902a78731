"""What a due job runs now, and what keeps it from starting. The claim and `plan` both ask."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ..clock import EPOCH, TICK
from ..model import Job
from ..slot import Cause, Entry, Outcome, count_slots
from ..store.runs import RunRecord
from .causes import Causes
from .ledger import Ledger
from .outcomes import is_cumulative

MOST_COUNTED = 1000


class Turn(NamedTuple):
    at: datetime
    entries: Sequence[Entry] = ()  # The slots that share the run. None for an extra run.
    passed_over: Sequence[Entry] = ()
    is_too_late: bool = False  # A SKIPPED row stands for the run.

    @property
    def missed_slots(self) -> int:
        missed = [*self.passed_over, *(self.entries if self.is_too_late else ())]
        return min(MOST_COUNTED, count_slots({entry.at: entry for entry in missed}.values())) if missed else 0


class Held(NamedTuple):
    reason: str
    by_run: int | None = None
    lock: str | None = None
    late_slot: datetime | None = None  # When it only keeps the order of the night.


def next_turn(ledger: Ledger) -> Turn | None:
    """It changes nothing."""
    job, now, set_for = ledger.job, ledger.now, ledger.record.set_for
    if set_for and set_for <= now:
        return Turn(set_for)
    candidates = (entry for entry in ledger.having(Outcome.DUE, Outcome.WAITING) if entry.is_to_be_tried)
    if not (due := [part for entry in candidates if (part := entry.between(EPOCH, now))]):
        return None
    released = [entry for entry in due if entry.keeps_turn]
    if not (released and is_cumulative(job)) and (one_by_one := due if job.missed == "all" else released):
        return Turn(one_by_one[0].at, _between(one_by_one, one_by_one[0].at, one_by_one[0].at))
    at = max(entry.last_at for entry in due)
    latest = _between(due, at, at)
    is_too_late = job.missed == "skip" and is_catching_up(job, at, now) and not latest[0].keeps_turn
    return Turn(at, latest, _between(due, EPOCH, at - TICK), is_too_late)


def is_overdue(job: Job, entry: Entry, now: datetime) -> bool:
    """A slot that has waited counts from its release."""
    since = entry.came_due_at if entry.waiting_since and entry.came_due_at else entry.at
    return entry.outcome is Outcome.DUE and is_catching_up(job, since, now)


def is_catching_up(job: Job, at: datetime, now: datetime) -> bool:
    return now - at > timedelta(seconds=job.grace)


def own_entry(ledger: Ledger, turn: Turn) -> Entry | None:
    """Of slots that were moved onto one instant, the one of that day, or else the latest."""
    if len(turn.entries) == 1:
        return turn.entries[0]
    day = ledger.date_of(turn.at)
    return max(turn.entries, key=lambda entry: (entry.day == day, entry.id), default=None)


def business_date(ledger: Ledger, turn: Turn) -> date:
    return entry.day if (entry := own_entry(ledger, turn)) else ledger.date_of(turn.at)


def pass_over(ledger: Ledger, entries: Sequence[Entry], fate: str) -> None:
    causes = Causes(ledger) if entries else None
    for entry in entries:
        assert causes
        cause, reason = (Cause.MISSED, "it had to wait") if entry.keeps_turn else causes.of(entry.at)
        ledger.put(entry.missed(f"{reason}; {fate}", cause))


def why_held(own_run: int | None, lock_holder: RunRecord | None) -> Held | None:
    if own_run:
        return Held(f"its own run {own_run} is still going", own_run)
    if holder := lock_holder:
        reason = f"its lock {holder.lock_name!r} is held by {holder.run.job} (run {holder.run_id})"
        return Held(reason, holder.run_id, holder.lock_name)
    return None


def switched_off(job: Job, action_keys: Sequence[str], disabled_keys: Collection[str]) -> list[int]:
    """The positions of the actions that a run passes over, by the file's wish or by one made in SQL."""
    by_hand = {position for position, key in enumerate(action_keys) if key in disabled_keys}
    return [position for position, action in enumerate(job.actions) if position in by_hand or not action.enabled]


def _between(entries: Sequence[Entry], first: datetime, last: datetime) -> list[Entry]:
    reaching = (entry for entry in entries if entry.at <= last and entry.last_at >= first)
    return [part for entry in reaching if (part := entry.between(first, last))]
