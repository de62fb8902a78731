"""A job that is renamed and changed at once counts as new. It must not repeat what it did under its other name."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from ..slot import NEVER_OWED, UNSTARTED, Cause, Outcome
from . import finding, series
from .model import Book, JobSlot, Member, Result


def ask_about(book: Book, returning: Mapping[Member, datetime | None], new: Iterable[Member], cutoff: datetime) -> None:
    """After a sync. `returning` says when each job that is back had left."""
    by_item = defaultdict(list)
    for each in book.members.values():
        if each.switches.is_removed and not each.is_handed_on:
            by_item[each.job.item].append(each)
    for member, left_at in returning.items():  # Those that came while it was away.
        others = [each for each in by_item[member.job.item] if each.state.membership.since >= (left_at or cutoff)]
        _doubt(book, member, [each for each in others if _is_alike(member, each)])
    for member in (each for each in new if each.leaders):  # Those that have just left its chain.
        others = [each for each in by_item[member.job.item] if each.state.membership.until == cutoff]
        _doubt(book, member, [each for each in others if not set(each.roots).isdisjoint(member.roots)])


def _is_alike(one: Member, other: Member) -> bool:
    if one.key in other.state.membership.after:
        return False
    commands = {action.command for action in one.job.actions}
    has_same_slots = one.schedule == other.schedule or not set(one.roots).isdisjoint(other.roots)
    return has_same_slots or any(action.command in commands for action in other.job.actions)


def _doubt(book: Book, member: Member, others: Sequence[Member]) -> None:
    if not others or not member.is_owing or member.is_cumulative:
        return
    early = {own.day for each in others for own in each.slots.values() if own.at > book.now and own.is_done_or_waived}
    early.update(slot.day for slot in itertools.islice(series.coming(member), 1))
    coming = [
        own for day in sorted(early) for own in finding.find(book, member, day, day) if own.id not in member.slots
    ]
    for found in [*member.having(*UNSTARTED, Outcome.MISSED), *coming]:
        other = next((each for each in others if any(own.is_done_or_waived for own in _like(each, found))), None)
        if other and not (found.had_ok or found.cause in (*NEVER_OWED, Cause.STOOD_IN)):
            reason = f"{other.name} has settled it, and may be this job under another name"
            for own in finding.entered(book, member, found):
                book.record(member, own, Result(Outcome.MISSED, book.now, None, reason, Cause.STOOD_IN))


def _like(member: Member, own: JobSlot) -> list[JobSlot]:
    """Its slots for the same time, day or month."""
    same = [each for each in member.on(own.day) if each.at <= own.last_at and own.at <= each.last_at]
    return same or list(filter(None, [finding.twin_of(member, own.slot)]))
