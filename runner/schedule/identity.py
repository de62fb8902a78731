"""When two schedules are the same."""

from ..model import Schedule
from .cron_syntax import parse_cron
from .steps import parse_step


def has_same_occurrences(one: Schedule, other: Schedule) -> bool:
    """Whether their slots can be matched by origin: spelling aside, only `at`, `end` or the calendar differs."""
    return one == other or _occurrences(one) == _occurrences(other)


def _occurrences(schedule: Schedule) -> tuple[object, ...]:
    step = parse_step(schedule.every) if schedule.every else None
    return (
        {parse_cron(text) for text in schedule.cron},
        step,
        schedule.workday,
        schedule.once,
        schedule.timezone,
        schedule.start,
    )


def needs_anchor(schedule: Schedule) -> bool:
    """Whether its dates depend on the day of its first slot."""
    return schedule.has_calendar_steps and not schedule.start and parse_step(str(schedule.every)).days != 1
