"""Reads a cron expression as Debian cron does, into plain numbers."""

import calendar
import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from ..text import unknown

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
DAY_NAMES = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
LAST = -1


class _Field(NamedTuple):
    name: str
    low: int
    high: int
    words: tuple[str, ...] = ()


_MINUTE = _Field("minute", 0, 59)
_HOUR = _Field("hour", 0, 23)
_DAY = _Field("day of month", 1, 31)
_MONTH = _Field("month", 1, 12, MONTH_NAMES)
_WEEKDAY = _Field("day of week", 0, 7, DAY_NAMES)


@dataclass(frozen=True)
class CronExpression:
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...]  # LAST is the last day of the month.
    months: tuple[int, ...]
    weekdays: tuple[int, ...]  # Sunday is 0.
    nth_weekdays: tuple[tuple[int, int], ...]  # (weekday, 1 to 5 or LAST)
    either_day: bool  # A date matches when one of the two day fields does.
    fixed_time: bool  # Clock changes neither drop nor repeat it.

    def fires_on(self, day: date) -> bool:
        if day.month not in self.months:
            return False
        left = calendar.monthrange(day.year, day.month)[1] - day.day
        weekday = day.isoweekday() % 7
        places = [(weekday, (day.day + 6) // 7), (weekday, LAST if left < 7 else 0)]
        by_date = day.day in self.days or (left == 0 and LAST in self.days)
        by_weekday = weekday in self.weekdays or any(place in self.nth_weekdays for place in places)
        return by_date or by_weekday if self.either_day else by_date and by_weekday

    @property
    def ever_fires(self) -> bool:
        """Each date falls on every weekday in some year, so only its place in the month can rule it out."""
        if self.either_day:
            return True
        for month in self.months:
            for length in {calendar.monthrange(year, month)[1] for year in (2023, 2024)}:
                for day in (length if day == LAST else day for day in self.days if day <= length):
                    places = {(day + 6) // 7, LAST if day + 7 > length else 0}
                    if self.weekdays or any(nth in places for _, nth in self.nth_weekdays):
                        return True
        return False


@lru_cache(maxsize=4096)
def parse_cron(text: str) -> CronExpression:
    """Raises ValueError with a message for the user."""
    text = text.strip().lower()
    if text == "@reboot":
        raise ValueError("@reboot is not a schedule; have the system run `duebook start JOB` at boot")
    if text.startswith("@") and text not in NICKNAMES:
        raise ValueError(unknown("nickname", text, NICKNAMES))
    fields = NICKNAMES.get(text, text).split()
    if len(fields) != 5:
        raise ValueError(
            f"it has {len(fields)} fields, and needs five: minute, hour, day of month, month and day of week"
            + (" (no seconds, year or command)" if len(fields) > 5 else " (inside [ ], quote it)")
        )
    minute, hour, day, month, weekday = fields
    day_parts, weekday_parts = day.split(","), weekday.split(",")
    nth_parts = [part for part in weekday_parts if "#" in part or (part.endswith("l") and len(part) > 1)]
    plain_weekdays = _numbers(tuple(part for part in weekday_parts if part not in nth_parts), _WEEKDAY)
    expression = CronExpression(
        minutes=_numbers(tuple(minute.split(",")), _MINUTE),
        hours=_numbers(tuple(hour.split(",")), _HOUR),
        days=_numbers(tuple(part for part in day_parts if part != "l"), _DAY) + ((LAST,) if "l" in day_parts else ()),
        months=_numbers(tuple(month.split(",")), _MONTH),
        weekdays=tuple(sorted({number % 7 for number in plain_weekdays})),
        nth_weekdays=tuple(sorted({_nth_weekday(part) for part in nth_parts})),
        either_day=not day.startswith("*") and not weekday.startswith("*"),
        fixed_time=not minute.startswith("*") and not hour.startswith("*"),
    )
    if not expression.ever_fires:
        raise ValueError("it never fires, since no month has such a day; write L for the last day of a month")
    return expression


@lru_cache(maxsize=1024)
def _numbers(parts: tuple[str, ...], field: _Field) -> tuple[int, ...]:
    return tuple(sorted({number for part in parts for number in _range(part, field)}))


def _range(part: str, field: _Field) -> range:
    match = re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/([0-9]{1,4}))?", part)
    if not match:
        raise ValueError(f"{part!r} is not a valid {field.name}; write *, a value, a range like 1-5 or a step like */5")
    first_text, last_text, step_text = match.groups()
    first, last = field.low, field.high
    if first_text:
        first = _number(first_text, field)
        last = _number(last_text, field) if last_text else first
    if first_text and step_text and not last_text:
        raise ValueError(f"a step needs a range: write {first_text}-{field.high}/{step_text} for {part!r}")
    if field is _WEEKDAY and last == 0 < first:
        last = 7  # fri-sun
    if last < first:
        raise ValueError(f"the range {part!r} runs backwards; write {first}-{field.high},{field.low}-{last}")
    if step_text and int(step_text) == 0:
        raise ValueError(f"the step in {part!r} must be at least 1")
    return range(first, last + 1, int(step_text or 1))


def _number(text: str, field: _Field) -> int:
    for number, word in enumerate(field.words, field.low):
        if len(text) >= 3 and word.lower().startswith(text):
            return number
    if re.fullmatch(r"[0-9]{1,4}", text) and field.low <= int(text) <= field.high:
        return int(text)
    names = f" or {field.words[0][:3].lower()} to {field.words[-1][:3].lower()}" if field.words else ""
    raise ValueError(f"the {field.name} must be {field.low} to {field.high}{names}, not {text!r}")


def _nth_weekday(part: str) -> tuple[int, int]:
    if "#" not in part:
        return _number(part[:-1], _WEEKDAY) % 7, LAST
    weekday, _, nth = part.partition("#")
    if nth not in ("1", "2", "3", "4", "5"):
        raise ValueError(f"the number after # in {part!r} must be 1 to 5; write {weekday}L for the last one")
    return _number(weekday, _WEEKDAY) % 7, int(nth)
