"""Works out what follows from the slots and their results: DUE or WAITING, given up with a leader, in doubt, late."""

from collections.abc import Collection
from datetime import datetime, timedelta
from operator import attrgetter

from ..clock import EPOCH, TICK
from ..slot import GIVEN_UP, IN_DOUBT, NEVER_OWED, UNSTARTED, Cause, Outcome, SlotId
from . import lateness, needs, news, series
from .model import BY_TIME, Book, JobSlot, Lateness, Member, Result
from .needs import Need


def look(book: Book, now: datetime, near: Member | None = None) -> None:
    """Brings the book up to that time: all of it, or the jobs that `after` links to one."""
    book.now, members = now, book.linked_to(near) if near else book.members.values()
    series.advance(book, now, members)
    for member in members:
        # So that no follower can be without one. What a follower has of its own is from before it became one.
        for slot_id in list(member.slots) if member.followers and not member.leaders else ():
            if slot := book.live.get((member.key, slot_id)):
                series.enter(book, member, slot, only_since_joined=True)
    for member in members:
        for own in [each for each in member.slots.values() if each.gaps and each.is_live]:
            series.cut(book, member, member.slots[own.id], EPOCH, now)
        if member.state.set_for:
            apply_set_time(book, member, [each for each in member.having(Outcome.DUE) if not each.came_due_at])
        book.unreviewed[member].update(member.slots)
    review(book)


def review(book: Book) -> None:
    """Looks again at the slots that have changed, and at those that they held up."""
    while book.unreviewed:
        for member in sorted(book.unreviewed, key=attrgetter("rank")):
            while ids := book.unreviewed.pop(member, None):
                _review(book, member, ids)


def is_catching_up(member: Member, at: datetime, now: datetime) -> bool:
    return now - at > timedelta(seconds=member.job.grace)


def is_overdue(member: Member, own: JobSlot, now: datetime) -> bool:
    """A slot that has waited counts from its release."""
    since = own.came_due_at if (own.waiting_since or own.results) and own.came_due_at else own.at
    return member.may_run and own.outcome is Outcome.DUE and is_catching_up(member, since, now)


def next_look_at(member: Member) -> datetime | None:
    """When the book must next be looked at for this job, even if no runner finds it due."""
    if member.switches.is_removed:
        return None
    times = [member.switches.pause_ends_at, min(member.alarms.values(), default=None)]
    is_unclaimed = member.state.set_for or not member.may_run
    # A frequent job's slots can wait until it runs again, so that starts stay idle.
    can_wait = member.is_frequent and (member.is_cumulative or not member.state.set_for)
    if is_unclaimed and not can_wait:
        times += [root.state.series.cursor.at for root in member.roots if member.is_owing]
    if member.job.deadline and member.switches.is_on and (at := series.next_slot_at(member)):
        times.append(lateness.deadline_after(member.job, at))
    return min(filter(None, times), default=None)


def apply_set_time(book: Book, member: Member, due: Collection[JobSlot]) -> None:
    """A time that was set by hand stands for the first slot that it jumped, unless it is a slot itself."""
    set_for = member.state.set_for
    assert set_for
    is_met = series.timetable_of(member).has_slot_at(set_for) or any(
        each.at == set_for for each in member.having(*UNSTARTED)
    )
    for whole in due:
        if not is_met and whole.at < set_for and whole.at <= book.now and not whole.had_ok:
            is_met, first = True, series.cut(book, member, whole, whole.at, whole.at)
            assert first
            put_off(book, member, first, set_for)
    for whole in member.having(Outcome.DUE) if due else ():
        if (
            whole.at <= book.now
            and not whole.had_ok
            and (jumped := series.cut(book, member, whole, EPOCH, set_for - TICK))
        ):
            reason = "its next run was moved past it by hand"
            book.record(member, jumped, Result(Outcome.MISSED, book.now, None, reason, Cause.SET_BY_HAND))
    if set_for <= book.now and (is_met or member.has_only_slots):
        if not is_met:
            book.notes[member.key].append("next_run_time was set to no slot, and a sign-off allows it no extra run")
        book.set_state(member, member.state._replace(set_for=None))


def put_off(book: Book, member: Member, own: JobSlot, until: datetime) -> None:
    slot = own.slot._replace(
        at=until,
        series=member.key,
        put_off_from=min(own.slot.put_off_from or own.at, until),
        cause=Cause.SET_BY_HAND,
        reason="its time was set by hand",
    )
    book.put(member, own._replace(slot=slot))
    series.change_slot(book, member, slot)


def has_next_slot_come(member: Member, own: JobSlot, now: datetime) -> bool:
    return (at := _next_slot_at(member, own)) is not None and at <= now


