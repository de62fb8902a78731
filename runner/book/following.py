"""A job with `after` and no schedule is a *follower*: its slots are those of its *leader*, the first job it names.

Its own cursor runs over the same schedule. These rules cover what only the leader's book knows.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import date

from ..frozen import replace
from ..model import Job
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
    for theirs in leader.having(Outcome.OK, Outcome.RUNNING, Outcome.FAILED, Outcome.DUE):
        is_begun = theirs.outcome is not Outcome.DUE or _is_promised(leader, theirs)
        if theirs.at > ledger.now and is_begun and not ledger.entry(theirs.id):
            ledger.put(Entry(theirs.id, theirs.at))  # No later edit may take it from the follower.
    for entry in ledger.having(Outcome.DUE, Outcome.WAITING):
        if entry.is_left_to_its_leader:
            _take_decision(ledger, leader, entry)
        elif entry.came_due_at and _is_not_the_leaders(ledger, leader, entry):
            if has_month_in_common(ledger, leader, entry):
                ledger.withdraw(entry)
            else:
                ledger.put(entry.missed(f"{leader.job.name}, whose slots it shares, has none for that date"))


def rejoin(ledger: Ledger, job: Job, others: Sequence[Ledger]) -> None:
    """A follower returns to the file. It owes the slots that its leader had meanwhile, whatever the schedule was.

    That holds too if a step has been put between them.
    """
    old_name = set(ledger.job.leaders[:1])
    leader = next((each for each in others if old_name & {each.job.name, *each.record.former_names}), None)
    if leader is None or leader.job.schedule != job.schedule or leader.is_frequent or ledger.is_frequent:
        return
    view, record = leader.preview(), ledger.record
    for theirs in view.on_dates(ledger.date_of(record.cursor_moved_at or ledger.now), date.max):
        is_since_added = theirs.at >= (record.book_since or theirs.at)
        if is_since_added and not theirs.id.is_frequent and not ledger.entry(theirs.id):
            own = Entry(theirs.id, theirs.at, came_due_at=ledger.now if theirs.at <= ledger.now else None)
            ledger.put(replace(own, cause=theirs.cause, reason=theirs.reason) if theirs.is_left_to_a_person else own)
    ledger.redefine(job, view.record.cursor)


def is_still_its_leader(old: Job, new: Job, leader: Ledger | None) -> bool:
    """`leader` is the book of the new one's leader, which may have been renamed."""
    names = (*new.leaders[:1], *(leader.record.former_names if leader else ()))
    return old.follows and old.leaders[0] in names


def reopen_followers(db: Database, leader: JobBrief, done: Entry) -> Iterator[str]:
    """A slot that had been given up was run after all. Returns what a person should know.

    Someone may have done the followers' work by hand meanwhile, so they are not simply started.
    """
    reopened, seen = deque([(leader, done)]), set()
    while reopened:
        above, theirs = reopened.popleft()
        for key, follower in jobs.by_key(db, above.needed_by).items():
            follows_it = follower.job is not None and above.name in follower.job.leaders
            if not follows_it or key in seen:
                continue
            seen.add(key)
            day = slots.on_dates(db, key, done.day, done.day)
            if not any(done.id.part in entry.parts for entry in day):  # It was put into the chain later.
                reopened.append((follower, theirs))
            for entry in day:
                if (own := entry.having(done.id.part.__eq__)) and _was_given_up_with(own, theirs):
                    reason = f"it was given up with {leader.name}, which has since been run after all"
                    rest = entry.having(done.id.part.__ne__)
                    slots.write(db, key, [(entry, None), (None, replace(own.missed(reason), by=None)), (None, rest)])
                    reopened.append((follower, own))
                    yield f"{follower.name} of {own.day} is now MISSED: {reason}; {how_to_decide(follower.name, own)}"


def _take_decision(ledger: Ledger, leader: Ledger, entry: Entry) -> None:
    """For a slot that an edit has left in doubt."""
    if (theirs := leader.entry(entry.id)) is None:
        ledger.withdraw(entry)
    elif _is_promised(leader, theirs):
        ledger.put(replace(entry, cause=None, reason=None))
    elif theirs.outcome is Outcome.COVERED and entry.cause and entry.reason:  # So nobody has decided.
        ledger.put(entry.missed(entry.reason, entry.cause))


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
