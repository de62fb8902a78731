"""What a new schedule does to the book.

A date that both schedules have runs once. A new day never starts work twice and never drops it in silence: where it
would, the slot is entered as MISSED, for a person to decide.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from ..clock import EPOCH, TICK, show, start_of_minute
from ..model import Job
from ..schedule import owed
from ..schedule.cursor import after_edit, restart
from ..schedule.identity import has_same_beats
from ..schedule.period import Period, period_of
from ..schedule.timetable import Timetable
from ..slot import Cause, Entry, Outcome
from ..store import slots
from .following import has_month_in_common, is_still_its_leader
from .ledger import Ledger
from .wording import how_to_decide

_FURTHEST_SHIFT = timedelta(days=3)  # By a new time of day and a new zone together.
_SLOTS_FOR_A_GAP = 30  # Enough months to include a February.


def change_definition(ledger: Ledger, job: Job, anchor: date | None = None, leader: Ledger | None = None) -> None:
    """`anchor` is that of the job whose slots it shares, and `leader` is its book, if the same sync changes that."""
    had_leader, keeps_its_leader = ledger.job.follows, is_still_its_leader(ledger.job, job, leader)
    _change_schedule(ledger, job, anchor, leader if keeps_its_leader else None)
    for entry in ledger.having(Outcome.DUE, Outcome.WAITING) if had_leader and not keeps_its_leader else ():
        if entry.is_left_to_its_leader and entry.cause and entry.reason:
            _enter_as_missed(ledger, entry, entry.cause, entry.reason)


def _change_schedule(ledger: Ledger, job: Job, anchor: date | None, leader: Ledger | None) -> None:
    old, new = ledger.job.schedule, job.schedule
    has_new_anchor = anchor not in (None, ledger.record.cursor.anchor) and new.has_calendar_steps
    is_edited = old != new or has_new_anchor
    if not is_edited and new.calendar is None:  # With a calendar, the holiday data may be new.
        ledger.job = job
        return
    if is_edited:
        # A slot of this very minute is the new schedule's, since the edit came before it.
        ledger.enter_due(start_of_minute(ledger.now) - TICK)
        if job.after and old.exists:
            _note_previous_slots(ledger)
    before = ledger.copy()
    if has_new_anchor:
        ledger.redefine(job, restart(new, start_of_minute(ledger.now), anchor))
    else:
        ledger.redefine(job, after_edit(old, new, ledger.record.cursor, ledger.now))
    if not has_same_beats(old, new):
        ledger.record = replace(ledger.record, set_for=None)
    if not is_edited:
        return
    periods = [period_of(new), period_of(old) if old.exists else Period.MONTH]
    edit = _Edit(before, ledger, leader, min(period or Period.DAY for period in periods))
    edit.withdraw_what_is_mended()
    if old.once and new.once:
        edit.move_one_off()
    if all(periods):
        edit.keep_old_times()
        edit.hold_back_what_is_too_soon()
        edit.enter_what_is_dropped()


def _note_previous_slots(ledger: Ledger) -> None:
    """A slot needs what came since the one before it, which the new schedule would not know."""
    timetable = Timetable(ledger.job.schedule, ledger.record.cursor.anchor, reaches_back=True)
    for entry in [*ledger.open(), *ledger.having(Outcome.DUE, Outcome.WAITING)]:
        is_own = not entry.id.is_frequent and not entry.previous_at and timetable.has_slot_at(entry.at)
        if is_own and (previous := timetable.latest(entry.at - TICK)):
            ledger.put(replace(entry, previous_at=previous.at))


class _Edit:
    def __init__(self, before: Ledger, ledger: Ledger, leader: Ledger | None, period: Period) -> None:
        self._leader = leader
        self._before = before
        self._ledger = ledger
        self._period = period
        self._minute = start_of_minute(ledger.now)
        self._old, self._new = before.job.schedule, ledger.job.schedule
        self._timetable = Timetable(self._new, ledger.record.cursor.anchor, reaches_back=True)
        self._today = max(before.date_of(ledger.now), ledger.date_of(ledger.now))
        self._next_owed = next(before.coming(), None)
        first = min(before.date_of(ledger.now), ledger.date_of(ledger.now), *self._days_of_cursors())
        self._since = period.start(first)
        if ledger.db and (last := slots.last_before(ledger.db, ledger.record.key, self._since)):
            ledger.take_in([last])
        ledger.on_dates(self._since, date.max)

    def withdraw_what_is_mended(self) -> None:
        for entry in self._entries():
            if entry.is_left_to_its_leader and self._leader:
                is_mended = not self._leader.entry(entry.id)
            elif entry.is_left_to_a_person and entry.cause is Cause.TOO_SOON:
                is_mended = entry.at > self._ledger.now and not self._new_slots(entry.day, entry.day)
            else:
                is_mended = entry.is_left_to_a_person and self._has_slot_left(entry.day)
            if is_mended:
                self._ledger.withdraw(entry)
                self._ledger.notes.append(f"{entry.day} is no longer {entry.outcome}")

    def move_one_off(self) -> None:
        """One that has not been done is put off, and is no longer owed for its old time."""
        ledger = self._ledger
        if (new := next(ledger.from_cursor(), None)) is None:
            return
        for entry in ledger.on_dates(date.min, date.max):
            theirs = self._leader and self._leader.entry(entry.id)
            if theirs and theirs.outcome is not Outcome.WAIVED and not entry.outcome.is_settled:
                continue  # The chain has begun that slot, and so finishes it.
            if entry.outcome in (Outcome.DUE, Outcome.WAITING):
                ledger.withdraw(entry)
            elif entry.outcome.is_open and entry.id != new.id:
                ledger.put(replace(entry, outcome=Outcome.WAIVED, cause=None, reason=f"it was moved to {new.day}"))
            elif entry.outcome in (Outcome.OK, Outcome.RUNNING) and entry.id != new.id:
                if Period.MONTH.start(entry.day) != Period.MONTH.start(new.day):
                    ledger.notes.append(f"it has run for {entry.day} already, and will run again")
                elif ledger.not_entered(new):
                    self._leave_to_a_person(new, Cause.TOO_SOON, f"it has run for {entry.day} already")
        self._before = ledger.copy()  # Nothing of the old time is left for the other rules.
        self._next_owed = None

    def keep_old_times(self) -> None:
        ledger = self._ledger
        for entry in itertools.takewhile(lambda each: each.day <= self._today + _FURTHEST_SHIFT, ledger.from_cursor()):
            for known in self._entries():
                if known.id == entry.id and known.at != entry.at and known.outcome is not Outcome.DUE:
                    ledger.notes.append(f"{entry.day} is {known.outcome} already, so it does not come due again")
        if has_same_beats(self._old, self._new) and self._old.at == self._new.at:
            return  # What a calendar moves into the past is simply due.
        for entry in itertools.takewhile(lambda each: each.at < ledger.now + _FURTHEST_SHIFT, self._before.coming()):
            if any(moved.at < self._minute for moved in self._new_slots(entry.day, entry.day)[:1]):
                reason = (
                    f"its new time had passed, so this once it keeps its old one, {show(entry.at, self._old.timezone)}"
                )
                ledger.put(replace(entry, cause=Cause.OLD_TIME, reason=reason))
                ledger.notes.append(f"{entry.day}: {reason}")

    def hold_back_what_is_too_soon(self) -> None:
        if not (known := self._entries()):
            return
        horizon = self._period.end(known[-1].day)
        for entry in self._ledger.from_cursor():
            if self._ledger.not_entered(entry) and (reason := self._why_too_soon(entry, known)):
                was_owed = any(each.day == entry.day for each in _up_to(entry.day, self._before.coming()))
                if not was_owed and not self._is_only_moved(entry):
                    self._leave_to_a_person(entry, Cause.TOO_SOON, f"too soon after an edit, since {reason}")
            if entry.day > horizon:
                return

    def enter_what_is_dropped(self) -> None:
        for entry in self._dropped_day() if self._period is Period.DAY else self._dropped_periods():
            if not self._new.end or entry.day.isoformat() <= self._new.end:
                what = "it" if self._period is Period.DAY else f"its {self._period.name.lower()}"
                self._leave_to_a_person(entry, Cause.DROPPED, f"dropped by an edit, which left no slot for {what}")

    def _why_too_soon(self, entry: Entry, known: list[Entry]) -> str | None:
        start = self._period.start(entry.day)
        if twin := next((each for each in known if self._period.start(each.day) == start), None):
            return f"its {self._period.name.lower()} has had its slot, on {twin.day}"
        begun = [each for each in known if each.at <= self._ledger.now or not each.is_left_to_a_person]
        last = next((each for each in reversed(begun) if each.day < entry.day), None)
        if last and entry.at - last.at < self._shortest_gap() / 2:
            return f"it follows close on the slot of {last.day}"
        return None

    def _is_only_moved(self, entry: Entry) -> bool:
        """A calendar has put a `workday` on another date, and the month was still owed or was settled ahead."""
        if not (self._new.workday and has_same_beats(self._old, self._new)):
            return False
        owed_before = _up_to(Period.MONTH.end(entry.day), self._before.coming())
        if self._leader and not self._leader.entry(entry.id) and has_month_in_common(self._ledger, self._leader, entry):
            return True
        return not self._ledger.still_owed(entry) or any(each.day.month == entry.day.month for each in owed_before)

    def _dropped_day(self) -> list[Entry]:
        owed_next = self._next_owed
        if owed_next is None or self._new_slots(owed_next.day, owed_next.day):
            return []
        last = max((entry.day for entry in self._entries() if entry.day < owed_next.day), default=None)
        first = last + timedelta(days=1) if last else self._ledger.date_of(self._ledger.record.book_since or EPOCH)
        return [owed_next] if self._lost_slots(first, max(self._today, owed_next.day)) else []

    def _dropped_periods(self) -> Iterator[Entry]:
        period, owed_next = self._period, self._next_owed
        days = [self._before.date_of(self._ledger.now), self._ledger.date_of(self._ledger.now)]
        for start in sorted({period.start(day) for day in [*days, *([owed_next.day] if owed_next else [])]}):
            end = period.end(start)
            if any(start <= entry.day <= end for entry in self._entries()) or self._has_slot_left(start):
                continue
            lost = self._lost_slots(start, end)
            if owed_next and start <= owed_next.day <= end and (start <= self._today or lost):
                yield owed_next
            elif lost:
                yield lost[0]

    def _lost_slots(self, first: date, last: date) -> list[Entry]:
        """Those that a new day has put in the past."""
        is_same_day = has_same_beats(
            self._old, self._new if self._new.every else replace(self._new, start=self._old.start)
        )
        if is_same_day or not self._old.exists:
            return []
        added = self._ledger.record.book_since or EPOCH
        found = self._new_slots(first, last)
        return [entry for entry in found if added < entry.at < self._minute and self._ledger.not_entered(entry)]

    def _has_slot_left(self, day: date) -> bool:
        start, end = self._period.start(day), self._period.end(day)
        return not self._ledger.is_frequent and any(
            each.day >= start for each in _up_to(end, self._ledger.from_cursor())
        )

    def _shortest_gap(self) -> timedelta:
        days = [entry.day for entry in itertools.islice(self._ledger.from_cursor(), _SLOTS_FOR_A_GAP)]
        return min((later - earlier for earlier, later in itertools.pairwise(days)), default=timedelta(days=1))

    def _new_slots(self, first: date, last: date) -> list[Entry]:
        return [] if self._ledger.is_frequent else list(owed.on_dates(self._timetable, first, last))

    def _entries(self) -> list[Entry]:
        return sorted(
            (each for each in self._ledger.having(*Outcome) if not each.id.is_frequent), key=lambda each: each.id
        )

    def _days_of_cursors(self) -> list[date]:
        return [entry.day for entry in (self._next_owed, next(self._ledger.from_cursor(), None)) if entry]

    def _leave_to_a_person(self, entry: Entry, cause: Cause, reason: str) -> None:
        if self._leader and (theirs := self._leader.entry(entry.id)) and theirs.is_left_to_a_person:
            self._ledger.put(replace(entry, cause=cause, reason=reason))
        else:
            _enter_as_missed(self._ledger, entry, cause, reason)


def _enter_as_missed(ledger: Ledger, entry: Entry, cause: Cause, reason: str) -> None:
    ledger.put(entry.missed(reason, cause))
    ledger.notes.append(f"{entry.day} is MISSED: {reason}; {how_to_decide(ledger.job.name, entry)}")


def _up_to(day: date, entries: Iterator[Entry]) -> Iterator[Entry]:
    return itertools.takewhile(lambda entry: entry.day <= day, entries)
