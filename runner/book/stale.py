"""What a new result does to those that ran on the one it replaces."""

from collections.abc import Iterator
from datetime import datetime

from ..model import Schedule
from ..slot import NEVER_OWED, Cause, Outcome
from . import needs, series, wording
from .model import REDO, Book, JobSlot, Member, Result
from .needs import Need

_FATES = {Outcome.OK: "done again", Outcome.WAIVED: "taken back and waived"}


def replaces(member: Member, own: JobSlot) -> bool:
    """Whether the slot's next OK result replaces what others may have run on: a result, or the lack of that slot."""
    if member.is_sign_off:  # To sign the same thing once more, for a redo further down, changes nothing.
        return any(each.trigger != REDO for each in own.since_last_ok)
    return is_new(own) or _comes_late(member, own) or any(each.outcome.is_settled for each in own.results)


def _comes_late(member: Member, own: JobSlot) -> bool:
    """An edit, such as a new branch, has brought it when a job that needs it may have run for that date already."""
    for other in member.dependants:
        if member in other.leaders:
            if (theirs := other.slots.get(own.id)) and theirs.had_ok:
                return True
        elif _has_got_past(other, own):
            waiting = other.by_outcome[Outcome.WAITING].values()
            if not any(needs.is_needed(other, each.slot, member, own.slot) for each in waiting):
                return True
    return False


def _has_got_past(member: Member, slot: JobSlot) -> bool:
    made = member.roots[0].state.series
    if member.schedule.period:
        return made.last_day is not None and slot.first_day <= made.last_day
    return made.last_at is not None and slot.at <= made.last_at


def is_withdrawn(member: Member, own: JobSlot) -> bool:
    """Someone has said that it was done, and taken that back. To waive it then replaces what others ran on."""
    return not (member.is_sign_off or own.had_ok) and any(each.outcome is Outcome.OK for each in own.results)


def goes_downstream(own: JobSlot) -> bool:
    asked = next((each for each in own.since_last_ok if each.trigger == REDO and each.outcome is Outcome.DUE), None)
    return asked is not None and asked.cause is Cause.DOWNSTREAM


def follow_up(book: Book, member: Member, before: JobSlot, result: Result) -> bool:
    """For a slot that has just been given this result. Returns whether that replaced another."""
    if not replaces(member, before):
        return False
    what, is_ok = f"{member.name} of {wording.describe(member, before)}", result.outcome is Outcome.OK
    if is_ok and goes_downstream(before):
        owe_downstream(book, member, before, result.by)
        return True
    for other, theirs in list(downstream(book, member, before, is_deep=False)):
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
    found = list(downstream(book, member, own))
    # A job that has left will not run again. Whether what ran on it can do without that is for a person to say.
    left = [each for each in found if not each.member.is_owing]
    cut_off = {(other, theirs.id) for each in left for other, theirs in (each, *_resting_on(book, *each))}
    for other, theirs in found:
        theirs, is_cut_off = other.slots[theirs.id], (other, theirs.id) in cut_off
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


def downstream(book: Book, member: Member, own: JobSlot, is_deep: bool = True) -> Iterator[Need]:
    """What ran on the slot and, if `is_deep`, on that. Nobody redoes a job that has left, so there it always goes on.

    Each is given before what ran on it is looked for, so that the caller can load that first.
    """
    seen, queue = set(), [Need(member, own)]
    for each in queue:
        for found in _resting_on(book, *each):
            if (key := (found.member, found.slot.id)) not in seen:
                seen.add(key)
                queue += [found] if is_deep or not found.member.is_owing else []
                yield found


def _resting_on(book: Book, member: Member, own: JobSlot) -> list[Need]:
    """The slots that have run on this one, or are running on it. A cumulative job's latest stands for them."""
    found = []
    for other in book.members.values():
        if other is member or other.state.membership.lost == Schedule():  # Others have taken over its book.
            continue
        done = [each for each in other.slots.values() if _stands(each) or each.had_ok or _is_left_by_a_run(each)]
        resting = []
        for theirs in done:
            is_known = not (theirs.running or is_new(own))
            basis = (is_known and theirs.last_ok and theirs.last_ok.ran_on) or other.basis
            if _names(book, basis.leaders, member, other):
                resting += [theirs] * (theirs.id == own.id)
            elif _names(book, basis.others, member, other) and _was_needed(other, theirs, member, own):
                resting.append(theirs)
        if resting and other.is_cumulative:
            resting = [max(done, key=lambda each: each.at)]
        found += [Need(other, theirs) for theirs in resting]
    return found


def _is_left_by_a_run(own: JobSlot) -> bool:
    return own.outcome.is_open and own.run_id is not None


def _names(book: Book, keys: tuple[str, ...], member: Member, other: Member) -> bool:
    """Also where they name another item of its group, or a job that has left, whose place it may have taken."""
    if member.key in keys or member not in other.after:
        return member.key in keys
    named = (book.members[key] for key in keys if key in book.members)
    return any(not each.is_owing or each.job.declared_as == member.job.declared_as for each in named)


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
    previous_at = max((each.last_at for each in member.slots.values() if each.at < own.at), default=None)
    if previous_at is None and theirs.at < member.state.added_at:
        previous_at = needs.time_before(member, own.slot)
    return not member.schedule.period and (previous_at is None or previous_at < theirs.at)


def _unmoved_time(member: Member, own: JobSlot) -> datetime:
    planned = series.on_dates(member, own.day, own.day) if member.schedule.on_closed == "next" else ()
    return min([own.at, *filter(None, (each.put_off_from for each in (own.slot, *planned)))])
