"""An older copy of the database was put back. Whatever may have been done since is left to a person."""

import itertools
from collections.abc import Iterable
from datetime import datetime

from ..clock import EPOCH
from ..schedule.identity import needs_anchor
from ..slot import NEVER_OWED, UNSTARTED, Cause, Outcome
from . import finding, series
from .finding import When
from .model import Book, JobSlot, LostTime, Member, Result
from .review import look

Span = tuple[str, When, When]  # A job's key, and the first and last of some of its slots.
_REASON = "an older copy of the database was put back, so it is not known whether this slot was done"


def out_of_turn(book: Book) -> list[Span]:
    """The slots that the changes have run or decided on, other than as their time came. A restore must know those."""
    found: list[Span] = []
    for (key, slot_id), old in book.old_slots.items():
        if (own := book.members[key].slots.get(slot_id)) is None or (old and old.running):
            continue
        is_in_turn = own.at <= book.now and not (old and (old.had_ok or old.outcome not in UNSTARTED))
        if not is_in_turn and (own.running or any(each.by for each in own.results[len(old.results) if old else 0 :])):
            found.append((key, own.at, own.last_at) if own.id.is_frequent else (key, own.day, own.day))
    return found


def restored(book: Book, lost: LostTime, listed: Iterable[Span]) -> None:
    """By the jobs as the copy has them. `listed` is what `out_of_turn` has given since."""
    book.lost_time, now = lost, book.now
    book.now = max(now, lost.until)  # So that `sync --clock-is-right` can take back what only a wrong clock has seen.
    series.advance(book, lost.until, book.members.values())  # With no review, which would pass some of them over.
    book.now = now
    for member in book.members.values():
        if member.state.set_for and member.state.set_for <= lost.until:
            book.set_state(member, member.state._replace(set_for=None))
        _doubt_what_is_pending(book, member, lost.until)
    for member, first, last in ((book.members[key], first, last) for key, first, last in listed if key in book.members):
        _doubt_range(book, member, first, last)
    look(book, book.now)


def edited(book: Book, member: Member, lost: LostTime, is_new: bool) -> None:
    """For the first sync afterwards. The job may have had its new definition at any time that was lost."""
    until = max(lost.until, book.now if is_new else EPOCH)
    for found in finding.find(book, member, lost.since, until, has_limit=False) if lost.since < until else ():
        if found.cause in (Cause.BEFORE_THE_BOOK, Cause.NOT_OWED) and not series.has(member, found.slot):
            _doubt(book, member, JobSlot(found.slot._replace(cause=None, reason=None)))
    series.advance(book, lost.until, [member])
    _doubt_what_is_pending(book, member, lost.until)
    for first, last in lost.of_unknown_jobs.get(member.name, ()):
        _doubt_range(book, member, first, last)
    uncertain = [own for own in member.having(*UNSTARTED) if own.cause is Cause.OLD_TIME]
    if is_new and needs_anchor(member.schedule):  # Its steps counted from a day that is lost too.
        uncertain += map(JobSlot, list(itertools.islice(series.scheduled(series.sources_of(member)), 1)))
    for own in uncertain:
        _doubt(book, member, own)


def _doubt_range(book: Book, member: Member, first: When, last: When) -> None:
    for found in finding.find(book, member, first, last, has_limit=False):
        if not (found.running or found.cause in (*NEVER_OWED, Cause.RESTORED)):
            _doubt(book, member, found)


def _doubt_what_is_pending(book: Book, member: Member, until: datetime) -> None:
    failed_early = [own for own in member.having(Outcome.FAILED, Outcome.SKIPPED) if own.comes_due_again]
    for whole in [*member.having(*UNSTARTED), *failed_early]:
        if own := series.cut(book, member, member.slots[whole.id], EPOCH, until):
            _doubt(book, member, own)


def _doubt(book: Book, member: Member, found: JobSlot) -> None:
    for own in finding.entered(book, member, found):
        book.record(member, own, Result(Outcome.MISSED, book.now, None, _REASON, Cause.RESTORED))
