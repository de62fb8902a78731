"""What a slot needs of the jobs that its own names in `after`."""

import itertools
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from ..clock import TICK
from ..schedule.period import unit_of
from ..slot import GIVEN_UP, NEVER_OWED, OPEN, PENDING, Outcome, Slot
from . import series
from .model import JobSlot, Member, reached_from

_LONGEST_MOVE = timedelta(days=31)


class Need(NamedTuple):
    member: Member
    slot: JobSlot  # One that the book has yet to make is DUE, with no `came_due_at`.


def shared(member: Member, own: JobSlot) -> Iterator[Need]:
    """The same slot in the jobs that it follows. Where a step is too new to have it, in those before that step."""
    leaders = member.leaders or [
        each for each in member.after if each.job.declared_as == member.after[0].job.declared_as
    ]
    for leader in reversed(leaders):  # The last of a group is the last to be settled.
        if theirs := leader.slots.get(own.id):
            yield Need(leader, theirs)
        elif slot := _coming(leader, own):
            yield Need(leader, JobSlot(slot))
        elif leader.state.added_at > own.at:
            yield from shared(leader, own)


def unsettled(member: Member, own: JobSlot) -> Iterator[Need]:
    others = member.after
    for need in shared(member, own) if member.leaders and others else ():
        others = member.after[len(member.leaders) :] if others is member.after else others
        if not need.slot.outcome.is_settled:
            yield need
    # A slot that no leader has, since it is from an earlier schedule, needs them as it would any job.
    for other in reversed(others):
        yield from _of_other(member, own.slot, other)
    for need in sign_offs(member, own) if member.guards else ():
        # A signature is for what was there to see, so it holds only while all of that is settled.
        yield from _unsettled_above(need) if need.slot.outcome is Outcome.OK else [need]


def _unsettled_above(signed: Need) -> Iterator[Need]:
    """Up the whole chain, since a correction makes only the next step STALE."""
    steps, seen = [signed], {signed.member}
    for step in steps:
        yield from itertools.chain(unsettled(*step), _corrected_above(*step))
        for need in shared(*step) if step.member.leaders else ():
            if need.slot.outcome is Outcome.OK and need.member not in seen and not need.member.guards:
                seen.add(need.member)
                steps.append(need)


def _corrected_above(member: Member, own: JobSlot) -> Iterator[Need]:
    """Behind the jobs that it needs by time or period. What ran on these is still OK, and so is not loaded."""
    named = member.after[len(member.leaders) :]
    for other in dict.fromkeys(each for first in named for each in reached_from(first, attrgetter("after"))):
        for theirs in other.having(*OPEN, *PENDING):
            is_a_correction = theirs.had_ok or (theirs.slot.cause in NEVER_OWED and theirs.results)
            if is_a_correction and is_needed(member, own.slot, other, theirs.slot._replace(cause=None)):
                yield Need(other, theirs)


def sign_offs(member: Member, own: JobSlot) -> list[Need]:
    """All that must be OK for the slot to run, up the chain. One that a job lacks counts as not given."""
    found: dict[Member, Need] = {}
    seen = set(steps := [member])
    for step in steps:
        guards = [each for each in step.guards if any(own.id in root.slots for root in each.roots)] or step.guards
        theirs = [Need(each, each.slots.get(own.id) or JobSlot(own.slot)) for each in guards]
        # A total goes on without a branch that was given up, and so without that branch's sign-off.
        going_on = [each for each in theirs if each.member.is_sign_off or each.slot.outcome not in GIVEN_UP]
        for need in going_on or theirs:
            if need.member not in seen:
                seen.add(need.member)
                steps.append(need.member)
                found |= {need.member: need} if need.member.is_sign_off else {}
    return list(found.values())


def trail(member: Member, own: JobSlot) -> Iterator[Need]:
    """From a slot that waits down to the cause."""
    while own.outcome in (Outcome.WAITING, Outcome.DUE):
        needs = sorted(unsettled(member, own), key=lambda need: (not need.slot.outcome.is_open, need.slot.at))
        earlier = member.having(Outcome.WAITING)[:1] if member.job.missed == "all" else []
        if not (needs := needs or [Need(member, each) for each in earlier if each.at < own.at]):
            return
        member, own = needs[0]
        yield needs[0]


def is_needed(member: Member, own: Slot, other: Member, theirs: Slot) -> bool:
    """With `period`, whether their periods overlap. Without, whether it lies since this job's previous slot.

    Where that gives none, it is the other job's latest slot up to this one's time.
    """
    if theirs.cause in NEVER_OWED:
        return False
    if (is_by_date := goes_by_date(member, own, other)) and overlaps(own, other, theirs):
        return True
    if member.schedule.period and (own.first_day or own.day) <= _begins(other, theirs) <= theirs.day <= own.day:
        return True  # Whatever unit the other job has now.
    if (theirs.put_off_from or theirs.at) > own.last_at:
        return False
    if not member.schedule.period:
        previous_at = own.previous_at or time_before(member, own)
        if previous_at is None or theirs.last_at > previous_at:
            return True
    if (next_at := _next_at(other, theirs)) and next_at <= own.at:
        return False
    first = next(series.on_dates(other, own.first_day or own.day, date.max), None) if is_by_date else None
    return not (first and overlaps(own, other, first))


