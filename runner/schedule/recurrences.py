"""The occurrences of each kind of schedule, before a calendar skips or moves any."""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple, Protocol

from dateutil.relativedelta import relativedelta

from .cron_syntax import parse_cron
from .steps import Step
from .wallclock import fixed_instant, wall_time


class Occurrence(NamedTuple):
    at: datetime
    wall: datetime  # The time on the zone's clock that it stands for.
    origin: datetime  # What it is known by, whatever happens to `at` and to calendars.


class Recurrence(Protocol):
    def occurrences(self, after: datetime) -> Iterator[Occurrence]:
        """Every occurrence later than `after`, in order."""

    def instant_of(self, origin: datetime) -> datetime:
        """The instant from which occurrences have this origin or a later one."""


class CronRecurrence:
    def __init__(self, expressions: Sequence[str], zone: tzinfo) -> None:
        self._expressions = [parse_cron(text) for text in expressions]
        self._zone = zone

    def occurrences(self, after: datetime) -> Iterator[Occurrence]:
        from .cron import cron_instants  # Runs of other kinds need not wait for croniter to load.

        for at, wall in heapq.merge(*(cron_instants(each, self._zone, after) for each in self._expressions)):
            if at > after:
                after = at
                yield Occurrence(at, wall, at)

    def instant_of(self, origin: datetime) -> datetime:
        return origin


class ElapsedRecurrence:
    def __init__(self, seconds: int, counted_from: datetime, zone: tzinfo) -> None:
        self._step = timedelta(seconds=seconds)
        self._counted_from = counted_from
        self._zone = zone

    def occurrences(self, after: datetime) -> Iterator[Occurrence]:
        for number in itertools.count((after - self._counted_from) // self._step + 1):
            at = self._counted_from + number * self._step
            yield Occurrence(at, wall_time(at, self._zone), at)

    def instant_of(self, origin: datetime) -> datetime:
        return origin


class DateRecurrence:
    """The anchor plus whole steps, so 31 January is followed by 28 February and 31 March."""

    def __init__(self, step: Step, anchor: date, at: time, zone: tzinfo) -> None:
        self._step = step
        self._anchor = anchor
        self._at = at
        self._zone = zone

    def occurrences(self, after: datetime) -> Iterator[Occurrence]:
        today = wall_time(after, self._zone).date()
        if self._step.months:
            passed = ((today.year - self._anchor.year) * 12 + today.month - self._anchor.month) // self._step.months
        else:
            passed = (today - self._anchor).days // self._step.days
        # One step early, since a clock change may have pushed that occurrence into today.
        for number in itertools.count(passed - 1):
            occurrence = _date_occurrence(self._anchor, self._step, number, self._at, self._zone)
            if occurrence.at > after:
                after = occurrence.at
                yield occurrence

    def instant_of(self, origin: datetime) -> datetime:
        return fixed_instant(datetime.combine(origin.date(), self._at), self._zone)


class OnceRecurrence:
    def __init__(self, wall: datetime, zone: tzinfo) -> None:
        at = fixed_instant(wall, zone)
        self._occurrence = Occurrence(at, wall, at)

    def occurrences(self, after: datetime) -> Iterator[Occurrence]:
        if self._occurrence.at > after:
            yield self._occurrence

    def instant_of(self, origin: datetime) -> datetime:
        return origin


@lru_cache(maxsize=4096)
def _date_occurrence(anchor: date, step: Step, number: int, at: time, zone: tzinfo) -> Occurrence:
    day = anchor + relativedelta(months=number * step.months, days=number * step.days)
    wall = datetime.combine(day, at)
    return Occurrence(fixed_instant(wall, zone), wall, datetime.combine(day, time(), UTC))
