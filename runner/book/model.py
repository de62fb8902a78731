"""The book in memory: jobs, their series, and what each has made of its slots."""

import graphlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

from ..clock import EPOCH, zone
from ..model import Job, Schedule
from ..schedule.cursor import Cursor
from ..schedule.period import business_date, is_frequent, is_very_frequent
from ..slot import IN_DOUBT, SETTLED, Cause, Gaps, Outcome, Slot, SlotId

_OF_RUNS = (Outcome.OK, Outcome.FAILED, Outcome.SKIPPED, Outcome.RUNNING)
_NO_SCHEDULE = Schedule()
BY_TIME = attrgetter("slot.at", "slot.id")


REDO, DONE, KEPT, UNDO = "redo", "done", "waive", "undo"  # A result's `trigger`, besides those of runs.


class Basis(NamedTuple):
    """The jobs whose results one ran on, by key."""

    leaders: tuple[str, ...] = ()
    others: tuple[str, ...] = ()


class Result(NamedTuple):
    """What a run, a rule or a person made of a slot. One whose outcome is DUE says that the slot is owed again."""

    outcome: Outcome
    made_at: datetime
    by: str | None = None
    reason: str | None = None
    cause: Cause | None = None
    run_id: int | None = None
    trigger: str | None = None
    commit: str | None = None
    ran_on: Basis | None = None  # Of work that ended well, unless it is from before that was kept.

    @property
    def is_of_a_run(self) -> bool:
        """Others may only name one."""
        return self.run_id is not None and self.outcome in _OF_RUNS


class Lateness(IntEnum):
    ON_TIME = 0
    UNTOLD = 1
    EXCUSED = 2  # People know of the cause, or it is no longer pending.
    TOLD = 3


class JobSlot(NamedTuple):
    """A slot as one job has it. Its outcome is that of its latest result, and without one follows from its needs."""

    slot: Slot
    outcome: Outcome = Outcome.DUE
    results: tuple[Result, ...] = ()  # Only ever added to.
    running: Result | None = None
    came_due_at: datetime | None = None  # When the book saw its time come, or last released it.
    waiting_since: datetime | None = None
    keeps_turn: bool = False  # It has had to wait, so it runs however late.
    answer: str | None = None  # While it waits for `wait_for`: why that does not hold, or "" until it is tried.
    lateness: Lateness = Lateness.ON_TIME
    is_told: bool = False  # People know that it is MISSED or STALE, or that it can be signed off.
    is_warned: bool = False  # They know that its deadline is near.

    @property
    def id(self) -> SlotId:
        return self.slot.id

    @property
    def day(self) -> date:
        return self.slot.id.day

    @property
    def first_day(self) -> date:
        return self.slot.first_day or self.slot.id.day

    @property
    def at(self) -> datetime:
        return self.slot.at

    @property
    def last_at(self) -> datetime:
        return self.slot.last_at

    @property
    def gaps(self) -> Gaps:
        return self.slot.gaps

    @property
    def size(self) -> int:
        return self.slot.size

    @property
    def result(self) -> Result | None:
        """The one that stands."""
        return self.results[-1] if self.results and self.results[-1].outcome is not Outcome.DUE else None

    @property
    def last_ok(self) -> Result | None:
        """Unless it has been taken back."""
        later = None
        for each in reversed(self.results):
            if each.outcome is Outcome.OK and not (later and later.trigger == UNDO):
                return each
            later = each
        return None

    @property
    def had_ok(self) -> bool:
        return self.last_ok is not None

    @property
    def is_done_or_waived(self) -> bool:
        """Or is being done. A waiver counts only if it was meant for this job."""
        return self.had_ok or bool(self.running) or (self.outcome is Outcome.WAIVED and self.cause is not Cause.SHARED)

    @property
    def since_last_ok(self) -> list[Result]:
        """Newest first."""
        return list(itertools.takewhile(lambda each: each.outcome is not Outcome.OK, reversed(self.results)))

    @property
    def last_run(self) -> Result | None:
        return self.running or next((each for each in reversed(self.results) if each.run_id), None)

    @property
    def run_id(self) -> int | None:
        return run.run_id if (run := self.last_run) else None

    @property
    def commit(self) -> str | None:
        return run.commit if (run := self.last_run) else None

    @property
    def by(self) -> str | None:
        return result.by if (result := self.result) else None

    @property
    def cause(self) -> Cause | None:
        return (self.result or self.slot).cause

    @property
    def reason(self) -> str | None:
        return result.reason if (result := self.result) else self.answer or self.slot.reason

    @property
    def is_live(self) -> bool:
        """Something may yet become of it, so it is loaded with its chain."""
        return self.outcome not in SETTLED or self.came_due_at is None

    @property
    def is_in_doubt(self) -> bool:
        return self.outcome is Outcome.MISSED and self.cause in IN_DOUBT

    @property
    def comes_due_again(self) -> bool:
        """It was run ahead of its time, and that run did not end OK."""
        is_early = self.came_due_at is None and self.outcome in (Outcome.FAILED, Outcome.SKIPPED)
        return is_early and bool(self.result and self.result.run_id)

    def singles(self) -> list["JobSlot"]:
        return [self._replace(slot=single) for single in self.slot.singles()] if self.gaps else [self]


