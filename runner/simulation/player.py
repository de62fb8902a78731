"""Stands in for the timer, the database, the workers and the people. The rules and the queue are the real ones.

Its steps are those of `engine.runner` and `engine.dispatch`. tests/simulation/rehearsal.py holds it to them.
"""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from .. import statuses
from ..alerts import notices
from ..alerts.slots import notices_about
from ..book import decisions, needs, runs, series, wording
from ..book.model import JobSlot, Lateness, Member, Result
from ..book.review import is_catching_up, look
from ..book.runs import Explained, Turn
from ..causes import Held, why_held, why_stuck
from ..clock import TICK, show, start_of_minute
from ..engine.claim import Passed
from ..engine.queue import DueJobs
from ..engine.triggers import Decision, Request, Scheduled
from ..model import Job
from ..run import Run
from ..settings import Settings
from ..slot import Cause, Outcome, SlotId
from ..store.books import StoredBook
from ..store.runs import RunRecord
from ..store.work import DueJob
from .agenda import Agenda
from .messages import Message, Outbox

_MINUTE = timedelta(minutes=1)
_NO_TIME = timedelta()
_HOST = "simulated"


class Suppositions(NamedTuple):
    takes: Mapping[Member, timedelta] = {}
    fails: Callable[[Member, JobSlot], bool] = lambda *_: False
    down: Sequence[tuple[datetime, datetime]] = ()


@dataclass(eq=False)
class _Runner:
    queue: DueJobs
    busy: int = 0
    answers: dict[str, datetime] = field(default_factory=dict)  # By job: the slot whose conditions hold.
    asking: list[Request] = field(default_factory=list)
    groups: set[str | None] = field(default_factory=set)  # Of the jobs that it has run.


class _Going(NamedTuple):
    ends_at: datetime
    number: int  # Of those that end together, the first to begin ends first.
    run_id: int
    record: RunRecord
    job: Job
    request: Request
    runner: _Runner
    fails: bool = False
    due_again: datetime | None = None


class _Lookout(NamedTuple):
    """For one runner's queue, which asks only after the jobs that were due at its start."""

    book: StoredBook
    agenda: Agenda
    going: Mapping[Member, _Going]
    due: Sequence[DueJob]

    def earliest_catching_up(self, first: datetime, before: datetime) -> tuple[str, int] | None:
        found = (
            (at, run.job, run.run_id)
            for each in self.going.values()
            if each.record.is_catching_up and (at := (run := each.record.run).scheduled_at) and at < before
            if at >= first or (each.due_again and each.due_again < before)
        )
        return earliest[1:] if (earliest := min(found, default=None)) else None

    def due_jobs(self) -> Sequence[DueJob]:
        return [job for job in self.due if self.agenda.due_since(self.book.members[job.key]) == job.since]

    def next_due(self, after: DueJob) -> DueJob | None:
        return after  # So the queue skips none: a try costs no query here.


