"""Where slots come from. A series makes each once, and it goes to the series' own job and all that follow that."""

import heapq
import itertools
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from ..clock import EPOCH, TICK, bare_date
from ..model import Schedule
from ..schedule import owed
from ..schedule.cursor import Cursor
from ..schedule.period import Period, is_frequent, period_of, unit_of
from ..schedule.timetable import Timetable
from ..slot import NEVER_OWED, Outcome, Slot, SlotId
from .model import Book, JobSlot, Member, Series, reached_from

timetable_for = lru_cache(maxsize=4096)(Timetable)
_DAY = timedelta(days=1)
_REACHES = (_DAY, 7 * _DAY, 35 * _DAY, 370 * _DAY, 3000 * _DAY)


class Source(NamedTuple):
    """A series as it stands, whatever then becomes of its job."""

    key: str
    schedule: Schedule
    series: Series

    @property
    def timetable(self) -> Timetable:
        return timetable_for(self.schedule, self.series.cursor.anchor)

    def slots(self, after: datetime = EPOCH) -> Iterator[Slot]:
        """Those that it has yet to make."""
        placed = owed.slots_from(self.timetable, self.series.cursor, after)
        slots = (slot for each in placed for slot in owed.slots_of(self.timetable, each))
        return _in_context(self, slots, None, is_from_cursor=after < (self.series.cursor.at or after))

    def day_before(self, day: date) -> date:
        """Where the period before that of this business date ends."""
        last, previous = self.series.last_day, _day_before(self.schedule, self.series.cursor.anchor, day)
        return last if last and previous <= last < day else previous

    def has_date(self, day: date) -> bool:
        """Whether it has made a slot with that business date, or will."""
        origin, last = self.series.cursor.origin, self.series.last_day
        has_begun = last or (origin and owed.first_id(self.timetable, origin).day <= day)
        return day == last or bool(has_begun and any(self.timetable.on_dates(day, day)))


def source_of(member: Member) -> Source:
    """For a follower, that of the first job that it follows."""
    root = member.roots[0]
    return Source(root.key, root.schedule, root.state.series)


def sources_of(member: Member) -> list[Source]:
    """Each that differs. Only a follower of a group has several."""
    if len(member.roots) == 1:
        return [source_of(member)]
    return list({(each.schedule, each.series.cursor): each for each in map(source_of, member.roots)}.values())


def timetable_of(member: Member, reaches_back: bool = False) -> Timetable:
    return timetable_for(member.schedule, member.roots[0].state.series.cursor.anchor, reaches_back)


def scheduled(sources: Sequence[Source], after: datetime = EPOCH) -> Iterator[Slot]:
    return by_id([source.slots(after) for source in sources])


def by_id(streams: Sequence[Iterable[Slot]]) -> Iterator[Slot]:
    """A slot that several series have comes at the latest of their times."""
    if len(streams) == 1:
        return iter(streams[0])
    merged = heapq.merge(*streams, key=attrgetter("id"))
    return (max(same, key=attrgetter("at")) for _, same in itertools.groupby(merged, attrgetter("id")))


def coming(member: Member, after: datetime = EPOCH) -> Iterator[Slot]:
    """The slots that the job will be given."""
    for slot in scheduled(sources_of(member), after) if member.is_owing else ():
        if not (has(member, slot) or all(has(root, slot) for root in member.roots)):
            yield slot


def has(member: Member, slot: Slot) -> bool:
    """For a single slot."""
    if slot.id in member.slots:
        return True
    others = member.by_day.get(slot.day, ()) if slot.id.is_frequent else ()
    return any(member.slots[each].gaps and slot.id.part in member.slots[each].slot.parts for each in others)


