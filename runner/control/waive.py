"""Gives up slots, on the record."""

from collections.abc import Sequence
from typing import NamedTuple

from ..book import by_hand
from ..book.finding import NOT_IN_THE_BOOK, When, find, sharing
from ..book.ledger import Ledger
from ..book.review import review_all
from ..engine import streaks
from ..errors import BlockedError, UsageError
from ..report.lookup import find_jobs
from ..session import Session
from ..slot import Entry, Outcome
from ..store import jobs, pruning
from ..store.jobs import JobRecord
from ..sync.apply import apply_edits
from ..text import one_line


class Waiver(NamedTuple):
    job: str
    timezone: str
    waived: Sequence[Entry]
    left: Sequence[Entry]  # Settled already.
    found: Sequence[When]  # The beginnings of the ranges in which it has a slot.


def waive(session: Session, name: str | None, ranges: Sequence[tuple[When, When]], reason: str) -> list[Waiver]:
    """All of it or nothing. No name means every job."""
    if not (reason := one_line(reason).strip()):
        raise UsageError("--reason is empty; say why, since the book keeps it")
    db = session.db
    with db.transaction(exclusive=True):
        apply_edits(session)
        records = jobs.present(db) if name is None else find_jobs(session, [name])
        waivers = [_waive(session, record, ranges, reason, name is not None) for record in records]
        for day in {first for first, last in ranges if first == last} if name else ():
            if not any(waiver and day in waiver.found for waiver in waivers):
                example = records[0].name
                raise UsageError(f"{name} owes no slot for {day}; `duebook why {example} {day}` says why")
        reviewed = review_all(db, session.clock.now())
    for each in reviewed:
        session.warn(str(each))
    return [waiver for waiver in waivers if waiver]


def _waive(
    session: Session, record: JobRecord, ranges: Sequence[tuple[When, When]], reason: str, is_named: bool
) -> Waiver | None:
    if record.job is None:
        if is_named:
            raise UsageError(f"{record.name} is INVALID: {record.fault}")
        return None
    ledger = Ledger(session.db, record, record.job, session.clock.now())
    waived, left, starts = [], [], []
    for first, last in ranges:
        found = [entry for entry in find(ledger, first, last) if entry.cause not in NOT_IN_THE_BOOK]
        starts += [first] if found else []
        if ledger.timetable.moves and not ledger.is_frequent:
            found = list({each.id: each for entry in found for each in sharing(ledger, entry)}.values())
        if running := next((entry for entry in found if entry.outcome is Outcome.RUNNING), None):
            raise BlockedError(f"nothing was waived, since {record.name} is running for {running.day}; cancel it first")
        left += [entry for entry in found if entry.outcome.is_settled]
        waived += (unsettled := [entry for entry in found if not entry.outcome.is_settled])
        by_hand.waive(ledger, unsettled, session.installation.user, reason)
    if waived:
        ledger.save()
        streaks.end_if_settled(session, record)
        pruning.reconsider_spared(session.db, record.key)
    return Waiver(record.name, record.job.schedule.timezone, waived, left, starts) if waived or is_named else None