class Series(NamedTuple):
    """Where a job's own schedule stands. A follower has none: its slots come from those that it follows."""

    cursor: Cursor = Cursor()
    moved_at: datetime | None = None
    last_at: datetime | None = None  # This and the next are of the slot before the cursor.
    last_day: date | None = None


class Membership(NamedTuple):
    """Which slots a job owes: those of its leaders or, with none, of its own series."""

    after: tuple[str, ...] = ()  # The keys of the jobs that it needs.
    leader_count: int = 0  # How many of those, from the first, it follows.
    since: datetime = EPOCH
    until: datetime | None = None  # It has left the file, or lost its slots.
    lost: Schedule | None = None  # What it had, if it has lost its slots. Empty if others go on from it.


class Streak(NamedTuple):
    """Failures in a row."""

    failures: int = 0
    slot: datetime | None = None  # The latest that failed. None while only runs for no slot have.
    told_at: datetime | None = None


class State(NamedTuple):
    """All that the book keeps of a job besides its slots."""

    series: Series = Series()
    membership: Membership = Membership()
    added_at: datetime = EPOCH  # Of earlier slots, the book may not have all.
    set_for: datetime | None = None  # A `next_run_time` that was set by hand, until it has been dealt with.
    covers_since: datetime = EPOCH  # When it became cumulative by default.
    streak: Streak = Streak()
    last_success_at: datetime | None = None
    told_at: datetime | None = None  # While it has open or late slots: when people last heard of them.


class Switches(NamedTuple):
    """What the file and operators have made of a job. The book only reads it."""

    obstacle: str | None = None  # Why the schedule does not start it, in words that follow "since".
    is_paused: bool = False
    is_on: bool = True
    is_removed: bool = False
    pause_ends_at: datetime | None = None
    pause_reason: str | None = None


class LostTime(NamedTuple):
    """From an older copy of the database that was put back, to how far the book had come."""

    since: datetime
    until: datetime
    # By name, what jobs that the copy lacks have done out of turn: the first and last of each stretch of slots.
    of_unknown_jobs: Mapping[str, Sequence[tuple[date | datetime, date | datetime]]] = {}


Key = tuple[str, SlotId]  # Of a job or a series, and one of its slots.


