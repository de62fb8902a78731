"""What people decide about slots: to give one up, that it is done, to do it again, or to take a decision back."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import BlockedError, UsageError
from ..slot import IN_DOUBT, NEVER_OWED, Cause, Outcome
from . import finding, needs, runs, series, stale, wording
from .by_hand import checked_turn
from .finding import When
from .model import BY_TIME, DONE, KEPT, REDO, UNDO, Book, JobSlot, Member, Result
from .review import look
from .runs import Turn


class Decided(NamedTuple):
    changed: list[JobSlot]
    left: list[JobSlot]  # The decision does not apply to these.


def owed_slots(book: Book, member: Member, first: When, last: When) -> list[JobSlot]:
    """With those that share a run with them."""
    found = [each for each in finding.find(book, member, first, last) if each.cause not in NEVER_OWED]
    if series.timetable_of(member).moves and not member.is_frequent:
        beyond = (each for own in (*found[:1], *found[-1:]) for each in finding.sharing(book, member, own))
        found = sorted({each.id: each for each in (*found, *beyond)}.values(), key=BY_TIME)
    return found


def waive(book: Book, member: Member, first: When, last: When, by: str, reason: str, is_named: bool = True) -> Decided:
    """A sign-off that was given is refused only if its job `is_named`, and not in one sweep over all jobs."""
    found = _not_running(member, owed_slots(book, member, first, last))
    may_be_signed = member.is_sign_off and is_named
    wanted = [each for each in found if not each.outcome.is_settled or (may_be_signed and each.outcome is Outcome.OK)]
    _not_in_use(member, wanted)
    result = Result(Outcome.WAIVED, book.now, by, reason)
    waived = [book.give_up(member, each, result) for own in wanted for each in finding.entered(book, member, own)]
    for own in (each for each in wanted if stale.is_withdrawn(member, each)):
        stale.follow_up(book, member, own, result)
    runs.end_streak_if_settled(book, member)
    return Decided(waived, _rest(found, wanted))


def done(
    book: Book, member: Member, first: When, last: When, by: str, reason: str | None, is_named: bool = True
) -> Decided:
    """A range, or a sweep over all jobs, easily reaches work that nobody has done. So each takes less than a name."""
    found = _not_running(member, owed_slots(book, member, first, last))
    found = [each for each in found if first == last or each.at <= book.now]
    wanted = [each for each in found if each.outcome is not Outcome.OK]
    if not is_named:
        wanted = [each for each in wanted if each.outcome is Outcome.MISSED and not is_asked_first(member)]
    for own in wanted:
        name = f"{member.name} of {wording.describe(member, own)}"
        if member.is_sign_off and own.at > book.now:
            raise UsageError(f"{name} cannot be signed off yet, since its time has not come")
        if unsettled := list(needs.unsettled(member, own)) if member.is_sign_off or member.guards else []:
            other, theirs = unsettled[0]
            cause = f"{other.name} {wording.why_pending(other, theirs, book.now)}"
            raise UsageError(f"{name} cannot be done yet, since it needs {wording.of_jobs(unsettled)}. {cause}")
    result = Result(Outcome.OK, book.now, by, reason, trigger=DONE, commit=member.commit)
    entered = [each for own in wanted for each in finding.entered(book, member, own)]
    changed = [runs.add_result(book, member, member.slots[each.id], result) for each in entered]
    runs.end_streak_if_settled(book, member)
    return Decided(changed, _rest(found, wanted))


def refuse_others(member: Member, name: str) -> None:
    if member.is_sign_off and name.casefold() not in map(str.casefold, member.job.done_by):
        raise UsageError(f"only {wording.signers(member)} may sign off {member.name}, and this is {name}")


def undo(book: Book, member: Member, first: When, last: When, by: str, reason: str) -> Decided:
    found = owed_slots(book, member, first, last)
    wanted = [each for each in found if can_be_undone(each)]
    if not wanted and (shared := next((each for each in found if each.cause is Cause.SHARED), None)):
        raise UsageError(f"{member.name} was given up only because {shared.reason}; take that back instead")
    _not_in_use(member, wanted)
    changed = []
    for own in (finding.take(book, member, each) for each in wanted):
        for other in needs.dependants(member):
            theirs = other.slots.get(own.id)
            if theirs and theirs.outcome.is_settled and (theirs.cause is Cause.SHARED or _is_same_act(theirs, own)):
                _take_back(book, other, theirs, by, reason, Outcome.DUE)
        is_planned = member.is_sign_off or own.at > book.now
        changed.append(_take_back(book, member, own, by, reason, Outcome.DUE if is_planned else Outcome.MISSED))
    return Decided(changed, _rest(found, wanted))


def can_be_undone(own: JobSlot) -> bool:
    if not (result := own.result) or own.running or result.cause is Cause.SHARED:
        return False
    return (
        own.outcome is Outcome.WAIVED
        or result.trigger in (DONE, KEPT)
        or (own.outcome is Outcome.SKIPPED and not result.run_id)
    )


def _is_same_act(one: JobSlot, other: JobSlot) -> bool:
    """As with `waive --all`."""
    return one.outcome is Outcome.WAIVED and one.results[-1][:4] == other.results[-1][:4]


def _take_back(book: Book, member: Member, own: JobSlot, by: str, reason: str, otherwise: Outcome) -> JobSlot:
    """If it was open before, it is so again in the same way."""
    result = Result(otherwise, book.now, by, f"a decision was taken back: {reason}", trigger=UNDO)
    before = own.results[-2] if own.results[1:] else None
    if before and before.outcome.is_open:
        result = result._replace(outcome=before.outcome, cause=before.cause)
    elif own.slot.cause in IN_DOUBT and not before and own.cause is not Cause.SHARED:
        result = result._replace(outcome=Outcome.MISSED, cause=own.slot.cause)
    own = book.record(member, own, result)
    return book.put(member, own._replace(is_told=not member.is_sign_off and own.outcome.is_open))


def to_redo(book: Book, member: Member, first: When, last: When) -> list[JobSlot]:
    """One slot a run, oldest first."""
    found = _not_running(member, [each for each in finding.find(book, member, first, last) if each.had_ok])
    return list({member.run_of(each): each for each in found}.values())


def is_asked_first(member: Member) -> bool:
    """Whether a redo of it waits for a person, and so cannot run at once."""
    return member.is_sign_off or bool(member.guards)


def redo_turn(book: Book, member: Member, found: JobSlot, by: str, reason: str | None, with_downstream: bool) -> Turn:
    if is_asked_first(member):
        command = f"duebook redo {member.name} {wording.name_of(member, found)} --reason TEXT"
        raise UsageError(f"a sign-off permits one successful run of {member.name}; `{command}` asks for another")
    cause = Cause.DOWNSTREAM if with_downstream else None
    turn = checked_turn(book, member, _done_together(book, member, found))
    return turn._replace(redo=Result(Outcome.DUE, book.now, by, reason, cause, trigger=REDO))


def ask_again(book: Book, member: Member, found: JobSlot, by: str, reason: str, with_downstream: bool) -> None:
    """The redo of a sign-off, or of a job behind one, which the schedule runs once it is signed."""
    for own in _done_together(book, member, found):
        if with_downstream:
            stale.owe_downstream(book, member, own, by)
        stale.owe_again(book, member, member.slots[own.id], Result(Outcome.DUE, book.now, by, reason, trigger=REDO))
    look(book, book.now)


def _done_together(book: Book, member: Member, found: JobSlot) -> list[JobSlot]:
    return [each for each in finding.sharing(book, member, finding.take(book, member, found)) if each.had_ok]


def _not_running(member: Member, slots: list[JobSlot]) -> list[JobSlot]:
    if running := next((each for each in slots if each.running), None):
        raise BlockedError(f"nothing was changed, since {member.name} is running for {running.day}; cancel it first")
    return slots


def _not_in_use(member: Member, slots: Sequence[JobSlot]) -> None:
    """To withdraw a signature would not stop what is running under it."""
    for other in needs.dependants(member) if member.is_sign_off else ():
        _not_running(other, [other.slots[each.id] for each in slots if each.id in other.slots and other.guards])


def _rest(found: Sequence[JobSlot], wanted: Sequence[JobSlot]) -> list[JobSlot]:
    ids = {each.id for each in wanted}
    return [each for each in found if each.id not in ids]
