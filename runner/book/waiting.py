"""Moves a job's slots between DUE and WAITING, as their needs and conditions stand."""

import itertools

from ..clock import TICK
from ..frozen import replace
from ..slot import Cause, Entry, Lateness, Outcome
from ..store import slots
from .deadlines import lateness
from .following import keep_in_step
from .ledger import Ledger
from .needs import Need, Needs, needed_between
from .outcomes import needing_attention
from .turn import Turn, is_catching_up, pass_over


def sort_out(ledger: Ledger, needs: Needs) -> list[Entry]:
    """After the slots that are due have been entered. Returns those that no longer wait.

    A slot that had to wait *keeps its turn*: it runs however late. A backlog whose needs are only being caught up does
    not, and follows `missed` once all of it is decided.
    """
    job = ledger.job
    for entry in ledger.having(Outcome.DUE, Outcome.WAITING, Outcome.RUNNING) if job.deadline or job.waits else ():
        if (late := lateness(ledger.record, job, entry, ledger.now)) != entry.lateness:
            ledger.put(replace(entry, lateness=late))
    if not job.after and not ledger.having(Outcome.WAITING):
        return []
    if job.follows and not ledger.is_frequent and (leader := needs.ledger_of(job.after[0])):
        keep_in_step(ledger, leader)
    _end_waits(ledger, needs)
    if ledger.is_frequent:
        _set_apart_what_is_stuck(ledger, needs)
    pending = [entry for entry in ledger.having(Outcome.DUE, Outcome.WAITING) if entry.came_due_at]
    is_up_to_date = ledger.record.may_run and not any(
        is_catching_up(job, entry.at, ledger.now) for entry in pending if entry.outcome is Outcome.DUE
    )
    free, is_undecided, held_back_from = [], False, None
    for entry in pending:
        if need := next(needs.unsettled(ledger, entry), None):
            keeps_turn = entry.keeps_turn or _stays_unsettled(need) or (entry.outcome is Outcome.DUE and is_up_to_date)
            is_undecided |= not keeps_turn
            ledger.is_reviewed_at_each_start |= need.ledger.job.name not in job.after  # That job will not wake it.
            held_back_from = held_back_from or (entry.at if job.missed == "all" else None)
            _wait(
                ledger,
                replace(entry, keeps_turn=keeps_turn, cause=None if entry.cause is Cause.WAIT_FOR else entry.cause),
            )
        else:
            free.append(entry)
    released = []
    for entry in free:
        is_behind = entry.at > held_back_from if held_back_from else is_undecided and not entry.keeps_turn
        if is_behind:
            _wait(ledger, entry)
        elif entry.outcome is Outcome.WAITING and entry.cause is not Cause.WAIT_FOR:
            released.append(replace(entry, outcome=Outcome.DUE, came_due_at=ledger.now))
            ledger.put(released[-1])
    return released


def await_conditions(ledger: Ledger, turn: Turn, why_not: str | None) -> None:
    """`why_not` is the last answer of `wait_for`, or None before it is asked."""
    pass_over(ledger, turn.passed_over, "the slot was missed, and passed over for a later one")
    for entry in turn.entries:
        if why_not and _has_next_slot_come(ledger, entry):
            ledger.put(entry.missed(f"it waited until its next slot; the last answer was: {why_not}"))
        else:
            answer = why_not or (entry.reason if entry.cause is Cause.WAIT_FOR else None)
            _wait(ledger, replace(entry, keeps_turn=True, cause=Cause.WAIT_FOR, reason=answer))


def _set_apart_what_is_stuck(ledger: Ledger, needs: Needs) -> None:
    """One entry may stand for many slots, and what one of them needs must not hold up the others."""
    for entry in [each for each in ledger.having(Outcome.DUE, Outcome.WAITING) if each.gaps]:
        stuck = [need for need in needs.unsettled(ledger, entry) if _stays_unsettled(need)]
        shared = {part for need in stuck if need.ledger.job.name in ledger.job.leaders for part in need.entry.parts}
        spans = [needed_between(ledger, need) for need in stuck if need.ledger.job.name not in ledger.job.leaders]
        cuts = {
            moment for first, last in spans for moment in (first, last + TICK) if entry.at < moment <= entry.last_at
        }
        for first, following in itertools.pairwise([entry.at, *sorted(cuts), entry.last_at + TICK]):
            if piece := entry.between(first, following - TICK):
                ledger.put(piece)
                ledger.put((shared and piece.having(shared.__contains__)) or piece)


def _end_waits(ledger: Ledger, needs: Needs) -> None:
    if ledger.job.follows:
        ledger.open()  # A slot that it has missed is given up with its leader's too.
    for entry in ledger.having(Outcome.DUE, Outcome.WAITING, Outcome.MISSED):
        for other, same in (
            needs.given_up(ledger, entry) if entry.came_due_at or entry.outcome is Outcome.MISSED else ()
        ):
            if own := entry.having(set(same.parts).__contains__):
                reason = f"{other.job.name} was {same.outcome} for that slot: {same.reason}"
                ledger.put(replace(own, outcome=same.outcome, by=same.by, cause=Cause.SHARED, reason=reason))
    for entry in ledger.having(Outcome.WAITING) if ledger.job.missed == "skip" else ():
        if _has_next_slot_come(ledger, entry):
            ledger.put(entry.missed("it was still waiting at its next slot, and the job has `missed: skip`"))


def _stays_unsettled(need: Need) -> bool:
    """Whether the catch-up will leave it so."""
    entry = need.entry
    if entry.outcome is Outcome.WAITING:
        return entry.keeps_turn
    return entry.outcome.is_open or (entry.outcome is Outcome.DUE and not need.ledger.record.may_run)


def _has_next_slot_come(ledger: Ledger, entry: Entry) -> bool:
    later = (
        slot for slot in ledger.timetable.slots(entry.last_at) if entry.id.is_frequent or entry.day not in slot.days
    )
    return (slot := next(later, None)) is not None and slot.at <= ledger.now


def _wait(ledger: Ledger, entry: Entry) -> None:
    if entry.waiting_since is None and (earlier := _wait_passed_on(ledger)):
        entry = replace(entry, waiting_since=earlier.waiting_since)
        entry = replace(entry, lateness=Lateness.TOLD) if earlier.lateness is Lateness.TOLD else entry
    # The cause that people were told of may have been mended since.
    late = Lateness.UNTOLD if entry.lateness is Lateness.EXCUSED and ledger.is_woken else entry.lateness
    ledger.put(replace(entry, outcome=Outcome.WAITING, waiting_since=entry.waiting_since or ledger.now, lateness=late))


def _wait_passed_on(ledger: Ledger) -> Entry | None:
    """Where nobody is told of MISSED slots, a wait goes on from each to the next, and so can become late."""
    if not ledger.is_frequent:
        return None
    ledger.take_in(slots.last_open(ledger.db, ledger.record.key) if ledger.db else ())
    muted = (each for each in reversed(ledger.having(Outcome.MISSED)) if not needing_attention(ledger.job, [each]))
    return next((each for each in muted if each.waiting_since), None)