def first_id(member: Member) -> SlotId | None:
    """No slot that the job will be given has a smaller one."""
    if len(member.roots) == 1:
        root = member.roots[0]
        cursor, schedule, known = root.state.series.cursor, root.schedule, root.first_id
        if not (known and known[0] is cursor and known[1] is schedule):  # Each job of a chain asks, at every change.
            first = owed.first_id(timetable_of(root), cursor.origin) if cursor.origin else None
            known = root.first_id = cursor, schedule, first
        return known[2]
    found = ((each.timetable, each.series.cursor.origin) for each in sources_of(member))
    return min((owed.first_id(timetable, origin) for timetable, origin in found if origin), default=None)


def next_slot_at(member: Member) -> datetime | None:
    if len(member.roots) == 1 and member.is_owing and (first := first_id(member)):
        root = member.roots[0]
        if not (_has_any_from(member, first) or _has_any_from(root, first)):
            return root.state.series.cursor.at  # Nothing is entered ahead, so no schedule need be read.
    return next((slot.at for slot in coming(member)), None)


def _has_any_from(member: Member, first: SlotId) -> bool:
    return member.last_day >= first.day and any(
        each >= first or member.slots[each].gaps
        for day, ids in member.by_day.items()
        if day >= first.day
        for each in ids
    )


def advance(book: Book, until: datetime, members: Iterable[Member]) -> None:
    """Makes the slots whose time has come, and moves each cursor past them."""
    for member in members:
        series = member.state.series
        if member.is_owing and series.cursor.at and series.cursor.at <= until:
            source = source_of(member)
            due, cursor = owed.advance(source.timetable, series.cursor, until.replace(microsecond=0))
            for slot in _in_context(source, due, cursor.at):
                if slot.gaps or not has(member, slot):
                    enter(book, member, slot)
            last = max(due, key=attrgetter("id"))
            book.set_state(member, member.state._replace(series=Series(cursor, book.now, due[-1].last_at, last.day)))
            book.touched.update(down_from(member))


def move_cursor(book: Book, member: Member, cursor: Cursor) -> None:
    """Other than by making slots."""
    series = member.state.series
    if cursor == series.cursor:
        return
    if series.last_at and (previous := _slot_before(timetable_for(member.schedule, cursor.anchor, True), cursor.at)):
        # In doubt, the next slot needs more: from the last one that there was, or that its schedule would have had.
        series = series._replace(last_at=min(series.last_at, previous.at))
    book.set_state(member, member.state._replace(series=series._replace(cursor=cursor, moved_at=book.now)))
    book.touched.update(down_from(member))


def note_next_slot(book: Book, member: Member) -> None:
    """After an edit: a slot whose next has yet to come is the series' latest until one really does."""
    last_day, times = member.state.series.last_day or date.min, sorted(each.at for each in member.slots.values())
    for own in list(member.slots.values()):
        is_open_ended = own.slot.next_at > book.now if own.slot.next_at else own.day >= last_day
        if is_open_ended and own.slot.series == member.key and (member.key, own.id) in book.live:
            made = times[bisect_right(times, own.last_at) :][:1]
            next_at = min(
                [*made, *(each.at for each in itertools.islice(coming(member, own.last_at), 1))], default=None
            )
            change_slot(book, member, own.slot._replace(next_at=next_at))


def down_from(member: Member) -> list[Member]:
    """The job, and all that follow it."""
    return reached_from(member, attrgetter("followers"))


def all_that_share(member: Member) -> list[Member]:
    """All that share slots with it."""
    return reached_from(member, lambda each: (*each.leaders, *each.followers))


def enter(book: Book, member: Member, slot: Slot, only_since_joined: bool = False) -> None:
    """Gives the slot to the job and to all that follow it, unless they have it."""
    owing = [
        each
        for each in (down_from(member) if slot.cause not in NEVER_OWED else [member])
        if each is member or (each.is_owing and not (only_since_joined and _is_before_its_book(each, slot)))
    ]
    for piece in aligned(book, owing, slot):
        for each in owing:
            if piece.id not in each.slots:
                book.put(each, JobSlot(_latest_of(each, piece)))


