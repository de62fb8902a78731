"""Whether a schedule has any slot at all."""

from dataclasses import replace
from datetime import date, datetime
from functools import lru_cache

from ..clock import TICK, start_of_day, zone
from ..model import Schedule
from .timetable import Timetable


@lru_cache(maxsize=1024)  # Many jobs of a file share a schedule.
def why_no_slot(schedule: Schedule, now: datetime) -> str | None:
    """A schedule that has merely reached its `end` is fine: a valid file must not break as time passes."""
    first_day = date.fromisoformat(schedule.start) if schedule.start else date(now.year, 1, 1)
    if not schedule.start:
        schedule = replace(schedule, end=None)
    since = start_of_day(first_day, zone(schedule.timezone)) - TICK
    timetable = Timetable(schedule)
    if schedule.workday and timetable.days:
        months = [date(first_day.year + year, month, 1) for year in range(7) for month in range(1, 13)]
        lengths = (len(timetable.days.in_month(month)) for month in months)
        if not any(length >= abs(schedule.workday) for length in lengths):
            return f"no month has {abs(schedule.workday)} working days; choose a smaller `workday`, or -1 for the last"
    # Without `start`, calendar steps begin on the day of the first sync, which may be any open day.
    anchors = [first_day.replace(day=day) for day in range(1, 8)] if not schedule.start else [first_day]
    if any(Timetable(schedule, anchor).first_after(since) for anchor in anchors):
        return None
    if schedule.end and Timetable(replace(schedule, end=None)).first_after(since):
        return f"the schedule has no slot between `start` ({schedule.start}) and `end` ({schedule.end})"
    name = schedule.calendar.name if schedule.calendar else ""
    advice = ", or set `on_closed: next` or `previous`" if schedule.on_closed == "skip" else ""
    return f"calendar {name!r} is closed at every slot, so the job would never run; change one of them{advice}"
