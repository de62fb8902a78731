"""When two schedules, or two slots, are the same."""

import hashlib
from dataclasses import astuple
from functools import lru_cache

from ..model import Schedule
from .cron_syntax import parse_cron
from .steps import parse_step


@lru_cache(maxsize=1024)
def rhythm_of(schedule: Schedule) -> str:
    """Equal for schedules whose slots can be matched by their origin, however they are spelt. Runs store it."""
    cron = sorted({astuple(parse_cron(text)) for text in schedule.cron})
    step = tuple(parse_step(schedule.every)) if schedule.every else None
    return hashlib.sha256(repr((cron, step, schedule.workday, schedule.timezone)).encode()).hexdigest()[:16]


def needs_anchor(schedule: Schedule) -> bool:
    """Whether its dates depend on the day of its first slot."""
    return schedule.has_calendar_steps and not schedule.start and parse_step(str(schedule.every)).days != 1
