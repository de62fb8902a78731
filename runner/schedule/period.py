"""The stretch of the calendar that one slot of a schedule stands for."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from enum import IntEnum
from functools import lru_cache

from ..model import Schedule
from .cron_syntax import CronExpression, parse_cron
from .steps import parse_step

_DAY = 86400
_CYCLE = range(date(2001, 1, 1).toordinal(), date(2029, 1, 8).toordinal())  # Then dates and weekdays repeat.


class Period(IntEnum):
    DAY = 1
    WEEK = 2
    MONTH = 3

    def start(self, day: date) -> date:
        if self is Period.MONTH:
            return day.replace(day=1)
        return day - timedelta(days=day.weekday()) if self is Period.WEEK else day

    def end(self, day: date) -> date:
        days = {Period.DAY: 1, Period.WEEK: 7, Period.MONTH: 31}[self]
        return self.start(self.start(day) + timedelta(days=days)) - timedelta(days=1)


@lru_cache(maxsize=4096)
def is_frequent(schedule: Schedule) -> bool:
    """Whether it can have several slots a day."""
    if schedule.every:
        return 0 < parse_step(schedule.every).seconds < _DAY
    expressions = [parse_cron(text) for text in schedule.cron]
    if any(len(each.minutes) * len(each.hours) > 1 or not each.fixed_time for each in expressions):
        return True
    return any(
        (one.hours, one.minutes) != (other.hours, other.minutes) and any(map(other.fires_on, _dates((one,))))
        for one, other in itertools.combinations(expressions, 2)
    )


def period_of(schedule: Schedule) -> Period | None:
    """None for a frequent schedule, and for none at all."""
    if not schedule.exists or is_frequent(schedule):
        return None
    if schedule.once:  # Putting it off to another month drops nothing.
        return Period.DAY
    if schedule.workday:
        return Period.MONTH
    if schedule.every:
        step = parse_step(schedule.every)
        days = step.months * 31 + step.days + step.seconds // _DAY
        return Period.MONTH if days >= 31 else Period.WEEK if days >= 7 else Period.DAY
    return _cron_period(tuple(replace(parse_cron(text), minutes=(), hours=()) for text in schedule.cron))


@lru_cache(maxsize=256)
def _cron_period(expressions: tuple[CronExpression, ...]) -> Period:
    def has_two_in_a(period: Period) -> bool:
        return any(one == other for one, other in itertools.pairwise(map(period.start, _dates(expressions))))

    if not has_two_in_a(Period.MONTH):
        return Period.MONTH
    # The 1st and the 15th never share a week either, but nobody means them as that week's work.
    goes_by_weekday = all(len(each.days) >= 31 for each in expressions)
    return Period.WEEK if goes_by_weekday and not has_two_in_a(Period.WEEK) else Period.DAY


def _dates(expressions: tuple[CronExpression, ...]) -> Iterator[date]:
    return (day for day in map(date.fromordinal, _CYCLE) if any(each.fires_on(day) for each in expressions))
