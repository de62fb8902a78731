"""From dates and times that people name to a job's slots, whether or not the book has them."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta

from ..clock import EPOCH, TICK, show, span_of, start_of_minute
from ..errors import UsageError
from ..schedule import owed
from ..schedule.period import Period, period_of
from ..schedule.timetable import Timetable
from ..schedule.wallclock import fixed_instant
from ..slot import Cause, Entry, Outcome
from .causes import Causes
from .ledger import Ledger

When = date | datetime  # A date is a business date. A time without an offset is in the job's zone.

MOST_SLOTS = 100_000
NOT_IN_THE_BOOK = (Cause.BEFORE_THE_BOOK, Cause.PRUNED, Cause.NOT_OWED, Cause.TWIN)


def find(ledger: Ledger, first: When, last: When) -> list[Entry]:
    """The book's entries in the range, and the other slots that today's schedule has there, by time.

    Of those, a coming one is DUE with no `came_due_at`, and a past one MISSED with a cause in NOT_IN_THE_BOOK.
    """
    view = ledger.preview()
    (since, first_day), (until, last_day) = _bound(view, first, 0), _bound(view, last, 1)
    if span_of(last, view.timetable.zone)[1] < span_of(first, view.timetable.zone)[0]:
        raise UsageError("--to is before --from")
    found, total = [], 0
    for entry in itertools.chain(view.on_dates(first_day, last_day), _others(view, first_day, last_day)):
        if entry.last_at >= since and entry.at <= until and (part := entry.between(since, until)):
            found.append(part)
            total += part.count
        if total > MOST_SLOTS:
            raise UsageError(f"the range has more than {MOST_SLOTS:,} slots, which is the limit; choose a shorter one")
    return sorted(found, key=lambda entry: (entry.at, entry.id))


def find_one(ledger: Ledger, when: When) -> list[Entry]:
    """The slot of that date or time, with those that a calendar moved onto the same instant."""
    name, zone_name = ledger.job.name, ledger.job.schedule.timezone
    found = find(ledger, when, when)
    if not found:
        raise UsageError(f"{name} has no slot for {when}; `duebook why {name} {when.isoformat()}` says why")
    if found[0].at != found[-1].last_at:
        example = show(found[0].at, zone_name)[:16].replace(" ", "T")
        raise UsageError(f"{name} has several slots on {when}; give the time too, as in {example}")
    return sharing(ledger, found[0])


def sharing(ledger: Ledger, entry: Entry) -> list[Entry]:
    """The slot and those on the same instant, as they now stand, apart from others that are settled."""
    known = ledger.at_instant(entry.at)
    if ledger.timetable.moves and not any(each.id == entry.id for each in known):
        known = find(ledger, entry.at, entry.at)
    own = next((each for each in known if each.id == entry.id), entry)
    others = [
        each for each in known if each.id != own.id and (each.outcome is own.outcome or not each.outcome.is_settled)
    ]
    return sorted([own, *others], key=lambda each: each.id)


def unaccounted(ledger: Ledger, entry: Entry) -> Entry | None:
    """Those of these past slots, which the book lacks, of which nothing says that they may have run."""
    pruned = ledger.record.pruned_through
    if _twin(ledger, entry):
        return None
    return entry.between(pruned + TICK, max(pruned, entry.last_at)) if pruned else entry


def _bound(ledger: Ledger, when: When, side: int) -> tuple[datetime, date]:
    """The furthest instant and business date that the range reaches on that side."""
    if not isinstance(when, datetime):
        return (EPOCH, EPOCH.replace(year=9000))[side], when
    moment = when if when.tzinfo else fixed_instant(when, ledger.timetable.zone)
    moment = start_of_minute(moment) + side * (timedelta(minutes=1) - TICK)
    return moment, ledger.date_of(moment) + (ledger.reach if side else -ledger.reach)


def _others(ledger: Ledger, first: date, last: date) -> Iterator[Entry]:
    record, schedule = ledger.record, ledger.job.schedule
    period = period_of(schedule) or Period.DAY
    ledger.on_dates(period.start(first), period.end(last))
    causes = None
    coming_from = record.cursor.at or EPOCH.replace(year=9000)
    for slot in owed.on_dates(Timetable(schedule, record.cursor.anchor, reaches_back=True), first, last):
        if not (entry := ledger.not_entered(slot)):
            continue
        if coming := entry.between(coming_from, max(coming_from, entry.last_at)):
            yield from filter(None, [ledger.still_owed(coming)])
        if past := entry.between(EPOCH, min(coming_from - TICK, entry.last_at)):
            causes = causes or Causes(ledger)
            yield from _explained(ledger, causes, replace(past, outcome=Outcome.MISSED))


def _explained(ledger: Ledger, causes: Causes, entry: Entry) -> Iterator[Entry]:
    if twin := _twin(ledger, entry):
        reason = f"the slot for that time was the one of {twin.day}, which is {twin.outcome}"
        yield replace(entry, cause=Cause.TWIN, reason=reason, run_id=twin.run_id)
        return
    added, record = causes.added, ledger.record
    stretches = [
        (record.pruned_through, Cause.PRUNED, "`keep` has pruned the records of that time"),
        (added and added.at, Cause.BEFORE_THE_BOOK, f"the job was only added {added and causes.when(added)}"),
        (record.book_since, Cause.BEFORE_THE_BOOK, "it is from before the book began, and has no OK run"),
        (entry.last_at, Cause.NOT_OWED, "the job had another schedule then"),
    ]
    since = EPOCH
    for until, cause, reason in stretches:
        if until and until >= since:
            if part := entry.between(since, until):
                yield replace(part, cause=cause, reason=reason)
            since = until + TICK


def _twin(ledger: Ledger, entry: Entry) -> Entry | None:
    """An entry that an earlier schedule made for the same period."""
    period = period_of(ledger.job.schedule) or Period.DAY
    others = ledger.read_on_dates(period.start(entry.day), period.end(entry.day))
    return next((each for each in others if not (each.id.is_frequent and entry.id.is_frequent)), None)
