"""Random histories of one job, against the real store and engine in one process. No action is started.

python tests/histories.py --sequences 10000 [--seed N] [--chain]
"""

import argparse
import itertools
import json
import shutil
import tempfile
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from duebook.alerts.late import tell_late
from duebook.alerts.missed import tell_missed
from duebook.book.review import review_all
from duebook.clock import from_stored, to_text
from duebook.config.load import load
from duebook.control import pausing
from duebook.control.backfill import Backfill, offered_slots
from duebook.control.retry import Retry
from duebook.control.start import ForSlot
from duebook.control.waive import waive
from duebook.engine.claim import Claim, claim
from duebook.engine.results import record_result
from duebook.engine.run_files import RunFiles
from duebook.engine.triggers import Scheduled
from duebook.errors import UsageError
from duebook.installation import Installation
from duebook.report.audit import audit
from duebook.report.check import job_problems
from duebook.report.job_status import job_statuses
from duebook.schedule.timetable import Timetable
from duebook.session import require_existing
from duebook.settings import Settings
from duebook.store import jobs, pruning, work
from duebook.store.opening import create_database
from duebook.sync.apply import apply_file
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

BEGINNING = datetime(2026, 1, 27, 12, tzinfo=UTC)
DAY, WEEK, MONTH = range(3)
SETTLED = ("OK", "WAIVED", "SKIPPED", "COVERED")
# Each has a slot in every one of its periods.
DAYS = [
    *((MONTH, {"cron": day}) for day in ("1 * *", "15 * *", "L * *", "* * fri#2")),
    *((MONTH, {"workday": number}) for number in (1, 15, -1)),
    (MONTH, {"every": "1mo"}),
    *((WEEK, {"cron": day}) for day in ("* * mon", "* * thu", "* * sun")),
    (WEEK, {"every": "1w"}),
    (DAY, {"cron": "* * *"}),
    (DAY, {"every": "1d"}),
]
days = st.sampled_from(DAYS)
hours = st.sampled_from([0, 2, 9, 18, 23])
zones = st.sampled_from(["UTC", "Europe/Berlin", "Pacific/Auckland", "America/Los_Angeles"])
near = st.integers(-35, 35)


class Era(NamedTuple):
    since: datetime
    period: int
    timetable: Timetable


def period_start(period, day):
    return [day, day - timedelta(days=day.weekday()), day.replace(day=1)][period]


@cache
def empty_database():
    folder = tempfile.TemporaryDirectory()
    create_database(f"{folder.name}/jobs.db").close()
    return folder


