"""A job's coming slots."""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from ..book import needs, series, wording
from ..book.model import Book, JobSlot, Member
from ..clock import EPOCH
from ..errors import UsageError
from ..model import Job
from ..slot import Outcome, Slot, SlotId
from ..text import unknown


class ComingSlot(NamedTuple):
    at: datetime
    period: str | None
    needs: str


class Upcoming(NamedTuple):
    job: Job
    slots: Sequence[ComingSlot]
    notes: Sequence[str]


def members_named(name: str, known: Sequence[Member]) -> list[Member]:
    found = [each for each in known if name.lower() in (each.name.lower(), each.job.declared_as.lower())]
    if not found:
        raise UsageError(unknown("job", name, [each.name for each in known]))
    return found


def upcoming(book: Book, member: Member, number: int, edit_notes: Sequence[str]) -> Upcoming:
    job, obstacle = member.job, member.switches.obstacle
    slots = list(itertools.islice(_slots_after(member, book.now, book.now), number)) if job.enabled else []
    notes = [*([f"{obstacle}, so these will not run until that changes"] if obstacle and slots else []), *edit_notes]
    for own in member.having(*Outcome):
        is_news = own.at > book.now and not any(note.startswith(str(own.day)) for note in edit_notes)
        if is_news and (own.outcome is not Outcome.DUE or own.reason):
            notes.append(f"{own.day} is {own.outcome}{f': {own.reason}' if own.reason else ' already'}")
    coming = [ComingSlot(slot.at, wording.period(member, slot), _needs_of(member, slot)) for slot in slots]
    return Upcoming(job, coming, notes)


def slots_after(member: Member, after: datetime) -> Iterator[datetime]:
    return (slot.at for slot in _slots_after(member, after, None))


def _slots_after(member: Member, after: datetime, now: datetime | None) -> Iterator[Slot]:
    """One for each run. If `now` is before the cursor last moved, it shows used-up slots as well."""
    source, set_for = series.source_of(member), member.state.set_for
    if not member.job.schedule.exists:
        scheduled: Iterator[Slot] = iter(())
    elif now and now < (source.series.moved_at or EPOCH):
        scheduled = (_slot_for(member, each.days[-1], each.at) for each in source.timetable.slots(after))
    else:
        scheduled = series.coming(member, max(after, set_for or after))
    entered = [own.slot for own in member.slots.values() if own.outcome is Outcome.DUE or own.comes_due_again]
    entered += [_slot_for(member, member.business_date_at(set_for), set_for)] if set_for else []
    merged = heapq.merge(sorted(entered, key=_time), scheduled, key=_time)
    runs = itertools.groupby(merged, lambda slot: member.run_of(JobSlot(slot)))
    return (next(same) for (at, _), same in runs if at > after)


def _slot_for(member: Member, day: date, at: datetime) -> Slot:
    return Slot(SlotId(day), at, first_day=series.first_day_of(member, day))


def _time(slot: Slot) -> datetime:
    return slot.at


def _needs_of(member: Member, slot: Slot) -> str:
    by_job: dict[Member, list[JobSlot]] = {}
    for other, theirs in needs.unsettled(member, JobSlot(slot)):
        by_job.setdefault(other, []).append(theirs)
    parts = []
    for other in sorted(by_job, key=lambda each: each.name):
        ends = min(by_job[other], key=lambda own: own.at), max(by_job[other], key=lambda own: own.at)
        parts.append(f"{other.name} of {wording.span(other, *ends)}")
    return ", ".join([*parts, *member.job.conditions])
