"""What a new schedule does to a job's slots.

A date that both schedules have runs once. A new day never starts work twice and never drops it in silence: where it
would, the slot is entered in doubt, for a person to decide.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from ..clock import TICK, show, start_of_day, start_of_minute, zone
from ..model import Schedule
from ..schedule.cursor import after_date, after_edit, past, restart
from ..schedule.identity import has_same_occurrences
from ..schedule.period import Period, business_date, period_of
from ..slot import IN_DOUBT, NEVER_OWED, Cause, Outcome, Slot, SlotId
from . import series
from .model import Book, JobSlot, Member, Result, Series
from .series import Source, up_to

_DAY = timedelta(days=1)
_FURTHEST_SHIFT = timedelta(days=14)  # By a new time of day, zone and calendar together.
_ENTERED_BY_EDITS = (Cause.TOO_SOON, Cause.DROPPED, Cause.OLD_TIME)
_SLOTS_FOR_A_GAP = 30  # Enough months to include a February.


class Before(NamedTuple):
    """What a job was going to be given, had there been no edit."""

    schedule: Schedule
    sources: Sequence[Source]
    known: frozenset[SlotId]
    roots: Sequence[Member]
    leaders: Sequence[Member]
    was_owing: bool

    @staticmethod
    def of(member: Member) -> "Before":
        known = frozenset(each for holder in (member, *member.roots[:1]) for each in holder.slots)
        sources = series.sources_of(member)
        # A follower that was away has gone along with its leader's edits.
        schedule = sources[0].schedule if member.switches.is_removed else member.schedule
        return Before(schedule, sources, known, member.roots, member.leaders, member.is_owing)

    def coming(self) -> Iterator[Slot]:
        return (slot for slot in series.scheduled(self.sources) if slot.id not in self.known)


def period_for(old: Schedule, new: Schedule) -> Period | None:
    """The shorter of the two. None if either is frequent, or there is no new one."""
    periods = [period_of(new), period_of(old) if old.exists else Period.YEAR]
    return min(filter(None, periods)) if all(periods) else None


def edit_series(book: Book, member: Member, before: Before) -> None:
    """For a job that has its own schedule, and had one."""
    old, new, was = before.schedule, member.schedule, member.state.series.cursor
    cursor = after_edit(old, new, was, book.now)
    is_same_month = new.workday and has_same_occurrences(old, new) and cursor.origin == was.origin
    ahead = member.slots.get(SlotId(member.date_of(was.at))) if was.at else None
    if is_same_month and cursor.at and ahead and (ahead.results or not ahead.is_in_doubt):  # A doubt is raised anew.
        cursor = past(series.timetable_for(new, cursor.anchor), cursor, cursor.at)  # It is entered ahead, by any date.
    elif old.calendar and old.on_closed == "previous" and new.exists and not new.workday:
        # A day that it had moved to before the schedule began was never entered. If that now lies ahead, it is owed.
        fresh = restart(new, start_of_minute(book.now), cursor.anchor)
        first = next(Source(member.key, new, Series(fresh)).slots(), None)
        is_unentered = first and first.day > (member.state.series.last_day or date.min)
        cursor = fresh if is_unentered and fresh.at and fresh.at <= (cursor.at or fresh.at) else cursor
    series.move_cursor(book, member, cursor)
    if old != new:  # Even if the cursor stays, a clock that turns out wrong has to take the new schedule back.
        book.set_state(member, member.state._replace(series=member.state.series._replace(moved_at=book.now)))
    if old.once and new.once and old != new:
        _move_one_off(book, member, business_date(old, date.fromisoformat(old.once[:10])))


def go_on_by_date(book: Book, member: Member, before: Before) -> None:
    """With `period` before and after. The next period begins where the last one ended, so nothing is in doubt."""
    source, new, sharing = series.source_of(member), member.schedule, series.down_from(member)
    cursor = source.series.cursor
    last_day = max(filter(None, (each.series.last_day for each in before.sources)), default=None)
    ends = [last_day] if last_day else _day_before_first(series.scheduled(before.sources))
    has_begun = source.series.last_at or any(own.at <= book.now for each in sharing for own in each.slots.values())
    if not has_begun or (source.series.last_at and not last_day):
        # It is new, or has only just gained `period`. So it also owes what a new job would.
        fresh = source._replace(series=Series(restart(new, start_of_minute(book.now), cursor.anchor)))
        ends += _day_before_first(fresh.slots())
    if (last_day := min(ends, default=None)) is None:
        return
    # What was settled ahead keeps its period. If the new schedule has no such one, the old one goes on until then.
    going_on = source._replace(series=Series(after_date(new, last_day, cursor.anchor), last_day=last_day))
    later = (own for each in sharing for own in each.between(last_day + _DAY, date.max) if _is_ahead(member, each, own))
    ahead = sorted((own for own in later if own.results or own.running), key=lambda own: own.day)
    periods = {(each.first_day, each.day) for each in up_to(ahead[-1].day, going_on.slots())} if ahead else set()
    if misfits := [own for own in ahead if (own.slot.first_day, own.day) not in periods]:
        for slot in list(up_to(misfits[-1].day, before.coming())):
            series.enter(book, member, slot._replace(series=member.key))
        last_day = max([last_day, *(own.day for own in member.between(last_day, misfits[-1].day))])
        book.notes[member.key].append(
            f"{misfits[-1].day} is {misfits[-1].outcome} already, so the old schedule holds until then"
        )
    book.set_state(member, member.state._replace(series=source.series._replace(last_day=last_day)))
    series.move_cursor(book, member, after_date(new, last_day, cursor.anchor))


def _is_ahead(member: Member, holder: Member, own: JobSlot) -> bool:
    """Of the member's series. A total also has the slots of other branches, and a job those from before `period`."""
    return not own.came_due_at or (holder.roots == [member] and own.at > (member.state.series.last_at or own.at))


