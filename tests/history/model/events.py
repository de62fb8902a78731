"""What each event means to the model. A new command is one more method here."""

from dataclasses import replace
from datetime import datetime

from history.model import edits, lines, needs, telling
from history.model.accounts import NEVER_OWED, OPEN, SETTLED, TICK, UNTAKEN, Slot, first_name_of
from history.model.schedules import ONE_DAY, on


class Model:
    def __init__(self, now):
        self.now, self.highest = now, now - 9999 * ONE_DAY
        self.latest = now  # Also by a command that is no run or sync.
        self.accounts = {}
        self.layout = 0  # Counts the edits. A slot from before the last one may need what it needed then.
        self.conditions_hold = True
        self.is_starting = False

    def present(self):
        return [account for account in self.accounts.values() if account.is_present]

    def everywhere(self, event):
        for account in self.present():
            account.happened.add(event)

    def shown(self, book):
        """The lines of each job, after those of the jobs that it names."""
        self.latest = max(self.latest, self.now)
        for id, shown in book.items():
            lines.take_in(self, self.accounts[id], shown)
        for account in self.present():
            account.expected, account.happened, account.before = {}, set(), None

    def step_ended(self):
        for account in self.present():
            lines.check_against_leaders(self, account)
            telling.check_findings(self, account)

    # Edits.

    def synced(self, file):
        self.highest = max(self.highest, self.now)
        self.layout += 1
        for account in self.accounts.values():  # What only a look had shown does not count.
            account.cursor = min(account.cursor, self.highest)
        edits.sync(self, file, self.highest.replace(second=0) - TICK)

    # Runs.

    def started(self, id, times, is_asked):
        """`times` has the time of each of the run's slots, by its key."""
        account = self.accounts[id]
        for key, at in times.items():
            slot = account.slots.get(key) or Slot(key, at, at, account.schedule, self.layout)
            needs.check_start(self, account, slot, is_asked)
            account.expected[key] = {"RUNNING"}
            account.has_replaced |= (
                slot.has_ended or slot.doubt in NEVER_OWED or (key not in account.slots and is_asked)
            )
        if not times:
            needs.check_extra_start(self, account, is_asked)
        account.run_is_for = max(times.values(), default=self.now if is_asked else account.put_off)

    def ended(self, id, keys, outcome):
        account = self.accounts[id]
        followers = (each for each in self.present() if id in each.leaders)
        account.has_replaced |= any(key in each.slots and each.slots[key].had_ok for each in followers for key in keys)
        is_replaced = outcome != "FAILED" and any(each.has_replaced for each in self.accounts.values())
        account.expected |= {key: {outcome, *["STALE"] * is_replaced} for key in keys}
        if outcome == "OK":
            account.successes += [replace(account.slots[key]) for key in keys]
            for key, slot in account.slots.items():
                if account.can_cover(slot) and slot.at <= account.run_is_for and slot.outcome in (*OPEN, "WAITING"):
                    account.expected[key] = {"COVERED"}
        account.run_is_for = None

    def runner_rests(self, told):
        """`told` has how many slots were told of, by job and "missed" or "late"."""
        self.highest, self.is_starting = max(self.highest, self.now), False
        for account in self.present():
            for slot in account.slots.values():
                if slot.outcome in UNTAKEN and slot.at <= self.now:
                    if self.latest <= self.now:  # Else it may be left until the clock has caught up.
                        needs.check_pending(self, account, slot)
                    if slot.outcome == "WAITING" and account.can_run:
                        slot.waiting_since = slot.waiting_since or self.latest
                        slot.keeps_turn |= not any(each.run_is_for for each in needs.jobs_before(self, account))
            telling.check_told(self, account, told.get((account.id, "missed"), 0), (account.id, "late") in told)

    # People.

    def refused(self, id, key, error):
        account = self.accounts[id]
        if (slot := account.slots.get(key)) and not slot.had_ok and slot.at <= self.now:
            assert needs.has_unmet_need(self, account, slot), f"{id} was refused {slot.day} for no reason: {error}"

    def extra_refused(self, id):
        account = self.accounts[id]
        assert needs.must_refuse_extra(account), f"{id} was refused an extra run"

    def backfilling(self, id, key, at):
        slot = self.accounts[id].slots.get(key)
        assert slot.outcome in OPEN if slot else at <= self.now, f"backfill offers {key} of {id}"

    def waived(self, id, first, last):
        """Dates, or times. Slots that share an instant are waived together."""
        account, is_by_time = self.accounts[id], isinstance(first, datetime)
        until = self.now + ((last.date() if is_by_time else last) - self.now.date()) + 10 * ONE_DAY
        coming = account.schedule.between(account.cursor, until) if account.schedule else []
        slots = {each.key: each for each in coming} | account.slots
        times = {each.at for each in slots.values() if first <= (each.at if is_by_time else each.day) <= last}
        left = {key for key, slot in account.slots.items() if slot.outcome in (*SETTLED, "RUNNING")}
        for key, each in slots.items():
            if each.at in times and key not in left:
                account.expected[key] = {"OK" if getattr(each, "had_ok", False) else "WAIVED"}
                is_named = first <= (each.at if is_by_time else each.day) <= last
                is_moved = account.schedule and account.schedule.on_closed in ("next", "previous")
                # No calendar moves them together any more, or one of them is in doubt.
                if not is_named and (not is_moved or any(slot.doubt for slot in account.slots.values())):
                    account.expected[key].add(getattr(each, "outcome", "DUE"))

    def paused(self, id):
        self.accounts[id].is_paused = True

    def resumed(self, id, skip_missed):
        account = self.accounts[id]
        account.is_paused = False
        if skip_missed:
            account.put_off = None
            self._take_back_to_now(self._chain_of(account))
            for key, slot in account.slots.items():
                if slot.outcome in UNTAKEN and slot.at <= self.now:
                    account.expected[key], slot.is_skipped_by_hand = {"SKIPPED"}, True

    def next_run_set(self, id, moment):
        account = self.accounts[id]
        account.put_off = moment
        self.layout += 1
        self.everywhere("jump")
        for slot in account.slots.values():
            slot.is_untold = slot.is_untold or None  # It may be owed again, and missed again at once.
        if account.schedule and account.schedule.between(moment - TICK, moment):
            self._take_back_to_now(self._chain_of(account))

    # The clock and the database.

    def clock_went_back(self):
        self.everywhere("clock went back")
        for slot in (slot for account in self.accounts.values() for slot in account.slots.values()):
            slot.waiting_since, slot.keeps_turn = None, slot.keeps_turn and slot.at <= self.now

    def clock_is_right(self):
        self.highest = self.latest = self.now
        self._take_back_to_now(self.accounts.values())

    def _chain_of(self, account):
        head = first_name_of(account.head or account.id)
        return [each for each in self.present() if first_name_of(each.head or each.id) == head]

    def _take_back_to_now(self, accounts):
        for account in accounts:
            account.happened.add("clock went back")
            for slot in account.slots.values():
                slot.is_early |= slot.at > self.now
            account.cursor, account.added = min(account.cursor, self.now), min(account.added, self.now)
            account.cumulative_since = min(account.cumulative_since, self.now)

    def pruned(self):
        for account in self.accounts.values():
            account.happened.add("prune")

    def restored(self, copy, known_until):
        successes = {id: account.successes for id, account in self.accounts.items()}
        keys_ahead = {id: account.keys_ahead for id, account in self.accounts.items()}
        self.accounts, self.highest = copy.accounts, max(copy.highest, known_until or copy.highest)
        for account in self.present() if known_until else ():
            lost = {key.day for key in keys_ahead.get(account.id, set()) - account.keys_ahead if not key.at}
            account.happened.add("restore")
            for slot in account.slots.values():  # One that has been run since is news again.
                slot.is_untold = slot.is_untold or None
            account.keys_ahead |= keys_ahead.get(account.id, set())
            for day in lost if account.schedule and not account.is_frequent else ():
                for key, at in on(account.schedule, day):
                    if at > max(known_until, account.cursor) and key not in account.slots:
                        account.expected[key] = {"MISSED"}
        is_any_put_off = known_until and any(each.put_off and each.put_off > known_until for each in self.present())
        for account in self.present() if known_until else ():
            account.successes += [e for e in successes.get(account.id, ()) if account.added < e.at <= known_until]
            if account.schedule and known_until > account.cursor:
                account.due, account.cursor = account.schedule.between(account.cursor, known_until), known_until
            for each in [*account.due, *account.slots.values()]:
                known = account.slots.get(each.key)
                is_pending = known.outcome in UNTAKEN if known else not lines.is_moved_from_the_past(account, each)
                if is_pending and (known or each).at <= known_until and (known or each.key not in account.not_owed):
                    account.expected[each.key] = {"MISSED", *(UNTAKEN if is_any_put_off else ())}