class Player:
    def __init__(
        self, book: StoredBook, settings: Settings, supposed: Suppositions, running: Sequence[RunRecord] = ()
    ) -> None:
        self.outbox = Outbox()
        self.late_since: dict[tuple[Member, SlotId], str] = {}  # What each slot was doing as it became late.
        self._book, self._settings, self._supposed = book, settings, supposed
        self._numbers = itertools.count(1)
        self._going: dict[Member, _Going] = {}
        self._locks: dict[str | None, _Going] = {}
        self._endings: list[_Going] = []  # A heap.
        self._told: set[object] = {each.run_id for each in running if each.is_reported_stuck}
        self._obstacles: dict[Member, tuple[datetime, Explained]] = {}  # The last that held a job, and until when.
        self._looked_at: dict[Member, datetime] = {}  # By the first job of each chain.
        self._to_put_away: dict[Member, None] = {}
        look(book, book.now)
        self._sign(book.members.values())
        self._agenda = Agenda(book)
        for record in running:
            if member := book.members.get(record.job_key):
                runner = self._new_runner([DueJob(member.key, member.name, book.now)])
                ends_at = max(book.now, (record.claimed_at or book.now) + supposed.takes.get(member, _NO_TIME))
                fails = any(supposed.fails(member, own) for own in member.having(Outcome.RUNNING))
                request, number = runner.queue.take(), next(self._numbers)
                self._note(member, _Going(ends_at, number, record.run_id, record, member.job, request, runner, fails))

    def play(self, until: datetime) -> Iterator[tuple[Member, JobSlot]]:
        """Gives each slot once nothing more can happen to it, and the rest at the end."""
        book, earliest = self._book, self._book.now
        while True:
            is_ending_now = self._endings and self._endings[0].ends_at <= book.now
            start_at = None if is_ending_now else self._next_start(earliest)
            if not is_ending_now:
                yield from self._put_away()
            if is_ending_now or (self._endings and self._endings[0].ends_at <= min(start_at or until, until)):
                book.now = (going := heapq.heappop(self._endings)).ends_at
                earliest = max(earliest, book.now)
                self._end(going)
                self._work(going.runner)
            elif start_at and start_at <= until:
                book.now, earliest = start_at, start_at + TICK
                self._start()
            else:
                break
        look(book, until)
        yield from ((member, own) for member in book.members.values() for own in member.slots.values())

    def _next_start(self, earliest: datetime) -> datetime | None:
        """Starts with nothing to do change nothing, so they are left out."""
        times = []
        for member, (due_at, *others) in self._agenda.reached().items():
            times += [self._next_try(member) if self._agenda.due_since(member) else due_at, *others]
        if (at := min(filter(None, [*times, self._agenda.next_time()]), default=None)) is None:
            return None
        at = _next_minute(max(at, earliest))
        return self._next_start(back_at) if (back_at := self._back_at(at)) else at

    def _next_try(self, member: Member) -> datetime:
        """While a run holds it, a start matters only if it has a slot to enter or something to tell."""
        holder = self._going.get(member) or self._locks.get(member.job.lock)
        if holder is None or self._stuck(member, holder.ends_at) or self._held_up(member, holder.ends_at):
            return self._book.now
        return min(holder.ends_at, series.next_slot_at(member) or holder.ends_at)

    def _back_at(self, moment: datetime) -> datetime | None:
        return max((_next_minute(end) for begin, end in self._supposed.down if begin <= moment < end), default=None)

    def _start(self) -> None:
        now, agenda = self._book.now, self._agenda
        for member in agenda.reached().keys() & self._going.keys():
            if cause := self._stuck(member, now):
                self._told.add((going := self._going[member]).run_id)
                lines = [*notices.about_a_run(going.record.run), f"Cause: {cause}"]
                self.outbox.add(member.job, now, "stuck", "is stuck", lines)
        self._review()
        self._deliver()
        due = [DueJob(each.key, each.name, at) for each in agenda.reached() if (at := agenda.due_since(each))]
        self._work(self._new_runner(sorted(due, key=lambda job: (job.since, job.name))))

    def _new_runner(self, due: Sequence[DueJob]) -> _Runner:
        return _Runner(DueJobs(_Lookout(self._book, self._agenda, self._going, due), due))

    def _review(self) -> None:
        book = self._book
        for member in [each for each, times in self._agenda.reached().items() if _has_come(times.review_at, book.now)]:
            book.touched.add(member)
            if _has_come(until := member.switches.pause_ends_at, book.now):
                self._obstacles[member] = until or book.now, (Cause.PAUSED, "it was paused")
                member.switches = book.records[member.key].switches(book.now)._replace(pause_ends_at=None)
                self._looked_at.pop(book.linked_to(member)[0], None)
        for member in list(book.touched):
            self._look(member)
        self._agenda.save()

    def _look(self, member: Member) -> None:
        book, first = self._book, self._book.linked_to(member)[0]
        self._to_put_away[first] = None
        if self._looked_at.get(first) != book.now:
            self._looked_at[first] = book.now
            look(book, book.now, member)

    def _work(self, runner: _Runner) -> None:
        """It claims while workers are free, and exits when nothing is left."""
        queue = runner.queue
        while True:
            while queue.requests and runner.busy < self._settings.workers:
                request = queue.take()
                if passed := self._try(runner, request):
                    queue.on_tried(request, passed)
                if isinstance(passed, Held):
                    queue.on_held(request, passed)
                queue.on_due([key for key in self._agenda.save() if key != request.key])
            if runner.asking:
                queue.requests.extendleft(runner.asking)
                runner.asking.clear()
            elif runner.busy:
                return self._deliver()
            else:
                queue.on_empty()
                if not queue.requests:
                    break
        self._review()
        self._tell()
        return self._deliver(runner.groups)

    def _try(self, runner: _Runner, request: Request) -> Held | Passed | None:
        """None if it has begun a run, or asked after its conditions."""
        book, member, answered = self._book, self._book.members[request.key], runner.answers.pop(request.key, None)
        if not self._agenda.due_since(member):
            return Passed.NOT_DUE
        self._look(member)
        own_run, holder = self._going.get(member), self._locks.get(member.job.lock)
        if held := why_held(own_run and own_run.run_id, holder and holder.record):
            self._obstacles[member] = (
                book.now,
                (Cause.HELD, "it was held, since " + held.reason.replace(" is ", " was ")),
            )
            if lines := self._held_up(member, book.now):
                self._told.add((member, series.next_run_time(member)))
                self.outbox.add(member.job, book.now, "held", "is held up", lines)
            return held if _has_come(series.next_run_time(member), book.now) else Passed.NOTHING_TO_RUN
        assert isinstance(request, Scheduled)
        if not isinstance(decision := request.by_the_book(book, member), Decision):
            return decision or Passed.NOTHING_TO_RUN
        turn = decision.turn
        if runs.has_conditions(member, turn) and answered != turn.at:
            runs.await_conditions(book, member, turn, None, self._causes(member, turn))
            runner.answers[member.key] = turn.at
            runner.asking.append(request)
            runner.queue.on_asked(member.key)
        else:
            self._begin(runner, request, member, turn)
        return None

    def _stuck(self, member: Member, at: datetime) -> str | None:
        going = self._going.get(member)
        if going is None or going.run_id in self._told:
            return None
        return why_stuck(going.record, series.next_run_time(member), at)

    def _held_up(self, member: Member, at: datetime) -> list[str]:
        holder = None if member in self._going else self._locks.get(member.job.lock)
        if not (holder and (due_at := series.next_run_time(member))) or (member, due_at) in self._told:
            return []
        held = why_held(None, holder.record)
        assert held
        return notices.held_up_lines(member.job, due_at, held.reason, holder.record.claimed_at, at)

    def _causes(self, member: Member, turn: Turn) -> dict[SlotId, Explained]:
        found = {}
        for own in [*turn.passed_over, *(turn.slots if turn.is_too_late else ())]:
            until, obstacle = self._obstacles.get(member, (None, None))
            if back_at := self._back_at(own.at):
                found[own.id] = Cause.NO_RUNNER, f"no runner started until {show(back_at, member.schedule.timezone)}"
            elif until and obstacle and own.at <= until:
                found[own.id] = obstacle
        return found

    def _begin(self, runner: _Runner, request: Request, member: Member, turn: Turn) -> None:
        book, job, number, now = self._book, member.job, next(self._numbers), self._book.now
        run_id = -number  # No real run has it.
        running = Result(Outcome.RUNNING, now, None, None, None, run_id, "schedule")
        runs.begin(book, member, turn, running, self._causes(member, turn))
        if turn.is_too_late:
            return
        zone = job.schedule.timezone
        record = RunRecord(
            Run(run_id, job.name, "schedule", statuses.RUNNING, "", turn.at, 0, now, None, None, _HOST, zone),
            member.key,
            claimed_at=now,
            business_date=turn.day,
            slot_part=turn.slots[0].id.part if turn.slots else None,
            lock_name=job.lock,
            is_catching_up=is_catching_up(member, turn.at, now),
        )
        ends_at = now + self._supposed.takes.get(member, _NO_TIME)
        fails = any(self._supposed.fails(member, own) for own in turn.slots)
        runner.queue.on_due([key for key in self._agenda.save() if key != member.key])
        again = self._agenda.due_since(member)
        self._note(member, _Going(ends_at, number, run_id, record, job, request, runner, fails, again))

    def _note(self, member: Member, going: _Going) -> None:
        self._going[member] = going
        if going.record.lock_name:
            self._locks[going.record.lock_name] = going
        going.runner.busy += 1
        going.runner.queue.on_claimed(going.run_id)
        heapq.heappush(self._endings, going)

    def _end(self, going: _Going) -> None:
        book, member, runner = self._book, self._book.members[going.record.job_key], going.runner
        del self._going[member]
        self._locks.pop(going.record.lock_name, None)
        runner.busy -= 1
        runner.groups.add(member.job.group)
        runner.queue.on_ended(going, not going.fails)
        self._look(member)
        status, message = (statuses.ERROR, "supposed by --fail") if going.fails else (statuses.OK, "")
        run = replace(going.record.run, status=status, message=message, finished_at=book.now)
        ending = runs.end(book, member, run, going.record.slot is not None)
        if ending.is_news:
            words = notices.about_an_ending(member, run, ending, self._settings.page, "")
            self.outbox.add(member.job, book.now, "failed" if run.failed else "recovered", *words)
        runner.queue.on_due([key for key in self._agenda.save() if key != member.key])

    def _tell(self) -> None:
        book = self._book
        members = [each for each, times in self._agenda.reached().items() if _has_come(times.tell_at, book.now)]
        if not members:
            return
        for member in members:
            self._look(member)
            for own in (member.slots[each] for each in member.news):
                if own.lateness is Lateness.UNTOLD:
                    self.late_since[member, own.id] = self._why_pending(member, own)
        for notice in notices_about(book, "", self._settings.page, members):
            self.outbox.messages.append(Message(book.now, notice.kind, f"{notice.title}\n{notice.body}"))
        book.touched.update(members)
        self._sign(members)
        self._agenda.save()

    def _why_pending(self, member: Member, own: JobSlot) -> str:
        own_run, holder = self._going.get(member), self._locks.get(member.job.lock)
        if own.outcome is Outcome.DUE and (held := why_held(own_run and own_run.run_id, holder and holder.record)):
            return f"cannot start, since {held.reason}"
        return wording.why_pending(member, own, self._book.now, None)

    def _sign(self, members: Iterable[Member]) -> None:
        """People act as soon as they have been asked. The next start runs what that releases."""
        for member in (each for each in members if each.is_sign_off and each.may_run):
            for own in [each for whole in member.having(Outcome.WAITING, Outcome.STALE) for each in whole.singles()]:
                if own.is_told and not (self._supposed.fails(member, own) or any(needs.unsettled(member, own))):
                    decisions.done(self._book, member, own.at, own.last_at, member.job.done_by[0], None)

    def _deliver(self, done_with: Iterable[str | None] = ()) -> None:
        def is_at_work(group: str) -> bool:
            due = (each for each in self._agenda.reached() if self._agenda.due_since(each))
            return any(each.job.group == group for each in (*self._going, *due))

        self.outbox.release(lambda group: group in done_with or not is_at_work(group))

    def _put_away(self) -> Iterator[tuple[Member, JobSlot]]:
        """As the store does, it keeps only what some job of the chain has not settled, and what is still to come."""
        book, chains, self._to_put_away = self._book, self._to_put_away, {}
        for linked in map(book.linked_to, chains):
            live = {key for each in linked for key, own in each.slots.items() if (own.slot.series, key) in book.live}
            for member in linked:
                over = [own for key, own in member.slots.items() if key not in live]
                first = series.first_id(member) if over else None
                for own in over:
                    if not first or own.id < first:
                        book.unload(member, own)
                        yield member, own


def _next_minute(earliest: datetime) -> datetime:
    return start_of_minute(earliest - TICK) + _MINUTE


def _has_come(at: datetime | None, now: datetime) -> bool:
    return at is not None and at <= now
