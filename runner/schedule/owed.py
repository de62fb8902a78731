"""A timetable's slots as the book enters them.

A frequent schedule's are one bundle a day, worked out by arithmetic, so that a long outage costs little.
"""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

from ..clock import EPOCH, TICK, start_of_day
from ..slot import Slot, SlotId, gaps_between
from .cron_syntax import CronExpression, parse_cron
from .cursor import Cursor, past
from .period import business_date, is_frequent
from .steps import parse_step
from .timetable import Placed, Timetable
from .wallclock import fixed_instant, instants, wall_time

# Only a clock that is wrong leaves a longer gap. The rest of such a gap is not entered, apart from its last slot.
LONGEST_OUTAGE = timedelta(days=25 * 366)
_DAY = timedelta(days=1)
_gaps_between = lru_cache(maxsize=64)(gaps_between)  # Most days are alike.


def slots_of(timetable: Timetable, slot: Placed) -> list[Slot]:
    """Several where a calendar has moved slots onto one instant."""
    pairs = zip(slot.days, slot.origins, strict=True)
    return [Slot(SlotId(day, _part(timetable, day, origin)), slot.at) for day, origin in pairs]


@lru_cache(maxsize=256)
def first_id(timetable: Timetable, origin: datetime) -> SlotId:
    """No slot from that origin on has a smaller id."""
    if timetable.schedule.is_by_date:
        return SlotId(business_date(timetable.schedule, origin.date()))
    day = wall_time(origin, timetable.zone).date()
    return SlotId(
        business_date(timetable.schedule, day), int(origin.timestamp()) if is_frequent(timetable.schedule) else 0
    )


def slots_from(timetable: Timetable, cursor: Cursor, after: datetime = EPOCH) -> Iterator[Placed]:
    return timetable.slots(max(after, cursor.at - TICK), cursor.floor) if cursor.at else iter(())


@lru_cache(maxsize=16)  # Many jobs come due together on one schedule.
def advance(timetable: Timetable, cursor: Cursor, until: datetime) -> tuple[Sequence[Slot], Cursor]:
    """The slots that have come due by then, and the cursor past them."""
    return came_due(timetable, cursor, until), past(timetable, cursor, until)


def came_due(timetable: Timetable, cursor: Cursor, until: datetime) -> list[Slot]:
    """From the cursor up to that time. The latest slot is never part of a bundle."""
    if cursor.at is None or cursor.origin is None or cursor.at > until:
        return []
    limit = min(until, cursor.at + LONGEST_OUTAGE)
    due = itertools.takewhile(lambda slot: slot.at <= limit, slots_from(timetable, cursor))
    listed = list(itertools.islice(due, 3) if is_frequent(timetable.schedule) else due)
    slots = [each for slot in listed for each in slots_of(timetable, slot)]
    if limit == until and (len(listed) < 3 or not is_frequent(timetable.schedule)):
        return slots
    latest = timetable.latest(until, cursor.floor) or listed[-1]
    if is_frequent(timetable.schedule):
        first_day = first_id(timetable, min(cursor.origin, cursor.floor or cursor.origin)).day
        days = _whole_days(timetable, first_day, date.max, cursor.at, min(limit, latest.at - TICK), cursor.floor)
        slots = list(days)
    return [each for each in slots if each.at < latest.at] + slots_of(timetable, latest)


def on_dates(timetable: Timetable, first: date, last: date) -> Iterator[Slot]:
    """The slots whose business dates are in the range, in the order of those."""
    if is_frequent(timetable.schedule):
        return _whole_days(timetable, first, last, EPOCH, datetime.max.replace(tzinfo=UTC), None)
    return (each for slot in timetable.on_dates(first, last) for each in slots_of(timetable, slot))


def _part(timetable: Timetable, day: date, origin: datetime) -> int:
    schedule = timetable.schedule
    if is_frequent(schedule):
        return int(origin.timestamp())
    step = timedelta(seconds=parse_step(schedule.every).seconds if schedule.every and not schedule.period else 0)
    return int(bool(step) and wall_time(origin - step, timetable.zone).date() == day)


def _whole_days(
    timetable: Timetable, day: date, last_day: date, since: datetime, until: datetime, floor: datetime | None
) -> Iterator[Slot]:
    day = max(day, timetable.first_day or day)
    while day <= min(last_day, timetable.last_day):
        placed = timetable.place(day)
        if start_of_day(min(day, placed or day), timetable.zone) > until:
            return
        midnight = int(start_of_day(day, timetable.zone).timestamp())
        for moved, seconds in _placed_seconds(timetable, day, placed) if placed else ():
            first = bisect_left(seconds, max(since.timestamp() - moved, floor.timestamp() - midnight if floor else 0))
            if owed := seconds[first : bisect_right(seconds, until.timestamp() - moved)]:
                at = datetime.fromtimestamp(moved + owed[0], UTC)
                yield Slot(SlotId(day, midnight + owed[0]), at, gaps=_gaps_between(owed))
        day += _DAY


def _placed_seconds(timetable: Timetable, day: date, placed: date) -> list[tuple[int, Sequence[int]]]:
    """A day's occurrences, with the Unix time that they count from. A moved day has several if the clock changes."""
    place, seconds = timetable.zone, _seconds_on(timetable, day)
    if placed == day or _length(day, place) == _length(placed, place) == _DAY:
        return [(int(start_of_day(placed, place).timestamp()), seconds)]

    def counts_from(second: int) -> int:
        wall = wall_time(start_of_day(day, place) + timedelta(seconds=second), place)
        return int(fixed_instant(datetime.combine(placed, wall.time()), place).timestamp()) - second

    return [(moved, tuple(same)) for moved, same in itertools.groupby(seconds, counts_from)]


def _length(day: date, place: tzinfo) -> timedelta:
    return start_of_day(day + _DAY, place) - start_of_day(day, place)


def _seconds_on(timetable: Timetable, day: date) -> Sequence[int]:
    """The occurrences of a day, in seconds since it began."""
    midnight = start_of_day(day, timetable.zone)
    length = _length(day, timetable.zone)
    if every := timetable.schedule.every:
        first = next(timetable.recurrence.occurrences(midnight - TICK)).at - midnight
        return range(int(first.total_seconds()), int(length.total_seconds()), parse_step(every).seconds)
    firing = tuple(each for each in map(parse_cron, timetable.schedule.cron) if each.fires_on(day))
    if length == _DAY:
        return _clock_seconds(firing)
    found = set()
    for each in firing:
        for second in _clock_seconds((each,)):
            wall = datetime.combine(day, time()) + timedelta(seconds=second)
            found.update([fixed_instant(wall, timetable.zone)] if each.fixed_time else instants(wall, timetable.zone))
    return tuple(sorted(int((at - midnight).total_seconds()) for at in found))


@lru_cache(maxsize=64)
def _clock_seconds(expressions: tuple[CronExpression, ...]) -> tuple[int, ...]:
    times = {(hour * 60 + minute) * 60 for each in expressions for hour in each.hours for minute in each.minutes}
    return tuple(sorted(times))
