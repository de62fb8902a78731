"""What a due job runs, and what the start and the end of a run do to the book."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from .. import statuses
from ..clock import EPOCH, TICK
from ..run import Run
from ..slot import GIVEN_UP, OPEN, Cause, Outcome, SlotId
from . import lateness, needs, news, series, stale, wording
from .model import BY_TIME, REDO, Book, JobSlot, Lateness, Member, Result, Streak, count_slots
from .review import has_next_slot_come, is_catching_up, look, review, wait

_MOST_COUNTED = 1000
# Both a little short, since a job does not fail at the same second each day.
_REMINDER_GAP = timedelta(days=1, seconds=-45)
_GAP_BETWEEN_NIGHTS = timedelta(hours=12)
_OUTCOMES = {statuses.OK: Outcome.OK, statuses.SKIPPED: Outcome.SKIPPED}
Explained = tuple[Cause, str]  # Why a slot was not started at its time.


class Turn(NamedTuple):
    """What one run is for."""

    at: datetime
    day: date  # The business date that its actions are told.
    slots: Sequence[JobSlot] = ()  # Several share it if a calendar has moved them together. An extra run has none.
    passed_over: Sequence[JobSlot] = ()
    is_too_late: bool = False  # A SKIPPED row stands for the run.
    is_partial: bool = False  # It is for those slots, but may do only a part of their work, and so settles nothing.
    redo: Result | None = None  # Someone's decision to do those slots again.

    @property
    def missed_slots(self) -> int:
        missed = [*self.passed_over, *(self.slots if self.is_too_late else ())]
        return min(_MOST_COUNTED, count_slots({each.at: each for each in missed}.values())) if missed else 0

    @property
    def own(self) -> JobSlot | None:
        return next((each for each in reversed(self.slots) if each.day == self.day), None)


class Ending(NamedTuple):
    """What is to be done about a run that has ended."""

    failures: int = 0  # In a row: with this run if it failed, and else before it.
    is_news: bool = False  # People are to hear that it failed, or that the job has recovered.
    pauses: bool = False


def turn_for(member: Member, slots: Sequence[JobSlot]) -> Turn:
    """Of slots that were moved onto one instant, the run is told the one of that day, or else the latest."""
    slots = [each for each in slots if member.run_of(each) == member.run_of(slots[0])]
    day = member.date_of(slots[0].at) if slots[1:] else None
    return Turn(slots[0].at, max(slots, key=lambda each: (each.day == day, each.id)).day, slots)


def period_of_turn(member: Member, turn: Turn) -> tuple[date, date]:
    """Its first and last day. That of a shared run spans its slots, and an extra run has what a slot would have."""
    if not turn.slots:
        return series.first_day_of(member, turn.day), turn.day
    return min(each.first_day for each in turn.slots), max(each.day for each in turn.slots)


def next_turn(book: Book, member: Member) -> Turn | None:
    """By the schedule. Whether the job may run, or is kept from it by a lock, is for the caller to see."""
    job, now, set_for = member.job, book.now, member.state.set_for
    if set_for and set_for <= now and not member.has_only_slots:
        return Turn(set_for, member.business_date_at(set_for))
    asking = [each for each in member.by_outcome[Outcome.WAITING].values() if each.answer is not None]
    if not (due := [each for each in (*member.by_outcome[Outcome.DUE].values(), *asking) if each.slot.at <= now]):
        return None
    first_at = min(each.at for each in due) if asking else None  # Else an earlier slot would never be tried.
    released = [
        each
        for each in due
        if job.missed == "all" or (each.keeps_turn and (each.answer is None or each.at == first_at))
    ]
    if released and (job.missed == "all" or not all(lateness.can_be_covered(member, each) for each in released)):
        at = min(released, key=BY_TIME).at
        return turn_for(member, _set_apart(book, member, released, at, at))
    at = max(each.last_at for each in due)
    turn = turn_for(member, _set_apart(book, member, due, at, at))
    is_too_late = job.missed == "skip" and is_catching_up(member, at, now) and not turn.slots[0].keeps_turn
    passed_over = _set_apart(book, member, [member.slots[each.id] for each in due], EPOCH, at - TICK)
    return turn._replace(passed_over=passed_over, is_too_late=is_too_late)


def _set_apart(book: Book, member: Member, slots: Sequence[JobSlot], first: datetime, last: datetime) -> list[JobSlot]:
    if not (reaching := [each for each in slots if each.slot.at <= last and each.last_at >= first]):
        return []
    return sorted(filter(None, (series.cut(book, member, each, first, last) for each in reaching)), key=BY_TIME)


def begin(book: Book, member: Member, turn: Turn, running: Result, causes: Mapping[SlotId, Explained] = {}) -> None:
    """`running` says which run it is. With a turn that is too late, nothing runs."""
    if turn.is_too_late:
        fate = "then it was too late, and the job has `missed: skip`"
        _pass_over(book, member, [*turn.passed_over, *turn.slots], causes, fate)
        return review(book)
    _pass_over(book, member, turn.passed_over, causes, f"the slot was missed, and passed over by run {running.run_id}")
    if running.trigger == "schedule" and not turn.slots:
        book.set_state(member, member.state._replace(set_for=None))
    slots = () if turn.is_partial else turn.slots
    for own in member.having(Outcome.DUE) if slots and member.schedule.period and member.schedule.calendar else ():
        if own.at == turn.at <= book.now:  # A calendar has moved it onto the same instant, and it has to wait.
            book.put(member, own._replace(keeps_turn=True))
    is_reopened = any(each.id not in member.slots or each.outcome.is_settled or each.at > book.now for each in slots)
    for own in slots:
        if is_reopened:
            series.enter(book, member, own.slot, only_since_joined=True)
        own = book.record(member, member.slots[own.id], turn.redo) if turn.redo else member.slots[own.id]
        is_redo = own.had_ok and own.outcome is not Outcome.FAILED
        its_run = running._replace(trigger=REDO) if is_redo or turn.redo else running
        book.put(member, own._replace(outcome=Outcome.RUNNING, running=its_run, answer=None))
    return look(book, book.now, member) if is_reopened else review(book)


def refuse(book: Book, member: Member, turn: Turn, fate: str) -> None:
    """The tables have a run for that turn, of which the book does not know. So a person decides."""
    _pass_over(book, member, turn.slots, {}, fate)
    if not turn.slots:
        book.set_state(member, member.state._replace(set_for=None))
    review(book)


def has_conditions(member: Member, turn: Turn) -> bool:
    return bool(member.job.wait_for and turn.slots and not turn.is_too_late)


def await_conditions(
    book: Book, member: Member, turn: Turn, why_not: str | None, causes: Mapping[SlotId, Explained] = {}
) -> bool:
    """`why_not` is the answer of `wait_for`, or None before it is asked. Returns whether the slot goes on waiting."""
    _pass_over(book, member, turn.passed_over, causes, "the slot was missed, and passed over for a later one")
    is_given_up = bool(why_not) and has_next_slot_come(member, turn.slots[-1], book.now)
    for own in turn.slots:
        if is_given_up:
            reason = f"it waited until its next slot; the last answer was: {why_not}"
            book.record(member, own, Result(Outcome.MISSED, book.now, None, reason, Cause.MISSED))
        else:
            wait(book, member, own._replace(keeps_turn=True, answer=why_not or own.answer or ""))
    review(book)
    return not is_given_up


def _pass_over(
    book: Book, member: Member, slots: Sequence[JobSlot], causes: Mapping[SlotId, Explained], fate: str
) -> None:
    for own in slots:
        cause, reason = causes.get(own.id) or (Cause.MISSED, "it was not started in time")
        reason = "it had to wait" if own.keeps_turn else reason
        book.record(member, own, Result(Outcome.MISSED, book.now, None, f"{reason}; {fate}", cause))


def end(book: Book, member: Member, run: Run, is_for_a_slot: bool, is_work_done: bool = False) -> Ending:
    """`is_work_done` says that every action had ended well, even if the run did not."""
    outcome = _OUTCOMES.get(run.status, Outcome.FAILED)
    reason = None if outcome is Outcome.OK else f"{run.status}: {run.message}".removesuffix(": ")
    is_cut_off = run.status in (statuses.CRASHED, statuses.INTERRUPTED, statuses.CANCELLED, statuses.TIMEOUT)
    cause = Cause.WORK_DONE if is_work_done and outcome is Outcome.FAILED else Cause.CUT_OFF if is_cut_off else None
    for own in member.having(Outcome.RUNNING):
        if (running := own.running) and running.run_id == run.run_id:
            if lateness.is_late(member, own, book.now):
                own = own._replace(lateness=Lateness.TOLD)
            result = running._replace(outcome=outcome, made_at=run.finished_at or book.now, reason=reason, cause=cause)
            meanwhile = [each._replace(run_id=None) for each in own.results if each.run_id == run.run_id]
            own = add_result(book, member, own, result)
            if meanwhile and outcome.is_settled:  # What it ran on has been replaced while it ran.
                book.record(member, own, meanwhile[-1])
            elif meanwhile:
                stale.note_replaced(book, member, own, meanwhile[-1].reason)
    if outcome is Outcome.OK and not run.params and member.is_cumulative:  # Params may have narrowed its work.
        _cover(book, member, run)
    review(book)
    if run.failed:
        return _after_failure(book, member, run, is_for_a_slot)
    if outcome is Outcome.OK:
        return _after_success(book, member, run, is_for_a_slot)
    end_streak_if_settled(book, member)
    return Ending()


def add_result(book: Book, member: Member, before: JobSlot, result: Result) -> JobSlot:
    """That of a run, or of a person who has done the work."""
    is_ok = result.outcome is Outcome.OK
    own = book.record(member, before, result._replace(ran_on=member.basis) if result.outcome.is_settled else result)
    has_replaced = stale.follow_up(book, member, before, result)
    if is_ok and any(each.outcome in GIVEN_UP for each in before.results):
        _reopen_followers(book, member, own)
    if is_ok and stale.is_new(before):
        _pass_on_a_new_date(book, member, own)
    if has_replaced or member.is_sign_off:
        look(book, book.now, member)
    return member.slots[own.id]


def _cover(book: Book, member: Member, run: Run) -> None:
    """What was outstanding at the time of its slot, or when an extra run began."""
    outstanding = [each for each in member.having(*OPEN, Outcome.WAITING) if lateness.can_be_covered(member, each)]
    for own in _set_apart(book, member, outstanding, EPOCH, run.scheduled_at or EPOCH):
        reason = "; ".join(filter(None, [own.reason, f"run {run.run_id} made up for it"]))
        book.record(member, own, Result(Outcome.COVERED, book.now, run.run_by, reason, own.cause, run.run_id))


def _reopen_followers(book: Book, leader: Member, done: JobSlot) -> None:
    """A slot that was given up has been run after all.

    Someone may have done its followers' work by hand meanwhile, so they are not simply started.
    """
    acts = {(each.by, each.reason) for each in done.results if each.outcome in GIVEN_UP}
    reopened = {leader}
    for member in sorted(needs.dependants(leader), key=lambda each: each.rank):
        if reopened.isdisjoint([*member.leaders, *member.guards]):
            continue
        if (own := member.slots.get(done.id)) is None:  # It was put into the chain later.
            reopened.add(member)
        elif own.outcome in GIVEN_UP and (own.cause is Cause.SHARED or (own.by, own.reason) in acts):
            reason = f"it was given up with {leader.name}, which has since been run after all"
            own = book.record(member, own, Result(Outcome.MISSED, book.now, None, reason, Cause.MISSED))
            reopened.add(member)
            book.notes[member.key].append(f"{own.day} is now MISSED: {reason}; {wording.how_to_settle(member, [own])}")


def _pass_on_a_new_date(book: Book, leader: Member, done: JobSlot) -> None:
    """Followers do not owe what their leader never did. But a job behind them that was running then lacks this day."""
    for member in leader.followers:
        is_lacked = any(each.state.added_at < done.at for each in needs.dependants(member))
        if is_lacked and member.is_owing and not series.has(member, done.slot):
            reason = f"{leader.name} has been backfilled for it, and the jobs after this one have run without it"
            own = book.record(member, JobSlot(done.slot), Result(Outcome.MISSED, book.now, None, reason, Cause.MISSED))
            book.notes[member.key].append(f"{own.day} is now MISSED: {reason}")


def end_streak_if_settled(book: Book, member: Member) -> None:
    """For when a slot was settled without a success."""
    if member.state.streak.slot and not lateness.open_slots(member):
        book.set_state(member, member.state._replace(streak=Streak()))


def _after_success(book: Book, member: Member, run: Run, is_for_a_slot: bool) -> Ending:
    state, streak, ending = member.state, member.state.streak, Ending()
    # Neither an extra run nor mending one slot says anything about a later slot that has failed.
    is_for_the_present = is_for_a_slot or (member.is_cumulative and not run.params)
    if streak.failures and (
        not streak.slot
        or not lateness.open_slots(member)
        or (is_for_the_present and (run.scheduled_at or streak.slot) >= streak.slot)
    ):
        state, ending = state._replace(streak=Streak()), Ending(streak.failures, streak.told_at is not None)
    # Filling in the past or the future, or other params, says nothing of how far the present has been dealt with.
    is_filling_in = run.params or run.trigger in ("backfill", REDO) or (run.trigger == "manual" and is_for_a_slot)
    book.set_state(member, state if is_filling_in else state._replace(last_success_at=run.started_at))
    return ending


def _after_failure(book: Book, member: Member, run: Run, is_for_a_slot: bool) -> Ending:
    job, streak = member.job, member.state.streak
    failures = streak.failures + 1
    pauses = bool(job.pause_after and failures >= job.pause_after and not member.switches.is_paused)
    gap = _GAP_BETWEEN_NIGHTS if run.trigger == "schedule" and not member.is_frequent else _REMINDER_GAP
    is_due = failures >= job.notify_after and (streak.told_at is None or book.now - streak.told_at >= gap)
    is_news = bool(job.notify) and (is_due or pauses)
    latest = max(filter(None, [streak.slot, run.scheduled_at if is_for_a_slot else None]), default=None)
    book.set_state(
        member, member.state._replace(streak=Streak(failures, latest, book.now if is_news else streak.told_at))
    )
    news.note_told(book, [member] * is_news)
    if pauses:
        member.switches = member.switches._replace(obstacle=member.switches.obstacle or "it is PAUSED", is_paused=True)
        look(book, book.now, member)
    return Ending(failures, is_news, pauses)
