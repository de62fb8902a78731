"""From dates and times that people name to a job's slots, whether or not the book has them."""

import itertools
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from ..clock import EPOCH, LAST_YEAR, TICK, show, span_of, start_of_minute, zone
from ..errors import UsageError
from ..schedule.period import Period, period_of
from ..schedule.wallclock import fixed_instant
from ..slot import Cause, Outcome, Slot
from . import series
from .model import BY_TIME, Book, JobSlot, Member

When = date | datetime  # A date is a business date. A time without an offset is in the job's zone.
MOST_SLOTS = 100_000
_NEVER = EPOCH.replace(year=LAST_YEAR + 1000)
_LONGEST_PERIOD = timedelta(days=366)
_FAR_MOVE, _FAR_FREQUENT_MOVE = timedelta(days=62), timedelta(days=14)
LONGEST_REACH = _FAR_MOVE + _LONGEST_PERIOD


def days_to_load(member: Member, first: When, last: When) -> tuple[date, date]:
    """The business dates that the book must have before anything here is asked about that range."""
    since, until = _bound(member, first, 0)[1], _bound(member, last, 1)[1]
    if series.timetable_of(member).moves and not member.is_frequent:  # Other dates may share a run with these.
        since, until = since - _FAR_MOVE, until + _FAR_MOVE
    return _around(member, since, until)


def _around(member: Member, first: date, last: date) -> tuple[date, date]:
    """Where slots may lie that an earlier schedule made for the same time."""
    if member.schedule.period:
        return first - _LONGEST_PERIOD, last + _LONGEST_PERIOD
    period = period_of(member.schedule) or Period.DAY
    return period.start(first), period.end(last)


def find(book: Book, member: Member, first: When, last: When, has_limit: bool = True) -> list[JobSlot]:
    """The job's slots in the range, and the others that today's schedule has there, by time.

    Of those, a coming one is DUE, and a past one MISSED with a cause in NEVER_OWED.
    """
    place = zone(member.job.schedule.timezone)
    if span_of(last, place)[1] < span_of(first, place)[0]:
        raise UsageError("--to is before --from")
    (since, first_day), (until, last_day) = _bound(member, first, 0), _bound(member, last, 1)
    found, total = [], 0
    moved_far = (
        (each for each in member.slots.values() if not first_day <= each.day <= last_day) if since > EPOCH else ()
    )
    for own in itertools.chain(
        moved_far, member.between(first_day, last_day), _others(book, member, first_day, last_day)
    ):
        if part := own.slot.between(since, until):
            found.append(own._replace(slot=part))
            total += part.size
        if has_limit and total > MOST_SLOTS:
            raise UsageError(f"the range has more than {MOST_SLOTS:,} slots, which is the limit; choose a shorter one")
    return sorted(found, key=BY_TIME)


def find_one(book: Book, member: Member, when: When) -> list[JobSlot]:
    """The slot of that date or time, last, after those that a calendar moved onto the same instant."""
    name, found = member.name, find(book, member, when, when)
    # After an edit, today's schedule may have a slot of its own beside one that was owed.
    found = [each for each in found if each.id in member.slots or series.has(member, each.slot)] or found
    if not found:
        raise UsageError(f"{name} has no slot for {when}; {hint_for(member, when)}")
    if not any(each.id.is_frequent for each in found):
        found = [each for each in found if each.is_in_doubt] or found  # A job that gains `period` may have two.
    if found[0].at != found[-1].last_at:
        example = show(found[0].at, member.job.schedule.timezone)[:16].replace(" ", "T")
        raise UsageError(f"{name} has several slots on {when}; give the time too, as in {example}")
    return sharing(book, member, next((each for each in found if not each.outcome.is_settled), found[-1]))


def sharing(book: Book, member: Member, own: JobSlot) -> list[JobSlot]:
    """The slot, last, after those on the same instant, unless they are settled or it has `period`."""
    if member.schedule.period:
        return [own]
    is_known = own.id in member.slots and not series.timetable_of(member).moves
    same = (
        [each for each in member.slots.values() if each.at == own.at]
        if is_known
        else find(book, member, own.at, own.at)
    )
    others = [
        each
        for each in same
        if each.id != own.id and each.at == own.at and not each.gaps
        if each.slot.cause is own.slot.cause
        if each.outcome is own.outcome or not each.outcome.is_settled
    ]
    return [*others, own]


