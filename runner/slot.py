"""A line of the book: one slot of a job and what became of it."""

import itertools
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from enum import IntEnum, StrEnum
from typing import NamedTuple

from .frozen import frozen, replace

Gaps = tuple[tuple[int, int], ...]  # (seconds to the next slot, how many times in a row)


class Outcome(StrEnum):
    """Where several would fit, the first applies."""

    OK = "OK"
    RUNNING = "RUNNING"
    WAIVED = "WAIVED"
    SKIPPED = "SKIPPED"
    COVERED = "COVERED"
    FAILED = "FAILED"
    MISSED = "MISSED"
    WAITING = "WAITING"
    DUE = "DUE"

    @property
    def is_settled(self) -> bool:
        return self in (Outcome.OK, Outcome.WAIVED, Outcome.SKIPPED, Outcome.COVERED)

    @property
    def is_open(self) -> bool:
        return self in (Outcome.FAILED, Outcome.MISSED)

    @property
    def is_pending(self) -> bool:
        return self in (Outcome.RUNNING, Outcome.WAITING, Outcome.DUE)


class Cause(StrEnum):
    """Why a slot did not run at its time. `why --json` prints these words."""

    PAUSED = "paused"
    DISABLED = "disabled"
    INVALID = "invalid"
    REMOVED = "removed"
    NO_ACTIONS = "waiting"
    HELD = "held"
    NO_RUNNER = "no_runner"
    MISSED = "missed"
    SET_BY_HAND = "set_by_hand"
    OLD_TIME = "old_time"
    WAIT_FOR = "wait_for"
    SHARED = "shared"  # The job whose slots it shares gave that one up.
    TOO_SOON = "too_soon"
    DROPPED = "dropped"
    # These are of slots that the schedule has and the book has not.
    BEFORE_THE_BOOK = "before_the_book"
    PRUNED = "pruned"
    NOT_OWED = "not_owed"
    TWIN = "twin"  # Its period had its slot on another date.


class Lateness(IntEnum):
    ON_TIME = 0
    UNTOLD = 1
    EXCUSED = 2  # People know of the cause.
    TOLD = 3


class SlotId(NamedTuple):
    """A slot stays the same through edits to its time, zone or calendar."""

    day: date  # The business date.
    # 0 for a job with a period, or 1 when a change of the clock puts two steps of 24h on one date.
    # For a frequent job, the Unix time of the slot before a calendar moved it.
    part: int = 0

    @property
    def is_frequent(self) -> bool:
        return self.part > 1


@frozen
class Entry:
    """With `gaps`, it stands for several slots of one day of a frequent job, of which `id` and `at` are the first's."""

    id: SlotId
    at: datetime
    outcome: Outcome = Outcome.DUE
    gaps: Gaps = ()
    came_due_at: datetime | None = None  # When the book learnt that its time had come.
    outcome_before: Outcome | None = None  # While it is RUNNING.
    run_id: int | None = None
    by: str | None = None
    cause: Cause | None = None
    reason: str | None = None
    commit: str | None = None
    is_told: bool = False  # People know that it is MISSED.
    lateness: Lateness = Lateness.ON_TIME
    waiting_since: datetime | None = None
    keeps_turn: bool = False  # It has had to wait, so it runs however late.
    previous_at: datetime | None = None  # The slot before it, once an edit has replaced the schedule that had both.

    @property
    def day(self) -> date:
        return self.id.day

    @property
    def count(self) -> int:
        return 1 + sum(times for _, times in self.gaps) if self.gaps else 1

    @property
    def last_at(self) -> datetime:
        return self.at + timedelta(seconds=sum(gap * times for gap, times in self.gaps)) if self.gaps else self.at

    @property
    def parts(self) -> list[int]:
        steps = itertools.chain.from_iterable(itertools.repeat(gap, times) for gap, times in self.gaps)
        return list(itertools.accumulate(steps, initial=self.id.part))

    @property
    def is_left_to_a_person(self) -> bool:
        """An edit of the day entered it, and nobody has run it or given it up."""
        return self.cause in (Cause.TOO_SOON, Cause.DROPPED) and self.outcome is not Outcome.RUNNING

    @property
    def is_left_to_its_leader(self) -> bool:
        """The same, in a job that shares the slots of another: it waits for what is decided there."""
        return self.is_left_to_a_person and self.outcome.is_pending

    @property
    def awaits_conditions(self) -> bool:
        return self.outcome is Outcome.WAITING and self.cause is Cause.WAIT_FOR

    @property
    def is_to_be_tried(self) -> bool:
        """Whether it makes its job due."""
        return self.outcome is Outcome.DUE or self.awaits_conditions

    def missed(self, reason: str, cause: Cause = Cause.MISSED) -> "Entry":
        return replace(self, outcome=Outcome.MISSED, cause=cause, reason=reason, is_told=False)

    def singles(self) -> list["Entry"]:
        return [self._of([part]) for part in self.parts] if self.gaps else [self]

    def having(self, is_kept: Callable[[int], bool]) -> "Entry | None":
        """Those of its slots whose part is kept."""
        kept = [part for part in self.parts if is_kept(part)]
        return self._of(kept) if kept else None

    def between(self, first: datetime, last: datetime) -> "Entry | None":
        if first <= self.at and self.last_at <= last:
            return self
        least, most = (self.id.part + (moment - self.at).total_seconds() for moment in (first, last))
        return self.having(lambda part: least <= part <= most)

    def _of(self, parts: list[int]) -> "Entry":
        at = self.at + timedelta(seconds=parts[0] - self.id.part)
        return replace(self, id=SlotId(self.day, parts[0]), at=at, gaps=gaps_between(parts))


def gaps_between(seconds: Iterable[int]) -> Gaps:
    steps = (later - earlier for earlier, later in itertools.pairwise(seconds))
    return tuple((step, len(list(same))) for step, same in itertools.groupby(steps))


def count_slots(entries: Iterable[Entry]) -> int:
    return sum(entry.count for entry in entries)
