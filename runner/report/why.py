"""Why a job did or did not run for a date or time, from the book."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from .. import keeper, statuses
from ..book import needs, series, wording
from ..book.finding import When, find, reach_of
from ..book.model import KEPT, JobSlot, count_slots
from ..causes import Causes
from ..clock import TICK, show, span_of, start_of_minute
from ..run import Run
from ..schedule import owed
from ..schedule.timetable import Timetable
from ..schedule.wallclock import fixed_instant
from ..session import Session
from ..slot import NEVER_OWED, Cause, Outcome, Slot, SlotId
from ..store import books, history, runs
from ..store.jobs import JobRecord
from ..text import count, show_duration
from .lookup import find_jobs

_RUNS_OF_A_DAY = 2000
# Of a day with several slots, the one that is told in full.
_BY_INTEREST = (Outcome.FAILED, Outcome.MISSED, Outcome.STALE, Outcome.WAITING, Outcome.RUNNING)


@dataclass(frozen=True)
class Answer:
    job: str
    reason: str  # ran, failed, cancelled, running, skipped, waived, covered, paused, closed, held, no_runner, …
    slot: datetime | None
    run_id: int | None
    sentence: str
    timezone: str
    outcome: str | None = None  # The slot's, where the book has it.
    history: Sequence[str] = ()  # Its runs and decisions, in order.


def why(session: Session, name: str, when: When | None) -> list[Answer]:
    """One for each item of a group."""
    return [
        _Inquiry(session, record).about(when)
        if record.job
        else Answer(record.name, "invalid", None, None, f"{record.name} is INVALID: {record.fault}.", "UTC")
        for record in find_jobs(session, [name])
    ]


class _Inquiry:
    def __init__(self, session: Session, record: JobRecord) -> None:
        self._session, self._db, self._record = session, session.db, record
        self._book, self._member = keeper.view_of(session, record)
        self._now, self._job, self._timetable = self._book.now, self._member.job, series.timetable_of(self._member)
        schedule = self._job.schedule
        self._zone_name = schedule.timezone
        has_closed_days = schedule.calendar and not schedule.workday
        self._unmoved = (
            Timetable(replace(schedule, calendar=None), series.source_of(self._member).series.cursor.anchor)
            if has_closed_days
            else None
        )

    def about(self, when: When | None) -> Answer:
        when = when or self._latest()
        if isinstance(when, datetime) and when.tzinfo is None:
            when = fixed_instant(when, self._timetable.zone)  # As a slot at that time on the clock would be.
        first, last = span_of(when, self._timetable.zone)
        keeper.load_range(self._session, self._book, self._member, first, last)
        if isinstance(when, datetime):
            first, last = start_of_minute(first), start_of_minute(first) + timedelta(minutes=1) - TICK
            if moved := self._moved_by_an_edit(first, last):
                return moved
        if found := find(self._book, self._member, when, when) or find(self._book, self._member, first, last):
            return self._about_slots(found)
        if self._job.schedule.period and not isinstance(when, datetime):
            later = find(self._book, self._member, when, when + reach_of(self._member))
            if holding := [each for each in later if each.first_day <= when]:
                return self._about_slot(holding[0])
        marks = history.marks_between(self._db, self._record.key, first, last, _RUNS_OF_A_DAY)
        if marks and (extra := runs.get(self._db, marks[0].run_id)):
            return self._answer(_reason_of(extra.run), extra.run.scheduled_at, self._ran(extra.run), extra.run_id)
        if (set_for := self._member.state.set_for) and first <= set_for <= last:
            return self._about_slot(JobSlot(Slot(SlotId(self._member.date_of(set_for)), set_for)))
        return self._no_slot(first, last)

    def _latest(self) -> datetime:
        key = self._record.key
        times = [slot.at for each in (self._timetable, self._unmoved) if each and (slot := each.latest(self._now))]
        if day := books.last_day_before(self._db, key, date.max):
            books.extend(self._db, self._book, [self._member], day)
        times += [own.last_at for own in self._member.slots.values() if own.last_at <= self._now]
        newest = history.latest_marks(self._db, key, 1)
        return max(times, default=newest[0].scheduled_at if newest else self._now)

    def _moved_by_an_edit(self, first: datetime, last: datetime) -> Answer | None:
        """Today's schedule has a slot at that time, and the book has it at another."""
        slot = self._timetable.first_after(first - TICK)
        if not slot or slot.at > last:
            return None
        wanted = owed.slots_of(self._timetable, slot)[-1].id
        own = self._member.slots.get(wanted)
        if own is None or own.at == slot.at:
            return None
        answer = self._about_slot(own)
        note = f" An edit has since moved that slot to {self._show(slot.at)}, where it does not come due again."
        return replace(answer, sentence=answer.sentence + note)

    def _about_slots(self, found: list[JobSlot]) -> Answer:
        past = [own for own in found if own.at <= self._now]
        of_interest = next((same for outcome in _BY_INTEREST if (same := _having(past, outcome))), past or found[:1])
        own = of_interest[-1]
        is_past = own.at <= self._now
        answer = self._about_slot(own.singles()[-1 if is_past else 0])
        if found[0].at == found[-1].last_at:
            return answer
        totals = [f"{self._count_past(same):,} {outcome}" for outcome in Outcome if (same := _having(past, outcome))]
        if coming := count_slots(found) - self._count_past(past):
            totals.append(f"{coming:,} to come")
        summary = f"That day has {count(count_slots(found), 'slot')}: {', '.join(totals)}."
        return replace(answer, sentence=f"{answer.sentence} {summary}")

    def _count_past(self, slots: list[JobSlot]) -> int:
        return sum(part.size for own in slots if (part := own.slot.between(own.at, self._now)))

    def _about_slot(self, own: JobSlot) -> Answer:
        reason, text = self._explain(own)
        period = wording.period(self._member, own.slot)
        is_moved = not period and own.day != self._member.date_of(own.at)
        closed = self._closed(own.day) if is_moved and self._unmoved else None
        if period and not text.startswith("of "):
            text = f"of {period} (business date {own.day}) {text}"
        if closed and own.cause is not Cause.SET_BY_HAND:
            text = f"{text.rstrip('.')}. {closed}, so the slot moves to {self._show(own.at)}"
            reason = "closed" if own.outcome is Outcome.DUE else reason
        is_entered = own.cause not in NEVER_OWED and (own.outcome is not Outcome.DUE or own.at <= self._now)
        answer = self._answer(reason, own.at, text, own.run_id)
        return replace(answer, outcome=own.outcome if is_entered else None, history=wording.history(self._member, own))

    def _explain(self, own: JobSlot) -> tuple[str, str]:
        """A word for programs, and words for people that follow the job's name."""
        at = self._show(own.at)
        if own.cause in NEVER_OWED and not own.running:
            is_pruned = own.cause is Cause.PRUNED
            return (
                "pruned" if is_pruned else "not_owed",
                f"{'has no run for' if is_pruned else 'did not run at'} {at}: {own.reason}",
            )
        match own.outcome:
            case Outcome.DUE if own.at > self._now:
                obstacle = Causes(self._db, self._record, self._member).obstacle_now()
                unless = f", and will not run then unless this changes: {obstacle[1]}" if obstacle else ""
                if not obstacle and any(need.slot.outcome.is_open for need in needs.trail(self._member, own)):
                    unless = f". As things stand, it then {wording.why_pending(self._member, own, self._now)}"
                return "not_yet", f"is not due until {at}{f' ({own.reason})' if own.reason else ''}{unless}"
            case Outcome.WAITING:
                slot = wording.describe(self._member, own)
                return "waiting", f"of {slot} {wording.why_pending(self._member, own, self._now)}"
            case Outcome.DUE:
                cause, words = Causes(self._db, self._record, self._member).of(own.at, is_still_due=True)
                return cause, f"did not run at {at}: {words}; it is still due"
            case Outcome.MISSED:
                verb = "did not run" if own.at <= self._now else "will not run"
                return (
                    own.cause or "missed",
                    f"{verb} at {at}: {own.reason}. {wording.how_to_settle(self._member, [own])}",
                )
            case Outcome.STALE:
                return "stale", f"is STALE for {at}: {own.reason}. {wording.how_to_settle(self._member, [own])}"
            case Outcome.OK if own.result and not own.result.run_id:
                verb = "keeps its earlier result" if own.result.trigger == KEPT else "was done"
                return "done", f"{verb} for {at} by {own.by}{f': {own.reason}' if own.reason else ''}"
            case Outcome.WAIVED:
                return "waived", f"was waived for {at} by {own.by}: {own.reason}"
            case Outcome.COVERED:
                return own.cause or "covered", f"has no OK run for {at}, and needs none: {own.reason}"
        record = runs.get(self._db, own.run_id) if own.run_id else None
        if record is None or (own.outcome is Outcome.SKIPPED and record.run.status != statuses.SKIPPED):
            if own.outcome is Outcome.OK:
                return "ran", f"ran for {at} (run {own.run_id}, by {own.by}); `keep` has pruned that run"
            return own.outcome.lower(), f"was {own.outcome.lower()} for {at} by {own.by}: {own.reason}"
        text = self._ran(record.run)
        if record.retry_of:
            text = f"{text.rstrip('.')}; it went on from run {record.retry_of}"
        if own.outcome is Outcome.FAILED:
            text = f"{text.rstrip('.')}. {wording.how_to_settle(self._member, [own])}"
        return _reason_of(record.run), text

    def _ran(self, run: Run) -> str:
        reason = _reason_of(run)
        verb = {"running": "is running", "skipped": "was skipped", "cancelled": "was cancelled"}.get(reason, reason)
        how = "" if run.trigger == "schedule" else f", {run.trigger} by {run.run_by}"
        took = "" if run.seconds is None else f", took {show_duration(run.seconds)}"
        text = f"{verb} for {self._show(run.scheduled_at)} (run {run.run_id}{how}, {run.status}, "
        text += f"started {self._show(run.started_at)}{took}){': ' if run.message else ''}{run.message}"
        if run.missed_slots and run.status != statuses.SKIPPED:
            text += f"; {count(run.missed_slots, 'earlier slot')} had been missed"
        return text

    def _closed(self, day: date) -> str | None:
        calendar, cause = self._job.schedule.calendar, self._timetable.days and self._timetable.days.why_closed(day)
        return (
            f"{day} is a closed day{f' in calendar {calendar.name!r}' if calendar else ''} ({cause})" if cause else None
        )

    def _no_slot(self, first: datetime, last: datetime) -> Answer:
        timetable, day = self._timetable, self._member.date_of(first)
        occurrence, closed = self._unmoved and self._unmoved.first_after(first - TICK), self._closed(day)
        if closed and occurrence and occurrence.at <= last:
            moved = timetable.slot_of(occurrence.origins[0]) if timetable.place(day) else None
            fate = f"the slot moves to {self._show(moved.at)}" if moved else "the slot is skipped"
            return self._answer(
                "closed", occurrence.at, f"does not run at {self._show(occurrence.at)}: {closed}, so {fate}"
            )
        asked = str(day) if last - first > timedelta(minutes=1) else self._show(first)
        neighbours = {"the one before is": timetable.latest(first), "the next is": timetable.first_after(last)}
        text = f"did not run: {asked} is not a slot of its schedule ({self._record.schedule_text})"
        text += f"; {closed}" if closed else ""
        text += "".join(f"; {label} {self._show(slot.at)}" for label, slot in neighbours.items() if slot)
        return self._answer("closed" if closed and self._job.schedule.workday else "not_a_slot", None, text)

    def _answer(self, reason: str, slot: datetime | None, text: str, run_id: int | None = None) -> Answer:
        return Answer(self._job.name, reason, slot, run_id, f"{self._job.name} {text.rstrip('.')}.", self._zone_name)

    def _show(self, moment: datetime | None) -> str:
        return show(moment, self._zone_name)


def _having(slots: list[JobSlot], outcome: Outcome) -> list[JobSlot]:
    return [own for own in slots if own.outcome is outcome]


def _reason_of(run: Run) -> str:
    return "ran" if run.status == statuses.OK else "failed" if run.failed else run.status.lower()