@dataclass(eq=False, repr=False)
class Member:
    """A job in the book."""

    key: str
    job: Job
    state: State = State()
    switches: Switches = Switches()
    commit: str | None = None  # At which its definition was synced.
    pruned_through: datetime | None = None
    slots: dict[SlotId, JobSlot] = field(default_factory=dict)
    # The rest follows from the above.
    after: list["Member"] = field(default_factory=list)
    leaders: list["Member"] = field(default_factory=list)
    followers: list["Member"] = field(default_factory=list)
    dependants: list["Member"] = field(default_factory=list)
    guards: list["Member"] = field(default_factory=list)  # Those of `after` that are a sign-off, or follow one.
    roots: list["Member"] = field(default_factory=list)  # Those whose series make its slots.
    first_id: tuple[Cursor, Schedule, SlotId | None] | None = None  # Kept by `series.first_id`, with what it is of.
    rank: int = 0  # Higher than that of all that it needs.
    by_outcome: defaultdict[Outcome, dict[SlotId, JobSlot]] = field(default_factory=lambda: defaultdict(dict))
    by_day: defaultdict[date, set[SlotId]] = field(default_factory=lambda: defaultdict(set))
    last_day: date = date.min  # No slot that it has had here is later.
    held: dict[SlotId, JobSlot] = field(default_factory=dict)  # Those that have an unsettled need.
    alarms: dict[SlotId, datetime] = field(default_factory=dict)  # When time alone next changes a slot.
    news: dict[SlotId, datetime] = field(default_factory=dict)  # When there is something to tell of a slot.

    @property
    def name(self) -> str:
        return self.job.name

    @property
    def schedule(self) -> Schedule:
        return self.state.membership.lost or self.job.schedule

    @property
    def is_owing(self) -> bool:
        return self.state.membership.until is None

    @property
    def is_handed_on(self) -> bool:
        """Others go on from it, since `for_each` was added or taken away."""
        return self.state.membership.lost == _NO_SCHEDULE

    @property
    def may_run(self) -> bool:
        return self.switches.obstacle is None

    @property
    def is_sign_off(self) -> bool:
        return bool(self.job.done_by)

    @property
    def has_only_slots(self) -> bool:
        """An extra run, or one with other params, would go round a sign-off or change what was signed."""
        return bool(self.guards) or any(each.is_sign_off and each.is_owing for each in (self, *self.dependants))

    @property
    def basis(self) -> Basis:
        after, leader_count, *_ = self.state.membership
        return Basis() if self.state.membership.lost else Basis(after[:leader_count], after[leader_count:])

    @property
    def is_frequent(self) -> bool:
        return is_frequent(self.schedule)

    @property
    def is_cumulative(self) -> bool:
        job = self.job
        if job.done_by:
            return False
        if job.cumulative is not None:
            return job.cumulative and not job.schedule.period
        return job.missed != "all" and is_very_frequent(job.schedule) and not job.names_its_slot

    def date_of(self, moment: datetime) -> date:
        return moment.astimezone(zone(self.job.schedule.timezone)).date()

    def business_date_at(self, moment: datetime) -> date:
        """The one that a slot at that time would have."""
        return business_date(self.job.schedule, self.date_of(moment))

    def run_of(self, own: JobSlot) -> tuple[datetime, date | None]:
        """Equal for slots that share a run: without `period`, those that a calendar has moved onto one instant."""
        return own.at, own.day if self.schedule.period else None

    def having(self, *outcomes: Outcome) -> list[JobSlot]:
        """By time."""
        return sorted((each for outcome in outcomes for each in self.by_outcome[outcome].values()), key=BY_TIME)

    def on(self, day: date) -> list[JobSlot]:
        return [self.slots[each] for each in sorted(self.by_day.get(day, ()))]

    def between(self, first: date, last: date) -> list[JobSlot]:
        return [each for day in sorted(self.by_day) if first <= day <= last for each in self.on(day)]