class History(RuleBasedStateMachine):
    finished = 0

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        shutil.copy(f"{empty_database().name}/jobs.db", self.folder)
        installation = Installation(str(self.folder / "jobs.yaml"), str(self.folder / "jobs.db"))
        self.session = require_existing(installation, BEGINNING, lambda text: None)
        self.db = self.session.db
        self.db.execute("PRAGMA synchronous = OFF")
        self.name, self.closed, self.eras = "job", {}, []
        self.successes = []  # Business dates.
        self.named = set()  # Those that a person asked for with --for.
        self.failed_runs = []

    def teardown(self):
        History.finished += 1
        self.db.close()
        shutil.rmtree(self.folder)

    @property
    def now(self):
        return self.session.clock.now()

    @property
    def record(self):
        return jobs.named(self.db, self.name)

    def day(self, distance):
        return self.now.date() + timedelta(days=distance)

    def document(self):
        _, kind = self.days
        keys = {"cron": f"0 {self.hour} {kind['cron']}"} if "cron" in kind else kind | {"at": f"{self.hour}:00"}
        if self.closed:
            keys |= {"calendar": "office"} | ({} if "workday" in kind else {"on_closed": self.closed["rule"]})
        job = keys | {"timezone": self.zone, "missed": self.missed, "notify": "${ALERTS}", "actions": [{"run": "true"}]}
        return {"calendars": {"office": {"closed": self.closed.get("days", [])}}, "jobs": {self.name: job}}

    def sync(self):
        (self.folder / "jobs.yaml").write_text(json.dumps(self.document()))
        apply_file(self.session, load(self.session.installation.config), explicit=True, replace=False)
        record = self.record
        self.eras.append(Era(self.now, self.days[0], Timetable(record.job.schedule, record.cursor.anchor)))

    def carry_out(self, request, ends_well):
        with self.db.transaction():
            claimed = claim(self.session, request, RunFiles(self.session.installation))
        if isinstance(claimed, Claim):
            self.on_claimed(claimed)
            if request.trigger == "manual":
                self.named.add(claimed.record.business_date)
            status, finished_at = "OK" if ends_well else "ERROR", to_text(self.now)
            result = {"status": status, "message": "", "finished_at": finished_at}
            with self.db.transaction():
                record_result(self.session, claimed.record, claimed.job, [], result)
            claimed.file.remove()
            if claimed.request.key == self.record.key and ends_well:
                self.successes.append(claimed.record.business_date)
            elif not ends_well:
                self.failed_runs.append((claimed.request.key, claimed.run_id))
        with self.db.transaction():
            review_all(self.db, self.now)
        return claimed

    def on_claimed(self, claimed):
        assert claimed.record.slot, "the schedule made an extra run"

    @initialize(days=days, hour=hours, zone=zones, missed=st.sampled_from(["once", "all", "skip"]))
    def add(self, days, hour, zone, missed):
        self.days, self.hour, self.zone, self.missed = days, hour, zone, missed
        self.sync()

    @rule(hours=st.sampled_from([1, 5, 11, 24, 60, 200, 700]))
    def outage(self, hours):
        self.session.clock.fixed += timedelta(hours=hours)

    @rule(ends_well=st.booleans(), times=st.integers(1, 4))
    def wait_for_the_next_run(self, ends_well, times):
        for _ in range(times):
            self.session.clock.fixed = max(self.now + timedelta(minutes=1), self.record.next_run_time)
            self.start(ends_well)

    @rule(ends_well=st.booleans())
    def start(self, ends_well):
        with self.db.transaction():
            review_all(self.db, self.now)
        for _ in range(1500):
            if not (due := work.due_jobs(self.db, self.now)):
                break
            self.carry_out(Scheduled(due[0].key), ends_well or due[0].name != self.name)
        assert not due, "a job stays due however often it is claimed"
        tell_late(self.session)
        tell_missed(self.session)
        assert not work.has_untold_slots(self.db)

    @rule(days=days)
    def edit_day(self, days):
        self.days = days
        self.sync()

    @rule(hour=hours)
    def edit_time(self, hour):
        self.hour = hour
        self.sync()

    @rule(zone=zones)
    def edit_zone(self, zone):
        self.zone = zone
        self.sync()

    @rule(on_closed=st.sampled_from([None, "next", "previous"]), closed=st.lists(st.integers(-4, 4), max_size=3))
    def edit_calendar(self, on_closed, closed):
        self.closed = {"rule": on_closed, "days": [str(self.day(each)) for each in closed]} if on_closed else {}
        self.sync()

    @rule(name=st.sampled_from(["job", "payroll", "wages"]))
    def rename(self, name):
        key, self.name = self.record.key, name
        self.sync()
        assert self.record.key == key

    @rule()
    def pause(self):
        pausing.pause(self.session, [self.name], None)

    @rule(skip_missed=st.booleans())
    def resume(self, skip_missed):
        pausing.resume(self.session, [self.name], skip_missed)

    @rule(which=st.integers(0, 9), ends_well=st.booleans())
    def retry(self, which, ends_well):
        with suppress(UsageError, ZeroDivisionError):
            self.carry_out(Retry(*self.failed_runs[which % len(self.failed_runs)], None), ends_well)

    @rule(first=near, ends_well=st.booleans())
    def backfill(self, first, ends_well):
        for entry in offered_slots(self.session, self.record, self.day(first - 20), self.day(first)):
            if not entry.is_left_to_a_person:
                with suppress(UsageError):
                    self.carry_out(Backfill(self.record.key, entry), ends_well)

    @rule(distance=near, ends_well=st.booleans())
    def start_for(self, distance, ends_well):
        slot = self.eras[-1].timetable.first_after(self.now + timedelta(days=distance))
        with suppress(UsageError):
            self.carry_out(ForSlot(self.record.key, slot.days[0], {}), ends_well)

    @rule(first=near, length=st.integers(0, 20))
    def waive(self, first, length):
        with suppress(UsageError):
            waive(self.session, self.name, [(self.day(first), self.day(first + length))], "by hand")

    @rule()
    def prune(self):
        pruning.prune(self.db, Settings(keep=60), self.session.clock.real() + timedelta(hours=1))

    def book(self, name=None):
        return audit(self.session, [name or self.name], date(2025, 1, 1), date(2099, 1, 1))

    def shortest_period(self, first, last):
        """Of the schedules that were in force for those dates or anywhere near them."""
        ends = [*(era.since for era in self.eras[1:]), datetime.max.replace(tzinfo=UTC)]
        reach = timedelta(days=45)  # A slot may be started or waived a month ahead.
        eras = [era for era, end in zip(self.eras, ends, strict=True) if end.date() >= first - reach]
        return min((era.period for era in eras if era.since.date() <= last + reach), default=DAY)

    @invariant()
    def no_period_is_done_twice_unless_a_person_asked(self):
        dates = sorted(self.successes)
        assert len(dates) == len(set(dates)), "a date was done twice"
        unasked = [day for day in dates if day not in self.named and day >= BEGINNING.date()]  # Else backfilled.
        for one, other in itertools.pairwise(unasked):
            period = self.shortest_period(one, other)
            assert period_start(period, one) != period_start(period, other), f"{one} and {other} share a period"

    @invariant()
    def every_period_owed_is_in_the_book_and_open_ones_are_a_finding(self):
        book = self.book()
        dates = {slot.business_date for slot in book}
        ends = [*(era.since.replace(second=0) for era in self.eras[1:]), self.now]
        for era, end in zip(self.eras, ends, strict=True):
            for slot in itertools.takewhile(lambda slot: slot.at < end, era.timetable.slots(era.since)):  # noqa: B023
                for day in (day for day in slot.days if day > BEGINNING.date()):  # A calendar may move an earlier one.
                    known = {period_start(era.period, each) for each in dates | self.coming_dates()}
                    assert period_start(era.period, day) in known, f"{day} came due, and is not in the book"
        for distance in range(35, (self.now - BEGINNING).days - 36, 3):
            day = BEGINNING.date() + timedelta(days=distance)
            period = self.shortest_period(day, day)
            if all(era.period == period for era in self.eras):
                assert any(period_start(period, each) == period_start(period, day) for each in dates), (
                    f"{day} is dropped"
                )
        is_open = any(slot.outcome in ("FAILED", "MISSED") for slot in book)
        kinds = {each.kind for each in job_problems(self.session, job_statuses(self.session, self.record.key))}
        assert kinds & {"open", "failed"} or not is_open

    def coming_dates(self):
        """Those that keep their old time."""
        return set(
            map(date.fromisoformat, self.db.column("SELECT business_date FROM duebook_slot WHERE outcome = 'DUE'"))
        )


