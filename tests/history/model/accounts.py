"""What the model is given, and what it remembers."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from history.model.schedules import NONE, YEAR, Key, Occurrence, Schedule

SETTLED = {"OK", "WAIVED", "SKIPPED", "COVERED"}
GIVEN_UP = {"WAIVED", "SKIPPED"}
OPEN = {"FAILED", "MISSED", "STALE"}
UNTAKEN = {"DUE", "WAITING"}
NEVER_OWED = {"before_the_book", "pruned", "not_owed", "twin"}
GRACE = timedelta(minutes=10)
TICK = timedelta(seconds=1)


class Job(NamedTuple):
    """A file maps each job's first name, which outlasts renames, to one of these."""

    name: str
    schedule: Schedule | None = None
    after: tuple = ()
    items: tuple = ()
    missed: str = "once"
    cumulative: bool | None = None
    condition: bool = False
    deadline: int | str | None = None  # Hours, or a time of day.
    enabled: bool = True


class Line(NamedTuple):
    """A slot as `audit` and `check` show it."""

    key: Key
    at: datetime
    outcome: str
    doubt: str | None
    is_late: bool
    is_finding: bool

    @property
    def day(self):
        return self.key.day

    def __str__(self):
        return f"{self.key} at {self.at:%m-%d %H:%M}, {self.outcome}{f' ({self.doubt})' if self.doubt else ''}"


@dataclass
class Slot:
    """As it was last shown, and what the model knows besides."""

    key: Key
    at: datetime
    first_at: datetime  # Before it was put off.
    schedule: Schedule  # That made it.
    layout: int  # How many syncs there had been.
    outcome: str | None = None
    doubt: str | None = None
    is_late: bool = False
    is_finding: bool = False
    is_decided: bool = False  # Its job has run it, or a person has given it up.
    is_skipped_by_hand: bool = False  # As its leader's may have been, by the same command.
    is_early: bool = False  # Its last run began before its time.
    has_ended: bool = False  # It has been open or settled.
    was_told_late: bool = False
    is_untold: bool | None = False  # None if its job has left the file since, which is told instead.
    narrowest: int = YEAR  # The shortest period that its job has had since.
    was_past: bool = False  # By a clock that may since have gone back.
    had_ok: bool = False
    has_waited: bool = False
    keeps_turn: bool = False  # A catch-up has left it waiting.
    waiting_since: datetime | None = None
    blamed: datetime | None = None  # When a job before it was last open or late.

    day, __str__ = Line.day, Line.__str__

    @property
    def period(self):
        return self.schedule.period if not self.key.at else NONE


@dataclass(eq=False)
class Account:
    """Of a job, or an item."""

    id: str
    job: Job
    cursor: datetime  # What came due up to here has been demanded.
    added: datetime
    schedule: Schedule | None = None  # Its own, or that of its chain.
    scheduled_since: datetime | None = None
    needs: tuple = ()  # For each name in `after`, the ids that it stands for.
    lost: Schedule | None = None
    kept: Occurrence | None = None  # The slot that runs at its old time this once.
    slots: dict = field(default_factory=dict)
    successes: list = field(default_factory=list)
    cumulative_since: datetime | None = None
    lines: dict = field(default_factory=dict)  # As last shown.
    moved: set = field(default_factory=set)  # By a calendar, to a time that a wrong clock has yet to show.
    not_owed: set = field(default_factory=set)  # Its chain had settled these ahead when it joined.
    joined: datetime | None = None  # Its chain.
    head: str | None = None  # Of its chain, if it follows, or did before it lost its `after`.
    leader: str | None = None
    run_is_for: datetime | None = None  # While it is running.
    put_off: datetime | None = None
    is_present: bool = True
    is_handed_on: bool = False
    is_paused: bool = False
    is_told_late: bool = False
    has_replaced: bool = False  # It has run a slot that was settled, or never owed.
    keys_ahead: set = field(default_factory=set)  # The slots that it has run or given up before their time.
    # Since the book was last shown:
    expected: dict = field(default_factory=dict)  # The outcomes that events have given, by slot.
    due: list = field(default_factory=list)  # What came due under a schedule that has just gone.
    happened: set = field(default_factory=set)
    before: Schedule | None = None

    @property
    def leaders(self):
        return self.needs[0] if self.needs and not self.job.schedule else ()

    @property
    def is_cumulative(self):
        if self.job.cumulative is not None:
            return self.job.cumulative
        return bool(self.schedule) and len(self.schedule.hours) > 4 and self.job.missed != "all"

    @property
    def is_frequent(self):
        return any(each.period == NONE for each in (self.schedule, self.lost) if each)

    @property
    def can_run(self):
        return self.job.enabled and not self.is_paused

    def can_cover(self, slot):
        return self.is_cumulative and bool(self.job.cumulative or slot.at > self.cumulative_since)


def first_name_of(id):
    return id.partition(".")[0]


def ids_of(first_name, job):
    return tuple(f"{first_name}.{item}" for item in job.items) or (first_name,)


def written_out(file):
    """Each job and item: its id, its definition, its chain's schedule, and what its `after` stands for."""
    for first_name, job in file.items():
        head = job
        while not head.schedule and head.after:
            head = file[head.after[0]]
        for id, item in zip(ids_of(first_name, job), job.items or [None], strict=True):
            needs = tuple(
                (f"{other}.{item}",) if item and file[other].items else ids_of(other, file[other])
                for other in job.after
            )
            yield id, job if head.schedule else job._replace(condition=False, deadline=None), head.schedule, needs
