"""What a sync does to the book: jobs join and leave series, and hand their slots on when `for_each` changes."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ..clock import TICK, start_of_minute
from ..model import Job, Schedule
from ..schedule.cursor import Cursor, first_cursor, restart
from ..schedule.identity import has_same_occurrences
from ..schedule.period import Period, business_date
from ..slot import IN_DOUBT, NEVER_OWED, OPEN, PENDING, UNSTARTED, Cause, Outcome, Slot, SlotId
from . import edits, lateness, restores, series, stand_ins, wording
from .by_hand import take_back_to_now
from .edits import Before
from .finding import reach_of
from .model import Book, JobSlot, Member, Membership, Result, Series, State, Switches
from .review import look


class Edit(NamedTuple):
    """What a job is after the sync. One that has left the file keeps its last definition."""

    job: Job
    switches: Switches = Switches()
    after: tuple[str, ...] = ()  # The keys of the jobs that it names.
    predecessors: tuple[str, ...] = ()  # It goes on from these, since `for_each` was added or taken away.
    anchor: date | None = None  # For a new item, that of its group.
    commit: str | None = None
    is_new: bool = False

    @property
    def has_slots(self) -> bool:
        return self.job.schedule.exists and not self.switches.is_removed


def admit(book: Book, changes: Mapping[str, Edit], now: datetime) -> None:
    """First of all, a new job is in the book, with no slots."""
    for key, edit in changes.items():
        if edit.is_new:
            member = Member(key, edit.job, State(added_at=now, membership=Membership(until=now, lost=Schedule())))
            member.roots, book.members[key] = [member], member


def first_days_to_load(book: Book, changes: Mapping[str, Edit], now: datetime) -> dict[Member, date]:
    """From when the book must have each job's slots before `sync`, and also the last slot before that."""
    found: dict[Member, date] = {}

    def want(members: Sequence[Member], day: date) -> None:
        for member in members:
            if day < found.get(member, date.max):  # A slot that one of them owes again goes to all that lack it.
                found.update(dict.fromkeys(series.all_that_share(member), day))

    leaving = [
        each for key, each in book.members.items() if not (changes[key].has_slots if key in changes else each.is_owing)
    ]
    for member, membership in _returning(book, changes).items():
        others = [each for each in leaving if each.state.membership.since >= (membership.until or now)]
        want([member, *member.roots, *others], member.date_of(membership.until or now) - timedelta(days=62))
    for key, edit in changes.items():
        member, predecessors = book.members[key], [book.members[each] for each in edit.predecessors]
        for each in [*predecessors, member] if predecessors else ():
            want([each], date.min if not each.is_frequent else each.date_of(now))  # That could be millions.
        if lost := book.lost_time:
            want([member, *(book.members[each] for each in edit.after)], lost.since.date() - reach_of(member))
        if edit.is_new:
            continue
        if member.schedule != edit.job.schedule or member.state.membership.after != edit.after:
            period = edits.period_for(member.schedule, edit.job.schedule)
            first = min(member.date_of(now), (series.first_id(member) or SlotId(date.max)).day) - timedelta(days=2)
            first = min(first, business_date(edit.job.schedule, first))
            leaders = [book.members[each] for each in edit.after[:1]]
            want([member, *member.roots[:1], *leaders], (period or Period.DAY).start(first))
    return found


