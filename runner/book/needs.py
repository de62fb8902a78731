"""What a slot needs of the jobs that its own names in `after`."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ..clock import EPOCH, TICK
from ..model import Job
from ..schedule import owed
from ..schedule.period import Period, period_of
from ..schedule.timetable import Timetable
from ..slot import Entry, Outcome
from ..store import jobs, slots
from ..store.database import Database
from .following import GIVEN_UP
from .ledger import Ledger

_UNSETTLED = [outcome for outcome in Outcome if not outcome.is_settled]
_LONGEST_MOVE = timedelta(days=31)


class Need(NamedTuple):
    ledger: Ledger
    entry: Entry


class Needs:
    """Reads each other job once, as a runner would find it now."""

    def __init__(self, find: Callable[[str], Ledger | None]) -> None:
        self._find = find
        self._ledgers: dict[str, Ledger | None] = {}
        self._unsettled: dict[str, list[Entry]] = {}

    @staticmethod
    def stored_in(db: Database, now: datetime) -> "Needs":
        def find(name: str) -> Ledger | None:
            record = jobs.named(db, name)
            return Ledger(db, record, record.job, now, with_open=True) if record and record.job else None

        return Needs(find)

    @staticmethod
    def among(ledgers: Iterable[Ledger]) -> "Needs":
        """For books that a sync would leave, and that are not stored."""
        by_name = {ledger.job.name.lower(): ledger for ledger in ledgers}

        def find(name: str) -> Ledger | None:
            if ledger := by_name.get(name.lower()):
                ledger.open()
            return ledger

        return Needs(find)

    def ledger_of(self, name: str) -> Ledger | None:
        if name not in self._ledgers:
            found = self._find(name)
            self._ledgers[name] = view = found and found.preview()
            if view:
                self._unsettled[view.job.name] = view.having(*_UNSETTLED)
        return self._ledgers[name]

    def unsettled(self, ledger: Ledger, entry: Entry, even_if_coming: bool = False) -> Iterator[Need]:
        """Of each job, the latest first. `even_if_coming` is for a slot that is to run before its time."""
        for other, is_shared, before in self._needed_jobs(ledger, entry):
            unsettled = self._unsettled[other.job.name]
            if even_if_coming and entry.last_at > other.now:
                (other := other.copy()).enter_due(entry.last_at)
                unsettled = other.having(*_UNSETTLED)
            if is_shared:
                found: Iterable[Entry] = self._shared(other, entry)
            else:
                in_time = _since_previous(ledger, entry, other, unsettled)
                found = itertools.chain(in_time, moved_past(other, entry.last_at), _put_off(other, entry))
            for each in found:
                if not each.outcome.is_settled and (before is None or each.at < before):
                    yield Need(other, each)

    def given_up(self, ledger: Ledger, entry: Entry) -> list[Need]:
        """Where the job shares its slots: those that were WAIVED or SKIPPED there, in every item that had them."""
        found: list[Need] = []
        rest: Entry | None = entry
        for other, _, _ in self._needed_jobs(ledger, entry, only_shared=True):
            if rest is None:
                return []
            if (shared := self._read_shared(other, rest)) or not _is_newer(other, ledger):
                found = [Need(other, each) for each in shared if each.outcome in GIVEN_UP]
                rest = rest.having({part for need in found for part in need.entry.parts}.__contains__)
        return found

    def _needed_jobs(
        self, ledger: Ledger, entry: Entry, only_shared: bool = False
    ) -> Iterator[tuple[Ledger, bool, datetime | None]]:
        """Each with whether the two share their slots, and else any time before which alone its slots count.

        A step that was put into the chain has no earlier slots, so for those the jobs before that step are needed.
        """
        steps: deque[tuple[Job, bool, datetime | None]] = deque([(ledger.job, True, None)])
        seen = set()
        while steps:
            step, shares, before = steps.popleft()
            for position, name in enumerate(step.leaders if only_shared else step.after):
                if (other := self.ledger_of(name)) is None:
                    raise ValueError(f"it is after {name}, whose definition cannot be read")
                is_shared = shares and step.follows and position < step.leader_count
                yield other, is_shared, None if is_shared else before
                is_new_step = other.job.after and _is_newer(other, ledger) and name not in seen
                if is_new_step and not (is_shared and self._read_shared(other, entry)):
                    seen.add(name)
                    steps.append((other.job, is_shared, min(filter(None, [other.record.book_since, before]))))

    def _read_shared(self, other: Ledger, entry: Entry) -> list[Entry]:
        if not (shared := list(self._shared(other, entry))) or entry.gaps:
            other.on_dates(entry.day, entry.day, entry.at if entry.id.is_frequent and not entry.gaps else None)
            shared = list(self._shared(other, entry))
        return shared

    def trail(self, ledger: Ledger, entry: Entry) -> Iterator[Need]:
        """From a slot that waits down to the cause."""
        while entry.outcome in (Outcome.WAITING, Outcome.DUE):
            needs = sorted(
                self.unsettled(ledger, entry), key=lambda need: (not need.entry.outcome.is_open, need.entry.at)
            )
            waiting = ledger.having(Outcome.WAITING) if ledger.job.missed == "all" else []
            if not (needs := needs or [Need(ledger, each) for each in waiting if each.at < entry.at]):
                return
            ledger, entry = needs[0]
            yield needs[0]

    def _shared(self, other: Ledger, entry: Entry) -> Iterator[Entry]:
        parts = set(entry.parts)
        for each in other.read_on_dates(entry.day, entry.day):
            if (each.gaps or each.id.part in parts) and (same := each.having(parts.__contains__)):
                yield same


def _is_newer(other: Ledger, ledger: Ledger) -> bool:
    return (other.record.book_since or EPOCH) > (ledger.record.book_since or other.now)


def moved_past(other: Ledger, at: datetime) -> Iterator[Entry]:
    """A week's or month's slot that would have come before that time, had a closed day not put it off.

    Without it, the slot of the month before would stand in for this one's.
    """
    schedule, day = other.job.schedule, other.date_of(at)
    if schedule.on_closed != "next" or period_of(schedule) not in (Period.WEEK, Period.MONTH):
        return
    for owed_entry in owed.on_dates(other.timetable, day - _LONGEST_MOVE, day):
        unmoved = datetime.combine(owed_entry.day, owed_entry.at.astimezone(other.timetable.zone).timetz())
        if (other.record.book_since or EPOCH) <= unmoved <= at < owed_entry.at:
            yield next(iter(other.on_dates(owed_entry.day, owed_entry.day)), owed_entry)


def _put_off(other: Ledger, entry: Entry) -> Iterator[Entry]:
    """The slot of a `once` job that was moved to a later time while this one waited."""
    moved_at = other.record.cursor_moved_at
    if other.job.schedule.once and entry.waiting_since and moved_at and moved_at > entry.waiting_since:
        yield from (each for each in [*other.having(*_UNSETTLED), *other.coming()] if each.at > entry.last_at)


def needed_between(ledger: Ledger, need: Need) -> tuple[datetime, datetime]:
    """The times between which the job's slots need that one: its first from then on, and all until the other's next."""
    own = ledger.timetable.first_after(need.entry.last_at - TICK)
    other = need.ledger.timetable.first_after(need.entry.last_at)
    return need.entry.at, max(own.at if own else ledger.now, other.at - TICK if other else ledger.now)


def _since_previous(ledger: Ledger, entry: Entry, other: Ledger, unsettled: list[Entry]) -> Iterator[Entry]:
    """The other job's latest slot up to this one's time, and all since this job's previous slot by its schedule."""
    timetable = Timetable(ledger.job.schedule, ledger.record.cursor.anchor, reaches_back=True)
    latest = None
    for whole in reversed(unsettled):
        if whole.at > entry.last_at or _is_from_before_it_was_added(other, whole):
            continue
        each = whole.between(EPOCH, entry.last_at) or whole
        latest = latest or each.last_at
        if not _is_since_previous(timetable, entry, each.last_at) and (
            each.last_at < latest or _has_later_slot(other, each, entry.at)
        ):
            return
        yield each


def _is_since_previous(timetable: Timetable, entry: Entry, moment: datetime) -> bool:
    if entry.previous_at:
        return moment > entry.previous_at
    following = timetable.first_after(moment - TICK)
    return following is None or following.at >= entry.at or (not entry.id.is_frequent and entry.day in following.days)


def _is_from_before_it_was_added(ledger: Ledger, entry: Entry) -> bool:
    """Someone has run such a slot by hand, and it failed."""
    added = ledger.record.book_since
    return bool(added and entry.day < ledger.date_of(added) and (entry.came_due_at or added) > added)


def _has_later_slot(ledger: Ledger, entry: Entry, until: datetime) -> bool:
    days: tuple[date, date] = entry.day, ledger.date_of(until) + ledger.reach
    return ledger.db is not None and slots.has_any(ledger.db, ledger.record.key, *days, entry.last_at, until)