def _is_before_its_book(member: Member, slot: Slot) -> bool:
    return not is_to_come(member, slot, member.state.membership.since) or slot.at <= (member.pruned_through or EPOCH)


def is_to_come(member: Member, slot: Slot, moment: datetime) -> bool:
    """By its time, or by its date where a calendar has moved it back."""
    return slot.at >= moment or (not member.schedule.period and slot.day > member.date_of(moment))


def change_slot(book: Book, member: Member, slot: Slot) -> None:
    for each in down_from(member):
        if (own := each.slots.get(slot.id)) and (own.slot.series, own.gaps) == (slot.series, slot.gaps):
            book.put(each, own._replace(slot=slot))


def withdraw(book: Book, member: Member, slot: Slot) -> None:
    """From each job that has done nothing about it."""
    for each in down_from(member):
        if (own := each.slots.get(slot.id)) and own.slot.series == slot.series and not (own.results or own.running):
            book.withdraw(each, own)


def cut(book: Book, member: Member, whole: JobSlot, first: datetime, last: datetime) -> JobSlot | None:
    """Sets apart those of its slots that lie between the two times, and returns them.

    It does so in every job that shares them, so that one id always stands for the same slots.
    """
    if not whole.gaps:
        return member.slots[whole.id] if first <= whole.at <= last else None
    if len(pieces := whole.slot.split_at(first, last)) > 1:
        for each in all_that_share(member):
            if own := each.slots.get(whole.id):
                for piece in own.slot.split_at(first, last):
                    book.put(each, own._replace(slot=piece))
    return next((member.slots[piece.id] for piece in pieces if first <= piece.at <= last), None)


def aligned(book: Book, members: Sequence[Member], slot: Slot) -> list[Slot]:
    """Where a job has some of these slots bundled in another way, both bundles are cut until their pieces match."""
    if not slot.id.is_frequent or all((own := each.slots.get(slot.id)) and own.gaps == slot.gaps for each in members):
        return [slot]
    nearby = (own for each in members for own in each.on(slot.day) if own.at <= slot.last_at and slot.at <= own.last_at)
    bundles = {(each.id, each.gaps): each for each in (slot, *(own.slot for own in nearby))}
    if len(bundles) == 1:
        return [slot]
    homes: dict[int, list[int]] = defaultdict(list)  # By part, the bundles that have it.
    for number, bundle in enumerate(bundles.values()):
        for part in bundle.parts:
            homes[part].append(number)
    # A slot that only one has also parts those around it in the other.
    stretches = enumerate(itertools.groupby(sorted(homes), homes.get))
    stretch_of = {part: number for number, (_, parts) in stretches for part in parts}.get
    for each in members:
        for whole in each.on(slot.day):
            for piece in whole.slot.split(stretch_of) if whole.gaps else ():
                cut(book, each, each.slots[piece.id], piece.at, piece.last_at)
    return slot.split(stretch_of)


def _latest_of(member: Member, slot: Slot) -> Slot:
    """For a follower of a group whose items have that slot at different times."""
    if len(member.roots) == 1 or slot.id.is_frequent or slot.cause:
        return slot
    later = (each for source in sources_of(member) for each in up_to(slot.day, source.slots(slot.at)))
    others = (each for each in later if each.id == slot.id)
    first = first_day_of(member, slot.day)
    return max([slot, *others], key=attrgetter("at"))._replace(first_day=first if first < slot.day else None)


def first_day_of(member: Member, day: date) -> date:
    """Where the period of a slot with that business date begins."""
    ends = [(source, source.day_before(day)) for source in sources_of(member)]
    # A branch that has ended, or has yet to begin, gives its total no slot.
    real = [end for source, end in ends if ends[1:] and source.has_date(end)]
    return max(real or [end for _, end in ends]) + _DAY