def _day_before_first(slots: Iterable[Slot]) -> list[date]:
    """The day before the first one's period begins. Empty if there are no slots."""
    return [(slot.first_day or slot.day) - _DAY for slot in itertools.islice(slots, 1)]


def go_on_from_its_slots(book: Book, member: Member) -> None:
    """Without `period`. A slot's days begin after those of the slot before it, whichever edit made either."""
    if member.is_frequent or (first := next(series.source_of(member).slots(), None)) is None:
        return
    owed = [own for own in member.between(date.min, date.max) if own.slot.cause not in NEVER_OWED]
    for earlier, own in itertools.pairwise(owed):
        if own.slot.series == member.key and own.slot.cause in _ENTERED_BY_EDITS and not (own.results or own.running):
            begins = earlier.day + _DAY
            series.change_slot(book, member, own.slot._replace(first_day=begins if begins < own.day else None))
    spanning = (own for own in owed if own.first_day <= first.day < own.day and not own.is_in_doubt and own.results)
    ends = [first.day - _DAY] if any(spanning) else [own.day for own in owed if own.day < first.day]
    last_day = max(ends, default=None)
    book.set_state(member, member.state._replace(series=member.state.series._replace(last_day=last_day)))


def _move_one_off(book: Book, member: Member, old_day: date) -> None:
    """One that has not been done is put off, and is no longer owed for its old time."""
    if (new := next(series.source_of(member).slots(), None)) is None:
        return
    for own in [each for each in member.slots.values() if each.slot.series == member.key]:
        may_have_run = own.outcome in (Outcome.OK, Outcome.RUNNING) or own.cause is Cause.RESTORED
        if may_have_run and own.id != new.id:
            if Period.MONTH.start(own.day) != Period.MONTH.start(new.day):
                book.notes[member.key].append(f"it has run for {own.day} already, and will run again")
            elif new.id not in member.slots:
                _enter_in_doubt(book, member, new, Cause.TOO_SOON, f"it has run for {own.day} already")
        elif own.day == old_day and not (may_have_run or own.outcome.is_settled or own.cause is Cause.TOO_SOON):
            moved = new._replace(put_off_from=min(own.slot.put_off_from or own.at, new.at))
            series.withdraw(book, member, own.slot)
            if own.results and own.id == new.id:
                series.change_slot(book, member, moved)
                book.record(member, member.slots[own.id], Result(Outcome.DUE, book.now, reason="it was put off"))
            elif own.results:
                book.record(member, own, Result(Outcome.WAIVED, book.now, own.by, f"it was moved to {new.day}"))
            series.enter(book, member, moved)


