"""When two schedules are the same."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

from ..model import Schedule
from .cron_syntax import CronExpression, parse_cron
from .steps import parse_step


@lru_cache(maxsize=1024)
def schedule_id(schedule: Schedule) -> str:
    """Equal for schedules whose slots can be matched by their origin, however they are spelt.

    Runs store it, so the text that is hashed is spelt out here and must never change.
    """
    expressions = sorted({parse_cron(text) for text in schedule.cron}, key=_parts)
    cron = ", ".join(_spell(_parts(each)) for each in expressions)
    step = parse_step(schedule.every) if schedule.every else None
    every = _spell((step.seconds, step.days, step.months)) if step else "None"
    text = f"([{cron}], {every}, {schedule.workday}, '{schedule.timezone}')"
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _parts(each: CronExpression) -> tuple[object, ...]:
    days = each.days, each.months, each.weekdays, each.nth_weekdays
    return each.minutes, each.hours, *days, each.either_day, each.fixed_time


def _spell(items: Iterable[object]) -> str:
    words = [_spell(item) if isinstance(item, tuple) else str(item) for item in items]
    return f"({', '.join(words)}{',' * (len(words) == 1)})"


def needs_anchor(schedule: Schedule) -> bool:
    """Whether its dates depend on the day of its first slot."""
    return schedule.has_calendar_steps and not schedule.start and parse_step(str(schedule.every)).days != 1
