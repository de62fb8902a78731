"""What a new result does to those that ran on the one it replaces."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ..clock import EPOCH
from ..slot import NEVER_OWED, Cause, Outcome, SlotId
from . import needs, series, wording
from .model import BY_TIME, DONE, REDO, Basis, Book, JobSlot, Member, Result
from .needs import Need

_FATES = {Outcome.OK: "done again", Outcome.WAIVED: "taken back and waived"}


class Reached(NamedTuple):
    """A slot that a correction concerns."""

    member: Member
    slot: JobSlot
    is_cut_off: bool  # It, or what it ran on, will not run again. So a person must say what is to become of it.


def replaces(member: Member, own: JobSlot) -> bool:
    """Whether the slot's next OK result replaces what others may have run on: a result, or the lack of that slot."""
    if member.is_sign_off:  # To sign the same thing once more, for a redo further down, changes nothing.
        return any(each.trigger != REDO for each in own.since_last_ok)
    return is_new(own) or _comes_late(member, own) or any(each.outcome.is_settled for each in own.results)


def _comes_late(member: Member, own: JobSlot) -> bool:
    """A job that needs it may have been done without it: by hand, or before an edit, such as a new branch."""
    if any((theirs := each.slots.get(own.id)) and theirs.had_ok for each in member.followers):
        return True
    others = (each for each in member.dependants if member not in each.leaders)
    return any((_is_past_its_days if each.schedule.period else _is_past_its_time)(each, own) for each in others)


def _is_past_its_days(member: Member, needed: JobSlot) -> bool:
    """Unless its first slot from then on has yet to be made, or is here and has yet to be done."""
    if (member.roots[0].state.series.last_day or date.min) < needed.first_day:
        return False
    first = next(_slots_from(member, needed.first_day), None)
    return not (first and _is_to_be_done(first) and first.first_day <= needed.first_day)


def _is_past_its_time(member: Member, needed: JobSlot) -> bool:
    is_moved_back = needed.day > member.date_of(needed.at) and not needed.slot.put_off_from
    if is_moved_back or (member.roots[0].state.series.last_at or EPOCH) < needed.at:
        return False
    nearby = _slots_from(member, member.date_of(needed.at) - timedelta(days=1))
    first = next((own for own in nearby if own.last_at >= needed.at), None)
    return not (first and _is_to_be_done(first) and (first.slot.previous_at or EPOCH) < needed.at)


def _slots_from(member: Member, first: date) -> Iterator[JobSlot]:
    """Without sorting them all, which each run of a long catch-up would pay for."""
    days = map(date.fromordinal, range(first.toordinal(), member.last_day.toordinal() + 1))
    return (own for day in filter(member.by_day.__contains__, days) for own in member.on(day))


def _is_to_be_done(own: JobSlot) -> bool:
    return not (own.had_ok or own.outcome.is_settled)


def is_withdrawn(member: Member, own: JobSlot) -> bool:
    """Someone has said that it was done, and taken that back. To waive it then replaces what others ran on."""
    return not (member.is_sign_off or own.had_ok) and any(each.outcome is Outcome.OK for each in own.results)


def goes_downstream(own: JobSlot) -> bool:
    asked = next((each for each in own.since_last_ok if each.trigger == REDO and each.outcome is Outcome.DUE), None)
    return asked is not None and asked.cause is Cause.DOWNSTREAM