def _next_slot_at(member: Member, own: JobSlot) -> datetime | None:
    times = [series.next_slot_at(member), *(each.at for each in member.slots.values())]
    return min((at for at in times if at and at > own.last_at), default=None)


def _review(book: Book, member: Member, ids: Collection[SlotId]) -> None:
    now, is_behind = book.now, None
    found = [member.slots[each] for each in ids if each in member.slots]
    for own in sorted(found, key=BY_TIME) if found[1:] else found:
        own = member.slots[own.id]
        if not own.is_live and own.lateness is not Lateness.UNTOLD:
            continue  # Nothing follows for it any more.
        own = _with_result_or_doubt(book, member, own)
        is_next = own.at <= now and (own.outcome in UNSTARTED or (member.is_sign_off and own.outcome is Outcome.STALE))
        need = next(needs.unsettled(member, own), None) if is_next else None
        member.held.pop(own.id, None)
        if is_next and member.is_sign_off:
            _await_a_person(book, member, own, need)
        elif need and not _was_cut(book, member, own, need):
            if is_behind is None:
                due = member.by_outcome[Outcome.DUE].values()
                is_behind = not member.may_run or any(is_catching_up(member, each.at, now) for each in due)
            # A backlog whose needs are only being caught up follows `missed`. Any other wait keeps the slot's turn.
            keeps_turn = own.keeps_turn or _stays_unsettled(need) or (own.outcome is Outcome.DUE and not is_behind)
            if not (own.outcome is Outcome.WAITING and own.keeps_turn == keeps_turn and own.answer is None):
                own = wait(book, member, own._replace(keeps_turn=keeps_turn, answer=None))
            book.holds_up[need.member.key, need.slot.id].add((member, own.id))
            book.unreviewed[member].discard(own.id)  # A second look would find the same need.
        own = _as_time_goes_by(book, member, member.slots[own.id])
        member.news.pop(own.id, None)
        if at := news.slot_news_at(member, own, is_free=is_next and not need):
            member.news[own.id] = at
            book.touched.add(member)
        if need and own.outcome is Outcome.WAITING:
            member.held[own.id] = own
    if member.by_outcome[Outcome.WAITING] and not member.is_sign_off:
        _take_turns(book, member, book.unreviewed.get(member, ()))
    news.keep_track(book, member)


def _await_a_person(book: Book, member: Member, own: JobSlot, need: Need | None) -> None:
    """They are told each time that nothing stands in the way any more."""
    if need:
        book.holds_up[need.member.key, need.slot.id].add((member, own.id))
        own = book.put(member, own._replace(is_told=False))
    if own.outcome in UNSTARTED:
        wait(book, member, own._replace(keeps_turn=True, answer=None))


def _with_result_or_doubt(book: Book, member: Member, own: JobSlot) -> JobSlot:
    now, result = book.now, own.result
    if own.running:
        return own
    if result and own.came_due_at is None and own.at <= now:
        if own.comes_due_again:
            book.record(member, own, Result(Outcome.DUE, now, reason="it was run early, and that run did not end OK"))
        else:
            book.put(member, own._replace(came_due_at=own.at if own.outcome.is_settled else now))
        own = member.slots[own.id]
    if own.result and own.outcome is not Outcome.MISSED:
        return own
    same = list(needs.shared(member, own)) if member.leaders and member.after and _may_be_given_up(member, own) else []
    is_in_doubt = own.slot.cause in (*IN_DOUBT, *NEVER_OWED) and not own.results
    # For a slot of its leader's series, a person decides once, about the leader.
    is_left_to_leader = (
        is_in_doubt
        and _follows(member, own.slot.series)
        and any(each.slot.outcome is not Outcome.COVERED for each in same)
    )
    is_missed = bool(own.result) or (is_in_doubt and not is_left_to_leader)
    given_up = [each for each in same if each.slot.outcome in GIVEN_UP and each.slot.gaps == own.gaps]
    given_up = given_up if given_up == same else []
    for need in needs.sign_offs(member, own) if member.guards else ():
        if own.id not in need.member.slots and own.slot.cause not in NEVER_OWED:  # The sign-off is newer than the slot.
            book.put(need.member, need.slot)
        given_up += [need] * (need.slot.outcome in GIVEN_UP)
    if given_up and (own.at <= now or (own.result and is_missed)):
        leader, theirs = given_up[0]
        reason = f"{leader.name} was {theirs.outcome} for that slot: {theirs.reason}"
        return book.give_up(member, own, Result(theirs.outcome, now, theirs.by, reason, Cause.SHARED))
    if own.result:
        return own
    if own.at > now:  # It is entered ahead, or the clock has gone back.
        outcome = Outcome.MISSED if is_missed else Outcome.DUE
        return book.put(member, JobSlot(own.slot, outcome, own.results, is_told=own.is_told))
    outcome = Outcome.MISSED if is_missed else own.outcome if own.outcome in UNSTARTED else Outcome.DUE
    if outcome is own.outcome and own.came_due_at:
        return own
    return book.put(member, own._replace(outcome=outcome, came_due_at=own.came_due_at or now))


