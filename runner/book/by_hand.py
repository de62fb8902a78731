"""What an operator does to the book without running anything."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from ..clock import TICK, show, start_of_day
from ..schedule.cursor import Cursor, past
from ..schedule.period import Period
from ..slot import Cause, Entry, Outcome, count_slots
from .finding import unaccounted
from .ledger import Ledger

_NEVER_RUN = (Outcome.DUE, Outcome.WAITING, Outcome.MISSED, Outcome.COVERED)


def set_next_run(ledger: Ledger, typed: date | datetime) -> None:
    """`next_run_time` was set in SQL."""
    moment = typed if isinstance(typed, datetime) else _time_on(ledger, typed)
    ledger.enter_due()
    was_set_for, cursor = ledger.record.set_for, ledger.record.cursor
    due = ledger.having(Outcome.DUE)
    is_slot = ledger.timetable.has_slot_at(moment)
    for entry in due:
        if entry.at == was_set_for and not is_slot:  # It stood for the time before, and so for this one.
            ledger.put(replace(entry, at=moment))
    ledger.record = replace(ledger.record, set_for=moment)
    if is_slot and (cursor.at is None or moment < cursor.at):
        _wind_back(ledger, moment)
    if ledger.record.set_for:
        ledger.apply_set_time(ledger.having(Outcome.DUE))


def skip_missed(ledger: Ledger, by: str) -> int:
    """Starts afresh from now. Returns how many slots that skips."""
    ledger.record = replace(ledger.record, set_for=None)
    if (ledger.record.cursor_moved_at or ledger.now) > ledger.now:  # The clock had jumped ahead.
        _restart_after(ledger, ledger.now)
    ledger.enter_due()
    skipped = [entry for entry in ledger.having(Outcome.DUE) if entry.came_due_at]
    for entry in skipped:
        reason = "it was dropped by `resume --skip-missed`"
        ledger.put(replace(entry, outcome=Outcome.SKIPPED, by=by, cause=None, reason=reason))
    return count_slots(skipped)


def waive(ledger: Ledger, entries: Sequence[Entry], by: str, reason: str) -> None:
    for entry in entries:
        ledger.put(replace(entry, outcome=Outcome.WAIVED, by=by, cause=None, reason=reason))


def _time_on(ledger: Ledger, day: date) -> datetime:
    """Midnight would run a job with `at` a second time on a day that has its own slot."""
    midnight = start_of_day(day, ledger.timetable.zone)
    slot = ledger.timetable.first_after(midnight - TICK) if ledger.job.schedule.at else None
    return slot.at if slot and ledger.date_of(slot.at) == day else midnight


def _wind_back(ledger: Ledger, moment: datetime) -> None:
    """That slot and those after it are due again, unless they have run."""
    _restart_after(ledger, moment - TICK)
    asked_for = next(ledger.from_cursor())
    for entry in ledger.on_dates(Period.MONTH.start(asked_for.day) - timedelta(days=7), date.max):
        if entry.id == asked_for.id and entry.cause is Cause.SET_BY_HAND:
            entry = replace(entry, at=moment, outcome=Outcome.MISSED)
        is_passed_over = entry.outcome is Outcome.MISSED and not entry.is_left_to_a_person
        if is_passed_over and (again := entry.between(moment, max(moment, entry.last_at))):
            ledger.put(replace(again, outcome=Outcome.DUE, cause=None, reason=None))
    for entry in ledger.enter_due():
        ledger.withdraw(entry)
        if unknown := unaccounted(ledger, entry):
            ledger.put(unknown)
    if moment <= ledger.now and not any(each.outcome is Outcome.DUE for each in ledger.at_instant(moment)):
        shown = show(moment, ledger.job.schedule.timezone)
        ledger.notes.append(f"the slot that next_run_time was set to, {shown}, has run already")


def _restart_after(ledger: Ledger, moment: datetime) -> None:
    """Slots that came due only because the clock had jumped ahead are forgotten, unless they ran."""
    ledger.redefine(ledger.job, past(ledger.timetable, Cursor(anchor=ledger.record.cursor.anchor), moment))
    for entry in ledger.having(*_NEVER_RUN):
        if entry.came_due_at and entry.last_at > ledger.now and not entry.is_left_to_a_person:
            ledger.withdraw(entry)
            if real := entry.between(entry.at, ledger.now):
                ledger.put(real)