def goes_by_date(member: Member, own: Slot, other: Member) -> bool:
    """A slot that spans the other job's unit may be from before an edit made its own job's shorter."""
    if not member.schedule.period:
        return False
    unit = unit_of(other.schedule)
    spans_it = (own.first_day or own.day) <= unit.start(own.day) and unit.end(own.day) == own.day
    return unit <= unit_of(member.schedule) or spans_it


def overlaps(own: Slot, other: Member, theirs: Slot) -> bool:
    return _begins(other, theirs) <= own.day and theirs.day >= (own.first_day or own.day)


def _begins(member: Member, slot: Slot) -> date:
    return (member.schedule.period and slot.first_day) or slot.day


def _of_other(member: Member, own: Slot, other: Member, before: datetime | None = None) -> Iterator[Need]:
    known = (each for outcome in (*OPEN, *PENDING) for each in reversed(other.by_outcome[outcome].values()))
    coming = _coming_by(other, own.last_at)
    if goes_by_date(member, own, other):
        coming = itertools.takewhile(
            lambda each: _begins(other, each) <= own.day or each.at <= own.at, series.coming(other)
        )
    for theirs in itertools.chain(known, map(JobSlot, coming)):
        if (before is None or theirs.at < before) and is_needed(member, own, other, theirs.slot):
            yield Need(other, theirs)
    # A step that was put into the chain has no earlier slots, so for those the jobs before it are needed.
    if (added_at := other.state.added_at) > max(member.state.added_at, own.previous_at or member.state.added_at):
        for earlier in other.after:
            yield from _of_other(member, own, earlier, min(added_at, before or added_at))


def _coming(member: Member, own: JobSlot) -> Slot | None:
    if (first := series.first_id(member)) is None or own.id < first:
        return None
    slots = series.coming(member, own.at - TICK) if own.id.is_frequent else series.coming(member)
    found = next((slot for slot in slots if slot.id >= own.id), None)
    return found if found and found.id == own.id else None


def _coming_by(member: Member, moment: datetime) -> Iterator[Slot]:
    """Those that it will be given, and that count as being at that time or before it."""
    reach = moment + _LONGEST_MOVE if member.schedule.on_closed == "next" and not member.is_frequent else moment
    if any((at := root.state.series.cursor.at) and at <= reach for root in member.roots):
        yield from itertools.takewhile(lambda slot: (slot.put_off_from or slot.at) <= moment, series.coming(member))


def time_before(member: Member, own: Slot) -> datetime | None:
    """For a slot that was settled once, and so has forgotten its neighbours."""
    timetable = series.timetable_of(member, reaches_back=True)
    return placed.at if member.schedule.exists and (placed := timetable.latest(own.at - TICK)) else None


def _next_at(member: Member, own: Slot) -> datetime | None:
    since, is_frequent = member.state.membership.since, own.id.is_frequent or member.is_frequent
    if own.next_at and not member.state.added_at <= own.at < since < own.next_at:  # Else it has left that series.
        return own.next_at
    if own.day >= (member.roots[0].state.series.last_day or date.max) and not is_frequent:
        return next((each.at for each in series.coming(member, own.last_at)), None)
    timetable = series.timetable_of(member, reaches_back=True)
    # If it has changed its series since, today's gave it no slots before that.
    after = max(own.last_at, since) if own.at >= member.state.added_at else own.last_at
    later = timetable.slots(after) if member.schedule.exists else ()
    return next((each.at for each in later if is_frequent or each.days[-1] > own.day), None)


def waiting_for(member: Member, slots: Sequence[JobSlot]) -> dict[Member, list[JobSlot]]:
    """The slots that are held up by these, directly or not, nearest first."""
    found = {member: list(slots)}
    holding = {(member, each.id) for each in slots}
    for other in sorted(dependants(member), key=lambda each: each.rank):
        waiting = other.having(Outcome.WAITING) if any(each in found for each in other.after) else ()
        if held := [
            own for own in waiting if any((need.member, need.slot.id) in holding for need in unsettled(other, own))
        ]:
            in_turn = other.job.missed == "all"  # Then later slots wait for that one.
            found[other] = held = [own for own in waiting if own.at >= held[0].at] if in_turn else held
            holding |= {(other, own.id) for own in held}
    del found[member]
    return found


def dependants(member: Member) -> list[Member]:
    """The jobs that come after it, directly or not, nearest first."""
    return reached_from(member, lambda each: (other for other in each.dependants if not other.switches.is_removed))[1:]
