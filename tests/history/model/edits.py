"""What each job owes after a sync."""

from copy import deepcopy

from history.model.accounts import OPEN, SETTLED, UNTAKEN, Account, first_name_of, written_out
from history.model.lines import given_up_with_leader, is_moved_from_the_past
from history.model.schedules import NONE, ONE_DAY, on


def sync(model, file, since):
    """The new schedules count from `since`."""
    accounts, were_present, new = model.accounts, model.present(), []
    for account in were_present:
        account.is_present = False
    for id, job, schedule, needs in written_out(file):
        kin = [each for each in were_present if first_name_of(each.id) == first_name_of(id)]
        account = accounts.setdefault(id, Account(id, job, since, since, cumulative_since=since))
        if kin and bool(kin[0].job.items) != bool(job.items):
            account = accounts[id] = _handed_over(kin, account)
        elif account.is_handed_on:  # A name that comes back later does not owe the time in between.
            account.is_handed_on, account.schedule, account.lost = False, None, None
        was_owing = account.schedule and (account in were_present or "hand-over" in account.happened)
        if not (account.schedule or account.lost):
            new.append(account)
        if not account.is_cumulative:
            account.cumulative_since = since
        account.happened |= {"had needs"} if account.needs else set()
        account.happened |= set() if was_owing else {"was away"}
        account.job, account.needs, account.is_present = job, needs, True
        if schedule and not was_owing:
            _make_up_for_time_away(model, account, since)
        elif was_owing and schedule != account.schedule:
            account.due += account.schedule.between(account.cursor, since)
            account.cursor = max(account.cursor, since)
        _reschedule(account, schedule, since, model.now)
        if schedule:
            _join_its_chain(model, account, was_owing)
    for account in new:
        _owe_what_is_unsettled(model, account)
    for account in were_present:
        if not account.is_present:
            _leave(account, file.get(first_name_of(account.id)))


def _reschedule(account, schedule, since, now):
    old = account.before = account.schedule or account.lost
    account.schedule, account.lost = schedule, None if schedule else old
    account.happened.add("edit")
    if old == schedule:
        return
    is_put_off = old and schedule and old.is_once and schedule.is_once and not account.head
    for done in [*account.successes, *account.slots.values()] if old and not is_put_off else ():
        done.narrowest = min(done.narrowest, old.period)
    is_only_calendar = old and schedule and old[:3] == schedule[:3]
    if not is_only_calendar or old.on_closed == "skip":
        account.scheduled_since = since
    was_next = account.kept or (old and next(old.coming(account.cursor), None))
    has_periods = was_next and schedule and NONE not in (old.period, schedule.period)
    same_date = has_periods and on(schedule, was_next.day)
    is_known = "return to a chain" not in account.happened  # Else its chain may have had other slots meanwhile.
    is_known &= not (same_date and is_moved_from_the_past(account, was_next, old))
    account.kept = was_next if is_known and same_date and same_date[0].at <= since else None
    if is_only_calendar:  # What it moves into the past is due at once.
        planned = old.between(account.cursor, account.cursor + 10 * ONE_DAY)
        coming = {old.identity(each) for each in planned if not is_moved_from_the_past(account, each, old)}
        past = schedule.between(since - 10 * ONE_DAY, since)
        account.due += [each for each in past if schedule.identity(each) in coming and each.at <= now]
        account.moved |= {each.key for each in past if each.at > now}


def _make_up_for_time_away(model, account, since):
    if had := account.schedule or account.lost:
        away = had.between(account.cursor, since)
        account.happened.add("return")
        if account.head:  # Its leader's schedule may have changed meanwhile.
            account.happened.add("return to a chain")
            theirs = model.accounts[account.head].slots
            away = [each for each in away if each.key in theirs and theirs[each.key].at <= since]
            if account.head not in (account.leader, model.accounts[account.leader].head):  # That has left the chain.
                away = []
        if account.lost:
            account.happened.add("regained")
            account.expected |= {each.key: {"MISSED"} for each in away if each.key not in account.slots}
        account.due += away
    account.cursor = max(account.cursor, since)


def _join_its_chain(model, account, was_owing):
    leaders, old_head = list(_upstream(model, account)), account.head
    account.head = (leaders[0].head or leaders[0].id) if leaders else None
    account.leader = leaders[0].id if leaders else None
    if account.head != old_head or not was_owing:
        account.joined = model.highest
        theirs = (slot for each in leaders for slot in each.slots.values())
        account.not_owed = {slot.key for slot in theirs if slot.is_decided or slot.outcome in SETTLED}


def _upstream(model, account):
    for id in account.leaders:
        yield model.accounts[id]
        yield from _upstream(model, model.accounts[id])


def _owe_what_is_unsettled(model, account):
    """A new follower owes each slot that its leader, or a job that follows it, has not settled."""
    leaders = [model.accounts[id] for id in account.leaders]
    followers = [each for each in model.present() if account in _upstream(model, each)]
    shared = {key for each in _upstream(model, account) for key in each.slots}
    theirs = ((each, slot) for each in (*leaders, *followers) for slot in each.slots.values())
    for slot in (slot for each, slot in theirs if not given_up_with_leader(model, each, slot)):
        is_seen = slot.at <= model.highest or slot.has_ended  # Else only a command with a wrong clock has entered it.
        if (
            is_seen
            and slot.outcome not in SETTLED
            and slot.key in shared
            and not slot.doubt
            and not slot.schedule.is_once
        ):
            account.due.append(slot)
            account.not_owed.discard(slot.key)


def _leave(account, successor):
    account.is_handed_on = successor and bool(successor.items) != bool(account.job.items)
    for key, slot in account.slots.items():
        slot.is_untold = slot.is_untold and None
        if account.is_handed_on and slot.outcome in OPEN | UNTAKEN:
            account.expected[key] = {"WAIVED"}


def _handed_over(kin, former_self):
    """A job gains or loses `for_each`. What any of them left unsettled is owed."""
    account = deepcopy(kin[0])
    account.id, account.run_is_for = former_self.id, former_self.run_is_for
    account.is_paused = any(each.is_paused for each in kin)
    account.happened.add("hand-over")
    for other in kin[1:]:
        account.slots = deepcopy(other.slots) | account.slots
    for key, slot in account.slots.items():
        outcomes = {each.slots[key].outcome for each in kin if key in each.slots}
        outcomes |= {"DUE" for each in kin if key not in each.slots and slot.at > each.cursor}
        account.expected[key] = _inherited(outcomes, slot.doubt)
        slot.had_ok &= outcomes <= SETTLED or "STALE" in outcomes
        if outcomes & OPEN:
            slot.outcome, slot.is_untold = "FAILED", None
        if outcomes - SETTLED:
            account.successes = [done for done in account.successes if done.key != key]
    for key, slot in former_self.slots.items():  # Reverting brings the book back.
        outcomes = former_self.expected.get(key, {slot.outcome})
        if key not in account.slots or outcomes <= {"OK", "RUNNING"}:
            account.slots[key], account.expected[key] = slot, outcomes
    return account


def _inherited(outcomes, doubt):
    if outcomes <= SETTLED:
        return outcomes
    if outcomes - SETTLED - UNTAKEN:
        return {"MISSED"}
    return {"MISSED", *UNTAKEN} if outcomes & SETTLED or doubt else UNTAKEN
