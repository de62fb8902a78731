"""Plays the steps of a history on a driver, and tells the model what happened."""

import re
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from duebook.book import lateness
from duebook.book.forecast import play_a_start
from duebook.book.review import is_overdue
from duebook.errors import BlockedError, UsageError
from duebook.slot import IN_DOUBT, NEVER_OWED, Outcome

from history import advice, jobs_file
from history.in_memory import is_ambiguous
from history.model.accounts import Line, ids_of
from history.model.events import Model
from history.model.schedules import Key

BEGINNING = datetime(2026, 1, 27, 12, 21, tzinfo=UTC)
OUTCOMES = {"OK": "OK", "ERROR": "FAILED", "SKIPPED": "SKIPPED"}


class Player:
    def __init__(self, driver):
        self.driver, self.model = driver, Model(BEGINNING)
        self.file, self.earlier_file, self.removed = {}, None, {}
        self.names = {}  # By the model's ids.
        self.members = {}  # As last seen, by name.
        self.running = {}  # By run: the job's id, and its slots.
        self.backup = None
        self.tried_advice = {}

    def play(self, step):
        self.driver.begin_step(self.model.now)
        getattr(self, step[0])(*step[1:])
        self.look(afresh=True)
        self.model.step_ended()
        self.try_advice(is_all_new=step[0] in ("edit", "revert", "restore", "prune"))

    def look(self, afresh=False):
        self.members = self.driver.members(afresh)
        assert self.members.keys() == set(self.names.values()), "the book has other jobs than the file"
        self.model.shown({id: lines_of(self.members[name], self.model.now) for id, name in self.names.items()})

    # Time.

    def wait(self, minutes):
        self.model.now += timedelta(minutes=minutes)
        self.driver.begin_step(self.model.now)

    def clock_back(self, minutes):
        self.wait(-minutes)
        self.model.clock_went_back()

    def clock_is_right(self):
        self.driver.trust_the_clock()
        self.model.clock_is_right()

    def live(self, slots, endings):
        """A runner starts at each of the next slots. Those that are far off are not waited for."""
        for _ in range(slots):
            now = self.model.now
            coming = [next(each.coming(now), None) for each in {each.schedule for each in self.model.present()} if each]
            at = min([now + timedelta(days=40, minutes=-1), *(each.at for each in coming if each)])
            self.wait((at - now) / timedelta(minutes=1) + 1)
            self.look()
            self.start(endings)

    # Edits.

    def edit(self, changes):
        is_only_renamed = all(name in self.file and set(values or ()) == {"name"} for name, values in changes.items())
        file = jobs_file.edited(self.file, changes, self.model.now.date(), self.removed)
        if file and not is_ambiguous(jobs_file.document(file, not is_only_renamed)):
            self.sync(file, says_renames=not is_only_renamed)

    def revert(self):
        if self.earlier_file:
            self.sync(self.earlier_file, says_renames=False)

    def sync(self, file, says_renames):
        self.removed |= self.file
        self.earlier_file, self.file = self.file, file
        self.names = {
            id: name
            for first_name, job in file.items()
            for id, name in zip(ids_of(first_name, job), ids_of(job.name, job), strict=True)
        }
        self.driver.sync(jobs_file.document(file, says_renames))
        self.model.synced(file)

    # Runners.

    def conditions_hold(self, they_do):
        self.model.conditions_hold = they_do

    @property
    def why_not(self):
        return None if self.model.conditions_hold else "there is no file"

    def start(self, endings):
        endings = {self.id_of(target): status for target, status in endings.items()}
        is_foreseeable = not endings and not self.running and self.model.conditions_hold
        is_foreseeable &= all(len(self.slots(id)) < 200 for id in self.names)  # A preview plays no more of one job.
        foreseen = self.forecast() if is_foreseeable else None
        before = {id: {key: slot.outcome for key, slot in self.slots(id).items()} for id in self.names}
        ids = {name: id for id, name in self.names.items()}
        self.driver.begin_start()
        self.model.is_starting = True
        for _ in range(1000):
            if not any(self.has_got_on(ids[name], endings) for name in self.driver.due_jobs()):
                break
        else:
            raise AssertionError("a job stays due however often it is run")
        self.driver.review()
        told = slots_told_of(self.driver.tell())
        self.look()
        self.model.runner_rests({(ids.get(name), kind): count for (name, kind), count in told.items()})
        if foreseen is not None:
            happened = self.what_happened(before)
            assert foreseen == happened, f"only foreseen: {foreseen - happened}; only happened: {happened - foreseen}"

    def has_got_on(self, id, endings):
        """Tries a due job. If that changes the book, another may now be first."""
        before, claim = self.model.accounts[id].lines, partial(self.driver.claim_due, self.names[id], self.why_not)
        return self.run(id, claim, endings.get(id, "OK"), is_asked=False) or self.model.accounts[id].lines != before

    def forecast(self):
        book, ids = self.driver.scratch_book(), {name: id for id, name in self.names.items()}
        return {
            (ids[member.name], outcome, str(key_of(single)))
            for member, each in play_a_start(book, dict.fromkeys(book.members.values())).items()
            for outcome, slots in (("OK", each.to_run), ("MISSED", each.passed_over), ("WAITING", each.waiting))
            for own in slots
            for single in own.singles()
            if outcome != "MISSED" or not member.is_cumulative
        }

    def what_happened(self, before):
        return {
            (account.id, slot.outcome, str(key))
            for account in self.model.present()
            for key, slot in account.slots.items()
            if account.can_run and (slot.outcome == "WAITING" or slot.outcome != before[account.id].get(key))
            if slot.outcome in ("OK", "WAITING")
            or (slot.outcome == "MISSED" and not (account.is_cumulative or slot.doubt))
        }

    def run(self, id, claim, status, is_asked=True):
        """Returns the run's id, if the claim began one."""
        if run_id := claim():
            member = self.driver.members()[self.names[id]]
            slots = [own for own in member.having(Outcome.RUNNING) if own.run_id == run_id]
            self.running[run_id] = id, {key_of(own): own.at for own in slots}
            self.model.started(*self.running[run_id], is_asked)
        self.look()
        if run_id and status != "RUNNING":
            self.end(run_id, status)
        return run_id

    def end(self, run_id, status):
        self.driver.end(run_id, status)
        self.model.ended(*self.running.pop(run_id), OUTCOMES[status])
        self.look()

    def finish(self, status):
        for run_id in list(self.running):
            self.end(run_id, status)

    # People. A target is a job's first name and the number of an item. `which` counts slots from the next, which is 0.

    def id_of(self, target):
        ids = ids_of(target[0], self.file[target[0]]) if target[0] in self.file else [None]
        return ids[target[1] % len(ids)]

    def slots(self, id):
        return self.model.accounts[id].slots

    def is_running(self, id):
        return any(id == each for each, _ in self.running.values())

    def slot_of(self, id, which):
        """The job's own slots lie behind, and before those, the dates of today's schedule."""
        account, now = self.model.accounts[id], self.model.now
        if not account.schedule and which >= 0:
            return None
        if which >= 0:
            return next((each for number, each in enumerate(account.schedule.coming(now)) if number == which), None)
        had = sorted((slot for slot in account.slots.values() if slot.at <= now), key=lambda slot: slot.at)
        earlier = account.schedule.between(BEGINNING - timedelta(days=3), BEGINNING) if account.schedule else []
        return next(iter([*earlier, *had][which:]), None)

    def when(self, id, slot):
        is_one_of_many = slot.key.at or any(key.at and key.day == slot.day for key in self.slots(id))
        return slot.at if is_one_of_many else slot.day

    def pause(self, target):
        if id := self.id_of(target):
            self.driver.pause(self.names[id])
            self.model.paused(id)

    def resume(self, target, skip_missed):
        if id := self.id_of(target):
            self.driver.resume(self.names[id], skip_missed)
            self.model.resumed(id, skip_missed)

    def start_extra(self, target):
        if (id := self.id_of(target)) and not self.is_running(id):
            try:
                self.run(id, lambda: self.driver.claim_extra(self.names[id]), "OK")
            except UsageError:
                self.model.extra_refused(id)

    def start_for(self, target, which, status):
        if (id := self.id_of(target)) and not self.is_running(id) and (slot := self.slot_of(id, which)):
            try:
                self.run(id, lambda: self.driver.claim_for(self.names[id], self.when(id, slot), self.why_not), status)
            except (UsageError, BlockedError) as error:
                self.model.refused(id, slot.key, error)

    def retry(self, target, which, status):
        if (id := self.id_of(target)) and not self.is_running(id):
            name = self.names[id]
            if failed := self.members[name].having(Outcome.FAILED):
                own = failed[which % len(failed)]
                try:
                    self.run(id, lambda: self.driver.claim_retry(name, own.run_id, self.why_not), status)
                except (UsageError, BlockedError) as error:
                    self.model.refused(id, key_of(own), error)

    def backfill(self, target, which, status):
        if (id := self.id_of(target)) and not self.is_running(id) and (slot := self.slot_of(id, which - 3)):
            name = self.names[id]
            with suppress(UsageError, BlockedError):
                for own in self.driver.to_backfill(name, slot.day, slot.day + timedelta(days=3)):
                    if not own.is_in_doubt and not self.is_running(id):
                        self.model.backfilling(id, key_of(own), own.at)
                        self.run(id, lambda own=own: self.driver.claim_backfill(name, own, self.why_not), status)

    def waive(self, target, which, days):
        if (id := self.id_of(target)) and (slot := self.slot_of(id, which)):
            first, last = (slot.day, slot.day + timedelta(days=days)) if days else [self.when(id, slot)] * 2
            with suppress(UsageError, BlockedError):
                self.waive_range(id, first, last)

    def waive_range(self, id, first, last):
        self.driver.waive(self.names[id], first, last)
        zone = ZoneInfo(self.members[self.names[id]].job.schedule.timezone)
        ends = [
            each.replace(tzinfo=each.tzinfo or zone) if isinstance(each, datetime) else each for each in (first, last)
        ]
        self.model.waived(id, *ends)
        self.look()

    def set_next_run(self, target, which, minutes):
        if (id := self.id_of(target)) and (slot := self.slot_of(id, which)):
            self.driver.set_next_run(self.names[id], moment := slot.at + timedelta(minutes=minutes))
            self.model.next_run_set(id, moment)

    def all_advice(self):
        idle = [id for id in self.names if not self.is_running(id)]
        return [(id, words) for id in idle for words in advice.advised(self.members[self.names[id]])]

    def follow_advice(self, which):
        commands = [each for each in self.all_advice() if each[1][0] != "done"]  # That is only tried on a copy.
        if self.model.conditions_hold and commands:
            id, words = commands[which % len(commands)]
            run, waive = lambda claim: self.run(id, claim, "OK"), lambda *ends: self.waive_range(id, *ends)
            advice.follow(self.driver, self.names[id], words, run, waive)

    def try_advice(self, is_all_new):
        """Time and runners alone seldom spoil a command, so it is not tried again after those."""
        commands = self.all_advice() if hasattr(self.driver, "scratch_copy") else []
        for id, words in commands:
            if is_all_new or (id, words) not in self.tried_advice:
                advice.try_on_a_copy(self.driver, self.names[id], words)
        self.tried_advice = commands

    # The database.

    def prune(self):
        self.driver.prune()
        self.model.pruned()

    def back_up(self):
        self.finish("OK")
        self.driver.back_up()
        self.backup = deepcopy(self.model), self.names

    def restore(self):
        """The file stays as it is, and is synced again."""
        if self.backup:
            self.finish("OK")
            copy, self.names = self.backup
            self.model.restored(deepcopy(copy), self.driver.restore())
            self.look()
            self.sync(self.file, says_renames=True)
            self.model.everywhere("first sync after a restore")


def slots_told_of(messages):
    """How many, by job and "missed" or "late". A reminder is no news."""
    text, told = "\n".join(body for title, body in messages if "to settle" not in title), Counter()
    for name, count, kind in re.findall(r"^(\S+): ([\d,]+) (missed|late) slot", text, re.MULTILINE):
        told[name, kind] += int(count.replace(",", ""))
    return told


def lines_of(member, now):
    lines = {}
    for own in member.slots.values():
        slot, outcome = own.slot, own.outcome
        doubt = own.cause.value if own.cause in IN_DOUBT or own.cause in NEVER_OWED else None
        is_late = is_finding = False
        if not outcome.is_settled:
            is_late = lateness.is_late(member, own, now)
            is_finding = lateness.needs_attention(member, own) or is_overdue(member, own, now)
            is_finding = is_finding or (is_late and not lateness.is_excused(member, own, now))
        for each in slot.singles():
            key = key_of(each)
            assert key not in lines, f"{member.name} has {key} twice"
            lines[key] = Line(key, each.at, outcome.value, doubt, is_late, is_finding)
    return lines


def key_of(slot):
    return Key(slot.id.day, datetime.fromtimestamp(slot.id.part, UTC) if slot.id.is_frequent else None)
