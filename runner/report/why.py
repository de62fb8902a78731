"""Why a job did or did not run at a time, from the records."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from .. import statuses
from ..book.done import runs_for
from ..clock import TICK, show, span_of, zone
from ..model import Job
from ..run import Run
from ..schedule.identity import schedule_id
from ..schedule.timetable import Slot, Timetable
from ..schedule.wallclock import fixed_instant
from ..session import Session
from ..store import history, holds, runs, starts
from ..store.jobs import JobRecord
from ..store.runs import RunRecord
from ..text import count, show_duration
from .lookup import find_job
from .past_states import PastStates

_A_START = timedelta(seconds=90)  # Within this of a slot, a runner is on time.
_RUNS_OF_A_DAY = 2000


@dataclass(frozen=True)
class Answer:
    job: str
    reason: str  # ran, failed, cancelled, running, skipped, missed, paused, closed, held, no_runner, …
    slot: datetime | None
    run_id: int | None
    sentence: str
    timezone: str


def why(session: Session, name: str, typed: date | datetime | None) -> Answer:
    record = find_job(session, name)
    if record.job is None:
        return Answer(record.name, "invalid", None, None, f"{record.name} is INVALID: {record.fault}.", "UTC")
    return _Inquiry(session, record, record.job).about(typed)


class _Inquiry:
    def __init__(self, session: Session, record: JobRecord, job: Job) -> None:
        self._db, self._now = session.db, session.clock.now()
        self._record = record
        self._job = job
        self._zone_name = self._job.schedule.timezone
        self._cursor = record.cursor
        self._timetable = Timetable(self._job.schedule, self._cursor.anchor)
        has_closed_days = self._job.schedule.calendar and not self._job.schedule.workday
        self._unmoved = (
            Timetable(replace(self._job.schedule, calendar=None), self._cursor.anchor) if has_closed_days else None
        )

    def about(self, typed: date | datetime | None) -> Answer:
        if typed is None:
            latest = [each.latest(self._now) for each in (self._timetable, self._unmoved) if each]
            newest = history.marks_between(self._db, self._record.key, self._now - timedelta(days=3660), self._now, 1)
            last_run_for = newest[0].scheduled_at if newest else None
            typed = max((slot.at for slot in latest if slot), default=last_run_for or self._now)
        if isinstance(typed, datetime) and typed.tzinfo is None:
            typed = fixed_instant(typed, zone(self._zone_name))  # As a slot at that time on the clock would be.
        first, last = span_of(typed, zone(self._zone_name))
        if first == last:
            first = first.replace(second=0, microsecond=0)
            last = first + timedelta(minutes=1) - TICK
        marks = history.marks_between(self._db, self._record.key, first, last, _RUNS_OF_A_DAY)
        found = list(history.runs_by_id(self._db, [mark.run_id for mark in marks]).values())
        slot = self._timetable.latest(min(last, max(first, self._now)))
        if not slot or slot.at < first:
            slot = self._timetable.first_after(first - TICK)
        at = slot.at if slot and slot.at <= last else None
        if found and (at is None or any(run.trigger != "manual" for run in found)):
            return self._ran([run for run in found if at is None or run.trigger != "manual"])
        if slot and at and (moved := self._ran_before_an_edit(slot)):
            return moved
        if at is None and self._cursor.by_hand and self._cursor.at and first <= self._cursor.at <= last:
            at = self._cursor.at
        return self._did_not_run(at) if at else self._no_slot(first, last)

    def _ran(self, found: list[Run]) -> Answer:
        """Several slots match when a whole day is asked about. Then the latest failure is the one of interest."""
        latest_by_slot = {row.scheduled_at: row for row in sorted(found, key=lambda row: row.run_id)}
        failed = [row for row in latest_by_slot.values() if row.status in statuses.FAILURES]
        run = (failed or list(latest_by_slot.values()))[-1]
        reason = {statuses.OK: "ran"}.get(run.status, "failed" if run.failed else run.status.lower())
        verb = {"running": "is running", "skipped": "was skipped", "cancelled": "was cancelled"}.get(reason, reason)
        how = "" if run.trigger == "schedule" else f", {run.trigger} by {run.run_by}"
        took = "" if run.seconds is None else f", took {show_duration(run.seconds)}"
        text = f"{verb} for {self._show(run.scheduled_at)} (run {run.run_id}{how}, {run.status}, "
        text += f"started {self._show(run.started_at)}{took}){': ' if run.message else ''}{run.message}"
        earlier = [row for row in found if row.scheduled_at == run.scheduled_at and row is not run]
        if earlier:
            text += f"; before that, run {earlier[-1].run_id} for the same slot ended {earlier[-1].status}"
        if len(latest_by_slot) > 1:
            text += f"; that day it ran for {count(len(latest_by_slot), 'slot')}, of which {len(failed)} failed"
        passed_over = sum(row.missed_slots for row in latest_by_slot.values())
        if passed_over and run.status != statuses.SKIPPED:
            text += f"; {count(passed_over, 'earlier slot')} had been missed"
        return self._answer(reason, run.scheduled_at, text, run.run_id)

    def _ran_before_an_edit(self, slot: Slot) -> Answer | None:
        if not (same := runs_for(self._db, self._record.key, [slot], schedule_id(self._job.schedule))[0]):
            return None
        answer = self._ran([each.run for each in same])
        note = f" An edit has since moved that slot to {self._show(slot.at)}, where it does not run again."
        return replace(answer, sentence=answer.sentence + note)

    def _no_slot(self, first: datetime, last: datetime) -> Answer:
        timetable, calendar = self._timetable, self._job.schedule.calendar
        day = first.astimezone(timetable.zone).date()
        beat = self._unmoved and self._unmoved.first_after(first - TICK)
        cause = timetable.days and timetable.days.why_closed(day)
        closed = f"{day} is a closed day{f' in calendar {calendar.name!r}' if calendar else ''} ({cause})"
        if cause and beat and beat.at <= last:
            moved = timetable.slot_of(beat.origins[0]) if timetable.place(day) else None
            fate = f"the slot moves to {self._show(moved.at)}" if moved else "the slot is skipped"
            return self._answer("closed", beat.at, f"does not run at {self._show(beat.at)}: {closed}, so {fate}")
        asked = str(day) if last - first > timedelta(minutes=1) else self._show(first)
        neighbours = {"the one before is": timetable.latest(first), "the next is": timetable.first_after(last)}
        text = f"did not run: {asked} is not a slot of its schedule ({self._record.schedule_text})"
        text += f"; {closed}" if cause else ""
        text += "".join(f"; {label} {self._show(slot.at)}" for label, slot in neighbours.items() if slot)
        return self._answer("closed" if cause and self._job.schedule.workday else "not_a_slot", None, text)

    def _did_not_run(self, slot: datetime) -> Answer:
        states = PastStates(self._db, self._record, self._zone_name)
        if slot > self._now:
            obstacle = states.obstacle_now()
            unless = f", and will not run then unless this changes: it {obstacle[1]}" if obstacle else ""
            return self._answer("not_yet", slot, f"is not due until {self._show(slot)}{unless}")
        reason, cause = self._cause(slot, states)
        verdict = "has no run for" if reason == "pruned" else "did not run at"
        return self._answer(
            reason, slot, f"{verdict} {self._show(slot)}: {cause}{self._fate(slot) or states.skipped(slot)}"
        )

    def _cause(self, slot: datetime, states: PastStates) -> tuple[str, str]:
        is_still_due = self._cursor.at is not None and self._cursor.at <= slot
        if (pruned := self._record.pruned_through) and slot <= pruned:
            return "pruned", "`keep` has pruned the records of that time"
        is_unaccounted = not is_still_due and not self._covering_run(slot)
        if is_unaccounted and (excuse := states.not_owed(slot)):
            return "not_owed", excuse
        started = starts.first_since(self._db, slot)
        # An edit made in SQL is dated by the start that noticed it.
        obstacle = states.obstacle_at(slot) or (started and states.obstacle_at(started + _A_START))
        if obstacle := obstacle or (states.obstacle_now() if is_still_due else None):
            return obstacle[0], f"it {obstacle[1]}"
        if hold := holds.reason_at(self._db, self._record.key, slot):
            return "held", "it was held, since " + hold.replace(" is ", " was ", 1)
        if started is None or started - slot > _A_START:
            return (
                "no_runner",
                f"no runner started until {self._show(started)}" if started else "no runner has started since",
            )
        if is_unaccounted and not states.skipped(slot):
            return (
                "not_owed",
                "its cursor never stood on that slot, which came of a later edit or was used up before one",
            )
        if self._job.hosts:
            return "no_runner", f"a runner started, but not on {', '.join(self._job.hosts)}, or it was busy"
        return "missed", "a runner started, but was busy with other jobs or was stopped before its turn"

    def _fate(self, slot: datetime) -> str:
        if self._cursor.at and self._cursor.at <= slot:
            return "; it is still due"
        if run := self._covering_run(slot):
            later = self._show(run.run.scheduled_at)
            return f"; the slot was missed, and passed over by run {run.run_id} ({run.run.status}) for {later}"
        return ""

    def _covering_run(self, slot: datetime) -> RunRecord | None:
        run = runs.get(self._db, history.next_scheduled_run_id(self._db, self._record.key, slot) or 0)
        return run if run and (since := run.due_since) and since <= slot else None

    def _answer(self, reason: str, slot: datetime | None, text: str, run_id: int | None = None) -> Answer:
        return Answer(self._job.name, reason, slot, run_id, f"{self._job.name} {text.rstrip('.')}.", self._zone_name)

    def _show(self, moment: datetime | None) -> str:
        return show(moment, self._zone_name)
