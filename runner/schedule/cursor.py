"""The rules that move a job's cursor, and that choose which of its due slots runs."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from ..clock import TICK, start_of_day, zone
from ..model import Job, Schedule, canonical
from .identity import needs_anchor, schedule_id
from .timetable import Slot, Timetable
from .wallclock import fixed_instant
from .working_days import WorkingDays

MOST_COUNTED = 1000


@dataclass(frozen=True)
class Cursor:
    at: datetime | None = None  # next_run_time
    origin: datetime | None = None  # What the slot at `at` is known by. None when `at` was set by hand.
    floor: datetime | None = None  # Beats with an earlier origin are used up.
    anchor: date | None = None  # The first day of calendar steps.

    @property
    def by_hand(self) -> bool:
        return self.at is not None and self.origin is None


@dataclass(frozen=True)
class Turn:
    """What a due job does."""

    slot: Slot | None  # None when the due slots turn out to have run already.
    runs: bool  # False when it is too late: a SKIPPED row stands for the slot.
    passed_over: int
    cursor: Cursor


def first_cursor(schedule: Schedule, now: datetime) -> Cursor:
    if schedule.has_calendar_steps and schedule.at is None:
        place = zone(schedule.timezone)
        return _restart(schedule, start_of_day(now.astimezone(place).date(), place), None)
    return _restart(schedule, _start_of_minute(now), None)


def after_edit(old: Schedule, new: Schedule, cursor: Cursor, now: datetime) -> Cursor:
    """The cursor once `new` replaces `old`. With equal schedules it follows new holiday data."""
    if not new.exists:
        return Cursor() if old.exists else cursor
    if (schedule_id(old), old.start) != (schedule_id(new), new.start):
        since = cursor.at if cursor.at and cursor.at <= now else _start_of_minute(now)
        has_begun = not old.start or start_of_day(date.fromisoformat(old.start), zone(old.timezone)) <= since
        return _restart(new, since, cursor.anchor if has_begun else None)
    if cursor.by_hand or (new.calendar is None and canonical(old) == canonical(new)):
        return cursor
    timetable = Timetable(new, cursor.anchor)
    own = timetable.slot_of(cursor.origin) if cursor.origin else None
    # An edit may also open a day that lies ahead, but before the cursor's own slot.
    coming = timetable.first_after(_start_of_minute(now) - TICK, cursor.floor)
    return _pointing_at(min(filter(None, [own, coming]), default=None), cursor.floor, cursor.anchor)


def set_by_hand(schedule: Schedule, cursor: Cursor, typed: date | datetime) -> Cursor:
    if isinstance(typed, datetime):
        return replace(cursor, at=typed, origin=None)
    place = zone(schedule.timezone)
    at = start_of_day(typed, place)
    # Midnight would run the job a second time on a day that has its own slot.
    slot = Timetable(schedule, cursor.anchor).first_after(at - TICK) if schedule.at else None
    return replace(cursor, at=slot.at if slot and slot.at.astimezone(place).date() == typed else at, origin=None)


def afresh(schedule: Schedule, cursor: Cursor, now: datetime) -> tuple[Cursor, int]:
    """The first slot after now, with nothing owed, and how many due slots that passes over."""
    timetable = Timetable(schedule, cursor.anchor)
    if cursor.at is None or cursor.at > now:
        return _past(timetable, cursor, now), 0
    later = itertools.takewhile(lambda slot: slot.at <= now, timetable.slots(cursor.at, cursor.floor))
    return _past(timetable, cursor, now), 1 + sum(1 for _ in itertools.islice(later, MOST_COUNTED - 1))


def take_turn(job: Job, cursor: Cursor, now: datetime, has_run: Callable[[Slot], bool]) -> Turn:
    timetable = Timetable(job.schedule, cursor.anchor)
    if cursor.by_hand:
        # Whoever winds it back, as after a jump of the clock, asks for slots that were used up without running.
        cursor = replace(cursor, floor=None)
    assert cursor.at is not None and cursor.at <= now
    floor = cursor.floor
    first = Slot(cursor.at, (cursor.origin,) if cursor.origin else ())
    if not cursor.by_hand and not timetable.days:
        moved = _past(timetable, cursor, cursor.at)
        if moved.at and moved.at > now:  # As usual, only one slot is due.
            return _latest_of([] if has_run(first) else [first], moved, job, now)
    if cursor.by_hand and (regular := timetable.first_after(cursor.at - TICK)) and regular.at == cursor.at:
        first = regular
    later = itertools.takewhile(lambda slot: slot.at <= now, timetable.slots(cursor.at, floor))

    if job.missed == "all":
        slot = next((slot for slot in itertools.chain([first], later) if not has_run(slot)), None)
        if slot and cursor.by_hand and (following := timetable.first_after(slot.at)) and following.at <= now:
            return Turn(slot, True, 0, replace(cursor, at=following.at))
        return Turn(slot, True, 0, _past(timetable, cursor, slot.at if slot else now))

    due = [first, *itertools.islice(later, MOST_COUNTED)]
    if len(due) > MOST_COUNTED:
        due[-1] = timetable.latest(now, floor) or due[-1]
    moved = _past(timetable, cursor, now)
    if cursor.by_hand:
        due = [slot for slot in due if not has_run(slot)]
    elif has_run(due[-1]):
        due = []
    return _latest_of(due, moved, job, now)


def _latest_of(due: list[Slot], moved: Cursor, job: Job, now: datetime) -> Turn:
    if not due:
        return Turn(None, False, 0, moved)
    if job.missed == "skip" and now - due[-1].at > timedelta(seconds=job.grace):
        return Turn(due[-1], False, min(len(due), MOST_COUNTED), moved)
    return Turn(due[-1], True, len(due) - 1, moved)


def _restart(schedule: Schedule, since: datetime, anchor: date | None) -> Cursor:
    """The first slot from `since` on."""
    if not schedule.has_calendar_steps:
        anchor = None
    elif schedule.start:
        anchor = date.fromisoformat(schedule.start)
    elif anchor is None:
        place = zone(schedule.timezone)
        anchor = since.astimezone(place).date()
        if fixed_instant(datetime.combine(anchor, time.fromisoformat(schedule.at or "00:00")), place) < since:
            anchor += timedelta(days=1)
        # Else a weekly job that is first synced on a Sunday would never run.
        if schedule.calendar and schedule.on_closed == "skip" and needs_anchor(schedule):
            anchor = WorkingDays(schedule.calendar).nearest_open(anchor, 1) or anchor
    return _past(Timetable(schedule, anchor), Cursor(anchor=anchor), since - TICK)


def _past(timetable: Timetable, cursor: Cursor, moment: datetime) -> Cursor:
    """The cursor with every slot up to `moment` used up."""
    if not timetable.schedule.exists:
        return Cursor()
    slot = timetable.first_after(moment, cursor.floor)
    # Without a calendar, no beat hides between two slots.
    floor = slot.origins[0] if slot and not timetable.days else timetable.floor_after(moment, cursor.floor)
    return _pointing_at(slot, floor, cursor.anchor)


def _pointing_at(slot: Slot | None, floor: datetime | None, anchor: date | None) -> Cursor:
    return Cursor(slot.at if slot else None, slot.origins[0] if slot else None, floor, anchor)


def _start_of_minute(now: datetime) -> datetime:
    return now.replace(second=0, microsecond=0)
