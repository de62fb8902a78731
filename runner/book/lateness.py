"""When a slot is late, and which slots need attention."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from ..clock import zone
from ..model import Job, Schedule
from ..schedule.period import Period, working_days
from ..schedule.wallclock import fixed_instant, wall_time
from ..schedule.working_days import nth_of
from ..slot import NEVER_OWED, OPEN, PENDING, Cause, Outcome
from ..text import parse_duration
from . import needs
from .model import JobSlot, Lateness, Member

_DAY = timedelta(days=1)
_MOST_MONTHS = 14


def deadline_after(job: Job, at: datetime) -> datetime | None:
    if not job.deadline or ":" not in job.deadline:
        return at + timedelta(seconds=parse_duration(job.deadline)) if job.deadline else None
    return _next_deadline(job.deadline, job.deadline_day, job.deadline_workday, job.schedule, at)


@lru_cache(maxsize=1024)  # Each look at a slot asks again.
def _next_deadline(
    text: str, day: int | None, workday: int | None, schedule: Schedule, at: datetime
) -> datetime | None:
    place, (hours, minutes) = zone(schedule.timezone), map(int, text.split(":"))
    walls = (
        datetime.combine(each, time()) + timedelta(hours=hours, minutes=minutes)
        for each in _days_of_deadlines(day, workday, schedule, wall_time(at, place).date())
    )
    return next((moment for wall in walls if (moment := fixed_instant(wall, place)) > at), None)


def _days_of_deadlines(day: int | None, workday: int | None, schedule: Schedule, first: date) -> Iterator[date]:
    if not (nth := day or workday):
        yield from (first, first + _DAY)
        return
    month = Period.MONTH.start(first)
    for _ in range(_MOST_MONTHS):
        end = Period.MONTH.end(month)
        days: Sequence[date] = [month.replace(day=each + 1) for each in range(end.day)]
        if days := working_days(schedule.calendar).in_month(month) if workday else days:
            yield nth_of(days, nth)
        month = end + _DAY


def deadline_of(member: Member, own: JobSlot) -> datetime | None:
    """None where it cannot be late: it was never owed, or its job is switched off."""
    if own.outcome.is_settled or member.switches.is_removed or not member.switches.is_on:
        return None
    if own.slot.cause in NEVER_OWED or (own.outcome.is_open and not needs_attention(member, own)):
        return None
    since = own.waiting_since if own.outcome is Outcome.WAITING else None
    unsigned = (each for each in needs.sign_offs(member, own) if each.slot.outcome.is_pending) if member.guards else ()
    if not member.job.deadline and any(other.job.deadline and not theirs.had_ok for other, theirs in unsigned):
        return None  # The person has until their own deadline.
    if not member.job.deadline or own.had_ok:  # The deadline was for doing it the first time.
        return since and since + _DAY
    return deadline_after(member.job, min(own.at, since or own.at))  # It may have taken over the wait of earlier slots.


def is_late(member: Member, own: JobSlot, now: datetime) -> bool:
    return (moment := deadline_of(member, own)) is not None and now >= moment


def late_slots(member: Member, now: datetime) -> list[JobSlot]:
    can_be_late = member.job.deadline or member.by_outcome[Outcome.WAITING]
    return [each for each in member.having(*PENDING) if is_late(member, each, now)] if can_be_late else []


def is_excused(member: Member, own: JobSlot, now: datetime) -> bool:
    """Whether its cause is open or late itself, and so is a finding already."""
    return any(
        needs_attention(other, theirs) or is_late(other, theirs, now)
        for other, theirs in needs.trail(member, own)
        if other is not member
    )


def news_at(member: Member, own: JobSlot, now: datetime) -> datetime | None:
    """When it is next news that the slot is late."""
    moment = deadline_of(member, own)
    if not own.lateness or moment is None:
        return moment
    if own.lateness is not Lateness.EXCUSED or own.outcome.is_open:
        return None
    if own.outcome is Outcome.WAITING:
        return None if not member.job.deadline and is_excused(member, own, now) else moment
    # What held it up is over. From its release, it has as long again as its deadline gave it, if it can run.
    return (own.came_due_at or now) + (moment - own.at if member.may_run else timedelta())


def needs_attention(member: Member, own: JobSlot) -> bool:
    """A frequent job that makes up for what it missed does so soon enough for nobody to care."""
    is_made_up_soon = own.outcome is Outcome.MISSED and member.is_frequent and can_be_covered(member, own)
    return own.outcome.is_open and not is_made_up_soon


def can_be_covered(member: Member, own: JobSlot) -> bool:
    """A default never covers a slot from before the job became cumulative."""
    return member.is_cumulative and bool(member.job.cumulative or own.at >= member.state.covers_since)


def open_slots(member: Member) -> list[JobSlot]:
    """Those that are a finding, oldest first."""
    return [] if member.switches.is_removed else [own for own in member.having(*OPEN) if needs_attention(member, own)]


def to_run_with_all(member: Member) -> list[JobSlot]:
    """The open slots that `backfill --all` runs. Whoever names no job has not decided on the others."""
    undecided = (*NEVER_OWED, Cause.WORK_DONE, Cause.REPLACED, *([] if member.is_cumulative else [Cause.CUT_OFF]))
    slots = open_slots(member) if member.may_run and not member.is_sign_off else []
    return [own for own in slots if not (own.is_in_doubt or own.had_ok or own.cause in undecided)]