def sync(book: Book, changes: Mapping[str, Edit], now: datetime, counts_from: datetime) -> None:
    """`counts_from` is later than `now` while the clock is behind a time that it has shown before."""
    book.now = counts_from
    # A slot of this very minute is the new schedule's, since the edit came before it.
    cutoff = start_of_minute(counts_from) - TICK
    returning = {member: membership.until for member, membership in _returning(book, changes).items()}
    _catch_up(book, changes, cutoff)
    look(book, min(now, cutoff))
    book.now = counts_from
    known = {member: set(member.slots) for member in book.members.values()}
    newcomers = {key for key, edit in changes.items() if edit.is_new}
    successors = defaultdict(list)
    for key, edit in changes.items():
        if edit.predecessors:
            _take_over(book, book.members[key], [book.members[each] for each in edit.predecessors])
            known[book.members[key]] = set(book.members[key].slots)
            newcomers.discard(key)
            for each in edit.predecessors:
                successors[each].append(key)
    book.link()
    concerned = {each for key in changes for each in series.down_from(book.members[key])}
    before = {member: Before.of(member) for member in concerned}
    _redefine(book, changes, successors, cutoff)
    for member in sorted(concerned, key=lambda each: each.rank):
        if member.is_owing:
            _go_on(book, member, before[member], changes.get(member.key), member.key in newcomers, cutoff)
            series.note_next_slot(book, member)
    for member in sorted(concerned, key=lambda each: each.rank):
        if member.leaders and member.is_owing and not before[member].was_owing:
            _join(book, member)
        if book.lost_time and member.is_owing:
            restores.edited(book, member, book.lost_time, member.key in newcomers)
    stand_ins.ask_about(book, returning, [book.members[key] for key in newcomers], cutoff)
    look(book, now)
    for member in concerned:
        for own in member.having(Outcome.MISSED):
            old = book.old_slots.get((member.key, own.id), own)
            if own.is_in_doubt and (own.id not in known.get(member, ()) or (old and old.outcome in UNSTARTED)):
                advice = wording.how_to_settle(member, [own])
                book.notes[member.key].append(f"{own.day} is MISSED: {own.reason}; {advice}")


def _returning(book: Book, changes: Mapping[str, Edit]) -> dict[Member, Membership]:
    """Those that had lost their slots and have some again, or that such a job goes on from."""
    members = (
        book.members[each] for key, edit in changes.items() if edit.has_slots for each in edit.predecessors or [key]
    )
    return {each: each.state.membership for each in members if each.state.membership.until and each.schedule.exists}


def _catch_up(book: Book, changes: Mapping[str, Edit], cutoff: datetime) -> None:
    """Slots that came due before the edit are owed as they were. A job that returns owes the time it was away."""
    for each in book.members.values():  # A command with a later `--now` may have made slots that are still to come.
        take_back_to_now(book, each)
    returning = _returning(book, changes)
    for member, membership in returning.items():
        book.set_state(member, member.state._replace(membership=membership._replace(until=None)))
    for member, membership in returning.items():
        above = [each for each in (*member.leaders, *member.roots) if each is not member]
        for theirs in [own for each in above for own in each.slots.values()]:
            if _came_since(member, membership, theirs, cutoff) and theirs.slot.cause not in NEVER_OWED:
                series.enter(book, member, theirs.slot)
    series.advance(book, cutoff, book.members.values())
    for member, membership in returning.items():
        for own in member.having(Outcome.DUE) if membership.lost else ():
            if _came_since(member, membership, own, cutoff):
                reason = "the job had no schedule and no `after` then"
                book.record(member, own, Result(Outcome.MISSED, book.now, None, reason, Cause.MISSED))


def _came_since(member: Member, left: Membership, own: JobSlot, cutoff: datetime) -> bool:
    """A calendar may have moved it to before the job left."""
    assert left.until
    return own.at <= cutoff and (own.at > left.until or own.day > member.business_date_at(left.until))


def _redefine(
    book: Book, changes: Mapping[str, Edit], successors: Mapping[str, Sequence[str]], cutoff: datetime
) -> None:
    for key, edit in changes.items():
        member = book.members[key]
        state, membership, schedule = member.state, member.state.membership, member.schedule
        if key in successors:
            _hand_on(book, member, changes[successors[key][0]].job)
            state = state._replace(series=Series(Cursor(anchor=state.series.cursor.anchor)), set_for=None)
            membership = Membership(until=cutoff, lost=Schedule())
        elif edit.has_slots:
            membership = Membership(edit.after, edit.job.leader_count * edit.job.follows, membership.since)
        else:
            is_lost = membership.lost or not edit.switches.is_removed
            membership = membership._replace(until=membership.until or cutoff, lost=schedule if is_lost else None)
            left = [*lateness.open_slots(member), *member.having(*UNSTARTED)]
            if left and edit.switches.is_removed and not member.switches.is_removed:
                book.notes[key].append(
                    f"it leaves {wording.counted(member, left, 'unsettled')}, which only `audit` will show"
                )
        was_cumulative = member.is_cumulative and schedule.exists
        member.job, member.switches, member.commit = edit.job, edit.switches, edit.commit
        if member.is_cumulative and not was_cumulative:
            state = state._replace(covers_since=cutoff)
        if not has_same_occurrences(schedule, edit.job.schedule):
            state = state._replace(set_for=None)
        book.set_state(member, state._replace(membership=membership))
    for member in book.members.values() if successors else ():  # One that is away comes back to those that went on.
        membership = member.state.membership
        if not successors.keys().isdisjoint(leaders := membership.after[: membership.leader_count]):
            keys = tuple(
                dict.fromkeys(new for old in leaders for new in successors.get(old, [old]) if new != member.key)
            )
            membership = membership._replace(after=keys, leader_count=len(keys))
            book.set_state(member, member.state._replace(membership=membership))
    book.link()