def take(book: Book, member: Member, found: JobSlot) -> JobSlot:
    """One that `find` gave, as the book has it now. If it is a part of a bundle there, it is set apart."""
    for own in member.on(found.day):
        if found.id.part in own.slot.parts:
            return series.cut(book, member, own, found.at, found.last_at) or own
    return found


def entered(book: Book, member: Member, found: JobSlot) -> list[JobSlot]:
    """As `take`, but it puts a coming one into the book."""
    if (own := take(book, member, found)).id not in member.slots:
        series.enter(book, member, own.slot)
    return [each for each in member.on(own.day) if each.id.part in own.slot.parts]


def hint_for(member: Member, when: When) -> str:
    """For someone who has named a date that has no slot."""
    if member.schedule.period and not isinstance(when, datetime):
        made = (own.slot for own in member.between(when, when + _LONGEST_PERIOD))
        for slot in itertools.chain(made, itertools.islice(series.on_dates(member, when, when + _LONGEST_PERIOD), 1)):
            if (slot.first_day or slot.day) <= when < slot.day:
                return f"that day is in the period that ends on {slot.day}, so name that date"
    return f"`duebook why {member.name} {when.isoformat()}` says why"


def twin_of(member: Member, slot: Slot) -> JobSlot | None:
    """One that an earlier schedule made for the same period."""
    if member.schedule.period:
        later = member.between(slot.first_day or slot.day, slot.day + _LONGEST_PERIOD)
        return next((each for each in later if each.first_day <= slot.day), None)
    period = period_of(member.schedule) or Period.DAY
    others = (
        member.on(slot.day) if period is Period.DAY else member.between(period.start(slot.day), period.end(slot.day))
    )
    return next((each for each in others if not (each.id.is_frequent and slot.id.is_frequent)), None)


def reach_of(member: Member) -> timedelta:
    """How far a slot's time may lie from its business date."""
    if not member.is_frequent:
        return LONGEST_REACH if member.schedule.period else _FAR_MOVE
    return _FAR_FREQUENT_MOVE if series.timetable_of(member).moves else timedelta(days=1)


def _bound(member: Member, when: When, side: int) -> tuple[datetime, date]:
    """The furthest instant and business date that the range reaches on that side."""
    if not isinstance(when, datetime):
        return (EPOCH, _NEVER)[side], when
    moment = when if when.tzinfo else fixed_instant(when, zone(member.job.schedule.timezone))
    moment = start_of_minute(moment) + side * (timedelta(minutes=1) - TICK)
    return moment, member.date_of(moment) + (reach_of(member) if side else -reach_of(member))


def _others(book: Book, member: Member, first: date, last: date) -> Iterator[JobSlot]:
    coming_from = min((root.state.series.cursor.at or _NEVER for root in member.roots), default=_NEVER)
    for whole in series.on_dates(member, first, last) if member.schedule.exists and member.is_owing else ():
        taken = {part for own in member.on(whole.day) for part in own.slot.parts}
        for slot in whole.split(taken.__contains__) if taken else [whole]:
            for piece in slot.split_at(coming_from, _NEVER) if slot.id.part not in taken else ():
                is_made = all(piece.id in root.slots or piece.day <= _made_through(root) for root in member.roots)
                if piece.at >= coming_from and not is_made:
                    yield JobSlot(piece)
                else:
                    yield from (JobSlot(each, Outcome.MISSED) for each in _never_owed(member, piece))


def _made_through(root: Member) -> date:
    """With `period`, no slot is made that is dated no later than the last."""
    return (root.schedule.period and root.state.series.last_day) or date.min


def _never_owed(member: Member, slot: Slot) -> Iterator[Slot]:
    slot, zone_name = slot._replace(series=member.key), member.job.schedule.timezone
    if twin := twin_of(member, slot):
        reason = f"the slot for that time was the one of {twin.day}, which is {twin.outcome}"
        yield slot._replace(cause=Cause.TWIN, reason=reason)
        return
    added_at = member.state.added_at
    added = f"it is from before the book began: the job was added on {show(added_at, zone_name)}"
    since = EPOCH
    for until, cause, reason in (
        (member.pruned_through, Cause.PRUNED, "`keep` has pruned the records of that time"),
        (added_at, Cause.BEFORE_THE_BOOK, added),
        (slot.last_at, Cause.NOT_OWED, "the job had another schedule then"),
    ):
        if until and until >= since:
            if part := slot.between(since, until):
                yield part._replace(cause=cause, reason=reason)
            since = until + TICK