def protect(book: Book, member: Member, before: Before, has_same_series: bool) -> None:
    """After the job's series, and those that it follows, have been edited.

    A follower that stays with its leader has been given the leader's doubts. Only slots that it had from elsewhere can
    give it one of its own.
    """
    period, has_same_leaders = period_for(before.schedule, member.schedule), has_same_series and bool(member.leaders)
    edit = _Edit(book, member, before, period or Period.DAY, has_same_leaders)
    edit.withdraw_what_is_mended()
    had_period, has_period = bool(before.schedule.period), bool(member.schedule.period)
    gains_period = has_period and not had_period and not has_same_leaders
    loses_period = had_period and not has_period and not has_same_leaders
    if gains_period:
        edit.ask_about_dates_used()
    if had_period and not has_period:
        edit.keep_needs_of_whole_periods()
    if period is None:
        if gains_period:
            edit.ask_about_periods_passed()
        elif loses_period:
            edit.drop_what_was_next()
        return
    if had_period and has_period and member.leaders:
        if not has_same_leaders:
            edit.join_periods_up()
        return
    if loses_period:
        edit.hold_back_what_is_too_soon()
        edit.drop_what_was_next()
        return
    stays_one_off = bool(before.schedule.once and member.schedule.once and member.slots)
    is_one_off_moved = stays_one_off and any(series.source_of(member).slots())  # Else its new time has passed.
    if not (has_same_leaders or is_one_off_moved):
        edit.keep_old_times(has_same_series)
    if had_period or not has_period:
        edit.hold_back_what_is_too_soon()
    if gains_period:
        edit.ask_about_periods_passed()
    elif not (has_same_leaders or is_one_off_moved):
        edit.enter_what_is_dropped()


