"""Runs that people ask for, and their changes to where a job stands in time."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta

from ..clock import TICK, show, start_of_day, start_of_minute, zone
from ..errors import UsageError
from ..schedule.cursor import restart
from ..slot import NEVER_OWED, UNSTARTED, Cause, Outcome
from . import finding, lateness, needs, series, wording
from .finding import When
from .model import BY_TIME, Book, JobSlot, Member, Result, Series, count_slots
from .review import apply_set_time, look, put_off
from .runs import Turn, turn_for

_MOST_NAMED = 10


def refuse_if_only_slots(member: Member, what: str) -> None:
    if member.has_only_slots:
        raise UsageError(
            f"{member.name} has no {what}, since it is part of a sign-off; `--for DATE` runs one of its slots"
        )


def extra_turn(book: Book, member: Member, even_if_waiting: bool) -> Turn:
    refuse_if_only_slots(member, "extra runs")
    waiting = member.having(Outcome.WAITING)
    if waiting and not (even_if_waiting or member.is_cumulative):
        raise UsageError(
            f"{member.name} was not started, since it has {wording.counted(member, waiting, 'waiting')}, which "
            f"would do the work again later. It {wording.why_pending(member, waiting[0], book.now)}. "
            "--extra runs it all the same"
        )
    return Turn(book.now, member.business_date_at(book.now))


def turn_for_slot(book: Book, member: Member, when: When, is_partial: bool = False) -> Turn:
    slots = finding.find_one(book, member, when)
    own, name = slots[-1], member.name
    if is_partial:
        refuse_if_only_slots(member, "runs with --param")
    if done := next((each for each in slots if each.had_ok), None):
        state = "is OK" if done.outcome is Outcome.OK else f"is {done.outcome}, and has been done"
        run = f" (run {done.last_ok.run_id})" if done.last_ok and done.last_ok.run_id else ""
        raise UsageError(
            f"{name} {state} for {wording.describe(member, done)} already{run}; "
            f"to do it a second time, `duebook redo {name} {wording.name_of(member, done)} --reason TEXT`"
        )
    if own.cause is Cause.TWIN:
        raise UsageError(f"{name} was not started for {own.day}: {own.reason}")
    return checked_turn(book, member, slots)._replace(is_partial=is_partial)


def checked_turn(book: Book, member: Member, found: Sequence[JobSlot]) -> Turn:
    """For slots that `finding` gave. Refuses unless their needs are settled."""
    # As by the schedule, one that only shares the instant of the last does not hold that up.
    wanted = [each for each in found if each is found[-1] or each.had_ok or not any(needs.unsettled(member, each))]
    slots = sorted((finding.take(book, member, each) for each in wanted), key=lambda each: each.id)
    for own in slots:
        if unsettled := list(needs.unsettled(member, own)):
            other, theirs = min(unsettled, key=lambda need: need.slot.at)
            raise UsageError(
                f"{member.name} was not started for {wording.describe(member, own)}, since it needs "
                f"{wording.of_jobs(unsettled)}. {other.name} {wording.why_pending(other, theirs, book.now)}"
            )
    return turn_for(member, slots)


def to_backfill(book: Book, member: Member, first: When, last: When) -> tuple[list[JobSlot], list[str]]:
    """One slot a run, oldest first, and warnings. Those in doubt are listed, and are not to be started."""
    found, name, warnings = finding.find(book, member, first, last), member.name, []
    if not found and not member.job.schedule.exists:
        raise UsageError(f"{name} has no schedule, so it has no slots; use `duebook start`")
    offered = [each for each in found if each.outcome.is_open and each.cause not in NEVER_OWED[1:]]
    if done := [each for each in offered if each.had_ok]:
        offered = [each for each in offered if not each.had_ok]
        left_out = wording.counted(member, done, "open")
        warnings.append(
            f"{name} has done {left_out} before, and only a redo runs those: {wording.how_to_settle(member, done)}"
        )
    if any(each.cause is Cause.PRUNED for each in found):
        through = show(member.pruned_through, member.job.schedule.timezone)
        text = f"`keep` has pruned the runs of {name} up to {through}, so it is not known which of those slots ran"
        if all(each.cause is Cause.BEFORE_THE_BOOK for each in offered):
            raise UsageError(f"{text}; choose a later --from")
        warnings.append(f"{text}; they are left out")
    first_new = next((each.at for each in offered if each.cause is Cause.BEFORE_THE_BOOK), None)
    if others := [each.name for each in member.followers if first_new and each.state.added_at > first_new]:
        warnings.append(
            f"dates from before the book start nothing else; `backfill` {', '.join(others[:_MOST_NAMED])} too"
        )
    if waiting := [each for each in found if each.outcome is Outcome.WAITING]:
        left_out = wording.counted(member, waiting, "waiting")
        warnings.append(f"{left_out} left out; `duebook why {name} {waiting[0].day}` says what for")
    return _one_a_run(member, offered), warnings


def to_backfill_with_all(book: Book, member: Member, first: When, last: When) -> tuple[list[JobSlot], list[str]]:
    """As `to_backfill`, but only what is owed and needs no decision. Of a cumulative job, the last covers the rest."""
    found = finding.find(book, member, first, last)
    found = [finding.take(book, member, own) for own in found if own.outcome.is_open and series.has(member, own.slot)]
    plain = {own.id for own in lateness.to_run_with_all(member)}
    offered = _one_a_run(member, [own for own in found if own.id in plain])
    offered = [own for own in offered if own is offered[-1] or not lateness.can_be_covered(member, own)]
    if not (left := [own for own in found if own.id not in plain and lateness.needs_attention(member, own)]):
        return offered, []
    why = f", since {member.switches.obstacle}" if not member.may_run else f": {wording.how_to_settle(member, left)}"
    return offered, [f"{member.name} has {wording.counted(member, left, 'open')} left out{why}"]


def _one_a_run(member: Member, slots: Iterable[JobSlot]) -> list[JobSlot]:
    return sorted({member.run_of(single): single for each in slots for single in each.singles()}.values(), key=BY_TIME)


def backfill_turn(book: Book, member: Member, listed: JobSlot) -> Turn | None:
    """None if someone has settled the slot since it was listed."""
    own = finding.take(book, member, listed)
    slots = finding.sharing(book, member, own)
    return (
        checked_turn(book, member, slots) if all(each.outcome.is_open and not each.had_ok for each in slots) else None
    )


def skip_missed(book: Book, member: Member, by: str) -> int:
    """Starts afresh from now. Returns how many slots that skips."""
    book.set_state(member, member.state._replace(set_for=None))
    take_back_to_now(book, member)
    skipped = [each for each in member.having(*UNSTARTED) if each.at <= book.now and not member.is_sign_off]
    for own in skipped:
        book.give_up(member, own, Result(Outcome.SKIPPED, book.now, by, "it was dropped by `resume --skip-missed`"))
    look(book, book.now)
    return count_slots(skipped)


def set_next_run(book: Book, member: Member, typed: When) -> None:
    """`next_run_time` was set in SQL."""
    moment = typed if isinstance(typed, datetime) else _time_on(member, typed)
    is_slot = member.schedule.exists and series.timetable_of(member).has_slot_at(moment)
    for own in member.having(Outcome.DUE):
        if own.at == member.state.set_for and own.cause is Cause.SET_BY_HAND:  # It stood for the time set before.
            put_off(book, member, own, own.slot.put_off_from or moment if is_slot else moment)
    book.set_state(member, member.state._replace(set_for=moment))
    if is_slot and moment < (series.source_of(member).series.cursor.at or moment + TICK):
        _wind_back(book, member, moment)
    apply_set_time(book, member, member.having(Outcome.DUE))
    look(book, book.now)


def _time_on(member: Member, day: date) -> datetime:
    """Midnight would run a job with `at` a second time on a day that has its own slot."""
    midnight = start_of_day(day, zone(member.job.schedule.timezone))
    placed = series.timetable_of(member).first_after(midnight - TICK) if member.schedule.at else None
    return placed.at if placed and member.date_of(placed.at) == day else midnight


def _wind_back(book: Book, member: Member, moment: datetime) -> None:
    """That slot and those after it are due again, unless they have run."""
    take_back_to_now(book, member)
    if moment > book.now:
        return
    for found in finding.find(book, member, moment, book.now):
        if found.cause in (Cause.BEFORE_THE_BOOK, Cause.NOT_OWED) and found.outcome is Outcome.MISSED:
            series.enter(book, member, found.slot._replace(cause=None, reason=None), only_since_joined=True)
        elif found.outcome is Outcome.MISSED and found.result and not (found.is_in_doubt or found.had_ok):
            again = Result(Outcome.DUE, book.now, reason="next_run_time was set back")
            book.record(member, finding.take(book, member, found), again)
    if not any(each.at <= moment <= each.last_at for each in member.having(*UNSTARTED)):
        shown = show(moment, member.job.schedule.timezone)
        book.notes[member.key].append(f"the slot that next_run_time was set to, {shown}, has run already")


def take_back_to_now(book: Book, member: Member) -> None:
    """The clock had jumped ahead. Coming slots are owed again, and one that ran counts as run early."""
    now = book.now
    for root in member.roots:
        state, cursor = root.state, root.state.series.cursor
        if (state.series.moved_at or now) <= now or not root.is_owing:
            continue
        undone = [own for own in root.slots.values() if own.at > now and own.came_due_at]
        ids = {own.id for own in undone}
        for each in series.down_from(root):
            for whole in [own for own in each.slots.values() if own.last_at > now and not own.slot.cause]:
                if own := series.cut(book, each, each.slots[whole.id], now + TICK, whole.last_at):
                    if _is_done_or_decided(own):
                        book.put(each, own._replace(came_due_at=None))
                    else:
                        book.withdraw(each, own)
            for own in (own for own in each.having(Outcome.WAITING) if (own.waiting_since or now) > now):
                book.put(each, own._replace(waiting_since=now))
            if early := [own for own in each.having(Outcome.OK) if own.id in ids and not each.is_cumulative]:
                advice = f"`duebook redo {each.name} DATE --reason TEXT` runs one again"
                book.notes[each.key].append(f"it ran too early for {wording.dates(each, early)}; {advice}")
            membership = each.state.membership._replace(since=min(each.state.membership.since, start_of_minute(now)))
            book.set_state(
                each,
                each.state._replace(
                    membership=membership,
                    added_at=min(each.state.added_at, now),
                    covers_since=min(each.state.covers_since, now),
                ),
            )
        is_ahead = cursor.anchor and state.added_at > now
        cursor = restart(root.schedule, now + TICK, None if is_ahead else cursor.anchor)
        last_day = min((own.first_day for own in undone), default=None) if root.schedule.period else None
        book.set_state(
            root, root.state._replace(series=Series(cursor, now, None, last_day and last_day - timedelta(days=1)))
        )
        for own in [each for each in root.slots.values() if each.at > now and not each.slot.cause]:
            series.enter(book, root, own.slot)


def _is_done_or_decided(own: JobSlot) -> bool:
    has_run = any(each.run_id and each.outcome is not Outcome.COVERED for each in own.results)
    return has_run or own.is_done_or_waived
