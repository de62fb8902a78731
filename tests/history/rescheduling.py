"""Histories of a job with `period`, and its follower, through edits of schedule, unit, zone and calendar."""

import random
from contextlib import suppress
from datetime import timedelta

from duebook.errors import UsageError
from duebook.slot import IN_DOUBT

from history import jobs_file
from history.model import periods
from history.model.accounts import Job
from history.model.schedules import Schedule
from history.player import BEGINNING

# Days, a period that fits them, and what a calendar may do there.
SHAPES = (
    ("* * *", "day", "previous"),
    ("* * *", "previous day", "next"),
    ("* * mon-fri", "previous day", "skip"),
    ("* * mon", "previous week", "next"),
    ("* * thu", "week", "previous"),
    ("L * *", "month", "next"),
    ("1 * *", "previous month", "next"),
    (3, "previous month", None),
    ("20 1,4,7,10 *", "previous quarter", "next"),
)
ZONES = ("Pacific/Auckland", "America/Los_Angeles")
CLOSED = tuple(BEGINNING.date() + timedelta(days=each) for each in (2, 6))


def history(seed):
    """One in four has no `period` at all. Its runs are told their days all the same."""
    pick, steps = random.Random(seed).choice, []
    has_period, has_bounds = seed % 4 > 0, seed % 4 == 1
    for _ in range(pick([3, 5, 7])):
        days, period, on_closed = pick(SHAPES)
        bounds = pick([{}, {"start": pick([-40, -3, 2, 9, 45])}, {"end": pick([0, 3, 40])}]) if has_bounds else {}
        steps += [
            (
                "edit",
                days,
                period if has_period else None,
                pick(ZONES[: 1 + has_period]),
                pick([None, on_closed]),
                bounds,
            )
        ]
        steps += [("wait", pick([0, 5, 20, 70, 200, 500]))]
        steps += pick([[], [("start",)], [("start",)], [("waive_the_next",)] * has_period])
    return steps


class Rescheduler:
    def __init__(self, driver):
        self.driver, self.now, self.members = driver, BEGINNING, {}
        self.schedule = self.period = self.come_due = None
        self.bounds, self.starts = {}, set()

    def play(self, step):
        self.driver.begin_step(self.now)
        if self.schedule or step[0] == "edit":
            getattr(self, step[0])(*step[1:])
        self.members = self.driver.members(afresh=True)
        for name, member in self.members.items():
            spans = {own.id: (own.first_day, own.day) for own in member.slots.values()}
            # A slot in doubt keeps its date, which may lie among the days of the new schedule.
            in_doubt = [spans.pop(own.id) for own in member.slots.values() if own.slot.cause in IN_DOUBT]
            periods.check(name, spans.values(), self.come_due, self.starts, in_doubt)

    def edit(self, days, period, zone, on_closed, bounds):
        """`bounds` has `start` or `end`, in days from today."""
        self.bounds = {key: self.now.date() + timedelta(days=each) for key, each in bounds.items()}
        self.starts |= {self.bounds["start"]} if "start" in bounds else set()
        self.schedule, self.period = Schedule(days, (6,), zone, CLOSED if on_closed else (), on_closed), period
        file = {"load": Job("load", self.schedule), "bill": Job("bill", after=("load",))}
        document = jobs_file.document(file, says_renames=False)
        document["jobs"]["load"] |= {key: str(each) for key, each in {"period": period, **self.bounds}.items() if each}
        self.driver.sync(document)

    def wait(self, hours):
        before, self.now = self.now, self.now + timedelta(hours=hours)
        self.driver.begin_step(self.now)
        slots = self.schedule.between(before, self.now) if self.period else ()
        dates = [periods.business_date(self.period, each.day) for each in slots]
        dates = [each for each in dates if self.bounds.get("start", each) <= each <= self.bounds.get("end", each)]
        self.come_due = max(filter(None, [self.come_due, *dates]), default=None)

    def start(self):
        self.driver.begin_start()
        for name in ("load", "bill"):
            while name in self.driver.due_jobs() and (run_id := self.driver.claim_due(name, None)):
                self.driver.end(run_id, "OK")

    def waive_the_next(self):
        day = next(self.schedule.coming(self.now)).day
        day = periods.business_date(self.period, day) if self.period else day
        with suppress(UsageError):  # An earlier schedule may have had that date.
            self.driver.waive("load", day, day)
