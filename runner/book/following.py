"""A job with `after` and no schedule is a *follower*: its slots are those of its *leader*, the first job it names.

Its own cursor runs over the same schedule. These rules cover what only the leader's book knows.
"""

from collections import deque
from collections.abc import Iterator
from datetime import date

from ..frozen import replace
from ..schedule.period import Period
from ..slot import Cause, Entry, Outcome
from ..store import jobs, slots
from ..store.database import Database
from ..store.jobs import JobBrief
from .ledger import Ledger
from .wording import how_to_decide

GIVEN_UP = (Outcome.WAIVED, Outcome.SKIPPED)


def keep_in_step(ledger: Ledger, leader: Ledger) -> None:
    """For a job that has a period."""
    leader.on_dates(ledger.date_of(ledger.now), date.max)
    for theirs in leader.having(Outcome.OK, Outcome.DUE):
        if theirs.at > ledger.now and _is_promised(leader, theirs) and not ledger.entry(theirs.id):
            ledger.put(Entry(theirs.id, theirs.at))  # No later edit may take it from the follower.
    for entry in ledger.having(Outcome.DUE, Outcome.WAITING):
        if entry.is_left_to_its_leader:
            if (same := leader.entry(entry.id)) and _is_promised(leader, same):
                ledger.put(replace(entry, cause=None, reason=None))
        elif entry.came_due_at and _is_not_the_leaders(ledger, leader, entry):
            if has_month_in_common(ledger, leader, entry):
                ledger.withdraw(entry)
            else:
                ledger.put(entry.missed(f"{leader.job.name}, whose slots it shares, has none for that date"))


def reopen_followers(db: Database, leader: JobBrief, done: Entry) -> Iterator[str]:
    """A slot that had been given up was run after all. Returns what a person should know.

    Someone may have done the followers' work by hand meanwhile, so they are not simply started.
    """
    reopened = deque([(leader, done)])
    while reopened:
        above, theirs = reopened.popleft()
        for key, follower in jobs.by_key(db, above.needed_by).items():
            follows_it = follower.job is not None and above.name in follower.job.leaders
            for entry in slots.on_dates(db, key, done.day, done.day) if follows_it else ():
                if (own := entry.having(done.id.part.__eq__)) and _was_given_up_with(own, theirs):
                    reason = f"it was given up with {leader.name}, which has since been run after all"
                    rest = entry.having(done.id.part.__ne__)
                    slots.write(db, key, [(entry, None), (None, replace(own.missed(reason), by=None)), (None, rest)])
                    reopened.append((follower, own))
                    yield f"{follower.name} of {own.day} is now MISSED: {reason}; {how_to_decide(follower.name, own)}"


def _was_given_up_with(entry: Entry, theirs: Entry) -> bool:
    """For that reason, or by the same command, such as `waive --all`."""
    is_same_act = (entry.by, entry.reason) == (theirs.by, theirs.reason)
    return entry.outcome in GIVEN_UP and (entry.cause is Cause.SHARED or is_same_act)


def _is_promised(leader: Ledger, entry: Entry) -> bool:
    """Whether the slot has been run at the head of the chain."""
    is_passed_down = leader.job.follows and entry.outcome in (Outcome.DUE, Outcome.WAITING) and entry.cause is None
    return entry.outcome is Outcome.OK or is_passed_down


def _is_not_the_leaders(ledger: Ledger, leader: Ledger, entry: Entry) -> bool:
    """Of a slot that they should share."""
    if any(leader.read_on_dates(entry.day, entry.day)) or entry.at <= (leader.record.book_since or entry.at):
        return False
    return ledger.timetable.has_slot_at(entry.at) and not leader.on_dates(entry.day, entry.day)


def has_month_in_common(ledger: Ledger, leader: Ledger, entry: Entry) -> bool:
    """The leader ran its `workday` early, and a calendar has since put that on another date."""
    month = leader.on_dates(Period.MONTH.start(entry.day), Period.MONTH.end(entry.day))
    return bool(ledger.job.schedule.workday) and any(ledger.entry(each.id) for each in month)
