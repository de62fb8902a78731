"""A schedule's slots: its occurrences between `start` and `end`, skipped or moved by its calendar."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ..clock import EPOCH, LAST_YEAR, TICK, bare_date, start_of_day, zone
from ..model import Calendar, Schedule
from .period import business_date, first_day_for
from .recurrences import CronRecurrence, DateRecurrence, ElapsedRecurrence, Occurrence, OnceRecurrence, Recurrence
from .steps import Step, parse_step
from .wallclock import fixed_instant, wall_time
from .working_days import WorkingDays, nth_of

_DAY = timedelta(days=1)
_NO_END = date(LAST_YEAR + 1, 12, 31)
# Dates and weekdays repeat after 28 years: a calendar that leaves no slot for that long leaves none.
_LONGEST_WAIT = timedelta(days=29 * 366)


class Placed(NamedTuple):
    """An instant at which the job runs."""

    at: datetime
    origins: tuple[datetime, ...]  # Ascending. Several when a calendar moves occurrences onto one instant.
    days: tuple[date, ...]  # The business date of each.


class Timetable:
    def __init__(self, schedule: Schedule, anchor: date | None = None, reaches_back: bool = False) -> None:
        """`anchor` is the first day of calendar steps that have no `start`. `reaches_back` extends them back."""
        self.schedule = schedule
        self.zone = zone(schedule.timezone)
        start = date.fromisoformat(schedule.start) if schedule.start else None
        self._start = start and first_day_for(schedule, start)
        self._end = _last_day(schedule, anchor)
        self._anchor = start or anchor or EPOCH.date()
        self.first_day = self._start or (anchor if schedule.has_calendar_steps and not reaches_back else None)
        self.days = WorkingDays(schedule.calendar or Calendar()) if schedule.calendar or schedule.workday else None
        self.moves = self.days is not None and (schedule.workday is not None or schedule.on_closed != "skip")
        self.last_day = min(self._end, date(self.days.last_known_year, 12, 31)) if self.days else self._end
        self.recurrence = self._recurrence()

    def _recurrence(self) -> Recurrence:
        schedule = self.schedule
        at = time.fromisoformat(schedule.at or "00:00")
        if schedule.workday:  # An occurrence on each first of the month, which `place` moves to the working day.
            return DateRecurrence(Step(months=1), EPOCH.date(), at, self.zone)
        if schedule.once:
            return OnceRecurrence(datetime.fromisoformat(schedule.once), self.zone)
        if not schedule.every:
            return CronRecurrence(schedule.cron, self.zone)
        step = parse_step(schedule.every)
        if step.seconds:
            return ElapsedRecurrence(step.seconds, self._midnight(self._anchor) if self._start else EPOCH, self.zone)
        return DateRecurrence(step, self._anchor, at, self.zone)

    def slots(self, after: datetime, floor: datetime | None = None) -> Iterator[Placed]:
        """Slots later than `after`, in order. Occurrences whose origin is before `floor` are used up."""
        return itertools.chain.from_iterable(self._batches(after, floor, self._end))

    def first_after(self, after: datetime, floor: datetime | None = None) -> Placed | None:
        return next(self.slots(after, floor), None)

    def has_slot_at(self, moment: datetime) -> bool:
        return (slot := self.first_after(moment - TICK)) is not None and slot.at == moment

    def latest(self, until: datetime, floor: datetime | None = None) -> Placed | None:
        """The last slot that is not after `until`, found in a logarithmic number of steps."""

        def first_within(after: datetime) -> Placed | None:
            slot = self.first_after(after, floor)
            return slot if slot and slot.at <= until else None

        reach = timedelta(minutes=1)
        while not (found := first_within(until - reach)):
            if until - reach < EPOCH:
                return None
            reach *= 4
        none_after = until
        while later := first_within(found.at):
            middle = later.at + (none_after - later.at) / 2
            if not (found := first_within(middle)):
                found, none_after = later, middle
        return found

    def on_dates(self, first: date, last: date) -> Iterator[Placed]:
        """Each occurrence whose business date is in the range as a slot of its own, in the order of those dates."""
        begin, end = first_day_for(self.schedule, first), first_day_for(self.schedule, min(last, _NO_END) + _DAY) - _DAY
        after = self._midnight(begin.replace(day=1) if self.schedule.workday else begin) - TICK
        for occurrence, day in self._placed(after, min(end, self._end)):
            if (slot := self._slot(self._instant(occurrence, day), [occurrence], day)).days[0] >= first:
                yield slot

    def slot_of(self, origin: datetime) -> Placed | None:
        """Where the occurrence with this origin falls. When it is skipped, the next one that is not."""
        for occurrence, day in self._placed(self.recurrence.instant_of(origin) - TICK, self._end):
            return self.first_after(self._instant(occurrence, day) - TICK, origin)
        return None

    def floor_after(self, after: datetime, floor: datetime | None) -> datetime | None:
        """The earliest origin still owed once every slot up to `after` is used up.

        Occurrences that `end` or a closed day hides stay owed, so that a later edit can bring them back.
        """
        owed = [slot.origins[0] for slot in next(self._batches(after, floor, date.max), [])]
        if (
            self.days
            and (occurrence := next(self._occurrences(after), None))
            and self.place(occurrence.wall.date()) is None
        ):
            owed.append(occurrence.origin)
        return max(filter(None, [floor, min(owed, default=after + timedelta(seconds=1))]))

    def place(self, day: date) -> date | None:
        """The day on which an occurrence of `day` runs, if it does."""
        if self.days is None:
            return day
        if nth := self.schedule.workday:
            days = self.days.in_month(day)
            return nth_of(days, nth) if days else None
        if self.schedule.on_closed == "skip":
            return day if self.days.is_open(day) else None
        return self.days.nearest_open(day, 1 if self.schedule.on_closed == "next" else -1)

    def _batches(self, after: datetime, floor: datetime | None, end: date) -> Iterator[list[Placed]]:
        """Slots in order: singly, or a whole day at a time where moves can reorder and merge them."""
        begin = self._earliest_mover(after) if self.moves else after
        if floor:
            begin = max(begin, self.recurrence.instant_of(floor) - TICK)
        placed = (pair for pair in self._placed(begin, end) if not floor or pair[0].origin >= floor)
        if not self.moves:
            yield from ([self._slot(occurrence.at, [occurrence], day)] for occurrence, day in placed)
            return
        for day, pairs in itertools.groupby(placed, key=lambda pair: pair[1]):
            merged = defaultdict(list)
            for occurrence, _ in pairs:
                merged[self._instant(occurrence, day)].append(occurrence)
            if batch := [self._slot(at, merged[at], day) for at in sorted(merged) if at > after]:
                after = batch[-1].at
                yield batch

    def _slot(self, at: datetime, occurrences: list[Occurrence], placed: date) -> Placed:
        days = (
            business_date(self.schedule, placed if self.schedule.workday else occurrence.wall.date())
            for occurrence in occurrences
        )
        return Placed(at, tuple(occurrence.origin for occurrence in occurrences), tuple(days))

    def _earliest_mover(self, after: datetime) -> datetime:
        """No occurrence up to the instant returned is moved past `after`."""
        day = wall_time(after, self.zone).date()
        if self.schedule.workday:
            day = day.replace(day=1)
        elif self.days and self.schedule.on_closed == "next":
            day = (self.days.nearest_open(day - _DAY, -1) or day - _DAY) + _DAY
        return self._midnight(day) - TICK

    def _placed(self, after: datetime, end: date) -> Iterator[tuple[Occurrence, date]]:
        occurrences = self._occurrences(after)
        waiting_since: datetime | None = None
        occurrence_day, day = date.min, None
        while occurrence := next(occurrences, None):
            if occurrence.wall.date() != occurrence_day:
                occurrence_day = occurrence.wall.date()
                day = self.place(occurrence_day)
            # `start` and `end` bound the unmoved date, so that a move cannot drop the first or last slot.
            bounded = (day or occurrence_day) if self.schedule.workday else occurrence_day
            if bounded > end or (self.days and occurrence_day.year > self.days.last_known_year):
                return
            if day and (not self._start or bounded >= self._start):
                waiting_since = None
                yield occurrence, day
            elif occurrence.at - (waiting_since := waiting_since or occurrence.at) > _LONGEST_WAIT:
                return
            elif not self.schedule.is_by_date:
                occurrences = self._occurrences(max(occurrence.at, self._midnight(occurrence_day + _DAY) - TICK))

    def _occurrences(self, after: datetime) -> Iterator[Occurrence]:
        if first := self.first_day:
            after = max(after, self._midnight(first.replace(day=1) if self.schedule.workday else first) - TICK)
        return self.recurrence.occurrences(after)

    def _instant(self, occurrence: Occurrence, day: date) -> datetime:
        return (
            occurrence.at
            if day == occurrence.wall.date()
            else fixed_instant(datetime.combine(day, occurrence.wall.time()), self.zone)
        )

    def _midnight(self, day: date) -> datetime:
        return start_of_day(day, self.zone)


def _last_day(schedule: Schedule, anchor: date | None) -> date:
    """With `period`, the last slot is the one whose period holds `end`."""
    end = date.fromisoformat(schedule.end) if schedule.end else _NO_END
    if not (schedule.period and schedule.end):
        return end
    since = first_day_for(schedule, end)
    start = schedule.start if schedule.every else None
    plain = Timetable(replace(schedule, start=None, end=None, period=None), bare_date(start) or anchor, True)
    return next((slot.days[0] for slot in plain.on_dates(since, _NO_END)), since)