@lru_cache(maxsize=1024)
def _day_before(schedule: Schedule, anchor: date | None, day: date) -> date:
    """The business date of the schedule's slot before that one. With `period`, as if it had no `start`."""
    if schedule.exists and not is_frequent(schedule):
        whole = replace(schedule, start=None, end=None) if schedule.period else schedule
        timetable = timetable_for(whole, bare_date(schedule.start) or anchor, True)
        for reach in _REACHES:
            if days := [each.days[0] for each in timetable.on_dates(max(day - reach, EPOCH.date()), day - _DAY)]:
                return days[-1]
    return unit_of(schedule).start(day) - _DAY


def up_to(day: date, slots: Iterable[Slot]) -> Iterator[Slot]:
    return itertools.takewhile(lambda slot: slot.day <= day, slots)


def on_dates(member: Member, first: date, last: date) -> Iterator[Slot]:
    """The slots that today's schedule has on those business dates, whether or not they were ever owed."""
    found = []
    for source in sources_of(member):
        timetable = timetable_for(source.schedule, source.series.cursor.anchor, True)
        slots = owed.on_dates(timetable, first, last)
        found.append(_in_context(source, slots, None, is_from_cursor=False))
    return (_latest_of(member, slot) for slot in by_id(found))


def _in_context(
    source: Source, slots: Iterable[Slot], next_at: datetime | None, is_from_cursor: bool = True
) -> Iterator[Slot]:
    """With their series, neighbours and periods. `next_at` is what follows the last, if that is known."""
    schedule, last_day = source.schedule, source.series.last_day
    previous_at, previous_day = (source.series.last_at, last_day) if is_from_cursor else (None, None)
    if previous_day and str(previous_day + _DAY) < (schedule.start or ""):
        previous_day = None  # A later `start` leaves a gap.
    reaching_back = timetable_for(schedule, source.series.cursor.anchor, True)
    is_long = schedule.on_closed == "next" and not schedule.period and (period_of(schedule) or Period.DAY) > Period.DAY
    groups = (list(same) for _, same in itertools.groupby(slots, attrgetter("at")))
    for same, following in itertools.pairwise(itertools.chain(groups, [None])):
        assert same
        if previous_at is None and (previous := _slot_before(reaching_back, same[0].at)):
            previous_at = previous.at
        for slot in same:
            if previous_day is None or (last_day and previous_day < last_day < slot.day):
                previous_day = source.day_before(slot.day)
            is_after_a_gap = previous_day + _DAY < slot.day and not slot.id.is_frequent
            unmoved = is_long and datetime.combine(slot.day, slot.at.astimezone(reaching_back.zone).timetz())
            yield slot._replace(
                series=source.key,
                first_day=previous_day + _DAY if is_after_a_gap else None,
                previous_at=previous_at,
                next_at=following[0].at if following else next_at,
                # Else the slot of the month before would stand in for it.
                put_off_from=unmoved if unmoved and unmoved < slot.at else None,
            )
            previous_day = slot.day
        previous_at = same[-1].last_at


@lru_cache(maxsize=256)  # Many jobs begin together on one schedule.
def _slot_before(timetable: Timetable, at: datetime | None) -> Slot | None:
    placed = at and timetable.schedule.exists and timetable.latest(at - TICK)
    return owed.slots_of(timetable, placed)[-1] if placed else None


def next_run_time(member: Member) -> datetime | None:
    """When the job is due: its first slot that a runner could try, or else the first that it will be given."""
    first, having = member.state.set_for or next_slot_at(member), member.by_outcome
    due = [each.slot.at for each in having[Outcome.DUE].values()] if having[Outcome.DUE] else []
    if member.job.wait_for:
        due += [each.at for each in having[Outcome.WAITING].values() if each.answer is not None]
    if having[Outcome.FAILED] or having[Outcome.SKIPPED]:
        due += [each.at for each in member.having(Outcome.FAILED, Outcome.SKIPPED) if each.comes_due_again]
    return min(filter(None, [first, *due])) if due else first