def _go_on(book: Book, member: Member, before: Before, edit: Edit | None, is_new: bool, cutoff: datetime) -> None:
    """Leaders first."""
    schedule, anchor = member.schedule, before.sources[0].series.cursor.anchor
    has_same_series = before.was_owing and not set(before.roots).isdisjoint(member.roots)
    if not has_same_series or member.leaders != before.leaders:  # A new leader may have open slots of an old series.
        book.set_state(member, member.state._replace(membership=member.state.membership._replace(since=cutoff)))
    if member.leaders:
        book.set_state(member, member.state._replace(series=Series(Cursor(anchor=member.state.series.cursor.anchor))))
    elif is_new:
        series.move_cursor(book, member, first_cursor(schedule, book.now, edit and edit.anchor))
        if schedule.once and not member.state.series.cursor.at:
            book.notes[member.key].append(f"{schedule.once} has passed, so it runs only by hand")
        elif schedule.start and not schedule.every and schedule.start < member.date_of(book.now).isoformat():
            book.notes[member.key].append(
                "it owes no slot from before now, whatever `start` says; `backfill` runs those"
            )
    elif has_same_series and before.roots == [member]:
        edits.edit_series(book, member, before)
    else:
        series.move_cursor(book, member, restart(schedule, cutoff + TICK, anchor))
    if is_new or (before.schedule == schedule and has_same_series):
        return
    if before.schedule.period and schedule.period and before.was_owing and not member.leaders and not schedule.once:
        edits.go_on_by_date(book, member, before)
        return
    if schedule.period and before.schedule.period != schedule.period:
        book.set_state(member, member.state._replace(series=member.state.series._replace(last_day=None)))
    edits.protect(book, member, before, has_same_series)
    if not (schedule.period or member.leaders):
        edits.go_on_from_its_slots(book, member)


def _join(book: Book, member: Member) -> None:
    """A new step owes each slot that its leader, or a job that follows it, has not settled."""
    leaders, downstream = member.leaders, series.down_from(member)[1:]
    upstream = {root for leader in leaders for root in leader.roots}
    unsettled = [own for each in (*leaders, *downstream) for own in each.having(*OPEN, *PENDING)]
    for own in unsettled:
        is_of_this_chain = any(own.id in each.slots for each in (*leaders, *upstream))
        if is_of_this_chain and own.slot.cause not in NEVER_OWED and not series.has(member, own.slot):
            book.put(member, JobSlot(own.slot, keeps_turn=True))