def follow_up(book: Book, member: Member, before: JobSlot, result: Result) -> bool:
    """For a slot that has just been given this result. Returns whether that replaced another."""
    if not replaces(member, before) or (before.cause is Cause.STOOD_IN and result.trigger == DONE):
        return False
    what, is_ok = f"{member.name} of {wording.describe(member, before)}", result.outcome is Outcome.OK
    if is_ok and goes_downstream(before):
        owe_downstream(book, member, before, result.by)
        return True
    for other, theirs, _ in reached_by(book, member, before, is_deep=False):
        # A run that failed may have changed what was signed.
        if not (is_ok or result.outcome is Outcome.WAIVED or other.is_sign_off):
            continue
        is_first = not any(each.outcome.is_settled for each in before.results)
        fate = "added" if is_first else _FATES.get(result.outcome, "run again")
        reason = f"{what} has since been {fate}"
        if _stands(theirs):
            _record(book, other, theirs, Result(Outcome.STALE, book.now, None, reason))
        else:
            note_replaced(book, other, theirs, reason)
    for other in (each for each in member.followers if each.is_sign_off and each.is_owing and is_ok):
        if (refused := other.slots.get(before.id)) and refused.outcome is Outcome.WAIVED and not refused.cause:
            command = f"duebook waive {other.name} {wording.name_of(other, refused)} --undo --reason TEXT"
            book.notes[other.key].append(f"it stays refused, though {what} has been done again; `{command}` asks anew")
    return True


def is_new(own: JobSlot) -> bool:
    """It was never owed, so what would need it today has run without it."""
    return own.slot.cause in NEVER_OWED and not own.had_ok


def _stands(own: JobSlot) -> bool:
    """A guard that found nothing to do has looked at the old result too."""
    is_guarded = own.outcome is Outcome.SKIPPED and own.results[-1].is_of_a_run
    return bool(own.running) or own.outcome is Outcome.OK or is_guarded


def note_replaced(book: Book, member: Member, own: JobSlot, reason: str | None) -> None:
    """What a failed run has done so far was done on the old result, so a retry must not simply go on."""
    if own.outcome is Outcome.FAILED and own.cause is not Cause.REPLACED:
        book.record(member, own, Result(Outcome.FAILED, book.now, None, f"{own.reason}; {reason}", Cause.REPLACED))
    elif member.is_sign_off and own.outcome.is_pending and not replaces(member, own):  # It will be for something else.
        book.record(member, own, Result(Outcome.DUE, book.now, None, reason, Cause.REPLACED))


def owe_downstream(book: Book, member: Member, own: JobSlot, by: str | None) -> None:
    """All at once, so that each waits for everything before it, and runs only once."""
    what = f"{member.name} of {wording.describe(member, own)}"
    reason = f"{what} is redone with all that ran on it"
    for other, theirs, is_cut_off in reached_by(book, member, own, is_deep=True):
        theirs = other.slots[theirs.id]
        if _stands(theirs) and is_cut_off:
            _record(book, other, theirs, Result(Outcome.STALE, book.now, None, f"{what} has since been done again"))
        elif (_stands(theirs) or theirs.outcome is Outcome.STALE) and not is_cut_off:
            owe_again(book, other, theirs, Result(Outcome.DUE, book.now, by, reason, trigger=REDO))
        else:
            note_replaced(book, other, theirs, reason)


def owe_again(book: Book, member: Member, own: JobSlot, result: Result) -> None:
    """A sign-off permits one successful run, so the person is asked again."""
    _record(book, member, own, result)
    for other, theirs in needs.sign_offs(member, own):
        if theirs.outcome.is_settled:
            reason = f"{member.name} is to be done again: {result.reason}"
            book.record(other, theirs, result._replace(reason=reason, cause=None))


def _record(book: Book, member: Member, own: JobSlot, result: Result) -> None:
    """While a run is going, the result is noted with its id, and stands once that has ended OK."""
    if own.running:
        book.put(member, own._replace(results=(*own.results, result._replace(run_id=own.running.run_id))))
    else:
        book.record(member, own, result)


