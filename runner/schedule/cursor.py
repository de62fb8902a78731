"""A job's cursor, which stands on the first slot that has not come due, and the rules that move it."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ..clock import TICK, start_of_day, start_of_minute, zone
from ..model import Schedule, canonical
from .identity import has_same_occurrences, needs_anchor
from .timetable import Placed, Timetable
from .wallclock import fixed_instant
from .working_days import WorkingDays


class Cursor(NamedTuple):
    at: datetime | None = None  # None when no slot is left.
    origin: datetime | None = None  # What the slot at `at` is known by.
    floor: datetime | None = None  # Occurrences with an earlier origin are used up.
    anchor: date | None = None  # The first day of calendar steps that have no `start`. It outlives other schedules.


def first_cursor(schedule: Schedule, now: datetime, anchor: date | None = None) -> Cursor:
    if schedule.has_calendar_steps and schedule.at is None:
        place = zone(schedule.timezone)
        return restart(schedule, start_of_day(now.astimezone(place).date(), place), anchor)
    return restart(schedule, start_of_minute(now), anchor)


def after_edit(old: Schedule, new: Schedule, cursor: Cursor, now: datetime) -> Cursor:
    """The cursor once `new` replaces `old`. With equal schedules it follows new holiday data."""
    minute = start_of_minute(now)
    if not has_same_occurrences(old, new):
        return restart(new, minute, _anchor_after(old, new, cursor.anchor, now))
    if not new.exists or (new.calendar is None and canonical(old) == canonical(new)):
        return cursor
    timetable = Timetable(new, cursor.anchor)
    own = timetable.slot_of(cursor.origin) if cursor.origin else None
    # An edit may also open a day that lies ahead, but before the cursor's own slot.
    coming = timetable.first_after(minute - TICK, cursor.floor)
    return _pointing_at(min(filter(None, [own, coming]), default=None), cursor.floor, cursor.anchor)


def restart(schedule: Schedule, since: datetime, anchor: date | None) -> Cursor:
    """The first slot from `since` on."""
    if anchor is None and schedule.has_calendar_steps and not schedule.start:
        place = zone(schedule.timezone)
        anchor = since.astimezone(place).date()
        if fixed_instant(datetime.combine(anchor, time.fromisoformat(schedule.at or "00:00")), place) < since:
            anchor += timedelta(days=1)
        # Else a weekly job that is first synced on a Sunday would never run.
        if schedule.calendar and schedule.on_closed == "skip" and needs_anchor(schedule):
            anchor = WorkingDays(schedule.calendar).nearest_open(anchor, 1) or anchor
    return past(Timetable(schedule, anchor), Cursor(anchor=anchor), since - TICK)


def after_date(schedule: Schedule, dated: date, anchor: date | None) -> Cursor:
    """The first slot with a later business date, even if its time has passed."""
    slot = next(Timetable(schedule, anchor, reaches_back=True).on_dates(dated + timedelta(days=1), date.max), None)
    if slot and schedule.has_calendar_steps and not schedule.start:  # No step lies before the anchor.
        anchor = min(anchor or date.max, slot.origins[0].date())
    return _pointing_at(slot, slot and slot.origins[0], anchor)


def past(timetable: Timetable, cursor: Cursor, moment: datetime) -> Cursor:
    """The cursor with every slot up to `moment` used up."""
    if not timetable.schedule.exists:
        return Cursor(anchor=cursor.anchor)
    slot = timetable.first_after(moment, cursor.floor)
    # Without a calendar, no occurrence hides between two slots.
    floor = slot.origins[0] if slot and not timetable.days else timetable.floor_after(moment, cursor.floor)
    return _pointing_at(slot, floor, cursor.anchor)


def _anchor_after(old: Schedule, new: Schedule, anchor: date | None, now: datetime) -> date | None:
    """Steps that lose their `start` keep its recurrence, unless they had one of their own before."""
    start = date.fromisoformat(old.start) if old.start and old.has_calendar_steps else None
    if start is None or anchor not in (None, start):
        return anchor
    has_begun = start_of_day(start, zone(old.timezone)) <= now
    return start if has_begun and not (new.start and new.has_calendar_steps) else None


def _pointing_at(slot: Placed | None, floor: datetime | None, anchor: date | None) -> Cursor:
    return Cursor(slot.at if slot else None, slot.origins[0] if slot else None, floor, anchor)