def _follows(member: Member, key: str) -> bool:
    return any(leader.key == key or _follows(leader, key) for leader in member.leaders)


def _may_be_given_up(member: Member, own: JobSlot) -> bool:
    """So that a follower of a large group does not look at every item for each one that ends."""
    first = next(needs.shared(member, own), None)
    return own.slot.cause in IN_DOUBT or (first is not None and first.slot.outcome in GIVEN_UP)


def _was_cut(book: Book, member: Member, own: JobSlot, need: Need) -> bool:
    """One bundle may stand for many slots, and what some of them need must not hold up the others."""
    if not own.gaps or (member.leaders and need.slot.id == own.id) or not _stays_unsettled(need):
        return False
    times = [each.at for each in own.slot.singles() if needs.is_needed(member, each, need.member, need.slot.slot)]
    return 0 < len(times) < own.size and series.cut(book, member, own, times[0], times[-1]) is not None


def _stays_unsettled(need: Need) -> bool:
    """Whether the catch-up will leave it so."""
    theirs = need.slot
    if theirs.outcome is Outcome.WAITING:
        return theirs.keeps_turn
    is_not_to_be_run = theirs.came_due_at is None or not need.member.may_run
    return theirs.outcome.is_open or (theirs.outcome is Outcome.DUE and is_not_to_be_run)


def _as_time_goes_by(book: Book, member: Member, own: JobSlot) -> JobSlot:
    now, times = book.now, [own.at if own.came_due_at is None and own.outcome is not Outcome.DUE else None]
    if (
        own.outcome is Outcome.WAITING
        and member.job.missed == "skip"
        and not (member.switches.is_removed or own.had_ok)
    ):
        if (next_at := _next_slot_at(member, own)) and next_at <= now:
            reason = "it was still waiting at its next slot, and the job has `missed: skip`"
            return book.record(member, own, Result(Outcome.MISSED, now, None, reason, Cause.MISSED))
        times.append(next_at)
    if not own.outcome.is_settled and (member.job.deadline or own.waiting_since):
        if (at := lateness.news_at(member, own, now)) and at <= now:
            own = book.put(member, own._replace(lateness=Lateness.UNTOLD))
        times.append(at)
    if own.outcome is Outcome.DUE and not member.may_run:
        times.append(own.at)
    if any(times) and (at := min((each for each in times if each and each > now), default=None)):
        member.alarms[own.id] = at
    return own


def _take_turns(book: Book, member: Member, unreviewed: Collection[SlotId]) -> None:
    """A slot that needs nothing more may still have to let others of its job go first."""
    held, keeps_order = member.held, member.job.missed == "all"
    waiting, due = member.by_outcome[Outcome.WAITING], member.by_outcome[Outcome.DUE]
    if not due and waiting.keys() == held.keys():
        return
    free = [member.slots[each] for each in (waiting.keys() - held.keys()) | (due.keys() if held else set())]
    if not (free := [each for each in free if each.at <= book.now and each.id not in unreviewed]):
        return
    if held.keys() & unreviewed:  # They come round again in a moment.
        return
    first_held = min(held.values(), key=BY_TIME, default=None) if keeps_order else None
    is_undecided = not keeps_order and not all(map(attrgetter("keeps_turn"), held.values()))
    for own in free:
        if first_held and own.at > first_held.at:
            wait(book, member, own._replace(keeps_turn=own.keeps_turn or first_held.keeps_turn))
        elif is_undecided and (not own.keeps_turn or member.is_cumulative):
            wait(book, member, own)
        elif own.outcome is Outcome.WAITING and (own.answer is None or not member.job.wait_for):
            book.put(member, own._replace(outcome=Outcome.DUE, came_due_at=book.now, answer=None))


def wait(book: Book, member: Member, own: JobSlot) -> JobSlot:
    if own.waiting_since is None and member.is_frequent:
        # Where nobody is told of MISSED slots, a wait goes on from each to the next, and so can become late.
        passed = [each for each in member.having(Outcome.MISSED)[-1:] if not lateness.needs_attention(member, each)]
        if passed and passed[0].waiting_since:
            told = Lateness.TOLD if passed[0].lateness is Lateness.TOLD else own.lateness
            own = own._replace(waiting_since=min(passed[0].waiting_since, book.now), lateness=told)
    return book.put(member, own._replace(outcome=Outcome.WAITING, waiting_since=own.waiting_since or book.now))