def reached_by(
    book: Book, member: Member, own: JobSlot, is_deep: bool, load: Callable[[Member, JobSlot], None] = lambda *_: None
) -> list[Reached]:
    """What ran on the slot and, if `is_deep`, on that. `load` is told of each slot before that is looked for.

    Nobody redoes a job that has left the file, and a cumulative one only makes up for it. So it goes on through those.
    """
    found: dict[tuple[Member, SlotId], Reached] = {}
    queue, seen = [Reached(member, own, False)], set()
    for step in queue:
        if (key := (step.member, step.slot.id, step.is_cut_off)) in seen:
            continue
        seen.add(key)
        load(step.member, step.slot)
        for other, theirs in _resting_on(book, step.member, step.slot):
            if not other.is_owing:
                reached = Reached(other, theirs, True)
                queue.append(reached)
            elif other.is_cumulative:
                reached = Reached(other, max(filter(_has_run, other.slots.values()), key=BY_TIME), False)
                if not (is_deep and reached.slot is theirs):
                    queue.append(Reached(other, theirs, True))
            else:
                reached = Reached(other, theirs, step.is_cut_off)
            if reached.is_cut_off or (other, reached.slot.id) not in found:
                found[other, reached.slot.id] = reached
            if is_deep and other.is_owing:
                queue.append(reached._replace(is_cut_off=False))
    return list(found.values())


def _resting_on(book: Book, member: Member, own: JobSlot) -> list[Need]:
    """The slots that have run on this one, or are running on it."""
    return [
        Need(other, theirs)
        for other in book.members.values()
        if other is not member
        for theirs in other.slots.values()
        if _has_run(theirs) and (theirs.id.is_frequent or not other.is_handed_on)  # Else its successors have it.
        if any(
            _rests_on(Need(other, theirs), basis, Need(member, own))
            for basis in _bases(book, other, theirs, member, own)
        )
    ]


def _bases(book: Book, member: Member, own: JobSlot, other: Member, theirs: JobSlot) -> list[Basis]:
    """The jobs that the result says it ran on. Where the other job may count all the same, also today's."""
    if own.running or is_new(theirs) or not ((result := own.last_ok or own.result) and (ran_on := result.ran_on)):
        return [member.basis]
    if other not in member.after:
        return [ran_on]
    named = [book.members[key] for key in (*ran_on.leaders, *ran_on.others) if key in book.members]
    # It may be a new item of a group, or have taken the place of a job that has left.
    may_stand_in = other not in named and any(
        not each.is_owing or each.job.declared_as == other.job.declared_as for each in named
    )
    # A signature also covers what has since been put before it.
    return [ran_on, member.basis] if may_stand_in or member.is_sign_off else [ran_on]


def _rests_on(done: Need, basis: Basis, needed: Need) -> bool:
    if needed.member.key in basis.leaders:
        return done.slot.id == needed.slot.id
    return needed.member.key in basis.others and _was_needed(*done, *needed)


def _has_run(own: JobSlot) -> bool:
    return _stands(own) or own.had_ok or (own.outcome.is_open and own.run_id is not None)


def _was_needed(member: Member, own: JobSlot, other: Member, theirs: JobSlot) -> bool:
    """As `needs.is_needed`, but by the slots that there were, whatever the schedules have since become."""
    if is_new(theirs):
        return needs.is_needed(member, own.slot, other, theirs.slot._replace(cause=None))
    others = [each for each in other.slots.values() if each.slot.cause not in NEVER_OWED]
    if needs.goes_by_date(member, own.slot, other) and any(
        needs.overlaps(own.slot, other, each.slot) for each in others
    ):
        return needs.overlaps(own.slot, other, theirs.slot)
    if _unmoved_time(other, theirs) > own.at:
        return False
    if not any(theirs.at < each.at <= own.at for each in others):
        return True
    is_in_its_days = own.first_day <= theirs.day <= own.day and not own.id.is_frequent and member.schedule.exists
    if is_in_its_days and all(each.at != own.at for each in series.on_dates(member, own.day, own.day)):
        return True  # It is from an earlier schedule, which may have had `period`.
    previous_at = max((each.last_at for each in member.slots.values() if each.at < own.at), default=None)
    if previous_at is None and theirs.at < member.state.added_at:
        previous_at = needs.time_before(member, own.slot)
    return not member.schedule.period and (previous_at is None or previous_at < theirs.at)


def _unmoved_time(member: Member, own: JobSlot) -> datetime:
    planned = series.on_dates(member, own.day, own.day) if member.schedule.on_closed == "next" else ()
    return min([own.at, *filter(None, (each.put_off_from for each in (own.slot, *planned)))])