class ChainHistory(History):
    """With `bill` and then `mail`, which share the job's slots, and `close`, which needs a month of them.

    A step may be put between them, and they may leave the file and return.
    """

    steps = ("bill", "mail")
    never_owed = frozenset()  # Past dates of today's schedule that a person ran, though the job had another then.

    def carry_out(self, request, ends_well):
        owed = {slot.business_date for slot in self.book()} if isinstance(request, ForSlot) else None
        claimed = super().carry_out(request, ends_well)
        if owed is not None and isinstance(claimed, Claim) and claimed.record.run.scheduled_at < self.now:
            self.never_owed |= {claimed.record.business_date} - owed
        return claimed

    @rule(steps=st.sampled_from([("bill", "mail"), ("verify", "bill", "mail"), ("bill", "verify", "mail"), ()]))
    def edit_chain(self, steps):
        self.steps = steps
        self.sync()

    def document(self):
        document, actions = super().document(), [{"run": "true"}]
        chain = [self.name, *self.steps]
        for before, name in itertools.pairwise(chain):
            document["jobs"][name] = {"after": [before], "actions": [{"run": f"true {name}"}]}
        document["jobs"]["close"] = {"cron": "0 20 L * *", "after": [self.name], "actions": actions}
        return document

    def unsettled_needs(self, name, day, at):
        unsettled = [slot for slot in self.book() if slot.outcome not in SETTLED]
        if name != "close":
            return [slot for slot in unsettled if slot.business_date == day]
        since = at.replace(day=1) - timedelta(days=1)
        added = BEGINNING.date() + timedelta(days=1)
        return [slot for slot in unsettled if since < slot.scheduled_at <= at and slot.business_date > added]

    def on_claimed(self, claimed):
        super().on_claimed(claimed)
        if (name := claimed.job.name) != self.name:
            needs = self.unsettled_needs(name, claimed.record.business_date, claimed.record.run.scheduled_at)
            assert not needs, f"{name} started before its needs were settled"

    @rule(name=st.sampled_from(["bill", "mail"]))
    def backfill_a_follower(self, name):
        record = jobs.named(self.db, name)
        for slot in self.book(name) if self.steps else ():
            with suppress(UsageError):
                if slot.outcome == "MISSED" and "given up with" in slot.reason:
                    self.carry_out(ForSlot(record.key, slot.business_date, {}), True)

    @rule(ends_well=st.booleans())
    def start_and_look(self, ends_well):
        self.start(ends_well)
        findings = job_problems(self.session, job_statuses(self.session))
        waiting = [slot for name in (*self.steps, "close") for slot in self.book(name) if slot.outcome == "WAITING"]
        is_any_open = any(slot.outcome == "MISSED" for name in self.steps for slot in self.book(name))
        if is_any_open or any(slot.outcome not in SETTLED for slot in self.book()):
            since = self.db.value("SELECT min(waiting_since) FROM duebook_slot WHERE outcome = 'WAITING'")
            assert findings or not waiting or self.now - from_stored(since) < timedelta(days=1), "it waits unannounced"
        else:
            assert not waiting, "it waits for nothing"
        done = {slot.business_date: slot for slot in self.book() if slot.outcome == "OK"}
        for name in {"bill", "mail"} & set(self.steps):
            outcomes = {slot.business_date: slot.outcome for slot in self.book(name)}
            assert {day for day in outcomes if outcomes[day] == "OK"} <= done.keys(), f"{name} did a date of its own"
            for day in (day for day, slot in done.items() if BEGINNING < slot.scheduled_at < self.now):
                is_kept = outcomes.get(day) in ("OK", "MISSED", "WAITING") or day in self.never_owed
                assert is_kept, f"{day} was done, and {name} leaves it out"


def explore(machine, sequences, number, shrinks=False):
    limits = settings(
        max_examples=sequences,
        stateful_step_count=25,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, *([Phase.shrink] if shrinks else [])],
    )
    run_state_machine_as_test(seed(number)(machine), settings=limits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shrink", action="store_true", help="look for a shorter history that fails")
    parser.add_argument("--chain", action="store_true", help="with two jobs that come after it")
    options = parser.parse_args()
    explore(ChainHistory if options.chain else History, options.sequences, options.seed, options.shrink)
    print(f"{History.finished:,} sequences; every check held.")
