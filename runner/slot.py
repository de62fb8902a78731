"""A slot of a series: one day, month or minute that is owed. Also the words for what becomes of one."""

import itertools
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

Gaps = tuple[tuple[int, int], ...]  # (seconds to the next slot, how many times in a row)


class Outcome(StrEnum):
    OK = "OK"
    RUNNING = "RUNNING"
    WAIVED = "WAIVED"
    SKIPPED = "SKIPPED"
    COVERED = "COVERED"
    FAILED = "FAILED"
    MISSED = "MISSED"
    STALE = "STALE"
    WAITING = "WAITING"
    DUE = "DUE"

    @property
    def is_settled(self) -> bool:
        return self in SETTLED

    @property
    def is_open(self) -> bool:
        return self in OPEN

    @property
    def is_pending(self) -> bool:
        return self in PENDING


GIVEN_UP = (Outcome.WAIVED, Outcome.SKIPPED)
SETTLED = (Outcome.OK, *GIVEN_UP, Outcome.COVERED)
OPEN = (Outcome.FAILED, Outcome.MISSED, Outcome.STALE)
UNSTARTED = (Outcome.DUE, Outcome.WAITING)
PENDING = (*UNSTARTED, Outcome.RUNNING)


class Cause(StrEnum):
    """Why a slot did not run at its time, or is as it is. `why --json` prints these words."""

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
    SHARED = "shared"  # The job whose slots it shares gave that one up.
    TOO_SOON = "too_soon"
    DROPPED = "dropped"
    RESTORED = "restored"
    STOOD_IN = "stood_in"  # A job that has left the file has done it, and may be this one under another name.
    BEFORE_THE_BOOK = "before_the_book"
    PRUNED = "pruned"
    NOT_OWED = "not_owed"
    TWIN = "twin"  # Its period had its slot on another date.
    WORK_DONE = "work_done"  # Its run failed, though every action had ended well.
    CUT_OFF = "cut_off"  # Its run was ended from outside, so an action may have done its work unseen.
    REPLACED = "replaced"  # It was not finished, and what it had begun on has been replaced.
    DOWNSTREAM = "downstream"  # Of a redo: all that ran on the old result is to run again.


MAY_BE_DONE = (Cause.RESTORED, Cause.STOOD_IN)
IN_DOUBT = (Cause.TOO_SOON, Cause.DROPPED, *MAY_BE_DONE)  # Only a person can tell whether the work is to be done.
NEVER_OWED = (Cause.BEFORE_THE_BOOK, Cause.PRUNED, Cause.NOT_OWED, Cause.TWIN)  # The schedule has it, the book not.


class SlotId(NamedTuple):
    """A slot stays the same through edits to its time, zone or calendar."""

    day: date  # The business date.
    # 0, or 1 for a date's second slot: by a change of the clock with steps of 24h, or when a job gains `period`.
    # For a frequent job, the Unix time of the slot before a calendar moved it.
    part: int = 0

    @property
    def is_frequent(self) -> bool:
        return self.part > 1


class Slot(NamedTuple):
    """With `gaps`, it stands for several slots of one day of a frequent job, of which `id` and `at` are the first's."""

    id: SlotId
    at: datetime
    gaps: Gaps = ()
    series: str = ""  # The key of the job whose schedule made it.
    first_day: date | None = None  # Where its period begins, if before its business date.
    # Its neighbours in the series, so that no later edit changes what it needs, or what needs it.
    previous_at: datetime | None = None
    next_at: datetime | None = None
    put_off_from: datetime | None = None  # What comes after that time still needs it.
    cause: Cause | None = None  # This and the next are for a slot that is not simply as its schedule has it.
    reason: str | None = None

    @property
    def day(self) -> date:
        return self.id.day

    @property
    def size(self) -> int:
        return 1 + sum(times for _, times in self.gaps) if self.gaps else 1

    @property
    def last_at(self) -> datetime:
        return self.at + timedelta(seconds=sum(gap * times for gap, times in self.gaps)) if self.gaps else self.at

    @property
    def parts(self) -> list[int]:
        steps = itertools.chain.from_iterable(itertools.repeat(gap, times) for gap, times in self.gaps)
        return list(itertools.accumulate(steps, initial=self.id.part))

    def singles(self) -> list["Slot"]:
        parts = self.parts
        return [self._of(parts, index, index + 1) for index in range(len(parts))] if self.gaps else [self]

    def split(self, by: Callable[[int], object]) -> list["Slot"]:
        """Into stretches whose parts give the same value."""
        parts = self.parts
        edges = itertools.accumulate((len(list(same)) for _, same in itertools.groupby(parts, by)), initial=0)
        return [self._of(parts, start, end) for start, end in itertools.pairwise(edges)]

    def split_at(self, first: datetime, last: datetime) -> list["Slot"]:
        """What lies before the two times, between them, and after them."""
        if (first <= self.at and self.last_at <= last) or self.last_at < first or last < self.at:
            return [self]
        least, most = (self.id.part + (moment - self.at).total_seconds() for moment in (first, last))
        return self.split(lambda part: (part >= least) + (part > most))

    def between(self, first: datetime, last: datetime) -> "Slot | None":
        return next((piece for piece in self.split_at(first, last) if first <= piece.at <= last), None)

    def _of(self, parts: list[int], start: int, end: int) -> "Slot":
        def time_of(index: int) -> datetime:
            return self.at + timedelta(seconds=parts[index] - self.id.part)

        return self._replace(
            id=SlotId(self.day, parts[start]),
            at=time_of(start),
            gaps=gaps_between(parts[start:end]),
            previous_at=time_of(start - 1) if start else self.previous_at,
            next_at=time_of(end) if end < len(parts) else self.next_at,
        )


def gaps_between(seconds: Iterable[int]) -> Gaps:
    steps = (later - earlier for earlier, later in itertools.pairwise(seconds))
    return tuple((step, len(list(same))) for step, same in itertools.groupby(steps))