def _take_over(book: Book, successor: Member, predecessors: Sequence[Member]) -> None:
    """Afterwards `successor` stands where they did, so that nothing they did runs again and nothing owed is lost."""
    first = min(predecessors, key=lambda each: series.next_slot_at(each) or book.now)
    last_days = [each.state.series.last_day for each in predecessors]
    successes = [each.state.last_success_at for each in predecessors]
    state = first.state._replace(
        added_at=book.now if first.is_frequent else first.state.added_at,
        streak=successor.state.streak,
        series=first.state.series._replace(last_day=max(filter(None, last_days), default=None)),
        last_success_at=min(filter(None, successes)) if all(successes) else None,
    )
    if first.is_frequent:  # Its settled slots do not go along, and must not be owed again for that.
        state = state._replace(membership=state.membership._replace(since=start_of_minute(book.now)))
    successor.job = first.job
    book.set_state(successor, state)
    for bundle in [own.slot for each in (successor, *predecessors) for own in each.slots.values() if own.gaps]:
        series.aligned(book, [successor, *predecessors], bundle)
    found: dict[SlotId, list[tuple[Member, JobSlot]]] = defaultdict(list)
    for predecessor in predecessors:
        for own in predecessor.slots.values():
            found[own.id].append((predecessor, own))
    for slot_id, theirs in sorted(found.items()):
        if not ((had := successor.slots.get(slot_id)) and had.outcome in (Outcome.OK, Outcome.RUNNING)):
            _inherit(book, successor, theirs, predecessors)
    notes = book.notes[successor.key]
    notes.append(f"it goes on from {', '.join(each.name for each in predecessors)}")
    if paused := [each.name for each in predecessors if each.switches.is_paused]:
        notes.append(f"it is paused, as {', '.join(paused)} was; `duebook resume` lets it run")


def _inherit(
    book: Book, successor: Member, theirs: Sequence[tuple[Member, JobSlot]], predecessors: Sequence[Member]
) -> None:
    """Where it is not plain what is left to do, a person decides."""
    unsettled = [pair for pair in theirs if not pair[1].outcome.is_settled]
    predecessor, model = (unsettled or sorted(theirs, key=lambda pair: pair[1].outcome is not Outcome.OK))[0]
    slot = (
        model.slot._replace(series=successor.key)
        if any(each.key == model.slot.series for each in predecessors)
        else model.slot
    )
    had = successor.slots.get(slot.id)
    own = JobSlot(slot, results=had.results if had else ())
    if model.last_ok and model.outcome is not Outcome.OK:  # Only a redo may run it.
        own = own._replace(results=(*own.results, model.last_ok))
    having = {each for each, _ in theirs}
    is_partly_done = any(model.at > book.now or _will_cover(each, slot) for each in predecessors if each not in having)
    is_alike = all(each.outcome in UNSTARTED or not (each.results or each.running) for _, each in theirs)
    if is_alike and not (own.results and slot.cause in IN_DOUBT):
        again = (
            (Result(Outcome.DUE, book.now, reason=f"it was handed back by {predecessor.name}"),) if own.results else ()
        )
        book.put(successor, model._replace(slot=slot, results=(*own.results, *again)))
    elif (
        model.result
        and not is_partly_done
        and (not unsettled or (not predecessors[1:] and model.outcome is Outcome.MISSED))
    ):
        copied = book.record(successor, own, model.result._replace(reason=model.reason or f"as {predecessor.name}"))
        book.put(successor, copied._replace(is_told=model.is_told))
    else:
        run = f" (run {model.run_id})" if model.run_id else ""
        reason = f"it was {model.outcome} as {predecessor.name}{run} when `for_each` changed"
        cause = slot.cause if slot.cause in IN_DOUBT else Cause.MISSED
        missed = book.record(successor, own, Result(Outcome.MISSED, book.now, None, reason, cause))
        is_known = model.is_told and model.outcome.is_open
        book.put(successor, missed._replace(is_told=model.outcome is Outcome.FAILED or is_known))


def _will_cover(member: Member, slot: Slot) -> bool:
    """Whether a slot that it has yet to be given is that one, or has that day in its period."""
    coming = itertools.takewhile(lambda each: (each.first_day or each.day) <= slot.day, series.coming(member))
    return any(each.id == slot.id or (member.schedule.period and each.day >= slot.day) for each in coming)


def _hand_on(book: Book, predecessor: Member, successor: Job) -> None:
    """Its successors now owe what it has left unsettled, and all later slots."""
    successors = f"the items of {successor.group}" if successor.group else successor.name
    for own in predecessor.having(*OPEN, *UNSTARTED):
        book.record(predecessor, own, Result(Outcome.WAIVED, book.now, "for_each", f"handed on to {successors}"))
    book.notes[predecessor.key].append(f"its book is handed on to {successors}")