class _Edit:
    def __init__(self, book: Book, member: Member, before: Before, period: Period, has_same_leaders: bool) -> None:
        self._book, self._member, self._before, self._period = book, member, before, period
        self._has_same_leaders = has_same_leaders
        self._old, self._new = before.schedule, member.schedule
        self._minute, self._notes = start_of_minute(book.now), book.notes[member.key]
        old_today = book.now.astimezone(series.timetable_for(self._old).zone).date()
        self._todays = old_today, member.date_of(book.now)
        self._next_owed = next(before.coming(), None)

    def withdraw_what_is_mended(self) -> None:
        for own in self._known():
            if own.slot.series == self._member.key and own.slot.cause in IN_DOUBT and not (own.results or own.running):
                if own.slot.cause is Cause.TOO_SOON:
                    is_mended = own.at > self._book.now and not any(
                        self._new.period or not own.id.part for _ in self._new_slots(own.day, own.day)
                    )
                else:
                    is_mended = self._has_slot_left(own.day)
                if is_mended:
                    series.withdraw(self._book, self._member, own.slot)
                    self._notes.append(f"{own.day} is no longer MISSED")

    def keep_old_times(self, has_same_series: bool) -> None:
        for slot in up_to(max(self._todays) + _FURTHEST_SHIFT, self._scheduled()):
            if (own := self._member.slots.get(slot.id)) and own.at != slot.at and own.outcome is not Outcome.DUE:
                if SlotId(slot.day, 1) in self._member.slots:
                    continue
                self._notes.append(f"{slot.day} is {own.outcome} already, so it does not come due again")
        if has_same_series and has_same_occurrences(self._old, self._new) and self._old.at == self._new.at:
            return  # What a calendar moves into the past is simply due.
        for slot in itertools.takewhile(lambda each: each.at < self._book.now + _FURTHEST_SHIFT, self._before.coming()):
            has_passed = any(moved.at < self._minute for moved in self._new_slots(slot.day, slot.day)[:1])
            if has_passed and slot.id not in self._member.slots:
                old_time = show(slot.at, self._old.timezone)
                reason = f"its new time had passed, so this once it keeps its old one, {old_time}"
                kept = slot._replace(series=self._member.key, cause=Cause.OLD_TIME, reason=reason)
                series.enter(self._book, self._member, kept)
                self._notes.append(f"{slot.day}: {reason}")

    def hold_back_what_is_too_soon(self) -> None:
        known = self._known()
        if self._has_same_leaders:
            known = [own for own in known if not any(own.id in root.slots for root in self._member.roots)]
        for slot in self._scheduled() if known else ():
            reason = slot.id not in self._member.slots and self._why_too_soon(slot, known)
            if reason and not any(each.day == slot.day for each in up_to(slot.day, self._before.coming())):
                reason = f"too soon after an edit, since {reason}"
                _enter_in_doubt(self._book, self._member, slot, Cause.TOO_SOON, reason)
            if slot.day > self._period.end(known[-1].day):
                return

    def ask_about_dates_used(self) -> None:
        """For a job that gains `period`. Only a person knows what its earlier runs were for."""
        member = self._member
        used = (own for own in member.slots.values() if own.at <= self._book.now or own.had_ok or own.running)
        last = max((own.day for own in used), default=None)
        for slot in list(up_to(last, self._scheduled())) if last else ():
            second = slot._replace(id=SlotId(slot.day, int(slot.id in member.slots)))
            reason = f"the job has gained `period`, and had a slot for {last}; it is not known what that one was for"
            _enter_in_doubt(self._book, member, second, Cause.TOO_SOON, reason)

    def ask_about_periods_passed(self) -> None:
        """For a job that gains `period`: those whose new time came between its last slot and the edit."""
        member, owed_next = self._member, self._next_owed
        if owed_next is None:
            return
        times = (own.last_at for own in member.slots.values() if own.last_at <= self._book.now)
        since = max(filter(None, [member.state.added_at, self._before.sources[0].series.last_at, *times]))
        first, last = (
            member.business_date_at(each) for each in (since - _FURTHEST_SHIFT, self._minute + _FURTHEST_SHIFT)
        )
        passed = [
            slot
            for slot in self._new_slots(first, last)
            if since < slot.at < self._minute
            if slot.id not in member.slots or slot.day < member.date_of(slot.at) == owed_next.day
        ]
        if passed:
            slot, begins = passed[-1], passed[0].first_day or passed[0].day
            slot = slot._replace(
                id=SlotId(slot.day, int(slot.id in member.slots)), first_day=begins if begins < slot.day else None
            )
            reason = "dropped by an edit, which gave the job `period` after the new time for it had passed"
            _enter_in_doubt(self._book, member, slot, Cause.DROPPED, reason)

    def join_periods_up(self) -> None:
        """For a follower, which cannot choose where its leader's periods begin. A person decides about any misfit."""
        member, known = self._member, self._known()
        for slot in self._scheduled() if known else ():
            if (begins := slot.first_day or slot.day) > known[-1].day:
                break
            twin = next((own for own in known if own.first_day <= slot.day and begins <= own.day), None)
            if twin and slot.id not in member.slots:
                reason = f"its period overlaps that of {twin.day}, which the job had before it shared these slots"
                _enter_in_doubt(self._book, member, slot, Cause.TOO_SOON, reason)
        old, new = self._next_owed, next(self._scheduled(), None)
        if old and new:
            first, last = old.first_day or old.day, (new.first_day or new.day) - _DAY
            if first <= last and SlotId(last) not in member.slots:
                gap = Slot(SlotId(last), self._minute, first_day=first if first < last else None)
                reason = "dropped by an edit, since the slots that the job now shares begin after it"
                _enter_in_doubt(self._book, member, gap, Cause.DROPPED, reason)

    def keep_needs_of_whole_periods(self) -> None:
        """Its needs now go by time, and a period may have begun before the previous slot ran."""
        for slot in [each for (key, _), each in self._book.live.items() if key == self._member.key]:
            begins = start_of_day(slot.first_day or slot.day, zone(self._old.timezone)) - TICK
            series.change_slot(
                self._book, self._member, slot._replace(previous_at=min(begins, slot.previous_at or begins))
            )

    def drop_what_was_next(self) -> None:
        if (slot := self._next_owed) and not self._has_slot_left(slot.day):
            reason = "dropped by an edit, which took `period` away"
            _enter_in_doubt(self._book, self._member, slot, Cause.DROPPED, reason)

    def enter_what_is_dropped(self) -> None:
        for slot in self._dropped_day() if self._period is Period.DAY else self._dropped_periods():
            if slot.id not in self._member.slots and (not self._new.end or slot.day.isoformat() <= self._new.end):
                what = "it" if self._period is Period.DAY else f"its {self._period.name.lower()}"
                reason = f"dropped by an edit, which left no slot for {what}"
                _enter_in_doubt(self._book, self._member, slot, Cause.DROPPED, reason)

    def _why_too_soon(self, slot: Slot, known: Sequence[JobSlot]) -> str | None:
        start = self._period.start(slot.day)
        if twin := next((each for each in known if self._period.start(each.day) == start), None):
            return f"its {self._period.name.lower()} has had its slot, on {twin.day}"
        if self._new.workday and has_same_occurrences(self._old, self._new):
            return None  # Only a calendar has moved it, within its month.
        begun = [each for each in known if each.at <= self._book.now or each.results or each.cause not in IN_DOUBT]
        last = next((each for each in reversed(begun) if each.day < slot.day), None)
        days = [each.day for each in itertools.islice(self._scheduled(), _SLOTS_FOR_A_GAP if last else 0)]
        gap = min((later - earlier for earlier, later in itertools.pairwise(days)), default=timedelta(days=1))
        return f"it follows close on the slot of {last.day}" if last and slot.at - last.at < gap / 2 else None

    def _dropped_day(self) -> list[Slot]:
        owed_next = self._next_owed
        if owed_next is None or self._new_slots(owed_next.day, owed_next.day):
            return []
        last = max((each.day for each in self._known() if each.day < owed_next.day), default=None)
        first = last + timedelta(days=1) if last else self._member.date_of(self._member.state.added_at)
        is_gone = self._new.once and not any(self._scheduled())
        return [owed_next] if is_gone or self._lost_slots(first, max(*self._todays, owed_next.day)) else []

    def _dropped_periods(self) -> Iterator[Slot]:
        period, owed_next = self._period, self._next_owed
        for start in sorted({period.start(day) for day in [*self._todays, *([owed_next.day] if owed_next else [])]}):
            end = period.end(start)
            if self._member.between(start, end) or self._has_slot_left(start):
                continue
            lost = self._lost_slots(start, end)
            if owed_next and start <= owed_next.day <= end and (start <= max(self._todays) or lost):
                yield owed_next
            elif lost:
                yield lost[0]

    def _lost_slots(self, first: date, last: date) -> list[Slot]:
        """Those that a new day has put in the past."""
        like_new = self._new if self._new.every else replace(self._new, start=self._old.start)
        anchors = {each.series.cursor.anchor for each in (*self._before.sources, series.source_of(self._member))}
        if not self._old.exists or (has_same_occurrences(self._old, like_new) and len(anchors) == 1):
            return []
        found, added_at = self._new_slots(first, last), self._member.state.added_at
        return [slot for slot in found if added_at < slot.at < self._minute and not self._member.on(slot.day)]

    def _has_slot_left(self, day: date) -> bool:
        start, end = self._period.start(day), self._period.end(day)
        return not self._member.is_frequent and any(each.day >= start for each in up_to(end, self._scheduled()))

    def _scheduled(self) -> Iterator[Slot]:
        """For a job that joins a series, also those that the series has entered ahead and it is about to be given."""
        member = self._member
        ahead = [
            own.slot
            for leader in (() if self._has_same_leaders else member.leaders[:1])
            for own in leader.slots.values()
            if own.at >= self._minute
            or (series.is_to_come(member, own.slot, self._minute) and not own.outcome.is_settled)
            if own.cause not in NEVER_OWED
        ]
        ids = {slot.id for slot in ahead}
        made = (slot for slot in series.scheduled(series.sources_of(member)) if slot.id not in ids)
        return series.by_id([sorted(ahead), made]) if ahead else made

    def _new_slots(self, first: date, last: date) -> list[Slot]:
        has_days = self._new.exists and not self._member.is_frequent
        return list(series.on_dates(self._member, first, last)) if has_days else []

    def _known(self) -> list[JobSlot]:
        return [own for own in self._member.between(date.min, date.max) if not own.id.is_frequent]


def _enter_in_doubt(book: Book, member: Member, slot: Slot, cause: Cause, reason: str) -> None:
    series.enter(book, member, slot._replace(series=member.key, cause=cause, reason=reason))