class Book:
    """Whole chains of jobs, with every slot that one of them has not settled and every slot from their cursors on.

    An event that looks further back says how far, so that this can be loaded first.
    """

    def __init__(self, members: Iterable[Member], now: datetime) -> None:
        self.now = now
        self.members = {member.key: member for member in members}
        self.live: dict[Key, Slot] = {}  # By series. Those that some job has not settled, or that are still to come.
        self.notes: dict[str, list[str]] = defaultdict(list)  # What people should know of the changes, by job.
        self.lost_time: LostTime | None = None  # Until the file has next been synced.
        # What has changed, as it was loaded.
        self.old_slots: dict[Key, JobSlot | None] = {}
        self.old_live: dict[Key, Slot | None] = {}
        self.touched: set[Member] = set()
        # For `review`: the slots to look at again, and by each need, the slots that it holds up.
        self.unreviewed: dict[Member, set[SlotId]] = defaultdict(set)
        self.holds_up: dict[Key, set[tuple[Member, SlotId]]] = defaultdict(set)
        self._users = Counter[Key]()
        self.link()

    def link(self) -> None:
        members = self.members
        self._linked: dict[Member, list[Member]] = {}
        for member in members.values():
            membership = member.state.membership
            named = [members[key] for key in membership.after if key in members]
            member.leaders = [each for each in named if each.key in membership.after[: membership.leader_count]]
            member.after, member.followers, member.dependants = [] if membership.lost else named, [], []
            member.roots, member.guards = [member], []
        linked = {
            member: member.after or member.leaders for member in members.values() if member.state.membership.after
        }
        for rank, member in enumerate(graphlib.TopologicalSorter(linked).static_order() if linked else ()):
            member.rank = rank
            for other in member.after:
                other.dependants.append(member)
            for leader in member.leaders:
                leader.followers.append(member)
            if member.leaders:
                member.roots = list(dict.fromkeys(root for leader in member.leaders for root in leader.roots))
                member.guards = [
                    each
                    for each in member.after
                    if (each.is_sign_off or each.guards) and not set(each.roots).isdisjoint(member.roots)
                ]

    def linked_to(self, member: Member) -> list[Member]:
        """The job, and all that `after` links to it, directly or not. They all give the same list."""
        if member not in self._linked:
            found = reached_from(member, lambda each: (*each.after, *each.dependants, *each.leaders, *each.followers))
            self._linked.update(dict.fromkeys(found, found))
        return self._linked[member]

    def in_order(self) -> list[Member]:
        return sorted(self.members.values(), key=attrgetter("rank"))

    def take_in(self, member: Member, stored: Iterable[JobSlot]) -> None:
        """For loading. What the book has already, or has had, is newer."""
        for each in stored:
            if each.id not in member.slots and (member.key, each.id) not in self.old_slots:
                self._file(member, each, 1)

    def set_state(self, member: Member, state: State) -> None:
        member.state = state
        self.touched.add(member)

    def put(self, member: Member, new: JobSlot) -> JobSlot:
        if (old := member.slots.get(new.id)) != new:
            self._change(member, new.id, old, new)
        return new

    def record(self, member: Member, old: JobSlot, result: Result) -> JobSlot:
        # It stays so if the clock goes back, or a run that failed would count as early, and start again unasked.
        is_settled, has_come = result.outcome in SETTLED, old.at <= self.now or old.came_due_at
        return self.put(
            member,
            JobSlot(
                old.slot,
                result.outcome,
                (*old.results, result),
                came_due_at=(old.at if is_settled else self.now) if has_come else None,
                waiting_since=old.waiting_since if result.outcome is Outcome.MISSED else None,
                keeps_turn=result.outcome is Outcome.DUE and result.trigger in (REDO, UNDO),
                lateness=Lateness.EXCUSED if old.lateness is Lateness.UNTOLD else old.lateness,
                is_warned=old.is_warned,
            ),
        )

    def give_up(self, member: Member, old: JobSlot, result: Result) -> JobSlot:
        """Work that has been done stays done, so there the earlier result stands again. A sign-off is refused."""
        if (kept := old.last_ok) and not member.is_sign_off:
            result = result._replace(outcome=Outcome.OK, trigger=KEPT, ran_on=kept.ran_on)
        return self.record(member, old, result)

    def withdraw(self, member: Member, old: JobSlot) -> None:
        """For a slot that turns out never to have been owed."""
        self._change(member, old.id, old, None)

    def unload(self, member: Member, settled: JobSlot) -> None:
        """For one that a fresh load would not bring."""
        self._file(member, settled, -1)

    def take_notes(self) -> list[str]:
        """Each with its job's name. They are given once."""
        lines = [f"{self.members[key].name}: {note}" for key, notes in self.notes.items() for note in notes]
        self.notes.clear()
        return lines

    def forget_changes(self) -> None:
        self.old_slots, self.old_live, self.touched = {}, {}, set()

    def _change(self, member: Member, slot_id: SlotId, old: JobSlot | None, new: JobSlot | None) -> None:
        self.old_slots.setdefault((member.key, slot_id), old)
        self.touched.add(member)
        for each, sign in ((old, -1), (new, 1)):
            if each:
                key = each.slot.series, slot_id
                self.old_live.setdefault(key, self.live.get(key))
                self._file(member, each, sign)
        self.unreviewed[member].add(slot_id)
        if old and new and old.outcome is Outcome.DUE and new.outcome is Outcome.RUNNING:
            return  # What waits for it goes on waiting.
        for follower in member.dependants if member.guards or member.is_sign_off else member.followers:
            self.unreviewed[follower].add(slot_id)
        for other, other_id in self.holds_up.pop((member.key, slot_id), ()):
            self.unreviewed[other].add(other_id)

    def _file(self, member: Member, each: JobSlot, sign: int) -> None:
        """Adds it to the indexes, or with a negative sign takes it out."""
        slot_id = each.slot.id
        if sign > 0:
            member.slots[slot_id] = member.by_outcome[each.outcome][slot_id] = each
            member.by_day[slot_id.day].add(slot_id)
            member.last_day = max(member.last_day, slot_id.day)
        else:
            del member.slots[slot_id], member.by_outcome[each.outcome][slot_id]
            member.by_day[slot_id.day].remove(slot_id)
            if not member.by_day[slot_id.day]:
                del member.by_day[slot_id.day]
            member.held.pop(slot_id, None)
            member.alarms.pop(slot_id, None)
            member.news.pop(slot_id, None)
        if each.is_live:
            key = each.slot.series, slot_id
            self._users[key] += sign
            if sign > 0:
                self.live[key] = each.slot
            elif not self._users[key]:
                del self.live[key], self._users[key]


def reached_from(member: Member, neighbours: Callable[[Member], Iterable[Member]]) -> list[Member]:
    """The job itself, and then each that its neighbours lead to, nearest first."""
    seen = set(found := [member])
    for each in found:
        for other in neighbours(each):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def count_slots(slots: Iterable[JobSlot]) -> int:
    return sum(each.size for each in slots)
