"""A job's coming slots."""

import heapq
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ..book.ledger import Ledger
from ..book.needs import moved_past
from ..clock import EPOCH, TICK, show, start_of_minute
from ..errors import UsageError
from ..model import Job
from ..schedule.timetable import Slot, Timetable
from ..session import Session
from ..slot import Outcome
from ..store.jobs import JobRecord
from ..text import unknown


@dataclass(frozen=True)
class Upcoming:
    job: Job
    slots: Sequence[datetime]
    needs: Sequence[str]  # For each slot, what it will need.
    notes: Sequence[str]


def ledgers_named(name: str, known: Mapping[str, Ledger]) -> list[Ledger]:
    found = [each for each in known.values() if name.lower() in (each.job.name.lower(), each.job.declared_as.lower())]
    if not found:
        raise UsageError(unknown("job", name, [each.job.name for each in known.values()]))
    return found


def upcoming(ledger: Ledger, number: int, others: Mapping[str, Ledger]) -> Upcoming:
    record, job = ledger.record, ledger.job
    slots = list(itertools.islice(slots_after(ledger, ledger.now), number)) if job.enabled else []
    notes = [_why_it_will_not_run(record, job), *ledger.notes]
    for entry in ledger.having(*Outcome):
        is_news = entry.at > ledger.now and not any(note.startswith(str(entry.day)) for note in ledger.notes)
        if is_news and (entry.outcome is not Outcome.DUE or entry.reason):
            notes.append(f"{entry.day} is {entry.outcome}{f': {entry.reason}' if entry.reason else ' already'}")
    needed = [(other := others[name.lower()], _owed_since(other)) for name in job.after]
    return Upcoming(job, slots, [_needs_of(ledger, at, needed) for at in slots], [note for note in notes if note])


def coming_slots(session: Session, record: JobRecord, number: int) -> list[datetime]:
    ledger = record.job and Ledger(session.db, record, record.job, session.clock.now())
    return list(itertools.islice(slots_after(ledger, ledger.now), number)) if ledger else []


def slots_after(ledger: Ledger, after: datetime) -> Iterator[datetime]:
    """Strictly after that time. Asked about a time before the cursor last moved, it shows used-up slots as well."""
    record = ledger.record
    if not ledger.job.schedule.exists:
        scheduled: Iterator[datetime] = iter(())
    elif ledger.now < (record.cursor_moved_at or EPOCH):
        scheduled = (slot.at for slot in ledger.timetable.slots(after))
    else:
        scheduled = (entry.at for entry in ledger.coming(max(after, record.set_for or after)))
    entered = sorted(filter(None, [record.set_for, *(entry.at for entry in ledger.having(Outcome.DUE))]))
    return (at for at, _ in itertools.groupby(heapq.merge(entered, scheduled)) if at > after)


def _needs_of(ledger: Ledger, at: datetime, needed: Sequence[tuple[Ledger, datetime]]) -> str:
    """`needed` has each job of its `after`, and since when that owes slots."""
    job, parts = ledger.job, []
    if job.after:
        previous = Timetable(job.schedule, ledger.record.cursor.anchor, reaches_back=True).latest(at - TICK)
    for other, since in needed:
        if (last := other.timetable.latest(at)) and last.at >= since:
            first = min(filter(None, [previous and other.timetable.first_after(max(previous.at, since - TICK)), last]))
            names = dict.fromkeys([_name(other, first, 0), _name(other, last, -1)])
            parts.append(f"{other.job.name} of {' to '.join(names)}")
        parts += [f"{other.job.name} of {entry.day}" for entry in moved_past(other, at)]
    parts += job.conditions
    return ", ".join(parts)


def _owed_since(ledger: Ledger) -> datetime:
    """Slots from before a job was added are not needed, but for the one that it may begin with."""
    record = ledger.record
    unsettled = (entry.at for entry in [*ledger.open(), *ledger.having(Outcome.DUE, Outcome.WAITING, Outcome.RUNNING)])
    return min(filter(None, [start_of_minute(record.book_since or EPOCH), record.cursor.at, *unsettled]))


def _name(ledger: Ledger, slot: Slot, side: int) -> str:
    return show(slot.at, ledger.job.schedule.timezone) if ledger.is_frequent else slot.days[side].isoformat()


def _why_it_will_not_run(record: JobRecord, job: Job) -> str | None:
    if not job.enabled:
        return None
    if not record.wish.is_on:
        return "it is switched off by hand (is_active), so these will not run until it is switched on"
    if not record.may_run and record.is_runnable:
        reason = f" ({record.wish.reason})" if record.wish.reason else ""
        return f"it is {record.wish.status}{reason}, so these will not run until it is resumed"
    return None
