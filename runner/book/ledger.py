"""One job's part of the book, in memory."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache
from operator import attrgetter

from ..clock import EPOCH, zone
from ..frozen import replace
from ..model import Job
from ..schedule import owed
from ..schedule.cursor import Cursor
from ..schedule.period import Period, is_frequent
from ..schedule.timetable import Timetable
from ..slot import Cause, Entry, Outcome, SlotId
from ..store import jobs, slots
from ..store.database import Database
from ..store.jobs import JobRecord
from .deadlines import deadline_after, untold_from

_FAR_MOVE, _FAR_FREQUENT_MOVE = timedelta(days=62), timedelta(days=14)
_BY_TIME = attrgetter("at", "id")
_timetable = lru_cache(maxsize=64)(Timetable)


class Ledger:
    """It begins with the pending entries and those from the cursor on, and reads others when they are asked for."""

    def __init__(
        self,
        db: Database | None,
        record: JobRecord,
        job: Job,
        now: datetime,
        most_unclaimed: int | None = None,
        with_open: bool = False,
    ) -> None:
        self.db = db
        self.record = record
        self.now = now
        self.notes: list[str] = []  # What a person should know of the changes made to it.
        self.is_woken = False  # Something that it needs has changed.
        self.is_reviewed_at_each_start = False
        self._saved = record
        self._has_withdrawn = False
        self._original: Ledger | None = None
        self._most_unclaimed = most_unclaimed
        self._with_open = with_open
        self._read: dict[SlotId, Entry] = {}
        self._days: dict[date, dict[int, Entry]] = defaultdict(dict)
        self.redefine(job, record.cursor)

    def redefine(self, job: Job, cursor: Cursor) -> None:
        self.job = job
        self.timetable = _timetable(job.schedule, cursor.anchor)
        self._move(cursor)
        if self.db:
            self.take_in(
                slots.current(self.db, self.record.key, self._cursor_id(), self._most_unclaimed, self._with_open)
            )

    @property
    def is_frequent(self) -> bool:
        return is_frequent(self.job.schedule)

    @property
    def reach(self) -> timedelta:
        """How far a slot's time may lie from its business date."""
        if not self.is_frequent:
            return _FAR_MOVE
        return _FAR_FREQUENT_MOVE if self.timetable.moves else timedelta(days=1)

    def date_of(self, moment: datetime) -> date:
        return moment.astimezone(zone(self.job.schedule.timezone)).date()

    # Reading

    def take_in(self, stored: Iterable[Entry]) -> None:
        for entry in stored:
            if entry.id not in self._read:
                self._read[entry.id] = entry
                self._days[entry.day].setdefault(entry.id.part, entry)
                if self._original:
                    self._original.take_in([entry])

    def having(self, *outcomes: Outcome) -> list[Entry]:
        """Of the entries read so far, by time."""
        found = [entry for day in self._days.values() for entry in day.values() if entry.outcome in outcomes]
        found.sort(key=_BY_TIME)
        return found

    def open(self) -> list[Entry]:
        self.take_in(slots.open_of(self.db, self.record.key) if self.db else ())
        return self.having(Outcome.FAILED, Outcome.MISSED)

    def on_dates(self, first: date, last: date, at: datetime | None = None) -> list[Entry]:
        """With `at`, it reads only those that reach over that instant."""
        self.take_in(slots.on_dates(self.db, self.record.key, first, last, at) if self.db else ())
        found = (entry for day, entries in self._days.items() if first <= day <= last for entry in entries.values())
        return sorted(found, key=lambda entry: entry.id)

    def entry(self, slot: SlotId) -> Entry | None:
        """For a job that has a period."""
        return next((each for each in self.on_dates(slot.day, slot.day) if each.id == slot), None)

    def read_on_dates(self, first: date, last: date) -> Iterator[Entry]:
        """Of the entries read so far, for a short range."""
        for number in range(first.toordinal(), last.toordinal() + 1):
            yield from self._days.get(date.fromordinal(number), {}).values()

    def at_instant(self, at: datetime) -> list[Entry]:
        """The slots that share it, each by itself."""
        day = self.date_of(at)
        self.take_in(
            slots.on_dates(self.db, self.record.key, day - self.reach, day + self.reach, at) if self.db else ()
        )
        reaching = (entry for entry in self.having(*Outcome) if entry.at <= at <= entry.last_at)
        return [single for entry in reaching if (single := entry.between(at, at))]

    def not_entered(self, entry: Entry) -> Entry | None:
        """Those of its slots that no entry read so far has."""
        day = self._days.get(entry.day)
        if not day or not entry.id.is_frequent:
            return None if day and entry.id.part in day else entry
        last = entry.parts[-1]
        taken = {part for other in day.values() if other.id.part <= last for part in other.parts}
        return entry.having(lambda part: part not in taken)

    def from_cursor(self, after: datetime = EPOCH) -> Iterator[Entry]:
        """The schedule's slots that have not come due, whether or not the book has them already."""
        for slot in owed.slots_from(self.timetable, self.record.cursor, after):
            yield from owed.entries_of(self.timetable, slot)

    def coming(self, after: datetime = EPOCH) -> Iterator[Entry]:
        """Those of them that the schedule will start."""
        return (entry for entry in self.from_cursor(after) if self.still_owed(entry))

    # Changing

    def put(self, entry: Entry) -> None:
        """Where its slots were part of a larger entry, the rest of that stays as it is."""
        day = self._days[entry.day]
        if entry.id.is_frequent and (larger := [other for other in day.values() if other.gaps]):
            parts = set(entry.parts)
            for other in larger:
                if (rest := other.having(lambda part: part not in parts)) != other:
                    del day[other.id.part]
                    day.update({rest.id.part: rest} if rest else {})
        day[entry.id.part] = entry

    def withdraw(self, entry: Entry) -> None:
        del self._days[entry.day][entry.id.part]
        self._has_withdrawn = True

    def enter_due(self, until: datetime | None = None) -> list[Entry]:
        """Enters the slots whose time has come, and moves the cursor past them. Returns the new entries."""
        until, cursor, entered = until or self.now, self.record.cursor, []
        if cursor.at and cursor.at <= until:
            due, cursor = owed.advance(self.timetable, cursor, until.replace(microsecond=0))
            for entry in due:
                if new := self.still_owed(entry):
                    entered.append(replace(new, came_due_at=self.now))
                    self.put(entered[-1])
                elif (known := self._days[entry.day].get(entry.id.part)) and known.outcome is not Outcome.DUE:
                    self.put(replace(known, came_due_at=known.came_due_at or self.now))
            self._move(cursor)
        for entry in self.having(Outcome.DUE):
            if entry.came_due_at is None and entry.at <= until:
                self.put(replace(entry, came_due_at=self.now))
        if self.record.set_for:
            self.apply_set_time(entered)
        return entered

    def apply_set_time(self, due: Iterable[Entry]) -> None:
        """A time that was set by hand stands for the first slot that it jumped, unless it is a slot itself."""
        set_for = self.record.set_for
        assert set_for
        is_slot = self.timetable.has_slot_at(set_for)
        has_stand_in = any(entry.at == set_for for entry in self.having(Outcome.DUE))
        before = (entry.between(entry.at, set_for - timedelta(seconds=1)) for entry in due)
        jumped = sorted(filter(None, before), key=lambda entry: entry.at)
        for entry in jumped:
            self.put(entry.missed("its next run was moved past it by hand", Cause.SET_BY_HAND))
            if not is_slot and not has_stand_in and (first := entry.between(jumped[0].at, jumped[0].at)):
                self.put(replace(first, at=set_for, cause=Cause.SET_BY_HAND, reason="its time was set by hand"))
        if set_for <= self.now and (is_slot or has_stand_in or jumped):
            self.record = replace(self.record, set_for=None)

    def copy(self) -> "Ledger":
        """What the copy reads, this one learns too, so that an entry found there can be changed here."""
        twin = copy.copy(self)
        twin._original = self
        twin._read, twin.notes = dict(self._read), []
        twin._days = defaultdict(dict, {day: dict(entries) for day, entries in self._days.items()})
        return twin

    def preview(self) -> "Ledger":
        """A copy as a runner would find it now."""
        view = self.copy()
        view.enter_due()
        return view

    # Saving

    def summed_up(self) -> JobRecord:
        """The job's record, with the times that follow from its entries."""
        record, since = self.record, self._cursor_id()
        next_slot = record.cursor.at
        if since and any((day, part) >= since for day, entries in self._days.items() for part in entries):
            next_slot = next((entry.at for entry in self.coming()), None)
        if record.set_for:
            next_slot = record.set_for
        due = (entry.at for entry in self.having(Outcome.DUE, Outcome.WAITING) if entry.is_to_be_tried)
        next_run_time = min(filter(None, [next_slot, *due]), default=None)
        return replace(record, next_run_time=next_run_time, review_at=min(self._review_times(next_slot), default=None))

    def _review_times(self, next_slot: datetime | None) -> Iterator[datetime]:
        record, job = self.record, self.job
        times = [record.wish.until, self.now if self.is_reviewed_at_each_start else None]
        # No claim would enter the slots of such a job. A frequent one's wait, so that starts stay idle.
        if (record.set_for or not record.may_run) and not self.is_frequent:
            times.append(record.cursor.at)
        if job.deadline or job.waits:
            times += [untold_from(record, job, entry) for entry in self.having(*Outcome)]
            times.append(
                deadline_after(job, record.cursor.at) if record.cursor.at and next_slot and record.wish.is_on else None
            )
        return filter(None, [] if record.is_removed else times)

    def changes(self) -> list[tuple[Entry | None, Entry | None]]:
        """Each entry as it was read and as it is now."""
        now = {entry.id: entry for day in self._days.values() for entry in day.values()}
        pairs = ((self._read.get(slot), now.get(slot)) for slot in {**self._read, **now})
        return [(old, new) for old, new in pairs if old is not new and old != new]

    def save(self, started_at: datetime | None = None) -> Sequence[str]:
        """Inside a transaction that has locked the job. `started_at` is for a run that starts with this.

        Returns the keys of the jobs that it has woken.
        """
        assert self.db
        self.record, changes = self.summed_up(), self.changes()
        slots.write(self.db, self.record.key, changes)
        jobs.save_times(self.db, self._saved, self.record, started_at)
        has_news = self._has_withdrawn or any(self._concerns_dependants(*pair) for pair in changes)
        woken = self.record.needed_by if has_news else ()
        slots.wake(self.db, woken)
        return woken

    def _concerns_dependants(self, old: Entry | None, new: Entry | None) -> bool:
        """Not every step of a slot that is on its way: a long chain would be looked at again for each."""
        if new is None or not new.outcome.is_pending:
            return old is None or new is None or old.outcome is not new.outcome
        if new.outcome is Outcome.DUE and new.came_due_at is None:  # Entered ahead of its time.
            return True
        has_begun_to_wait = new.keeps_turn and not (old and old.keeps_turn)
        is_released_late = bool(old and old.outcome is Outcome.WAITING and new.outcome is Outcome.DUE and old.lateness)
        return is_released_late or (has_begun_to_wait and self.now - new.at > timedelta(seconds=self.job.grace))

    def _move(self, cursor: Cursor) -> None:
        if cursor != self.record.cursor:
            self.record = replace(self.record, cursor=cursor, cursor_moved_at=self.now)

    def _cursor_id(self) -> SlotId | None:
        origin = self.record.cursor.origin
        return owed.first_id(self.timetable, origin) if origin else None

    def still_owed(self, entry: Entry) -> Entry | None:
        """A slot that was run ahead of its time comes due all the same, unless that run ended well."""
        early = self._days.get(entry.day, {}).get(entry.id.part)
        if early and early.came_due_at is None and early.outcome in (Outcome.FAILED, Outcome.SKIPPED):
            return entry
        if self.job.schedule.workday and any(  # A calendar may have moved it to another date since.
            other.came_due_at is None and other.outcome in (Outcome.OK, Outcome.WAIVED)
            for other in self.read_on_dates(Period.MONTH.start(entry.day), Period.MONTH.end(entry.day))
        ):
            return None
        return self.not_entered(entry)
